//! Runs a map that adds up its terms as it stores them, so that their sum need not read them again.

use core::mem::MaybeUninit;
use core::ops::Range;

use crate::abi::frame::{Frame, Strip, move_by};
use crate::abi::partials::{Partials, SummingLoop};
use crate::exec::direct::Direct;
use crate::fold::{PARTIALS, RUN, Terms, Tile};

/// So many rows' partials are folded at once.
const BATCH: usize = 16;

/// Goes through the rows in batches, and run by run. `fold` gets each one's first row and column,
/// and a tile of its partials.
///
/// # Safety
/// As for [`Direct::run`], with one layer, no output that is read, and the summing loop of its loops.
#[inline(always)]
pub(super) unsafe fn run(
    direct: &Direct,
    summing: SummingLoop,
    strips: &mut [Strip],
    mut fold: impl FnMut(usize, usize, &Tile),
) {
    let mut memory = MaybeUninit::<[Partials; BATCH]>::uninit();
    let partials = memory.as_mut_ptr().cast::<Partials>();
    let terms = Terms {
        ptr: partials.cast(),
        pitch: size_of::<Partials>() as isize,
    };
    for first_row in (0..direct.rows).step_by(BATCH) {
        let rows = BATCH.min(direct.rows - first_row);
        for first_column in (0..direct.columns).step_by(RUN) {
            let columns = RUN.min(direct.columns - first_column);
            let stepped = columns & !(direct.loops.step - 1);
            move_by(strips, [first_column as isize, first_row as isize, 0]);
            // SAFETY: the frame is whole steps of the strips, and the buffer has room for its rows.
            unsafe {
                match stepped {
                    0 => partials.write_bytes(0, rows),
                    _ => summing(&frame(direct, rows, stepped, strips), partials),
                }
                if stepped < columns {
                    let partials = core::slice::from_raw_parts_mut(partials, rows);
                    add_ends(direct, strips, stepped..columns, partials);
                }
            }
            move_by(strips, [-(first_column as isize), -(first_row as isize), 0]);
            let tile = Tile {
                terms,
                factors: terms,
                rows,
                columns: PARTIALS,
                is_large: false,
            };
            fold(first_row, first_column, &tile);
        }
    }
}

/// Computes the terms after each row's whole steps, and adds them to its partials.
///
/// # Safety
/// The strips have a row for each of the partials, with a step that ends as the `columns` do.
#[inline(never)]
unsafe fn add_ends(
    direct: &Direct,
    strips: &mut [Strip],
    columns: Range<usize>,
    partials: &mut [Partials],
) {
    let step = direct.loops.step;
    let to_last_step = columns.end as isize - step as isize;
    move_by(strips, [to_last_step, 0, 0]);
    // SAFETY: this is the last step of each row, and writing twice changes nothing.
    unsafe { (direct.loops.uniform)(&frame(direct, partials.len(), step, strips)) };
    move_by(strips, [-to_last_step, 0, 0]);

    let terms = strips[direct.code.interface.first_store];
    for (row, Partials(own)) in partials.iter_mut().enumerate() {
        let first = terms
            .at(row, columns.start)
            .ptr
            .cast::<[u8; size_of::<f32>()]>();
        // SAFETY: these terms have just been written, and as bytes they need no alignment.
        let ends = unsafe { core::slice::from_raw_parts(first, columns.len()) };
        // They are less than a step, so they go round the partials only from the first of those.
        for round in ends.chunks(PARTIALS) {
            for (partial, &term) in own[columns.start % PARTIALS..].iter_mut().zip(round) {
                *partial += f32::from_ne_bytes(term);
            }
        }
    }
}

#[inline(always)]
fn frame<'a>(direct: &Direct, rows: usize, columns: usize, strips: &'a [Strip]) -> Frame<'a> {
    Frame {
        prefetching: direct.prefetching,
        ..Frame::new(rows, columns, strips)
    }
}
