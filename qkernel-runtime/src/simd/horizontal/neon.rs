//! The operations across lanes, on 64-bit Arm.

use core::arch::aarch64::*;
use core::mem::transmute as cast;

use super::Neon;
use crate::simd::horizontal::Horizontal;

impl Horizontal for Neon {
    native! { self;
        unzip_loose(a, b, piece: usize) -> (uint8x16_t, uint8x16_t) = match piece {
            4 => (cast(vuzp1q_u32(cast(a), cast(b))), cast(vuzp2q_u32(cast(a), cast(b)))),
            _ => (cast(vuzp1q_u64(cast(a), cast(b))), cast(vuzp2q_u64(cast(a), cast(b)))),
        };
        sum_eights_u8(a) = cast(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(a))));
        sum_fours_i8(a) = cast(vpaddlq_s16(vpaddlq_s8(cast(a))));
        dot_pairs_i16(a, b) = {
            let low = vmull_s16(vget_low_s16(cast(a)), vget_low_s16(cast(b)));
            cast(vpaddq_s32(low, vmull_high_s16(cast(a), cast(b))))
        };
        // Each lane keeps its own bit, and the lanes are added up.
        mask_bits(mask, lane: usize) -> u64 = match lane {
            1 => {
                let bits = vandq_u8(mask, cast([0x8040_2010_0804_0201_u64; 2]));
                let low = vaddv_u8(vget_low_u8(bits));
                let high = vaddv_u8(vget_high_u8(bits));
                u16::from_le_bytes([low, high]).into()
            }
            2 => vaddvq_u16(vandq_u16(cast(mask), cast([1, 2, 4, 8, 16, 32, 64, 128_u16]))).into(),
            4 => vaddvq_u32(vandq_u32(cast(mask), cast([1, 2, 4, 8_u32]))).into(),
            _ => vaddvq_u64(vandq_u64(cast(mask), cast([1, 2_u64]))),
        };
    }
}
