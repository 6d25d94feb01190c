//! The scales and zero points of `concat`'s operands, which have been checked.

use core::ops::Range;

use super::check::Joint;
use crate::dtype::Value;
use crate::error::Error;
use crate::operand::granularity::{Grouping, WHOLE};
use crate::operand::parts::{Params, Source};
use crate::tensor::{MAX_RANK, View};

/// The values of one of the output's params that belong to a `range` along the joint's axis.
pub(super) fn slice<'a>(
    param: &Source<'a>,
    joint: Joint,
    range: &Range<usize>,
) -> Result<View<'a>, Error> {
    let size = joint.grouping.span(joint.axis);
    if size == WHOLE || param.len() == 1 {
        return param.view();
    }
    let axis = match joint.grouping {
        Grouping::Axis(_) => 0,
        _ => joint.axis as isize,
    };
    param
        .view()?
        .slice(axis, range.start / size..range.end.div_ceil(size))
}

/// Whether an input gives each of its elements the scale and zero point that the output has in the
/// `range`. Params that vary along different axes or blocks count as different.
pub(super) fn are_equal(
    codes: &Source,
    own: &Params,
    whole: &Params,
    joint: Joint,
    range: &Range<usize>,
) -> Result<bool, Error> {
    let is_same = |own_values: Option<&Source>, all: Option<&Source>| {
        let part = match all {
            Some(all) if all.len() != 1 => Some(slice(all, joint, range)?),
            _ => None,
        };
        let part = part.as_ref().map(Source::of_values);
        let has_same_layout = || {
            let grouping = own.granularity.resolve("inputs", codes.shape().len());
            grouping.is_ok_and(|grouping| grouping == joint.grouping)
        };
        same_values(own_values, part.as_ref().or(all), has_same_layout)
    };
    Ok(is_same(Some(&own.scale), Some(&whole.scale))?
        && is_same(own.zero_point.as_ref(), whole.zero_point.as_ref())?)
}

fn same_values(
    a: Option<&Source>,
    b: Option<&Source>,
    have_same_layout: impl Fn() -> bool,
) -> Result<bool, Error> {
    Ok(match (single(a), single(b), a, b) {
        (Some(a), Some(b), ..) => a == b,
        (Some(value), _, _, Some(many)) | (_, Some(value), Some(many), _) => {
            let mut equal = true;
            many.for_each_stored_value(|each| equal &= each == value);
            equal
        }
        (.., Some(a), Some(b)) if have_same_layout() && a.shape() == b.shape() => {
            same_elements(a, &b.view()?)
        }
        _ => false,
    })
}

/// The value of a param that has only one. A missing one is a zero point of 0.
fn single(param: Option<&Source>) -> Option<Value> {
    match param {
        None => Some(Value::Integer(0)),
        Some(param) => param.only_value(),
    }
}

fn same_elements(a: &Source, b: &View) -> bool {
    let shape = a.shape();
    let mut index = [0; MAX_RANK];
    let mut equal = true;
    a.for_each_value(|value| {
        equal = equal && b.value(&index[..shape.len()]) == Ok(value);
        if let Some(axis) = (0..shape.len()).rfind(|&axis| index[axis] + 1 < shape[axis]) {
            index[axis] += 1;
            index[axis + 1..].fill(0);
        }
    });
    equal
}
