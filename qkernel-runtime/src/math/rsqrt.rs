//! The reciprocal square root, by refining a guess made from the bits.

use super::blocks::{SIGN_BIT, not_positive_normal, polynomial, rarely, splat};
use super::coefficients::{RSQRT_OFFSET, RSQRT_SEED};
use crate::simd::Lanes;

/// `1 / sqrt(x)`, within 2 steps.
#[inline(always)]
pub fn rsqrt_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    // Halving the bits halves the logarithm. The guess is negative and about 2^(-1/3) of the root, which spares
    // Newton's step its negation and its factor of a half.
    let guess = lanes.sub_32(lanes.splat_32(RSQRT_SEED | SIGN_BIT), lanes.shr_u32(x, 1));
    let y = lanes.mul_f32(
        guess,
        lanes.mul_add_f32(lanes.mul_f32(x, guess), guess, splat(lanes, -RSQRT_OFFSET)),
    );

    // With `x y^2 = 1 + e`, the root is `y (1 - e / 2 + 3 e^2 / 8 - ...)`.
    let e = lanes.mul_add_f32(lanes.mul_f32(x, y), y, splat(lanes, -1.0));
    let root = lanes.mul_add_f32(lanes.mul_f32(y, e), polynomial(lanes, e, [-0.5, 0.375]), y);

    let special = not_positive_normal(lanes, x);
    if lanes.any(special) {
        rarely();
        return lanes.select_32(
            special,
            lanes.div_f32(splat(lanes, 1.0), lanes.sqrt_f32(x)),
            root,
        );
    }
    root
}
