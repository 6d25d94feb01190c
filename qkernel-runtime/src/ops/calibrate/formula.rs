//! From the extremes of each group to its scale and zero point.
//!
//! The scale is a `width` over a number of `steps`, corrected only where that would destroy finite
//! data. [`scale`] mends what the scale's dtype spoils, [`keep_finite`] mends the rare groups near
//! the end of `f32`, and [`zero_point`] comes last.
#![allow(clippy::too_many_arguments, reason = "each constant is a param")]

use crate::qkernel;

/// `least` is the dtype's least positive value. A relative change of `nudge` rounds to the next.
#[qkernel(crate = crate, output = [f32, f16, bf16])]
pub(super) fn scale(
    lo: f32,
    hi: f32,
    symmetric: Param<bool>,
    steps: Param<f32>,
    gap: Param<f32>,
    least: Param<f32>,
    nudge: Param<f32>,
) -> Output {
    let width = if symmetric { hi.max(-lo) } else { hi - lo };
    // Where only `hi - lo` overflows, half of it does not.
    let halved = !symmetric && width > f32::MAX;
    let part = if halved { hi * 0.5 - lo * 0.5 } else { width };
    let parts = if halved { 2.0 } else { 1.0 };

    let stored = (part / steps * parts) as Output;
    // A stored 0 gives an infinite quotient, so it clips too.
    let clips = part / stored * parts > steps + gap;
    let next = stored + (stored * nudge).max(least);
    let scale = if clips { next } else { stored };
    if width == 0.0 {
        1.0
    } else if part > f32::MAX {
        f32::INFINITY
    } else {
        scale.min(Output::MAX)
    }
}

/// Rounding at most doubles a value, so [`keep_finite`] changes nothing for magnitudes up to this.
pub(super) const ALWAYS_FINITE: f32 = f32::MAX / 2.0;

/// Replaces a scale under which `lo` or `hi` would dequantise to infinity.
///
/// The codes are `first..=last`, counted from the zero point if that is fixed. The first choice is
/// the greatest scale under which the offending code is finite. If that clips, or is so coarse that
/// it moves the value to another such code, the scale grows until the value rounds toward zero.
#[qkernel(crate = crate, output = [f32, f16, bf16], simd = scalar)]
pub(super) fn keep_finite(
    scale: Output,
    lo: f32,
    hi: f32,
    symmetric: Param<bool>,
    steps: Param<f32>,
    gap: Param<f32>,
    nudge: Param<f32>,
    first: Param<f32>,
    last: Param<f32>,
) -> Output {
    /// Near the greatest code, the codes are the multiples of `gap`.
    fn code(magnitude: f32, scale: f32, gap: f32) -> f32 {
        (magnitude / scale / gap).round_ties_even() * gap
    }

    let free_zero = (first - lo / scale).round_ties_even().clamp(first, last);
    let zero = if symmetric { 0.0 } else { free_zero };
    let above = code(hi, scale, gap).min(last - zero);
    let below = code(-lo, scale, gap).min(zero - first);
    let farthest = above.max(below);
    let peak = hi.max(-lo);
    let overflows = farthest * scale > f32::MAX && peak <= f32::MAX;

    let nearest = (f32::MAX / farthest) as Output;
    let lower = if nearest * farthest > f32::MAX {
        (nearest - nearest * nudge) as Output
    } else {
        nearest
    };
    let span = if symmetric {
        peak / lower
    } else {
        hi / lower - lo / lower
    };
    let lower_serves = span <= steps + gap && code(peak, lower, gap) * lower <= f32::MAX;

    let mut higher = scale;
    // An `f32` scale needs one round, and the worst `bf16` scale nine.
    for _ in 0..10 {
        let reached = code(peak, higher, gap);
        let boundary = ((peak / (reached - gap * 0.5)) as Output).max(higher);
        if reached * higher > f32::MAX {
            higher = (boundary + boundary * nudge) as Output;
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

/// The zero point is within `min..=max`, so equal bounds fix it. A scale of `overflow` or more
/// rounds to infinity in its dtype.
#[qkernel(crate = crate, output = [u8, i8, u16, i16, u4, i4, u2, i2])]
pub(super) fn zero_point(
    scale: f32,
    lo: f32,
    hi: f32,
    steps: Param<f32>,
    overflow: Param<f32>,
    min: Param<f32>,
    max: Param<f32>,
) -> Output {
    // A scale that overflowed is too small, and would leave all the codes to the negative values.
    // The scale before it was stored shares them fairly. Halves keep it finite.
    let half_scale = (hi * 0.5 - lo * 0.5) / steps;
    let overflowed = half_scale * 2.0 >= overflow;
    let dividend = if overflowed { lo * 0.5 } else { lo };
    let divisor = if overflowed { half_scale } else { scale };

    let code = min - dividend / divisor;
    let code = if code.is_nan() { 0.0 } else { code };
    code.clamp(min, max)
}
