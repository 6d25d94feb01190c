//! `requantize_fixed`.

use alloc::format;
use alloc::string::ToString;
use core::ops::RangeInclusive;

use crate::dtype::{DType, Value};
use crate::error::Error;
use crate::operand::parts::Source;
use crate::operand::{Input, Output, Values};
use crate::options::Options;
use crate::{dispatch_with, qkernel};

/// Which of LiteRT's two fixed-point formulas [`requantize_fixed`] uses. They can differ by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FixedRounding {
    /// `(x * m + 2^(30 - e)) >> (31 - e)`.
    Single,
    /// `(x * 2^max(e, 0) * m + 2^30) >> 31`, then divided by `2^max(-e, 0)` with ties away from zero.
    Double,
}

// The op has checked the multiplier and exponent. The `max` and `clamp` only tell the compiler their
// ranges.
#[qkernel(crate = crate, output = [u8, i8, i16], clamp = any_range)]
fn single(x: i32, multiplier: i32, exponent: i32, zero_point: Output) -> Output {
    let shift = 31 - exponent.clamp(-31, 30);
    ((x * multiplier.max(0) + (1 << (shift - 1))) >> shift) + zero_point
}

#[qkernel(crate = crate, output = [u8, i8, i16], clamp = any_range)]
fn double(x: i32, multiplier: i32, exponent: i32, zero_point: Output) -> Output {
    // Shifting right by less is the same as shifting left first, and stays within 64 bits.
    let first = 31 - exponent.clamp(0, 30);
    let second = -exponent.clamp(-31, 0);
    let high = (x * multiplier.max(0) + (1 << (first - 1))) >> first;
    ((high + ((1 << second) >> 1) - (high < 0 && second > 0)) >> second) + zero_point
}

/// LiteRT's integer rescale of `i32` accumulators: `x * multiplier * 2^(exponent - 31)`, rounded,
/// plus the zero point, saturated to `u8`, `i8` or `i16`.
///
/// The multiplier and exponent are `i32`, and the zero point has the output's dtype. All three
/// broadcast as inputs do.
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
/// If a multiplier is negative, an exponent is outside `-31..=30`, or the operands' dtypes or shapes
/// do not fit. Nothing is written then.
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

/// [`requantize_fixed`] with [`Options`], which may hold a [`Clamp::Range`](crate::Clamp::Range).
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
    output: O,
) -> Result<(), Error> {
    check_range(
        "multiplier",
        Source::of_values(&multiplier),
        0..=i32::MAX.into(),
    )?;
    check_range("exponent", Source::of_values(&exponent), -31..=30)?;
    macro_rules! run {
        ($kernel:expr) => {
            dispatch_with!(
                "requantize_fixed",
                [$kernel],
                options,
                x,
                multiplier,
                exponent,
                zero_point,
                output
            )
        };
    }
    match rounding {
        FixedRounding::Single => run!(single_kernel()),
        FixedRounding::Double => run!(double_kernel()),
    }
}

/// Leaves another dtype than `i32` for the kernel to refuse.
fn check_range(
    operand: &'static str,
    values: Source,
    range: RangeInclusive<i128>,
) -> Result<(), Error> {
    let mut outside = None;
    values.for_each_stored_value(|value| match value {
        Value::Integer(value) if !range.contains(&value) => outside = outside.or(Some(value)),
        _ => {}
    });
    match outside {
        Some(value) if values.dtype() == DType::I32 => Err(Error::InvalidValue {
            operand,
            value: value.to_string(),
            expected: format!("within {range:?}"),
        }),
        _ => Ok(()),
    }
}
