//! The loops around a program.
//!
//! A row's last step is moved back to end with the row, so there is no second formula for tails.
//! Each link has a pointer of its own, moved by a distance from the frame. That is how one loop
//! serves adjacent, interleaved and repeated values.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::frame::{CACHE_LINE, Doubts, Frame, Strip};
use super::interface::{Access, Interface};
use super::position::Position;
use super::program::{Program, Reference};
use super::step::{Mode, Step, Uniform, Varying};
use crate::simd::{Backend, Simd};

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
                // As a branch this costs nothing; as a conditional move it would delay every step.
                $crate::math::rarely();
                $column = last;
            }
        }
    }};
}
pub(crate) use for_each_step;

/// The frame's strips, in locals that no store can alias.
///
/// # Safety
/// The frame has `LINKS` strips.
#[inline(always)]
unsafe fn strips_of<const LINKS: usize>(frame: &Frame) -> [Strip; LINKS] {
    // SAFETY: an array is laid out as the slice of its length is.
    unsafe { frame.strips.as_ptr().cast::<[Strip; LINKS]>().read() }
}

#[inline(always)]
fn move_down<const LINKS: usize>(strips: &mut [Strip; LINKS]) {
    let mut link = 0;
    while link < LINKS {
        strips[link].ptr = strips[link].ptr.wrapping_offset(strips[link].row);
        link += 1;
    }
}

#[inline(always)]
fn move_along<const LINKS: usize>(strips: &mut [Strip; LINKS], columns: isize) {
    let mut link = 0;
    while link < LINKS {
        let distance = strips[link].column.wrapping_mul(columns);
        strips[link].ptr = strips[link].ptr.wrapping_offset(distance);
        link += 1;
    }
}

/// # Safety
/// As for any [`Loop`](super::frame::Loop).
pub(super) unsafe fn reference<P: Reference, const LINKS: usize>(frame: &Frame) {
    // SAFETY: a loop's frame has a strip for each link.
    let mut row = unsafe { strips_of::<LINKS>(frame) };
    let Frame { rows, columns, .. } = *frame;
    for _ in 0..rows {
        let mut strips = row;
        for _ in 0..columns {
            P::element(&Position { strips: &strips });
            // Keeps LLVM from vectorising this loop: on wasm it miscompiles an unsigned minimum
            // that is then narrowed.
            let one = if cfg!(target_feature = "simd128") {
                core::hint::black_box(1)
            } else {
                1
            };
            move_along(&mut strips, one);
        }
        move_down(&mut row);
    }
}

/// What a vector loop does at each step.
pub(super) mod work {
    /// It runs the program's step.
    pub(in crate::abi) const EXACT: u8 = 0;
    /// It runs the program's step, and lists it if it is in doubt.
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
    // SAFETY: a loop runs only on a CPU that has its instruction set.
    let simd = unsafe { B::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the frame is valid for a loop, and no step is listed.
        || unsafe { run_rows::<B, P, M, LINKS, HELD, WORK>(simd, frame, &mut []) },
    );
}

/// Returns the number of steps in doubt.
///
/// # Safety
/// As for a uniform [`Loop`](super::frame::Loop), with no more steps than `doubts` has room for.
pub(super) unsafe fn estimate<B: Backend, P: Program, const LINKS: usize, const HELD: usize>(
    frame: &Frame,
    doubts: &mut Doubts,
) -> usize {
    // SAFETY: a loop runs only on a CPU that has its instruction set.
    let simd = unsafe { B::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the frame is valid for a loop, and there is room for every step.
        || unsafe {
            run_rows::<B, P, Uniform, LINKS, HELD, { work::ESTIMATE }>(simd, frame, doubts)
        },
    )
}

/// The loop that fills the buffer of hoisted values.
pub(super) const fn prepare<B: Backend, P: Program, const LINKS: usize, const HELD: usize>()
-> super::frame::Loop {
    vector::<B, P, Varying, LINKS, HELD, { work::PREPARE }>
}

/// Returns the number of steps in doubt.
///
/// # Safety
/// As for any [`Loop`](super::frame::Loop). For an estimate, `doubts` has room for every step.
#[inline(always)]
unsafe fn run_rows<S, P, M, const LINKS: usize, const HELD: usize, const WORK: u8>(
    simd: S,
    frame: &Frame,
    doubts: &mut [MaybeUninit<u16>],
) -> usize
where
    S: Simd,
    P: Program,
    M: Mode,
{
    let interface = const { &P::INTERFACE };
    let step = const { S::BYTES / P::INTERFACE.unit };
    // SAFETY: a loop's frame has a strip for each link.
    let mut row = unsafe { strips_of::<LINKS>(frame) };
    let params_move = settle_distances::<M, LINKS>(interface, &mut row);
    let Frame {
        mut rows,
        columns,
        hoisted,
        large,
        streaming,
        ..
    } = *frame;

    let mut held = [simd.splat_32(0); HELD];
    let mut holds_params = false;
    let mut first_index = hoisted.first;
    let mut steps = 0_u16;
    let mut doubted = 0;
    macro_rules! step_at {
        ($strips:expr, $index:expr) => {
            Step::<S, M> {
                simd,
                interface,
                strips: &$strips,
                held: &mut held,
                hoisted,
                index: $index,
                streaming,
                in_doubt: Cell::new(false),
                mode: PhantomData,
            }
        };
    }
    loop {
        if HELD > 0 && !holds_params {
            // SAFETY: the strips and the index are at the start of a row of the frame.
            unsafe { hold::<S, P, M, WORK>(&mut step_at!(row, first_index)) };
            holds_params = !params_move;
        }
        let mut strips = row;
        let mut index = first_index;
        let mut left = columns;
        loop {
            let mut at = step_at!(strips, index);
            if WORK == work::PREPARE {
                P::prepare(simd, &mut at);
            } else {
                P::step(simd, &at);
            }
            if WORK == work::ESTIMATE {
                // Every step is written down and only those in doubt are kept, so there is no
                // branch to mispredict.
                // SAFETY: fewer steps are in doubt than have been taken.
                unsafe { doubts.get_unchecked_mut(doubted).write(steps) };
                doubted += usize::from(at.in_doubt.get());
                steps += 1;
            }
            if WORK != work::PREPARE && large {
                fetch_ahead(simd, interface, &strips, streaming);
            }
            move_along(&mut strips, step as isize);
            index += step;
            left -= step;
            if left < step {
                if left == 0 {
                    break;
                }
                // As a branch this costs nothing; as a conditional move it would delay every step.
                crate::math::rarely();
                move_along(&mut strips, left as isize - step as isize);
                index -= step - left;
                left = step;
            }
        }
        rows -= 1;
        if rows == 0 {
            return doubted;
        }
        move_down(&mut row);
        first_index += hoisted.pitch;
    }
}

/// Replaces the distances that the interface fixes with constants, which frees their registers.
/// Returns whether the held registers differ from row to row.
#[inline(always)]
fn settle_distances<M: Mode, const LINKS: usize>(
    interface: &Interface,
    strips: &mut [Strip; LINKS],
) -> bool {
    let mut params_move = false;
    let mut index = 0;
    while index < LINKS {
        let link = interface.links[index];
        let strip = &mut strips[index];
        match link.access {
            Access::Store if !link.interleaves() => strip.column = link.bytes as isize,
            Access::Param if !M::VARYING => {
                strip.column = 0;
                params_move |= strip.row != 0;
            }
            Access::Table => {
                strip.column = 0;
                strip.row = 0;
                strip.channel = link.bytes as isize;
            }
            _ => {}
        }
        index += 1;
    }
    params_move
}

/// Fills the registers that are the same all along a row.
///
/// # Safety
/// The step is at the start of a row of a frame that is valid for `P`.
#[inline(always)]
unsafe fn hold<S: Simd, P: Program, M: Mode, const WORK: u8>(at: &mut Step<'_, S, M>) {
    let interface = at.interface;
    let mut index = 0;
    while index < interface.slots.len() {
        let slot = interface.slots[index];
        let link = interface.links[slot.link as usize];
        if !M::VARYING || matches!(link.access, Access::Table) {
            let value = at.strips[slot.link as usize].at_channel(slot.channel as usize);
            // SAFETY: the strip has this channel's value for the row, as wide as the link says.
            at.held[index] = unsafe { splat(at.simd, value, link.bytes) };
        }
        index += 1;
    }
    if M::VARYING || const { P::INTERFACE.hoisted.is_empty() } {
        return;
    }
    if WORK == work::ESTIMATE || at.hoisted.ptr.is_null() {
        return P::prepare(at.simd, at);
    }
    let mut value = 0;
    while value < interface.hoisted.len() {
        let address = at.hoisted_address(value);
        // SAFETY: a uniform loop's buffer has one of each hoisted value for the row.
        let register = unsafe { splat(at.simd, address, interface.hoisted[value]) };
        at.keep(value, 0, register);
        value += 1;
    }
}

/// # Safety
/// `ptr` must be readable for `bytes`.
#[inline(always)]
unsafe fn splat<S: Simd>(simd: S, ptr: *const u8, bytes: u8) -> S::Reg {
    // SAFETY: each arm reads as many bytes as are readable.
    unsafe {
        match bytes {
            1 => simd.splat_8(ptr.read()),
            2 => simd.splat_16(ptr.cast::<u16>().read_unaligned()),
            4 => simd.splat_32(ptr.cast::<u32>().read_unaligned()),
            _ => simd.splat_64(ptr.cast::<u64>().read_unaligned()),
        }
    }
}

/// Fetches as much of each link as a step uses, further along it. A plain store has to fetch its
/// line too.
#[inline(always)]
fn fetch_ahead<S: Simd, const LINKS: usize>(
    simd: S,
    interface: &Interface,
    strips: &[Strip; LINKS],
    streaming: bool,
) {
    let mut index = 0;
    while index < LINKS {
        let link = interface.links[index];
        // Planes are left to the CPU, which follows a few streams well enough.
        let is_one_stream = link.channels == 1 || link.interleaves();
        let is_fetched = match link.access {
            Access::Load => true,
            Access::Store => !streaming,
            Access::Param | Access::Table => false,
        };
        if is_fetched && is_one_stream {
            let start = strips[index].ptr.wrapping_offset(strips[index].ahead);
            let mut line = 0;
            while line < S::BYTES / interface.unit * link.element_bytes() {
                simd.prefetch(start.wrapping_add(line));
                line += CACHE_LINE;
            }
        }
        index += 1;
    }
}
