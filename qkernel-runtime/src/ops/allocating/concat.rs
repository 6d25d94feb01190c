//! `concat`.

use arrayvec::ArrayVec;

use super::result::{DEFAULTS, allocate, fresh};
use crate::operand::granularity::resolve_axis;
use crate::operand::parts::Source;
use crate::operand::{Input, Unquantized};
use crate::ops::Rescale;
use crate::{DType, Element, Error, MAX_RANK, Options, Quantized, QuantizedTensor, Tensor, ops};

/// [`ops::concat()`] of plain tensors to a new one.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// assert_eq!(ops::allocating::concat(&[&[1_u8, 2][..], &[3]], 0)?.as_slice(), [1, 2, 3]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As there, if there is no input, or if the allocation fails.
pub fn concat<X: Input<Scale = Unquantized>>(
    inputs: &[X],
    axis: isize,
) -> Result<Tensor<X::Element>, Error> {
    concat_with(DEFAULTS, inputs, axis)
}

/// [`concat()`] with [`Options`].
///
/// # Errors
/// As for [`ops::concat_with`], if there is no input, or if the allocation fails.
pub fn concat_with<X: Input<Scale = Unquantized>>(
    options: &Options<'_>,
    inputs: &[X],
    axis: isize,
) -> Result<Tensor<X::Element>, Error> {
    let (dtype, shape) = joined(inputs, axis)?;
    let mut output = allocate(dtype, &shape)?;
    ops::concat_with(options, inputs, axis, fresh(&mut output)?)?;
    Ok(output)
}

/// [`ops::concat()`] of quantised tensors to a new one with this scale and zero point.
///
/// # Errors
/// As there, if there is no input, or if the allocation fails.
pub fn concat_quantized<Q: Element>(
    inputs: &[impl Input],
    axis: isize,
    scale: f32,
    zero_point: Q,
) -> Result<QuantizedTensor<Q, f32>, Error> {
    concat_quantized_with(
        DEFAULTS,
        inputs,
        axis,
        Rescale::default(),
        scale,
        zero_point,
    )
}

/// [`concat_quantized`] with [`Options`], and a choice of how the inputs are rescaled.
///
/// # Errors
/// As for [`ops::concat_with`], if there is no input, or if the allocation fails.
pub fn concat_quantized_with<Q: Element>(
    options: &Options<'_>,
    inputs: &[impl Input],
    axis: isize,
    rescale: Rescale,
    scale: f32,
    zero_point: Q,
) -> Result<QuantizedTensor<Q, f32>, Error> {
    let mut codes = Tensor::<Q>::zeros(&joined(inputs, axis)?.1)?;
    ops::concat_with_rescale(
        options,
        inputs,
        axis,
        rescale,
        Quantized::new(fresh(&mut codes)?, scale, zero_point),
    )?;
    Ok(Quantized::new(
        codes,
        Tensor::scalar(scale)?,
        Tensor::scalar(zero_point)?,
    ))
}

/// The dtype and shape of the result. Inputs that do not fit the first are left for the op to refuse.
fn joined(inputs: &[impl Input], axis: isize) -> Result<(DType, ArrayVec<usize, MAX_RANK>), Error> {
    let Some((first, rest)) = inputs.split_first() else {
        return Err(Error::InvalidValue {
            operand: "inputs",
            value: "empty".into(),
            expected: "one or more".into(),
        });
    };
    let first = Source::of(first)?;
    let mut shape: ArrayVec<usize, MAX_RANK> = first.shape().iter().copied().collect();
    let axis = resolve_axis("inputs", axis, shape.len())?;
    for input in rest {
        let len = Source::of(input)?.shape().get(axis).copied();
        shape[axis] = shape[axis].saturating_add(len.unwrap_or(0));
    }
    Ok((first.dtype(), shape))
}
