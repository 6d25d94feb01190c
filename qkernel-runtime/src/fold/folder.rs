//! A fold, with its types erased.

use super::across::across;
use super::columns::sum_columns;
use super::down::down;
use super::extremes::{Extreme, Magnitude};
use super::merge::merge;
use super::number::{Float, Number};
use super::plain;
use super::rule::Rule;
use super::sums::{Distance, Factor, OfDistances, Products, Sum, Summand};
use super::tile::{BUFFER_BYTES, Buffer, MAX_TERMS, RUN, Terms, Tile};
use crate::isa::Isa;
use crate::moves::{Axis, copy};

/// Fewer narrow rows than this do not repay the calls that it takes to rearrange them.
const MIN_NARROW_ROWS: usize = 64;

/// A multiple of this many columns fills whole registers of any kind.
const WIDE_COLUMNS: usize = 64;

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
    /// Only if it is ordered.
    sum_columns: Option<unsafe fn(Isa, &Tile, *mut u8)>,
    merge: unsafe fn(Isa, *mut u8, *const u8, usize),
}

impl Folder {
    /// The sum. That of integers is exact if `Total` holds it.
    pub const fn sum<Term: Summand<Total>, Total: Number>() -> Self {
        Self::new::<Sum<Term, Total>>()
    }

    /// The sum of each term times its factor. A product of floats is rounded before it is added.
    pub const fn sum_of_products<Term: Factor<Total>, Total: Number>() -> Self {
        Self::new::<Products<Term, Total, false>>()
    }

    /// The sum of products where each term is its own factor, which loads each only once.
    pub const fn sum_of_squares<Term: Factor<Total>, Total: Number>() -> Self {
        Self::new::<Products<Term, Total, true>>()
    }

    /// The sum of the square of each term less its factor.
    pub const fn sum_of_squared_differences<Term: Factor<Total> + Distance, Total: Number>() -> Self
    {
        Self::new::<OfDistances<Products<Term, Total, true>>>()
    }

    /// The sum of the distance from each byte to its factor.
    pub const fn sum_of_distances<Total: Number>() -> Self
    where
        u8: Summand<Total>,
    {
        Self::new::<OfDistances<Sum<u8, Total>>>()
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
            sum_columns: match R::IS_ORDERED {
                true => Some(sum_columns::<R>),
                false => None,
            },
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
        unsafe {
            if self.has_tiny_rows(tile) {
                self.across_transposed(isa, tile, totals);
            } else {
                (self.across)(isa, tile, totals);
            }
        }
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

    /// Sets `totals[c]` to the fold of column `c`, which is a whole group: of at most
    /// [`MAX_TERMS`] terms, or in a float sum [`PARTIALS`](super::PARTIALS).
    ///
    /// # Safety
    /// The tile must be readable, and `totals` valid for writing one for each column.
    pub(crate) unsafe fn whole_columns(&self, isa: Isa, tile: &Tile, totals: *mut u8) {
        // Up to two terms have only one order.
        let ordered = self.sum_columns.filter(|_| tile.rows > 2);
        // SAFETY: the caller lends terms and totals of the sizes that the loops were made for.
        unsafe {
            if let Some(sum_columns) = ordered {
                return sum_columns(isa, tile, totals);
            }
            (self.start)(totals, tile.columns);
            self.down(isa, tile, totals);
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

/// Rows that are much narrower than a register are rearranged for the loops. None of this is
/// generic, so it is compiled once.
impl Folder {
    #[inline]
    fn has_many_adjacent_rows(&self, tile: &Tile) -> bool {
        let row_bytes = tile.columns * self.term_bytes;
        tile.rows >= MIN_NARROW_ROWS && tile.has_pitch(row_bytes, self.has_factors)
    }

    /// Whether the rows have few enough terms to transpose quickly, and no short loop of their own.
    /// Those of a float sum then have at most three.
    #[inline]
    fn has_tiny_rows(&self, tile: &Tile) -> bool {
        let is_tiny = match tile.columns {
            3 => true,
            1 | 2 | 4 => tile.columns * self.term_bytes < 8,
            _ => false,
        };
        is_tiny && self.has_many_adjacent_rows(tile)
    }

    /// As [`across`](Self::across), with each row turned into a column of a buffer.
    ///
    /// # Safety
    /// As for `across`, and the tile must have [tiny rows](Self::has_tiny_rows).
    #[inline(never)]
    unsafe fn across_transposed(&self, isa: Isa, tile: &Tile, totals: *mut u8) {
        let mut buffer = Buffer::new();
        let term_room = buffer.as_mut_ptr();
        let room_bytes = BUFFER_BYTES / if self.has_factors { 2 } else { 1 };
        let factor_room = term_room.wrapping_add(room_bytes);
        let capacity = room_bytes / 4 / self.term_bytes;
        for first in (0..tile.rows).step_by(capacity) {
            let mut part = tile.skip_rows(first);
            part.rows = part.rows.min(capacity);
            // SAFETY: the part's rows are adjacent and have at most four terms, so there is room
            // for them. Its totals start at `first`, and the columns that they fold are its
            // rows.
            unsafe {
                let terms = self.transpose(isa, &part, part.terms, term_room);
                let factors = match self.has_factors {
                    true => self.transpose(isa, &part, part.factors, factor_room),
                    false => terms,
                };
                let mut turned = Tile {
                    terms,
                    factors,
                    rows: part.columns,
                    columns: part.rows,
                    is_large: false,
                };
                let totals = totals.add(first * self.total_bytes);
                (self.start)(totals, part.rows);
                if self.is_ordered && turned.rows == 3 {
                    // The order of a sum of three is the first, the last, then the middle one.
                    let mut outer = Tile { rows: 2, ..turned };
                    outer.terms.pitch *= 2;
                    outer.factors.pitch *= 2;
                    (self.down)(isa, &outer, totals);
                    turned = turned.skip_rows(1);
                    turned.rows = 1;
                }
                (self.down)(isa, &turned, totals);
            }
        }
    }

    /// Copies the terms or the factors of a tile to `room`, each column as a row.
    ///
    /// # Safety
    /// `source` must be readable, with the tile's shape and adjacent rows, and `room`
    /// valid for writing as many terms.
    unsafe fn transpose(&self, isa: Isa, tile: &Tile, source: Terms, room: *mut u8) -> Terms {
        let rows = Axis {
            len: tile.rows,
            from: tile.columns as isize,
            to: 1,
        };
        let columns = Axis {
            len: tile.columns,
            from: 1,
            to: tile.rows as isize,
        };
        // SAFETY: the axes reach each term of the source once, and as many in the room.
        unsafe { copy(isa, self.term_bytes, source.ptr, room, &mut [rows, columns]) };
        Terms {
            ptr: room,
            pitch: (tile.rows * self.term_bytes) as isize,
        }
    }

    /// How many rows to take as one, a power of two, if they are too narrow to fill registers.
    #[inline]
    fn rows_to_join(&self, tile: &Tile) -> Option<usize> {
        if self.is_ordered || !self.has_many_adjacent_rows(tile) {
            return None;
        }
        let wanted = WIDE_COLUMNS >> tile.columns.trailing_zeros().min(WIDE_COLUMNS.ilog2());
        let room = BUFFER_BYTES / (tile.columns * self.total_bytes);
        // Each joined row costs totals to start and to merge, so it should stand for many.
        let joined = wanted.min(room).min(tile.rows / 16);
        (joined >= 2).then(|| 1 << joined.ilog2())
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
}
