//! `exp`, `exp2` and `exp_m1`.

use core::f32::consts::{LN_2, LOG2_E};

use super::blocks::{
    DENORMAL_SHIFT, EXPONENT_BIAS, FRACTION_BITS, LN_2_REST, ROUNDER, clamp, from_least_denormals,
    polynomial, scale_add, sign_bit, splat,
};
use super::coefficients::{EIGHTHS, EXP, EXP_M1, EXP2};
use crate::simd::{Lanes, rarely};

/// Up to this magnitude of `x`, `e^x` is normal, with a binade to spare.
pub(super) const NORMAL_LIMIT: f32 = 86.0;
/// Below this, `e^x` rounds to 0.
pub(super) const UNDERFLOW: f32 = -104.5;
/// Above this, `e^x` overflows.
pub(super) const OVERFLOW: f32 = 89.0;

/// As [`ROUNDER`], for multiples of 1/8.
const EIGHTHS_ROUNDER: f32 = ROUNDER / 8.0;

/// A multiple of 1/8, in both the forms that [`Lanes::lookup8_scaled`] takes.
#[derive(Clone, Copy)]
pub(super) struct Exponent<L: Lanes> {
    eighths: L::Reg,
    pub(super) value: L::Reg,
}

impl<L: Lanes> Exponent<L> {
    /// The one nearest to `x * factor`.
    #[inline(always)]
    pub(super) fn nearest(lanes: L, x: L::Reg, factor: L::Reg) -> Self {
        let rounder = splat(lanes, EIGHTHS_ROUNDER);
        let eighths = lanes.mul_add_f32(x, factor, rounder);
        let value = lanes.sub_f32(eighths, rounder);
        Self { eighths, value }
    }

    /// With 0 in the lanes of `mask`.
    #[inline(always)]
    pub(super) fn cleared(self, lanes: L, mask: L::Reg) -> Self {
        Self {
            eighths: lanes.and_not(self.eighths, mask),
            value: lanes.and_not(self.value, mask),
        }
    }

    /// `2^self * (1 + excess)`, where that is normal.
    #[inline(always)]
    pub(super) fn normal_power(self, lanes: L, excess: L::Reg) -> L::Reg {
        let power = lanes.lookup8_scaled(&EIGHTHS, self.eighths, self.value);
        lanes.mul_add_f32(excess, power, power)
    }

    /// `2^self * (1 + excess)`, for any exponent from -152 to 128.875.
    ///
    /// A small result is counted in least denormals. The others are computed at half their size,
    /// since `2^128` is no `f32` though a result just below it is. Scaling by powers of two is
    /// exact, so the lanes that [`normal_power`](Self::normal_power) could serve get its bits.
    #[inline(always)]
    pub(super) fn any_power(self, lanes: L, excess: L::Reg) -> L::Reg {
        const HALVED: [f32; 8] = {
            let mut table = EIGHTHS;
            let mut index = 0;
            while index < table.len() {
                table[index] /= 2.0;
                index += 1;
            }
            table
        };
        const LIFT: u32 = DENORMAL_SHIFT + 1;

        let is_small = lanes.lt_f32(self.value, splat(lanes, -125.0));
        let eighths = lanes.add_32(self.eighths, lanes.and(is_small, lanes.splat_32(8 * LIFT)));
        let lifted = lanes.add_f32(self.value, splat(lanes, LIFT as f32));
        let value = lanes.select_32(is_small, lifted, self.value);
        let power = lanes.lookup8_scaled(&HALVED, eighths, value);
        let scaled = lanes.mul_add_f32(excess, power, power);
        lanes.select_32(
            is_small,
            from_least_denormals(lanes, scaled),
            lanes.add_f32(scaled, scaled),
        )
    }

    #[inline(always)]
    fn power(self, lanes: L, excess: L::Reg, is_extreme: bool) -> L::Reg {
        if is_extreme {
            rarely();
            return self.any_power(lanes, excess);
        }
        self.normal_power(lanes, excess)
    }
}

/// `e^x`, within 1 step.
///
/// It is `2^n e^r`, where `n` is a multiple of 1/8 and `r` is so small that a cubic serves. Extreme
/// arguments stay in vector code, because a masked softmax is full of them.
#[inline(always)]
pub fn exp_f32<L: Lanes>(lanes: L, mut x: L::Reg) -> L::Reg {
    let is_extreme = lanes.any_beyond_f32(x, NORMAL_LIMIT);
    if is_extreme {
        rarely();
        x = clamp(lanes, x, UNDERFLOW, OVERFLOW);
    }
    let n = Exponent::nearest(lanes, x, splat(lanes, LOG2_E));
    let r = scale_add(lanes, n.value, -LN_2, x);
    let r = scale_add(lanes, n.value, -LN_2_REST, r);
    n.power(lanes, polynomial(lanes, r, EXP), is_extreme)
}

/// `2^x`, within 2 steps, and exact where `x` is whole. It works as [`exp_f32`] does.
#[inline(always)]
pub fn exp2_f32<L: Lanes>(lanes: L, mut x: L::Reg) -> L::Reg {
    let is_extreme = lanes.any_beyond_f32(x, NORMAL_LIMIT * LOG2_E);
    if is_extreme {
        rarely();
        x = clamp(lanes, x, UNDERFLOW * LOG2_E, OVERFLOW * LOG2_E);
    }
    let n = Exponent::nearest(lanes, x, splat(lanes, 1.0));
    let r = lanes.sub_f32(x, n.value);
    n.power(lanes, polynomial(lanes, r, EXP2), is_extreme)
}

/// `e^x - 1`, within 2 steps.
///
/// It is `2^n (e^r - 1) + (2^n - 1)` for a whole `n`. The last term is exact wherever it matters,
/// which a table's entry would not be.
#[inline(always)]
pub fn exp_m1_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    /// Shifted into the exponent field, the low bits of a sum with this are a power of two.
    const BIASING_ROUNDER: f32 = ROUNDER + EXPONENT_BIAS as f32;
    /// Beyond this magnitude, the lesser of `e^x` and 1 is lost in rounding.
    const LOPSIDED: f32 = 32.0;

    let x = clamp(lanes, x, -LOPSIDED, OVERFLOW);
    let rounder = splat(lanes, BIASING_ROUNDER);
    let rounded = scale_add(lanes, x, LOG2_E, rounder);
    let n = lanes.sub_f32(rounded, rounder);
    let r = scale_add(lanes, n, -LN_2, x);
    let r = scale_add(lanes, n, -LN_2_REST, r);
    let curve = lanes.mul_f32(polynomial(lanes, r, EXP_M1), r);
    let excess = lanes.mul_add_f32(curve, r, r);

    // `2^128` is no `f32`, so a large result is computed at half its size. A set mask is -1.
    let is_large = lanes.lt_f32(splat(lanes, LOPSIDED), x);
    let power = lanes.shl_32(lanes.add_32(rounded, is_large), FRACTION_BITS);
    let scaled = lanes.mul_add_f32(excess, power, lanes.sub_f32(power, splat(lanes, 1.0)));
    let result = lanes.add_f32(scaled, lanes.and(is_large, scaled));
    // The sums lose the sign of -0.
    lanes.or(result, sign_bit(lanes, x))
}
