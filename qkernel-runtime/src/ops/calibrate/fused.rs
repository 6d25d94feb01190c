//! `quantize`. The usual dtypes take one pass over memory, and the rest two.

use super::fit::{Calibration, Fit};
use super::formula::specs;
use super::params::{Params, Request, conform};
use crate::dtype::narrow::{f8e4m3fn, i4, u4};
use crate::dtype::{DType, Element, ElementType};
use crate::error::Error;
use crate::operand::erased::{view, view_mut};
use crate::operand::granularity::Granularity;
use crate::operand::parts::may_be;
use crate::operand::quantized::Quantized;
use crate::operand::{Values, ValuesMut};
use crate::ops::quantize::quantize_in_f32;
use crate::options::Options;
use crate::tensor::{View, ViewMut};

/// [`calibrate`](super::calibrate) for the dtype of `codes`, and then
/// [`quantize_linear`](crate::ops::quantize_linear) with `f32` precision.
///
/// `x` is `f32`, `f16` or `bf16`. The codes have its shape, and the zero point their dtype.
///
/// With `f32` scales and the default policies, each group is quantised while it is in the cache,
/// for symmetric `i8`, `i4` or `f8e4m3fn` and for `MinMax` `u8`, `i8` or `u4`. Other calls read `x`
/// twice.
///
/// ```
/// use qkernel_runtime::ops::Calibration;
/// use qkernel_runtime::prelude::*;
///
/// let mut codes = [0_u8; 4];
/// let mut scales = [0.0_f32; 2];
/// let mut zero_points = [0_u8; 2];
/// let pairs = Granularity::PerBlock { axis: -1, size: 2 };
/// let x = [-127.0_f32, 1.0, 0.0, 254.0];
/// ops::quantize(&x, Calibration::Centered, pairs, &mut codes, &mut scales, &mut zero_points)?;
/// assert_eq!((codes, scales, zero_points), ([1, 129, 128, 255], [1.0, 2.0], [128, 128]));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the dtypes, shapes or granularity do not fit, or the method does not suit the codes. Nothing
/// is written then.
#[inline]
pub fn quantize<X: Values, Q: ValuesMut, S: ValuesMut, Z: ValuesMut>(
    x: X,
    method: Calibration,
    granularity: Granularity,
    codes: Q,
    scale: S,
    zero_point: Z,
) -> Result<(), Error> {
    quantize_with(
        const { &Options::new() },
        x,
        method,
        granularity,
        codes,
        scale,
        zero_point,
    )
}

/// [`quantize`] with [`Options`]. A [`Clamp::Range`](crate::Clamp::Range) applies to both steps,
/// and the other policies to the second.
///
/// # Errors
/// As for the plain form, if the range is too narrow, or if the CPU lacks the instruction set.
#[inline]
pub fn quantize_with<X: Values, Q: ValuesMut, S: ValuesMut, Z: ValuesMut>(
    options: &Options<'_>,
    x: X,
    method: Calibration,
    granularity: Granularity,
    mut codes: Q,
    mut scale: S,
    mut zero_point: Z,
) -> Result<(), Error> {
    let codes = &mut view_mut(&mut codes)?;
    let scale = &mut view_mut(&mut scale)?;
    let zero_point = &mut view_mut(&mut zero_point)?.into_dyn();
    quantize_views(
        options,
        &view(&x)?,
        method,
        granularity,
        codes,
        scale,
        Some(zero_point),
    )
}

/// Only [`Calibration::Symmetric`] may go without a zero point.
pub(in crate::ops) fn quantize_views<'m, X: ElementType, Q: ElementType, S: ElementType>(
    options: &Options,
    x: &View<X>,
    method: Calibration,
    granularity: Granularity,
    codes: &mut ViewMut<Q>,
    scale: &mut ViewMut<'m, S>,
    zero_point: Option<&mut ViewMut<'m>>,
) -> Result<(), Error> {
    let request = Request {
        op: "quantize",
        inputs: &[DType::F32, DType::F16, DType::Bf16],
        options,
        method,
        granularity,
        target: codes.dtype(),
    };
    conform("codes", codes, x.shape())?;
    let mut params = Params::new(&request, x, scale, zero_point)?;

    let is_fused = !options.names_a_policy() && in_one_pass(&mut params, x, codes)?;
    if !is_fused {
        params.calibrate(x)?;
    } else if !params.keep_finite(x)? {
        return Ok(());
    }
    let zero_point = match &params.zero_point {
        Some(zero_point) if params.fit.fixed_zero != Some(0) => {
            Some(zero_point.view()?.downcast::<Q>()?)
        }
        _ => None,
    };
    let output = Quantized::from_parts(codes, params.scale.view()?, zero_point, granularity);
    quantize_in_f32(options, x, output)
}

/// Writes all the outputs if a spec does that for their dtypes, and returns whether one does.
fn in_one_pass<X: ElementType, Q: ElementType, S: ElementType>(
    params: &mut Params<S>,
    x: &View<X>,
    codes: &mut ViewMut<Q>,
) -> Result<bool, Error> {
    macro_rules! run_if_codes_are {
        ($run:ident: $($type:ty),*) => {$(
            if const { may_be::<Q>(<$type>::DTYPE) && may_be::<S>(DType::F32) }
                && codes.dtype() == <$type>::DTYPE
                && params.scale.dtype() == DType::F32
            {
                $run(params, x, &mut codes.reborrow().downcast::<$type>()?)?;
                return Ok(true);
            }
        )*};
    }
    if params.fit.fixed_zero == Some(0) {
        run_if_codes_are!(symmetric: i8, i4, f8e4m3fn);
    } else if params.fit.fixed_zero.is_none() {
        run_if_codes_are!(min_max: u8, i8, u4);
    }
    Ok(false)
}

fn symmetric<X: ElementType, Q: Element>(
    params: &mut Params<impl ElementType>,
    x: &View<X>,
    codes: &mut ViewMut<Q>,
) -> Result<(), Error> {
    let Fit { steps, gap, .. } = params.fit;
    let scale = &mut params.scale.reborrow().downcast::<f32>()?;
    crate::dispatch_with!(
        "quantize",
        [specs::symmetric_codes_kernel()],
        &params.options,
        x,
        Param(steps),
        Param(gap),
        (codes, scale)
    )?;
    params.fill_zero_point()
}

fn min_max<X: ElementType, Q: Element>(
    params: &mut Params<impl ElementType>,
    x: &View<X>,
    codes: &mut ViewMut<Q>,
) -> Result<(), Error> {
    let scale = &mut params.scale.reborrow().downcast::<f32>()?;
    let zero_point = params
        .zero_point
        .as_mut()
        .expect("`MinMax` has zero points");
    let zero_point = &mut zero_point.reborrow().downcast::<Q>()?;
    crate::dispatch_with!(
        "quantize",
        [specs::min_max_codes_kernel()],
        &params.options,
        x,
        (codes, scale, zero_point)
    )
}
