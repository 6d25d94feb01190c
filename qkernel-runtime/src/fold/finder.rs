//! Finds where an extreme first occurs.

use core::marker::PhantomData;

use super::number::Number;
use super::tile::{Tile, read, write};
use crate::isa::Isa;
use crate::simd::{Simd, VectorTask, dispatch};

/// The position of an extreme that has not been met yet.
pub(crate) const NOT_FOUND: u64 = u64::MAX;

/// The columns of a row that are compared without a branch: as many as a word has bits.
const WINDOW: usize = 64;

/// The rows that are compared before any position is written. Prefetchers follow about this many
/// streams, and a row's number must fit a byte.
const BAND: usize = 32;

type Loop = unsafe fn(Isa, &Tile, *const u8, u64, *mut u8);

/// The loops that search terms of one type. Only those that a program names are compiled.
///
/// A term matches an extreme by `==`, and every term matches a NaN. Extremes and positions are each
/// adjacent in memory, at any alignment.
#[derive(Clone, Copy, Debug)]
pub struct Finder {
    across: Loop,
    down: Loop,
}

impl Finder {
    /// The search among terms of type `T`.
    pub const fn new<T: Number>() -> Self {
        Self {
            across: search::<T, true>,
            down: search::<T, false>,
        }
    }

    /// Sets each `positions[r]` that is [`NOT_FOUND`] to `first` plus the first column where row
    /// `r` matches `extremes[r]`, if there is one.
    ///
    /// # Safety
    /// The tile must be readable. For each row, `extremes` must be valid for reading one term, and
    /// `positions` for reading and writing one position.
    #[inline]
    pub(crate) unsafe fn across(
        &self,
        isa: Isa,
        tile: &Tile,
        extremes: *const u8,
        first: u64,
        positions: *mut u8,
    ) {
        // SAFETY: the caller lends terms of the size that the loop was made for, and positions.
        unsafe { (self.across)(isa, tile, extremes, first, positions) }
    }

    /// Sets each `positions[c]` that is [`NOT_FOUND`] to `first` plus the first row where column
    /// `c` matches `extremes[c]`, if there is one.
    ///
    /// # Safety
    /// The tile must be readable. For each column, `extremes` must be valid for reading one term,
    /// and `positions` for reading and writing one position.
    #[inline]
    pub(crate) unsafe fn down(
        &self,
        isa: Isa,
        tile: &Tile,
        extremes: *const u8,
        first: u64,
        positions: *mut u8,
    ) {
        // SAFETY: the caller lends terms of the size that the loop was made for, and positions.
        unsafe { (self.down)(isa, tile, extremes, first, positions) }
    }
}

/// # Safety
/// As for [`Finder::across`] if `IS_ACROSS`, else as for [`Finder::down`].
unsafe fn search<T: Number, const IS_ACROSS: bool>(
    isa: Isa,
    tile: &Tile,
    extremes: *const u8,
    first: u64,
    positions: *mut u8,
) {
    let task = Search::<T, IS_ACROSS> {
        tile: *tile,
        extremes,
        first,
        positions,
        term: PhantomData,
    };
    if const { size_of::<T>() > 8 } {
        task.run_scalar();
    } else {
        dispatch(isa, task);
    }
}

/// The arguments of [`search`], which meet its conditions. A *line* is a row if `IS_ACROSS`, else a
/// column.
struct Search<T, const IS_ACROSS: bool> {
    tile: Tile,
    extremes: *const u8,
    first: u64,
    positions: *mut u8,
    term: PhantomData<T>,
}

impl<T: Number, const IS_ACROSS: bool> VectorTask for Search<T, IS_ACROSS> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        if const { IS_ACROSS } {
            // SAFETY: each arm passes the length of the rows, and each row is a line.
            unsafe {
                match self.tile.columns {
                    16 => self.search_rows(simd, 16),
                    32 => self.search_rows(simd, 32),
                    columns => self.search_rows(simd, columns),
                }
            }
        } else {
            // SAFETY: each column is a line.
            unsafe { self.search_columns(simd) }
        }
    }

    #[inline(never)]
    fn run_scalar(self) {
        let tile = self.tile;
        let (lines, length) = match IS_ACROSS {
            true => (tile.rows, tile.columns),
            false => (tile.columns, tile.rows),
        };
        for line in 0..lines {
            // SAFETY: the tile has this line, of this length, with its extreme and position.
            unsafe {
                if self.is_found(line) {
                    continue;
                }
                let extreme = read::<T>(self.extremes, line);
                let found = (0..length).position(|index| {
                    let term = match IS_ACROSS {
                        true => read::<T>(tile.terms.at(line, 0), index),
                        false => read::<T>(tile.terms.at(index, 0), line),
                    };
                    term == extreme || extreme.is_nan()
                });
                if let Some(index) = found {
                    self.record(line, index);
                }
            }
        }
    }
}

impl<T: Number, const IS_ACROSS: bool> Search<T, IS_ACROSS> {
    /// # Safety
    /// The tile must have this line.
    #[inline(always)]
    unsafe fn is_found(&self, line: usize) -> bool {
        // SAFETY: every line has a position.
        unsafe { read::<u64>(self.positions, line) != NOT_FOUND }
    }

    /// # Safety
    /// The tile must have this line.
    #[inline(always)]
    unsafe fn record(&self, line: usize, index: usize) {
        // SAFETY: every line has a position.
        unsafe { write(self.positions, line, self.first + index as u64) }
    }

    /// # Safety
    /// The lines must be rows, of this many columns.
    #[inline(always)]
    unsafe fn search_rows<S: Simd>(&self, simd: S, columns: usize) {
        for row in 0..self.tile.rows {
            // SAFETY: the tile has this row, of this length, with its extreme and position.
            unsafe {
                if self.is_found(row) {
                    continue;
                }
                let extreme = read::<T>(self.extremes, row);
                let terms = self.tile.terms.at(row, 0);
                if let Some(column) = first_match(simd, terms, columns, extreme) {
                    self.record(row, column);
                }
            }
        }
    }

    /// Takes a band of rows at a time, from the bottom up, so that each lane is left with the
    /// number of its first match. That needs no branch on the terms.
    ///
    /// # Safety
    /// The lines must be columns.
    #[inline(always)]
    unsafe fn search_columns<S: Simd>(&self, simd: S) {
        let lane = size_of::<T>();
        let lanes = S::BYTES / lane;
        let none = simd.splat_8(u8::MAX);
        for top in (0..self.tile.rows).step_by(BAND) {
            let rows = BAND.min(self.tile.rows - top);
            for left in (0..self.tile.columns).step_by(lanes) {
                let columns = lanes.min(self.tile.columns - left);
                let strip = self.tile.terms.skip(top, left * lane);
                // SAFETY: the tile has these rows and columns, each column with its extreme and
                // position. The register has a lane for each column.
                unsafe {
                    let extremes =
                        load_terms::<T, S>(simd, self.extremes.add(left * lane), columns);
                    // A NaN matches row 0.
                    let mut numbers = T::eq_lanes(simd, extremes, extremes);
                    for row in (0..rows).rev() {
                        let terms = load_terms::<T, S>(simd, strip.at(row, 0), columns);
                        let matches = T::eq_lanes(simd, terms, extremes);
                        numbers = T::select_lanes(simd, matches, simd.splat_8(row as u8), numbers);
                    }
                    let missed = simd.mask_bits(simd.eq_8(numbers, none), lane);
                    let mut found = !missed & low_bits(columns);
                    let numbers = numbers;
                    while found != 0 {
                        let index = found.trailing_zeros() as usize;
                        found &= found - 1;
                        let row = read::<u8>((&raw const numbers).cast(), index * lane);
                        if !self.is_found(left + index) {
                            self.record(left + index, top + usize::from(row));
                        }
                    }
                }
            }
        }
    }
}

/// The first of some adjacent terms that matches.
///
/// # Safety
/// `terms` must be valid for reading `count` of them, which must be at least 1.
#[inline(always)]
unsafe fn first_match<T: Number, S: Simd>(
    simd: S,
    terms: *const u8,
    count: usize,
    extreme: T,
) -> Option<usize> {
    let lane = size_of::<T>();
    let lanes = S::BYTES / lane;
    let extremes = extreme.splat(simd);
    if extreme.is_nan() {
        return Some(0);
    }
    let mut start = 0;
    // SAFETY: each load is of terms below `count`, and of at most a register of them.
    unsafe {
        // Passes over whole windows with one test each, and leaves the one to look at closely.
        while start + WINDOW < count {
            let mut matches = simd.splat_32(0);
            for index in 0..WINDOW / lanes {
                let register = simd.load(terms.add((start + index * lanes) * lane));
                matches = simd.or(matches, T::eq_lanes(simd, register, extremes));
            }
            if simd.any(matches) {
                break;
            }
            start += WINDOW;
        }
        let window = terms.add(start * lane);
        let length = WINDOW.min(count - start);
        let mut bits = 0;
        let mut index = 0;
        while index + lanes <= length {
            let register = simd.load(window.add(index * lane));
            bits |= simd.mask_bits(T::eq_lanes(simd, register, extremes), lane) << index;
            index += lanes;
        }
        if index < length {
            let register = simd.load_first(window.add(index * lane), (length - index) * lane, lane);
            bits |= simd.mask_bits(T::eq_lanes(simd, register, extremes), lane) << index;
            bits &= low_bits(length);
        }
        (bits != 0).then(|| start + bits.trailing_zeros() as usize)
    }
}

/// Loads `count` terms, followed by zeros.
///
/// # Safety
/// `terms` must be valid for reading that many, and they must fit a register.
#[inline(always)]
unsafe fn load_terms<T, S: Simd>(simd: S, terms: *const u8, count: usize) -> S::Reg {
    let bytes = count * size_of::<T>();
    // SAFETY: the caller lends these bytes, which are a register's or fewer.
    unsafe {
        if bytes == S::BYTES {
            simd.load(terms)
        } else {
            simd.load_first(terms, bytes, size_of::<T>())
        }
    }
}

/// A word whose lowest `count` bits are set, for a count from 1 to 64.
#[inline(always)]
fn low_bits(count: usize) -> u64 {
    u64::MAX >> (64 - count)
}
