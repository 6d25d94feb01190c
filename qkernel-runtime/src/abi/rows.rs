//! Takes a program's steps along the rows of each layer of a frame.
//!
//! A row's last step is moved back to end with the row, so there is no second formula for tails.
//! Each link's address comes from the distances in its strip, which is how one loop serves adjacent,
//! interleaved and repeated values. These functions are compiled again for every program, so they
//! copy no strips and have few loops for the optimiser to unroll.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::{MaybeUninit, replace};

use super::frame::{Frame, Strip};
use super::interface::{Interface, STREAMS, Stream};
use super::kinds::{self, LIGHT};
use super::partials::Partials;
use super::parts::{self, MOST_PARTS};
use super::program::Program;
use super::step::{Known, Mode, Step};
use crate::simd::{Simd, unaligned};

/// So many addresses, and the distances between their rows, fit the registers.
const FEW_ADDRESSES: usize = 4;

/// What a vector loop does at each step.
pub(super) mod work {
    /// It runs the program's step.
    pub(in crate::abi) const EXACT: u8 = 0;
    /// It runs the program's step, and notes whether it is in doubt.
    pub(in crate::abi) const ESTIMATE: u8 = 1;
    /// It fills the buffer of hoisted values.
    pub(in crate::abi) const PREPARE: u8 = 2;
    /// It runs the program's step, and adds the terms that it stored to the row's partials.
    pub(in crate::abi) const SUM: u8 = 3;
}

/// Runs `$body` at each step's first column. If `$in_pairs`, most turns of the loop take two steps.
/// The last step is moved back to end with the row, and `$back` then runs with the `$distance`.
///
/// If it `$may_align` and `$aligns`, the second step starts at column `$second`. The row must then
/// have three steps.
macro_rules! for_each_step {
    ($column:ident in $columns:expr, $step:expr, $in_pairs:expr, $body:block) => {
        for_each_step!($column in $columns, $step, $in_pairs, $body, |_distance| {}, false, false, 0)
    };
    (
        $column:ident in $columns:expr, $step:expr, $in_pairs:expr, $body:block,
        |$distance:ident| $back:block, $may_align:expr, $aligns:expr, $second:expr
    ) => {'row: {
        let end: usize = $columns;
        let last = end - $step;
        let mut $column = 0;
        if $in_pairs && last >= $step {
            if $may_align && $aligns {
                $body
                $column = $second;
            }
            loop {
                $body
                $column += $step;
                $body
                $column += $step;
                if $column > last - $step {
                    break;
                }
            }
            if $column == end {
                break 'row;
            }
            let $distance = $column.saturating_sub(last);
            $back
            $column = $column.min(last);
        }
        // An aligned row's first step is a stretch of its own, so that no other row pays for it.
        let has_head = $may_align && !$in_pairs && $aligns;
        let mut stop = if has_head { $step } else { end };
        loop {
            let last = stop - $step;
            loop {
                $body
                $column += $step;
                if $column > last {
                    if $column == stop {
                        break;
                    }
                    // Kept as a branch out of the way, so that a short row takes no jump to end.
                    $crate::simd::rarely();
                    core::hint::black_box(());
                    let $distance = $column - last;
                    $back
                    $column = last;
                }
            }
            if !$may_align || $in_pairs || stop == end {
                break;
            }
            $crate::simd::rarely();
            $column = $second;
            stop = end;
        }
    }};
}
pub(crate) use for_each_step;

/// Runs `$body` with the start of each row of each layer, in a frame of an input and an output.
macro_rules! for_each_row {
    ([$input:ident, $output:ident] in $frame:expr, $body:block) => {
        let (layers, rows) = ($frame.layers, $frame.rows);
        let (inputs, outputs) = ($frame.strips[0], $frame.strips[1]);
        for layer in 0..layers {
            for row in 0..rows {
                let $input = inputs.at_layer(layer).at(row, 0).ptr;
                let $output = outputs.at_layer(layer).at(row, 0).ptr;
                $body
            }
        }
    };
}
pub(crate) use for_each_row;

/// A copy for cached frames fetches its results ahead if `FETCHES`. Any other asks the frame.
///
/// # Safety
/// As for any [`Loop`](super::frame::Loop). The frame is of this `KIND`.
/// `notes` has room for an estimate's doubt of every step, or a sum's partials of every row.
#[inline(always)]
pub(super) unsafe fn run_layers<
    S: Simd,
    P: Program,
    M: Mode,
    const LINKS: usize,
    const HELD: usize,
    const WORK: u8,
    const KIND: u8,
    const FETCHES: bool,
>(
    simd: S,
    frame: &Frame,
    strips: &[Strip; LINKS],
    mut notes: *mut u8,
) {
    let mut layer = 0;
    let mut starts = starts_of(strips);
    loop {
        // SAFETY: the starts are those of one of the frame's layers.
        unsafe {
            run_rows::<S, P, M, LINKS, HELD, WORK, KIND, FETCHES>(
                simd, frame, strips, starts, notes,
            )
        };
        // Nothing is kept in registers from layer to layer, since the rows need them all.
        layer = read_late(&layer) + 1;
        if const { matches!(WORK, work::PREPARE | work::SUM) } || layer == read_late(&frame.layers)
        {
            return;
        }
        if const { WORK == work::ESTIMATE } {
            let steps_per_row = frame
                .columns
                .div_ceil(const { S::BYTES / P::INTERFACE.unit });
            notes = notes.wrapping_add(frame.rows.wrapping_mul(steps_per_row));
        }
        starts = starts_of_layer(strips, layer);
    }
}

/// # Safety
/// As for [`run_layers`], and each link of one of the frame's layers begins at its start.
#[inline(always)]
unsafe fn run_rows<
    S: Simd,
    P: Program,
    M: Mode,
    const LINKS: usize,
    const HELD: usize,
    const WORK: u8,
    const KIND: u8,
    const FETCHES: bool,
>(
    simd: S,
    frame: &Frame,
    strips: &[Strip; LINKS],
    mut starts: [*mut u8; LINKS],
    notes: *mut u8,
) {
    if let Some(param) = const { kinds::adjacent_param(KIND, &P::INTERFACE, M::VARYING) } {
        let bytes = isize::from(P::INTERFACE.links[param].bytes);
        // SAFETY: the kind's pattern has this spacing.
        unsafe { core::hint::assert_unchecked(strips[param].column == bytes) };
    }
    let hoisted = frame.hoisted;
    let columns = match const { kinds::has_blocks(KIND) } {
        true => const { kinds::block_len(&P::INTERFACE, S::BYTES) },
        false => frame.columns,
    };
    let params_move = const { kinds::has_blocks(KIND) } || frame.params_move;
    let prefetching = frame.prefetching;
    let aligns_steps = frame.aligns_steps;
    // SAFETY: any bytes make a register.
    let mut held: [S::Reg; HELD] = unsafe { MaybeUninit::zeroed().assume_init() };
    let mut at = Step::<S, M> {
        simd,
        strips,
        starts: &mut starts,
        column: 0,
        held: &mut held,
        hoisted,
        index: 0,
        flat_plane: 0,
        streaming: const { !kinds::is_cached(KIND) && WORK != work::SUM } && frame.streaming,
        known: const {
            match KIND {
                kinds::ANY => Known::Nothing,
                kinds::DENSE => Known::Dense,
                _ => Known::Planar,
            }
        },
        fetches_results: match const { kinds::is_cached(KIND) } {
            true => FETCHES,
            // Where a step is long, a needless fetch costs less than the jump over it.
            false => {
                (const { P::INTERFACE.cost > LIGHT && !P::INTERFACE.interleaves() })
                    || strips[const { P::INTERFACE.first_store }].ahead != 0
            }
        },
        sources: const { [None; STREAMS] },
        in_doubt: Cell::new(false),
        mode: PhantomData,
    };
    let step = const {
        match WORK {
            work::PREPARE => S::BYTES / P::INTERFACE.prepare_unit(),
            _ => S::BYTES / P::INTERFACE.unit,
        }
    };
    if const {
        P::INTERFACE.treats_channels_alike
            && !M::VARYING
            && matches!(KIND, kinds::ANY | kinds::DENSE)
    } && (const { KIND == kinds::DENSE } || are_interleaved(&P::INTERFACE, strips))
    {
        at.flat_plane = step;
    }
    let mut copies = MaybeUninit::<[[S::Reg; MOST_PARTS]; STREAMS]>::uninit();
    let mut first_index = hoisted.first;
    let mut rows_left = frame.rows;
    let mut is_stale = true;
    let mut row_notes = notes;
    loop {
        if const { HELD > 0 } && !is_stale {
            // Short rows notice a jump, and those are joined unless their params move.
            crate::simd::rarely();
        } else if const { HELD > 0 } {
            at.index = first_index;
            P::hold(&mut at);
            if const { !M::VARYING && !P::INTERFACE.hoisted.is_empty() } {
                if hoisted.ptr.is_null() {
                    P::prepare(simd, &mut at);
                } else {
                    if const { P::INTERFACE.hoisted.len() > FEW_ADDRESSES } {
                        at.hoisted.spacing = read_late(&hoisted.spacing);
                    }
                    P::restore(&mut at);
                }
            }
        }
        if const { WORK != work::PREPARE && kinds::may_repeat(KIND) } {
            // SAFETY: the frame holds a value of each input for this row.
            unsafe { find_sources::<S, P, M, KIND>(&mut at, copies.as_mut_ptr().cast()) };
        }
        if const { P::HAS_LEAD && KIND == kinds::CACHED } {
            at.column = 0;
            P::lead(simd, &mut at);
        }
        let mut partials = MaybeUninit::<Partials>::uninit();
        if const { WORK == work::SUM } {
            partials.write(Partials::ZERO);
        }
        for_each_step!(column in columns, step, const { kinds::takes_pairs(KIND, &P::INTERFACE) }, {
            at.column = column as isize;
            at.index = first_index.wrapping_add(column);
            if const { WORK == work::PREPARE } {
                P::prepare(simd, &mut at);
            } else if const { P::HAS_LEAD && KIND == kinds::CACHED } {
                let next = (column + step).min(columns - step);
                step_after_next_lead::<S, P, M, HELD>(&mut at, next);
            } else {
                if const { P::HAS_LEAD } {
                    P::lead(simd, &mut at);
                }
                P::step(simd, &at);
                if const { WORK == work::SUM } {
                    let terms = at.starts[const { P::INTERFACE.first_store }];
                    let unit = const { P::INTERFACE.unit };
                    // SAFETY: the partials were zeroed, and the row is whole steps.
                    unsafe { partials.assume_init_mut().add_step(simd, unit, terms, column) };
                }
                if const { !kinds::is_cached(KIND) } && prefetching {
                    // Memory limits such a loop, and only the others notice a jump.
                    crate::simd::rarely();
                    fetch_ahead::<S, P, M>(&at);
                }
            }
            if const { WORK == work::ESTIMATE } {
                // A list would take a branch, or a store whose address the next loads wait for.
                let doubt = row_notes.wrapping_add(column.wrapping_add(step - 1) / step);
                // SAFETY: there is room for every step.
                unsafe { doubt.write(at.in_doubt.replace(false).into()) };
            }
            if const { KIND == kinds::ANY } {
                at.move_sources(step as isize);
            }
        }, |distance| {
            if const { KIND == kinds::ANY } {
                at.move_sources(-(distance as isize));
            }
            if const { WORK == work::ESTIMATE && FETCHES } {
                // SAFETY: a row whose last step is moved back has two marks or more.
                unsafe { vacate_last_mark(row_notes, columns.div_ceil(step)) };
            }
        }, const { FETCHES && !P::HAS_LEAD && kinds::can_align_steps(KIND) }, aligns_steps,
        second_step::<S, P, KIND>(at.starts, step));
        if const { WORK == work::SUM } {
            // SAFETY: there is room for every row.
            unsafe { unaligned::write(row_notes, partials) };
            row_notes = row_notes.wrapping_add(size_of::<Partials>());
        }
        rows_left = rows_left.wrapping_sub(1);
        if rows_left == 0 {
            return;
        }
        is_stale = params_move;
        if const { WORK == work::ESTIMATE } {
            row_notes = row_notes.wrapping_add(columns.div_ceil(step));
        }
        first_index = first_index.wrapping_add(hoisted.pitch);
        let mut link = 0;
        while link < LINKS {
            // On Zen 5, each load of an integer holds up those of whole registers for some cycles.
            let distance = match const { KIND != kinds::ANY && LINKS <= FEW_ADDRESSES } {
                true => strips[link].row,
                false => read_late(&strips[link].row),
            };
            at.starts[link] = at.starts[link].wrapping_offset(distance);
            link += 1;
        }
    }
}

/// The last column within a row's first `step`, or at its end, at which the heaviest link starts a
/// register.
#[inline(always)]
fn second_step<S: Simd, P: Program, const KIND: u8>(starts: &[*mut u8], step: usize) -> usize {
    let bytes = const { P::INTERFACE.links[P::INTERFACE.heaviest].bytes as usize };
    let mut start = starts[const { P::INTERFACE.heaviest }].addr();
    if const { !kinds::takes_pairs(KIND, &P::INTERFACE) } {
        // The optimiser would do this work for every row, aligned or not.
        start = core::hint::black_box(start);
    }
    step - start / bytes % step.min(S::BYTES / bytes)
}

/// Adds a row's last mark to the one before. An aligned row has a step more than it has marks.
///
/// # Safety
/// The row has so many `marks`, at least two, and they are initialised.
#[inline(always)]
unsafe fn vacate_last_mark(row: *mut u8, marks: usize) {
    // SAFETY: both are the row's.
    unsafe { *row.add(marks - 2) |= *row.add(marks - 1) };
}

/// Runs the lead of the step at column `next`, and then the rest of this one, whose lead has run.
#[inline(always)]
fn step_after_next_lead<S: Simd, P: Program, M: Mode, const HELD: usize>(
    at: &mut Step<'_, S, M>,
    next: usize,
) {
    let own: [S::Reg; HELD] = *at.all_held();
    let column = replace(&mut at.column, next as isize);
    P::lead(at.simd, at);
    let following = replace(at.all_held(), own);
    at.column = column;
    P::step(at.simd, at);
    *at.all_held() = following;
}

/// It is only hinted inline, so that it is optimised once for all programs.
#[inline]
fn starts_of<const LINKS: usize>(strips: &[Strip; LINKS]) -> [*mut u8; LINKS] {
    let mut starts = [core::ptr::null_mut(); LINKS];
    let mut link = 0;
    while link < LINKS {
        starts[link] = strips[link].ptr;
        link += 1;
    }
    starts
}

/// The same for any layer, with nothing read ahead of the loop.
#[inline]
pub(super) fn starts_of_layer<const LINKS: usize>(
    strips: &[Strip; LINKS],
    layer: usize,
) -> [*mut u8; LINKS] {
    let mut starts = [core::ptr::null_mut(); LINKS];
    let mut link = 0;
    while link < LINKS {
        let distance = read_late(&strips[link].layer).wrapping_mul(layer as isize);
        starts[link] = read_late(&strips[link].ptr).wrapping_offset(distance);
        link += 1;
    }
    starts
}

/// Reads a distance where it is used. The optimiser would read it ahead of the loop and spill it,
/// which a short call or a short row would notice.
#[inline(always)]
pub(super) fn read_late<T: Copy>(distance: &T) -> T {
    // SAFETY: a reference is valid for reading.
    unsafe { core::ptr::read_volatile(distance) }
}

/// Says where this row reads those of the first links that are inputs of one channel, and may
/// repeat. Copies that are known to be read stay in registers.
///
/// # Safety
/// Each of those has a value at the start of the row. `copies` has room for each of the first
/// links, and the sources are used only while it lasts.
#[inline(always)]
unsafe fn find_sources<S: Simd, P: Program, M: Mode, const KIND: u8>(
    at: &mut Step<'_, S, M>,
    copies: *mut [S::Reg; MOST_PARTS],
) {
    macro_rules! find {
        ($($link:literal)*) => {$(
            if const {
                P::INTERFACE.plain_input_bytes($link) > 0
                    && (KIND == kinds::ANY || kinds::repeats(KIND, $link))
            } {
                let mut start = at.starts[$link];
                if const { KIND != kinds::ANY } || at.strips[$link].column == 0 {
                    if const { KIND == kinds::ANY } {
                        crate::simd::rarely();
                    }
                    let room = copies.wrapping_add($link) as *mut u8;
                    // SAFETY: the row has a value of so many bytes, and there is room for a step.
                    unsafe {
                        let bytes = const { P::INTERFACE.plain_input_bytes($link) };
                        let copy = parts::splat_of(at.simd, start, bytes);
                        match const { P::INTERFACE.plain_input_bytes($link).div_ceil(P::INTERFACE.unit) } {
                            1 => unaligned::write(room, copy),
                            2 => unaligned::write(room, [copy, copy]),
                            4 => unaligned::write(room, [copy, copy, copy, copy]),
                            _ => unaligned::write(room, parts::same::<S, MOST_PARTS>(copy)),
                        }
                    }
                    start = room;
                }
                at.sources[$link] = Some(start);
            }
        )*};
    }
    find!(0 1 2 3);
}

/// Whether every tensor is interleaved. A program that treats channels alike may then take any run of a step's
/// values as a channel, and needs no shuffles.
#[inline]
fn are_interleaved(interface: &Interface, strips: &[Strip]) -> bool {
    let mut links = interface.links.iter().zip(strips);
    links.all(|(link, strip)| !link.interleaves() || strip.column == link.element_bytes() as isize)
}

/// Finds a program's streams once, and not for each of its loops.
trait Streams: Program {
    const STREAMS: [Stream; STREAMS] = Self::INTERFACE.streams();
}

impl<P: Program> Streams for P {}

/// Fetches as much of each input as a step loads, further along it.
#[inline(always)]
fn fetch_ahead<S: Simd, P: Program, M: Mode>(at: &Step<'_, S, M>) {
    macro_rules! fetch {
        ($($stream:literal)*) => {$(
            if const { P::STREAMS[$stream].bytes > 0 } {
                let Stream { link, bytes } = const { P::STREAMS[$stream] };
                let step_bytes = bytes.wrapping_mul(const { S::BYTES / P::INTERFACE.unit });
                let ahead = read_late(&at.strips[link].ahead);
                parts::fetch(at.simd, at.address(link, 0), ahead, step_bytes);
            }
        )*};
    }
    fetch!(0 1 2 3);
}
