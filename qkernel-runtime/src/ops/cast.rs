//! `cast`. A narrow input is first widened to 32 bits, which is exact, so a few loops serve every pair of dtypes.

use super::dequantize::__qkernel_dequantize;
use super::forms::{Accepts, DTypes, Op, known};
use super::limit::Limit;
use crate::kernel::call::Selection;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::operand::{Input, Output};
use crate::ops::shim::{self as schedule, Stages, widened, widening};
use crate::{Clamp, DType, Error, Options, Round, qkernel};

#[qkernel(
    crate = crate,
    input = [f32, i32, u32, f64, i64, u64],
    output = [
        bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64, u4, i4, u2, i2,
        f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1,
    ],
    round = [nearest_even, nearest_away, toward_zero, down, up],
    clamp = [saturate, wrap],
)]
pub(super) fn convert(x: Input) -> Output {
    x
}

#[qkernel(crate = crate, input = [u8, i8, u16, i16])]
fn small_integer_to_f32(x: Input) -> f32 {
    x
}

const OP: Op = Op {
    name: "cast",
    names: &["x", "output"],
    forms: &[
        &[
            Accepts::plain(DTypes::ALL),
            Accepts::plain(DTypes::ALL.without(DType::F8E8M0)),
        ],
        &[
            Accepts::plain(DTypes::BYTES).scaled_by(DTypes::F32),
            Accepts::plain(DTypes::of(&[
                DType::F32,
                DType::F16,
                DType::I32,
                DType::U32,
            ])),
        ],
    ],
};

/// Converts any dtype to any but `f8e8m0`, with one rounding. Also converts quantised `u8` or `i8`, with an `f32`
/// scale, to `f32`, `f16`, `i32` or `u32`.
///
/// Libraries disagree on casts, so the caller names the policies. `round` applies from floats to integers, and `clamp`
/// to integer and fp8 outputs. They replace those in any options.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let mut out = [0_u8; 3];
/// ops::cast(&[1.9_f32, -4.0, 300.0], Round::TowardZero, Clamp::Saturate, &mut out)?;
/// assert_eq!(out, [1, 0, 255]);
/// ops::cast(&[1_i32, -4, 300], Round::TowardZero, Clamp::Wrap, &mut out)?;
/// assert_eq!(out, [1, 252, 44]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the operands' dtypes, shapes or params do not fit. Nothing is written then.
#[inline]
pub fn cast<X: Input<O::Element>, O: Output>(
    x: X,
    round: Round,
    clamp: Clamp,
    output: O,
) -> Result<(), Error> {
    cast_with(const { &Options::new() }, x, round, clamp, output)
}

/// [`cast`] with [`Options`].
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn cast_with<X: Input<O::Element>, O: Output>(
    options: &Options<'_>,
    x: X,
    round: Round,
    clamp: Clamp,
    mut output: O,
) -> Result<(), Error> {
    const { &Cast::new(known![X, O]) }.run(
        &options.round(round).clamp(clamp),
        &[x.__argument(), output.__argument()?],
    )
}

/// The code that one call can reach.
struct Cast {
    convert: Selection,
    to_f32: Selection,
    /// From `u8` and from `i8`.
    dequantize: [Selection; 2],
    limit: Option<Limit>,
}

impl Cast {
    #[inline] // Otherwise this crate would compile it, and with it every loop that it names.
    const fn new([x, output]: [Known; 2]) -> Self {
        OP.require(&[x, output]);
        let quantized = x.scale.is_some();
        let wide = match x.element {
            _ if quantized => Some(DType::F32),
            Some(dtype) => Some(widened(dtype)),
            None => None,
        };
        let to_f32 = !quantized && DTypes::F32.may_contain(output.element);
        Self {
            convert: Selection::by_variables::<__qkernel_convert>(&[wide, output.element]),
            to_f32: Selection::by_variables::<__qkernel_small_integer_to_f32>(&[x.element])
                .only_if(to_f32),
            dequantize: [
                Selection::by_variables::<__qkernel_dequantize>(&[
                    Some(DType::U8),
                    Some(DType::F32),
                ])
                .only_if(quantized),
                Selection::by_variables::<__qkernel_dequantize>(&[
                    Some(DType::I8),
                    Some(DType::F32),
                ])
                .only_if(quantized),
            ],
            limit: Limit::new(output.element, true),
        }
    }

    fn run(&self, options: &Options, arguments: &[Argument; 2]) -> Result<(), Error> {
        OP.check(arguments)?;
        let [from, to] = arguments
            .each_ref()
            .map(|argument| argument.data_in(arguments).dtype);
        let dequantize = self
            .dequantize
            .iter()
            .find_map(|kernel| kernel.for_dtypes(&[from, DType::F32]));
        Limit::around(&self.limit, options, arguments, |options| {
            let wide = if dequantize.is_some() {
                DType::F32
            } else {
                widened(from)
            };
            let convert = OP.code(&self.convert, &[wide, to], options)?;
            let stages = match (dequantize, self.to_f32.for_dtypes(&[from]), widening(from)) {
                (Some(code), ..) => Stages {
                    after: (to != wide).then_some(convert),
                    ..Stages::only(code[0])
                },
                (_, Some(code), _) if to == DType::F32 => Stages::only(code[0]),
                (.., Some(widen)) if to == wide => Stages::only(widen),
                (.., before) => Stages {
                    before,
                    ..Stages::only(convert)
                },
            };
            schedule::run(&stages, OP.names, options, arguments)
        })
    }
}
