//! The natural logarithm, from `x = 2^n (1 + f)`.

use core::f32::consts::{FRAC_1_SQRT_2, LN_2};

use super::blocks::{FRACTION_BITS, not_positive_normal, polynomial, rarely, splat};
use super::coefficients::LN;
use crate::simd::Lanes;

/// One unit of the exponent field.
const EXPONENT_UNIT: u32 = 1 << FRACTION_BITS;

/// The natural logarithm, within 1 step.
#[inline(always)]
pub fn ln_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    let (exponent, mantissa) = if lanes.any(not_positive_normal(lanes, x)) {
        rarely();
        split_any(lanes, x)
    } else {
        split_normal(lanes, x)
    };
    let f = lanes.sub_f32(mantissa, splat(lanes, 1.0));
    let f2 = lanes.mul_f32(f, f);

    // Pairs of terms shorten the chain of dependent operations, at no cost since `f2` is needed anyway.
    let sum = polynomial(lanes, f, [LN[5], LN[6], LN[7]]);
    let sum = lanes.mul_add_f32(sum, f2, polynomial(lanes, f, [LN[3], LN[4]]));
    let sum = lanes.mul_add_f32(sum, f2, polynomial(lanes, f, [LN[1], LN[2]]));
    let sum = lanes.mul_add_f32(sum, f, splat(lanes, LN[0]));
    let ln_mantissa = lanes.mul_add_f32(sum, f2, f);
    lanes.mul_add_f32(
        exponent,
        splat(lanes, LN_2 / EXPONENT_UNIT as f32),
        ln_mantissa,
    )
}

/// `n * EXPONENT_UNIT` as a float, and `1 + f`, which is within a factor of sqrt(2) of 1 whatever the bits of `x`.
#[inline(always)]
fn split_normal<L: Lanes>(lanes: L, x: L::Reg) -> (L::Reg, L::Reg) {
    let exponent = lanes.and(
        lanes.sub_32(x, splat(lanes, FRAC_1_SQRT_2)),
        lanes.splat_32(!(EXPONENT_UNIT - 1)),
    );
    (lanes.i32_to_f32(exponent), lanes.sub_32(x, exponent))
}

/// As `split_normal`, for every input. An infinite or NaN result is returned as the exponent, which carries it through.
#[inline(always)]
fn split_any<L: Lanes>(lanes: L, x: L::Reg) -> (L::Reg, L::Reg) {
    // A denormal is its bits, as an integer, times 2^-149.
    let denormal = lanes.lt_i32(x, splat(lanes, f32::MIN_POSITIVE));
    let rescaled = lanes.sub_32(lanes.i32_to_f32(x), lanes.splat_32(126 * EXPONENT_UNIT));
    let (exponent, mantissa) = split_normal(lanes, lanes.select_32(denormal, rescaled, x));
    let exponent = lanes.sub_f32(
        exponent,
        lanes.and(denormal, splat(lanes, (23 * EXPONENT_UNIT) as f32)),
    );

    let zero = splat(lanes, 0.0);
    let exponent = lanes.select_32(lanes.lt_f32(x, splat(lanes, f32::INFINITY)), exponent, x);
    let exponent = lanes.select_32(
        lanes.eq_f32(x, zero),
        splat(lanes, f32::NEG_INFINITY),
        exponent,
    );
    (
        lanes.select_32(lanes.lt_f32(x, zero), splat(lanes, f32::NAN), exponent),
        mantissa,
    )
}
