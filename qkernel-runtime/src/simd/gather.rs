//! Reading a table of bytes at a different place in each lane.

use super::lanes::Lanes;

/// The part of each entry that a gather reads. It lies within one aligned group of four bytes.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The size of an entry, a power of two.
    stride: usize,
    offset: usize,
    bytes: usize,
}

impl Field {
    pub(super) const BYTE: Self = Self::new(1, 0, 1);
    pub(super) const HALF_WORD: Self = Self::new(2, 0, 2);
    pub(super) const WORD: Self = Self::new(4, 0, 4);
    pub(super) const LOW_WORD: Self = Self::new(8, 0, 4);
    pub(super) const HIGH_WORD: Self = Self::new(8, 4, 4);

    const fn new(stride: usize, offset: usize, bytes: usize) -> Self {
        Self {
            stride,
            offset,
            bytes,
        }
    }

    /// The whole entries of `table`, as far as the signed offsets of x86's gathers reach.
    #[inline(always)]
    pub(super) fn entries(self, table: &[u8]) -> &[u8] {
        let reach = table.len().min(i32::MAX as usize);
        &table[..reach - reach % self.stride]
    }

    /// Where the field of each lane's entry starts, with the index clamped to the last entry.
    /// `entries` must not be empty.
    #[inline(always)]
    pub(super) fn offsets<L: Lanes>(self, lanes: L, entries: &[u8], index: L::Reg) -> L::Reg {
        let last = entries.len() / self.stride - 1;
        let clamped = lanes.min_u32(index, lanes.splat_32(last as u32));
        let entry = lanes.shl_32(clamped, self.stride.trailing_zeros());
        lanes.add_32(entry, lanes.splat_32(self.offset as u32))
    }

    /// The bits that the field takes at the low end of a lane.
    #[inline(always)]
    #[allow(dead_code, reason = "only x86 reads more than the field")]
    pub(super) fn mask(self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes)
    }

    /// Gathers with one load for each lane.
    #[inline(always)]
    pub(super) fn gather_by_lane<L: Lanes>(self, lanes: L, table: &[u8], index: L::Reg) -> L::Reg {
        let entries = self.entries(table);
        if entries.is_empty() {
            return lanes.splat_32(0);
        }
        let offsets = self.offsets(lanes, entries, index);
        lanes.map_32(
            offsets,
            offsets,
            #[inline(always)]
            |offset, _| {
                // SAFETY: `offsets` gives the start of a field of an entry in `entries`.
                let field = unsafe { entries.as_ptr().add(offset as usize) };
                let mut word = [0; 4];
                // SAFETY: that field has `self.bytes` bytes, which are at most four.
                unsafe { field.copy_to_nonoverlapping(word.as_mut_ptr(), self.bytes) };
                u32::from_le_bytes(word)
            },
        )
    }
}

/// The bytes of a table of words.
#[inline(always)]
pub(super) fn bytes_of(words: &[u32]) -> &[u8] {
    // SAFETY: these are the same initialised bytes, borrowed for as long.
    unsafe { core::slice::from_raw_parts(words.as_ptr().cast(), size_of_val(words)) }
}

/// The indices of the four bytes of each word, for an index below 64.
#[inline(always)]
#[allow(dead_code, reason = "x86 has other ways")]
pub(super) fn bytes_of_words<L: Lanes>(lanes: L, index: L::Reg) -> L::Reg {
    let starts = lanes.mul_32(index, lanes.splat_32(0x0404_0404));
    lanes.add_32(starts, lanes.splat_32(0x0302_0100))
}
