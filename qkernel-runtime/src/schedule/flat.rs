//! The short way for the commonest call: contiguous operands of one shape, and one value for each param.

use arrayvec::ArrayVec;

use super::runner::Runner;
use super::{Job, MAX_INPUTS, MAX_PARAMS, widen};
use crate::Options;
use crate::kernel::code::{Code, Frame, Strip};
use crate::operand::argument::{Argument, Kind};
use crate::tensor::Raw;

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
    let mut operands = Operands::new(output, loops.step);
    if !arguments.iter().all(|argument| operands.add(argument)) {
        return false;
    }
    let first = arguments.iter().find(|argument| argument.kind == Kind::Tensor);
    let dtype = first.map_or(output.dtype, |argument| argument.data_in(arguments).dtype);
    // SAFETY: the operands' frame is valid for these loops.
    operands.with_frame(job.streaming, |frame| unsafe { Runner::new(job, loops, dtype, output.len).run(frame) });
    true
}

/// [`run`] for a short call, whose time is mostly checks. Inlined where the types are known, those fold away.
#[inline(always)]
pub(crate) fn run_short<const N: usize>(code: &Code, options: &Options, arguments: &[Argument; N]) -> bool {
    let output = Argument::output(arguments);
    let Some(isa) = options.widest_isa_if_known().filter(|_| output.len <= SHORT) else { return false };
    let loops = code.loops(isa.vector_bits());
    let mut operands = Operands::new(output, loops.step);
    // Written out, since a loop of this size would not be unrolled.
    macro_rules! add {
        ($($index:literal)*) => { true $(&& ($index >= N || operands.add(&arguments[$index % N])))* };
    }
    if N > 6 || !add!(0 1 2 3 4 5) {
        return false;
    }
    operands.with_frame(
        false,
        #[inline(always)]
        // SAFETY: the operands' frame is valid for these loops.
        |frame| unsafe { (loops.uniform)(frame) },
    );
    true
}

/// The arguments so far of a call that has the kinds and dtypes of its code.
struct Operands<'a> {
    output: &'a Raw<'a>,
    step: usize,
    tensors: ArrayVec<Strip, { MAX_INPUTS + 1 }>,
    values: ArrayVec<u64, MAX_PARAMS>,
}

impl<'a> Operands<'a> {
    #[inline(always)]
    fn new(output: &'a Raw<'a>, step: usize) -> Self {
        Self { output, step, tensors: ArrayVec::new(), values: ArrayVec::new() }
    }

    /// Whether the argument suits the short way.
    #[inline(always)]
    fn add(&mut self, argument: &Argument) -> bool {
        let output = self.output;
        let data = match &argument.data {
            Some(data) => data,
            // A last step that overlaps would read what the step before it wrote.
            None if output.uninit || output.len & (self.step - 1) != 0 => return false,
            None => output,
        };
        match argument.kind {
            Kind::Param => return self.add_single(data),
            Kind::BroadcastParam => return data.shape().len() <= output.shape().len() && self.add_single(data),
            Kind::Tensor if data.len < self.step || !is_flat_like(data, output) => return false,
            Kind::Tensor => self.tensors.push(Strip::new(data.ptr, 0)),
        }
        let Some(scale) = &argument.scale else { return true };
        self.add_single(scale)
            && match &argument.zero_point {
                Some(zero) => zero.dtype == data.dtype && data.dtype.is_integer() && self.add_single(zero),
                None => !data.dtype.is_integer() || self.values.try_push(0).is_ok(),
            }
    }

    #[inline(always)]
    fn add_single(&mut self, param: &Raw) -> bool {
        let Some(value) = widen::single(param) else { return false };
        self.values.push(value);
        true
    }

    /// After all the arguments: every tensor is at least a step of adjacent elements, and the output is borrowed
    /// exclusively unless it is read in place, in whole steps.
    #[inline(always)]
    fn with_frame(&mut self, streaming: bool, run: impl FnOnce(&Frame)) {
        let mut slots = ArrayVec::<Strip, MAX_PARAMS>::new();
        for value in &mut self.values {
            slots.push(Strip::new(core::ptr::from_mut(value).cast(), 0));
        }
        if let [inputs @ .., output] = &self.tensors[..] {
            let columns = self.output.len;
            run(&Frame { rows: 1, columns, inputs, slots: &slots, output: *output, varying: false, streaming });
        }
    }
}

#[inline(always)]
fn is_flat_like(data: &Raw, output: &Raw) -> bool {
    let same_layout = match (data.layout, output.layout) {
        (None, None) => data.len == output.len,
        (layout, _) => layout.is_none_or(|layout| layout.is_contiguous()) && data.shape().iter().eq(output.shape()),
    };
    same_layout && !data.dtype.is_packed()
}
