//! The 256-bit x86 back end.

use core::mem::transmute as cast;

use super::arch::*;
use super::tables::{Gathers, gather, lookup256_by_rows};
use super::{DOWN, NEAREST, TOWARD_ZERO, UP};
use crate::simd::gather::Field;
use crate::simd::lanes::Lanes;
use crate::simd::primitives::{Halves, Primitives};
use crate::simd::vector::Simd;

/// Applies a conversion that reads half a register to each half.
macro_rules! widen {
    ($convert:expr, $a:ident) => {
        (
            cast($convert(cast(_mm256_castsi256_si128($a)))),
            cast($convert(cast(_mm256_extracti128_si256::<1>($a)))),
        )
    };
}

/// Joins the results of a conversion that fills half a register.
macro_rules! narrow {
    ($convert:expr, $a:ident, $b:ident) => {
        _mm256_set_m128i(cast($convert(cast($b))), cast($convert(cast($a))))
    };
}

/// Restores memory order after one pack, which works within each 128 bits.
macro_rules! order_pairs {
    ($packed:expr) => {
        _mm256_permute4x64_epi64::<0b11_01_10_00>($packed)
    };
}

/// Restores memory order after two packs.
macro_rules! order_quads {
    ($packed:expr) => {
        _mm256_permutevar8x32_epi32($packed, cast([0, 4, 1, 5, 2, 6, 3, 7]))
    };
}

/// Restores memory order after a pair of unpacks, which work within each 128 bits.
macro_rules! order_unpacked {
    ($low:expr, $high:expr) => {{
        let low = $low;
        let high = $high;
        (
            _mm256_permute2x128_si256::<0x20>(low, high),
            _mm256_permute2x128_si256::<0x31>(low, high),
        )
    }};
}

backend! {
    /// AVX2 with FMA and F16C, as in x86-64-v3.
    Avx2: "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt"
}

impl Gathers for Avx2 {
    /// Up to here permutes take no longer than the fastest CPU's gather. A masked load takes only
    /// whole words.
    #[inline(always)]
    fn permutes(bytes: usize) -> bool {
        bytes <= 128 && bytes.is_multiple_of(4)
    }

    /// One permute reads 8 words. Each higher bit of the index picks between two such ranges.
    #[inline(always)]
    fn select_words(self, table: &[u8], index: __m256i) -> __m256i {
        macro_rules! pick {
            ($word:expr;) => {{
                let words_left = self.splat_32((table.len() / 4 - $word) as u32);
                // SAFETY: `self` proves the instructions, and the mask keeps the load in the table.
                unsafe {
                    let present = self.lt_i32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), words_left);
                    let start = table.as_ptr().cast::<i32>().wrapping_add($word);
                    _mm256_permutevar8x32_epi32(_mm256_maskload_epi32(start, present), index)
                }
            }};
            ($word:expr; $bit:literal $($lower_bits:literal)*) => {{
                let below = pick!($word; $($lower_bits)*);
                if table.len() > 4 * ($word + $bit) {
                    let is_set = self.shl_32(index, u32::leading_zeros($bit));
                    self.select_32(is_set, pick!($word + $bit; $($lower_bits)*), below)
                } else {
                    below
                }
            }};
        }
        pick!(0; 16 8)
    }

    #[inline(always)]
    unsafe fn gather_words(self, table: &[u8], offsets: __m256i) -> __m256i {
        // SAFETY: each word is within the table, as required, and `self` proves the instruction.
        unsafe { _mm256_i32gather_epi32::<1>(table.as_ptr().cast(), offsets) }
    }
}

impl Lanes for Avx2 {
    type Reg = __m256i;

    const ESTIMATES_RSQRT: bool = true;

    intrinsics! {
        and(a, b) = _mm256_and_si256;
        or(a, b) = _mm256_or_si256;
        xor(a, b) = _mm256_xor_si256;
        add_32(a, b) = _mm256_add_epi32;
        sub_32(a, b) = _mm256_sub_epi32;
        mul_32(a, b) = _mm256_mullo_epi32;
        min_i32(a, b) = _mm256_min_epi32;
        max_i32(a, b) = _mm256_max_epi32;
        min_u32(a, b) = _mm256_min_epu32;
        max_u32(a, b) = _mm256_max_epu32;
        abs_i32(a) = _mm256_abs_epi32;

        add_f32(a, b) = _mm256_add_ps;
        sub_f32(a, b) = _mm256_sub_ps;
        mul_f32(a, b) = _mm256_mul_ps;
        div_f32(a, b) = _mm256_div_ps;
        sqrt_f32(a) = _mm256_sqrt_ps;
        rsqrt_estimate_f32(a) = _mm256_rsqrt_ps;
        mul_add_f32(a, b, c) = _mm256_fmadd_ps;
        lesser_f32(a, b) = _mm256_min_ps;
        greater_f32(a, b) = _mm256_max_ps;
        eq_f32(a, b) = _mm256_cmp_ps::<_CMP_EQ_OQ>;
        lt_f32(a, b) = _mm256_cmp_ps::<_CMP_LT_OQ>;
        le_f32(a, b) = _mm256_cmp_ps::<_CMP_LE_OQ>;
        floor_f32(a) = _mm256_round_ps::<DOWN>;
        ceil_f32(a) = _mm256_round_ps::<UP>;
        trunc_f32(a) = _mm256_round_ps::<TOWARD_ZERO>;
        round_even_f32(a) = _mm256_round_ps::<NEAREST>;
        i32_to_f32(a) = _mm256_cvtepi32_ps;
        f32_to_i32_trunc(a) = _mm256_cvttps_epi32;
        f32_to_i32_nearest(a) = _mm256_cvtps_epi32;
    }

    native! { self;
        splat_32(value: u32) = _mm256_set1_epi32(value as i32);
        and_not(a, b) = _mm256_andnot_si256(b, a);
        select_32(mask, a, b) = cast(_mm256_blendv_ps(cast(b), cast(a), cast(mask)));
        eq_32(a, b) = _mm256_cmpeq_epi32(a, b);
        lt_i32(a, b) = _mm256_cmpgt_epi32(b, a);
        shl_32(a, n: u32) = _mm256_sll_epi32(a, _mm_cvtsi32_si128(n as i32));
        shr_i32(a, n: u32) = _mm256_sra_epi32(a, _mm_cvtsi32_si128(n as i32));
        shr_u32(a, n: u32) = _mm256_srl_epi32(a, _mm_cvtsi32_si128(n as i32));
        any(mask) -> bool = _mm256_movemask_epi8(mask) != 0;
        lookup8_f32(table: &[f32; 8], index) = _mm256_permutevar8x32_epi32(cast(*table), index);
        lookup16_32(table: &[u32; 16], index) = {
            let [low, high]: [__m256i; 2] = cast(*table);
            let low = _mm256_permutevar8x32_epi32(low, index);
            let high = _mm256_permutevar8x32_epi32(high, index);
            // A blend reads only the top bit of its mask.
            self.select_32(self.shl_32(index, 28), high, low)
        };
    }

    lane_by_lane!(map_32, [u32; 8], u32);
}

impl Primitives for Avx2 {
    intrinsics! {
        add_8(a, b) = _mm256_add_epi8;
        add_16(a, b) = _mm256_add_epi16;
        add_64(a, b) = _mm256_add_epi64;
        sub_8(a, b) = _mm256_sub_epi8;
        sub_16(a, b) = _mm256_sub_epi16;
        sub_64(a, b) = _mm256_sub_epi64;
        mul_16(a, b) = _mm256_mullo_epi16;
        min_i8(a, b) = _mm256_min_epi8;
        min_u8(a, b) = _mm256_min_epu8;
        min_i16(a, b) = _mm256_min_epi16;
        min_u16(a, b) = _mm256_min_epu16;
        max_i8(a, b) = _mm256_max_epi8;
        max_u8(a, b) = _mm256_max_epu8;
        max_i16(a, b) = _mm256_max_epi16;
        max_u16(a, b) = _mm256_max_epu16;
        abs_i8(a) = _mm256_abs_epi8;
        abs_i16(a) = _mm256_abs_epi16;
        add_sat_i8(a, b) = _mm256_adds_epi8;
        add_sat_u8(a, b) = _mm256_adds_epu8;
        add_sat_i16(a, b) = _mm256_adds_epi16;
        add_sat_u16(a, b) = _mm256_adds_epu16;
        sub_sat_i8(a, b) = _mm256_subs_epi8;
        sub_sat_u8(a, b) = _mm256_subs_epu8;
        sub_sat_i16(a, b) = _mm256_subs_epi16;
        sub_sat_u16(a, b) = _mm256_subs_epu16;
        mul_round_i16(a, b) = _mm256_mulhrs_epi16;
        shlv_32(a, n) = _mm256_sllv_epi32;
        shrv_u32(a, n) = _mm256_srlv_epi32;
        shlv_64(a, n) = _mm256_sllv_epi64;
        shrv_u64(a, n) = _mm256_srlv_epi64;

        add_f64(a, b) = _mm256_add_pd;
        sub_f64(a, b) = _mm256_sub_pd;
        mul_f64(a, b) = _mm256_mul_pd;
        div_f64(a, b) = _mm256_div_pd;
        sqrt_f64(a) = _mm256_sqrt_pd;
        mul_add_f64(a, b, c) = _mm256_fmadd_pd;
        eq_f64(a, b) = _mm256_cmp_pd::<_CMP_EQ_OQ>;
        lt_f64(a, b) = _mm256_cmp_pd::<_CMP_LT_OQ>;
        le_f64(a, b) = _mm256_cmp_pd::<_CMP_LE_OQ>;
        floor_f64(a) = _mm256_round_pd::<DOWN>;
        ceil_f64(a) = _mm256_round_pd::<UP>;
        trunc_f64(a) = _mm256_round_pd::<TOWARD_ZERO>;
        round_even_f64(a) = _mm256_round_pd::<NEAREST>;
    }

    native! { self;
        splat_8(value: u8) = _mm256_set1_epi8(value as i8);
        splat_16(value: u16) = _mm256_set1_epi16(value as i16);
        splat_64(value: u64) = _mm256_set1_epi64x(value as i64);
        select_8(mask, a, b) = _mm256_blendv_epi8(b, a, mask);
        eq_8(a, b) = _mm256_cmpeq_epi8(a, b);
        lt_i8(a, b) = _mm256_cmpgt_epi8(b, a);
        select_16(mask, a, b) = _mm256_blendv_epi8(b, a, mask);
        eq_16(a, b) = _mm256_cmpeq_epi16(a, b);
        lt_i16(a, b) = _mm256_cmpgt_epi16(b, a);
        select_64(mask, a, b) = cast(_mm256_blendv_pd(cast(b), cast(a), cast(mask)));
        eq_64(a, b) = _mm256_cmpeq_epi64(a, b);
        lt_i64(a, b) = _mm256_cmpgt_epi64(b, a);
        shl_16(a, n: u32) = _mm256_sll_epi16(a, _mm_cvtsi32_si128(n as i32));
        shr_i16(a, n: u32) = _mm256_sra_epi16(a, _mm_cvtsi32_si128(n as i32));
        shr_u16(a, n: u32) = _mm256_srl_epi16(a, _mm_cvtsi32_si128(n as i32));
        shl_64(a, n: u32) = _mm256_sll_epi64(a, _mm_cvtsi32_si128(n as i32));
        shr_u64(a, n: u32) = _mm256_srl_epi64(a, _mm_cvtsi32_si128(n as i32));

        widen_i8(a) -> Halves<Self> = widen!(_mm256_cvtepi8_epi16, a);
        widen_u8(a) -> Halves<Self> = widen!(_mm256_cvtepu8_epi16, a);
        widen_i16(a) -> Halves<Self> = widen!(_mm256_cvtepi16_epi32, a);
        widen_u16(a) -> Halves<Self> = widen!(_mm256_cvtepu16_epi32, a);
        widen_i32(a) -> Halves<Self> = widen!(_mm256_cvtepi32_epi64, a);
        widen_u32(a) -> Halves<Self> = widen!(_mm256_cvtepu32_epi64, a);
        widen_f32(a) -> Halves<Self> = widen!(_mm256_cvtps_pd, a);
        widen_i32_f64(a) -> Halves<Self> = widen!(_mm256_cvtepi32_pd, a);
        pack_i16_i8(a, b) = order_pairs!(_mm256_packs_epi16(a, b));
        pack_i16_u8(a, b) = order_pairs!(_mm256_packus_epi16(a, b));
        pack_i32_i16(a, b) = order_pairs!(_mm256_packs_epi32(a, b));
        pack_i32_u16(a, b) = order_pairs!(_mm256_packus_epi32(a, b));
        narrow_f64(a, b) = narrow!(_mm256_cvtpd_ps, a, b);
        narrow_f64_i32(a, b) = narrow!(_mm256_cvttpd_epi32, a, b);
        narrow_64(a, b) = order_pairs!(cast(_mm256_shuffle_ps::<0b10_00_10_00>(cast(a), cast(b))));
        zip_8(a, b) -> Halves<Self> =
            order_unpacked!(_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b));
        zip_16(a, b) -> Halves<Self> =
            order_unpacked!(_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b));
        reduce_min_i32(a) -> i32 = {
            let four = _mm_min_epi32(_mm256_castsi256_si128(a), _mm256_extracti128_si256::<1>(a));
            let pair = _mm_min_epi32(four, _mm_unpackhi_epi64(four, four));
            _mm_cvtsi128_si32(_mm_min_epi32(pair, _mm_shuffle_epi32::<1>(pair)))
        };
        lookup16_8(table: &[u8; 16], index) =
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(cast(*table)), index);
    }

    ops! { self;
        lookup256_8(table: &[u8; 256], index) = lookup256_by_rows(self, table, index);
    }

    pinned_instructions!("avx2", __m256i, ymm_reg, "v", " {}, {}, {}", preserving);

    lane_by_lane!(map_64, [u64; 4], u64);
}

impl Simd for Avx2 {
    const BYTES: usize = 32;
    const HAS_FMA: bool = true;

    widening_loads! { self;
        load_u8_16(bytes: __m128i) = _mm256_cvtepu8_epi16(bytes);
        load_i8_16(bytes: __m128i) = _mm256_cvtepi8_epi16(bytes);
        load_u8_32(bytes: i64) = _mm256_cvtepu8_epi32(_mm_set_epi64x(0, bytes));
        load_i8_32(bytes: i64) = _mm256_cvtepi8_epi32(_mm_set_epi64x(0, bytes));
        load_u16_32(bytes: __m128i) = _mm256_cvtepu16_epi32(bytes);
        load_i16_32(bytes: __m128i) = _mm256_cvtepi16_epi32(bytes);
        load_f16(bytes: __m128i) = cast(_mm256_cvtph_ps(bytes));
    }

    half_stores!("avx2,f16c", __m256i, ymm_reg);
    cache_control!("avx", __m256i, ymm_reg, "vmovntdq", 0 1);
    capped_conversion!();

    intrinsics! {
        mul_short_32(a, b) = _mm256_madd_epi16;
        shrv_i32(a, n) = _mm256_srav_epi32;
        pack_loose_i32_i16(a, b) = _mm256_packs_epi32;

        lesser_f64(a, b) = _mm256_min_pd;
        greater_f64(a, b) = _mm256_max_pd;
    }

    native! { self;
        widen_f16(a) -> Halves<Self> = widen!(_mm256_cvtph_ps, a);
        pack_loose_i16_i8(ab, cd) = order_quads!(_mm256_packs_epi16(ab, cd));
        pack_loose_i16_u8(ab, cd) = order_quads!(_mm256_packus_epi16(ab, cd));
        pack_blocks_i16_u8(low, high) = _mm256_packus_epi16(low, high);
        even_bytes_i8(a) = _mm256_maddubs_epi16(_mm256_set1_epi16(1), a);
        pack_blocks_i16_i8(low, high) = _mm256_packs_epi16(low, high);
        pack_blocks_i32_u16(low, high) = _mm256_packus_epi32(low, high);
        any_low_half_below(a, limit) -> bool = {
            let shortfall = self.sub_sat_u16(limit, a);
            _mm256_testz_si256(shortfall, shortfall) == 0
        };
        narrow_f32(a, b) = narrow!(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>, a, b);
        round_to_f16(a) =
            cast(_mm256_cvtph_ps(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(a))));
    }

    ops! { self;
        gather_field(table: &[u8], index, field: Field) = gather(self, table, index, field);
    }
}
