//! The 128-bit x86 back end.

use core::mem::transmute as cast;

use super::arch::*;
use super::tables::lookup256_by_rows;
use super::{DOWN, NEAREST, TOWARD_ZERO, UP};
use crate::simd::emulate;
use crate::simd::lanes::Lanes;
use crate::simd::primitives::{Halves, Primitives};
use crate::simd::vector::Simd;

/// Applies a conversion that reads half a register to each half.
macro_rules! widen {
    ($convert:expr, $a:ident) => {
        (
            cast($convert(cast($a))),
            cast($convert(cast(_mm_unpackhi_epi64($a, $a)))),
        )
    };
}

/// Joins the results of a conversion that fills half a register.
macro_rules! narrow {
    ($convert:expr, $a:ident, $b:ident) => {
        _mm_unpacklo_epi64(cast($convert(cast($a))), cast($convert(cast($b))))
    };
}

backend! {
    /// SSE4.2, as in x86-64-v2.
    Sse4: "sse4.2,popcnt"
}

/// A function of its own, so that it is optimised once and then inlined. Math functions use it so
/// often that they compile in less than half the time.
#[inline]
#[target_feature(enable = "sse4.2")]
fn mul_add_f32(simd: Sse4, a: __m128i, b: __m128i, c: __m128i) -> __m128i {
    emulate::mul_add_f32(simd, a, b, c)
}

impl Lanes for Sse4 {
    type Reg = __m128i;

    intrinsics! {
        and(a, b) = _mm_and_si128;
        or(a, b) = _mm_or_si128;
        xor(a, b) = _mm_xor_si128;
        add_32(a, b) = _mm_add_epi32;
        sub_32(a, b) = _mm_sub_epi32;
        mul_32(a, b) = _mm_mullo_epi32;
        min_i32(a, b) = _mm_min_epi32;
        max_i32(a, b) = _mm_max_epi32;
        min_u32(a, b) = _mm_min_epu32;
        max_u32(a, b) = _mm_max_epu32;
        abs_i32(a) = _mm_abs_epi32;

        add_f32(a, b) = _mm_add_ps;
        sub_f32(a, b) = _mm_sub_ps;
        mul_f32(a, b) = _mm_mul_ps;
        div_f32(a, b) = _mm_div_ps;
        sqrt_f32(a) = _mm_sqrt_ps;
        lesser_f32(a, b) = _mm_min_ps;
        greater_f32(a, b) = _mm_max_ps;
        eq_f32(a, b) = _mm_cmpeq_ps;
        lt_f32(a, b) = _mm_cmplt_ps;
        le_f32(a, b) = _mm_cmple_ps;
        floor_f32(a) = _mm_round_ps::<DOWN>;
        ceil_f32(a) = _mm_round_ps::<UP>;
        trunc_f32(a) = _mm_round_ps::<TOWARD_ZERO>;
        round_even_f32(a) = _mm_round_ps::<NEAREST>;
        i32_to_f32(a) = _mm_cvtepi32_ps;
        f32_to_i32_trunc(a) = _mm_cvttps_epi32;
        f32_to_i32_nearest(a) = _mm_cvtps_epi32;
    }

    native! { self;
        splat_32(value: u32) = _mm_set1_epi32(value as i32);
        and_not(a, b) = _mm_andnot_si128(b, a);
        select_32(mask, a, b) = cast(_mm_blendv_ps(cast(b), cast(a), cast(mask)));
        eq_32(a, b) = _mm_cmpeq_epi32(a, b);
        lt_i32(a, b) = _mm_cmpgt_epi32(b, a);
        shl_32(a, n: u32) = _mm_sll_epi32(a, _mm_cvtsi32_si128(n as i32));
        shr_i32(a, n: u32) = _mm_sra_epi32(a, _mm_cvtsi32_si128(n as i32));
        shr_u32(a, n: u32) = _mm_srl_epi32(a, _mm_cvtsi32_si128(n as i32));
        mul_add_f32(a, b, c) = mul_add_f32(self, a, b, c);
        any(mask) -> bool = _mm_movemask_epi8(mask) != 0;
        // A blend reads only the top bit of its mask.
        lookup8_f32(table: &[f32; 8], index) = {
            let [low, high]: [__m128i; 2] = cast(*table);
            let word = self.shl_32(self.and(index, self.splat_32(3)), 2);
            let start = _mm_shuffle_epi8(word, cast([0, 0x0404_0404, 0x0808_0808, 0x0c0c_0c0c]));
            let bytes = self.or(start, self.splat_32(0x0302_0100));
            let bit_2 = self.shl_32(index, 29);
            self.select_32(bit_2, _mm_shuffle_epi8(high, bytes), _mm_shuffle_epi8(low, bytes))
        };
        lookup16_32(table: &[u32; 16], index) = {
            let [low, high]: [[f32; 8]; 2] = cast(*table);
            let bit_3 = self.shl_32(index, 28);
            self.select_32(bit_3, self.lookup8_f32(&high, index), self.lookup8_f32(&low, index))
        };
    }

    lane_by_lane!(map_32, [u32; 4], u32);
}

impl Primitives for Sse4 {
    intrinsics! {
        add_8(a, b) = _mm_add_epi8;
        add_16(a, b) = _mm_add_epi16;
        add_64(a, b) = _mm_add_epi64;
        sub_8(a, b) = _mm_sub_epi8;
        sub_16(a, b) = _mm_sub_epi16;
        sub_64(a, b) = _mm_sub_epi64;
        mul_16(a, b) = _mm_mullo_epi16;
        min_i8(a, b) = _mm_min_epi8;
        min_u8(a, b) = _mm_min_epu8;
        min_i16(a, b) = _mm_min_epi16;
        min_u16(a, b) = _mm_min_epu16;
        max_i8(a, b) = _mm_max_epi8;
        max_u8(a, b) = _mm_max_epu8;
        max_i16(a, b) = _mm_max_epi16;
        max_u16(a, b) = _mm_max_epu16;
        abs_i8(a) = _mm_abs_epi8;
        abs_i16(a) = _mm_abs_epi16;
        add_sat_i8(a, b) = _mm_adds_epi8;
        add_sat_u8(a, b) = _mm_adds_epu8;
        add_sat_i16(a, b) = _mm_adds_epi16;
        add_sat_u16(a, b) = _mm_adds_epu16;
        sub_sat_i8(a, b) = _mm_subs_epi8;
        sub_sat_u8(a, b) = _mm_subs_epu8;
        sub_sat_i16(a, b) = _mm_subs_epi16;
        sub_sat_u16(a, b) = _mm_subs_epu16;
        mul_round_i16(a, b) = _mm_mulhrs_epi16;
        pack_i16_i8(a, b) = _mm_packs_epi16;
        pack_i16_u8(a, b) = _mm_packus_epi16;
        pack_i32_i16(a, b) = _mm_packs_epi32;
        pack_i32_u16(a, b) = _mm_packus_epi32;

        add_f64(a, b) = _mm_add_pd;
        sub_f64(a, b) = _mm_sub_pd;
        mul_f64(a, b) = _mm_mul_pd;
        div_f64(a, b) = _mm_div_pd;
        sqrt_f64(a) = _mm_sqrt_pd;
        eq_f64(a, b) = _mm_cmpeq_pd;
        lt_f64(a, b) = _mm_cmplt_pd;
        le_f64(a, b) = _mm_cmple_pd;
        floor_f64(a) = _mm_round_pd::<DOWN>;
        ceil_f64(a) = _mm_round_pd::<UP>;
        trunc_f64(a) = _mm_round_pd::<TOWARD_ZERO>;
        round_even_f64(a) = _mm_round_pd::<NEAREST>;
    }

    native! { self;
        splat_8(value: u8) = _mm_set1_epi8(value as i8);
        splat_16(value: u16) = _mm_set1_epi16(value as i16);
        splat_64(value: u64) = _mm_set1_epi64x(value as i64);
        select_8(mask, a, b) = _mm_blendv_epi8(b, a, mask);
        eq_8(a, b) = _mm_cmpeq_epi8(a, b);
        lt_i8(a, b) = _mm_cmpgt_epi8(b, a);
        select_16(mask, a, b) = _mm_blendv_epi8(b, a, mask);
        eq_16(a, b) = _mm_cmpeq_epi16(a, b);
        lt_i16(a, b) = _mm_cmpgt_epi16(b, a);
        select_64(mask, a, b) = cast(_mm_blendv_pd(cast(b), cast(a), cast(mask)));
        eq_64(a, b) = _mm_cmpeq_epi64(a, b);
        lt_i64(a, b) = _mm_cmpgt_epi64(b, a);
        shl_16(a, n: u32) = _mm_sll_epi16(a, _mm_cvtsi32_si128(n as i32));
        shr_i16(a, n: u32) = _mm_sra_epi16(a, _mm_cvtsi32_si128(n as i32));
        shr_u16(a, n: u32) = _mm_srl_epi16(a, _mm_cvtsi32_si128(n as i32));
        shl_64(a, n: u32) = _mm_sll_epi64(a, _mm_cvtsi32_si128(n as i32));
        shr_u64(a, n: u32) = _mm_srl_epi64(a, _mm_cvtsi32_si128(n as i32));

        widen_i8(a) -> Halves<Self> = widen!(_mm_cvtepi8_epi16, a);
        widen_u8(a) -> Halves<Self> = widen!(_mm_cvtepu8_epi16, a);
        widen_i16(a) -> Halves<Self> = widen!(_mm_cvtepi16_epi32, a);
        widen_u16(a) -> Halves<Self> = widen!(_mm_cvtepu16_epi32, a);
        widen_i32(a) -> Halves<Self> = widen!(_mm_cvtepi32_epi64, a);
        widen_u32(a) -> Halves<Self> = widen!(_mm_cvtepu32_epi64, a);
        widen_f32(a) -> Halves<Self> = widen!(_mm_cvtps_pd, a);
        widen_i32_f64(a) -> Halves<Self> = widen!(_mm_cvtepi32_pd, a);
        narrow_f64(a, b) = narrow!(_mm_cvtpd_ps, a, b);
        narrow_f64_i32(a, b) = narrow!(_mm_cvttpd_epi32, a, b);
        narrow_64(a, b) = cast(_mm_shuffle_ps::<0b10_00_10_00>(cast(a), cast(b)));
        zip_8(a, b) -> Halves<Self> = (_mm_unpacklo_epi8(a, b), _mm_unpackhi_epi8(a, b));
        zip_16(a, b) -> Halves<Self> = (_mm_unpacklo_epi16(a, b), _mm_unpackhi_epi16(a, b));
        mul_add_f64(a, b, c) = cast(emulate::mul_add_f64(cast(a), cast(b), cast(c)));
        reduce_min_i32(a) -> i32 = {
            let pair = _mm_min_epi32(a, _mm_unpackhi_epi64(a, a));
            _mm_cvtsi128_si32(_mm_min_epi32(pair, _mm_shuffle_epi32::<1>(pair)))
        };
        lookup16_8(table: &[u8; 16], index) = _mm_shuffle_epi8(cast(*table), index);

        // Multiplies by 2^n, built as a float. 2^31 overflows the conversion, which then gives the
        // right bits.
        shlv_32(a, n) = {
            let power = self.add_32(self.shl_32(n, 23), self.splat_32(127 << 23));
            self.mul_32(a, _mm_cvttps_epi32(cast(power)))
        };
        // A shift takes one count, from the low 64 bits of a register: shift once for each lane,
        // and blend.
        shrv_u32(a, n) = {
            let by_0 = _mm_srl_epi32(a, _mm_cvtepu32_epi64(n));
            let by_1 = _mm_srl_epi32(a, _mm_srli_epi64::<32>(n));
            let by_2 = _mm_srl_epi32(a, _mm_unpackhi_epi32(n, _mm_setzero_si128()));
            let by_3 = _mm_srl_epi32(a, _mm_srli_si128::<12>(n));
            let even = _mm_blend_epi16::<0xf0>(by_0, by_2);
            let odd = _mm_blend_epi16::<0xf0>(by_1, by_3);
            _mm_blend_epi16::<0xcc>(even, odd)
        };
        shlv_64(a, n) = {
            let by_high = _mm_sll_epi64(a, _mm_unpackhi_epi64(n, n));
            _mm_blend_epi16::<0xf0>(_mm_sll_epi64(a, n), by_high)
        };
        shrv_u64(a, n) = {
            let by_high = _mm_srl_epi64(a, _mm_unpackhi_epi64(n, n));
            _mm_blend_epi16::<0xf0>(_mm_srl_epi64(a, n), by_high)
        };
    }

    ops! { self;
        lookup256_8(table: &[u8; 256], index) = lookup256_by_rows(self, table, index);
    }

    pinned_instructions!("sse4.1", __m128i, xmm_reg, "", " {}, {}", overwriting);

    lane_by_lane!(map_64, [u64; 2], u64);
}

impl Simd for Sse4 {
    const BYTES: usize = 16;
    const HAS_FMA: bool = false;

    widening_loads! { self;
        load_u8_16(bytes: i64) = _mm_cvtepu8_epi16(_mm_set_epi64x(0, bytes));
        load_i8_16(bytes: i64) = _mm_cvtepi8_epi16(_mm_set_epi64x(0, bytes));
        load_u8_32(bytes: i32) = _mm_cvtepu8_epi32(_mm_cvtsi32_si128(bytes));
        load_i8_32(bytes: i32) = _mm_cvtepi8_epi32(_mm_cvtsi32_si128(bytes));
        load_u16_32(bytes: i64) = _mm_cvtepu16_epi32(_mm_set_epi64x(0, bytes));
        load_i16_32(bytes: i64) = _mm_cvtepi16_epi32(_mm_set_epi64x(0, bytes));
    }

    cache_control!("sse2", __m128i, xmm_reg, "movntdq", 0);
    capped_conversion!();

    intrinsics! {
        mul_short_32(a, b) = _mm_madd_epi16;

        lesser_f64(a, b) = _mm_min_pd;
        greater_f64(a, b) = _mm_max_pd;
    }
}
