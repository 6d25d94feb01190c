//! Shuffles of 256-bit x86 registers.
//!
//! Loads put the blocks in order, since inserting one from memory does not use the shuffle port.

use core::mem::transmute as cast;

use super::arch::*;
use crate::simd::lanes::Lanes;
use crate::simd::primitives::Primitives;
use crate::simd::shuffle::blocks::{self, BLOCK, Blocks};
use crate::simd::shuffle::operations::Shuffle;
use crate::simd::target::Vector256;
use crate::simd::unaligned::read;
use crate::simd::vector::Simd;

/// Defines a function that is one instruction, hidden from the optimiser, which would merge it
/// with its neighbours into more work for the shuffle port.
macro_rules! pinned {
    ($name:ident($($operand:ident),*) = $text:literal) => {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn $name($($operand: __m256i),*) -> __m256i {
            let result;
            // SAFETY: the instruction touches only these registers.
            unsafe {
                core::arch::asm!(
                    $text,
                    lateout(ymm_reg) result,
                    $(in(ymm_reg) $operand,)*
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            result
        }
    };
}

pinned!(blend_bytes(clear, set, mask) = "vpblendvb {}, {}, {}, {}");
pinned!(shuffle_bytes(a, index) = "vpshufb {}, {}, {}");

/// Loads blocks `index` and `index + apart`.
///
/// # Safety
/// Both must be readable from `ptr`.
#[inline(always)]
unsafe fn load_blocks(s: Vector256, ptr: *const u8, index: usize, apart: usize) -> __m256i {
    // SAFETY: the caller lends the two blocks.
    unsafe { s.load_pieces([ptr.add(index * BLOCK), ptr.add((index + apart) * BLOCK)]) }
}

/// The low blocks of `a` and `b`, then their high blocks.
#[inline(always)]
fn transpose_blocks(_: Vector256, a: __m256i, b: __m256i) -> [__m256i; 2] {
    // SAFETY: the token proves that the CPU has the instruction.
    unsafe {
        [
            _mm256_permute2x128_si256::<0x20>(a, b),
            _mm256_permute2x128_si256::<0x31>(a, b),
        ]
    }
}

impl Blocks for Vector256 {
    #[inline(always)]
    fn permute_bytes(self, a: __m256i, index: __m256i) -> __m256i {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { shuffle_bytes(a, index) }
    }

    #[inline(always)]
    fn permute_words(self, a: __m256i, index: __m256i) -> __m256i {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm256_permutevar8x32_epi32(a, self.shr_u32(index, 2)) }
    }

    #[inline(always)]
    fn shift_in_block(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm256_permute2x128_si256::<0x21>(a, b) }
    }

    #[inline(always)]
    fn blend<const BYTES: usize>(self, mask: __m256i, a: __m256i, b: __m256i) -> __m256i {
        match BYTES {
            // SAFETY: `self` proves that the CPU has AVX2.
            1 | 2 => unsafe { blend_bytes(b, a, mask) },
            _ => self.select_32(mask, a, b),
        }
    }

    zip_blocks! {
        1 => _mm256_unpacklo_epi8 _mm256_unpackhi_epi8,
        2 => _mm256_unpacklo_epi16 _mm256_unpackhi_epi16,
        4 => _mm256_unpacklo_epi32 _mm256_unpackhi_epi32,
        _ => _mm256_unpacklo_epi64 _mm256_unpackhi_epi64,
    }

    unzip_blocks!(
        __m256,
        _mm256_shuffle_ps,
        _mm256_packus_epi16,
        _mm256_packus_epi32
    );
}

impl Shuffle for Vector256 {
    #[inline(always)]
    unsafe fn load_words(self, ptr: *const u8, mask: __m256i) -> __m256i {
        // SAFETY: the caller lends the named words, and `self` proves the instruction.
        unsafe { _mm256_maskload_epi32(ptr.cast(), mask) }
    }

    #[inline(always)]
    unsafe fn load_block_masked(self, ptr: *const u8, _mask: __m256i) -> __m256i {
        // SAFETY: the caller lends the whole block, and `self` proves the instruction.
        unsafe { _mm256_broadcastsi128_si256(read(ptr)) }
    }

    #[inline(always)]
    unsafe fn load_pieces<const PIECES: usize>(self, ptrs: [*const u8; PIECES]) -> __m256i {
        // SAFETY: the caller lends a piece at each pointer, and `self` proves the instruction.
        unsafe {
            match PIECES {
                1 => read(ptrs[0]),
                2 => _mm256_set_m128i(read(ptrs[1]), read(ptrs[0])),
                _ => unreachable!(),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_pieces<const PIECES: usize>(self, ptrs: [*mut u8; PIECES], a: __m256i) {
        // SAFETY: the caller lends a piece at each pointer, and `self` proves the instruction.
        unsafe {
            match PIECES {
                1 => self.store(ptrs[0], a),
                2 => _mm256_storeu2_m128i(ptrs[1].cast(), ptrs[0].cast(), a),
                _ => unreachable!(),
            }
        }
    }

    #[inline(always)]
    fn join_pieces<const PIECES: usize>(self, regs: [__m256i; PIECES]) -> __m256i {
        match PIECES {
            // SAFETY: `self` proves that the CPU has the instruction.
            2 => unsafe { _mm256_blend_epi32::<0xf0>(regs[0], regs[1]) },
            _ => regs[0],
        }
    }

    #[inline(always)]
    unsafe fn load_2<const BYTES: usize>(self, ptr: *const u8) -> [__m256i; 2] {
        // SAFETY: these are the four blocks that the caller lends.
        let [low, high] = unsafe { [load_blocks(self, ptr, 0, 2), load_blocks(self, ptr, 1, 2)] };
        self.unzip_blocks::<BYTES>(low, high)
    }

    #[inline(always)]
    unsafe fn load_3<const BYTES: usize>(self, ptr: *const u8) -> [__m256i; 3] {
        if const { BYTES >= 4 } {
            // SAFETY: the caller lends three registers.
            return blocks::split_3::<Self, BYTES, 32>(self, unsafe { read(ptr) });
        }
        // SAFETY: these are the six blocks that the caller lends.
        let memory = unsafe {
            [
                load_blocks(self, ptr, 0, 3),
                load_blocks(self, ptr, 1, 3),
                load_blocks(self, ptr, 2, 3),
            ]
        };
        blocks::split_3::<Self, BYTES, BLOCK>(self, memory)
    }

    #[inline(always)]
    unsafe fn load_4<const BYTES: usize>(self, ptr: *const u8) -> [__m256i; 4] {
        // SAFETY: these are the eight blocks that the caller lends.
        let memory = unsafe {
            [
                load_blocks(self, ptr, 0, 4),
                load_blocks(self, ptr, 1, 4),
                load_blocks(self, ptr, 2, 4),
                load_blocks(self, ptr, 3, 4),
            ]
        };
        blocks::split_4::<Self, BYTES>(self, memory)
    }

    #[inline(always)]
    fn interleave_2<const BYTES: usize>(self, [a, b]: [__m256i; 2]) -> [__m256i; 2] {
        let [even, odd] = self.zip_blocks::<BYTES>(a, b);
        transpose_blocks(self, even, odd)
    }

    #[inline(always)]
    fn interleave_3<const BYTES: usize>(self, channels: [__m256i; 3]) -> [__m256i; 3] {
        if const { BYTES >= 4 } {
            return blocks::merge_3::<Self, BYTES, 32>(self, channels);
        }
        let [a, b, c] = blocks::merge_3::<Self, BYTES, BLOCK>(self, channels);
        let [first, _] = transpose_blocks(self, a, b);
        let [_, third] = transpose_blocks(self, b, c);
        [first, self.join_pieces([c, a]), third]
    }

    #[inline(always)]
    fn interleave_4<const BYTES: usize>(self, channels: [__m256i; 4]) -> [__m256i; 4] {
        let [a, b, c, d] = blocks::merge_4::<Self, BYTES>(self, channels);
        let [first, third] = transpose_blocks(self, a, b);
        let [second, fourth] = transpose_blocks(self, c, d);
        [first, second, third, fourth]
    }
}
