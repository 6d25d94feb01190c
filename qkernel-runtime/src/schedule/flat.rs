//! The short way for the commonest call: contiguous operands of one shape, and one value for each param.

use arrayvec::ArrayVec;

use super::runner::Runner;
use super::{Job, MAX_INPUTS, MAX_PARAMS, widen};
use crate::kernel::code::{Frame, Strip};
use crate::operand::argument::{Argument, Kind};
use crate::tensor::Raw;

/// Runs the call if it is of that kind, and valid. Otherwise does nothing, and returns `false`.
#[inline]
pub(super) fn run(job: &Job, arguments: &[Argument]) -> bool {
    let (output, code) = (Argument::output(arguments), job.stages.main);
    let loops = code.loops(job.isa.vector_bits());
    let repeats_in_place = job.in_place && (output.uninit || !output.len.is_multiple_of(loops.step));
    let staged = job.stages.before.is_some() || job.stages.after.is_some();
    if output.len < loops.step || repeats_in_place || staged || job.pieces(output.len) > 1 {
        return false;
    }
    let mut tensors = ArrayVec::<Strip, { MAX_INPUTS + 1 }>::new();
    let mut values = ArrayVec::<[u8; 8], MAX_PARAMS>::new();
    for argument in arguments {
        let data = argument.data_in(arguments);
        let mut push_single = |param: &Raw| widen::single(param).map(|value| values.push(value)).is_some();
        let simple = match argument.kind {
            Kind::Param => push_single(data),
            Kind::BroadcastParam => data.shape().len() <= output.shape().len() && push_single(data),
            Kind::Tensor => {
                tensors.push(Strip::new(data.ptr, 0));
                is_flat_like(data, output) && argument.scale.as_ref().is_none_or(push_single)
            }
        };
        if !simple {
            return false;
        }
        match &argument.zero_point {
            Some(zero) if zero.dtype != data.dtype || !data.dtype.is_integer() => return false,
            Some(zero) => match widen::single(zero) {
                Some(value) => values.push(value),
                None => return false,
            },
            None if argument.scale.is_some() && data.dtype.is_integer() => values.push([0; 8]),
            None => {}
        }
    }
    let mut slots = ArrayVec::<Strip, MAX_PARAMS>::new();
    values.iter_mut().for_each(|value| slots.push(Strip::new(value.as_mut_ptr(), 0)));
    let (inputs, output_strip) = (&tensors[..tensors.len() - 1], tensors[tensors.len() - 1]);
    let (columns, streaming) = (output.len, job.streaming);
    let frame = Frame { rows: 1, columns, inputs, slots: &slots, output: output_strip, varying: false, streaming };
    let first_dtype = arguments.iter().find(|argument| argument.kind == Kind::Tensor);
    let first_dtype = first_dtype.map_or(output.dtype, |argument| argument.data_in(arguments).dtype);
    // SAFETY: every tensor is `columns` adjacent elements of the code's dtype, which is at least a step, and the
    // output is borrowed exclusively unless it is read in place, in whole steps.
    unsafe { Runner::new(job, loops, first_dtype, columns).run(&frame) };
    true
}

#[inline]
fn is_flat_like(data: &Raw, output: &Raw) -> bool {
    let same_layout = match (data.layout, output.layout) {
        (None, None) => data.len == output.len,
        (layout, _) => layout.is_none_or(|layout| layout.is_contiguous()) && data.shape() == output.shape(),
    };
    same_layout && !data.dtype.is_packed()
}
