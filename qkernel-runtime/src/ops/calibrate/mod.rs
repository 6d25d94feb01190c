//! `calibrate`, and the ops that calibrate and then quantise.
//!
//! The elements that share a param make a group. `fit` turns a method into constants, `formula` has
//! the specs, and `params` checks a call's outputs and runs those.

pub(super) mod dynamic;
pub(super) mod fit;
mod formula;
pub(super) mod fused;
mod params;

use self::fit::Calibration;
use self::params::{Params, Request};
use super::copy::refuse_policies;
use crate::dtype::DType;
use crate::error::Error;
use crate::operand::erased::{view, view_mut};
use crate::operand::granularity::Granularity;
use crate::operand::{Values, ValuesMut};
use crate::options::Options;
use crate::policy::Clamp;

/// Finds the scales and zero points with which [`quantize_linear`](super::quantize_linear) fits `x`
/// to `target`.
///
/// `x` is `f16`, `bf16`, `f32` or `f64`. The target is a 2- to 16-bit integer, fp8 or `f4e2m1`, and
/// is the dtype of the zero point. Both outputs have the shape that `granularity` gives params.
/// Axes of length 1 may be added or left out, and a slice of as many elements serves too.
///
/// The scale is `f32`, `f16` or `bf16`. It is a `width` over a number of `steps`, as
/// [`Calibration`] says, rounded to that dtype, and the zero point is computed from the scale as
/// stored. So that finite data is never destroyed, these cases are corrected:
///
/// | Where | The scale is |
/// |---|---|
/// | `hi - lo` overflows | `(hi / 2 - lo / 2) / steps * 2` |
/// | as stored it is 0, or `width / scale` exceeds `steps` by more than the gap between the two greatest codes | the next greater value of its dtype |
/// | it overflows its dtype | that dtype's greatest; the zero point comes from the scale before it is stored |
/// | an input would dequantise to infinity in `f32` | a nearby one under which none does |
///
/// <div class="warning">
///
/// Two traps remain.
///
/// - An infinite input, or an `f64` beyond the range of `f32`, gives an infinite scale. Its whole
///   group then dequantises to NaN or infinity.
/// - [`quantize_linear`](super::quantize_linear) works in the scale's dtype. With an `f16` scale of
///   1024, 70000 first becomes infinity, and its `i8` code is 127, not 68. Name `f32` in
///   [`quantize_linear_with_precision`](super::quantize_linear_with_precision) to avoid that.
///
/// </div>
///
/// ```
/// use qkernel_runtime::ops::Calibration;
/// use qkernel_runtime::prelude::*;
///
/// let x = View::new(&[-51.0_f32, 204.0, 0.0, 510.0], &[2, 2])?;
/// let (mut scales, mut zero_points) = ([0.0_f32; 2], [0_u8; 2]);
/// let rows = Granularity::PerAxis { axis: 0 };
/// ops::calibrate(x, Calibration::MinMax, rows, DType::U8, &mut scales, &mut zero_points)?;
/// assert_eq!((scales, zero_points), ([1.0, 2.0], [51, 0]));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the dtypes, shapes or granularity do not fit, or the method does not suit the target. Nothing
/// is written then.
#[inline]
pub fn calibrate<X: Values, S: ValuesMut, Z: ValuesMut>(
    x: X,
    method: Calibration,
    granularity: Granularity,
    target: DType,
    scale: S,
    zero_point: Z,
) -> Result<(), Error> {
    calibrate_with(
        const { &Options::new() },
        x,
        method,
        granularity,
        target,
        scale,
        zero_point,
    )
}

/// [`calibrate`] with [`Options`]. A [`Clamp::Range`] there, cut to the target, takes the place of
/// its full range.
///
/// # Errors
/// As for the plain form, if the range is too narrow, or if the options ask for what the op or the
/// CPU lacks.
#[inline]
pub fn calibrate_with<X: Values, S: ValuesMut, Z: ValuesMut>(
    options: &Options<'_>,
    x: X,
    method: Calibration,
    granularity: Granularity,
    target: DType,
    mut scale: S,
    mut zero_point: Z,
) -> Result<(), Error> {
    let x = &view(&x)?;
    let request = request(options, method, granularity, target)?;
    let zero_point = &mut view_mut(&mut zero_point)?.into_dyn();
    let scale = &mut view_mut(&mut scale)?;
    Params::new(&request, x, scale, Some(zero_point))?.calibrate(x)
}

/// [`calibrate`] by [`Calibration::Symmetric`], for callers that keep no zero point.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let mut scales = [0.0_f32; 2];
/// let pairs = Granularity::PerBlock { axis: 0, size: 2 };
/// ops::calibrate_symmetric(&[3.5_f32, -1.0, 2.0, -14.0], pairs, DType::I4, &mut scales)?;
/// assert_eq!(scales, [0.5, 2.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As for [`calibrate`].
#[inline]
pub fn calibrate_symmetric<X: Values, S: ValuesMut>(
    x: X,
    granularity: Granularity,
    target: DType,
    scale: S,
) -> Result<(), Error> {
    calibrate_symmetric_with(const { &Options::new() }, x, granularity, target, scale)
}

/// [`calibrate_symmetric`] with [`Options`].
///
/// # Errors
/// As for [`calibrate_with`].
#[inline]
pub fn calibrate_symmetric_with<X: Values, S: ValuesMut>(
    options: &Options<'_>,
    x: X,
    granularity: Granularity,
    target: DType,
    mut scale: S,
) -> Result<(), Error> {
    let x = &view(&x)?;
    let request = request(options, Calibration::Symmetric, granularity, target)?;
    let scale = &mut view_mut(&mut scale)?;
    Params::new(&request, x, scale, None)?.calibrate_symmetric(x)
}

/// Refuses every policy but a range of codes and the defaults.
fn request<'a>(
    options: &'a Options<'a>,
    method: Calibration,
    granularity: Granularity,
    target: DType,
) -> Result<Request<'a>, Error> {
    let is_range = |clamp: &Clamp| matches!(clamp, Clamp::Range { .. });
    let clamp = options.clamp.filter(|clamp| !is_range(clamp));
    refuse_policies("calibrate", &Options { clamp, ..*options })?;
    Ok(Request {
        op: "calibrate",
        inputs: &[DType::F32, DType::F16, DType::Bf16, DType::F64],
        options,
        method,
        granularity,
        target,
    })
}
