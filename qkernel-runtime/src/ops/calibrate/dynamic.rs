//! `dynamic_quantize_linear`.

use super::fit::Fit;
use super::formula::{ALWAYS_FINITE, specs};
use crate::error::Error;
use crate::operand::erased::view;
use crate::operand::granularity::Granularity;
use crate::operand::quantized::Quantized;
use crate::operand::{Values, ValuesMut};
use crate::options::Options;
use crate::qkernel;
use crate::tensor::View;

const OP: &str = "dynamic_quantize_linear";

#[qkernel(crate = crate, scaling = [divide, reciprocal])]
fn to_bytes(x: f32) -> Quantized<u8> {
    x
}

/// ONNX's DynamicQuantizeLinear: quantises `f32` to `u8` codes that span its values and 0. Returns
/// the scale and the zero point, which are those of [`MinMax`](super::fit::Calibration::MinMax),
/// with the corrections of [`calibrate`](super::calibrate).
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let mut codes = [0_u8; 3];
/// let (scale, zero_point) = ops::dynamic_quantize_linear(&[-10.0_f32, 0.0, 500.0], &mut codes)?;
/// assert_eq!((scale, zero_point, codes), (2.0, 5, [0, 5, 255]));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the operands' dtypes or shapes do not fit. Nothing is written then.
#[inline]
pub fn dynamic_quantize_linear<X: Values, O: ValuesMut>(
    x: X,
    output: O,
) -> Result<(f32, u8), Error> {
    dynamic_quantize_linear_with(const { &Options::new() }, x, output)
}

/// [`dynamic_quantize_linear`] with [`Options`], which may hold either `scaling`.
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn dynamic_quantize_linear_with<X: Values, O: ValuesMut>(
    options: &Options<'_>,
    x: X,
    output: O,
) -> Result<(f32, u8), Error> {
    let (scale, zero_point) = match &view(&x)?.downcast() {
        Ok(x) => find_params(options, x)?,
        // The kernel refuses another dtype, and says what it takes.
        Err(_) => (1.0, 0),
    };
    // Only a zero point of the output's own type is known to match it.
    let zero = view(&zero_point)?.downcast::<O::Element>()?;
    let output = Quantized::new(output, scale, zero);
    crate::dispatch_with!(OP, [to_bytes_kernel()], options, x, output)?;
    Ok((scale, zero_point))
}

/// It calls the specs itself, since the checks of a general calibration would slow a short call.
#[inline]
fn find_params(options: &Options, x: &View<f32>) -> Result<(f32, u8), Error> {
    let Fit {
        steps,
        gap,
        first,
        last,
        ..
    } = const { Fit::spanning(0, u8::MAX as i32) };
    let options = &options.without_policies().group(Granularity::PerTensor);
    let mut scale = 0.0_f32;
    let mut zero_point = 0_u8;
    specs::min_max_with(options, x, first, last, (&mut scale, &mut zero_point))?;
    if scale > ALWAYS_FINITE {
        specs::finite_scale_with(options, x, false, steps, gap, first, last, &mut scale)?;
        specs::zero_point_with(options, x, scale, first, last, &mut zero_point)?;
    }
    Ok((scale, zero_point))
}
