//! `requantize_fixed`.

use alloc::format;
use alloc::string::ToString;
use core::ops::RangeInclusive;

use super::forms::{Accepts, DTypes, Op};
use crate::dtype::Value;
use crate::kernel::call::Selection;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::operand::{Input, Output, Unquantized, Values};
use crate::ops::shim::{self as schedule, Stages};
use crate::tensor::Raw;
use crate::{DType, Error, Options, qkernel};

/// Which of LiteRT's two fixed-point formulas [`requantize_fixed`] uses. They can differ by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FixedRounding {
    /// `(x * m + 2^(30 - e)) >> (31 - e)`.
    Single,
    /// `(x * 2^max(e, 0) * m + 2^30) >> 31`, then divided by `2^max(-e, 0)` with ties away from zero.
    Double,
}

// The op has checked the multiplier and exponent. The `max` and `clamp` only tell the compiler their ranges.
#[qkernel(crate = crate, output = [u8, i8, i16])]
fn single(x: i32, multiplier: i32, exponent: i32, zero_point: Output) -> Output {
    let shift = 31 - exponent.clamp(-31, 30);
    ((x * multiplier.max(0) + (1 << (shift - 1))) >> shift) + zero_point
}

#[qkernel(crate = crate, output = [u8, i8, i16])]
fn double(x: i32, multiplier: i32, exponent: i32, zero_point: Output) -> Output {
    // Shifting right by less is the same as shifting left first, and stays within 64 bits.
    let (first, second) = (31 - exponent.clamp(0, 30), -exponent.clamp(-31, 0));
    let high = (x * multiplier.max(0) + (1 << (first - 1))) >> first;
    ((high + ((1 << second) >> 1) - (high < 0 && second > 0)) >> second) + zero_point
}

const I32: Accepts = Accepts::plain(DTypes::of(&[DType::I32]));

const fn form(dtype: DType) -> [Accepts; 5] {
    let codes = Accepts::plain(DTypes::of(&[dtype]));
    [I32, I32, I32, codes, codes]
}

const OP: Op = Op {
    name: "requantize_fixed",
    names: &["x", "multiplier", "exponent", "zero_point", "output"],
    forms: &[&form(DType::U8), &form(DType::I8), &form(DType::I16)],
};

/// LiteRT's integer rescale of `i32` accumulators: `x * multiplier * 2^(exponent - 31)`, rounded, plus the zero point,
/// saturated to `u8`, `i8` or `i16`.
///
/// The multiplier and exponent are `i32`, and the zero point has the output's dtype. All three broadcast as inputs do.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let (half, mut out) = (1_i32 << 30, [0_i8; 2]);
/// ops::requantize_fixed(&[40_i32, 4000], half, -1_i32, 3_i8, ops::FixedRounding::Single, &mut out)?;
/// assert_eq!(out, [13, 127]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If a multiplier is negative, an exponent is outside `-31..=30`, or the operands' dtypes or shapes do not fit.
/// Nothing is written then.
#[inline]
pub fn requantize_fixed<X: Input<O::Element>, M: Values, E: Values, Z: Values, O: Output>(
    x: X,
    multiplier: M,
    exponent: E,
    zero_point: Z,
    rounding: FixedRounding,
    output: O,
) -> Result<(), Error> {
    requantize_fixed_with(
        const { &Options::new() },
        x,
        multiplier,
        exponent,
        zero_point,
        rounding,
        output,
    )
}

/// [`requantize_fixed`] with [`Options`].
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn requantize_fixed_with<X: Input<O::Element>, M: Values, E: Values, Z: Values, O: Output>(
    options: &Options<'_>,
    x: X,
    multiplier: M,
    exponent: E,
    zero_point: Z,
    rounding: FixedRounding,
    mut output: O,
) -> Result<(), Error> {
    let [single, double] = const {
        let codes = Known::of::<O::Element, O::Scale>();
        OP.require(&[
            Known::of::<X::Element, X::Scale>(),
            Known::of::<M::Element, Unquantized>(),
            Known::of::<E::Element, Unquantized>(),
            Known::of::<Z::Element, Unquantized>(),
            codes,
        ]);
        &[
            Selection::by_variables::<__qkernel_single>(&[codes.element]),
            Selection::by_variables::<__qkernel_double>(&[codes.element]),
        ]
    };
    let [multiplier, exponent, zero_point] =
        [multiplier.__raw(), exponent.__raw(), zero_point.__raw()].map(Argument::plain);
    let kernel = if rounding == FixedRounding::Single {
        single
    } else {
        double
    };
    run(
        kernel,
        options,
        &[
            x.__argument(),
            multiplier,
            exponent,
            zero_point,
            output.__argument()?,
        ],
    )
}

fn run(kernel: &Selection, options: &Options, arguments: &[Argument; 5]) -> Result<(), Error> {
    OP.check(arguments)?;
    check_range(
        OP.names[1],
        arguments[1].data_in(arguments),
        0..=i32::MAX.into(),
    )?;
    check_range(OP.names[2], arguments[2].data_in(arguments), -31..=30)?;
    let code = OP.code(kernel, &[Argument::output(arguments).dtype], options)?;
    schedule::run(&Stages::only(code), OP.names, options, arguments)
}

fn check_range(
    operand: &'static str,
    values: &Raw,
    range: RangeInclusive<i128>,
) -> Result<(), Error> {
    let mut outside = None;
    values.for_each_stored_value(|value| match value {
        Value::Integer(value) if !range.contains(&value) => outside = outside.or(Some(value)),
        _ => {}
    });
    outside.map_or(Ok(()), |value| {
        Err(Error::InvalidValue {
            operand,
            value: value.to_string(),
            expected: format!("within {range:?}"),
        })
    })
}
