//! `rsqrt` and `hypot`.

use super::blocks::{
    EXPONENT_FIELD, SIGN_BIT, abs, any_not_positive_normal, not_positive_normal, polynomial,
    reciprocal_of_power, splat,
};
use super::coefficients::{RSQRT_OFFSET, RSQRT_SEED};
use crate::simd::{Lanes, rarely};

/// `1 / sqrt(x)`, within 2 steps, by refining a guess made from the bits.
#[inline(always)]
pub fn rsqrt_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    // Halving the bits halves the logarithm. The guess is negative and about 2^(-1/3) of the root,
    // which spares Newton's step its negation and its factor of a half.
    let guess = lanes.sub_32(lanes.splat_32(RSQRT_SEED | SIGN_BIT), lanes.shr_u32(x, 1));
    let factor = lanes.mul_add_f32(lanes.mul_f32(x, guess), guess, splat(lanes, -RSQRT_OFFSET));
    let y = lanes.mul_f32(guess, factor);

    // With `x y^2 = 1 + e`, the root is `y (1 - e / 2 + 3 e^2 / 8 - ...)`.
    let e = lanes.mul_add_f32(lanes.mul_f32(x, y), y, splat(lanes, -1.0));
    let root = lanes.mul_add_f32(lanes.mul_f32(y, e), polynomial(lanes, e, [-0.5, 0.375]), y);

    if any_not_positive_normal(lanes, x) {
        rarely();
        let by_division = lanes.div_f32(splat(lanes, 1.0), lanes.sqrt_f32(x));
        return lanes.select_32(not_positive_normal(lanes, x), by_division, root);
    }
    root
}

/// For an `x` that is an `f16`, a value that rounds to the same `f16` as [`rsqrt_f32`] does.
///
/// The root of every `f16` is over 2^-21.5 of itself from a tie. Both formulas come closer than
/// that, from any estimate within its bound, so both round as the root does.
#[inline(always)]
pub fn half_rsqrt_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    if !L::ESTIMATES_RSQRT {
        return rsqrt_f32(lanes, x);
    }
    refine_rsqrt(lanes, x, lanes.rsqrt_estimate_f32(x))
}

/// One step of Newton's method from the estimate `y`.
///
/// In units of 2^-24, it falls short by up to 3.4, and its roundings add 2.5 either way. Raising it
/// by 2 keeps the sum within 4.5, where an `f16` allows 5.6.
#[inline(always)]
pub(super) fn refine_rsqrt<L: Lanes>(lanes: L, x: L::Reg, y: L::Reg) -> L::Reg {
    let e = lanes.mul_add_f32(lanes.mul_f32(x, y), y, splat(lanes, -1.0));
    // Zero and infinity leave a NaN here, and their estimates need no correction.
    let e = lanes.lesser_f32(e, splat(lanes, 1.0));
    lanes.mul_f32(y, polynomial(lanes, e, [1.0 + f32::EPSILON, -0.5]))
}

/// `sqrt(x^2 + y^2)`, within 2 steps.
///
/// A power of two brings the longer side near 1, so no square overflows, and one that underflows
/// is too small to matter.
#[inline(always)]
pub fn hypot_f32<L: Lanes>(lanes: L, x: L::Reg, y: L::Reg) -> L::Reg {
    let width = abs(lanes, x);
    let height = abs(lanes, y);
    // As integers, magnitudes keep their order and NaN is the greatest.
    let short = lanes.min_u32(width, height);
    let long = lanes.max_u32(width, height);

    // Both the unit and its reciprocal must be normal.
    let binade = lanes.and(long, lanes.splat_32(EXPONENT_FIELD));
    let unit = lanes.max_u32(binade, splat(lanes, f32::MIN_POSITIVE));
    let unit = lanes.min_u32(unit, splat(lanes, 1.0 / f32::MIN_POSITIVE));
    let per_unit = reciprocal_of_power(lanes, unit);
    let short_units = lanes.mul_f32(short, per_unit);
    let long_units = lanes.mul_f32(long, per_unit);
    let sum = lanes.mul_add_f32(
        long_units,
        long_units,
        lanes.mul_f32(short_units, short_units),
    );
    let length = lanes.mul_f32(lanes.sqrt_f32(sum), unit);

    // In C99, an infinite side outweighs a NaN.
    let is_infinite = lanes.eq_32(short, splat(lanes, f32::INFINITY));
    lanes.select_32(is_infinite, short, length)
}
