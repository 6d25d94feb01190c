//! Table lookups on x86, from the shuffles and gathers that each width has.

use core::mem::transmute as cast;

use super::arch::*;
use crate::simd::gather::Field;
use crate::simd::vector::Simd;

/// The two ways in which AVX2 and AVX-512 read a word from a different place in each lane.
pub(super) trait Gathers: Simd {
    /// Whether a table of so many bytes is read faster by permutes than by the gather instruction.
    fn permutes(bytes: usize) -> bool;

    /// The word of `table` at `4 * index`, padded with zeros past the end. Unspecified unless
    /// [`permutes`](Self::permutes) holds and the word starts within the table.
    fn select_words(self, table: &[u8], index: Self::Reg) -> Self::Reg;

    /// The word of `table` at each offset in bytes.
    ///
    /// # Safety
    /// Each word must lie within the table, at an offset below 2^31.
    unsafe fn gather_words(self, table: &[u8], offsets: Self::Reg) -> Self::Reg;
}

/// Reads a word that holds each lane's field, and shifts the field down.
#[inline(always)]
pub(super) fn gather<S: Gathers>(s: S, table: &[u8], index: S::Reg, field: Field) -> S::Reg {
    let entries = field.entries(table);
    if entries.len() < 4 {
        return field.gather_by_lane(s, table, index);
    }
    let is_whole_word = field.mask() == u32::MAX;
    let offsets = field.offsets(s, entries, index);
    let starts;
    let words;
    if S::permutes(entries.len()) {
        starts = s.and(offsets, s.splat_32(!3));
        words = s.select_words(entries, s.shr_u32(offsets, 2));
    } else {
        // A word that would pass the end is moved back to end with the table.
        let last_start = s.splat_32(entries.len() as u32 - 4);
        starts = if is_whole_word {
            offsets
        } else {
            s.min_u32(offsets, last_start)
        };
        // SAFETY: each word is a field or starts by `last_start`, and `entries` is under 2^31
        // bytes.
        words = unsafe { s.gather_words(entries, starts) };
    }
    if is_whole_word {
        return words;
    }
    let bits_below = s.shl_32(s.sub_32(offsets, starts), 3);
    s.and(s.shrv_u32(words, bits_below), s.splat_32(field.mask()))
}

/// Looks the low four bits up in all 16 rows of the table, and picks a row by the high four.
///
/// For SSE4 and AVX2 only: there `lookup16_8` gives 0 where an index has its top bit set and
/// ignores the next three bits, and `select_8` reads only the top bit of its mask.
#[inline(always)]
pub(super) fn lookup256_by_rows<S: Simd>(s: S, table: &[u8; 256], index: S::Reg) -> S::Reg {
    let rows = table.as_chunks::<16>().0;
    let flipped = s.xor(index, s.splat_8(0x80));
    let bit_4 = s.shl_16(index, 3);
    let bit_5 = s.shl_16(index, 2);
    let bit_6 = s.shl_16(index, 1);
    macro_rules! pick {
        ($row:expr;) => {
            s.or(s.lookup16_8(&rows[$row], index), s.lookup16_8(&rows[$row + 8], flipped))
        };
        ($row:expr; $bit:ident $step:literal $($rest:tt)*) => {
            s.select_8($bit, pick!($row + $step; $($rest)*), pick!($row; $($rest)*))
        };
    }
    pick!(0; bit_6 4 bit_5 2 bit_4 1)
}

/// Reads the table as 128 pairs of bytes. The top seven bits of an index find its pair, for the
/// even and the odd lanes apart, and its lowest bit picks from the pair.
#[inline]
#[target_feature(enable = "avx512bw")]
pub(super) fn lookup256_by_pairs(table: &[u8; 256], mut index: __m512i) -> __m512i {
    const ODD_LANES: u64 = 0xaaaa_aaaa_aaaa_aaaa;

    // Else the optimiser starts on this ahead of the test for VBMI, which slows the CPUs that have it.
    // SAFETY: the assembly is only a comment.
    unsafe {
        core::arch::asm!("/* {} */", inout(zmm_reg) index, options(nomem, nostack, preserves_flags));
    }
    let [t0, t1, t2, t3] = quarters(table);
    let even_pair = _mm512_srli_epi16::<1>(index);
    let even = _mm512_mask_blend_epi16(
        _mm512_test_epi16_mask(index, _mm512_set1_epi16(0x80)),
        _mm512_permutex2var_epi16(t0, even_pair, t1),
        _mm512_permutex2var_epi16(t2, even_pair, t3),
    );
    let odd_pair = _mm512_srli_epi16::<9>(index);
    let odd = _mm512_mask_blend_epi16(
        _mm512_movepi16_mask(index),
        _mm512_permutex2var_epi16(t0, odd_pair, t1),
        _mm512_permutex2var_epi16(t2, odd_pair, t3),
    );
    let pair_start = _mm512_setr4_epi32(0x0202_0000, 0x0606_0404, 0x0a0a_0808, 0x0e0e_0c0c);
    let byte = _mm512_or_si512(pair_start, _mm512_and_si512(index, _mm512_set1_epi8(1)));
    _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(even, byte), ODD_LANES, odd, byte)
}

/// Looks each index up in both halves of the table, and picks by its top bit.
///
/// The permutes are assembly so that they can stand in a loop that is compiled without VBMI. They
/// are not marked `pure`, so the compiler cannot move them ahead of the test for it.
///
/// # Safety
/// The CPU must have AVX-512 VBMI.
#[inline]
#[target_feature(enable = "avx512bw")]
pub(super) unsafe fn lookup256_by_bytes(table: &[u8; 256], index: __m512i) -> __m512i {
    let [t0, t1, t2, t3] = quarters(table);
    let low;
    let high;
    // SAFETY: the CPU has VBMI, as this function requires, and only these registers are touched.
    unsafe {
        core::arch::asm!(
            "vpermi2b {low}, {t0}, {t1}",
            "vpermi2b {high}, {t2}, {t3}",
            low = inout(zmm_reg) index => low,
            high = inout(zmm_reg) index => high,
            t0 = in(zmm_reg) t0,
            t1 = in(zmm_reg) t1,
            t2 = in(zmm_reg) t2,
            t3 = in(zmm_reg) t3,
            options(nomem, nostack, preserves_flags),
        );
    }
    _mm512_mask_blend_epi8(_mm512_movepi8_mask(index), low, high)
}

#[inline(always)]
fn quarters(table: &[u8; 256]) -> [__m512i; 4] {
    // SAFETY: any bytes make a register.
    unsafe { cast(*table) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Isa;

    /// The tests of `lookup256_8` reach only the form that this CPU uses.
    #[test]
    fn the_lookup_without_vbmi_finds_every_entry_in_every_lane() {
        if !Isa::Avx512.is_supported() {
            return;
        }
        let table: [u8; 256] = core::array::from_fn(|index| (index * 167 + 13) as u8);
        for first in 0..256 {
            let indices: [u8; 64] = core::array::from_fn(|lane| (first + lane * 37) as u8);
            // SAFETY: the CPU has AVX-512, and any bytes make a register.
            let found = unsafe {
                let index = cast::<[u8; 64], __m512i>(indices);
                cast::<__m512i, [u8; 64]>(lookup256_by_pairs(&table, index))
            };
            assert_eq!(found, indices.map(|index| table[usize::from(index)]));
        }
    }
}
