//! `powf`, as `e^(y ln |x|)`.
//!
//! The product may be as large as 104, and its absolute error is the result's relative one. So the
//! logarithm is carried as a sum of two floats, good to about 31 bits.

use core::f32::consts::LOG2_E;

use super::blocks::{abs, polynomial, rarely, scale_add, sign_bit, splat};
use super::coefficients::{EXP, POWER, POWER_OFFSET_RESTS, POWER_OFFSETS, POWER_RECIPROCALS};
use super::exponential::{Exponent, NORMAL_LIMIT, OVERFLOW, UNDERFLOW};
use super::logarithm::Parts;
use crate::simd::Lanes;

/// The leading bits of ln 2: so few that a product with an exponent is exact.
const LN_2_HIGH: f32 = POWER_OFFSETS[7];
const LN_2_LOW: f32 = POWER_OFFSET_RESTS[7];

/// `x^y`, within 2 steps.
#[inline(always)]
pub fn powf_f32<L: Lanes>(lanes: L, x: L::Reg, y: L::Reg) -> L::Reg {
    let (high, low) = long_ln(lanes, abs(lanes, x));
    let logarithm = lanes.add_f32(high, low);
    let product = lanes.mul_f32(y, logarithm);

    // The large terms cancel inside one fused operation, before anything is rounded.
    let n = Exponent::nearest(lanes, product, LOG2_E);
    let r = lanes.mul_add_f32(y, high, lanes.mul_f32(n.value, splat(lanes, -LN_2_HIGH)));
    let r = lanes.mul_add_f32(y, low, r);
    let r = scale_add(lanes, n.value, -LN_2_LOW, r);
    let excess = polynomial(lanes, r, EXP);

    // Read as unsigned integers, NaN and a set sign are both above the limit.
    let unusual = lanes.or(abs(lanes, product), sign_bit(lanes, x));
    if lanes.any_above_u32(unusual, NORMAL_LIMIT.to_bits()) {
        rarely();
        // Where `high` is infinite, `low` is NaN.
        let logarithm = lanes.select_32(lanes.eq_f32(low, low), logarithm, high);
        let magnitude = any_power(lanes, lanes.mul_f32(y, logarithm), n, excess);
        return with_special_values(lanes, x, y, magnitude);
    }
    n.normal_power(lanes, excess)
}

/// `ln x` as a sum of two floats, the second far smaller.
///
/// The table's reciprocals are so short that `r` is exact, and its offsets so short that `coarse`
/// is. Only `r - r^2 / 2` is then large enough to need its rounding errors kept.
#[inline(always)]
fn long_ln<L: Lanes>(lanes: L, x: L::Reg) -> (L::Reg, L::Reg) {
    let parts = Parts::of(lanes, x);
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

/// `e^product`, for any product. Where that is out of range, `n` and `excess` mean nothing.
#[inline(always)]
fn any_power<L: Lanes>(lanes: L, product: L::Reg, n: Exponent<L>, excess: L::Reg) -> L::Reg {
    let overflows = lanes.lt_f32(splat(lanes, OVERFLOW), product);
    let underflows = lanes.lt_f32(product, splat(lanes, UNDERFLOW));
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

    // These are 1 although their product is NaN.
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
