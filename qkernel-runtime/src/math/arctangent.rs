//! `atan` and `atan2`, both from the angle to the nearest axis, whose tangent is at most 1.

use super::blocks::{SIGN_BIT, abs, polynomial, scale_add, sign_bit, splat, square};
use super::coefficients::{ATAN, HALF_PI_FACTORS};
use crate::simd::Lanes;

/// The arctangent, within 2 steps.
#[inline(always)]
pub fn atan_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    let one = splat(lanes, 1.0);
    let magnitude = abs(lanes, x);
    let short = lanes.lesser_f32(one, magnitude);
    let long = lanes.greater_f32(one, magnitude);
    let angle = small_angle(lanes, lanes.div_f32(short, long));

    let [first, second] = HALF_PI_FACTORS;
    let negated = lanes.xor(angle, lanes.splat_32(SIGN_BIT));
    let complement = scale_add(lanes, splat(lanes, first), second, negated);
    let is_steep = lanes.lt_f32(one, magnitude);
    lanes.or(
        lanes.select_32(is_steep, complement, angle),
        sign_bit(lanes, x),
    )
}

/// The angle of the point `(x, y)`, within 2 steps.
#[inline(always)]
pub fn atan2_f32<L: Lanes>(lanes: L, y: L::Reg, x: L::Reg) -> L::Reg {
    let one = splat(lanes, 1.0);
    let height = abs(lanes, y);
    let width = abs(lanes, x);
    // As integers, magnitudes keep their order and NaN is the greatest, so it reaches the result.
    let short = lanes.min_u32(height, width);
    let long = lanes.max_u32(height, width);
    // Two zeros lie on the axis, and two infinities on the diagonal.
    let long = lanes.select_32(lanes.eq_32(long, lanes.splat_32(0)), one, long);
    let tangent = lanes.select_32(lanes.eq_f32(short, long), one, lanes.div_f32(short, long));
    let angle = small_angle(lanes, tangent);

    // The nearest axis is 0, 1 or 2 right angles on. In two octants the point lies before it.
    let [first, second] = HALF_PI_FACTORS;
    let is_steep = lanes.lt_i32(width, height);
    let level_axis = lanes.and(lanes.shr_i32(x, 31), splat(lanes, 2.0 * first));
    let axis = lanes.select_32(is_steep, splat(lanes, first), level_axis);
    let from_axis = lanes.xor(angle, sign_bit(lanes, lanes.xor(x, is_steep)));
    lanes.or(
        scale_add(lanes, axis, second, from_axis),
        sign_bit(lanes, y),
    )
}

/// The arctangent of a number in `0..=1`.
#[inline(always)]
fn small_angle<L: Lanes>(lanes: L, tangent: L::Reg) -> L::Reg {
    let squared = square(lanes, tangent);
    let correction = lanes.mul_f32(polynomial(lanes, squared, ATAN), squared);
    lanes.mul_add_f32(correction, tangent, tangent)
}
