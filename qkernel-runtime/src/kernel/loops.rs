//! The loops around a program, and its only access to memory.
//!
//! The accessors are safe to call because only these loops make a [`Step`] or a [`Position`], from a frame that is
//! valid for the program's interface, and the macro reads only what that interface declares.

use core::cell::Cell;
use core::mem::MaybeUninit;

use super::code::{CACHE_LINE, ESTIMATE_STEPS, Frame, Interface, Program, Reference, Strip};
use crate::simd::{Backend, Simd};

/// One element's place in each operand.
#[derive(Debug)]
pub struct Position<'a> {
    column: usize,
    /// 0 where params have one value a row.
    param_column: usize,
    inputs: &'a [Strip],
    params: &'a [Strip],
    output: *mut u8,
}

impl Position<'_> {
    /// Reads an input.
    #[inline(always)]
    pub fn input<T: Copy>(&self, index: usize) -> T {
        // SAFETY: the row holds this column, and `T` is the interface's element.
        unsafe {
            self.inputs[index]
                .ptr
                .cast::<T>()
                .add(self.column)
                .read_unaligned()
        }
    }

    /// Reads a param.
    #[inline(always)]
    pub fn param<T: Copy>(&self, index: usize) -> T {
        let Strip {
            ptr, column_mask, ..
        } = self.params[index];
        // SAFETY: as for an input.
        unsafe {
            ptr.cast::<T>()
                .add(self.param_column & column_mask)
                .read_unaligned()
        }
    }

    /// Writes the output.
    #[inline(always)]
    pub fn store<T: Copy>(&self, value: T) {
        // SAFETY: as for an input.
        unsafe {
            self.output
                .cast::<T>()
                .add(self.column)
                .write_unaligned(value)
        }
    }
}

/// One step's place in each operand. A value's registers are its parts, counted from 0.
pub struct Step<'a, S: Simd> {
    simd: S,
    interface: &'static Interface,
    column: usize,
    inputs: &'a [Strip],
    slots: &'a [Strip],
    /// The slots of a uniform loop, which live in registers. A constant once inlined.
    held: Option<&'a mut [S::Reg]>,
    output: *mut u8,
    large: bool,
    streaming: bool,
    in_doubt: Cell<bool>,
}

macro_rules! loads {
    ($($(#[$doc:meta])* $method:ident / $widening:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $method(&self, input: usize, part: usize) -> S::Reg {
            let offset = self.column * usize::from(self.interface.inputs[input]) + part * (S::BYTES / $widening);
            // SAFETY: the row holds a whole step from this column, and the part is within the step.
            unsafe { self.simd.$method(self.inputs[input].ptr.add(offset)) }
        }
    )*};
}

impl<S: Simd> Step<'_, S> {
    loads! {
        /// Reads an input as it is.
        load / 1;
        /// Reads `u8` into 16-bit lanes.
        load_u8_16 / 2;
        /// Reads `i8` into 16-bit lanes.
        load_i8_16 / 2;
        /// Reads `u8` into 32-bit lanes.
        load_u8_32 / 4;
        /// Reads `i8` into 32-bit lanes.
        load_i8_32 / 4;
        /// Reads `u16` into 32-bit lanes.
        load_u16_32 / 2;
        /// Reads `i16` into 32-bit lanes.
        load_i16_32 / 2;
        /// Reads `f16` as `f32`.
        load_f16 / 2;
    }

    #[inline(always)]
    fn slot_address(&self, slot: usize, part: usize) -> *mut u8 {
        let Strip {
            ptr, column_mask, ..
        } = self.slots[slot];
        ptr.wrapping_add(
            (self.column & column_mask) * usize::from(self.interface.slots[slot]) + part * S::BYTES,
        )
    }

    /// Reads a param or a hoisted value.
    #[inline(always)]
    pub fn slot(&self, slot: usize, part: usize) -> S::Reg {
        match &self.held {
            Some(held) => held[slot],
            // SAFETY: in a varying loop a slot holds a whole step from this column.
            None => unsafe { self.simd.load(self.slot_address(slot, part)) },
        }
    }

    /// Writes a hoisted value.
    #[inline(always)]
    pub fn keep(&mut self, slot: usize, part: usize, value: S::Reg) {
        match &mut self.held {
            Some(held) => held[slot] = value,
            // SAFETY: as for reading; hoisted slots are the scheduler's own buffers.
            None => unsafe { self.simd.store(self.slot_address(slot, part), value) },
        }
    }

    /// Puts the step in doubt if a lane's low 16 bits are below `window`. Returns the parts as they are.
    #[inline(always)]
    pub fn doubt<const PARTS: usize>(
        &self,
        parts: [S::Reg; PARTS],
        window: S::Reg,
    ) -> [S::Reg; PARTS] {
        let (simd, mut least, mut part) = (self.simd, parts[0], 1);
        while part < PARTS {
            least = simd.min_u16(least, parts[part]);
            part += 1;
        }
        self.in_doubt.set(simd.any_low_half_below(least, window));
        parts
    }

    /// Writes the output.
    #[inline(always)]
    pub fn store<const PARTS: usize>(&self, parts: [S::Reg; PARTS]) {
        let start = self
            .output
            .wrapping_add(self.column * self.interface.output);
        let mut input = 0;
        while self.large && input < self.inputs.len() {
            let (Strip { ptr, ahead, .. }, bytes) = (
                self.inputs[input],
                usize::from(self.interface.inputs[input]),
            );
            let mut line = 0;
            while line < S::BYTES / self.interface.unit * bytes {
                self.simd.prefetch(
                    ptr.wrapping_offset(ahead)
                        .wrapping_add(self.column * bytes + line),
                );
                line += CACHE_LINE;
            }
            input += 1;
        }
        // SAFETY: the row holds a whole step from this column, and is aligned if it is streamed.
        unsafe { store_parts(self.simd, start, parts, self.large && self.streaming) }
    }
}

/// # Safety
/// `start` must be writable for all the parts, and a multiple of 16 if `streaming`.
#[inline(always)]
pub(crate) unsafe fn store_parts<S: Simd, const PARTS: usize>(
    simd: S,
    start: *mut u8,
    parts: [S::Reg; PARTS],
    streaming: bool,
) {
    // Plain `while` loops, here and below, leave the optimiser less to inline in every kernel than iterators do.
    let mut part = 0;
    if streaming {
        while part < PARTS {
            // SAFETY: the caller's.
            unsafe { simd.store_streaming(start.add(part * S::BYTES), parts[part]) };
            part += 1;
        }
    } else {
        while part < PARTS {
            // SAFETY: the caller's.
            unsafe { simd.store(start.add(part * S::BYTES), parts[part]) };
            part += 1;
        }
    }
}

/// The first `N` strips, in locals that no store can alias. Any missing ones are never used.
#[inline(always)]
fn copied<const N: usize>(strips: &[Strip], count: usize) -> [Strip; N] {
    let (mut copy, mut index) = ([Strip::new(core::ptr::null_mut(), 0); N], 0);
    while index < count {
        copy[index] = strips[index];
        index += 1;
    }
    copy
}

#[inline(always)]
fn next_row<const N: usize>(strips: &mut [Strip; N]) {
    let mut index = 0;
    while index < N {
        strips[index].ptr = strips[index].ptr.wrapping_offset(strips[index].pitch);
        index += 1;
    }
}

/// Runs `$body` at each step's first column. The last step is moved back to end with the row.
macro_rules! for_each_step {
    ($column:ident in $columns:expr, $step:expr, $body:block) => {{
        let (end, last, mut $column) = ($columns, $columns - $step, 0);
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

/// # Safety
/// As for any [`Loop`](super::code::Loop).
pub(super) unsafe fn reference<P: Reference, const INPUTS: usize, const SLOTS: usize>(
    frame: &Frame,
) {
    let mut inputs = copied::<INPUTS>(frame.inputs, INPUTS);
    let mut params = copied::<SLOTS>(frame.slots, P::INTERFACE.params);
    let Frame {
        rows,
        columns,
        mut output,
        varying,
        ..
    } = *frame;
    for _ in 0..rows {
        for column in 0..columns {
            // Keeps LLVM from vectorising this loop: on wasm it miscompiles an unsigned minimum that is then narrowed.
            let column = if cfg!(target_feature = "simd128") {
                core::hint::black_box(column)
            } else {
                column
            };
            let param_column = if varying { column } else { 0 };
            P::element(&Position {
                column,
                param_column,
                inputs: &inputs,
                params: &params,
                output: output.ptr,
            });
        }
        next_row(&mut inputs);
        next_row(&mut params);
        output = output.at_row(1);
    }
}

/// # Safety
/// As for any [`Loop`](super::code::Loop).
pub(super) unsafe fn vector<
    B: Backend,
    P: Program,
    const INPUTS: usize,
    const SLOTS: usize,
    const VARYING: bool,
>(
    frame: &Frame,
) {
    // SAFETY: the caller has checked the CPU.
    let simd = unsafe { B::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller's.
        || unsafe { run_rows::<B, P, INPUTS, SLOTS, VARYING, false>(simd, frame, &mut []) },
    );
}

/// # Safety
/// As for any [`Estimate`](super::code::Estimate).
pub(super) unsafe fn estimate<B: Backend, P: Program, const INPUTS: usize, const SLOTS: usize>(
    frame: &Frame,
    doubts: &mut [MaybeUninit<u16>; ESTIMATE_STEPS],
) -> usize {
    // SAFETY: the caller has checked the CPU.
    let simd = unsafe { B::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller's.
        || unsafe { run_rows::<B, P, INPUTS, SLOTS, false, true>(simd, frame, doubts) },
    )
}

/// Returns the number of steps in doubt.
///
/// # Safety
/// As for any [`Loop`](super::code::Loop), and if `ESTIMATE` then `doubts` has room for every step.
#[inline(always)]
unsafe fn run_rows<
    S: Simd,
    P: Program,
    const INPUTS: usize,
    const SLOTS: usize,
    const VARYING: bool,
    const ESTIMATE: bool,
>(
    simd: S,
    frame: &Frame,
    doubts: &mut [MaybeUninit<u16>],
) -> usize {
    let interface = const { &P::INTERFACE };
    let mut inputs = copied::<INPUTS>(frame.inputs, INPUTS);
    let mut slots = copied::<SLOTS>(frame.slots, if VARYING { SLOTS } else { interface.params });
    let Frame {
        mut rows,
        columns,
        mut output,
        large,
        streaming,
        ..
    } = *frame;
    // An estimate has much to prepare, so it is worth a test to do that only once.
    let prepares_each_row = !ESTIMATE || frame.slots.iter().any(|slot| slot.pitch != 0);
    let (mut held, mut steps, mut doubted) = ([simd.splat_32(0); SLOTS], 0_u16, 0);
    while rows > 0 {
        let prepares = !VARYING && (prepares_each_row || steps == 0);
        let mut param = 0;
        while prepares && param < interface.params {
            let ptr = slots[param].ptr;
            // SAFETY: a param has one value for this row, as wide as the interface says.
            held[param] = unsafe {
                match interface.slots[param] {
                    4 => simd.splat_32(ptr.cast::<u32>().read_unaligned()),
                    _ => simd.splat_64(ptr.cast::<u64>().read_unaligned()),
                }
            };
            param += 1;
        }
        let (held, in_doubt) = (
            if VARYING { None } else { Some(&mut held[..]) },
            Cell::new(false),
        );
        let (inputs_now, slots_now, ptr) = (&inputs, &slots, output.ptr);
        let mut at = Step {
            simd,
            interface,
            column: 0,
            inputs: inputs_now,
            slots: slots_now,
            held,
            output: ptr,
            large,
            streaming,
            in_doubt,
        };
        if prepares {
            P::prepare(simd, &mut at);
        }
        for_each_step!(column in columns, const { S::BYTES / P::INTERFACE.unit }, {
            at.column = column;
            P::step(simd, &at);
            if ESTIMATE {
                // Every step is written down and only those in doubt are kept, so there is no branch to mispredict.
                // SAFETY: fewer steps are in doubt than have been taken.
                unsafe { doubts.get_unchecked_mut(doubted).write(steps) };
                (doubted, steps) = (doubted + usize::from(at.in_doubt.get()), steps + 1);
            }
        });
        next_row(&mut inputs);
        next_row(&mut slots);
        output = output.at_row(1);
        rows -= 1;
    }
    doubted
}

/// # Safety
/// As for any [`Loop`](super::code::Loop). Only the slots are used.
pub(super) unsafe fn prepare<B: Backend, P: Program, const SLOTS: usize>(frame: &Frame) {
    // SAFETY: the caller has checked the CPU.
    let simd = unsafe { B::assume() };
    simd.vectorize(
        #[inline(always)]
        || {
            let (interface, output) = (const { &P::INTERFACE }, core::ptr::null_mut());
            let mut slots = copied::<SLOTS>(frame.slots, SLOTS);
            for _ in 0..frame.rows {
                for_each_step!(column in frame.columns, const { B::BYTES / P::INTERFACE.unit }, {
                    let (inputs, slots, held, streaming, in_doubt) = (&[], &slots, None, false, Cell::new(false));
                    let mut at = Step { simd, interface, column, inputs, slots, held, output, large: false, streaming, in_doubt };
                    P::prepare(simd, &mut at);
                });
                next_row(&mut slots);
            }
        },
    );
}
