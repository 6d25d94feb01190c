//! The compiled loops of one combination, and how they are called.

use core::mem::MaybeUninit;

use super::loops::{self, Position, Step};
use crate::Isa;
use crate::simd::{Backend, HAS_128, HAS_256, HAS_512, Simd, Vector128, Vector256, Vector512};

/// One combination's arithmetic, as the macro writes it. It is safe code: values in, a value out.
pub trait Program {
    /// What the functions read and write.
    const INTERFACE: Interface;

    /// Computes the hoisted slots from the params.
    #[inline(always)]
    fn prepare<S: Simd>(_simd: S, _at: &mut Step<'_, S>) {}

    /// Computes one step's elements.
    #[inline(always)]
    fn step<S: Simd>(_simd: S, _at: &Step<'_, S>) {}
}

/// The scalar code that a program's vector code must agree with.
pub trait Reference: Program {
    /// Computes one element from the IR as lowered.
    fn element(at: &Position<'_>);
}

/// The memory that a program touches, in bytes per element, and the size of its step.
#[derive(Debug)]
pub struct Interface {
    /// Each input. Packed dtypes come as a byte each.
    pub inputs: &'static [u8],
    /// Each param, widened to 32 bits or more, then each value hoisted from them.
    pub slots: &'static [u8],
    /// How many of the slots are params.
    pub params: usize,
    /// The output.
    pub output: usize,
    /// A step takes as many elements as a register has lanes of this many bytes.
    pub unit: usize,
    /// Roughly the instructions spent on as many elements as a register has bytes.
    pub cost: u32,
    /// Whether there is code for 128, 256 and 512 bits.
    pub widths: [bool; 3],
}

pub(crate) const CACHE_LINE: usize = 64;
const PREFETCH_BYTES: usize = 2048;

/// Rows of adjacent elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    pub(crate) ptr: *mut u8,
    /// Bytes from one row to the next.
    pub(crate) pitch: isize,
    /// For a slot that varies by column: all ones, or 0 if it is one step of equal values, reused at every column.
    pub(crate) column_mask: usize,
    /// For an input: the bytes from what is being read to what is worth fetching into the cache.
    pub(crate) ahead: isize,
}

impl Strip {
    #[inline]
    pub(crate) const fn new(ptr: *mut u8, pitch: isize) -> Self {
        // Past the end of a short row comes a gap, or a later row if the fetch goes by whole pitches.
        let rows = if pitch == 0 {
            0
        } else {
            PREFETCH_BYTES.div_ceil(pitch.unsigned_abs())
        };
        let ahead = if rows > 1 {
            pitch * rows as isize
        } else {
            PREFETCH_BYTES as isize
        };
        Self {
            ptr,
            pitch,
            column_mask: usize::MAX,
            ahead,
        }
    }

    #[inline]
    pub(crate) fn at_row(self, row: usize) -> Self {
        Self {
            ptr: self
                .ptr
                .wrapping_offset(self.pitch.wrapping_mul(row as isize)),
            ..self
        }
    }

    #[inline]
    pub(crate) fn skip_bytes(self, bytes: usize) -> Self {
        Self {
            ptr: self.ptr.wrapping_add(bytes),
            ..self
        }
    }
}

/// The work of one call to a loop.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) inputs: &'a [Strip],
    /// The params, and in a varying loop the hoisted values too.
    pub(crate) slots: &'a [Strip],
    pub(crate) output: Strip,
    /// Whether slots have a value for each column, and not only one for each row.
    pub(crate) varying: bool,
    /// Whether the operands are too large for the caches, so that inputs are fetched ahead.
    pub(crate) large: bool,
    /// Whether to store past the caches. Only if `large`.
    pub(crate) streaming: bool,
}

impl Frame<'_> {
    /// Keeps `streaming` only if every row of the output starts and ends at a multiple of 16 bytes.
    #[inline]
    pub(crate) fn streamed_if_aligned(self, interface: &Interface) -> Self {
        let ends =
            self.output.ptr.addr() | self.output.pitch as usize | (self.columns * interface.output);
        Self {
            streaming: self.streaming && ends.is_multiple_of(16),
            ..self
        }
    }
}

/// # Safety
/// - The CPU has the loop's instruction set, and `columns` is at least its step.
/// - The strips match the program's [`Interface`], and hold `rows` rows of `columns` initialised elements, each within
///   its dtype's range. A slot holds one element a row unless `varying`. The output may be uninitialised.
/// - The output overlaps nothing else, except an identical input if `columns` is a multiple of the step.
/// - If `streaming`, every row of the output starts and ends at a multiple of 16 bytes, and the thread fences its
///   stores before another may see them.
pub(crate) type Loop = unsafe fn(&Frame);

/// The most steps that one call to an estimate may take.
pub(crate) const ESTIMATE_STEPS: usize = 512;

/// A cheaper uniform loop, whose results are right except in the steps that it puts in doubt.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    /// Lists those steps, counted through the rows, and returns how many there are.
    ///
    /// # Safety
    /// As for a [`Loop`], with at most [`ESTIMATE_STEPS`] steps.
    pub(crate) run: unsafe fn(&Frame, &mut [MaybeUninit<u16>; ESTIMATE_STEPS]) -> usize,
    /// As [`Interface::cost`].
    pub(crate) cost: u32,
}

/// The loops for one instruction set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loops {
    pub(crate) isa: Isa,
    /// Elements per step, a power of two. A row's last step overlaps the one before, so there is no second formula.
    pub(crate) step: usize,
    /// For params that are constant along a row.
    pub(crate) uniform: Loop,
    /// For params that change along a row.
    pub(crate) varying: Loop,
    /// Fills the hoisted slots that `varying` reads.
    pub(crate) prepare: Option<Loop>,
    pub(crate) estimate: Option<Estimate>,
}

/// The greatest step of any loop.
pub(crate) const MAX_STEP: usize = 64;

/// All the loops of one program.
#[derive(Debug)]
pub struct Code {
    pub(crate) interface: Interface,
    reference: Loops,
    /// From the widest to the narrowest.
    vector: [Option<Loops>; 3],
}

impl Code {
    /// The loops of `P`, which has `INPUTS` inputs and `SLOTS` slots.
    pub const fn new<P: Reference, const INPUTS: usize, const SLOTS: usize>() -> Self {
        let interface = P::INTERFACE;
        assert!(interface.inputs.len() == INPUTS && interface.slots.len() == SLOTS);
        let scalar = loops::reference::<P, INPUTS, SLOTS>;
        let vector = [
            vector_loops::<Vector512, P, INPUTS, SLOTS>(HAS_512 && interface.widths[2]),
            vector_loops::<Vector256, P, INPUTS, SLOTS>(HAS_256 && interface.widths[1]),
            vector_loops::<Vector128, P, INPUTS, SLOTS>(HAS_128 && interface.widths[0]),
        ];
        let reference = Loops {
            isa: Isa::Scalar,
            step: 1,
            uniform: scalar,
            varying: scalar,
            prepare: None,
            estimate: None,
        };
        Self {
            interface,
            reference,
            vector,
        }
    }

    /// Adds `P` as the estimate, where multiplying and adding is one instruction. Its step is the exact loop's.
    pub const fn with_estimate<P: Program, const INPUTS: usize, const SLOTS: usize>(
        mut self,
    ) -> Self {
        assert!(P::INTERFACE.unit == self.interface.unit);
        add_estimate::<Vector512, P, INPUTS, SLOTS>(&mut self.vector[0]);
        add_estimate::<Vector256, P, INPUTS, SLOTS>(&mut self.vector[1]);
        add_estimate::<Vector128, P, INPUTS, SLOTS>(&mut self.vector[2]);
        self
    }

    /// The widest loops of at most `bits`. A CPU that has an instruction set has the narrower ones too.
    #[inline]
    pub(crate) fn loops(&self, bits: u32) -> &Loops {
        self.vector
            .iter()
            .flatten()
            .find(|loops| loops.isa.vector_bits() <= bits)
            .unwrap_or(&self.reference)
    }
}

const fn vector_loops<B: Backend, P: Program, const INPUTS: usize, const SLOTS: usize>(
    emitted: bool,
) -> Option<Loops> {
    if !emitted {
        return None;
    }
    let uniform: Loop = loops::vector::<B, P, INPUTS, SLOTS, false>;
    let has_params = P::INTERFACE.params > 0;
    Some(Loops {
        isa: B::ISA,
        step: B::BYTES / P::INTERFACE.unit,
        uniform,
        varying: if has_params {
            loops::vector::<B, P, INPUTS, SLOTS, true>
        } else {
            uniform
        },
        prepare: if has_params && SLOTS > P::INTERFACE.params {
            Some(loops::prepare::<B, P, SLOTS>)
        } else {
            None
        },
        estimate: None,
    })
}

const fn add_estimate<B: Backend, P: Program, const INPUTS: usize, const SLOTS: usize>(
    loops: &mut Option<Loops>,
) {
    if let (Some(loops), true) = (loops, B::HAS_FMA) {
        loops.estimate = Some(Estimate {
            run: loops::estimate::<B, P, INPUTS, SLOTS>,
            cost: P::INTERFACE.cost,
        });
    }
}
