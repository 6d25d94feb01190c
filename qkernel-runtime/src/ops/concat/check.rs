//! Checks all of `concat`'s operands, before any input is written.

use alloc::{format, vec};

use crate::dtype::DType;
use crate::error::Error;
use crate::operand::Input;
use crate::operand::granularity::{Grouping, WHOLE, resolve_axis};
use crate::operand::parts::{Params, Source, Target};
use crate::ops::copy::{ANY_TO_SAME, spell};

/// How the inputs are joined.
#[derive(Clone, Copy)]
pub(super) struct Joint {
    /// Counted from the first.
    pub(super) axis: usize,
    /// Which of the output's codes share a scale.
    pub(super) grouping: Grouping,
}

#[inline]
pub(super) fn all(inputs: &[impl Input], axis: isize, target: &Target) -> Result<Joint, Error> {
    let shape = target.shape();
    let axis = resolve_axis("output", axis, shape.len())?;
    let mut grouping = Grouping::Tensor;
    if let Some(params) = &target.params {
        let is_byte = matches!(target.dtype(), DType::U8 | DType::I8);
        if !is_byte || params.scale.dtype() != DType::F32 {
            return Err(undeclared(target.dtype(), Some(params), target));
        }
        grouping = params.check("output", target.dtype(), shape)?;
    }
    // An input may start anywhere in an axis that has one block.
    let block = Some(grouping.span(axis)).filter(|&size| size != WHOLE && size < shape[axis]);

    let mut total = 0_usize;
    for (index, input) in inputs.iter().enumerate() {
        let source = Source::of(input)?;
        let params = Params::of(input);
        let scale = params.as_ref().map(|params| params.scale.dtype());
        if source.dtype() != target.dtype() || scale != target.scale_dtype() {
            return Err(undeclared(source.dtype(), params.as_ref(), target));
        }
        let own = source.shape();
        let differs = |other: usize| other != axis && own[other] != shape[other];
        if own.len() != shape.len() || (0..own.len()).any(differs) {
            return Err(Error::ConcatShape {
                index,
                shape: own.into(),
                output: shape.into(),
                axis,
            });
        }
        if let Some(params) = &params {
            params.check("inputs", source.dtype(), own)?;
        }
        if let Some(size) = block
            && source.len() != 0
            && !total.is_multiple_of(size)
        {
            return Err(Error::InvalidValue {
                operand: "block size",
                value: format!("{size}"),
                expected: format!(
                    "a divisor of {total}, where input {index} starts along axis {axis}"
                ),
            });
        }
        total = total.saturating_add(own[axis]);
    }
    if total != shape[axis] {
        return Err(Error::ConcatLength {
            axis,
            total,
            output: shape[axis],
        });
    }
    Ok(Joint { axis, grouping })
}

#[cold]
fn undeclared(dtype: DType, params: Option<&Params>, target: &Target) -> Error {
    let input = spell(dtype, params);
    let output = spell(target.dtype(), target.params.as_ref());
    Error::UndeclaredCombination {
        kernel: "concat",
        given: format!("inputs: {input}, output: {output}"),
        declared: vec![
            ANY_TO_SAME.into(),
            "(Quantized<u8 | i8, f32>) -> Quantized<the same, f32>".into(),
        ],
    }
}
