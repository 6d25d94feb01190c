//! A fold, with its types erased.

use super::across::across;
use super::down::down;
use super::extremes::{Extreme, Magnitude};
use super::merge::merge;
use super::number::{Float, Number};
use super::plain;
use super::rule::Rule;
use super::sums::{Factor, Products, Sum, Summand};
use super::tile::{BUFFER_BYTES, Buffer, MAX_TERMS, RUN, Tile};
use crate::isa::Isa;

/// Fewer rows than this do not repay the calls that joining them takes.
const MIN_ROWS_TO_JOIN: usize = 128;

/// The loops that fold terms of one type into totals. Only those that a program names are compiled.
///
/// Totals are adjacent in memory, at any alignment, and overlap nothing else that a call is given.
/// Every instruction set gives the same bits, but for the sign and payload of a NaN.
#[derive(Clone, Copy, Debug)]
pub struct Folder {
    pub(crate) term_bytes: usize,
    pub(crate) total_bytes: usize,
    /// Whether the order of the terms matters, as it does only to a float sum.
    pub(crate) is_ordered: bool,
    has_factors: bool,
    start: unsafe fn(*mut u8, usize),
    across: unsafe fn(Isa, &Tile, *mut u8),
    down: unsafe fn(Isa, &Tile, *mut u8),
    merge: unsafe fn(Isa, *mut u8, *const u8, usize),
}

impl Folder {
    /// The sum. That of integers is exact if `Total` holds it.
    pub const fn sum<Term: Summand<Total>, Total: Number>() -> Self {
        Self::new::<Sum<Term, Total>>()
    }

    /// The sum of each term times its factor. A product of floats is rounded before it is added.
    pub const fn sum_of_products<Term: Factor<Total>, Total: Number>() -> Self {
        Self::new::<Products<Term, Total>>()
    }

    /// The minimum. NaN is ignored unless all terms are NaN, and -0 is below +0.
    pub const fn min<T: Number>() -> Self {
        Self::new::<Extreme<T, false>>()
    }

    /// The maximum. NaN is ignored unless all terms are NaN, and -0 is below +0.
    pub const fn max<T: Number>() -> Self {
        Self::new::<Extreme<T, true>>()
    }

    /// The maximum of the absolute values. NaN is ignored unless all terms are NaN.
    pub const fn max_magnitude<T: Float>() -> Self {
        Self::new::<Magnitude<T>>()
    }

    const fn new<R: Rule>() -> Self {
        Self {
            term_bytes: size_of::<R::Term>(),
            total_bytes: size_of::<R::Total>(),
            is_ordered: R::IS_ORDERED,
            has_factors: R::HAS_FACTORS,
            start: plain::start::<R>,
            across: across::<R>,
            down: down::<R>,
            merge: merge::<R::Exact>,
        }
    }

    /// Sets `count` totals to the fold of no terms.
    ///
    /// # Safety
    /// `totals` must be valid for writing that many.
    #[inline]
    pub(crate) unsafe fn start(&self, _isa: Isa, totals: *mut u8, count: usize) {
        // SAFETY: the caller lends `count` totals of the size that the loop was made for.
        unsafe { (self.start)(totals, count) }
    }

    /// Sets `totals[r]` to the fold of row `r`, which has at most [`MAX_TERMS`] terms. That of a
    /// float sum is one run, so it has at most [`RUN`].
    ///
    /// # Safety
    /// The tile must be readable, and `totals` valid for writing one total for each row.
    #[inline]
    pub(crate) unsafe fn across(&self, isa: Isa, tile: &Tile, totals: *mut u8) {
        debug_assert!(tile.columns <= if self.is_ordered { RUN } else { MAX_TERMS });
        // SAFETY: the caller lends terms and totals of the sizes that the loop was made for.
        unsafe { (self.across)(isa, tile, totals) }
    }

    /// Folds column `c` into `totals[c]`, row by row. There are at most [`MAX_TERMS`] rows.
    ///
    /// # Safety
    /// The tile must be readable, and `totals` valid for reading and writing one for each column.
    #[inline]
    pub(crate) unsafe fn down(&self, isa: Isa, tile: &Tile, totals: *mut u8) {
        debug_assert!(tile.rows <= MAX_TERMS);
        // SAFETY: the caller lends terms and totals of the sizes that the loop was made for.
        unsafe {
            match self.rows_to_join(tile) {
                Some(joined) => self.down_joined(isa, tile, totals, joined),
                None => (self.down)(isa, tile, totals),
            }
        }
    }

    /// How many rows to take as one, a power of two, if they are too narrow to fill registers.
    #[inline]
    fn rows_to_join(&self, tile: &Tile) -> Option<usize> {
        let is_adjacent = tile.has_pitch(tile.columns * self.term_bytes, self.has_factors);
        if self.is_ordered || !is_adjacent || tile.rows < MIN_ROWS_TO_JOIN {
            return None;
        }
        let room = BUFFER_BYTES / (tile.columns * self.total_bytes);
        // Each joined row costs a total to start and to merge, so it should stand for several.
        let joined = 1 << room.min(tile.rows / 8).checked_ilog2()?;
        (joined >= 4).then_some(joined)
    }

    /// As [`down`](Self::down), with each `joined` rows seen as one, whose totals are then merged.
    ///
    /// # Safety
    /// As for `down`, and `joined` must come from [`rows_to_join`](Self::rows_to_join).
    #[inline(never)]
    unsafe fn down_joined(&self, isa: Isa, tile: &Tile, totals: *mut u8, joined: usize) {
        let mut buffer = Buffer::new();
        let wide_totals = buffer.as_mut_ptr();
        let mut wide = *tile;
        wide.rows /= joined;
        wide.columns *= joined;
        wide.terms.pitch *= joined as isize;
        wide.factors.pitch = wide.terms.pitch;
        let rest = tile.skip_rows(wide.rows * joined);
        // SAFETY: the rows are adjacent, so `wide` and `rest` cover the terms of the tile. The
        // buffer has room for the totals of `wide`, and each merge is of two halves of those.
        unsafe {
            (self.start)(wide_totals, wide.columns);
            (self.down)(isa, &wide, wide_totals);
            let mut count = wide.columns;
            while count > tile.columns {
                count /= 2;
                let upper = wide_totals.add(count * self.total_bytes);
                (self.merge)(isa, wide_totals, upper, count);
            }
            (self.merge)(isa, totals, wide_totals, count);
            if rest.rows > 0 {
                (self.down)(isa, &rest, totals);
            }
        }
    }

    /// Folds the total `later[i]` into `totals[i]`, for each `i` below `count`.
    ///
    /// # Safety
    /// `totals` must be valid for reading and writing that many, and `later` for reading them.
    #[inline]
    pub(crate) unsafe fn merge(&self, isa: Isa, totals: *mut u8, later: *const u8, count: usize) {
        // SAFETY: the caller lends `count` totals twice, of the size that the loop was made for.
        unsafe { (self.merge)(isa, totals, later, count) }
    }
}
