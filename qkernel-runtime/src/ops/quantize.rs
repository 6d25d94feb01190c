//! `quantize_linear`.

use alloc::string::ToString;

use crate::dtype::DType;
use crate::error::Error;
use crate::operand::parts::{Target, may_have_scale};
use crate::operand::{Input, Output};
use crate::options::Options;
use crate::policy::Scaling;
use crate::{dispatch, dispatch_with};

/// The kernels for a precision of `f32`, from the most special to the most general.
mod single {
    use crate::qkernel;

    #[qkernel(
        crate = crate,
        scale = [f32, f16, bf16, f8e8m0],
        output = [u8, i8, u4, i4],
        round = [nearest_even, nearest_away],
        scaling = [divide, reciprocal],
    )]
    pub(super) fn saturating(x: f32) -> Quantized<Output, Scale> {
        x
    }

    #[qkernel(
        crate = crate,
        input = [f32, f16, bf16],
        scale = [f32, f16, bf16, f8e8m0],
        output = [u8, i8, u16, i16, u4, i4, u2, i2, f8e4m3fn, f8e5m2],
        except = [(Input = f32, Output = [f8e4m3fn, f8e5m2])],
        clamp = any_range,
    )]
    pub(super) fn to_nearest(x: Input) -> Quantized<Output, Scale> {
        x
    }

    #[qkernel(
        crate = crate,
        input = [f32, f16, bf16, i32],
        widen = [f16, bf16],
        scale = [f32, f16, bf16, f8e8m0],
        output = [
            u8, i8, u16, i16, u4, i4, u2, i2, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1,
        ],
        round = any,
        clamp = [any_range, wrap],
        scaling = [divide, reciprocal],
    )]
    pub(super) fn general(x: Input) -> Quantized<Output, Scale> {
        x
    }
}

/// The kernels for a precision of `f16` or `bf16`.
mod half {
    use crate::qkernel;

    // For a precision that is the scale's dtype.
    #[qkernel(
        crate = crate,
        input = [f32, f16, bf16],
        scale = [f16, bf16],
        output = [u8, i8, u4, i4],
        except = [(Input = f16, Scale = bf16), (Input = bf16, Scale = f16)],
        clamp = [saturate, any_range],
        output_scale = scale,
    )]
    pub(super) fn as_scale(
        x: Input,
        _in_bf16: Param<bool>,
        _reciprocal: Param<bool>,
    ) -> Quantized<Output, Scale> {
        (x as Scale / scale as Scale) as Scale
    }

    macro_rules! general_kernel {
        ($name:ident, $($key:tt)*) => {
            #[qkernel(
                crate = crate,
                $($key)*,
                scale = [f32, f16, bf16, f8e8m0],
                output = [
                    u8, i8, u16, i16, u4, i4, u2, i2,
                    f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1,
                ],
                round = any,
                clamp = [any_range, wrap],
                scaling = [divide, reciprocal],
                output_scale = scale,
            )]
            pub(super) fn $name(
                x: Input,
                in_bf16: Param<bool>,
                reciprocal: Param<bool>,
            ) -> Quantized<Output, Scale> {
                fn rounded(value: f32, in_bf16: bool) -> f32 {
                    if in_bf16 { value as bf16 } else { value as f16 }
                }

                // An `i32` would be rounded twice on its way through `f32`.
                let x = if in_bf16 { x as bf16 } else { x as f16 };
                let scale = rounded(scale, in_bf16);
                let inverse = rounded(1.0 / scale, in_bf16);
                rounded(if reciprocal { x * inverse } else { x / scale }, in_bf16)
            }
        };
    }

    general_kernel!(from_float, input = [f32, f16, bf16], widen = [f16, bf16]);
    // Too rare to repay the time that vector code takes to build.
    general_kernel!(from_integer, input = i32, simd = scalar);
}

/// ONNX's QuantizeLinear: `round(x / scale) + zero_point`, saturated. NaN gives the zero point.
///
/// `x` is `f32`, `f16`, `bf16` or `i32`. The codes are 2- to 16-bit integers, fp8 or `f4e2m1`. The
/// scale is `f32`, `f16`, `bf16` or `f8e8m0`, in any layout. As in ONNX, the division is done in the
/// scale's dtype (`f32` for `f8e8m0`); [`quantize_linear_with_precision`] chooses another.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let mut codes = [0_u8; 4];
/// ops::quantize_linear(&[0.0_f32, 0.25, -1.0, 1e9], Quantized::new(&mut codes, 0.5_f32, 128_u8))?;
/// assert_eq!(codes, [128, 128, 126, 255]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the operands' dtypes, shapes or params do not fit. Nothing is written then.
#[inline]
pub fn quantize_linear<X: Input<O::Element>, O: Output>(x: X, output: O) -> Result<(), Error> {
    if const { may_have_half_scale::<O>() } {
        return quantize_linear_with(const { &Options::new() }, x, output);
    }
    dispatch!(
        NAME,
        [
            single::saturating_kernel(),
            single::to_nearest_kernel(),
            single::general_kernel()
        ],
        x,
        output
    )
}

/// [`quantize_linear`] with [`Options`], which may hold any `round`, `clamp` and `scaling`.
///
/// # Errors
/// As for the plain form, or if the CPU lacks the instruction set, or a `clamp` range holds no code.
#[inline]
pub fn quantize_linear_with<X: Input<O::Element>, O: Output>(
    options: &Options<'_>,
    x: X,
    mut output: O,
) -> Result<(), Error> {
    if const { may_have_half_scale::<O>() }
        && let Some(precision @ (DType::F16 | DType::Bf16)) = Target::of(&mut output)?.scale_dtype()
    {
        return quantize_in_half(options, x, precision, output);
    }
    quantize_in_f32(options, x, output)
}

/// [`quantize_linear_with`], where `x`, the scale, its reciprocal if used, and the quotient are each
/// rounded to `precision`: `f32`, `f16` or `bf16`.
///
/// # Errors
/// As for [`quantize_linear_with`], or for another precision.
#[inline]
pub fn quantize_linear_with_precision<X: Input<O::Element>, O: Output>(
    options: &Options<'_>,
    x: X,
    precision: DType,
    output: O,
) -> Result<(), Error> {
    match precision {
        DType::F32 => quantize_in_f32(options, x, output),
        DType::F16 | DType::Bf16 => quantize_in_half(options, x, precision, output),
        _ => Err(Error::InvalidValue {
            operand: "precision",
            value: precision.to_string(),
            expected: "f16 | bf16 | f32".into(),
        }),
    }
}

const NAME: &str = "quantize_linear";

const fn may_have_half_scale<O: Output>() -> bool {
    may_have_scale::<O::Scale>(DType::F16) || may_have_scale::<O::Scale>(DType::Bf16)
}

#[inline]
pub(super) fn quantize_in_f32<X: Input<O::Element>, O: Output>(
    options: &Options,
    x: X,
    output: O,
) -> Result<(), Error> {
    dispatch_with!(
        NAME,
        [
            single::saturating_kernel(),
            single::to_nearest_kernel(),
            single::general_kernel()
        ],
        options,
        x,
        output
    )
}

#[inline]
fn quantize_in_half<X: Input<O::Element>, O: Output>(
    options: &Options,
    x: X,
    precision: DType,
    mut output: O,
) -> Result<(), Error> {
    let in_bf16 = precision == DType::Bf16;
    let reciprocal = options.scaling == Some(Scaling::Reciprocal);
    if Target::of(&mut output)?.scale_dtype() == Some(precision) {
        dispatch_with!(
            NAME,
            [
                half::as_scale_kernel(),
                half::from_float_kernel(),
                half::from_integer_kernel()
            ],
            options,
            x,
            Param(in_bf16),
            Param(reciprocal),
            output
        )
    } else {
        dispatch_with!(
            NAME,
            [half::from_float_kernel(), half::from_integer_kernel()],
            options,
            x,
            Param(in_bf16),
            Param(reciprocal),
            output
        )
    }
}
