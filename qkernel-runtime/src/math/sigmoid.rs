//! `sigmoid` and `tanh`, each one division of terms that come from an exponential.

use core::f32::consts::{LN_2, LOG2_E};

use super::blocks::{
    DENORMAL_SHIFT, EXPONENT_BIAS, FRACTION_BITS, LN_2_REST, ROUNDER, abs, clamp,
    from_least_denormals, polynomial, scale_add, sign_bit, splat, square,
};
use super::coefficients::{SIGMOID, TANH};
use super::exponential::{NORMAL_LIMIT, UNDERFLOW};
use crate::simd::{Lanes, rarely};

/// `1 / (1 + e^-x)`, within 3 steps.
///
/// With `x = -(n ln 2 + r)` for a whole `n`, the denominator is `2^n e^r + 1`.
#[inline(always)]
pub fn sigmoid_f32<L: Lanes>(lanes: L, mut x: L::Reg) -> L::Reg {
    /// Shifted into the exponent field, the low bits of a sum with this are a power of two.
    const BIASING_ROUNDER: f32 = ROUNDER + EXPONENT_BIAS as f32;
    /// `e^r`, as a polynomial in `-r`.
    const EXP_OF_NEGATED: [f32; 6] = {
        let [c1, c2, c3, c4, c5] = SIGMOID;
        [1.0, -c1, c2, -c3, c4, -c5]
    };
    /// Here the result is between 2^-126 and 2^-125, so either way of computing it serves.
    const SMALL: f32 = -87.0;

    let is_extreme = lanes.any_beyond_f32(x, NORMAL_LIMIT);
    if is_extreme {
        rarely();
        x = clamp(lanes, x, UNDERFLOW, NORMAL_LIMIT);
    }
    let rounder = splat(lanes, BIASING_ROUNDER);
    let rounded = scale_add(lanes, x, -LOG2_E, rounder);
    let n = lanes.sub_f32(rounded, rounder);
    let minus_r = scale_add(lanes, n, LN_2, x);
    let minus_r = scale_add(lanes, n, LN_2_REST, minus_r);
    let exp_r = polynomial(lanes, minus_r, EXP_OF_NEGATED);

    let one = splat(lanes, 1.0);
    if is_extreme {
        rarely();
        // A small result is counted in least denormals. Its denominator's 1 is lost in rounding.
        let is_small = lanes.lt_f32(x, splat(lanes, SMALL));
        let lowered = lanes.sub_32(rounded, lanes.and(is_small, lanes.splat_32(DENORMAL_SHIFT)));
        let power = lanes.shl_32(lowered, FRACTION_BITS);
        let denominator = lanes.mul_add_f32(exp_r, power, lanes.and_not(one, is_small));
        let quotient = lanes.div_f32(one, denominator);
        return lanes.select_32(is_small, from_least_denormals(lanes, quotient), quotient);
    }
    let power = lanes.shl_32(rounded, FRACTION_BITS);
    lanes.div_f32(one, lanes.mul_add_f32(exp_r, power, one))
}

/// The hyperbolic tangent, within 3 steps.
///
/// With `|x| = n ln 2 / 2 + r`, `u = 2^-n` and `a = r / tanh(r) - r`, the addition theorem gives
/// `tanh |x| = t / (t + u a)`, where `t = r + a (1 - u) / 2`. Nothing cancels near 0, so one
/// formula serves all inputs.
#[inline(always)]
pub fn tanh_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    /// Shifted into the exponent field, the low bits of a sum with this are a negative power of
    /// two.
    const NEGATING_ROUNDER: f32 = ROUNDER + (256 + EXPONENT_BIAS) as f32;

    // Beyond this the result is 1.
    let magnitude = lanes.lesser_f32(splat(lanes, 10.0), abs(lanes, x));
    let rounder = splat(lanes, NEGATING_ROUNDER);
    let rounded = scale_add(lanes, magnitude, -2.0 * LOG2_E, rounder);
    let minus_n = lanes.sub_f32(rounded, rounder);
    let minus_u = lanes.shl_32(rounded, FRACTION_BITS);
    // The error of `LN_2` grows with `n`, but the slope of tanh falls faster.
    let r = scale_add(lanes, minus_n, LN_2 / 2.0, magnitude);
    let r2 = square(lanes, r);
    let r_less_one = lanes.sub_f32(r, splat(lanes, 1.0));
    let minus_a = lanes.mul_add_f32(polynomial(lanes, r2, TANH), r2, r_less_one);
    let t = lanes.mul_add_f32(polynomial(lanes, minus_u, [-0.5, -0.5]), minus_a, r);
    let quotient = lanes.div_f32(t, lanes.mul_add_f32(minus_u, minus_a, t));
    lanes.or(quotient, sign_bit(lanes, x))
}
