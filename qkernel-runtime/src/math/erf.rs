//! The error function.

use super::blocks::{ROUNDER, abs, scale_add, sign_bit, splat};
use super::coefficients::{ERF, ERF_WIDTH};
use crate::simd::Lanes;

/// The error function, within 3 steps, from one polynomial for each of eight segments of `|x|`.
#[inline(always)]
pub fn erf_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    /// The result rounds to 1 from 3.92 on, and here the last polynomial does too.
    const FLAT: f32 = 3.93;

    let magnitude = lanes.lesser_f32(splat(lanes, FLAT), abs(lanes, x));
    let rounder = splat(lanes, ROUNDER);
    let segment = scale_add(lanes, magnitude, 1.0 / ERF_WIDTH, rounder);
    let t = scale_add(
        lanes,
        lanes.sub_f32(segment, rounder),
        -ERF_WIDTH,
        magnitude,
    );

    let mut power = ERF.len() - 1;
    let mut sum = lanes.lookup8_f32(&ERF[power], segment);
    while power > 0 {
        power -= 1;
        sum = lanes.mul_add_f32(sum, t, lanes.lookup8_f32(&ERF[power], segment));
    }
    lanes.or(sum, sign_bit(lanes, x))
}
