//! `dequantize_linear` and `cast`.

use super::result::{DEFAULTS, allocate, fresh};
use crate::operand::Input;
use crate::operand::parts::Source;
use crate::{Clamp, DType, Element, ElementType, Error, Options, Round, Tensor, ops};

/// [`ops::dequantize_linear`] to a new tensor of `T`.
///
/// # Errors
/// As there, or if the allocation fails.
pub fn dequantize_linear<T: Element>(x: impl Input<T>) -> Result<Tensor<T>, Error> {
    dequantize_linear_with(DEFAULTS, x)
}

/// [`dequantize_linear`] with [`Options`].
///
/// # Errors
/// As for [`ops::dequantize_linear_with`], or if the allocation fails.
pub fn dequantize_linear_with<T: Element>(
    options: &Options<'_>,
    x: impl Input<T>,
) -> Result<Tensor<T>, Error> {
    dequantize_to(options, x, T::DTYPE)
}

/// [`dequantize_linear_with`] to a run-time dtype.
///
/// # Errors
/// As there.
pub fn dequantize_linear_dyn(
    options: &Options<'_>,
    x: impl Input,
    dtype: DType,
) -> Result<Tensor, Error> {
    dequantize_to(options, x, dtype)
}

fn dequantize_to<T: ElementType>(
    options: &Options,
    x: impl Input<T>,
    dtype: DType,
) -> Result<Tensor<T>, Error> {
    let mut output = allocate(dtype, Source::of(&x)?.shape())?;
    ops::dequantize_linear_with(options, x, fresh(&mut output)?)?;
    Ok(output)
}

/// [`ops::cast`] to a new tensor of `T`.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let bytes = ops::allocating::cast::<u8>(&[1.5_f32, 300.0], Round::NearestEven, Clamp::Saturate)?;
/// assert_eq!(bytes.as_slice(), [2, 255]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As there, or if the allocation fails.
pub fn cast<T: Element>(x: impl Input<T>, round: Round, clamp: Clamp) -> Result<Tensor<T>, Error> {
    cast_with(DEFAULTS, x, round, clamp)
}

/// [`cast`] with [`Options`].
///
/// # Errors
/// As for [`ops::cast_with`], or if the allocation fails.
pub fn cast_with<T: Element>(
    options: &Options<'_>,
    x: impl Input<T>,
    round: Round,
    clamp: Clamp,
) -> Result<Tensor<T>, Error> {
    cast_to(options, x, (round, clamp), T::DTYPE)
}

/// [`cast_with`] to a run-time dtype.
///
/// # Errors
/// As there.
pub fn cast_dyn(
    options: &Options<'_>,
    x: impl Input,
    round: Round,
    clamp: Clamp,
    dtype: DType,
) -> Result<Tensor, Error> {
    cast_to(options, x, (round, clamp), dtype)
}

fn cast_to<T: ElementType>(
    options: &Options,
    x: impl Input<T>,
    (round, clamp): (Round, Clamp),
    dtype: DType,
) -> Result<Tensor<T>, Error> {
    let mut output = allocate(dtype, Source::of(&x)?.shape())?;
    ops::cast_with(options, x, round, clamp, fresh(&mut output)?)?;
    Ok(output)
}
