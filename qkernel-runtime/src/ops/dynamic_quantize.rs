//! `dynamic_quantize_linear`.

use super::calibrate::{__qkernel_to_f32, Calibration, calibrate_with};
use super::forms::{Accepts, DTypes, Op};
use super::quantize::Quantize;
use crate::kernel::call::Selection;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::operand::{Unquantized, Values, ValuesMut};
use crate::tensor::Raw;
use crate::{DType, Error, Granularity, Options, View};

const OP: Op = Op {
    name: "dynamic_quantize_linear",
    names: &["x", "output"],
    forms: &[&[
        Accepts::plain(DTypes::F32),
        Accepts::plain(DTypes::of(&[DType::U8])),
    ]],
};

/// ONNX's DynamicQuantizeLinear: quantises `f32` to `u8` codes that span its values and 0. Returns the scale and the
/// zero point, which are those of [`Calibration::MinMax`], with the corrections of
/// [`calibrate`](super::calibrate()).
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

/// [`dynamic_quantize_linear`] with [`Options`].
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn dynamic_quantize_linear_with<X: Values, O: ValuesMut>(
    options: &Options<'_>,
    x: X,
    mut output: O,
) -> Result<(f32, u8), Error> {
    let (load, quantize) = const {
        OP.require(&[
            Known::of::<X::Element, Unquantized>(),
            Known::of::<O::Element, Unquantized>(),
        ]);
        &(
            Selection::by_variables::<__qkernel_to_f32>(&[Some(DType::F32)]),
            Quantize::new(
                [Known::of::<f32, Unquantized>(), Known::of::<u8, f32>()],
                false,
            ),
        )
    };
    run(load, quantize, options, x.__raw(), output.__raw_mut()?)
}

fn run(
    load: &Selection,
    quantize: &Quantize,
    options: &Options,
    x: Raw,
    output: Raw,
) -> Result<(f32, u8), Error> {
    let [input, output] = [x, output].map(Argument::plain);
    OP.check(&[input, output])?;
    // Refuses a policy in this op's name.
    OP.code(load, &[DType::F32], options)?;
    // SAFETY: an input is initialised and borrowed.
    let x = unsafe { View::from_raw(x) }.downcast::<f32>()?;
    let mut scale = [0.0_f32];
    let mut zero_point = [0_u8];
    calibrate_with(
        options,
        x,
        Calibration::MinMax,
        Granularity::PerTensor,
        DType::U8,
        &mut scale,
        &mut zero_point,
    )?;
    let output = Argument {
        scale: Some(scale[0].__raw()),
        zero_point: Some(zero_point[0].__raw()),
        ..output
    };
    quantize.run(options, None, &[input, output])?;
    Ok((scale[0], zero_point[0]))
}
