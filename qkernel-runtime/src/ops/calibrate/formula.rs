//! From each group's values to its scale and zero point.
//!
//! The scale is a `width` over a number of `steps`, corrected only where that would destroy finite
//! data. `fitted` mends what the scale's dtype spoils. Groups near the end of `f32` need much more
//! work and are rare, so `finite_scale` and `zero_point` redo a call that turns out to have one.
//!
//! A zero point is written as the unsigned integer of its size, so that fewer loops serve.

#![allow(clippy::too_many_arguments, reason = "each constant is a param")]

use crate::qkernel;

/// Rounding at most doubles a value, so only a magnitude over 2^126 can dequantise to infinity.
/// With at most 2^16 steps, its scale is above this, 2^109.
pub(super) const ALWAYS_FINITE: f32 = (1_u128 << 109) as f32;

#[qkernel]
#[allow(clippy::too_many_arguments, reason = "each is an operand")]
pub(super) mod specs {
    /// The least and the greatest of 0 and the group's values.
    fn extremes(x: f32) -> (f32, f32) {
        (x.reduce_min().min(0.0), x.reduce_max().max(0.0))
    }

    /// The scale, as stored, for a width of `part * parts`.
    fn fitted(part: f32, parts: f32, steps: f32, gap: f32) -> f32 {
        let stored = (part / steps * parts) as Scale;
        // A stored 0 gives an infinite quotient, so it clips too.
        let clips = part / stored * parts > steps + gap;
        let scale = if clips { next_up(stored) } else { stored };
        if part == 0.0 {
            1.0
        } else if part > f32::MAX {
            f32::INFINITY
        } else {
            scale.min(Scale::MAX)
        }
    }

    fn next_up(scale: f32) -> f32 {
        Scale::from_bits(Scale::to_bits(scale) + 1)
    }

    fn scale_for_magnitude(x: f32, steps: f32, gap: f32) -> f32 {
        fitted(x.abs().reduce_max().max(0.0), 1.0, steps, gap)
    }

    fn scale_for_range(lo: f32, hi: f32, steps: f32) -> f32 {
        // Where only `hi - lo` overflows, half of it does not.
        let overflows = hi - lo > f32::MAX;
        let part = if overflows {
            hi * 0.5 - lo * 0.5
        } else {
            hi - lo
        };
        fitted(part, if overflows { 2.0 } else { 1.0 }, steps, 1.0)
    }

    /// The code in `first..=last` that stands for 0.
    fn zero_for_range(lo: f32, hi: f32, scale: f32, first: f32, last: f32) -> f32 {
        // A scale that overflowed is too small, and would leave all the codes to the negative
        // values. The scale before it was stored shares them fairly. Halves keep it finite.
        let half_scale = (hi * 0.5 - lo * 0.5) / (last - first);
        let overflowed = (half_scale * 2.0) as Scale > f32::MAX;
        let dividend = if overflowed { lo * 0.5 } else { lo };
        let divisor = if overflowed { half_scale } else { scale };

        let code = first - dividend / divisor;
        let code = if code.is_nan() { 0.0 } else { code };
        code.clamp(first, last).round_ties_even()
    }

    /// The scale for a fixed zero point.
    #[qkernel(crate = crate, input = [f32, f16, bf16, f64], scale = [f32, f16, bf16])]
    pub fn symmetric(x: Input, steps: Param<f32>, gap: Param<f32>) -> Reduced<Scale> {
        scale_for_magnitude(x as f32, steps, gap)
    }

    /// The scale and the zero point for the codes `first..=last`.
    #[qkernel(crate = crate, input = [f32, f16, bf16, f64], scale = [f32, f16, bf16], output = [u8, u16, u4, u2])]
    pub fn min_max(
        x: Input,
        first: Param<f32>,
        last: Param<f32>,
    ) -> (Reduced<Scale>, Reduced<Output>) {
        let (lo, hi) = extremes(x as f32);
        let scale = scale_for_range(lo, hi, last - first);
        (
            scale,
            zero_for_range(lo, hi, scale, first, last) as i32 & Output::MAX,
        )
    }

    /// [`symmetric`], and the codes around 0.
    #[qkernel(crate = crate, input = [f32, f16, bf16], scale = f32, output = [i8, i4, f8e4m3fn])]
    pub fn symmetric_codes(
        x: Input,
        steps: Param<f32>,
        gap: Param<f32>,
    ) -> (Output, Reduced<Scale>) {
        let scale = scale_for_magnitude(x, steps, gap);
        (x / scale, scale)
    }

    /// [`min_max`] for all of a dtype's codes, and the codes.
    #[qkernel(crate = crate, input = [f32, f16, bf16], scale = f32, output = [u8, i8, u4])]
    pub fn min_max_codes(x: Input) -> (Output, Reduced<Scale>, Reduced<Output>) {
        let (lo, hi) = extremes(x);
        let first = Output::MIN as f32;
        let last = Output::MAX as f32;
        let scale = scale_for_range(lo, hi, last - first);
        let zero = zero_for_range(lo, hi, scale, first, last) as Output;
        ((x / scale).round_ties_even() as i16 + zero, scale, zero)
    }

    /// The scale by either method, replaced if `lo` or `hi` would dequantise to infinity.
    ///
    /// The codes are `first..=last`, counted from the zero point if that is fixed. The first choice
    /// is the greatest scale under which the offending code is finite. If that clips, or is so
    /// coarse that it moves the value to another such code, the scale grows until the value rounds
    /// toward zero.
    #[qkernel(crate = crate, input = [f32, bf16, f64], scale = [f32, bf16], simd = scalar)]
    pub fn finite_scale(
        x: Input,
        is_symmetric: Param<bool>,
        steps: Param<f32>,
        gap: Param<f32>,
        first: Param<f32>,
        last: Param<f32>,
    ) -> Reduced<Scale> {
        // Near the greatest code, the codes are the multiples of `gap`.
        let code = |magnitude: f32, scale: f32| (magnitude / scale / gap).round_ties_even() * gap;

        let (lo, hi) = extremes(x as f32);
        let peak = hi.max(-lo);
        let scale = if is_symmetric {
            fitted(peak, 1.0, steps, gap)
        } else {
            scale_for_range(lo, hi, steps)
        };

        let free_zero = (first - lo / scale).round_ties_even().clamp(first, last);
        let zero = if is_symmetric { 0.0 } else { free_zero };
        let above = code(hi, scale).min(last - zero);
        let below = code(-lo, scale).min(zero - first);
        let farthest = above.max(below);
        let overflows = farthest * scale > f32::MAX && peak <= f32::MAX;

        let nearest = (f32::MAX / farthest) as Scale;
        let lower = if nearest * farthest > f32::MAX {
            Scale::from_bits(Scale::to_bits(nearest) - 1)
        } else {
            nearest
        };
        let span = if is_symmetric {
            peak / lower
        } else {
            hi / lower - lo / lower
        };
        let lower_serves = span <= steps + gap && code(peak, lower) * lower <= f32::MAX;

        let mut higher = scale;
        // An `f32` scale needs one round, and the worst `bf16` scale nine.
        for _ in 0..10 {
            let reached = code(peak, higher);
            let boundary = ((peak / (reached - gap * 0.5)) as Scale).max(higher);
            if reached * higher > f32::MAX {
                higher = next_up(boundary);
            }
        }

        if !overflows {
            scale
        } else if lower_serves {
            lower
        } else {
            higher
        }
    }

    /// The zero point of [`min_max`], for a scale that is given.
    #[qkernel(crate = crate, input = [f32, bf16, f64], scale = [f32, bf16], output = [u8, u16, u4, u2], simd = scalar)]
    pub fn zero_point(
        x: Input,
        scale: Param<Scale>,
        first: Param<f32>,
        last: Param<f32>,
    ) -> Reduced<Output> {
        let (lo, hi) = extremes(x as f32);
        zero_for_range(lo, hi, scale, first, last) as i32 & Output::MAX
    }
}
