//! Logarithms, from `x = 2^n m` with `m` in `1..2`.
//!
//! A table holds `c`, near `1 / m`, so that `r = m c - 1` is small and
//! `log x = n log 2 - log c + log(1 + r)`. Its first and last entries are 1 and 1/2. On both sides
//! of `x = 1`, `r` is therefore exact and the other terms cancel to 0.

use core::f32::consts::{LN_2, LOG10_2};

use super::blocks::{
    DENORMAL_SHIFT, EXPONENT_FIELD, ROUNDER, any_not_positive_normal, polynomial,
    reciprocal_of_power, scale_add, sign_bit, splat,
};
use super::coefficients::{
    LN, LN_OFFSETS, LN_RECIPROCALS, LOG2, LOG2_OFFSETS, LOG2_RECIPROCALS, LOG10, LOG10_OFFSETS,
    LOG10_RECIPROCALS,
};
use crate::simd::{Lanes, rarely};

/// `ln(1 + r) / r`.
const LN_RATIO: [f32; 5] = [1.0, LN[0], LN[1], LN[2], LN[3]];

/// An argument, taken apart.
#[derive(Clone, Copy)]
pub(super) struct Parts<L: Lanes> {
    /// Infinite or NaN where the logarithm is, which carries that through.
    pub(super) exponent: L::Reg,
    mantissa: L::Reg,
    /// The `j` for which `1 + j / 7` is nearest to the mantissa, in the low three bits.
    segment: L::Reg,
}

impl<L: Lanes> Parts<L> {
    #[inline(always)]
    pub(super) fn of(lanes: L, x: L::Reg) -> Self {
        if !L::SPLITS_EVERY_F32 && any_not_positive_normal(lanes, x) {
            rarely();
            return Self::of_any(lanes, x);
        }
        Self::new(lanes, lanes.exponent_f32(x), lanes.mantissa_f32(x))
    }

    #[inline(always)]
    fn of_any(lanes: L, x: L::Reg) -> Self {
        // A denormal's bits count least denormals.
        let is_denormal = lanes.lt_i32(x, splat(lanes, f32::MIN_POSITIVE));
        let normal = lanes.select_32(is_denormal, lanes.i32_to_f32(x), x);
        let lift = lanes.and(is_denormal, splat(lanes, DENORMAL_SHIFT as f32));
        let exponent = lanes.sub_f32(lanes.exponent_f32(normal), lift);

        let zero = splat(lanes, 0.0);
        let is_finite = lanes.lt_f32(x, splat(lanes, f32::INFINITY));
        let exponent = lanes.select_32(is_finite, exponent, x);
        let is_zero = lanes.eq_f32(x, zero);
        let exponent = lanes.select_32(is_zero, splat(lanes, f32::NEG_INFINITY), exponent);
        // A set mask is a NaN.
        let exponent = lanes.or(exponent, lanes.lt_f32(x, zero));
        Self::new(lanes, exponent, lanes.mantissa_f32(normal))
    }

    #[inline(always)]
    fn new(lanes: L, exponent: L::Reg, mantissa: L::Reg) -> Self {
        Self {
            exponent,
            mantissa,
            segment: scale_add(lanes, mantissa, 7.0, splat(lanes, ROUNDER - 7.0)),
        }
    }

    /// This segment's entry of a table.
    #[inline(always)]
    pub(super) fn entry(self, lanes: L, table: &[f32; 8]) -> L::Reg {
        lanes.lookup8_f32(table, self.segment)
    }

    /// `r`, for a table of `c`.
    #[inline(always)]
    pub(super) fn reduced(self, lanes: L, reciprocals: &[f32; 8]) -> L::Reg {
        let reciprocal = self.entry(lanes, reciprocals);
        lanes.mul_add_f32(self.mantissa, reciprocal, splat(lanes, -1.0))
    }

    /// `n log 2 - log c`, for a table of `-log c`.
    #[inline(always)]
    pub(super) fn coarse(self, lanes: L, log_of_two: f32, offsets: &[f32; 8]) -> L::Reg {
        scale_add(lanes, self.exponent, log_of_two, self.entry(lanes, offsets))
    }
}

/// The natural logarithm, within 1 step.
#[inline(always)]
pub fn ln_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    let parts = Parts::of(lanes, x);
    let r = parts.reduced(lanes, &LN_RECIPROCALS);
    let coarse = parts.coarse(lanes, LN_2, &LN_OFFSETS);
    lanes.mul_add_f32(polynomial(lanes, r, LN_RATIO), r, coarse)
}

/// The logarithm to base 2, within 2 steps, and exact for powers of two.
#[inline(always)]
pub fn log2_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    let parts = Parts::of(lanes, x);
    let r = parts.reduced(lanes, &LOG2_RECIPROCALS);
    let coarse = lanes.add_f32(parts.exponent, parts.entry(lanes, &LOG2_OFFSETS));
    lanes.mul_add_f32(polynomial(lanes, r, LOG2), r, coarse)
}

/// The logarithm to base 10, within 2 steps.
#[inline(always)]
pub fn log10_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    let parts = Parts::of(lanes, x);
    let r = parts.reduced(lanes, &LOG10_RECIPROCALS);
    let coarse = parts.coarse(lanes, LOG10_2, &LOG10_OFFSETS);
    lanes.mul_add_f32(polynomial(lanes, r, LOG10), r, coarse)
}

/// `ln(1 + x)`, within 2 steps.
///
/// What rounding drops from `1 + x` is scaled as the sum is, and put back into `r`.
#[inline(always)]
pub fn ln_1p_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    let one = splat(lanes, 1.0);
    let sum = lanes.add_f32(x, one);
    let dropped = lanes.sub_f32(x, lanes.sub_f32(sum, one));
    let binade = lanes.and(sum, lanes.splat_32(EXPONENT_FIELD));
    let scaled = lanes.mul_f32(dropped, reciprocal_of_power(lanes, binade));
    // An infinite sum leaves a NaN here, which must not reach the result.
    let scaled = lanes.lesser_f32(scaled, one);

    let parts = Parts::of(lanes, sum);
    let r = parts.reduced(lanes, &LN_RECIPROCALS);
    let r = lanes.mul_add_f32(scaled, parts.entry(lanes, &LN_RECIPROCALS), r);
    let coarse = parts.coarse(lanes, LN_2, &LN_OFFSETS);
    let result = lanes.mul_add_f32(polynomial(lanes, r, LN_RATIO), r, coarse);
    // The sums lose the sign of -0.
    lanes.or(result, sign_bit(lanes, x))
}
