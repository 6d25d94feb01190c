//! Shuffles of 512-bit x86 registers.
//!
//! One instruction picks any words of two registers. Narrower lanes are first gathered, within
//! their blocks, into **units** of whole words that belong to one channel.

use super::arch::*;
use crate::simd::lanes::Lanes;
use crate::simd::shuffle::blocks::{self, BLOCK, Blocks, group, ungroup};
use crate::simd::shuffle::operations::Shuffle;
use crate::simd::target::Vector512;
use crate::simd::unaligned::read;
use crate::simd::vector::Simd;

const WORDS: usize = 16;

/// For each word of a result, its position among the words of the operands.
type Sources = [u32; WORDS];

/// The sources of each result, when `N` channels in units of so many bytes are split or merged.
const fn sources<const N: usize>(unit: usize, split: bool) -> [Sources; N] {
    let unit_words = unit.div_ceil(4);
    let mut sources = [[0; WORDS]; N];
    let mut interleaved = 0;
    while interleaved < N * WORDS {
        let channel = interleaved / unit_words % N;
        let word = interleaved / unit_words / N * unit_words + interleaved % unit_words;
        if split {
            sources[channel][word % WORDS] = interleaved as u32;
        } else {
            sources[interleaved / WORDS][interleaved % WORDS] = (channel * WORDS + word) as u32;
        }
        interleaved += 1;
    }
    sources
}

/// The bytes that one of `channels` has together in a block, once grouped.
const fn unit(channels: usize, bytes: usize) -> usize {
    let share = BLOCK / channels;
    if bytes > share { bytes } else { share }
}

#[inline(always)]
fn pick_2(_: Vector512, a: __m512i, b: __m512i, sources: &[Sources; 2]) -> [__m512i; 2] {
    // SAFETY: the token proves the instruction, and each list of sources fills a register.
    unsafe {
        [
            _mm512_permutex2var_epi32(a, read(sources[0].as_ptr().cast()), b),
            _mm512_permutex2var_epi32(a, read(sources[1].as_ptr().cast()), b),
        ]
    }
}

#[inline(always)]
fn pick_3(s: Vector512, operands: [__m512i; 3], sources: &[Sources; 3]) -> [__m512i; 3] {
    #[inline(always)]
    fn pick(_: Vector512, [a, b, c]: [__m512i; 3], sources: &Sources) -> __m512i {
        // SAFETY: the token proves the instructions, and the sources fill a register.
        unsafe {
            let sources = read(sources.as_ptr().cast());
            let in_c = _mm512_cmpge_epu32_mask(sources, _mm512_set1_epi32(2 * WORDS as i32));
            let from_a_and_b = _mm512_permutex2var_epi32(a, sources, b);
            _mm512_mask_permutexvar_epi32(from_a_and_b, in_c, sources, c)
        }
    }
    [
        pick(s, operands, &sources[0]),
        pick(s, operands, &sources[1]),
        pick(s, operands, &sources[2]),
    ]
}

impl Blocks for Vector512 {
    #[inline(always)]
    fn permute_bytes(self, a: __m512i, index: __m512i) -> __m512i {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm512_shuffle_epi8(a, index) }
    }

    #[inline(always)]
    fn permute_words(self, a: __m512i, index: __m512i) -> __m512i {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm512_permutexvar_epi32(self.shr_u32(index, 2), a) }
    }

    #[inline(always)]
    fn shift_in_block(self, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm512_alignr_epi64::<6>(b, a) }
    }

    /// Bitwise, so that the optimiser does not trade it for work on the shuffle port.
    #[inline(always)]
    fn blend<const BYTES: usize>(self, mask: __m512i, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm512_ternarylogic_epi32::<0xd8>(b, a, mask) }
    }

    zip_blocks! {
        1 => _mm512_unpacklo_epi8 _mm512_unpackhi_epi8,
        2 => _mm512_unpacklo_epi16 _mm512_unpackhi_epi16,
        4 => _mm512_unpacklo_epi32 _mm512_unpackhi_epi32,
        _ => _mm512_unpacklo_epi64 _mm512_unpackhi_epi64,
    }
}

impl Shuffle for Vector512 {
    const HAS_MASKS: bool = true;

    #[inline(always)]
    unsafe fn load_words(self, ptr: *const u8, mask: __m512i) -> __m512i {
        // SAFETY: the caller lends the named words, and `self` proves the instructions.
        unsafe { _mm512_maskz_loadu_epi32(_mm512_movepi32_mask(mask), ptr.cast()) }
    }

    #[inline(always)]
    unsafe fn load_masked(self, ptr: *const u8, mask: __m512i) -> __m512i {
        // SAFETY: the caller lends the named bytes, and `self` proves the instructions.
        unsafe { _mm512_maskz_loadu_epi8(_mm512_movepi8_mask(mask), ptr.cast()) }
    }

    #[inline(always)]
    unsafe fn load_block_masked(self, ptr: *const u8, mask: __m512i) -> __m512i {
        // SAFETY: the caller lends the named bytes, and `self` proves the instructions.
        unsafe {
            let block = _mm_maskz_loadu_epi8(_mm512_movepi8_mask(mask) as u16, ptr.cast());
            _mm512_broadcast_i32x4(block)
        }
    }

    #[inline(always)]
    unsafe fn store_masked(self, ptr: *mut u8, a: __m512i, mask: __m512i) {
        // SAFETY: the caller lends the named bytes, and `self` proves the instructions.
        unsafe { _mm512_mask_storeu_epi8(ptr.cast(), _mm512_movepi8_mask(mask), a) }
    }

    #[inline(always)]
    unsafe fn load_pieces<const PIECES: usize>(self, ptrs: [*const u8; PIECES]) -> __m512i {
        // SAFETY: the caller lends a piece at each pointer, and `self` proves the instructions.
        unsafe {
            match PIECES {
                1 => read(ptrs[0]),
                2 => _mm512_inserti64x4::<1>(_mm512_castsi256_si512(read(ptrs[0])), read(ptrs[1])),
                4 => {
                    let one = _mm512_castsi128_si512(read(ptrs[0]));
                    let two = _mm512_inserti32x4::<1>(one, read(ptrs[1]));
                    let three = _mm512_inserti32x4::<2>(two, read(ptrs[2]));
                    _mm512_inserti32x4::<3>(three, read(ptrs[3]))
                }
                _ => unreachable!(),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_pieces<const PIECES: usize>(self, ptrs: [*mut u8; PIECES], a: __m512i) {
        // SAFETY: the caller lends a piece at each pointer, and `self` proves the instructions.
        unsafe {
            match PIECES {
                1 => self.store(ptrs[0], a),
                2 => {
                    _mm256_storeu_si256(ptrs[0].cast(), _mm512_castsi512_si256(a));
                    _mm256_storeu_si256(ptrs[1].cast(), _mm512_extracti64x4_epi64::<1>(a));
                }
                4 => {
                    _mm_storeu_si128(ptrs[0].cast(), _mm512_castsi512_si128(a));
                    _mm_storeu_si128(ptrs[1].cast(), _mm512_extracti32x4_epi32::<1>(a));
                    _mm_storeu_si128(ptrs[2].cast(), _mm512_extracti32x4_epi32::<2>(a));
                    _mm_storeu_si128(ptrs[3].cast(), _mm512_extracti32x4_epi32::<3>(a));
                }
                _ => unreachable!(),
            }
        }
    }

    #[inline(always)]
    fn join_pieces<const PIECES: usize>(self, regs: [__m512i; PIECES]) -> __m512i {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe {
            match PIECES {
                2 => _mm512_mask_blend_epi64(0xf0, regs[0], regs[1]),
                4 => {
                    let low = _mm512_mask_blend_epi64(0xcc, regs[0], regs[1]);
                    let high = _mm512_mask_blend_epi64(0xcc, regs[2], regs[3]);
                    _mm512_mask_blend_epi64(0xf0, low, high)
                }
                _ => regs[0],
            }
        }
    }

    #[inline(always)]
    unsafe fn load_2<const BYTES: usize>(self, ptr: *const u8) -> [__m512i; 2] {
        // SAFETY: the caller lends two registers.
        let [low, high] = unsafe { read(ptr) };
        if const { BYTES >= 4 } {
            return pick_2(self, low, high, const { &sources(BYTES, true) });
        }
        let low = group::<Self, 2, BYTES>(self, low);
        let high = group::<Self, 2, BYTES>(self, high);
        pick_2(self, low, high, const { &sources(unit(2, BYTES), true) })
    }

    #[inline(always)]
    unsafe fn load_3<const BYTES: usize>(self, ptr: *const u8) -> [__m512i; 3] {
        // SAFETY: the caller lends three registers.
        let memory = unsafe { read(ptr) };
        if const { BYTES >= 4 } {
            return pick_3(self, memory, const { &sources(BYTES, true) });
        }
        let in_blocks = pick_3(self, memory, const { &sources(BLOCK, true) });
        blocks::split_3::<Self, BYTES, BLOCK>(self, in_blocks)
    }

    #[inline(always)]
    unsafe fn load_4<const BYTES: usize>(self, ptr: *const u8) -> [__m512i; 4] {
        // SAFETY: the caller lends four registers.
        let memory: [__m512i; 4] = unsafe { read(ptr) };
        let first = group::<Self, 4, BYTES>(self, memory[0]);
        let second = group::<Self, 4, BYTES>(self, memory[1]);
        let third = group::<Self, 4, BYTES>(self, memory[2]);
        let fourth = group::<Self, 4, BYTES>(self, memory[3]);
        let unzip = const { &sources(unit(4, BYTES), true) };
        let [ac_low, bd_low] = pick_2(self, first, second, unzip);
        let [ac_high, bd_high] = pick_2(self, third, fourth, unzip);
        let [a, c] = pick_2(self, ac_low, ac_high, unzip);
        let [b, d] = pick_2(self, bd_low, bd_high, unzip);
        [a, b, c, d]
    }

    #[inline(always)]
    fn interleave_2<const BYTES: usize>(self, [a, b]: [__m512i; 2]) -> [__m512i; 2] {
        if const { BYTES >= 4 } {
            return pick_2(self, a, b, const { &sources(BYTES, false) });
        }
        let [even, odd] = self.zip_blocks::<BYTES>(a, b);
        pick_2(self, even, odd, const { &sources(BLOCK, false) })
    }

    #[inline(always)]
    fn interleave_3<const BYTES: usize>(self, channels: [__m512i; 3]) -> [__m512i; 3] {
        if const { BYTES >= 4 } {
            return pick_3(self, channels, const { &sources(BYTES, false) });
        }
        let in_blocks = blocks::merge_3::<Self, BYTES, BLOCK>(self, channels);
        pick_3(self, in_blocks, const { &sources(BLOCK, false) })
    }

    #[inline(always)]
    fn interleave_4<const BYTES: usize>(self, [a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
        let zip = const { &sources(unit(4, BYTES), false) };
        let [ac_low, ac_high] = pick_2(self, a, c, zip);
        let [bd_low, bd_high] = pick_2(self, b, d, zip);
        let [first, second] = pick_2(self, ac_low, bd_low, zip);
        let [third, fourth] = pick_2(self, ac_high, bd_high, zip);
        [
            ungroup::<Self, 4, BYTES>(self, first),
            ungroup::<Self, 4, BYTES>(self, second),
            ungroup::<Self, 4, BYTES>(self, third),
            ungroup::<Self, 4, BYTES>(self, fourth),
        ]
    }
}
