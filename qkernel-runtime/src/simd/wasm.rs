//! The WebAssembly back end.

#[path = "horizontal/wasm.rs"]
mod horizontal;

use core::arch::wasm32::*;
use core::mem::transmute as cast;

use super::emulate;
use super::gather::bytes_of_words;
use super::lanes::Lanes;
use super::primitives::{Halves, Primitives};
use super::vector::Simd;
use crate::policy::Round;

pub use {Simd128 as Vector128, Simd128 as Vector256, Simd128 as Vector512};

#[inline(always)]
fn high_half(a: v128) -> v128 {
    u64x2_shuffle::<1, 1>(a, a)
}

/// Returns `a`, as its average with itself, which hides from the optimiser where it came from.
///
/// Rust 1.95 drops an unsigned minimum before a pack, though the pack reads its input as signed
/// (rust-lang/rust#157456).
#[inline(always)]
fn opaque(a: v128) -> v128 {
    u8x16_avgr(a, a)
}

/// Looks bytes up in a table of 64. Like a swizzle, it gives 0 for an index past the end.
#[inline(always)]
fn lookup_64([t0, t1, t2, t3]: [v128; 4], index: v128) -> v128 {
    let low = v128_or(
        u8x16_swizzle(t0, index),
        u8x16_swizzle(t1, v128_xor(index, u8x16_splat(16))),
    );
    let third = u8x16_swizzle(t2, v128_xor(index, u8x16_splat(32)));
    v128_or(
        low,
        v128_or(third, u8x16_swizzle(t3, v128_xor(index, u8x16_splat(48)))),
    )
}

backend! {
    /// WebAssembly's `simd128`, without the relaxed instructions, whose results vary.
    Simd128: "simd128"
}

/// A function of its own, so that it is optimised once and then inlined.
#[inline]
fn mul_add_f32(simd: Simd128, a: v128, b: v128, c: v128) -> v128 {
    emulate::mul_add_f32(simd, a, b, c)
}

impl Lanes for Simd128 {
    type Reg = v128;

    ops! { self;
        and(a, b) = v128_and(a, b);
        or(a, b) = v128_or(a, b);
        xor(a, b) = v128_xor(a, b);
        and_not(a, b) = v128_andnot(a, b);
        any(mask) -> bool = v128_any_true(mask);

        splat_32(value: u32) = u32x4_splat(value);
        select_32(mask, a, b) = v128_bitselect(a, b, mask);
        add_32(a, b) = u32x4_add(a, b);
        sub_32(a, b) = u32x4_sub(a, b);
        mul_32(a, b) = u32x4_mul(a, b);
        eq_32(a, b) = u32x4_eq(a, b);
        lt_i32(a, b) = i32x4_lt(a, b);
        lt_u32(a, b) = u32x4_lt(a, b);
        min_i32(a, b) = i32x4_min(a, b);
        max_i32(a, b) = i32x4_max(a, b);
        min_u32(a, b) = u32x4_min(a, b);
        max_u32(a, b) = u32x4_max(a, b);
        abs_i32(a) = i32x4_abs(a);
        shl_32(a, n: u32) = u32x4_shl(a, n);
        shr_i32(a, n: u32) = i32x4_shr(a, n);
        shr_u32(a, n: u32) = u32x4_shr(a, n);

        add_f32(a, b) = f32x4_add(a, b);
        sub_f32(a, b) = f32x4_sub(a, b);
        mul_f32(a, b) = f32x4_mul(a, b);
        div_f32(a, b) = f32x4_div(a, b);
        eq_f32(a, b) = f32x4_eq(a, b);
        lt_f32(a, b) = f32x4_lt(a, b);
        le_f32(a, b) = f32x4_le(a, b);
        sqrt_f32(a) = f32x4_sqrt(a);
        floor_f32(a) = f32x4_floor(a);
        ceil_f32(a) = f32x4_ceil(a);
        trunc_f32(a) = f32x4_trunc(a);
        round_even_f32(a) = f32x4_nearest(a);
        lesser_f32(a, b) = f32x4_pmin(b, a);
        greater_f32(a, b) = f32x4_pmax(b, a);
        mul_add_f32(a, b, c) = mul_add_f32(self, a, b, c);
        i32_to_f32(a) = f32x4_convert_i32x4(a);
        f32_to_i32_trunc(a) = i32x4_trunc_sat_f32x4(a);
        f32_to_i32_nearest(a) = i32x4_trunc_sat_f32x4(f32x4_nearest(a));
    }

    native! { self;
        lookup8_f32(table: &[f32; 8], index) = {
            let [low, high]: [v128; 2] = cast(*table);
            let bytes = bytes_of_words(self, v128_and(index, u32x4_splat(7)));
            let high_bytes = v128_xor(bytes, u8x16_splat(16));
            v128_or(u8x16_swizzle(low, bytes), u8x16_swizzle(high, high_bytes))
        };
        lookup16_32(table: &[u32; 16], index) =
            lookup_64(cast(*table), bytes_of_words(self, index));
    }

    lane_by_lane!(map_32, [u32; 4], u32);
}

impl Primitives for Simd128 {
    ops! { self;
        splat_8(value: u8) = u8x16_splat(value);
        select_8(mask, a, b) = v128_bitselect(a, b, mask);
        add_8(a, b) = u8x16_add(a, b);
        sub_8(a, b) = u8x16_sub(a, b);
        eq_8(a, b) = u8x16_eq(a, b);
        lt_i8(a, b) = i8x16_lt(a, b);
        min_i8(a, b) = i8x16_min(a, b);
        max_i8(a, b) = i8x16_max(a, b);
        min_u8(a, b) = u8x16_min(a, b);
        max_u8(a, b) = u8x16_max(a, b);
        add_sat_i8(a, b) = i8x16_add_sat(a, b);
        sub_sat_i8(a, b) = i8x16_sub_sat(a, b);
        add_sat_u8(a, b) = u8x16_add_sat(a, b);
        sub_sat_u8(a, b) = u8x16_sub_sat(a, b);
        avg_u8(a, b) = u8x16_avgr(a, b);
        abs_i8(a) = i8x16_abs(a);

        splat_16(value: u16) = u16x8_splat(value);
        select_16(mask, a, b) = v128_bitselect(a, b, mask);
        add_16(a, b) = u16x8_add(a, b);
        sub_16(a, b) = u16x8_sub(a, b);
        mul_16(a, b) = u16x8_mul(a, b);
        eq_16(a, b) = u16x8_eq(a, b);
        lt_i16(a, b) = i16x8_lt(a, b);
        min_i16(a, b) = i16x8_min(a, b);
        max_i16(a, b) = i16x8_max(a, b);
        min_u16(a, b) = u16x8_min(a, b);
        max_u16(a, b) = u16x8_max(a, b);
        add_sat_i16(a, b) = i16x8_add_sat(a, b);
        sub_sat_i16(a, b) = i16x8_sub_sat(a, b);
        add_sat_u16(a, b) = u16x8_add_sat(a, b);
        sub_sat_u16(a, b) = u16x8_sub_sat(a, b);
        avg_u16(a, b) = u16x8_avgr(a, b);
        abs_i16(a) = i16x8_abs(a);
        shl_16(a, n: u32) = u16x8_shl(a, n);
        shr_i16(a, n: u32) = i16x8_shr(a, n);
        shr_u16(a, n: u32) = u16x8_shr(a, n);

        splat_64(value: u64) = u64x2_splat(value);
        select_64(mask, a, b) = v128_bitselect(a, b, mask);
        add_64(a, b) = u64x2_add(a, b);
        sub_64(a, b) = u64x2_sub(a, b);
        eq_64(a, b) = u64x2_eq(a, b);
        lt_i64(a, b) = i64x2_lt(a, b);
        shl_64(a, n: u32) = u64x2_shl(a, n);
        shr_u64(a, n: u32) = u64x2_shr(a, n);

        // There are no shifts with a count for each lane.
        shlv_32(a, n) = self.map_32(a, n, u32::wrapping_shl);
        shrv_u32(a, n) = self.map_32(a, n, u32::wrapping_shr);
        shlv_64(a, n) = self.map_64(a, n, |a, n| a.wrapping_shl(n as u32));
        shrv_u64(a, n) = self.map_64(a, n, |a, n| a.wrapping_shr(n as u32));

        mul_high_i16(a, b) =
            u16x8_shuffle::<1, 3, 5, 7, 9, 11, 13, 15>(i32x4_extmul_low_i16x8(a, b), i32x4_extmul_high_i16x8(a, b));
        mul_high_u16(a, b) =
            u16x8_shuffle::<1, 3, 5, 7, 9, 11, 13, 15>(u32x4_extmul_low_u16x8(a, b), u32x4_extmul_high_u16x8(a, b));
        mul_round_i16(a, b) = i16x8_q15mulr_sat(a, b);
        mul_wide_i32(a, b) = i64x2_extmul_low_i32x4(self.narrow_64(a, a), self.narrow_64(b, b));
        mul_wide_u32(a, b) = u64x2_extmul_low_u32x4(self.narrow_64(a, a), self.narrow_64(b, b));

        widen_i8(a) -> Halves<Self> = (i16x8_extend_low_i8x16(a), i16x8_extend_high_i8x16(a));
        widen_u8(a) -> Halves<Self> = (u16x8_extend_low_u8x16(a), u16x8_extend_high_u8x16(a));
        widen_i16(a) -> Halves<Self> = (i32x4_extend_low_i16x8(a), i32x4_extend_high_i16x8(a));
        widen_u16(a) -> Halves<Self> = (u32x4_extend_low_u16x8(a), u32x4_extend_high_u16x8(a));
        widen_i32(a) -> Halves<Self> = (i64x2_extend_low_i32x4(a), i64x2_extend_high_i32x4(a));
        widen_u32(a) -> Halves<Self> = (u64x2_extend_low_u32x4(a), u64x2_extend_high_u32x4(a));
        widen_f32(a) -> Halves<Self> =
            (f64x2_promote_low_f32x4(a), f64x2_promote_low_f32x4(high_half(a)));
        widen_i32_f64(a) -> Halves<Self> =
            (f64x2_convert_low_i32x4(a), f64x2_convert_low_i32x4(high_half(a)));
        narrow_64(a, b) = u32x4_shuffle::<0, 2, 4, 6>(a, b);
        pack_i16_i8(a, b) = i8x16_narrow_i16x8(opaque(a), opaque(b));
        pack_i16_u8(a, b) = u8x16_narrow_i16x8(opaque(a), opaque(b));
        pack_i32_i16(a, b) = i16x8_narrow_i32x4(opaque(a), opaque(b));
        pack_i32_u16(a, b) = u16x8_narrow_i32x4(opaque(a), opaque(b));
        narrow_f64(a, b) =
            u64x2_shuffle::<0, 2>(f32x4_demote_f64x2_zero(a), f32x4_demote_f64x2_zero(b));
        narrow_f64_i32(a, b) =
            u64x2_shuffle::<0, 2>(i32x4_trunc_sat_f64x2_zero(a), i32x4_trunc_sat_f64x2_zero(b));
        zip_8(a, b) -> Halves<Self> = (
            u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(a, b),
            u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(a, b),
        );
        zip_16(a, b) -> Halves<Self> = (
            u16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(a, b),
            u16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(a, b),
        );

        add_f64(a, b) = f64x2_add(a, b);
        sub_f64(a, b) = f64x2_sub(a, b);
        mul_f64(a, b) = f64x2_mul(a, b);
        div_f64(a, b) = f64x2_div(a, b);
        eq_f64(a, b) = f64x2_eq(a, b);
        lt_f64(a, b) = f64x2_lt(a, b);
        le_f64(a, b) = f64x2_le(a, b);
        sqrt_f64(a) = f64x2_sqrt(a);
        floor_f64(a) = f64x2_floor(a);
        ceil_f64(a) = f64x2_ceil(a);
        trunc_f64(a) = f64x2_trunc(a);
        round_even_f64(a) = f64x2_nearest(a);
    }

    native! { self;
        mul_add_f64(a, b, c) = cast(emulate::mul_add_f64(cast(a), cast(b), cast(c)));
        reduce_min_i32(a) -> i32 = {
            let pair = i32x4_min(a, high_half(a));
            i32x4_extract_lane::<0>(i32x4_min(pair, u64x2_shr(pair, 32)))
        };
        lookup16_8(table: &[u8; 16], index) = u8x16_swizzle(cast(*table), index);
        lookup256_8(table: &[u8; 256], index) = {
            let [t0, t1, t2, t3]: [[v128; 4]; 4] = cast(*table);
            let low = v128_or(lookup_64(t0, index), lookup_64(t1, v128_xor(index, u8x16_splat(64))));
            let third = lookup_64(t2, v128_xor(index, u8x16_splat(128)));
            v128_or(low, v128_or(third, lookup_64(t3, v128_xor(index, u8x16_splat(192)))))
        };
    }

    lane_by_lane!(map_64, [u64; 2], u64);
}

impl Simd for Simd128 {
    const BYTES: usize = 16;
    const HAS_FMA: bool = false;

    widening_loads! { self;
        load_i8_16(bytes: u64) = i16x8_extend_low_i8x16(u64x2(bytes, 0));
        load_u8_16(bytes: u64) = u16x8_extend_low_u8x16(u64x2(bytes, 0));
        load_i16_32(bytes: u64) = i32x4_extend_low_i16x8(u64x2(bytes, 0));
        load_u16_32(bytes: u64) = u32x4_extend_low_u16x8(u64x2(bytes, 0));
        load_i8_32(bytes: u32) =
            i32x4_extend_low_i16x8(i16x8_extend_low_i8x16(u32x4(bytes, 0, 0, 0)));
        load_u8_32(bytes: u32) =
            u32x4_extend_low_u16x8(u16x8_extend_low_u8x16(u32x4(bytes, 0, 0, 0)));
    }

    ops! { self;
        lt_u8(a, b) = u8x16_lt(a, b);
        shl_8(a, n: u32) = u8x16_shl(a, n);
        shr_i8(a, n: u32) = i8x16_shr(a, n);
        shr_u8(a, n: u32) = u8x16_shr(a, n);

        lt_u16(a, b) = u16x8_lt(a, b);

        mul_64(a, b) = u64x2_mul(a, b);
        abs_i64(a) = i64x2_abs(a);
        shr_i64(a, n: u32) = i64x2_shr(a, n);

        shrv_i32(a, n) = self.map_32(a, n, |a, n| (a as i32).wrapping_shr(n) as u32);
        shrv_i64(a, n) = self.map_64(a, n, |a, n| (a as i64).wrapping_shr(n as u32) as u64);

        mul_high_i32(a, b) =
            u32x4_shuffle::<1, 3, 5, 7>(i64x2_extmul_low_i32x4(a, b), i64x2_extmul_high_i32x4(a, b));
        mul_high_u32(a, b) =
            u32x4_shuffle::<1, 3, 5, 7>(u64x2_extmul_low_u32x4(a, b), u64x2_extmul_high_u32x4(a, b));
        mul_short_32(a, b) = i32x4_dot_i16x8(a, b);

        // Shuffles are not open to the fault described at `opaque`.
        narrow_16(a, b) =
            u8x16_shuffle::<0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30>(a, b);
        narrow_32(a, b) = u16x8_shuffle::<0, 2, 4, 6, 8, 10, 12, 14>(a, b);
        f32_to_i32_bounded_by(a, round: Round) = self.f32_to_i32_by(a, round);
        u32_to_f32(a) = f32x4_convert_u32x4(a);

        lesser_f64(a, b) = f64x2_pmin(b, a);
        greater_f64(a, b) = f64x2_pmax(b, a);
    }
}
