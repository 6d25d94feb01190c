//! Exact vector formulas for operations that some instruction sets lack.

use super::Simd;
use super::lanes::{SIGN_32, push_away};
use super::vector::SIGN_64;
use crate::policy::Round;

/// The size of the widest register.
const MAX_BYTES: usize = 64;

const F32_EXPONENT: u32 = 0x7f80_0000;
/// How many more mantissa bits `f32` has than `f16`.
const EXTRA_BITS: u32 = 13;

const fn power_of_two_f32(exponent: i32) -> u32 {
    ((127 + exponent) as u32) << 23
}

const fn power_of_two_f64(exponent: i32) -> u64 {
    ((1023 + exponent) as u64) << 52
}

#[inline(always)]
pub fn mul_8<S: Simd>(s: S, a: S::Reg, b: S::Reg) -> S::Reg {
    let low_bytes = s.splat_16(0xff);
    s.or(
        s.and(s.mul_16(a, b), low_bytes),
        s.mul_16(s.shr_u16(a, 8), s.and_not(b, low_bytes)),
    )
}

#[inline(always)]
pub fn mul_64<S: Simd>(s: S, a: S::Reg, b: S::Reg) -> S::Reg {
    let cross = s.add_64(
        s.mul_wide_u32(s.shr_u64(a, 32), b),
        s.mul_wide_u32(a, s.shr_u64(b, 32)),
    );
    s.add_64(s.mul_wide_u32(a, b), s.shl_64(cross, 32))
}

/// Where `overflow` is negative, replaces a wrapped sum, whose sign is then wrong, by the limit that it passed.
#[inline(always)]
pub fn saturate_i32<S: Simd>(s: S, wrapped: S::Reg, overflow: S::Reg) -> S::Reg {
    let zero = s.splat_32(0);
    s.select_32(
        s.lt_i32(overflow, zero),
        s.xor(s.lt_i32(wrapped, zero), s.splat_32(SIGN_32)),
        wrapped,
    )
}

/// The 64-bit twin of [`saturate_i32`].
#[inline(always)]
pub fn saturate_i64<S: Simd>(s: S, wrapped: S::Reg, overflow: S::Reg) -> S::Reg {
    let zero = s.splat_64(0);
    s.select_64(
        s.lt_i64(overflow, zero),
        s.xor(s.lt_i64(wrapped, zero), s.splat_64(SIGN_64)),
        wrapped,
    )
}

/// Converts the `f16` in the low half of each 32-bit lane. No step sees a denormal, which many CPUs are slow on.
#[inline(always)]
pub fn f16_to_f32<S: Simd>(s: S, half: S::Reg) -> S::Reg {
    let magnitude = s.and(half, s.splat_32(0x7fff));
    let normal = s.add_32(
        s.shl_32(magnitude, EXTRA_BITS),
        s.splat_32(power_of_two_f32(-15)),
    );
    let denormal = s.mul_f32(s.i32_to_f32(magnitude), s.splat_32(power_of_two_f32(-24)));
    let finite = s.select_32(s.lt_i32(magnitude, s.splat_32(0x400)), denormal, normal);
    let not_finite = s.and(
        s.lt_i32(s.splat_32(0x7bff), magnitude),
        s.splat_32(F32_EXPONENT),
    );
    s.or(
        s.or(finite, not_finite),
        s.shl_32(s.xor(half, magnitude), 16),
    )
}

/// Returns `bias + |a|` and `bias`: the power of two at which `f32` has the spacing that `f16` has at `a`.
/// The addition therefore rounds `a` to half precision. Magnitudes that overflow `f16` end up as 2^16.
#[inline(always)]
fn add_f16_bias<S: Simd>(s: S, a: S::Reg) -> (S::Reg, S::Reg) {
    let magnitude = s.lesser_f32(
        s.splat_32(power_of_two_f32(16)),
        s.and(a, s.splat_32(!SIGN_32)),
    );
    let binade = s.max_i32(
        s.and(magnitude, s.splat_32(F32_EXPONENT)),
        s.splat_32(power_of_two_f32(-14)),
    );
    let bias = s.add_32(binade, s.splat_32(EXTRA_BITS << 23));
    (s.add_f32(bias, magnitude), bias)
}

/// Converts to an `f16` in the low half of each 32-bit lane.
#[inline(always)]
pub fn f32_to_f16<S: Simd>(s: S, a: S::Reg) -> S::Reg {
    let (sum, bias) = add_f16_bias(s, a);
    let exponent = s.shr_u32(
        s.sub_32(bias, s.splat_32(power_of_two_f32(EXTRA_BITS as i32 - 14))),
        EXTRA_BITS,
    );
    // The significand's leading bit, and any carry out of it, adds to the exponent.
    let magnitude = s.add_32(exponent, s.sub_32(sum, bias));
    let sign = s.and(s.shr_u32(a, 16), s.splat_32(0x8000));
    s.or(
        s.select_32(s.eq_f32(a, a), magnitude, s.splat_32(0x7e00)),
        sign,
    )
}

#[inline(always)]
pub fn round_to_f16<S: Simd>(s: S, a: S::Reg) -> S::Reg {
    let (sum, bias) = add_f16_bias(s, a);
    // Scaling up and back turns 2^16 into infinity and changes nothing smaller.
    let scaled = s.mul_f32(s.sub_f32(sum, bias), s.splat_32(power_of_two_f32(112)));
    s.or(
        s.mul_f32(scaled, s.splat_32(power_of_two_f32(-112))),
        s.and(a, s.splat_32(SIGN_32)),
    )
}

/// Rounds and converts in two steps, unless a conversion rounds that way itself.
#[inline(always)]
pub fn f32_to_i32_by<S: Simd>(s: S, a: S::Reg, round: Round) -> S::Reg {
    match round {
        Round::NearestEven => s.f32_to_i32_nearest(a),
        Round::NearestAway => s.f32_to_i32_trunc(push_away(s, a)),
        Round::TowardZero => s.f32_to_i32_trunc(a),
        Round::Down => s.f32_to_i32_trunc(s.floor_f32(a)),
        Round::Up => s.f32_to_i32_trunc(s.ceil_f32(a)),
    }
}

/// Plants each half of the integer in the mantissa of a float, so that only the last addition rounds.
#[inline(always)]
pub fn u32_to_f32<S: Simd>(s: S, a: S::Reg) -> S::Reg {
    let low = s.or(
        s.and(a, s.splat_32(0xffff)),
        s.splat_32(power_of_two_f32(23)),
    );
    let high = s.or(s.shr_u32(a, 16), s.splat_32(power_of_two_f32(39)));
    let both_powers = s.splat_32(power_of_two_f32(39) | 1 << 7);
    s.add_f32(s.sub_f32(high, both_powers), low)
}

/// As [`u32_to_f32`], for 64 bits. A signed value is offset by 2^63 on the way.
#[inline(always)]
pub fn integer_to_f64<S: Simd>(s: S, a: S::Reg, signed: bool) -> S::Reg {
    let high_offset = power_of_two_f64(84) | if signed { 1 << 31 } else { 0 };
    let low = s.or(
        s.and(a, s.splat_64(0xffff_ffff)),
        s.splat_64(power_of_two_f64(52)),
    );
    let high = s.xor(s.shr_u64(a, 32), s.splat_64(high_offset));
    s.add_f64(s.sub_f64(high, s.splat_64(high_offset | 1 << 20)), low)
}

/// Truncates to 64 bits, signed or not: splits the value at 2^32 and reads each part out of a mantissa.
#[inline(always)]
pub fn f64_to_integer<S: Simd>(s: S, a: S::Reg) -> S::Reg {
    let whole = s.trunc_f64(a);
    let high = s.floor_f64(s.mul_f64(whole, s.splat_64(power_of_two_f64(-32))));
    let low = s.sub_f64(whole, s.mul_f64(high, s.splat_64(power_of_two_f64(32))));
    let units = s.splat_64(power_of_two_f64(52) | 1 << 51);
    s.or(
        s.shl_64(s.add_f64(high, units), 32),
        s.xor(s.add_f64(low, units), units),
    )
}

/// Rounds an integer too long for `f64` to an odd multiple of 2^11, unless it is a multiple already.
/// `f64` holds the result exactly, and it rounds to the same `f32`.
#[inline(always)]
pub fn fit_f64<S: Simd>(s: S, a: S::Reg, signed: bool) -> S::Reg {
    let excess = if signed {
        s.shr_u64(s.add_64(a, s.splat_64(1 << 53)), 54)
    } else {
        s.shr_u64(a, 53)
    };
    let dropped = s.and_not(s.splat_64(0x7ff), s.eq_64(excess, s.splat_64(0)));
    s.and_not(s.or(a, s.add_64(s.and(a, dropped), dropped)), dropped)
}

/// Fuses through `f64`, where the product is exact. Rounding the sum to odd makes the second rounding harmless.
#[allow(dead_code, reason = "some targets always have FMA")]
#[inline(always)]
pub fn mul_add_f32<S: Simd>(s: S, a: S::Reg, b: S::Reg, c: S::Reg) -> S::Reg {
    let (a, b, c) = (s.widen_f32(a), s.widen_f32(b), s.widen_f32(c));
    s.narrow_f64(
        add_to_odd(s, s.mul_f64(a.0, b.0), c.0),
        add_to_odd(s, s.mul_f64(a.1, b.1), c.1),
    )
}

/// `a + b` in `f64`, truncated, with the last bit set if anything was lost.
#[inline(always)]
fn add_to_odd<S: Simd>(s: S, a: S::Reg, b: S::Reg) -> S::Reg {
    let sum = s.add_f64(a, b);
    let b_kept = s.sub_f64(sum, a);
    let error = s.add_f64(s.sub_f64(a, s.sub_f64(sum, b_kept)), s.sub_f64(b, b_kept));
    // An infinite sum has a NaN error, which compares false.
    let inexact = s.shr_u64(
        s.lt_f64(s.splat_64(0), s.and(error, s.splat_64(!SIGN_64))),
        63,
    );
    let overshot = s.and(s.shr_u64(s.xor(sum, error), 63), inexact);
    s.or(s.sub_64(sum, overshot), inexact)
}

/// The register's 64-bit lanes, padded with zeros.
#[inline(always)]
fn spill<S: Simd>(s: S, a: S::Reg) -> [u64; MAX_BYTES / 8] {
    const { assert!(S::BYTES <= MAX_BYTES) };
    let mut lanes = [0; MAX_BYTES / 8];
    // SAFETY: the array is at least as large as a register.
    unsafe { s.store(lanes.as_mut_ptr().cast(), a) };
    lanes
}

#[inline(always)]
pub fn mul_add_f64<S: Simd>(s: S, a: S::Reg, b: S::Reg, c: S::Reg) -> S::Reg {
    let (mut a, b, c) = (spill(s, a), spill(s, b), spill(s, c));
    for lane in 0..S::BYTES / 8 {
        a[lane] = libm::fma(
            f64::from_bits(a[lane]),
            f64::from_bits(b[lane]),
            f64::from_bits(c[lane]),
        )
        .to_bits();
    }
    // SAFETY: `spill` returns at least a register's bytes.
    unsafe { s.load(a.as_ptr().cast()) }
}

/// Reduces over integers that sort as the floats do, so that the sign of a zero does not depend on lane order.
/// A `flip` of all ones reverses that order, and so finds the largest lane.
#[inline(always)]
pub fn reduce_f32<S: Simd>(s: S, a: S::Reg, flip: u32) -> f32 {
    let keys = s.xor(a, s.shr_u32(s.shr_i32(a, 31), 1));
    let key = s.reduce_min_i32(s.xor(keys, s.splat_32(flip))) ^ flip as i32;
    f32::from_bits(key as u32 ^ ((key >> 31) as u32 >> 1))
}
