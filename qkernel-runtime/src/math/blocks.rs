//! Building blocks that the `f32` functions share.

use core::f32::consts::LN_2;

use crate::simd::Lanes;

pub(super) const SIGN_BIT: u32 = 1 << 31;
pub(super) const FRACTION_BITS: u32 = 23;
pub(super) const EXPONENT_BIAS: u32 = 127;
pub(super) const EXPONENT_FIELD: u32 = 0xff << FRACTION_BITS;

/// The least denormal is `2^-DENORMAL_SHIFT`.
pub(super) const DENORMAL_SHIFT: u32 = 149;

/// What rounding to `f32` drops from ln 2.
pub(super) const LN_2_REST: f32 = (core::f64::consts::LN_2 - LN_2 as f64) as f32;

/// Adding this rounds a float below 2^22 to an integer, and leaves that integer in the low bits of
/// the sum.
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

#[inline(always)]
pub(super) fn sign_bit<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    lanes.and(x, lanes.splat_32(SIGN_BIT))
}

/// Limits `x` to `low..=high`, and keeps NaN.
#[inline(always)]
pub(super) fn clamp<L: Lanes>(lanes: L, x: L::Reg, low: f32, high: f32) -> L::Reg {
    let raised = lanes.greater_f32(splat(lanes, low), x);
    lanes.lesser_f32(splat(lanes, high), raised)
}

/// `x * factor + addend`, with one rounding.
#[inline(always)]
pub(super) fn scale_add<L: Lanes>(lanes: L, x: L::Reg, factor: f32, addend: L::Reg) -> L::Reg {
    lanes.mul_add_f32(x, splat(lanes, factor), addend)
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

/// `2^-exponent` for the exponent field of a float from 2^-126 to 2^126.
#[inline(always)]
pub(super) fn reciprocal_of_power<L: Lanes>(lanes: L, field: L::Reg) -> L::Reg {
    lanes.sub_32(lanes.splat_32((2 * EXPONENT_BIAS) << FRACTION_BITS), field)
}

/// The float that is `count` least denormals, rounded, for a count up to 2^24.
///
/// Such a float's bits are that count. Arithmetic with a denormal result would take Intel's CPUs
/// over a hundred cycles.
#[inline(always)]
pub(super) fn from_least_denormals<L: Lanes>(lanes: L, count: L::Reg) -> L::Reg {
    lanes.f32_to_i32_nearest(count)
}

/// Counted from the least positive normal number, `f32::MAX` is this many floats on.
const LAST_NORMAL: u32 = f32::MAX.to_bits() - f32::MIN_POSITIVE.to_bits();

/// The mask of lanes that are zero, denormal, negative, infinite or NaN.
#[inline(always)]
pub(super) fn not_positive_normal<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    let position = lanes.sub_32(x, splat(lanes, f32::MIN_POSITIVE));
    lanes.lt_u32(lanes.splat_32(LAST_NORMAL), position)
}

/// Whether [`not_positive_normal`] holds for any lane.
#[inline(always)]
pub(super) fn any_not_positive_normal<L: Lanes>(lanes: L, x: L::Reg) -> bool {
    let position = lanes.sub_32(x, splat(lanes, f32::MIN_POSITIVE));
    lanes.any_above_u32(position, LAST_NORMAL)
}
