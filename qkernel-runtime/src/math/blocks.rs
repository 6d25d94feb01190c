//! Building blocks that the `f32` functions share.

use crate::simd::Lanes;

pub(super) const SIGN_BIT: u32 = 1 << 31;
pub(super) const FRACTION_BITS: u32 = 23;
pub(super) const EXPONENT_BIAS: u32 = 127;

/// Adding this rounds a float below 2^22 to an integer, and leaves that integer in the low bits of the sum.
pub(super) const ROUNDER: f32 = 12_582_912.0;

/// Too small to change a result, and large enough that its product with a coefficient is normal.
const NEGLIGIBLE: f32 = 1e-20;

#[inline(always)]
pub(super) fn splat<L: Lanes>(lanes: L, value: f32) -> L::Reg {
    lanes.splat_32(value.to_bits())
}

#[inline(always)]
pub(super) fn abs<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    lanes.and(x, lanes.splat_32(!SIGN_BIT))
}

/// Limits `x` to `low..=high`, and keeps NaN.
#[inline(always)]
pub(super) fn clamp<L: Lanes>(lanes: L, x: L::Reg, low: f32, high: f32) -> L::Reg {
    lanes.lesser_f32(splat(lanes, high), lanes.greater_f32(splat(lanes, low), x))
}

/// `x * x`, held above the denormals, which are slow on many CPUs.
#[inline(always)]
pub(super) fn square<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    lanes.mul_add_f32(x, x, splat(lanes, NEGLIGIBLE))
}

/// Horner's rule, with the lowest power first in `coefficients`.
#[inline(always)]
pub(super) fn polynomial<L: Lanes, const N: usize>(
    lanes: L,
    x: L::Reg,
    coefficients: [f32; N],
) -> L::Reg {
    let mut power = N - 1;
    let mut sum = splat(lanes, coefficients[power]);
    while power > 0 {
        power -= 1;
        sum = lanes.mul_add_f32(sum, x, splat(lanes, coefficients[power]));
    }
    sum
}

/// The mask of lanes that are zero, denormal, negative, infinite or NaN.
#[inline(always)]
pub(super) fn not_positive_normal<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    // One more in the exponent field carries infinity and NaN into the sign bit, so one signed comparison serves.
    let raised = lanes.add_32(x, splat(lanes, f32::MIN_POSITIVE));
    lanes.lt_i32(raised, splat(lanes, 2.0 * f32::MIN_POSITIVE))
}

/// Marks the calling branch as rare. The call itself is optimised away.
#[cold]
#[inline]
pub(crate) fn rarely() {}
