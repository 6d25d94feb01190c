//! The error function.

use super::blocks::{clamp, polynomial, splat, square};
use super::coefficients::ERF;
use crate::simd::Lanes;

/// The error function, within 3 steps.
///
/// It is `w / sqrt(1 + w^2)` for an odd polynomial `w`. That form flattens out at 1 by itself and cannot exceed it,
/// so one polynomial serves all inputs.
#[inline(always)]
pub fn erf_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    // Here `w` is so large that the result is 1.
    let x = clamp(lanes, x, -5.0, 5.0);
    let w = lanes.mul_add_f32(x, polynomial(lanes, square(lanes, x), ERF), x);
    lanes.div_f32(
        w,
        lanes.sqrt_f32(lanes.mul_add_f32(w, w, splat(lanes, 1.0))),
    )
}
