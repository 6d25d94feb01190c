//! `powf`, as `2^(y log2 |x|)`.
//!
//! The product's absolute error is the result's relative one, so the product is never rounded. Its
//! large terms cancel against the result's exponent inside a fused operation.

use core::f32::consts::LOG2_E;

use super::blocks::{SIGN_BIT, abs, polynomial, scale_add, sign_bit, splat};
use super::coefficients::{
    EXP2, LOG2, LOG2_OFFSETS, LOG2_RECIPROCALS, POWER, POWER_OFFSET_RESTS, POWER_OFFSETS,
    POWER_RECIPROCALS,
};
use super::exponential::{Exponent, NORMAL_LIMIT, OVERFLOW, UNDERFLOW};
use super::logarithm::Parts;
use crate::simd::{Lanes, rarely};

/// Up to this magnitude of `y`, the rounding errors of a plain logarithm cost under one step.
const SMALL_EXPONENT: f32 = 4.0;

/// The leading bits of ln 2: so few that a product with an exponent is exact.
const LN_2_HIGH: f32 = POWER_OFFSETS[7];
const LN_2_LOW: f32 = POWER_OFFSET_RESTS[7];

/// `x^y`, within 2 steps.
#[inline(always)]
pub fn powf_f32<L: Lanes>(lanes: L, x: L::Reg, y: L::Reg) -> L::Reg {
    let parts = Parts::of(lanes, abs(lanes, x));
    let r = parts.reduced(lanes, &LOG2_RECIPROCALS);
    // The offsets are so short that this sum is exact.
    let coarse = lanes.add_f32(parts.exponent, parts.entry(lanes, &LOG2_OFFSETS));
    let fine = lanes.mul_f32(polynomial(lanes, r, LOG2), r);

    let n = Exponent::nearest(lanes, y, lanes.add_f32(coarse, fine));
    let minus_n = lanes.xor(n.value, lanes.splat_32(SIGN_BIT));
    let mut rest = lanes.mul_add_f32(y, fine, lanes.mul_add_f32(y, coarse, minus_n));
    if lanes.any_beyond_f32(y, SMALL_EXPONENT) {
        rarely();
        let is_large = lanes.lt_f32(splat(lanes, SMALL_EXPONENT), abs(lanes, y));
        rest = lanes.select_32(is_large, precise_rest(lanes, parts, y, n.value), rest);
    }
    let excess = polynomial(lanes, rest, EXP2);

    // Read as unsigned integers, NaN and a set sign are both above the limit.
    let unusual = lanes.or(abs(lanes, n.value), sign_bit(lanes, x));
    if lanes.any_above_u32(unusual, (NORMAL_LIMIT * LOG2_E).to_bits()) {
        rarely();
        return with_special_values(lanes, x, y, saturating_power(lanes, n, excess));
    }
    n.normal_power(lanes, excess)
}

/// `y log2 x - n`, for any size of `y`.
#[inline(always)]
fn precise_rest<L: Lanes>(lanes: L, x: Parts<L>, y: L::Reg, n: L::Reg) -> L::Reg {
    let (high, low) = long_ln(lanes, x);
    let rest = lanes.mul_add_f32(y, high, lanes.mul_f32(n, splat(lanes, -LN_2_HIGH)));
    let rest = lanes.mul_add_f32(y, low, rest);
    let rest = scale_add(lanes, n, -LN_2_LOW, rest);
    lanes.mul_f32(rest, splat(lanes, LOG2_E))
}

/// `ln x` as a sum of two floats, good to about 31 bits.
///
/// The table's reciprocals are so short that `r` is exact, and its offsets so short that `coarse`
/// is. Only `r - r^2 / 2` is then large enough to need its rounding errors kept.
#[inline(always)]
fn long_ln<L: Lanes>(lanes: L, parts: Parts<L>) -> (L::Reg, L::Reg) {
    let r = parts.reduced(lanes, &POWER_RECIPROCALS);
    let coarse = parts.coarse(lanes, LN_2_HIGH, &POWER_OFFSETS);
    let coarse_rest = parts.coarse(lanes, LN_2_LOW, &POWER_OFFSET_RESTS);

    let slope = lanes.mul_f32(r, splat(lanes, -0.5));
    let fine = lanes.mul_add_f32(slope, r, r);
    let high = lanes.add_f32(coarse, fine);
    // `coarse` is 0 or the larger term, so this is exactly the part of `fine` that the sum kept.
    let kept = lanes.sub_f32(high, coarse);
    let fine_rest = lanes.mul_add_f32(slope, r, lanes.sub_f32(r, kept));

    let cubic = lanes.mul_f32(lanes.mul_f32(slope, r), r);
    let rests = lanes.add_f32(coarse_rest, fine_rest);
    let low = lanes.mul_add_f32(cubic, polynomial(lanes, r, POWER), rests);
    (high, low)
}

/// `2^n (1 + excess)`, for any `n`. Where that is out of range, `excess` means nothing.
#[inline(always)]
fn saturating_power<L: Lanes>(lanes: L, n: Exponent<L>, excess: L::Reg) -> L::Reg {
    let overflows = lanes.lt_f32(splat(lanes, OVERFLOW * LOG2_E), n.value);
    let underflows = lanes.lt_f32(n.value, splat(lanes, UNDERFLOW * LOG2_E));
    let is_outside = lanes.or(overflows, underflows);
    let power = n.cleared(lanes, is_outside).any_power(lanes, excess);
    let limit = lanes.and(overflows, splat(lanes, f32::INFINITY));
    lanes.select_32(is_outside, limit, power)
}

/// Turns `|x|^y` into `x^y`, by the rules of C99.
#[inline(always)]
fn with_special_values<L: Lanes>(lanes: L, x: L::Reg, y: L::Reg, magnitude: L::Reg) -> L::Reg {
    let is_whole = lanes.eq_f32(lanes.trunc_f32(y), y);
    let half = lanes.mul_f32(y, splat(lanes, 0.5));
    let is_odd = lanes.and_not(is_whole, lanes.eq_f32(lanes.trunc_f32(half), half));

    // These are 1 although `y log2 |x|` may be NaN.
    let zero = splat(lanes, 0.0);
    let one = splat(lanes, 1.0);
    let is_trivial = lanes.or(lanes.eq_f32(y, zero), lanes.eq_f32(x, one));
    let alternates = lanes.and(lanes.eq_f32(x, splat(lanes, -1.0)), is_whole);
    let magnitude = lanes.select_32(lanes.or(is_trivial, alternates), one, magnitude);

    let is_finite = lanes.lt_f32(splat(lanes, f32::NEG_INFINITY), x);
    let is_complex = lanes.and_not(lanes.and(lanes.lt_f32(x, zero), is_finite), is_whole);
    let signed = lanes.or(magnitude, lanes.and(sign_bit(lanes, x), is_odd));
    // A set mask is a NaN.
    lanes.or(signed, is_complex)
}
