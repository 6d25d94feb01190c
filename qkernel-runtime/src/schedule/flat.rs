//! The short way for the commonest call: contiguous operands of one shape, and one value for each param.

use core::mem::MaybeUninit;

use super::runner::Runner;
use super::{Job, MAX_INPUTS, widen};
use crate::kernel::code::{Code, Frame, Strip};
use crate::operand::argument::{Argument, Kind};
use crate::tensor::{Layout, Raw};
use crate::{DType, Options};

/// Up to this many elements, nothing beats one call to the plain loop.
const SHORT: usize = 512;

/// Runs the call if it is of that kind, and valid. Otherwise does nothing, and returns `false`.
#[inline]
pub(super) fn run(job: &Job, arguments: &[Argument]) -> bool {
    let (output, stages) = (Argument::output(arguments), job.stages);
    let loops = stages.main.loops(job.isa.vector_bits());
    if stages.before.is_some() || stages.after.is_some() || job.pieces(output.len) > 1 {
        return false;
    }
    let mut room = Room::<{ MAX_INPUTS + 1 }>::new();
    let mut operands = Operands::new(&mut room, *output, loops.step);
    if !arguments.iter().all(|&argument| operands.add(argument)) {
        return false;
    }
    let first = arguments
        .iter()
        .find(|argument| argument.kind == Kind::Tensor);
    let dtype = first.map_or(output.dtype, |argument| argument.data_in(arguments).dtype);
    let (frame, narrower) = (
        operands.frame(job.large, job.streaming),
        stages.main.loops(job.isa.vector_bits().min(256)),
    );
    let loops = if narrower.isa.vector_bits() == 256 && trails_its_stores(job, &frame) {
        narrower
    } else {
        loops
    };
    // SAFETY: the operands' frame is valid for these loops, whose step divides the one that it was checked for.
    unsafe { Runner::new(job, loops, dtype, output.len).run(&frame) };
    true
}

/// Whether a loop that only moves bytes would keep loading from where, within a page, it has just stored. The CPU takes
/// that for a dependency, which slows 512-bit code by a third and 256-bit code not at all. Buffers that are allocated
/// one after another often lie so.
fn trails_its_stores(job: &Job, frame: &Frame) -> bool {
    const PAGE: usize = 4096;
    const STORES_IN_FLIGHT: core::ops::RangeInclusive<usize> = 1..=256;
    let interface = &job.stages.main.interface;
    let trails = |(input, &bytes): (&Strip, &u8)| {
        let distance = frame.output.ptr.addr().wrapping_sub(input.ptr.addr()) % PAGE;
        usize::from(bytes) == interface.output && STORES_IN_FLIGHT.contains(&distance)
    };
    interface.cost as usize <= 3 * job.bytes_per_element()
        && frame.inputs.iter().zip(interface.inputs).any(trails)
}

/// [`run`] for a short call, whose time is mostly checks. It is inlined where the types are known, and takes no
/// argument's address, so that those fold away.
#[inline(always)]
pub(crate) fn run_short<const N: usize>(
    code: &Code,
    options: &Options,
    arguments: [Argument; N],
    dtypes: impl Fn(usize) -> (DType, Option<DType>),
) -> bool {
    let (Some(isa), Some(output @ Raw { len: ..=SHORT, .. })) =
        (options.widest_isa_if_known(), arguments[N - 1].data)
    else {
        return false;
    };
    let (loops, mut room) = (code.loops(isa.vector_bits()), Room::<N>::new());
    let mut operands = Operands::new(&mut room, output, loops.step);
    // Written out, since a loop of this size would not be unrolled.
    macro_rules! add {
        ($($index:literal)*) => {$(
            if $index < N {
                let argument = arguments[$index % N];
                let given = (argument.data.unwrap_or(output).dtype, argument.scale.map(|scale| scale.dtype));
                if given != dtypes($index) || !operands.add(argument) {
                    return false;
                }
            }
        )*};
    }
    if N > 6 {
        return false;
    }
    add!(0 1 2 3 4 5);
    // SAFETY: the operands' frame is valid for these loops.
    unsafe { (loops.uniform)(&operands.frame(false, false)) };
    true
}

/// What the frame of `N` arguments points to. Each has at most two params.
struct Room<const N: usize> {
    tensors: [MaybeUninit<Strip>; N],
    values: [[MaybeUninit<u64>; 2]; N],
    slots: [[MaybeUninit<Strip>; 2]; N],
}

impl<const N: usize> Room<N> {
    #[inline(always)]
    fn new() -> Self {
        let (strip, value) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        Self {
            tensors: [strip; N],
            values: [[value; 2]; N],
            slots: [[strip; 2]; N],
        }
    }
}

/// The arguments so far of a call that has the kinds and dtypes of its code.
struct Operands<'a, const N: usize> {
    room: &'a mut Room<N>,
    output: Raw<'a>,
    step: usize,
    tensors: usize,
    params: usize,
}

impl<'a, const N: usize> Operands<'a, N> {
    #[inline(always)]
    fn new(room: &'a mut Room<N>, output: Raw<'a>, step: usize) -> Self {
        Self {
            room,
            output,
            step,
            tensors: 0,
            params: 0,
        }
    }

    /// Whether the argument suits the short way.
    #[inline(always)]
    fn add(&mut self, argument: Argument) -> bool {
        let output = self.output;
        let data = match argument.data {
            Some(data) => data,
            // A last step that overlaps would read what the step before it wrote.
            None if output.uninit || output.len & (self.step - 1) != 0 => return false,
            None => output,
        };
        match argument.kind {
            Kind::Param => return self.add_param(widen::single(&data)),
            Kind::BroadcastParam => {
                return rank(data) <= rank(output) && self.add_param(widen::single(&data));
            }
            Kind::Tensor if data.len < self.step || !is_flat_like(data, output) => return false,
            Kind::Tensor => self.room.tensors[self.tensors].write(Strip::new(data.ptr, 0)),
        };
        self.tensors += 1;
        let Some(scale) = argument.scale else {
            return true;
        };
        let is_integer = data.dtype.is_integer();
        self.add_param(widen::single(&scale))
            && match argument.zero_point {
                Some(zero) => {
                    zero.dtype == data.dtype && is_integer && self.add_param(widen::single(&zero))
                }
                None => !is_integer || self.add_param(Some(0)),
            }
    }

    #[inline(always)]
    fn add_param(&mut self, single: Option<u64>) -> bool {
        let Some(value) = single else { return false };
        self.room.values.as_flattened_mut()[self.params].write(value);
        self.params += 1;
        true
    }

    /// After all the arguments: every tensor is at least a step of adjacent elements, and the output is borrowed
    /// exclusively unless it is read in place, in whole steps.
    #[inline(always)]
    fn frame(self, large: bool, streaming: bool) -> Frame<'a> {
        let Room {
            tensors,
            values,
            slots,
        } = self.room;
        let slots = &mut slots.as_flattened_mut()[..self.params];
        for (slot, value) in slots.iter_mut().zip(values.as_flattened_mut()) {
            slot.write(Strip::new(value.as_mut_ptr().cast(), 0));
        }
        // SAFETY: this many of each have been written. The last tensor is the output.
        let (inputs, slots) = unsafe {
            (
                tensors[..self.tensors - 1].assume_init_ref(),
                slots.assume_init_ref(),
            )
        };
        let output = Strip::new(self.output.ptr, 0);
        Frame {
            rows: 1,
            columns: self.output.len,
            inputs,
            slots,
            output,
            varying: false,
            large,
            streaming,
        }
    }
}

#[inline(always)]
fn rank(data: Raw) -> usize {
    data.layout.map_or(1, Layout::rank)
}

#[inline(always)]
fn is_flat_like(data: Raw, output: Raw) -> bool {
    let same_shape = match (data.layout, output.layout) {
        (Some(own), Some(other)) => own.shape().iter().eq(other.shape()),
        _ => data.len == output.len && rank(data) == rank(output),
    };
    same_shape && data.layout.is_none_or(Layout::is_contiguous) && !data.dtype.is_packed()
}
