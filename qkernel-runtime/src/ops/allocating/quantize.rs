//! Calibration and quantisation.

use super::result::{DEFAULTS, allocate, fresh};
use crate::operand::Values;
use crate::operand::erased::view;
use crate::ops::calibrate::fit::Calibration;
use crate::ops::calibrate::fused::quantize_views;
use crate::{
    DType, Dyn, Element, ElementType, Error, Granularity, Options, Quantized, QuantizedTensor,
    Tensor, ViewMut, ops,
};

/// [`ops::quantize_linear`] to a new tensor, which keeps a copy of the params.
///
/// As in ONNX, the codes have the dtype of the zero point. For symmetric codes, pass one zero of that dtype.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let q = ops::allocating::quantize_linear(&[-1.0_f32, 2.0], 0.5_f32, 128_u8, Granularity::PerTensor)?;
/// assert_eq!(q.codes().as_slice(), [126, 132]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As there, or if an allocation fails.
pub fn quantize_linear<S: Values, Z: Values>(
    x: impl Values,
    scale: S,
    zero_point: Z,
    granularity: Granularity,
) -> Result<QuantizedTensor<Z::Element, S::Element>, Error> {
    quantize_linear_with(DEFAULTS, x, scale, zero_point, granularity)
}

/// [`quantize_linear`] with [`Options`].
///
/// # Errors
/// As for [`ops::quantize_linear_with`], or if an allocation fails.
pub fn quantize_linear_with<S: Values, Z: Values>(
    options: &Options<'_>,
    x: impl Values,
    scale: S,
    zero_point: Z,
    granularity: Granularity,
) -> Result<QuantizedTensor<Z::Element, S::Element>, Error> {
    let (scale, zero_point) = (view(&scale)?.to_tensor()?, view(&zero_point)?.to_tensor()?);
    quantize_by(
        options,
        x,
        zero_point.dtype(),
        (scale, Some(zero_point)),
        granularity,
    )
}

fn quantize_by<Q: ElementType, S: ElementType>(
    options: &Options,
    x: impl Values,
    target: DType,
    (scale, zero_point): (Tensor<S>, Option<Tensor<Q>>),
    granularity: Granularity,
) -> Result<QuantizedTensor<Q, S>, Error> {
    let mut codes = allocate(target, view(&x)?.shape())?;
    let output = Quantized::from_parts(
        fresh::<Q>(&mut codes)?,
        &scale,
        zero_point.as_ref(),
        granularity,
    );
    ops::quantize_linear_with(options, x, output)?;
    Ok(Quantized::from_parts(codes, scale, zero_point, granularity))
}

/// [`ops::dynamic_quantize_linear`] to a new tensor.
///
/// # Errors
/// As there, or if an allocation fails.
pub fn dynamic_quantize_linear(x: impl Values) -> Result<QuantizedTensor<u8, f32>, Error> {
    dynamic_quantize_linear_with(DEFAULTS, x)
}

/// [`dynamic_quantize_linear`] with [`Options`].
///
/// # Errors
/// As for [`ops::dynamic_quantize_linear_with`], or if an allocation fails.
pub fn dynamic_quantize_linear_with(
    options: &Options<'_>,
    x: impl Values,
) -> Result<QuantizedTensor<u8, f32>, Error> {
    let mut codes = Tensor::zeros(view(&x)?.shape())?;
    let (scale, zero_point) = ops::dynamic_quantize_linear_with(options, x, fresh(&mut codes)?)?;
    Ok(Quantized::new(
        codes,
        Tensor::scalar(scale)?,
        Tensor::scalar(zero_point)?,
    ))
}

/// [`ops::calibrate`] for codes of `Q` and scales of `S`. Returns the scales and the zero points.
///
/// # Errors
/// As there, or if an allocation fails.
pub fn calibrate<Q: Element, S: Element>(
    x: impl Values,
    method: Calibration,
    granularity: Granularity,
) -> Result<(Tensor<S>, Tensor<Q>), Error> {
    calibrate_with(DEFAULTS, x, method, granularity)
}

/// [`calibrate`] with [`Options`].
///
/// # Errors
/// As for [`ops::calibrate_with`], or if an allocation fails.
pub fn calibrate_with<Q: Element, S: Element>(
    options: &Options<'_>,
    x: impl Values,
    method: Calibration,
    granularity: Granularity,
) -> Result<(Tensor<S>, Tensor<Q>), Error> {
    calibrate_for(options, x, method, granularity, [Q::DTYPE, S::DTYPE])
}

/// [`calibrate_with`] for run-time dtypes of the codes and of the scales.
///
/// # Errors
/// As there.
pub fn calibrate_dyn(
    options: &Options<'_>,
    x: impl Values,
    method: Calibration,
    granularity: Granularity,
    target: DType,
    scale: DType,
) -> Result<(Tensor, Tensor), Error> {
    calibrate_for(options, x, method, granularity, [target, scale])
}

fn calibrate_for<Q: ElementType, S: ElementType>(
    options: &Options,
    x: impl Values,
    method: Calibration,
    granularity: Granularity,
    [target, scale]: [DType; 2],
) -> Result<(Tensor<S>, Tensor<Q>), Error> {
    let x = view(&x)?;
    let shape = granularity.resolve("x", x.rank())?.param_shape(x.shape());
    let (mut scale, mut zero_point) = (allocate(scale, &shape)?, allocate(target, &shape)?);
    ops::calibrate_with(
        options,
        x,
        method,
        granularity,
        target,
        &mut scale,
        &mut zero_point,
    )?;
    Ok((scale, zero_point))
}

/// Calibrates `x` and quantises it to `Q`, with `f32` scales. A symmetric result has no zero point.
///
/// `x` is `f32`, `f16` or `bf16`.
///
/// # Errors
/// As for [`ops::calibrate`], or if an allocation fails.
pub fn quantize<Q: Element>(
    x: impl Values,
    method: Calibration,
    granularity: Granularity,
) -> Result<QuantizedTensor<Q, f32>, Error> {
    quantize_with(DEFAULTS, x, method, granularity)
}

/// [`quantize`] with [`Options`]. A [`Clamp::Range`](crate::Clamp::Range) applies to both steps, and the other policies to the second.
///
/// # Errors
/// As for [`ops::calibrate_with`] and [`ops::quantize_linear_with`], or if an allocation fails.
pub fn quantize_with<Q: Element>(
    options: &Options<'_>,
    x: impl Values,
    method: Calibration,
    granularity: Granularity,
) -> Result<QuantizedTensor<Q, f32>, Error> {
    quantize_to(options, x, method, granularity, Q::DTYPE)
}

/// [`quantize_with`] to a run-time dtype.
///
/// # Errors
/// As there.
pub fn quantize_dyn(
    options: &Options<'_>,
    x: impl Values,
    method: Calibration,
    granularity: Granularity,
    target: DType,
) -> Result<QuantizedTensor<Dyn, f32>, Error> {
    quantize_to(options, x, method, granularity, target)
}

fn quantize_to<Q: ElementType>(
    options: &Options,
    x: impl Values,
    method: Calibration,
    granularity: Granularity,
    target: DType,
) -> Result<QuantizedTensor<Q, f32>, Error> {
    let x = view(&x)?;
    let shape = granularity.resolve("x", x.rank())?.param_shape(x.shape());
    let mut codes = allocate::<Q>(target, x.shape())?;
    let mut scale = Tensor::<f32>::zeros(&shape)?;
    let mut zero_point = match method {
        Calibration::Symmetric => None,
        _ => Some(allocate::<Q>(target, &shape)?),
    };
    let zero_point_view = zero_point.as_mut().map(Tensor::view_mut).transpose()?;
    let mut zero_point_view = zero_point_view.map(ViewMut::into_dyn);
    quantize_views(
        options,
        &x,
        method,
        granularity,
        &mut fresh(&mut codes)?,
        &mut scale.view_mut()?,
        zero_point_view.as_mut(),
    )?;
    Ok(Quantized::from_parts(codes, scale, zero_point, granularity))
}
