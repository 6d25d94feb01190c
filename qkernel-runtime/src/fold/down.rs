//! Folds each column of a tile into its total.
//!
//! A lane is a column. The rows are taken in bands, and each band from left to right, in strips
//! whose partials stay in registers. So every column meets its rows in order, and memory is read as
//! a few forward streams.

use core::marker::PhantomData;

use super::number::Number;
use super::plain;
use super::rule::{Rule, load_low, load_tail};
use super::tile::{BUFFER_BYTES, Buffer, Tile};
use crate::isa::Isa;
use crate::simd::{Simd, VectorTask, dispatch};

/// The rows in a band. Prefetchers follow 16 streams or more, and a product has two for each row.
const BAND: usize = 8;

/// The registers in a strip. The CPU overlaps successive strips, which hides the rest of the
/// latency.
const STRIP: usize = 4;

/// Folds each column into its total.
///
/// # Safety
/// The tile must be readable, and `totals` valid for reading and writing one for each column.
pub(super) unsafe fn down<R: Rule>(isa: Isa, tile: &Tile, totals: *mut u8) {
    if const { !R::HAS_LANES } {
        // SAFETY: it asks for what this function does.
        return unsafe { plain::down::<R>(tile, totals) };
    }
    let task = Down::<R> {
        tile,
        totals,
        rule: PhantomData,
    };
    // With few rows, the check for doubts costs more than it saves.
    let has_doubt = (R::HAS_DOUBTS && tile.rows < BAND) || dispatch(isa, task);
    if const { R::HAS_DOUBTS } && has_doubt {
        // SAFETY: the exact rule has the same terms and totals.
        unsafe { down::<R::Exact>(isa, tile, totals) };
    }
}

/// The arguments of [`down`], which meet its conditions.
struct Down<'a, R> {
    tile: &'a Tile,
    totals: *mut u8,
    rule: PhantomData<R>,
}

impl<R: Rule> VectorTask for Down<'_, R> {
    /// Whether it stopped at a doubtful partial, before that reached a total.
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        // SAFETY: the fields meet the conditions of `down`, and in the first case a total is a
        // partial.
        unsafe {
            if const { R::IS_PARTIAL_A_TOTAL && !R::HAS_DOUBTS } {
                fold_bands::<R, S>(simd, *self.tile, self.totals);
                false
            } else {
                fold_through_buffer::<R, S>(simd, self.tile, self.totals)
            }
        }
    }

    fn run_scalar(self) -> bool {
        // SAFETY: the fields meet the conditions of `down`, which are the same.
        unsafe { plain::down::<R>(self.tile, self.totals) };
        false
    }
}

/// Folds as many columns at a time as the buffer has partials, and merges those into the totals.
/// Returns whether it stopped at a doubtful one.
///
/// # Safety
/// As for [`down`].
#[inline(always)]
unsafe fn fold_through_buffer<R: Rule, S: Simd>(simd: S, tile: &Tile, totals: *mut u8) -> bool {
    let mut buffer = Buffer::new();
    let partials = buffer.as_mut_ptr();
    let capacity = BUFFER_BYTES / size_of::<R::Partial>();
    let mut first = 0;
    while first < tile.columns {
        let mut block = tile.skip_columns::<R::Term>(first);
        block.columns = block.columns.min(capacity);
        let registers = (block.columns * size_of::<R::Partial>()).div_ceil(S::BYTES);
        // SAFETY: the block is part of the tile, and its totals start at `first`. The buffer is a
        // whole number of registers, and has room for the block's partials, which are set first.
        unsafe {
            for index in 0..registers {
                simd.store(partials.add(index * S::BYTES), R::NEUTRAL.splat(simd));
            }
            fold_bands::<R, S>(simd, block, partials);
            if R::HAS_DOUBTS && plain::has_doubt::<R>(partials, block.columns) {
                return true;
            }
            let totals = totals.add(first * size_of::<R::Total>());
            plain::merge::<R, _>(totals, partials, block.columns, R::total);
        }
        first += capacity;
    }
    false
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
    let tail_start = tile.columns - tail_columns;
    // SAFETY: every strip lies in the tile, the whole ones before `tail_start`, and has its
    // partials. The tail's fill less than a register.
    unsafe {
        let tail_partials = partials.add(tail_start * lane);
        let mut tail = simd.load_first(tail_partials, tail_columns * lane, lane);
        while tile.rows > 0 {
            let rows = tile.rows.min(BAND);
            let band = Tile { rows, ..tile };
            let mut column = 0;
            while const { !R::IS_RARE } && column + STRIP * lanes <= tail_start {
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
