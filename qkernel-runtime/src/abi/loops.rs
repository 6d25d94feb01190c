//! The loops around a program: the scalar one, and a vector one for each kind of work.

use core::marker::PhantomData;

use super::frame::{Doubts, Frame, Loop, Strip};
use super::kinds::{self, Pattern};
use super::partials::Partials;
use super::position::Position;
use super::program::{Program, Reference};
use super::rows::{run_layers, work};
use super::step::{Mode, Uniform, Varying};
use crate::simd::{Backend, HAS_256, WIDEST};

/// # Safety
/// The frame has `LINKS` strips.
#[inline(always)]
pub(super) unsafe fn strips_of<'a, const LINKS: usize>(frame: &Frame<'a>) -> &'a [Strip; LINKS] {
    // SAFETY: an array is laid out as the slice of its length is.
    unsafe { &*frame.strips.as_ptr().cast() }
}

/// # Safety
/// As for any [`Loop`].
pub(super) unsafe fn reference<P: Reference, const LINKS: usize>(frame: &Frame) {
    // As an argument, the strips are known not to change.
    #[inline(never)]
    fn run_rows<P: Reference, const LINKS: usize>(
        strips: &[Strip; LINKS],
        layer: usize,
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
                    layer,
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
    let mut layer = 0;
    while layer < frame.layers {
        run_rows::<P, LINKS>(strips, layer, frame.rows as isize, frame.columns as isize);
        layer += 1;
    }
}

/// A loop that is given room for its notes: an estimate's doubts, or a sum's partials.
///
/// # Safety
/// As for any [`Loop`], with room for those. The frame is of the kind that it was made for.
type Variant = unsafe fn(&Frame, *mut u8);

/// The loops for one kind of frame.
struct Specialised<const LINKS: usize> {
    pattern: Pattern<LINKS>,
    plain: Variant,
    /// For a frame whose results are to be fetched ahead.
    fetching: Variant,
}

/// The vector loops of one program, instruction set, mode and kind of work.
struct Copies<B, P, M, const LINKS: usize, const HELD: usize, const WORK: u8>(
    PhantomData<(B, P, M)>,
);

impl<B: Backend, P: Program, M: Mode, const LINKS: usize, const HELD: usize, const WORK: u8>
    Copies<B, P, M, LINKS, HELD, WORK>
{
    /// Each copy that there is, in the order in which to try them. As a constant it names only
    /// those, so the compiler does not even look at the others.
    const ALL: [Option<Specialised<LINKS>>; 6] = [
        Self::copy::<{ kinds::CACHED_BLOCKS }>(),
        Self::copy::<{ kinds::BLOCKS }>(),
        Self::copy::<{ kinds::DENSE }>(),
        Self::copy::<{ kinds::CACHED }>(),
        Self::copy::<{ kinds::SECOND_REPEATS }>(),
        Self::copy::<{ kinds::FIRST_REPEATS }>(),
    ];

    const fn copy<const KIND: u8>() -> Option<Specialised<LINKS>> {
        let interface = &P::INTERFACE;
        let has_copy = match WORK {
            work::EXACT => kinds::has_exact_copy(KIND, interface, B::BYTES, HELD > 0, M::VARYING),
            _ => kinds::has_estimate_copy(KIND, interface, M::VARYING),
        };
        if !has_copy {
            return None;
        }
        // Only Intel's CPUs fetch the results of a cached frame.
        let has_twin = HAS_256 && (WORK != work::EXACT || kinds::has_exact_twin(KIND, interface));
        Some(Specialised {
            pattern: Pattern::new(KIND, interface, B::BYTES, M::VARYING),
            plain: Self::run::<KIND, false>,
            fetching: match KIND {
                // Where a step is long, blocks are as quick in their copy for large calls.
                kinds::CACHED_BLOCKS if B::BYTES == WIDEST || !has_twin => {
                    Self::run::<{ kinds::BLOCKS }, false>
                }
                _ if has_twin => Self::run::<KIND, true>,
                _ => Self::run::<KIND, false>,
            },
        })
    }

    /// # Safety
    /// As for a [`Variant`].
    unsafe fn run<const KIND: u8, const FETCHES: bool>(frame: &Frame, notes: *mut u8) {
        // SAFETY: a loop runs only on a CPU that has its instruction set, and on a strip for each link.
        let (simd, strips) = unsafe { (B::assume(), strips_of::<LINKS>(frame)) };
        simd.vectorize_over(
            strips,
            #[inline(always)]
            // SAFETY: the frame is valid for a loop of this kind, and there is room for its notes.
            // With a token of its own, the closure is passed in registers.
            move |strips| unsafe {
                run_layers::<B, P, M, LINKS, HELD, WORK, KIND, FETCHES>(
                    B::assume(),
                    frame,
                    strips,
                    notes,
                )
            },
        );
    }

    /// # Safety
    /// As for a [`Variant`], with any kind of frame.
    #[inline(always)]
    unsafe fn run_best(frame: &Frame, notes: *mut u8) {
        // SAFETY: a loop's frame has a strip for each link, and the copy is for its kind.
        unsafe {
            // Nearly every x86 CPU has more than 128 bits, so those do not repay the time to compile.
            let copies = const {
                match matches!(WORK, work::PREPARE | work::SUM) || (HAS_256 && B::BYTES == 16) {
                    true => None,
                    false => Some(&Self::ALL),
                }
            };
            let strips = strips_of::<LINKS>(frame);
            let fetches = strips[const { P::INTERFACE.first_store }].repays_near_fetches(B::BYTES);
            let best = first_match(copies, frame, strips, fetches);
            best.unwrap_or(Self::run::<{ kinds::ANY }, false>)(frame, notes)
        }
    }
}

#[inline(always)]
fn first_match<const LINKS: usize>(
    copies: Option<&[Option<Specialised<LINKS>>; 6]>,
    frame: &Frame,
    strips: &[Strip; LINKS],
    fetches: bool,
) -> Option<Variant> {
    let copies = copies?;
    macro_rules! try_each {
        ($($index:literal)*) => {$(
            if let Some(copy) = &copies[$index] && copy.pattern.matches(frame, strips) {
                return Some(if fetches { copy.fetching } else { copy.plain });
            }
        )*};
    }
    try_each!(0 1 2 3 4 5);
    None
}

/// # Safety
/// As for any [`Loop`].
pub(super) unsafe fn vector<B, P, M, const LINKS: usize, const HELD: usize, const WORK: u8>(
    frame: &Frame,
) where
    B: Backend,
    P: Program,
    M: Mode,
{
    // SAFETY: the frame is valid for a loop, and no doubt is noted.
    unsafe { Copies::<B, P, M, LINKS, HELD, WORK>::run_best(frame, core::ptr::null_mut()) }
}

/// # Safety
/// As for any [`Loop`], with no more steps than `doubts` has room for.
pub(super) unsafe fn estimate<B, P, M, const LINKS: usize, const HELD: usize>(
    frame: &Frame,
    doubts: &mut Doubts,
) where
    B: Backend,
    P: Program,
    M: Mode,
{
    // SAFETY: the frame is valid for a loop, and there is room for every step.
    unsafe {
        Copies::<B, P, M, LINKS, HELD, { work::ESTIMATE }>::run_best(frame, doubts.as_mut_ptr())
    }
}

/// # Safety
/// As for a [`SummingLoop`](super::partials::SummingLoop).
pub(super) unsafe fn summing<B: Backend, P: Program, const LINKS: usize, const HELD: usize>(
    frame: &Frame,
    partials: *mut Partials,
) {
    // SAFETY: the frame is valid for a loop, and there is room for every row.
    unsafe { Copies::<B, P, Uniform, LINKS, HELD, { work::SUM }>::run_best(frame, partials.cast()) }
}

/// The loop that fills the buffer of hoisted values.
pub(super) const fn prepare<B: Backend, P: Program, const LINKS: usize, const HELD: usize>() -> Loop
{
    vector::<B, P, Varying, LINKS, HELD, { work::PREPARE }>
}
