//! Exact vector formulas for operations that some instruction sets lack.

use super::lanes::{Lanes, SIGN_32, push_away};
use super::primitives::{Primitives, SIGN_64};
use crate::policy::Round;

const F32_EXPONENT: u32 = 0x7f80_0000;
/// How many more mantissa bits `f32` has than `f16`.
const EXTRA_BITS: u32 = 13;

const fn power_of_two_f32(exponent: i32) -> u32 {
    ((127 + exponent) as u32) << 23
}

const fn power_of_two_f64(exponent: i32) -> u64 {
    ((1023 + exponent) as u64) << 52
}

/// Multiplies the even and the odd bytes apart, in 16-bit lanes.
#[inline(always)]
pub fn mul_8<S: Primitives>(s: S, a: S::Reg, b: S::Reg) -> S::Reg {
    let low_bytes = s.splat_16(0xff);
    let even = s.and(s.mul_16(a, b), low_bytes);
    let odd = s.mul_16(s.shr_u16(a, 8), s.and_not(b, low_bytes));
    s.or(even, odd)
}

/// Long multiplication of 32-bit halves, without the product of the high ones, which wraps away.
#[inline(always)]
pub fn mul_64<S: Primitives>(s: S, a: S::Reg, b: S::Reg) -> S::Reg {
    let high_by_low = s.mul_wide_u32(s.shr_u64(a, 32), b);
    let low_by_high = s.mul_wide_u32(a, s.shr_u64(b, 32));
    let cross = s.add_64(high_by_low, low_by_high);
    s.add_64(s.mul_wide_u32(a, b), s.shl_64(cross, 32))
}

/// The high halves of full products, from those of the even and of the odd 32-bit lanes.
#[inline(always)]
pub fn high_halves<S: Primitives>(s: S, even: S::Reg, odd: S::Reg) -> S::Reg {
    s.or(s.shr_u64(even, 32), s.and(odd, s.splat_64(!0 << 32)))
}

/// Where `overflow` is negative, replaces a wrapped sum, whose sign is then wrong, by the limit
/// that it passed.
#[inline(always)]
pub fn saturate_i32<S: Lanes>(s: S, wrapped: S::Reg, overflow: S::Reg) -> S::Reg {
    let zero = s.splat_32(0);
    let limit = s.xor(s.lt_i32(wrapped, zero), s.splat_32(SIGN_32));
    s.select_32(s.lt_i32(overflow, zero), limit, wrapped)
}

/// The 64-bit twin of [`saturate_i32`].
#[inline(always)]
pub fn saturate_i64<S: Primitives>(s: S, wrapped: S::Reg, overflow: S::Reg) -> S::Reg {
    let zero = s.splat_64(0);
    let limit = s.xor(s.lt_i64(wrapped, zero), s.splat_64(SIGN_64));
    s.select_64(s.lt_i64(overflow, zero), limit, wrapped)
}

/// Converts the `f16` in the low half of each 32-bit lane. No step sees a denormal, which many CPUs
/// are slow on.
#[inline(always)]
pub fn f16_to_f32<S: Lanes>(s: S, half: S::Reg) -> S::Reg {
    let magnitude = s.and(half, s.splat_32(0x7fff));
    let sign = s.shl_32(s.xor(half, magnitude), 16);
    let rebias = s.splat_32(power_of_two_f32(-15));
    let normal = s.add_32(s.shl_32(magnitude, EXTRA_BITS), rebias);
    let denormal = s.mul_f32(s.i32_to_f32(magnitude), s.splat_32(power_of_two_f32(-24)));
    let finite = s.select_32(s.lt_i32(magnitude, s.splat_32(0x400)), denormal, normal);
    let is_not_finite = s.lt_i32(s.splat_32(0x7bff), magnitude);
    let full_exponent = s.and(is_not_finite, s.splat_32(F32_EXPONENT));
    s.or(s.or(finite, full_exponent), sign)
}

/// Returns `bias + |a|` and `bias`: the power of two at which `f32` has the spacing that `f16` has
/// at `a`. The addition therefore rounds `a` to half precision. Magnitudes that overflow `f16` end
/// up as 2^16.
#[inline(always)]
fn add_f16_bias<S: Lanes>(s: S, a: S::Reg) -> (S::Reg, S::Reg) {
    let magnitude = s.and(a, s.splat_32(!SIGN_32));
    let capped = s.lesser_f32(s.splat_32(power_of_two_f32(16)), magnitude);
    let exponent = s.and(capped, s.splat_32(F32_EXPONENT));
    let binade = s.max_i32(exponent, s.splat_32(power_of_two_f32(-14)));
    let bias = s.add_32(binade, s.splat_32(EXTRA_BITS << 23));
    (s.add_f32(bias, capped), bias)
}

/// Converts to an `f16` in the low half of each 32-bit lane.
#[inline(always)]
pub fn f32_to_f16<S: Lanes>(s: S, a: S::Reg) -> S::Reg {
    let (sum, bias) = add_f16_bias(s, a);
    let least_bias = s.splat_32(power_of_two_f32(EXTRA_BITS as i32 - 14));
    let exponent = s.shr_u32(s.sub_32(bias, least_bias), EXTRA_BITS);
    // The significand's leading bit, and any carry out of it, adds to the exponent.
    let number = s.add_32(exponent, s.sub_32(sum, bias));
    let magnitude = s.select_32(s.eq_f32(a, a), number, s.splat_32(0x7e00));
    let sign = s.and(s.shr_u32(a, 16), s.splat_32(0x8000));
    s.or(magnitude, sign)
}

#[inline(always)]
pub fn round_to_f16<S: Lanes>(s: S, a: S::Reg) -> S::Reg {
    let (sum, bias) = add_f16_bias(s, a);
    // Scaling up and back turns 2^16 into infinity and changes nothing smaller.
    let scaled = s.mul_f32(s.sub_f32(sum, bias), s.splat_32(power_of_two_f32(112)));
    let magnitude = s.mul_f32(scaled, s.splat_32(power_of_two_f32(-112)));
    s.or(magnitude, s.and(a, s.splat_32(SIGN_32)))
}

/// Rounds and converts in two steps, unless a conversion rounds that way itself.
#[inline(always)]
pub fn f32_to_i32_by<S: Lanes>(s: S, a: S::Reg, round: Round) -> S::Reg {
    match round {
        Round::NearestEven => s.f32_to_i32_nearest(a),
        Round::NearestAway => s.f32_to_i32_trunc(push_away(s, a)),
        Round::TowardZero => s.f32_to_i32_trunc(a),
        Round::Down => s.f32_to_i32_trunc(s.floor_f32(a)),
        Round::Up => s.f32_to_i32_trunc(s.ceil_f32(a)),
    }
}

/// Plants each half of the integer in the mantissa of a float, so that only the last addition
/// rounds.
#[inline(always)]
pub fn u32_to_f32<S: Lanes>(s: S, a: S::Reg) -> S::Reg {
    let low_half = s.and(a, s.splat_32(0xffff));
    let low = s.or(low_half, s.splat_32(power_of_two_f32(23)));
    let high = s.or(s.shr_u32(a, 16), s.splat_32(power_of_two_f32(39)));
    let both_powers = s.splat_32(power_of_two_f32(39) | 1 << 7);
    s.add_f32(s.sub_f32(high, both_powers), low)
}

/// As [`u32_to_f32`], for 64 bits. A signed value is offset by 2^63 on the way.
#[inline(always)]
pub fn integer_to_f64<S: Primitives>(s: S, a: S::Reg, signed: bool) -> S::Reg {
    let high_offset = power_of_two_f64(84) | if signed { 1 << 31 } else { 0 };
    let low_half = s.and(a, s.splat_64(0xffff_ffff));
    let low = s.or(low_half, s.splat_64(power_of_two_f64(52)));
    let high = s.xor(s.shr_u64(a, 32), s.splat_64(high_offset));
    s.add_f64(s.sub_f64(high, s.splat_64(high_offset | 1 << 20)), low)
}

/// Truncates to 64 bits, signed or not: splits the value at 2^32 and reads each part out of a
/// mantissa.
#[inline(always)]
pub fn f64_to_integer<S: Primitives>(s: S, a: S::Reg) -> S::Reg {
    let whole = s.trunc_f64(a);
    let high = s.floor_f64(s.mul_f64(whole, s.splat_64(power_of_two_f64(-32))));
    let low = s.sub_f64(whole, s.mul_f64(high, s.splat_64(power_of_two_f64(32))));
    let units = s.splat_64(power_of_two_f64(52) | 1 << 51);
    let high_bits = s.shl_64(s.add_f64(high, units), 32);
    let low_bits = s.xor(s.add_f64(low, units), units);
    s.or(high_bits, low_bits)
}

/// Rounds an integer too long for `f64` to an odd multiple of 2^11, unless it is a multiple
/// already. `f64` holds the result exactly, and it rounds to the same `f32`.
#[inline(always)]
pub fn fit_f64<S: Primitives>(s: S, a: S::Reg, signed: bool) -> S::Reg {
    let excess = if signed {
        s.shr_u64(s.add_64(a, s.splat_64(1 << 53)), 54)
    } else {
        s.shr_u64(a, 53)
    };
    let dropped = s.and_not(s.splat_64(0x7ff), s.eq_64(excess, s.splat_64(0)));
    // This carries into the lowest kept bit unless all the dropped ones are 0.
    let sticky = s.add_64(s.and(a, dropped), dropped);
    s.and_not(s.or(a, sticky), dropped)
}

/// Fuses through `f64`, where the product is exact. Rounding the sum to odd makes the second
/// rounding harmless.
#[allow(dead_code, reason = "some targets always have FMA")]
#[inline(always)]
pub fn mul_add_f32<S: Primitives>(s: S, a: S::Reg, b: S::Reg, c: S::Reg) -> S::Reg {
    let (a_low, a_high) = s.widen_f32(a);
    let (b_low, b_high) = s.widen_f32(b);
    let (c_low, c_high) = s.widen_f32(c);
    let low = add_to_odd(s, s.mul_f64(a_low, b_low), c_low);
    let high = add_to_odd(s, s.mul_f64(a_high, b_high), c_high);
    s.narrow_f64(low, high)
}

/// `a + b` in `f64`, truncated, with the last bit set if anything was lost.
#[inline(always)]
fn add_to_odd<S: Primitives>(s: S, a: S::Reg, b: S::Reg) -> S::Reg {
    let sum = s.add_f64(a, b);
    let b_kept = s.sub_f64(sum, a);
    let a_kept = s.sub_f64(sum, b_kept);
    let error = s.add_f64(s.sub_f64(a, a_kept), s.sub_f64(b, b_kept));
    let magnitude = s.and(error, s.splat_64(!SIGN_64));
    // An infinite sum has a NaN error, which compares false.
    let inexact = s.shr_u64(s.lt_f64(s.splat_64(0), magnitude), 63);
    let overshot = s.and(s.shr_u64(s.xor(sum, error), 63), inexact);
    s.or(s.sub_64(sum, overshot), inexact)
}

/// Fuses in software, lane by lane.
#[allow(dead_code, reason = "some targets always have FMA")]
#[inline(always)]
pub fn mul_add_f64(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> [f64; 2] {
    [libm::fma(a[0], b[0], c[0]), libm::fma(a[1], b[1], c[1])]
}
