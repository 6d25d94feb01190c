//! The loops around a program: the scalar one, and a vector one for each kind of work.

use super::frame::{Doubts, Frame, Strip};
use super::interface::{Access, Interface, Link};
use super::position::Position;
use super::program::{Program, Reference};
use super::rows::{LIGHT, VERY_LIGHT, fetches_results, kind, run_rows, work};
use super::step::{Mode, Varying};
use crate::simd::{Backend, HAS_256, Simd};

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

/// Splitting and merging channels takes several jumps, which show up to this cost.
const LIGHT_PIXEL: u32 = 96;
/// A row that is one step has more jumps, which show up to so many instructions.
const LIGHT_BLOCK: u32 = 64;
/// The elements that most often share a scale.
const USUAL_BLOCK: usize = 32;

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
        |strips| unsafe { run_by_kind::<B, P, M, LINKS, HELD, WORK>(simd, frame, strips, &mut []) },
    );
}

/// Gives a light program a copy of its loop for each usual kind of frame. In a copy some of the
/// frame's fields are constants, so that the jumps on those are gone.
///
/// # Safety
/// As for any [`Loop`](super::frame::Loop). For an estimate, `doubts` has room for every step.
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
    doubts: &mut [u8],
) {
    macro_rules! run {
        ($kind:ident $(, $field:ident: $value:expr)*) => {{
            let known = Frame { $($field: $value,)* ..*frame };
            // SAFETY: the frame was found to be of this kind, and the fields that the loop relies on
            // keep their values.
            return unsafe {
                run_rows::<S, P, M, LINKS, HELD, WORK, { kind::$kind }>(simd, &known, strips, doubts)
            };
        }};
    }
    // Nearly every x86 CPU has more than 128 bits, so those loops do not repay the time to compile.
    if const { WORK != work::PREPARE && !(HAS_256 && S::BYTES == 16) } {
        let is_cached = !frame.large && !frame.streaming && !fetches_results::<P>(strips);
        let is_planar = are_spaced::<P, LINKS>(strips, |_, link| link.bytes as usize);
        let block = const { block_len(&P::INTERFACE, S::BYTES) };
        if const { WORK == work::EXACT && HELD > 0 && !M::VARYING }
            && const { block_len(&P::INTERFACE, S::BYTES) > 0 }
            && frame.columns == block
            && is_planar
        {
            if is_cached {
                run!(CACHED, columns: block, params_move: true, large: false, streaming: false);
            }
            run!(PLANAR, columns: block, params_move: true);
        }
        if const { WORK == work::EXACT && has_dense_copy(&P::INTERFACE) && !M::VARYING }
            && are_spaced::<P, LINKS>(strips, |_, link| link.dense_bytes())
        {
            run!(DENSE);
        }
        if const { has_cached_copy(&P::INTERFACE, WORK, M::VARYING) } && is_cached && is_planar {
            run!(CACHED, large: false, streaming: false);
        }
        if const { WORK == work::EXACT && has_repeating_copies(&P::INTERFACE) } && is_cached {
            if repeats_alone::<P, LINKS>(strips, 0) {
                run!(FIRST_REPEATS, large: false, streaming: false);
            }
            if repeats_alone::<P, LINKS>(strips, 1) {
                run!(SECOND_REPEATS, large: false, streaming: false);
            }
        }
    }
    run!(ANY);
}

/// An estimate keeps so much in registers that its loop would read the flags from memory.
const fn has_cached_copy(interface: &Interface, work: u8, is_varying: bool) -> bool {
    let is_light = match work {
        work::ESTIMATE => !is_varying,
        _ => interface.cost <= LIGHT,
    };
    is_light && !interface.interleaves()
}

/// Whether it is an operator on two tensors, either of which is often broadcast.
const fn has_repeating_copies(interface: &Interface) -> bool {
    let has_two_inputs = interface.plain_input_bytes(0) > 0 && interface.plain_input_bytes(1) > 0;
    let is_alone = interface.links.len() == 3 && !interface.interleaves();
    has_two_inputs && is_alone && interface.cost <= VERY_LIGHT
}

/// Whether one link has a value for each row, and every other tensor has adjacent values.
#[inline(always)]
fn repeats_alone<P: Program, const LINKS: usize>(strips: &[Strip; LINKS], repeated: usize) -> bool {
    are_spaced::<P, LINKS>(strips, |index, link| match index == repeated {
        true => 0,
        false => link.bytes as usize,
    })
}

const fn has_dense_copy(interface: &Interface) -> bool {
    interface.interleaves() && interface.cost <= LIGHT_PIXEL && interface.short_row == 0
}

/// Whether every tensor's columns are so many bytes apart.
#[inline(always)]
fn are_spaced<P: Program, const LINKS: usize>(
    strips: &[Strip; LINKS],
    bytes: impl Fn(usize, Link) -> usize,
) -> bool {
    let mut are_spaced = true;
    let mut index = 0;
    while index < LINKS {
        let link = P::INTERFACE.links[index];
        let is_tensor = matches!(link.access, Access::Load | Access::Store);
        are_spaced &= !is_tensor || strips[index].column == bytes(index, link) as isize;
        index += 1;
    }
    are_spaced
}

/// The length of the rows that get a copy of the loop, as blocks with a scale each are. It is 0 if
/// the work on such a row would hide the loop's jumps.
const fn block_len(interface: &Interface, register_bytes: usize) -> usize {
    let step = register_bytes / interface.unit;
    let (len, most_cost) = match interface.short_row {
        0 => (USUAL_BLOCK, LIGHT),
        len => (len, LIGHT_BLOCK * interface.unit as u32),
    };
    match interface.cost <= most_cost {
        true if len < step => step,
        true => len,
        false => 0,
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
            run_by_kind::<B, P, M, LINKS, HELD, { work::ESTIMATE }>(simd, frame, strips, doubts)
        },
    )
}

/// The loop that fills the buffer of hoisted values.
pub(super) const fn prepare<B: Backend, P: Program, const LINKS: usize, const HELD: usize>()
-> super::frame::Loop {
    vector::<B, P, Varying, LINKS, HELD, { work::PREPARE }>
}
