//! Finds the minimum and the maximum of long rows in one reading of them.
//!
//! Each row becomes a register of minima and one of maxima, and the usual folds finish those. Meeting
//! a term twice does no harm, so a row's last stride is moved back to end with it.

use core::marker::PhantomData;

use super::across::across;
use super::extremes::Extreme;
use super::number::Number;
use super::plain;
use super::rule::Rule;
use super::tile::{BUFFER_BYTES, Buffer, Terms, Tile};
use crate::isa::Isa;
use crate::simd::{Simd, VectorTask, WIDEST, dispatch};

/// The registers in a stride. With two extremes each, they hide the latency of a comparison.
const STRIDE: usize = 4;
/// The rows whose two registers a buffer holds.
const BATCH: usize = BUFFER_BYTES / (2 * WIDEST);

/// The loop for a minimum and a maximum of the same terms.
#[derive(Clone, Copy, Debug)]
pub struct RangeFolder(unsafe fn(Isa, &Tile, [*mut u8; 2]));

impl RangeFolder {
    /// Shorter rows gain more by being folded side by side. This many hold a stride.
    pub(crate) const LEAST_ROW_BYTES: usize = 4 * STRIDE * WIDEST;

    /// The loop for terms of type `T`.
    pub const fn new<T: Number>() -> Self {
        Self(range::<T>)
    }

    /// Sets the first totals to each row's minimum, and the second to its maximum.
    ///
    /// # Safety
    /// The tile must be readable, with rows of [`LEAST_ROW_BYTES`](Self::LEAST_ROW_BYTES) or more,
    /// and both totals valid for writing one for each row.
    #[inline]
    pub(crate) unsafe fn across(&self, isa: Isa, tile: &Tile, totals: [*mut u8; 2]) {
        // SAFETY: the caller lends terms and totals of the size that the loop was made for.
        unsafe { (self.0)(isa, tile, totals) }
    }
}

/// # Safety
/// As for [`RangeFolder::across`].
unsafe fn range<T: Number>(isa: Isa, tile: &Tile, totals: [*mut u8; 2]) {
    let mut buffer = Buffer::new();
    for first in (0..tile.rows).step_by(BATCH) {
        let mut rows = tile.skip_rows(first);
        rows.rows = rows.rows.min(BATCH);
        let [least, greatest] = totals.map(|totals| totals.wrapping_add(first * size_of::<T>()));
        let task = Narrow::<T> {
            tile: &rows,
            registers: buffer.as_mut_ptr(),
            term: PhantomData,
        };
        let [minima, maxima] = match const { Extreme::<T, true>::HAS_LANES } {
            true => dispatch(isa, task),
            false => task.run_scalar(),
        };
        // SAFETY: both stand for the rows, whose totals start at `first`.
        unsafe {
            finish::<Extreme<T, false>>(isa, &rows, &minima, least);
            finish::<Extreme<T, true>>(isa, &rows, &maxima, greatest);
        }
    }
}

/// Folds what the rows were narrowed to, or the rows themselves if that leaves a doubt.
///
/// # Safety
/// Both tiles must be readable, and `totals` valid for writing one for each row.
unsafe fn finish<R: Rule>(isa: Isa, rows: &Tile, narrowed: &Tile, totals: *mut u8) {
    // SAFETY: the caller lends the tiles and the totals, which are written before they are read.
    unsafe {
        across::<R>(isa, narrowed, totals);
        if const { R::HAS_DOUBTS } && plain::has_doubt::<R>(totals, rows.rows) {
            across::<R::Exact>(isa, rows, totals);
        }
    }
}

/// Up to [`BATCH`] readable rows of a stride or more, and room for two registers of each.
struct Narrow<'a, T> {
    tile: &'a Tile,
    registers: *mut u8,
    term: PhantomData<T>,
}

impl<T: Number> VectorTask for Narrow<'_, T> {
    /// Rows that have the same minima as the tile's, and rows that have the same maxima.
    type Output = [Tile; 2];

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> [Tile; 2] {
        let tile = *self.tile;
        let lesser = Extreme::<T, false>::join::<S>;
        let greater = Extreme::<T, true>::join::<S>;
        let minima = self.registers;
        let maxima = minima.wrapping_add(BATCH * WIDEST);
        let stride = STRIDE * S::BYTES;
        let row_bytes = tile.columns * size_of::<T>();
        for row in 0..tile.rows {
            let mut least = [T::GREATEST.splat(simd); STRIDE];
            let mut greatest = [T::LEAST.splat(simd); STRIDE];
            let mut offset = 0;
            while offset < row_bytes {
                let start = tile.terms.at(row, offset.min(row_bytes - stride));
                for index in 0..STRIDE {
                    // SAFETY: the stride ends within the row.
                    let terms = unsafe { simd.load(start.add(index * S::BYTES)) };
                    least[index] = lesser(simd, least[index], terms);
                    greatest[index] = greater(simd, greatest[index], terms);
                }
                offset += stride;
            }
            for index in 1..STRIDE {
                least[0] = lesser(simd, least[0], least[index]);
                greatest[0] = greater(simd, greatest[0], greatest[index]);
            }
            // SAFETY: each half of the room has a register for each row.
            unsafe {
                simd.store(minima.add(row * S::BYTES), least[0]);
                simd.store(maxima.add(row * S::BYTES), greatest[0]);
            }
        }
        [minima, maxima].map(|ptr| {
            let pitch = S::BYTES as isize;
            let terms = Terms { ptr, pitch };
            Tile {
                terms,
                factors: terms,
                rows: tile.rows,
                columns: S::BYTES / size_of::<T>(),
                is_large: false,
            }
        })
    }

    fn run_scalar(self) -> [Tile; 2] {
        [*self.tile; 2]
    }
}
