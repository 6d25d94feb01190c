//! The operations across lanes, on WebAssembly.

use core::arch::wasm32::*;

use super::Simd128;
use crate::simd::horizontal::Horizontal;

impl Horizontal for Simd128 {
    ops! { self;
        unzip_loose(a, b, piece: usize) -> (v128, v128) = match piece {
            4 => (u32x4_shuffle::<0, 2, 4, 6>(a, b), u32x4_shuffle::<1, 3, 5, 7>(a, b)),
            _ => (u64x2_shuffle::<0, 2>(a, b), u64x2_shuffle::<1, 3>(a, b)),
        };
        sum_eights_u8(a) = {
            let fours = u32x4_extadd_pairwise_u16x8(u16x8_extadd_pairwise_u8x16(a));
            u64x2_shr(u32x4_add(fours, u64x2_shl(fours, 32)), 32)
        };
        sum_fours_i8(a) = i32x4_extadd_pairwise_i16x8(i16x8_extadd_pairwise_i8x16(a));
        dot_pairs_i16(a, b) = i32x4_dot_i16x8(a, b);
        mask_bits(mask, lane: usize) -> u64 = match lane {
            1 => u8x16_bitmask(mask).into(),
            2 => u16x8_bitmask(mask).into(),
            4 => u32x4_bitmask(mask).into(),
            _ => u64x2_bitmask(mask).into(),
        };
    }
}
