//! The scales and zero points of `concat`'s operands, which have been checked.

use core::ops::Range;

use super::check::Joint;
use crate::dtype::Value;
use crate::error::Error;
use crate::operand::granularity::{Grouping, WHOLE};
use crate::operand::parts::{Params, Source};
use crate::tensor::{MAX_RANK, View};

/// Calls `work` with those of the output's params that belong to a `range` along the joint's axis.
#[inline]
pub(super) fn with_part<R>(
    whole: &Params,
    joint: Joint,
    range: &Range<usize>,
    mut work: impl FnMut(&Params) -> Result<R, Error>,
) -> Result<R, Error> {
    if joint.grouping.span(joint.axis) == WHOLE {
        return work(whole);
    }
    let scale = slice(&whole.scale, joint, range)?;
    let zero_point = whole.zero_point.map(|zero| slice(&zero, joint, range));
    let zero_point = zero_point.transpose()?;
    work(&Params {
        scale: Source::of_values(&scale),
        zero_point: zero_point.as_ref().map(Source::of_values),
        granularity: whole.granularity,
    })
}

fn slice<'a>(param: &Source<'a>, joint: Joint, range: &Range<usize>) -> Result<View<'a>, Error> {
    if param.len() == 1 {
        return param.view();
    }
    let size = joint.grouping.span(joint.axis);
    let axis = match joint.grouping {
        Grouping::Axis(_) => 0,
        _ => joint.axis as isize,
    };
    param
        .view()?
        .slice(axis, range.start / size..range.end.div_ceil(size))
}

/// Whether an input gives each of its elements the scale and zero point that it has in its `part`
/// of the output. Params that vary along different axes or blocks count as different.
pub(super) fn are_equal(
    codes: &Source,
    own: &Params,
    part: &Params,
    joint: Joint,
) -> Result<bool, Error> {
    let has_same_layout = || {
        let grouping = own.granularity.resolve("inputs", codes.shape().len());
        grouping.is_ok_and(|grouping| grouping == joint.grouping)
    };
    let are_same = |a: Option<&Source>, b: Option<&Source>| same_values(a, b, has_same_layout);
    Ok(are_same(Some(&own.scale), Some(&part.scale))?
        && are_same(own.zero_point.as_ref(), part.zero_point.as_ref())?)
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
