//! `requantize`.

use super::forms::{Accepts, DTypes, Op, known};
use super::rounding::{self, rounding_kernel};
use crate::kernel::call::Selection;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::operand::{Input, Output};
use crate::ops::shim::{self as schedule, Stages, widening};
use crate::{DType, Error, Options, Round, qkernel};

#[qkernel(crate = crate, input = [u8, i8, u16, i16, i32], output = [u8, i8, u16, i16])]
fn to_nearest(x: Quantized<Input>) -> Quantized<Output> {
    x
}

// 16-bit codes are widened to `i32` first. 8-bit ones have loops of their own, since those can become tables.
rounding_kernel! {
    #[qkernel(input = [u8, i8, i32], output = [u8, i8, u16, i16])]
    fn any_rounding(x: Quantized<Input>; scale: f32) -> Output { x / scale }
}

const TARGETS: DTypes = DTypes::BYTES.and(&[DType::U16, DType::I16]);
const OP: Op = Op {
    name: "requantize",
    names: &["x", "output"],
    forms: &[&[
        Accepts::plain(TARGETS.and(&[DType::I32])).scaled_by(DTypes::F32),
        Accepts::plain(TARGETS).scaled_by(DTypes::F32),
    ]],
};

/// Dequantises `x` to `f32` and quantises that to the output's params, in one pass.
///
/// `x` is quantised `u8`, `i8`, `u16`, `i16` or `i32`, and the output any of those but `i32`. Scales are `f32`.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let mut out = [0_i8; 3];
/// ops::requantize(Quantized::new(&[0_u8, 128, 255], 1.0_f32, 128_u8), Quantized::symmetric(&mut out, 2.0_f32))?;
/// assert_eq!(out, [-64, 0, 64]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the operands' dtypes, shapes or params do not fit. Nothing is written then.
#[inline]
pub fn requantize<X: Input<O::Element>, O: Output>(x: X, output: O) -> Result<(), Error> {
    requantize_with(const { &Options::new() }, x, output)
}

/// [`requantize`] with [`Options`], which may hold any `round`.
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn requantize_with<X: Input<O::Element>, O: Output>(
    options: &Options<'_>,
    x: X,
    mut output: O,
) -> Result<(), Error> {
    let (op, arguments) = (
        const { &Requantize::new(known![X, O]) },
        [x.__argument(), output.__argument()?],
    );
    op.to_nearest
        .run_short_or(options, arguments, |arguments| op.run(options, arguments))
}

/// The code that one call can reach.
pub(super) struct Requantize {
    to_nearest: Selection,
    any_rounding: Selection,
}

const fn loop_input(dtype: DType) -> DType {
    if dtype.bits() == 16 {
        DType::I32
    } else {
        dtype
    }
}

impl Requantize {
    #[inline] // Otherwise this crate would compile it, and with it every loop that it names.
    pub(super) const fn new([x, output]: [Known; 2]) -> Self {
        OP.require(&[x, output]);
        let staged = if let Some(dtype) = x.element {
            Some(loop_input(dtype))
        } else {
            None
        };
        Self {
            to_nearest: Selection::by_variables::<__qkernel_to_nearest>(&[
                x.element,
                output.element,
            ]),
            any_rounding: Selection::by_variables::<__qkernel_any_rounding>(&[
                staged,
                output.element,
            ]),
        }
    }

    pub(super) fn run(&self, options: &Options, arguments: &[Argument; 2]) -> Result<(), Error> {
        OP.check(arguments)?;
        let [from, to] = arguments
            .each_ref()
            .map(|argument| argument.data_in(arguments).dtype);
        if matches!(options.round, None | Some(Round::NearestEven)) {
            return schedule::run(
                &Stages::only(OP.code(&self.to_nearest, &[from, to], options)?),
                OP.names,
                options,
                arguments,
            );
        }
        let main = OP.code(
            &self.any_rounding,
            &[loop_input(from), to],
            &Options {
                round: None,
                ..*options
            },
        )?;
        let before = widening(from).filter(|_| loop_input(from) != from);
        rounding::run(
            &Stages {
                before,
                ..Stages::only(main)
            },
            OP.names,
            options,
            arguments,
        )
    }
}
