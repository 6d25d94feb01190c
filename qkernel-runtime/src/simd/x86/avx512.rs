//! The 512-bit x86 back end.
//!
//! Comparisons expand a mask register into a vector, and `select` compresses it again. The
//! optimiser cancels the two.

use core::mem::transmute as cast;

use super::arch::*;
use super::tables::{Gathers, gather, lookup256_by_bytes, lookup256_by_pairs};
use super::{DOWN, NEAREST, TOWARD_ZERO, UP};
use crate::isa::cpu::{self, Level};
use crate::policy::Round;
use crate::simd::emulate;
use crate::simd::gather::Field;
use crate::simd::lanes::Lanes;
use crate::simd::primitives::{Halves, Primitives};
use crate::simd::vector::{BOUND, Simd};

/// Modes of `vrange` that pick an operand together with its sign, and put -0 below +0.
const RANGE_MIN: i32 = 0b0100;
const RANGE_MAX: i32 = 0b0101;
/// The mode of `vrange` that picks the greater magnitude, and clears its sign.
const RANGE_MAX_MAGNITUDE: i32 = 0b1011;

/// The indices for a permute: `$index`, as a function of each `$lane` of the result.
macro_rules! indices {
    ($type:ty, |$lane:ident| $index:expr) => {
        cast(
            const {
                let mut indices = [0; 64 / size_of::<$type>()];
                let mut $lane = 0;
                while $lane < indices.len() {
                    indices[$lane] = $index as $type;
                    $lane += 1;
                }
                indices
            },
        )
    };
}

/// Applies a conversion that reads half a register to each half.
macro_rules! widen {
    ($convert:expr, $a:ident) => {
        (
            cast($convert(cast(_mm512_castsi512_si256($a)))),
            cast($convert(cast(_mm512_extracti64x4_epi64::<1>($a)))),
        )
    };
}

/// Joins the results of a conversion that fills half a register.
macro_rules! narrow {
    ($convert:expr, $a:ident, $b:ident) => {
        _mm512_inserti64x4::<1>(
            _mm512_castsi256_si512(cast($convert(cast($a)))),
            cast($convert(cast($b))),
        )
    };
}

/// Restores memory order after one pack, which works within each 128 bits.
macro_rules! order_pairs {
    ($packed:expr) => {
        _mm512_permutexvar_epi64(indices!(u64, |lane| lane % 4 * 2 + lane / 4), $packed)
    };
}

/// Restores memory order after two packs.
macro_rules! order_quads {
    ($packed:expr) => {
        _mm512_permutexvar_epi32(indices!(u32, |lane| lane % 4 * 4 + lane / 4), $packed)
    };
}

/// Interleaves by a pair of unpacks, which work within each 128 bits, and restores memory order.
macro_rules! zip {
    ($unpack_low:ident, $unpack_high:ident, $a:ident, $b:ident) => {{
        let low = $unpack_low($a, $b);
        let high = $unpack_high($a, $b);
        (
            _mm512_permutex2var_epi64(low, cast([0_u64, 1, 8, 9, 2, 3, 10, 11]), high),
            _mm512_permutex2var_epi64(low, cast([4_u64, 5, 12, 13, 6, 7, 14, 15]), high),
        )
    }};
}

/// Minimum or maximum. `vrange` ignores only a quiet NaN, so masks route around both kinds.
macro_rules! range {
    ($range:expr, $compare:ident, $blend:ident, $a:ident, $b:ident) => {{
        let a = cast($a);
        let b = cast($b);
        cast($blend(
            $compare::<_CMP_ORD_Q>(b, b),
            a,
            $range(b, $compare::<_CMP_ORD_Q>(a, a), a, b),
        ))
    }};
}

backend! {
    /// AVX-512 F, BW, DQ and VL, as in Skylake. Only `lookup256_8` uses more, where the CPU has it.
    Avx512: "avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt",
    has_vbmi: cpu::is_known_to_have(Level::Avx512Vbmi)
}

/// Shuffles `source` into the upper 64 of each 128 bits of `kept`. The optimiser would make the
/// intrinsic two instructions.
#[inline]
#[target_feature(enable = "avx512bw")]
fn shuffle_upper_words(mut kept: __m512i, source: __m512i, bytes: __m512i) -> __m512i {
    // SAFETY: the instruction is AVX-512 BW's, and touches only these registers.
    unsafe {
        core::arch::asm!(
            "vpshufb {kept}{{{mask}}}, {source}, {bytes}",
            kept = inout(zmm_reg) kept,
            mask = in(kreg) 0xff00_ff00_ff00_ff00_u64,
            source = in(zmm_reg) source,
            bytes = in(zmm_reg) bytes,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    kept
}

impl Avx512 {
    /// The low (0) or high (1) half of each 32-bit lane, in the order of a pack.
    #[inline(always)]
    fn halves_loose(self, a: __m512i, b: __m512i, half: u32) -> __m512i {
        // SAFETY: `self` proves that the CPU has the instructions.
        unsafe {
            let low_halves: __m512i = indices!(u8, |lane| lane % 8 / 2 * 4 + lane % 2);
            let bytes = self.add_8(low_halves, self.splat_8(2 * half as u8));
            shuffle_upper_words(_mm512_shuffle_epi8(a, bytes), b, bytes)
        }
    }

    /// The bytes of `table` from `start`, padded with zeros.
    #[inline(always)]
    fn load_padded(self, table: &[u8], start: usize) -> __m512i {
        let present = table.len().saturating_sub(start).min(Self::BYTES);
        if present == 0 {
            return self.splat_32(0);
        }
        let mask = u64::MAX >> (Self::BYTES - present);
        // SAFETY: `self` proves the instruction, and the mask keeps the load within the table.
        unsafe { _mm512_maskz_loadu_epi8(mask, table.as_ptr().add(start).cast()) }
    }
}

impl Gathers for Avx512 {
    /// Up to here permutes take at most 12 cycles. A gather takes 10 at best, and 45 on a Skylake
    /// with current microcode.
    #[inline(always)]
    fn permutes(bytes: usize) -> bool {
        bytes <= 1024
    }

    /// One permute reads 32 words. Each higher bit of the index picks between two such ranges.
    #[inline(always)]
    fn select_words(self, table: &[u8], index: __m512i) -> __m512i {
        macro_rules! pick {
            ($word:expr;) => {{
                let low = self.load_padded(table, 4 * $word);
                let high = self.load_padded(table, 4 * $word + Self::BYTES);
                // SAFETY: `self` proves that the CPU has the instruction.
                unsafe { _mm512_permutex2var_epi32(low, index, high) }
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
        pick!(0; 128 64 32)
    }

    #[inline(always)]
    unsafe fn gather_words(self, table: &[u8], offsets: __m512i) -> __m512i {
        // SAFETY: each word is within the table, as required, and `self` proves the instruction.
        unsafe { _mm512_i32gather_epi32::<1>(offsets, table.as_ptr().cast()) }
    }
}

impl Lanes for Avx512 {
    type Reg = __m512i;

    const SPLITS_EVERY_F32: bool = true;
    const ESTIMATES_RSQRT: bool = true;

    intrinsics! {
        and(a, b) = _mm512_and_si512;
        or(a, b) = _mm512_or_si512;
        xor(a, b) = _mm512_xor_si512;
        add_32(a, b) = _mm512_add_epi32;
        sub_32(a, b) = _mm512_sub_epi32;
        mul_32(a, b) = _mm512_mullo_epi32;
        min_i32(a, b) = _mm512_min_epi32;
        max_i32(a, b) = _mm512_max_epi32;
        min_u32(a, b) = _mm512_min_epu32;
        max_u32(a, b) = _mm512_max_epu32;
        abs_i32(a) = _mm512_abs_epi32;

        add_f32(a, b) = _mm512_add_ps;
        sub_f32(a, b) = _mm512_sub_ps;
        mul_f32(a, b) = _mm512_mul_ps;
        div_f32(a, b) = _mm512_div_ps;
        sqrt_f32(a) = _mm512_sqrt_ps;
        mul_add_f32(a, b, c) = _mm512_fmadd_ps;
        lesser_f32(a, b) = _mm512_min_ps;
        greater_f32(a, b) = _mm512_max_ps;
        floor_f32(a) = _mm512_roundscale_ps::<DOWN>;
        ceil_f32(a) = _mm512_roundscale_ps::<UP>;
        trunc_f32(a) = _mm512_roundscale_ps::<TOWARD_ZERO>;
        round_even_f32(a) = _mm512_roundscale_ps::<NEAREST>;
        i32_to_f32(a) = _mm512_cvtepi32_ps;
        f32_to_i32_trunc(a) = _mm512_cvttps_epi32;
        f32_to_i32_nearest(a) = _mm512_cvtps_epi32;
        rsqrt_estimate_f32(a) = _mm512_rsqrt14_ps;
        exponent_f32(a) = _mm512_getexp_ps;
        mantissa_f32(a) = _mm512_getmant_ps::<_MM_MANT_NORM_1_2, _MM_MANT_SIGN_NAN>;
        greater_magnitude_f32(a, b) = _mm512_range_ps::<RANGE_MAX_MAGNITUDE>;
    }

    native! { self;
        splat_32(value: u32) = _mm512_set1_epi32(value as i32);
        and_not(a, b) = _mm512_andnot_si512(b, a);
        select_32(mask, a, b) = _mm512_mask_blend_epi32(_mm512_movepi32_mask(mask), b, a);
        eq_32(a, b) = _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b));
        lt_i32(a, b) = _mm512_movm_epi32(_mm512_cmplt_epi32_mask(a, b));
        lt_u32(a, b) = _mm512_movm_epi32(_mm512_cmplt_epu32_mask(a, b));
        eq_f32(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_EQ_OQ>(cast(a), cast(b)));
        lt_f32(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(cast(a), cast(b)));
        le_f32(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LE_OQ>(cast(a), cast(b)));
        shl_32(a, n: u32) = _mm512_sll_epi32(a, _mm_cvtsi32_si128(n as i32));
        shr_i32(a, n: u32) = _mm512_sra_epi32(a, _mm_cvtsi32_si128(n as i32));
        shr_u32(a, n: u32) = _mm512_srl_epi32(a, _mm_cvtsi32_si128(n as i32));
        min_f32(a, b) =
            range!(_mm512_mask_range_ps::<RANGE_MIN>, _mm512_cmp_ps_mask, _mm512_mask_blend_ps, a, b);
        max_f32(a, b) =
            range!(_mm512_mask_range_ps::<RANGE_MAX>, _mm512_cmp_ps_mask, _mm512_mask_blend_ps, a, b);
        any(mask) -> bool = _mm512_test_epi32_mask(mask, mask) != 0;
        lookup8_f32(table: &[f32; 8], index) =
            _mm512_permutexvar_epi32(index, cast([*table, *table]));
        lookup8_scaled(table: &[f32; 8], eighths, value) =
            cast(_mm512_scalef_ps(cast(self.lookup8_f32(table, eighths)), cast(value)));
        lookup16_32(table: &[u32; 16], index) = _mm512_permutexvar_epi32(index, cast(*table));
    }

    lane_by_lane!(map_32, [u32; 16], u32);
}

impl Primitives for Avx512 {
    intrinsics! {
        add_8(a, b) = _mm512_add_epi8;
        add_16(a, b) = _mm512_add_epi16;
        add_64(a, b) = _mm512_add_epi64;
        sub_8(a, b) = _mm512_sub_epi8;
        sub_16(a, b) = _mm512_sub_epi16;
        sub_64(a, b) = _mm512_sub_epi64;
        mul_16(a, b) = _mm512_mullo_epi16;
        min_i8(a, b) = _mm512_min_epi8;
        min_u8(a, b) = _mm512_min_epu8;
        min_i16(a, b) = _mm512_min_epi16;
        min_u16(a, b) = _mm512_min_epu16;
        max_i8(a, b) = _mm512_max_epi8;
        max_u8(a, b) = _mm512_max_epu8;
        max_i16(a, b) = _mm512_max_epi16;
        max_u16(a, b) = _mm512_max_epu16;
        abs_i8(a) = _mm512_abs_epi8;
        abs_i16(a) = _mm512_abs_epi16;
        add_sat_i8(a, b) = _mm512_adds_epi8;
        add_sat_u8(a, b) = _mm512_adds_epu8;
        add_sat_i16(a, b) = _mm512_adds_epi16;
        add_sat_u16(a, b) = _mm512_adds_epu16;
        sub_sat_i8(a, b) = _mm512_subs_epi8;
        sub_sat_u8(a, b) = _mm512_subs_epu8;
        sub_sat_i16(a, b) = _mm512_subs_epi16;
        sub_sat_u16(a, b) = _mm512_subs_epu16;
        mul_round_i16(a, b) = _mm512_mulhrs_epi16;
        shlv_32(a, n) = _mm512_sllv_epi32;
        shrv_u32(a, n) = _mm512_srlv_epi32;
        shlv_64(a, n) = _mm512_sllv_epi64;
        shrv_u64(a, n) = _mm512_srlv_epi64;

        add_f64(a, b) = _mm512_add_pd;
        sub_f64(a, b) = _mm512_sub_pd;
        mul_f64(a, b) = _mm512_mul_pd;
        div_f64(a, b) = _mm512_div_pd;
        sqrt_f64(a) = _mm512_sqrt_pd;
        mul_add_f64(a, b, c) = _mm512_fmadd_pd;
        floor_f64(a) = _mm512_roundscale_pd::<DOWN>;
        ceil_f64(a) = _mm512_roundscale_pd::<UP>;
        trunc_f64(a) = _mm512_roundscale_pd::<TOWARD_ZERO>;
        round_even_f64(a) = _mm512_roundscale_pd::<NEAREST>;
    }

    native! { self;
        splat_8(value: u8) = _mm512_set1_epi8(value as i8);
        splat_16(value: u16) = _mm512_set1_epi16(value as i16);
        splat_64(value: u64) = _mm512_set1_epi64(value as i64);
        select_8(mask, a, b) = _mm512_mask_blend_epi8(_mm512_movepi8_mask(mask), b, a);
        eq_8(a, b) = _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b));
        lt_i8(a, b) = _mm512_movm_epi8(_mm512_cmplt_epi8_mask(a, b));
        select_16(mask, a, b) = _mm512_mask_blend_epi16(_mm512_movepi16_mask(mask), b, a);
        eq_16(a, b) = _mm512_movm_epi16(_mm512_cmpeq_epi16_mask(a, b));
        lt_i16(a, b) = _mm512_movm_epi16(_mm512_cmplt_epi16_mask(a, b));
        select_64(mask, a, b) = _mm512_mask_blend_epi64(_mm512_movepi64_mask(mask), b, a);
        eq_64(a, b) = _mm512_movm_epi64(_mm512_cmpeq_epi64_mask(a, b));
        lt_i64(a, b) = _mm512_movm_epi64(_mm512_cmplt_epi64_mask(a, b));
        eq_f64(a, b) = _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(cast(a), cast(b)));
        lt_f64(a, b) = _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(cast(a), cast(b)));
        le_f64(a, b) = _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_LE_OQ>(cast(a), cast(b)));
        shl_16(a, n: u32) = _mm512_sll_epi16(a, _mm_cvtsi32_si128(n as i32));
        shr_i16(a, n: u32) = _mm512_sra_epi16(a, _mm_cvtsi32_si128(n as i32));
        shr_u16(a, n: u32) = _mm512_srl_epi16(a, _mm_cvtsi32_si128(n as i32));
        shl_64(a, n: u32) = _mm512_sll_epi64(a, _mm_cvtsi32_si128(n as i32));
        shr_u64(a, n: u32) = _mm512_srl_epi64(a, _mm_cvtsi32_si128(n as i32));

        widen_i8(a) -> Halves<Self> = widen!(_mm512_cvtepi8_epi16, a);
        widen_u8(a) -> Halves<Self> = widen!(_mm512_cvtepu8_epi16, a);
        widen_i16(a) -> Halves<Self> = widen!(_mm512_cvtepi16_epi32, a);
        widen_u16(a) -> Halves<Self> = widen!(_mm512_cvtepu16_epi32, a);
        widen_i32(a) -> Halves<Self> = widen!(_mm512_cvtepi32_epi64, a);
        widen_u32(a) -> Halves<Self> = widen!(_mm512_cvtepu32_epi64, a);
        widen_f32(a) -> Halves<Self> = widen!(_mm512_cvtps_pd, a);
        widen_i32_f64(a) -> Halves<Self> = widen!(_mm512_cvtepi32_pd, a);
        pack_i16_i8(a, b) = order_pairs!(_mm512_packs_epi16(a, b));
        pack_i16_u8(a, b) = order_pairs!(_mm512_packus_epi16(a, b));
        pack_i32_i16(a, b) = order_pairs!(_mm512_packs_epi32(a, b));
        pack_i32_u16(a, b) = order_pairs!(_mm512_packus_epi32(a, b));
        narrow_f64(a, b) = narrow!(_mm512_cvtpd_ps, a, b);
        narrow_f64_i32(a, b) = narrow!(_mm512_cvttpd_epi32, a, b);
        narrow_64(a, b) = _mm512_permutex2var_epi32(a, indices!(u32, |lane| 2 * lane), b);
        zip_8(a, b) -> Halves<Self> = zip!(_mm512_unpacklo_epi8, _mm512_unpackhi_epi8, a, b);
        zip_16(a, b) -> Halves<Self> = zip!(_mm512_unpacklo_epi16, _mm512_unpackhi_epi16, a, b);

        reduce_min_i32(a) -> i32 = _mm512_reduce_min_epi32(a);
        lookup16_8(table: &[u8; 16], index) =
            _mm512_shuffle_epi8(_mm512_broadcast_i32x4(cast(*table)), index);
        lookup256_8(table: &[u8; 256], index) = if self.has_vbmi {
            lookup256_by_bytes(table, index)
        } else {
            lookup256_by_pairs(table, index)
        };
    }

    pinned_instructions!("avx512bw", __m512i, zmm_reg, "v", " {}, {}, {}", preserving);

    lane_by_lane!(map_64, [u64; 8], u64);
}

impl Simd for Avx512 {
    const BYTES: usize = 64;
    const HAS_FMA: bool = true;

    widening_loads! { self;
        load_u8_16(bytes: __m256i) = _mm512_cvtepu8_epi16(bytes);
        load_i8_16(bytes: __m256i) = _mm512_cvtepi8_epi16(bytes);
        load_u8_32(bytes: __m128i) = _mm512_cvtepu8_epi32(bytes);
        load_i8_32(bytes: __m128i) = _mm512_cvtepi8_epi32(bytes);
        load_u16_32(bytes: __m256i) = _mm512_cvtepu16_epi32(bytes);
        load_i16_32(bytes: __m256i) = _mm512_cvtepi16_epi32(bytes);
        // The plain intrinsic suppresses exceptions, which keeps it from taking its operand from memory.
        load_f16(bytes: __m256i) = cast(_mm512_cvt_roundph_ps::<_MM_FROUND_CUR_DIRECTION>(bytes));
    }

    half_stores!("avx512f", __m512i, zmm_reg);
    cache_control!("avx512f", __m512i, zmm_reg, "vmovntdq", 0 1 2 3);
    capped_conversion!();

    intrinsics! {
        min_i64(a, b) = _mm512_min_epi64;
        min_u64(a, b) = _mm512_min_epu64;
        max_i64(a, b) = _mm512_max_epi64;
        max_u64(a, b) = _mm512_max_epu64;
        abs_i64(a) = _mm512_abs_epi64;
        mul_short_32(a, b) = _mm512_madd_epi16;
        shrv_i32(a, n) = _mm512_srav_epi32;
        shrv_i64(a, n) = _mm512_srav_epi64;
        pack_loose_i32_i16(a, b) = _mm512_packs_epi32;
        mul_64(a, b) = _mm512_mullo_epi64;
        u32_to_f32(a) = _mm512_cvtepu32_ps;
        i64_to_f64(a) = _mm512_cvtepi64_pd;
        u64_to_f64(a) = _mm512_cvtepu64_pd;
        f64_to_i64(a) = _mm512_cvttpd_epi64;
        f64_to_u64(a) = _mm512_cvttpd_epu64;

        lesser_f64(a, b) = _mm512_min_pd;
        greater_f64(a, b) = _mm512_max_pd;
    }

    native! { self;
        lt_u8(a, b) = _mm512_movm_epi8(_mm512_cmplt_epu8_mask(a, b));
        lt_u16(a, b) = _mm512_movm_epi16(_mm512_cmplt_epu16_mask(a, b));
        lt_u64(a, b) = _mm512_movm_epi64(_mm512_cmplt_epu64_mask(a, b));
        shr_i64(a, n: u32) = _mm512_sra_epi64(a, _mm_cvtsi32_si128(n as i32));

        widen_f16(a) -> Halves<Self> = widen!(_mm512_cvtph_ps, a);
        pack_loose_i16_i8(ab, cd) = order_quads!(_mm512_packs_epi16(ab, cd));
        pack_loose_i16_u8(ab, cd) = order_quads!(_mm512_packus_epi16(ab, cd));
        pack_blocks_i16_u8(low, high) = _mm512_packus_epi16(low, high);
        even_bytes_i8(a) = _mm512_maddubs_epi16(_mm512_set1_epi16(1), a);
        pack_blocks_i16_i8(low, high) = _mm512_packs_epi16(low, high);
        pack_blocks_i32_u16(low, high) = _mm512_packus_epi32(low, high);
        narrow_f32(a, b) = narrow!(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>, a, b);
        round_to_f16(a) =
            cast(_mm512_cvtph_ps(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(a))));
        narrow_i64_f32(a, b) = narrow!(_mm512_cvtepi64_ps, a, b);
        narrow_u64_f32(a, b) = narrow!(_mm512_cvtepu64_ps, a, b);
        // A permute of 16-bit lanes takes three steps on Intel's CPUs, so these shuffle bytes.
        narrow_32(a, b) = order_pairs!(self.halves_loose(a, b, 0));
        high_loose_32(a, b) = self.halves_loose(a, b, 1);
        any_low_half_below(a, limit) -> bool = _mm512_cmplt_epu16_mask(a, limit) != 0;
        f32_to_i32_by(a, round: Round) = match round {
            Round::Down => _mm512_cvt_roundps_epi32::<DOWN>(cast(a)),
            Round::Up => _mm512_cvt_roundps_epi32::<UP>(cast(a)),
            _ => emulate::f32_to_i32_by(self, a, round),
        };
        f32_to_i32_bounded_by(a, round: Round) = {
            let ordered = _mm512_cmp_ps_mask::<_CMP_ORD_Q>(cast(a), cast(a));
            let capped = _mm512_maskz_min_ps(ordered, cast(a), _mm512_set1_ps(BOUND));
            self.f32_to_i32_by(cast(capped), round)
        };

        // One step leaves an error of 2^-28 before the last rounding. So a whole or half quotient
        // is exact, and any other is 2^-23 of itself from those.
        div_whole_f32(a, b) = {
            let [a, b] = cast::<_, [__m512; 2]>([a, b]);
            let reciprocal = _mm512_rcp14_ps(b);
            let guess = _mm512_mul_ps(a, reciprocal);
            let remainder = _mm512_fnmadd_ps(guess, b, a);
            let is_finite = _mm512_cmp_ps_mask::<_CMP_NEQ_OQ>(b, _mm512_setzero_ps());
            cast(_mm512_mask3_fmadd_ps(remainder, reciprocal, guess, is_finite))
        };

        min_f64(a, b) =
            range!(_mm512_mask_range_pd::<RANGE_MIN>, _mm512_cmp_pd_mask, _mm512_mask_blend_pd, a, b);
        max_f64(a, b) =
            range!(_mm512_mask_range_pd::<RANGE_MAX>, _mm512_cmp_pd_mask, _mm512_mask_blend_pd, a, b);

        gather_field(table: &[u8], index, field: Field) = gather(self, table, index, field);
    }
}
