//! `softmax`, `rms_norm` and `layer_norm`.

use super::define::define_op;
use crate::error::Error;
use crate::operand::checks::Matches;
use crate::operand::{Input, Output, Parameter};
use crate::options::Options;
use crate::qkernel;

#[qkernel(crate = crate, input = [f32, f16, bf16])]
fn shares(x: Input) -> Input {
    let e = (x - x.reduce_max()).exp();
    e * (1.0 / e.reduce_sum())
}

#[qkernel(crate = crate, input = [f32, f16, bf16])]
fn by_rms(x: Input, weight: Input, epsilon: Param<f32>) -> Input {
    x * ((x * x).reduce_mean() + epsilon).rsqrt() * weight
}

#[qkernel(crate = crate, input = [f32, f16, bf16])]
fn by_deviation(x: Input, weight: Input, bias: Input, epsilon: Param<f32>) -> Input {
    let c = x - x.reduce_mean();
    c * ((c * c).reduce_mean() + epsilon).rsqrt() * weight + bias
}

define_op! {
    /// `e = exp(x - max(x))`, then `e * (1 / sum(e))`, along the last axis or in the
    /// [`group`](Options::group) that the options name.
    ///
    /// Both operands are `f32`, `f16` or `bf16`, and the arithmetic is in `f32`. A line that holds
    /// NaN or +infinity, or nothing but -infinity, becomes NaN.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// let mut scores = [f32::NEG_INFINITY, 1000.0, 1000.0];
    /// ops::softmax(InPlace, &mut scores)?;
    /// assert_eq!(scores, [0.0, 0.5, 0.5]);
    /// # Ok::<(), Error>(())
    /// ```
    softmax, softmax_with(x: X) = [shares_kernel()]
}

/// `x * rsqrt(mean(x * x) + epsilon) * weight`, along the last axis.
///
/// The tensors have one dtype, `f32`, `f16` or `bf16`. The arithmetic and `epsilon` are `f32`.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let x = View::new(&[2.0_f32, -2.0, 8.0, 8.0], &[2, 2])?;
/// let mut out = Tensor::<f32>::zeros(&[2, 2])?;
/// ops::rms_norm(x, &[1.0_f32, 3.0], 0.0, &mut out)?;
/// assert_eq!(out.as_slice(), [1.0, -3.0, 1.0, 3.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the operands' dtypes or shapes do not fit. Nothing is written then.
#[inline]
pub fn rms_norm<X, W, E, O>(x: X, weight: W, epsilon: E, output: O) -> Result<(), Error>
where
    X: Input<O::Element>,
    W: Input<O::Element>,
    E: Parameter<Element: Matches<f32>>,
    O: Output,
{
    crate::dispatch!(
        "rms_norm",
        [by_rms_kernel()],
        x,
        weight,
        Param(epsilon),
        output
    )
}

/// [`rms_norm`] with [`Options`], which may name another [`group`](Options::group).
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn rms_norm_with<X, W, E, O>(
    options: &Options<'_>,
    x: X,
    weight: W,
    epsilon: E,
    output: O,
) -> Result<(), Error>
where
    X: Input<O::Element>,
    W: Input<O::Element>,
    E: Parameter<Element: Matches<f32>>,
    O: Output,
{
    crate::dispatch_with!(
        "rms_norm",
        [by_rms_kernel()],
        options,
        x,
        weight,
        Param(epsilon),
        output
    )
}

/// `c = x - mean(x)`, then `c * rsqrt(mean(c * c) + epsilon) * weight + bias`, along the last axis.
///
/// The tensors have one dtype, `f32`, `f16` or `bf16`. The arithmetic and `epsilon` are `f32`.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let mut x = [50_000.0_f32, 50_004.0];
/// ops::layer_norm(InPlace, 3.0_f32, 10.0_f32, 0.0, &mut x)?;
/// assert_eq!(x, [7.0, 13.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the operands' dtypes or shapes do not fit. Nothing is written then.
#[inline]
pub fn layer_norm<X, W, B, E, O>(
    x: X,
    weight: W,
    bias: B,
    epsilon: E,
    output: O,
) -> Result<(), Error>
where
    X: Input<O::Element>,
    W: Input<O::Element>,
    B: Input<O::Element>,
    E: Parameter<Element: Matches<f32>>,
    O: Output,
{
    crate::dispatch!(
        "layer_norm",
        [by_deviation_kernel()],
        x,
        weight,
        bias,
        Param(epsilon),
        output
    )
}

/// [`layer_norm`] with [`Options`], which may name another [`group`](Options::group).
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn layer_norm_with<X, W, B, E, O>(
    options: &Options<'_>,
    x: X,
    weight: W,
    bias: B,
    epsilon: E,
    output: O,
) -> Result<(), Error>
where
    X: Input<O::Element>,
    W: Input<O::Element>,
    B: Input<O::Element>,
    E: Parameter<Element: Matches<f32>>,
    O: Output,
{
    crate::dispatch_with!(
        "layer_norm",
        [by_deviation_kernel()],
        options,
        x,
        weight,
        bias,
        Param(epsilon),
        output
    )
}
