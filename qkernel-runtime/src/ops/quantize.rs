//! `quantize_linear`. The usual combinations have a loop each, and the rest share a few that run between conversions.

use alloc::string::ToString;

use super::cast::__qkernel_convert;
use super::forms::{Accepts, DTypes, Op, code_if_declared, known};
use super::limit::Limit;
use super::rounding::{self, rounding_kernel};
use crate::abi::routine::Routine as Code;
use crate::kernel::call::Selection;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::operand::{Input, Output};
use crate::ops::shim::{self as schedule, Stages, widening};
use crate::{Clamp, DType, Error, Options, Scaling, qkernel};

#[qkernel(
    crate = crate,
    output = [u8, i8, u16, i16, u4, i4, u2, i2, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1],
    clamp = [saturate, wrap],
)]
fn in_f32(x: f32) -> Quantized<Output> {
    x
}

#[qkernel(crate = crate, output = [u8, i8], round = [nearest_even, nearest_away], scaling = [divide, reciprocal])]
fn in_f32_to_bytes(x: f32) -> Quantized<Output> {
    x
}

#[qkernel(crate = crate, output = i8, clamp = -127..=127)]
fn in_f32_symmetric(x: f32) -> Quantized<Output> {
    x
}

#[qkernel(crate = crate, input = [f16, bf16], output = [u8, i8, u4, i4])]
fn in_half(x: Input, scale: Param<Input>, zero_point: Param<Output>) -> Output {
    ((x / scale as Input) as Input).round_ties_even() as i16 + zero_point
}

/// Declares the kernels for any precision, for integer codes and for float ones, with one formula for the quotient.
macro_rules! general_kernels {
    ($integers:ident, $floats:ident, |$x:ident, $scale:ident| $quotient:block) => {
        rounding_kernel! {
            #[qkernel(types(Precision = [f32, f16, bf16]))]
            fn $integers($x: f32; $scale: Precision) -> i32 $quotient
        }

        #[qkernel(crate = crate, types(Precision = [f32, f16, bf16]))]
        fn $floats($x: f32, $scale: Param<Precision>) -> f32 $quotient
    };
}

general_kernels!(divided, quotient, |x, scale| {
    (x as Precision / scale as Precision) as Precision
});
general_kernels!(multiplied, product, |x, scale| {
    (x as Precision * (1.0 / scale as Precision) as Precision) as Precision
});

// Through `f32` it would round twice.
#[qkernel(crate = crate)]
fn integer_to_bf16(x: i32) -> f32 {
    x as bf16
}

const OP: Op = Op {
    name: "quantize_linear",
    names: &["x", "output"],
    forms: &[&[
        Accepts::plain(DTypes::REALS.and(&[DType::I32])),
        Accepts::plain(DTypes::CODES).scaled_by(DTypes::SCALES),
    ]],
};

/// ONNX's QuantizeLinear: `round(x / scale) + zero_point`, saturated. NaN gives the zero point.
///
/// `x` is `f32`, `f16`, `bf16` or `i32`. The codes are 2- to 16-bit integers, fp8 or `f4e2m1`. The scale is `f32`,
/// `f16`, `bf16` or `f8e8m0`, per tensor, axis or block. As in ONNX, the division is done in the scale's dtype (`f32`
/// for `f8e8m0`); [`quantize_linear_with_precision`] chooses another.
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
    quantize_linear_with(const { &Options::new() }, x, output)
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
    let (op, arguments) = (
        const { &Quantize::new(known![X, O], false) },
        [x.__argument(), output.__argument()?],
    );
    op.in_f32[1].run_short_or(options, arguments, |arguments| {
        op.run(options, None, arguments)
    })
}

/// [`quantize_linear_with`], where `x`, the scale, its reciprocal if used, and the quotient are each rounded to
/// `precision`: `f32`, `f16` or `bf16`.
///
/// # Errors
/// As for [`quantize_linear_with`], or for another precision.
#[inline]
pub fn quantize_linear_with_precision<X: Input<O::Element>, O: Output>(
    options: &Options<'_>,
    x: X,
    precision: DType,
    mut output: O,
) -> Result<(), Error> {
    const { &Quantize::new(known![X, O], true) }.run(
        options,
        Some(precision),
        &[x.__argument(), output.__argument()?],
    )
}

const fn default_precision(scale: DType) -> DType {
    if DTypes::REALS.contains(scale) {
        scale
    } else {
        DType::F32
    }
}

/// The code that one call can reach.
pub(super) struct Quantize {
    in_f32: [Selection; 3],
    in_half: Selection,
    /// By `Scaling`.
    to_integers: [Selection; 2],
    to_floats: [Selection; 2],
    /// From `i32` or `f32` to the codes.
    narrow: [Selection; 2],
    /// From `i32` to `f32`, and to `bf16` as `f32`.
    from_integer: [Selection; 2],
    limit: Option<Limit>,
}

impl Quantize {
    #[inline] // Otherwise this crate would compile it, and with it every loop that it names.
    pub(super) const fn new([x, output]: [Known; 2], any_precision: bool) -> Self {
        OP.require(&[x, output]);
        let precision = match output.scale {
            Some(Some(scale)) if !any_precision => Some(default_precision(scale)),
            _ => None,
        };
        let (codes, single) = (output.element, DTypes::F32.may_contain(precision));
        let (integers, floats) = match codes {
            Some(codes) => (codes.is_integer(), codes.is_float()),
            None => (true, true),
        };
        let from_integer = DTypes::of(&[DType::I32]).may_contain(x.element);
        Self {
            in_f32: [
                Selection::by_variables::<__qkernel_in_f32_to_bytes>(&[codes]).only_if(single),
                Selection::by_variables::<__qkernel_in_f32>(&[codes]).only_if(single),
                Selection::by_variables::<__qkernel_in_f32_symmetric>(&[codes]).only_if(single),
            ],
            in_half: Selection::by_variables::<__qkernel_in_half>(&[x.element, codes]),
            to_integers: [
                Selection::by_variables::<__qkernel_divided>(&[precision]).only_if(integers),
                Selection::by_variables::<__qkernel_multiplied>(&[precision]).only_if(integers),
            ],
            to_floats: [
                Selection::by_variables::<__qkernel_quotient>(&[precision]).only_if(floats),
                Selection::by_variables::<__qkernel_product>(&[precision]).only_if(floats),
            ],
            narrow: [
                Selection::by_variables::<__qkernel_narrow_integer>(&[codes]),
                Selection::by_variables::<__qkernel_narrow_float>(&[codes]),
            ],
            from_integer: [
                Selection::by_variables::<__qkernel_convert>(&[Some(DType::I32), Some(DType::F32)])
                    .only_if(from_integer),
                Selection::by_variables::<__qkernel_integer_to_bf16>(&[]).only_if(from_integer),
            ],
            limit: Limit::new(codes, true),
        }
    }

    pub(super) fn run(
        &self,
        options: &Options,
        precision: Option<DType>,
        arguments: &[Argument; 2],
    ) -> Result<(), Error> {
        OP.check(arguments)?;
        let ((x, _), (codes, scale)) = (
            arguments[0].dtypes(arguments),
            arguments[1].dtypes(arguments),
        );
        let precision = precision
            .or(scale.map(default_precision))
            .unwrap_or(DType::F32);
        if !DTypes::REALS.contains(precision) {
            let (value, expected) = (precision.to_string(), DTypes::REALS.names());
            return Err(Error::InvalidValue {
                operand: "precision",
                value,
                expected,
            });
        }
        let before = match x {
            DType::I32 => Some(first_code(
                &self.from_integer[usize::from(precision == DType::Bf16)],
                &[x, DType::F32],
            )),
            _ => widening(x),
        };
        let direct = |options: &Options| match precision {
            DType::F32 => {
                let main = self
                    .in_f32
                    .iter()
                    .find_map(|kernel| code_if_declared(kernel, &[codes], options));
                main.map(|main| Stages {
                    before,
                    ..Stages::only(main)
                })
            }
            _ if x == precision && scale == Some(x) => {
                code_if_declared(&self.in_half, &[x, codes], options).map(Stages::only)
            }
            _ => None,
        };
        // Named even if it is the default, or the symmetric kernel would take it for its own.
        let options = &options.clamp(options.clamp.unwrap_or_default());
        if let Some(stages) = direct(options) {
            return schedule::run(&stages, OP.names, options, arguments);
        }
        Limit::around(&self.limit, options, arguments, |options| {
            if let Some(stages) = direct(options) {
                return schedule::run(&stages, OP.names, options, arguments);
            }
            let scaling = usize::from(options.scaling == Some(Scaling::Reciprocal));
            if codes.is_integer() {
                let (main, after) = (
                    first_code(&self.to_integers[scaling], &[precision]),
                    Some(first_code(&self.narrow[0], &[codes])),
                );
                return rounding::run(
                    &Stages {
                        before,
                        main,
                        after,
                    },
                    OP.names,
                    options,
                    arguments,
                );
            }
            let clamp = Options::new().clamp(options.clamp.unwrap_or(Clamp::Saturate));
            let (main, after) = (
                first_code(&self.to_floats[scaling], &[precision]),
                Some(OP.code(&self.narrow[1], &[codes], &clamp)?),
            );
            schedule::run(
                &Stages {
                    before,
                    main,
                    after,
                },
                OP.names,
                options,
                arguments,
            )
        })
    }
}

#[qkernel(crate = crate, output = [u8, i8, u16, i16, u4, i4, u2, i2])]
fn narrow_integer(x: i32) -> Output {
    x
}

#[qkernel(crate = crate, output = [f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1], clamp = [saturate, wrap])]
fn narrow_float(x: f32) -> Output {
    x
}

fn first_code(kernel: &Selection, dtypes: &[DType]) -> &'static Code {
    kernel
        .for_dtypes(dtypes)
        .expect("the kernels cover the op's forms")[0]
}
