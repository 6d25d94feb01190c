//! `exp`, and the functions built on the same reduction, `x = n ln 2 + r`.

use core::f32::consts::{LN_2, LOG2_E};

use super::blocks::{
    EXPONENT_BIAS, FRACTION_BITS, ROUNDER, SIGN_BIT, abs, clamp, polynomial, rarely, splat, square,
};
use super::coefficients::{EXP, SIGMOID, TANH};
use crate::simd::Lanes;

/// What rounding to `f32` drops from ln 2.
const LN_2_REST: f32 = (core::f64::consts::LN_2 - LN_2 as f64) as f32;

/// `e^x`, within 1 step.
#[inline(always)]
pub fn exp_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    /// Up to this magnitude, the result is normal.
    const NORMAL_LIMIT: f32 = 87.0;

    let rounded = lanes.mul_add_f32(x, splat(lanes, LOG2_E), splat(lanes, ROUNDER));
    let n = lanes.sub_f32(rounded, splat(lanes, ROUNDER));
    let r = lanes.mul_add_f32(n, splat(lanes, -LN_2), x);
    let r = lanes.mul_add_f32(n, splat(lanes, -LN_2_REST), r);
    let exp_r = polynomial(lanes, r, [1.0, 1.0, EXP[0], EXP[1], EXP[2], EXP[3], EXP[4]]);

    // Compared as integers, NaN is beyond the limit too.
    if lanes.any(lanes.lt_i32(splat(lanes, NORMAL_LIMIT), abs(lanes, x))) {
        rarely();
        return scale_extreme(
            lanes,
            x,
            exp_r,
            lanes.sub_32(rounded, splat(lanes, ROUNDER)),
        );
    }
    lanes.add_32(exp_r, lanes.shl_32(rounded, FRACTION_BITS))
}

/// `exp_r * 2^n` where that may overflow or underflow. It stays vector code because a masked softmax is full of
/// such lanes.
#[inline(always)]
fn scale_extreme<L: Lanes>(lanes: L, x: L::Reg, exp_r: L::Reg, n: L::Reg) -> L::Reg {
    // 2^n may not be an `f32`, but its two halves are, and only the second product rounds.
    let half = lanes.shr_i32(n, 1);
    let scaled = lanes.mul_f32(exp_r, power_of_two(lanes, half));
    let scaled = lanes.mul_f32(scaled, power_of_two(lanes, lanes.sub_32(n, half)));
    let scaled = lanes.and_not(scaled, lanes.lt_f32(x, splat(lanes, -104.0)));
    lanes.select_32(
        lanes.lt_f32(splat(lanes, 89.0), x),
        splat(lanes, f32::INFINITY),
        scaled,
    )
}

#[inline(always)]
fn power_of_two<L: Lanes>(lanes: L, n: L::Reg) -> L::Reg {
    lanes.shl_32(
        lanes.add_32(n, lanes.splat_32(EXPONENT_BIAS)),
        FRACTION_BITS,
    )
}

/// `1 / (1 + e^-x)`, within 3 steps.
#[inline(always)]
pub fn sigmoid_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    // Scaling both sides of the fraction by 2^-32 keeps `e^-x` finite, so the division itself gives the denormals.
    const SCALE_EXPONENT: u32 = EXPONENT_BIAS - 32;
    const SCALE: f32 = f32::from_bits(SCALE_EXPONENT << FRACTION_BITS);
    const SCALING_ROUNDER: f32 = ROUNDER + SCALE_EXPONENT as f32;

    // Beyond these the result is 0 or 1. Here `x = -(n ln 2 + r)`.
    let x = clamp(lanes, x, -105.0, 20.0);
    let rounded = lanes.mul_add_f32(x, splat(lanes, -LOG2_E), splat(lanes, SCALING_ROUNDER));
    let n = lanes.sub_f32(rounded, splat(lanes, SCALING_ROUNDER));
    let minus_r = lanes.mul_add_f32(n, splat(lanes, LN_2), x);
    let minus_r = lanes.mul_add_f32(n, splat(lanes, LN_2_REST), minus_r);
    let exp_r = polynomial(
        lanes,
        minus_r,
        [
            1.0,
            -SIGMOID[0],
            SIGMOID[1],
            -SIGMOID[2],
            SIGMOID[3],
            -SIGMOID[4],
        ],
    );
    let denominator = lanes.mul_add_f32(
        exp_r,
        lanes.shl_32(rounded, FRACTION_BITS),
        splat(lanes, SCALE),
    );
    lanes.div_f32(splat(lanes, SCALE), denominator)
}

/// The hyperbolic tangent, within 3 steps.
///
/// With `|x| = n ln 2 / 2 + r`, `u = 2^-n` and `a = r / tanh(r) - r`, the addition theorem gives
/// `tanh |x| = t / (t + u a)`, where `t = r + a (1 - u) / 2`. Nothing cancels near 0, so one formula serves all inputs.
#[inline(always)]
pub fn tanh_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    /// Shifted into the exponent field, the low bits of a sum with this are a negative power of two.
    const NEGATING_ROUNDER: f32 = ROUNDER + (256 + EXPONENT_BIAS) as f32;

    // Beyond this the result is 1.
    let magnitude = lanes.lesser_f32(splat(lanes, 10.0), abs(lanes, x));
    let rounded = lanes.mul_add_f32(
        magnitude,
        splat(lanes, -2.0 * LOG2_E),
        splat(lanes, NEGATING_ROUNDER),
    );
    let minus_n = lanes.sub_f32(rounded, splat(lanes, NEGATING_ROUNDER));
    let minus_u = lanes.shl_32(rounded, FRACTION_BITS);
    // The error of `LN_2` grows with `n`, but the slope of tanh falls faster.
    let r = lanes.mul_add_f32(minus_n, splat(lanes, LN_2 / 2.0), magnitude);
    let r2 = square(lanes, r);
    let minus_a = lanes.mul_add_f32(
        polynomial(lanes, r2, TANH),
        r2,
        lanes.sub_f32(r, splat(lanes, 1.0)),
    );
    let t = lanes.mul_add_f32(polynomial(lanes, minus_u, [-0.5, -0.5]), minus_a, r);
    let quotient = lanes.div_f32(t, lanes.mul_add_f32(minus_u, minus_a, t));
    lanes.or(quotient, lanes.and(x, lanes.splat_32(SIGN_BIT)))
}
