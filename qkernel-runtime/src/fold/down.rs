//! Folds each column of a tile into its total.
//!
//! A lane is a column. The rows are taken in bands, and each band from left to right, in strips
//! whose partials stay in registers. So every column meets its rows in order, and memory is read as
//! a few forward streams.

use core::marker::PhantomData;

use super::merge::merge;
use super::plain;
use super::rule::{Rule, is_seldom_run, load_low, load_tail};
use super::tile::{BUFFER_BYTES, Buffer, Tile};
use crate::isa::Isa;
use crate::simd::{Simd, VectorTask, dispatch};

/// The rows in a band. Prefetchers follow 16 streams or more, and a product has two for each row.
const BAND: usize = 8;

/// The registers in a strip. The CPU overlaps successive strips, which hides the rest of the
/// latency.
const STRIP: usize = 4;

/// With fewer rows, the check for doubts costs more than the quicker rule saves.
const MIN_ROWS_TO_GUESS: usize = 16;

/// Folds each column into its total.
///
/// # Safety
/// The tile must be readable, and `totals` valid for reading and writing one for each column.
pub(super) unsafe fn down<R: Rule>(isa: Isa, tile: &Tile, totals: *mut u8) {
    // SAFETY: each branch asks for what this function does, given that the exact rule has the same
    // types, and that partials are folded in place only where they are totals.
    unsafe {
        if const { !R::HAS_LANES } {
            plain::down::<R>(tile, totals);
        } else if isa == Isa::Scalar || !isa.is_supported() {
            plain::down::<R::Exact>(tile, totals);
        } else if const { R::HAS_DOUBTS } {
            if tile.rows < MIN_ROWS_TO_GUESS || !fold_through_buffer::<R>(isa, tile, totals) {
                fold_columns::<R::Exact>(isa, tile, totals);
            }
        } else if const { R::IS_PARTIAL_A_TOTAL } {
            fold_columns::<R>(isa, tile, totals);
        } else {
            fold_through_buffer::<R>(isa, tile, totals);
        }
    }
}

/// Folds as many columns at a time as a buffer has partials, and merges those into the totals.
/// Returns false if it stopped at a doubtful partial, before that reached a total.
///
/// # Safety
/// As for [`down`].
#[inline(always)]
unsafe fn fold_through_buffer<R: Rule>(isa: Isa, tile: &Tile, totals: *mut u8) -> bool {
    let mut buffer = Buffer::new();
    let partials = buffer.as_mut_ptr();
    let capacity = BUFFER_BYTES / size_of::<R::Partial>();
    for first in (0..tile.columns).step_by(capacity) {
        let mut block = tile.skip_columns::<R::Term>(first);
        block.columns = block.columns.min(capacity);
        // SAFETY: the block is part of the tile, and its totals start at `first`. The buffer has
        // room for its partials, which are set first, and which are totals if there can be doubts.
        unsafe {
            plain::fill(partials, block.columns, R::NEUTRAL);
            fold_columns::<R>(isa, &block, partials);
            let totals = totals.add(first * size_of::<R::Total>());
            if const { !R::HAS_DOUBTS } {
                plain::merge::<R, _>(totals, partials, block.columns, R::total);
            } else if plain::has_doubt::<R>(partials, block.columns) {
                return false;
            } else {
                merge::<R::Exact>(isa, totals, partials, block.columns);
            }
        }
    }
    true
}

/// Folds each column into its partial, with an instruction set that has vectors and is supported.
///
/// # Safety
/// The tile must be readable, and `partials` valid for reading and writing one for each column.
unsafe fn fold_columns<R: Rule>(isa: Isa, tile: &Tile, partials: *mut u8) {
    let task = Columns::<R> {
        tile,
        partials,
        rule: PhantomData,
    };
    dispatch(isa, task);
}

/// The arguments of [`fold_columns`], which meet its conditions.
struct Columns<'a, R> {
    tile: &'a Tile,
    partials: *mut u8,
    rule: PhantomData<R>,
}

impl<R: Rule> VectorTask for Columns<'_, R> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        // SAFETY: the fields meet the conditions of `fold_columns`, which are the same.
        unsafe { fold_bands::<R, S>(simd, *self.tile, self.partials) }
    }

    fn run_scalar(self) {
        unreachable!("`down` has checked the instruction set");
    }
}

/// Folds each column into its partial.
///
/// # Safety
/// The tile must be readable, and `partials` valid for reading and writing one for each column.
#[inline(always)]
unsafe fn fold_bands<R: Rule, S: Simd>(simd: S, mut tile: Tile, partials: *mut u8) {
    let lane = size_of::<R::Partial>();
    let lanes = S::BYTES / lane;
    let tail_columns = tile.columns % lanes;
    let is_tall = !R::HAS_FACTORS && tile.gains_by_streams();
    let band_rows = if is_tall { 2 * BAND } else { BAND };
    let tail_start = tile.columns - tail_columns;
    // SAFETY: every strip lies in the tile, the whole ones before `tail_start`, and has its
    // partials. The tail's fill less than a register.
    unsafe {
        let tail_partials = partials.add(tail_start * lane);
        let mut tail = simd.load_first(tail_partials, tail_columns * lane, lane);
        while tile.rows > 0 {
            let rows = tile.rows.min(band_rows);
            let band = Tile { rows, ..tile };
            let mut column = 0;
            while const { !is_seldom_run::<S>() } && column + STRIP * lanes <= tail_start {
                fold_strip::<R, S, STRIP>(simd, &band, column, partials);
                column += STRIP * lanes;
            }
            while column < tail_start {
                fold_strip::<R, S, 1>(simd, &band, column, partials);
                column += lanes;
            }
            if tail_columns > 0 {
                let offset = tail_start * size_of::<R::Term>();
                let bytes = tail_columns * size_of::<R::Term>();
                for row in 0..rows {
                    let (terms, factors) = load_tail::<R, S>(simd, &band, row, offset, bytes);
                    tail = R::join(simd, tail, R::spread(simd, terms, factors));
                }
            }
            tile = tile.skip_rows(rows);
        }
        if tail_columns > 0 {
            let spilled = tail;
            let source = (&raw const spilled).cast::<u8>();
            source.copy_to_nonoverlapping(tail_partials, tail_columns * lane);
        }
    }
}

/// Folds the columns from `first` whose partials fill `COUNT` registers.
///
/// # Safety
/// As for [`fold_bands`], and the band must have those columns.
#[inline(always)]
unsafe fn fold_strip<R: Rule, S: Simd, const COUNT: usize>(
    simd: S,
    band: &Tile,
    first: usize,
    partials: *mut u8,
) {
    let term_bytes = S::BYTES / size_of::<R::Partial>() * size_of::<R::Term>();
    let strip = band.skip_columns::<R::Term>(first);
    // SAFETY: each register of partials covers `term_bytes` of a row, and the caller lends `COUNT`
    // of them.
    unsafe {
        let partials = partials.add(first * size_of::<R::Partial>());
        let partials = partials.cast::<[S::Reg; COUNT]>();
        let mut registers = partials.read_unaligned();
        for row in 0..strip.rows {
            for (index, register) in registers.iter_mut().enumerate() {
                let offset = index * term_bytes;
                let (terms, factors) = load_low::<R, S>(simd, &strip, row, offset, term_bytes);
                *register = R::join(simd, *register, R::spread(simd, terms, factors));
            }
        }
        partials.write_unaligned(registers);
    }
}
