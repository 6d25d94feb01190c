//! The operations across lanes, on x86.

use core::mem::transmute as cast;

use super::arch::*;
use super::avx2::Avx2;
use super::avx512::Avx512;
use super::sse4::Sse4;
use crate::simd::horizontal::{Horizontal, read_under_16};

/// The controls with which a shuffle takes two of every four lanes from each operand.
const EVEN: i32 = 0b10_00_10_00;
const ODD: i32 = 0b11_01_11_01;

impl Horizontal for Sse4 {
    native! { self;
        unzip_loose(a, b, piece: usize) -> (__m128i, __m128i) = match piece {
            4 => (
                cast(_mm_shuffle_ps::<EVEN>(cast(a), cast(b))),
                cast(_mm_shuffle_ps::<ODD>(cast(a), cast(b))),
            ),
            _ => (_mm_unpacklo_epi64(a, b), _mm_unpackhi_epi64(a, b)),
        };
        sum_eights_u8(a) = _mm_sad_epu8(a, _mm_setzero_si128());
        sum_fours_i8(a) = {
            let pairs = _mm_maddubs_epi16(_mm_set1_epi8(1), a);
            _mm_madd_epi16(pairs, _mm_set1_epi16(1))
        };
        dot_pairs_i16(a, b) = _mm_madd_epi16(a, b);
        mask_bits(mask, lane: usize) -> u64 = {
            let bits = match lane {
                1 => _mm_movemask_epi8(mask),
                2 => _mm_movemask_epi8(_mm_packs_epi16(mask, _mm_setzero_si128())),
                4 => _mm_movemask_ps(cast(mask)),
                _ => _mm_movemask_pd(cast(mask)),
            };
            u64::from(bits.cast_unsigned())
        };
    }
}

impl Horizontal for Avx2 {
    #[inline(always)]
    unsafe fn load_first(self, ptr: *const u8, bytes: usize, lane: usize) -> __m256i {
        // SAFETY: `self` proves the instructions. The masked load touches only lanes that start
        // below `bytes`, a multiple of their size; the other reads add up to `bytes`.
        unsafe {
            if lane >= 4 {
                let starts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
                let mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(bytes as i32), starts);
                return _mm256_maskload_epi32(ptr.cast(), mask);
            }
            let whole = bytes & 16;
            let last = cast::<[u64; 2], __m128i>(read_under_16(ptr.add(whole), bytes & 15));
            if whole == 0 {
                _mm256_zextsi128_si256(last)
            } else {
                _mm256_set_m128i(last, _mm_loadu_si128(ptr.cast()))
            }
        }
    }

    native! { self;
        unzip_loose(a, b, piece: usize) -> (__m256i, __m256i) = match piece {
            4 => (
                cast(_mm256_shuffle_ps::<EVEN>(cast(a), cast(b))),
                cast(_mm256_shuffle_ps::<ODD>(cast(a), cast(b))),
            ),
            8 => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
            _ => (
                _mm256_permute2x128_si256::<0x20>(a, b),
                _mm256_permute2x128_si256::<0x31>(a, b),
            ),
        };
        order_unzipped(a, piece: usize) = match piece {
            4 | 8 => _mm256_permute4x64_epi64::<0b11_01_10_00>(a),
            _ => a,
        };
        sum_eights_u8(a) = _mm256_sad_epu8(a, _mm256_setzero_si256());
        sum_fours_i8(a) = {
            let pairs = _mm256_maddubs_epi16(_mm256_set1_epi8(1), a);
            _mm256_madd_epi16(pairs, _mm256_set1_epi16(1))
        };
        dot_pairs_i16(a, b) = _mm256_madd_epi16(a, b);
        mask_bits(mask, lane: usize) -> u64 = {
            let bits = match lane {
                1 => _mm256_movemask_epi8(mask),
                2 => {
                    let high = _mm256_extracti128_si256::<1>(mask);
                    _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(mask), high))
                }
                4 => _mm256_movemask_ps(cast(mask)),
                _ => _mm256_movemask_pd(cast(mask)),
            };
            u64::from(bits.cast_unsigned())
        };
    }
}

impl Horizontal for Avx512 {
    #[inline(always)]
    unsafe fn load_first(self, ptr: *const u8, bytes: usize, lane: usize) -> __m512i {
        // SAFETY: `self` proves the instructions, and each mask covers the first `bytes` bytes.
        unsafe {
            // A load with a mask of bytes takes an arithmetic port too.
            if lane >= 4 {
                _mm512_maskz_loadu_epi32((1 << (bytes / 4)) - 1, ptr.cast())
            } else {
                _mm512_maskz_loadu_epi8((1 << bytes) - 1, ptr.cast())
            }
        }
    }

    native! { self;
        unzip_loose(a, b, piece: usize) -> (__m512i, __m512i) = match piece {
            4 => {
                let even = cast([0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30_u32]);
                let odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
                (_mm512_permutex2var_epi32(a, even, b), _mm512_permutex2var_epi32(a, odd, b))
            }
            8 => {
                let even = cast([0, 2, 4, 6, 8, 10, 12, 14_u64]);
                let odd = _mm512_add_epi64(even, _mm512_set1_epi64(1));
                (_mm512_permutex2var_epi64(a, even, b), _mm512_permutex2var_epi64(a, odd, b))
            }
            16 => (_mm512_shuffle_i64x2::<EVEN>(a, b), _mm512_shuffle_i64x2::<ODD>(a, b)),
            _ => (
                _mm512_shuffle_i64x2::<0b01_00_01_00>(a, b),
                _mm512_shuffle_i64x2::<0b11_10_11_10>(a, b),
            ),
        };
        sum_eights_u8(a) = _mm512_sad_epu8(a, _mm512_setzero_si512());
        sum_fours_i8(a) = {
            let pairs = _mm512_maddubs_epi16(_mm512_set1_epi8(1), a);
            _mm512_madd_epi16(pairs, _mm512_set1_epi16(1))
        };
        dot_pairs_i16(a, b) = _mm512_madd_epi16(a, b);
        mask_bits(mask, lane: usize) -> u64 = match lane {
            1 => _mm512_movepi8_mask(mask),
            2 => _mm512_movepi16_mask(mask).into(),
            4 => _mm512_movepi32_mask(mask).into(),
            _ => _mm512_movepi64_mask(mask).into(),
        };
    }
}
