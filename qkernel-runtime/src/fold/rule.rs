//! What the loops need to know about a fold.

use super::number::Number;
use super::tile::{Tile, read};
use crate::simd::{HAS_256, Simd};

/// A way to fold terms into a total.
///
/// Vector code keeps *partials*: totals of some of the terms, in lanes that are only as wide as one
/// call needs. A term of zero, with a factor of zero, must give a partial with no bits set.
pub(super) trait Rule {
    type Term: Number;
    type Partial: Number;
    type Total: Number;
    /// The rule that takes over where a result [`is_doubtful`](Self::is_doubtful). Folding a term
    /// twice must then do no harm. The scalar methods of both are the same.
    type Exact: Rule<Term = Self::Term, Total = Self::Total>;

    /// The total of no terms.
    const IDENTITY: Self::Total;
    /// The partial that `join` starts from.
    const NEUTRAL: Self::Partial;
    /// Whether the order of the terms matters.
    const IS_ORDERED: bool = false;
    /// Whether the factors of a tile are read. If not, each term stands as its own factor.
    const HAS_FACTORS: bool = false;
    /// Whether any result is doubtful.
    const HAS_DOUBTS: bool = false;
    /// Whether the rule is needed only after a doubt.
    const IS_RARE: bool = false;
    /// Whether there is vector code for the terms.
    const HAS_LANES: bool = size_of::<Self::Term>() <= 8;
    /// Whether a partial has the bits of its total.
    const IS_PARTIAL_A_TOTAL: bool = size_of::<Self::Partial>() == size_of::<Self::Total>();

    /// The total of one term.
    fn value(term: Self::Term, factor: Self::Term) -> Self::Total;

    /// The total of two totals.
    fn combine(earlier: Self::Total, later: Self::Total) -> Self::Total;

    /// The total that a partial stands for.
    #[inline(always)]
    fn total(partial: Self::Partial) -> Self::Total {
        partial.cast()
    }

    /// Whether this result of `join` may be wrong.
    #[inline(always)]
    fn is_doubtful(_total: Self::Total) -> bool {
        false
    }

    /// The partials of a whole register of terms. Each 8 bytes of them, or each one if it is
    /// larger, cover the same bytes of the terms.
    fn condense<S: Simd>(simd: S, terms: S::Reg, factors: S::Reg) -> S::Reg;

    /// One partial for each of the first terms of a register.
    #[inline(always)]
    fn spread<S: Simd>(simd: S, terms: S::Reg, factors: S::Reg) -> S::Reg {
        Self::condense(simd, terms, factors)
    }

    /// Folds the partials `later` into `earlier`, which stem from `NEUTRAL` unless `IS_ORDERED`.
    fn join<S: Simd>(simd: S, earlier: S::Reg, later: S::Reg) -> S::Reg;
}

/// Whether a back end is 128 bits on x86, where nearly every CPU has more. It then gets only the
/// plainest vector loops, to save the time to compile the others.
pub(super) const fn is_seldom_run<S: Simd>() -> bool {
    HAS_256 && S::BYTES == 16
}

/// The total of one term of a tile.
///
/// # Safety
/// The tile must be readable, and have this row and column.
#[inline(always)]
pub(super) unsafe fn value_at<R: Rule>(tile: &Tile, row: usize, column: usize) -> R::Total {
    // SAFETY: a readable tile lends this term, and its factor if the rule has factors.
    unsafe {
        let term = read(tile.terms.at(row, 0), column);
        if const { R::HAS_FACTORS } {
            R::value(term, read(tile.factors.at(row, 0), column))
        } else {
            R::value(term, term)
        }
    }
}

/// The register of terms, and that of factors, at `offset` bytes into a row.
///
/// # Safety
/// Those registers must be readable.
#[inline(always)]
pub(super) unsafe fn load<R: Rule, S: Simd>(
    simd: S,
    tile: &Tile,
    row: usize,
    offset: usize,
) -> (S::Reg, S::Reg) {
    // SAFETY: the caller lends these bytes of the tile.
    unsafe {
        let terms = simd.load(tile.terms.at(row, offset));
        if const { R::HAS_FACTORS } {
            (terms, simd.load(tile.factors.at(row, offset)))
        } else {
            (terms, terms)
        }
    }
}

/// As [`load`], but only `bytes` bytes, followed by zeros. `bytes` should be a constant.
///
/// # Safety
/// These bytes must be readable, and fit a register.
#[inline(always)]
pub(super) unsafe fn load_low<R: Rule, S: Simd>(
    simd: S,
    tile: &Tile,
    row: usize,
    offset: usize,
    bytes: usize,
) -> (S::Reg, S::Reg) {
    let mut terms = simd.splat_32(0);
    let mut factors = terms;
    // SAFETY: the caller lends these bytes of the tile, and the registers have room for them.
    unsafe {
        let source = tile.terms.at(row, offset);
        source.copy_to_nonoverlapping((&raw mut terms).cast(), bytes);
        if const { R::HAS_FACTORS } {
            let source = tile.factors.at(row, offset);
            source.copy_to_nonoverlapping((&raw mut factors).cast(), bytes);
            (terms, factors)
        } else {
            (terms, terms)
        }
    }
}

/// As [`load_low`], for a count that is not a constant.
///
/// # Safety
/// These bytes must be readable, be whole terms, and be fewer than a register's.
#[inline(always)]
pub(super) unsafe fn load_tail<R: Rule, S: Simd>(
    simd: S,
    tile: &Tile,
    row: usize,
    offset: usize,
    bytes: usize,
) -> (S::Reg, S::Reg) {
    let lane = size_of::<R::Term>();
    // SAFETY: the caller lends these bytes of the tile, and vouches for their count.
    unsafe {
        let terms = simd.load_first(tile.terms.at(row, offset), bytes, lane);
        if const { R::HAS_FACTORS } {
            let factors = simd.load_first(tile.factors.at(row, offset), bytes, lane);
            (terms, factors)
        } else {
            (terms, terms)
        }
    }
}
