//! Shuffles of WebAssembly's registers.

use core::arch::wasm32::*;

use super::blocks::Blocks;
use super::operations::Shuffle;
use crate::simd::target::Vector128;

impl Blocks for Vector128 {
    #[inline(always)]
    fn permute_bytes(self, a: v128, index: v128) -> v128 {
        u8x16_swizzle(a, index)
    }

    #[inline(always)]
    fn blend<const BYTES: usize>(self, mask: v128, a: v128, b: v128) -> v128 {
        v128_bitselect(a, b, mask)
    }

    #[inline(always)]
    fn zip_blocks<const BYTES: usize>(self, a: v128, b: v128) -> [v128; 2] {
        match BYTES {
            1 => [
                u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(a, b),
                u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(a, b),
            ],
            2 => [
                u16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(a, b),
                u16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(a, b),
            ],
            4 => [
                u32x4_shuffle::<0, 4, 1, 5>(a, b),
                u32x4_shuffle::<2, 6, 3, 7>(a, b),
            ],
            _ => [u64x2_shuffle::<0, 2>(a, b), u64x2_shuffle::<1, 3>(a, b)],
        }
    }
}

impl Shuffle for Vector128 {}
