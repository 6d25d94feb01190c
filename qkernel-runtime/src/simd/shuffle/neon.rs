//! Shuffles of NEON registers.

use core::arch::aarch64::*;
use core::mem::transmute as cast;

use super::blocks::Blocks;
use super::operations::Shuffle;
use crate::simd::target::Vector128;

/// Defines a method from the pair of instructions for each size of lane.
macro_rules! pairs {
    ($name:ident: $($bytes:pat => $first:ident $second:ident,)*) => {
        #[inline(always)]
        #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute)]
        fn $name<const BYTES: usize>(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] {
            // SAFETY: `self` proves that the CPU has the instructions, and any bits are a vector.
            unsafe {
                match BYTES {
                    $($bytes => cast([$first(cast(a), cast(b)), $second(cast(a), cast(b))]),)*
                }
            }
        }
    };
}

/// Counts as a use of a channel. If a map ignores one, the optimiser would otherwise narrow the load,
/// and move the others' lanes one by one.
#[inline(always)]
fn keep(channel: uint8x16_t) {
    // SAFETY: it has no instruction.
    unsafe {
        core::arch::asm!(
            "/* {0:v} */",
            in(vreg) channel,
            options(nomem, nostack, preserves_flags),
        );
    }
}

/// Defines a load of `$n` channels from the instruction for each size of lane.
macro_rules! load {
    ($name:ident, $n:literal: $($bytes:pat => $load:ident),*) => {
        #[inline(always)]
        #[allow(clippy::missing_transmute_annotations)]
        unsafe fn $name<const BYTES: usize>(self, ptr: *const u8) -> [uint8x16_t; $n] {
            // SAFETY: the caller lends these registers, and the instructions take any alignment.
            let channels: [uint8x16_t; $n] = unsafe {
                match BYTES {
                    $($bytes => cast($load(ptr.cast())),)*
                }
            };
            channels.into_iter().for_each(keep);
            channels
        }
    };
}

/// For each register of memory, the byte of three channels that each of its bytes comes from.
const fn three_channels(bytes: usize) -> [u8; 48] {
    let mut sources = [0; 48];
    let mut byte = 0;
    while byte < sources.len() {
        let lane = byte / bytes;
        sources[byte] = (lane % 3 * 16 + lane / 3 * bytes + byte % bytes) as u8;
        byte += 1;
    }
    sources
}

impl Blocks for Vector128 {
    #[inline(always)]
    fn permute_bytes(self, a: uint8x16_t, index: uint8x16_t) -> uint8x16_t {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { vqtbl1q_u8(a, index) }
    }

    #[inline(always)]
    fn blend<const BYTES: usize>(self, mask: Self::Reg, a: Self::Reg, b: Self::Reg) -> Self::Reg {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { vbslq_u8(mask, a, b) }
    }

    pairs! { zip_blocks:
        1 => vzip1q_u8 vzip2q_u8,
        2 => vzip1q_u16 vzip2q_u16,
        4 => vzip1q_u32 vzip2q_u32,
        _ => vzip1q_u64 vzip2q_u64,
    }

    pairs! { unzip_blocks:
        1 => vuzp1q_u8 vuzp2q_u8,
        2 => vuzp1q_u16 vuzp2q_u16,
        4 => vuzp1q_u32 vuzp2q_u32,
        _ => vuzp1q_u64 vuzp2q_u64,
    }
}

impl Shuffle for Vector128 {
    load!(load_3, 3: 1 => vld3q_u8, 2 => vld3q_u16, 4 => vld3q_u32, _ => vld3q_u64);
    load!(load_4, 4: 1 => vld4q_u8, 2 => vld4q_u16, 4 => vld4q_u32, _ => vld4q_u64);

    #[inline(always)]
    fn interleave_3<const BYTES: usize>(self, [a, b, c]: [uint8x16_t; 3]) -> [uint8x16_t; 3] {
        let channels = uint8x16x3_t(a, b, c);
        // SAFETY: `self` proves that the CPU has the instruction, and any bits are a vector.
        unsafe {
            let sources = cast::<[u8; 48], [uint8x16_t; 3]>(const { three_channels(BYTES) });
            [
                vqtbl3q_u8(channels, sources[0]),
                vqtbl3q_u8(channels, sources[1]),
                vqtbl3q_u8(channels, sources[2]),
            ]
        }
    }
}
