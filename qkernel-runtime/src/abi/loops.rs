//! The loops around a program.
//!
//! A row's last step is moved back to end with the row, so there is no second formula for tails.
//! Each link's address comes from the distances in its strip, which is how one loop serves adjacent,
//! interleaved and repeated values. These functions are compiled again for every program, so they
//! copy no strips and have few loops for the optimiser to unroll.

use core::cell::Cell;
use core::marker::PhantomData;

use super::frame::{Doubts, Frame, Strip};
use super::interface::{Access, Interface, STREAMS, Stream};
use super::parts;
use super::position::Position;
use super::program::{Program, Reference};
use super::step::{Mode, Step, Varying};
use crate::simd::{Backend, HAS_256, Simd};

/// Runs `$body` at each step's first column. The last step is moved back to end with the row.
macro_rules! for_each_step {
    ($column:ident in $columns:expr, $step:expr, $body:block) => {{
        let end = $columns;
        let last = end - $step;
        let mut $column = 0;
        loop {
            $body
            $column += $step;
            if $column > last {
                if $column == end {
                    break;
                }
                // Kept as a branch out of the way, so that a short row takes no jump to end.
                $crate::math::rarely();
                core::hint::black_box(());
                $column = last;
            }
        }
    }};
}
pub(crate) use for_each_step;

/// # Safety
/// The frame has `LINKS` strips.
#[inline(always)]
unsafe fn strips_of<'a, const LINKS: usize>(frame: &Frame<'a>) -> &'a [Strip; LINKS] {
    // SAFETY: an array is laid out as the slice of its length is.
    unsafe { &*frame.strips.as_ptr().cast() }
}

/// # Safety
/// As for any [`Loop`](super::frame::Loop).
pub(super) unsafe fn reference<P: Reference, const LINKS: usize>(frame: &Frame) {
    // As an argument, the strips are known not to change.
    #[inline(never)]
    fn run_rows<P: Reference, const LINKS: usize>(
        strips: &[Strip; LINKS],
        rows: isize,
        columns: isize,
    ) {
        let mut row = 0;
        while row < rows {
            let mut next = 0;
            while next < columns {
                // Keeps LLVM from vectorising this loop: on wasm it miscompiles an unsigned minimum
                // that is then narrowed.
                let column = if cfg!(target_feature = "simd128") {
                    core::hint::black_box(next)
                } else {
                    next
                };
                P::element(&Position {
                    strips,
                    row,
                    column,
                });
                next += 1;
            }
            row += 1;
        }
    }
    // SAFETY: a loop's frame has a strip for each link.
    let strips = unsafe { strips_of::<LINKS>(frame) };
    run_rows::<P, LINKS>(strips, frame.rows as isize, frame.columns as isize);
}

/// A step of up to this cost takes so little time that the loop's jumps show.
const LIGHT: u32 = 24;

/// What a vector loop does at each step.
pub(super) mod work {
    /// It runs the program's step.
    pub(in crate::abi) const EXACT: u8 = 0;
    /// It runs the program's step, and notes whether it is in doubt.
    pub(in crate::abi) const ESTIMATE: u8 = 1;
    /// It fills the buffer of hoisted values.
    pub(in crate::abi) const PREPARE: u8 = 2;
}

/// # Safety
/// As for any [`Loop`](super::frame::Loop).
pub(super) unsafe fn vector<B, P, M, const LINKS: usize, const HELD: usize, const WORK: u8>(
    frame: &Frame,
) where
    B: Backend,
    P: Program,
    M: Mode,
{
    // SAFETY: a loop runs only on a CPU that has its instruction set, and on a strip for each link.
    let (simd, strips) = unsafe { (B::assume(), strips_of::<LINKS>(frame)) };
    simd.vectorize_over(
        strips,
        #[inline(always)]
        // SAFETY: the frame is valid for a loop.
        |strips| unsafe { run_by_kind::<B, P, M, LINKS, HELD, WORK>(simd, frame, strips) },
    );
}

/// Gives a light program a copy of its loop for each usual kind of frame. In a copy some of the
/// frame's fields are constants, so that the jumps on those are gone.
///
/// # Safety
/// As for any [`Loop`](super::frame::Loop).
#[inline(always)]
unsafe fn run_by_kind<
    S: Simd,
    P: Program,
    M: Mode,
    const LINKS: usize,
    const HELD: usize,
    const WORK: u8,
>(
    simd: S,
    frame: &Frame,
    strips: &[Strip; LINKS],
) {
    macro_rules! run {
        ($may_repeat:literal $(, $field:ident: $value:expr)*) => {{
            let known = Frame { $($field: $value,)* ..*frame };
            // SAFETY: the fields that the loop relies on keep their values, and no doubt is noted.
            unsafe { run_rows::<S, P, M, LINKS, HELD, WORK>(simd, &known, strips, $may_repeat, &mut []) }
        }};
    }
    let step = const { S::BYTES / P::INTERFACE.unit };
    // Nearly every x86 CPU has more than 128 bits, so those loops do not repay the time to compile.
    if const { P::INTERFACE.cost > LIGHT || WORK != work::EXACT || (HAS_256 && S::BYTES == 16) } {
        run!(true);
    } else if const { HELD > 0 && !M::VARYING }
        && frame.columns == step
        && frame.large == frame.streaming
        && !repeats_an_input::<P, LINKS>(strips)
    {
        // Blocks with a scale each are often such rows of one step.
        if frame.streaming {
            run!(false, columns: step, params_move: true, large: true, streaming: true);
        } else {
            run!(false, columns: step, params_move: true, large: false, streaming: false);
        }
    } else if frame.streaming {
        run!(true, large: true, streaming: true);
    } else {
        run!(true, streaming: false);
    }
}

/// # Safety
/// As for any [`Loop`](super::frame::Loop), with no more steps than `doubts` has room for.
pub(super) unsafe fn estimate<
    B: Backend,
    P: Program,
    M: Mode,
    const LINKS: usize,
    const HELD: usize,
>(
    frame: &Frame,
    doubts: &mut Doubts,
) {
    // SAFETY: a loop runs only on a CPU that has its instruction set, and on a strip for each link.
    let (simd, strips) = unsafe { (B::assume(), strips_of::<LINKS>(frame)) };
    simd.vectorize_over(
        strips,
        #[inline(always)]
        // SAFETY: the frame is valid for a loop, and there is room for every step.
        |strips| unsafe {
            run_rows::<B, P, M, LINKS, HELD, { work::ESTIMATE }>(simd, frame, strips, true, doubts)
        },
    )
}

/// The loop that fills the buffer of hoisted values.
pub(super) const fn prepare<B: Backend, P: Program, const LINKS: usize, const HELD: usize>()
-> super::frame::Loop {
    vector::<B, P, Varying, LINKS, HELD, { work::PREPARE }>
}

/// # Safety
/// As for any [`Loop`](super::frame::Loop). Unless `may_repeat`, no input's columns are 0 apart.
/// For an estimate, `doubts` has room for every step.
#[inline(always)]
unsafe fn run_rows<
    S: Simd,
    P: Program,
    M: Mode,
    const LINKS: usize,
    const HELD: usize,
    const WORK: u8,
>(
    simd: S,
    frame: &Frame,
    strips: &[Strip; LINKS],
    may_repeat: bool,
    doubts: &mut [u8],
) {
    let Frame {
        rows,
        columns,
        hoisted,
        params_move,
        large,
        streaming,
        ..
    } = *frame;
    let mut starts = [core::ptr::null_mut(); LINKS];
    let mut link = 0;
    while link < LINKS {
        starts[link] = strips[link].ptr;
        link += 1;
    }
    let mut at = Step::<S, M> {
        simd,
        strips,
        starts: &mut starts,
        column: 0,
        held: &mut [simd.splat_32(0); HELD],
        hoisted,
        index: 0,
        flat_plane: 0,
        streaming,
        may_repeat,
        in_doubt: Cell::new(false),
        mode: PhantomData,
    };
    let step = const {
        match WORK {
            work::PREPARE => S::BYTES / P::INTERFACE.prepare_unit(),
            _ => S::BYTES / P::INTERFACE.unit,
        }
    };
    if const { P::INTERFACE.treats_channels_alike && !M::VARYING }
        && are_interleaved(&P::INTERFACE, strips)
    {
        at.flat_plane = step;
    }
    let mut first_index = hoisted.first;
    let mut rows_left = rows;
    let mut is_stale = true;
    let mut row_doubts = doubts.as_mut_ptr();
    loop {
        if const { HELD > 0 } && !is_stale {
            // Short rows notice a jump, and those are joined unless their params move.
            crate::math::rarely();
        } else if const { HELD > 0 } {
            at.index = first_index;
            P::hold(&mut at);
            if const { !M::VARYING && !P::INTERFACE.hoisted.is_empty() } {
                if hoisted.ptr.is_null() {
                    P::prepare(simd, &mut at);
                } else {
                    P::restore(&mut at);
                }
            }
        }
        for_each_step!(column in columns, step, {
            at.column = column as isize;
            at.index = first_index.wrapping_add(column);
            if const { WORK == work::PREPARE } {
                P::prepare(simd, &mut at);
            } else {
                P::step(simd, &at);
                if large {
                    // Memory limits such a loop, and only the others notice a jump.
                    crate::math::rarely();
                    fetch_ahead::<S, P, M>(&at);
                }
            }
            if const { WORK == work::ESTIMATE } {
                // A list would take a branch, or a store whose address the next loads wait for.
                let doubt = row_doubts.wrapping_add(column.wrapping_add(step - 1) / step);
                // SAFETY: there is room for every step.
                unsafe { doubt.write(at.in_doubt.replace(false).into()) };
            }
        });
        rows_left = rows_left.wrapping_sub(1);
        if rows_left == 0 {
            return;
        }
        is_stale = params_move;
        if const { WORK == work::ESTIMATE } {
            row_doubts = row_doubts.wrapping_add(columns.div_ceil(step));
        }
        first_index = first_index.wrapping_add(hoisted.pitch);
        let mut link = 0;
        while link < LINKS {
            at.starts[link] = at.starts[link].wrapping_offset(read_late(&strips[link].row));
            link += 1;
        }
    }
}

/// Reads a distance where it is used. The optimiser would read it ahead of the loop and spill it,
/// which a short call or a short row would notice.
#[inline(always)]
fn read_late(distance: &isize) -> isize {
    // SAFETY: a reference is valid for reading.
    unsafe { core::ptr::read_volatile(distance) }
}

/// Whether an input's columns are 0 apart.
#[inline(always)]
fn repeats_an_input<P: Program, const LINKS: usize>(strips: &[Strip; LINKS]) -> bool {
    let mut repeats = false;
    let mut link = 0;
    while link < LINKS {
        let is_input = matches!(P::INTERFACE.links[link].access, Access::Load);
        repeats |= is_input && strips[link].column == 0;
        link += 1;
    }
    repeats
}

/// Whether every tensor is. A program that treats channels alike may then take any run of a step's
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
