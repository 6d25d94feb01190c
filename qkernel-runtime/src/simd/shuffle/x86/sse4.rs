//! Shuffles of 128-bit x86 registers.

use core::mem::transmute as cast;

use super::arch::*;
use crate::simd::lanes::Lanes;
use crate::simd::primitives::Primitives;
use crate::simd::shuffle::blocks::Blocks;
use crate::simd::shuffle::operations::Shuffle;
use crate::simd::target::Vector128;

impl Blocks for Vector128 {
    #[inline(always)]
    fn permute_bytes(self, a: __m128i, index: __m128i) -> __m128i {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm_shuffle_epi8(a, index) }
    }

    #[inline(always)]
    fn blend<const BYTES: usize>(self, mask: __m128i, a: __m128i, b: __m128i) -> __m128i {
        self.select_8(mask, a, b)
    }

    zip_blocks! {
        1 => _mm_unpacklo_epi8 _mm_unpackhi_epi8,
        2 => _mm_unpacklo_epi16 _mm_unpackhi_epi16,
        4 => _mm_unpacklo_epi32 _mm_unpackhi_epi32,
        _ => _mm_unpacklo_epi64 _mm_unpackhi_epi64,
    }

    unzip_blocks!(__m128, _mm_shuffle_ps, _mm_packus_epi16, _mm_packus_epi32);
}

impl Shuffle for Vector128 {}
