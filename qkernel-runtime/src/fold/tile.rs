//! The memory that a fold reads and writes.

use core::mem::MaybeUninit;

use crate::isa::cpu::{self, Family};

/// The positions in a run of a float sum.
pub(crate) const RUN: usize = 4096;

/// The partial sums in a run of a float sum.
pub(crate) const PARTIALS: usize = 32;

/// The most terms that one call may fold into a total. So many bytes, products of bytes or 16-bit
/// terms still add up in 32 bits.
pub(crate) const MAX_TERMS: usize = 1 << 16;

/// Rows of adjacent terms, at any alignment.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub(crate) ptr: *const u8,
    /// The bytes from one row to the next. It may be 0 or negative.
    pub(crate) pitch: isize,
}

impl Terms {
    /// The address `offset` bytes into a row.
    #[inline(always)]
    pub(super) fn at(self, row: usize, offset: usize) -> *const u8 {
        let start = self.pitch.wrapping_mul(row as isize);
        self.ptr.wrapping_offset(start).wrapping_add(offset)
    }

    /// The terms from `offset` bytes into a row onward.
    #[inline(always)]
    pub(super) fn skip(self, rows: usize, offset: usize) -> Self {
        Self {
            ptr: self.at(rows, offset),
            pitch: self.pitch,
        }
    }
}

/// A rectangle of terms, with at least one row and one column.
///
/// A tile is *readable* if each row of `terms`, and of `factors` if the fold has those, is valid for
/// reading `columns` terms.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub(crate) terms: Terms,
    /// The second operand of a sum of products or of differences. Other folds ignore it.
    pub(crate) factors: Terms,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// Whether it is part of a call that is too large for a core's own caches.
    pub(crate) is_large: bool,
}

impl Tile {
    /// Whether rows are `bytes` apart, in the factors too if it `has_factors`.
    #[inline(always)]
    pub(super) fn has_pitch(&self, bytes: usize, has_factors: bool) -> bool {
        self.terms.pitch == bytes as isize && (!has_factors || self.factors.pitch == bytes as isize)
    }

    /// Whether its terms come quickest as many streams. Ice Lake reads memory a tenth faster so.
    #[inline]
    pub(super) fn gains_by_streams(&self) -> bool {
        self.is_large && cpu::family() == Family::IceLake
    }

    /// What is left without the first `rows` rows.
    #[inline(always)]
    pub(super) fn skip_rows(&self, rows: usize) -> Self {
        Self {
            terms: self.terms.skip(rows, 0),
            factors: self.factors.skip(rows, 0),
            rows: self.rows - rows,
            ..*self
        }
    }

    /// What is left without the first `columns` columns, of terms of type `T`.
    #[inline(always)]
    pub(super) fn skip_columns<T>(&self, columns: usize) -> Self {
        let offset = columns * size_of::<T>();
        Self {
            terms: self.terms.skip(0, offset),
            factors: self.factors.skip(0, offset),
            columns: self.columns - columns,
            ..*self
        }
    }
}

/// The size of a [`Buffer`]: a page, which is as far as a prefetcher follows a row.
pub(super) const BUFFER_BYTES: usize = 4096;

/// Room on the stack for partial results, aligned so that no register straddles two cache lines.
#[repr(align(64))]
pub(super) struct Buffer(MaybeUninit<[u8; BUFFER_BYTES]>);

impl Buffer {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    #[inline(always)]
    pub(super) fn as_mut_ptr(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// Reads one of some adjacent values.
///
/// # Safety
/// `values` must be valid for reading `index + 1` values of `T`, at any alignment.
#[inline(always)]
pub(super) unsafe fn read<T>(values: *const u8, index: usize) -> T {
    // SAFETY: the caller lends the values up to this one.
    unsafe { values.cast::<T>().add(index).read_unaligned() }
}

/// Writes one of some adjacent values.
///
/// # Safety
/// `values` must be valid for writing `index + 1` values of `T`, at any alignment.
#[inline(always)]
pub(super) unsafe fn write<T>(values: *mut u8, index: usize, value: T) {
    // SAFETY: the caller lends the values up to this one.
    unsafe { values.cast::<T>().add(index).write_unaligned(value) }
}
