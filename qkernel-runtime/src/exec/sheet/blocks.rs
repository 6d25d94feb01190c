//! Runs a sheet whose params change from block to block along a row.
//!
//! It goes a band of rows at a time: first their short last blocks, and then the whole ones. Unless
//! the output is read, a short block is lengthened backwards to a step. It then writes wrong values
//! to the end of the block before it, which that overwrites.

use arrayvec::ArrayVec;

use super::params::{buffer_bytes, widen_params};
use super::work::Work;
use crate::abi::code::Code;
use crate::abi::frame::{Strip, move_by};
use crate::exec::scratch::Scratch;
use crate::isa::Isa;
use crate::plan::sheet::{Choice, Extent, MOST_PORTS, Reach, Sheet};

/// Does nothing, and returns `None`, if a planned way would be better.
///
/// # Safety
/// The CPU has `isa`. The sheet's rows have blocks, and the places in the two slices are those of
/// checked operands.
#[inline(never)]
pub(super) unsafe fn run(
    code: &'static Code,
    isa: Isa,
    sheet: &Sheet,
    strips: &mut [Strip],
    reaches: &[Reach],
) -> Option<()> {
    let extent = sheet.extent(strips, reaches)?;
    let mut to_next_layer = ArrayVec::<isize, MOST_PORTS>::new();
    for strip in &*strips {
        let down = strip.row.wrapping_mul(extent.rows as isize);
        to_next_layer.push(strip.layer.wrapping_sub(down));
    }
    let has_slim_loop = code
        .slim_loop(isa.vector_bits(), sheet.block as usize)
        .is_some();
    let (blocks, short) = sheet.cut_blocks(extent, has_slim_loop, strips, reaches)?;
    let mut whole = Work::new(code, isa, sheet, blocks, strips, reaches)?;
    let mut last = None;
    if short > 0 {
        let extent = Extent {
            columns: short,
            layers: 1,
            ..blocks
        };
        let own = || Work::new(code, isa, sheet, extent, strips, reaches);
        last = Some(short_blocks(sheet, blocks, &whole, short, &own)?);
    }
    let band = extent.cached_rows(&code.interface);
    let suits_row_order = extent.suits_row_order(code, whole.direct.loops, strips);
    let goes_row_by_row = suits_row_order && matches!(whole.choice, Choice::Rows(_));
    // SAFETY: each band is within a layer, and the params are constant along each of its blocks. The
    // short ones follow the last whole one, which is at least a step long.
    Scratch::first(buffer_bytes(sheet), |scratch| unsafe {
        widen_params(isa, strips, reaches, scratch)?;
        for mut rows_left in extent.heights() {
            while rows_left > 0 {
                let rows = band.min(rows_left);
                if let Some(last) = &mut last {
                    let overlap = last.direct.columns - short;
                    last.direct.rows = rows;
                    last.run_after(blocks.layers, overlap, strips);
                }
                whole.direct.rows = rows;
                match goes_row_by_row {
                    true => whole.run_row_by_row(strips),
                    false => whole.run_uniform(strips),
                }
                move_by(strips, [0, rows as isize, 0]);
                rows_left -= rows;
            }
            for (strip, &distance) in strips.iter_mut().zip(&to_next_layer) {
                strip.ptr = strip.ptr.wrapping_offset(distance);
            }
        }
        Some(())
    })
}

/// The work on the last blocks of the rows, which have so many `columns`. It is that on the `whole`
/// ones, lengthened to a step, or work of their `own`.
#[inline(always)]
fn short_blocks<'a>(
    sheet: &Sheet,
    blocks: Extent,
    whole: &Work<'a>,
    columns: usize,
    own: &dyn Fn() -> Option<Work<'a>>,
) -> Option<Work<'a>> {
    let step = match whole.choice {
        Choice::Rows(loops) if !sheet.rereads => loops.step,
        Choice::Slim(slim) if !sheet.rereads => {
            return Some(whole.one_layer(columns.max(slim.step)));
        }
        _ => return own(),
    };
    if 2 * columns <= step && !sheet.is_small(blocks) {
        let is_slim = |work: &Work| matches!(work.choice, Choice::Slim(_));
        if let Some(work) = own().filter(is_slim) {
            return Some(work);
        }
    }
    Some(whole.one_layer(columns.max(step)))
}
