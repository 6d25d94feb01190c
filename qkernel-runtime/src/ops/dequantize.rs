//! `dequantize_linear`.

use super::forms::{Accepts, DTypes, Op, known};
use crate::kernel::call::Selection;
use crate::operand::argument::Argument;
use crate::operand::{Input, Output};
use crate::ops::shim::{self as schedule, Stages};
use crate::{DType, Error, Options, qkernel};

// The scheduler widens a scale of any dtype to `f32`.
#[qkernel(
    crate = crate,
    input = [u8, i8, u16, i16, i32, u4, i4, u2, i2, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1],
    output = [f32, f16, bf16],
)]
pub(super) fn dequantize(x: Quantized<Input>) -> Output {
    x
}

const OP: Op = Op {
    name: "dequantize_linear",
    names: &["x", "output"],
    forms: &[&[
        Accepts::plain(DTypes::CODES.and(&[DType::I32])).scaled_by(DTypes::SCALES),
        Accepts::plain(DTypes::REALS),
    ]],
};

/// ONNX's DequantizeLinear: `f32(x - zero_point) * f32(scale)`, rounded to the output's dtype.
///
/// The codes are 2- to 16-bit integers, `i32`, fp8 or `f4e2m1`. The scale is `f32`, `f16`, `bf16` or `f8e8m0`, per
/// tensor, axis or block. The output is `f32`, `f16` or `bf16`.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// // Four 4-bit codes in two bytes, in blocks of two.
/// let codes = View::<i4>::from_bytes(&[0x21, 0xef], &[4])?;
/// let mut out = [0.0_f32; 4];
/// ops::dequantize_linear(Quantized::symmetric(codes, &[1.0_f32, 0.5]).per_block(0, 2), &mut out)?;
/// assert_eq!(out, [1.0, 2.0, -0.5, -1.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the operands' dtypes, shapes or params do not fit. Nothing is written then.
#[inline]
pub fn dequantize_linear<X: Input<O::Element>, O: Output>(x: X, output: O) -> Result<(), Error> {
    dequantize_linear_with(const { &Options::new() }, x, output)
}

/// [`dequantize_linear`] with [`Options`].
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn dequantize_linear_with<X: Input<O::Element>, O: Output>(
    options: &Options<'_>,
    x: X,
    mut output: O,
) -> Result<(), Error> {
    let kernel = const {
        let known = known![X, O];
        OP.require(&known);
        &Selection::by_variables::<__qkernel_dequantize>(&[known[0].element, known[1].element])
    };
    let arguments = [x.__argument(), output.__argument()?];
    kernel.run_short_or(options, arguments, |arguments| {
        run(kernel, options, arguments)
    })
}

fn run(kernel: &Selection, options: &Options, arguments: &[Argument; 2]) -> Result<(), Error> {
    OP.check(arguments)?;
    let dtypes = arguments
        .each_ref()
        .map(|argument| argument.data_in(arguments).dtype);
    schedule::run(
        &Stages::only(OP.code(kernel, &dtypes, options)?),
        OP.names,
        options,
        arguments,
    )
}
