//! The scales and zero points of `concat`'s operands.

use core::ops::Range;

use crate::dtype::Value;
use crate::operand::argument::Argument;
use crate::ops::parts;
use crate::ops::shim::param_strides;
use crate::tensor::Raw;
use crate::{Error, Granularity, MAX_RANK, View};

/// Makes the scheduler's checks early, before any input is written.
pub(super) fn check(name: &'static str, operand: &Argument, codes: &Raw) -> Result<(), Error> {
    let Some(scale) = &operand.scale else {
        return Ok(());
    };
    param_strides(name, "scale", scale, operand.granularity, codes.shape())?;
    operand.check_zero_point(name, codes.dtype)
}

/// The axis and block size of checked params, unless they are per tensor.
fn layout(operand: &Argument, rank: usize) -> Option<(usize, Option<usize>)> {
    operand.scale.filter(|scale| scale.len != 1)?;
    crate::ops::shim::along_axis(operand.granularity, "", rank).ok()?
}

/// The size of the output's blocks along `axis`, or 1 if its params can be cut anywhere along it.
pub(super) fn block_along(output: &Argument, axis: usize, rank: usize) -> usize {
    match (layout(output, rank), &output.scale) {
        (Some((own, Some(size))), Some(scale)) if own == axis && scale.shape()[axis] > 1 => size,
        _ => 1,
    }
}

/// The values of a checked param that belong to the indices `range` along `axis` of its `codes`.
pub(super) fn slice<'a>(
    param: &Raw<'a>,
    granularity: Granularity,
    codes: &Raw,
    axis: usize,
    range: &Range<usize>,
) -> Result<View<'a>, Error> {
    let layout = if param.len == 1 {
        None
    } else {
        crate::ops::shim::along_axis(granularity, "output", codes.shape().len())?
    };
    match layout {
        Some((own, None)) if own == axis => parts::slice(param, 0, range.clone()),
        Some((own, Some(size))) if own == axis => {
            parts::slice(param, axis, range.start / size..range.end.div_ceil(size))
        }
        Some((_, Some(_))) => parts::slice(param, axis, range.clone()),
        // SAFETY: params are initialised, and borrowed for `'a`.
        _ => Ok(unsafe { View::from_raw(*param) }),
    }
}

/// Whether two operands of one shape give each element the same scale and zero point.
///
/// Params that vary along different axes or blocks count as different.
pub(super) fn are_equal(a: &Argument, b: &Argument, rank: usize) -> bool {
    let comparable = layout(a, rank) == layout(b, rank);
    same_values(a.scale, b.scale, comparable) && same_values(a.zero_point, b.zero_point, comparable)
}

/// A missing param is a zero point of 0.
fn same_values(a: Option<Raw>, b: Option<Raw>, comparable: bool) -> bool {
    let single = |param: &Option<Raw>| {
        let mut single = param.is_none().then_some(Value::Integer(0));
        param
            .iter()
            .filter(|param| param.len == 1)
            .for_each(|param| param.for_each_value(|value| single = Some(value)));
        single
    };
    let all_are = |param: &Raw, wanted: Value| {
        let mut equal = true;
        param.for_each_value(|value| equal &= value == wanted);
        equal
    };
    match (single(&a), single(&b), &a, &b) {
        (Some(a), Some(b), ..) => a == b,
        (Some(value), _, _, Some(many)) | (_, Some(value), Some(many), _) => all_are(many, value),
        (.., Some(a), Some(b)) if comparable && a.shape() == b.shape() => same_elements(a, b),
        _ => false,
    }
}

fn same_elements(a: &Raw, b: &Raw) -> bool {
    // SAFETY: params are initialised, and borrowed.
    let (other, shape) = (unsafe { View::from_raw(*b) }, a.shape());
    let (mut index, mut equal) = ([0; MAX_RANK], true);
    a.for_each_value(|value| {
        equal = equal && other.value(&index[..shape.len()]) == Ok(value);
        if let Some(axis) = (0..shape.len()).rfind(|&axis| index[axis] + 1 < shape[axis]) {
            index[axis] += 1;
            index[axis + 1..].fill(0);
        }
    });
    equal
}
