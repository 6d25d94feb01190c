//! The rows of a tile that are still to be folded.

use core::marker::PhantomData;

use super::tree::slot_bytes;
use crate::fold::number::Number;
use crate::fold::rule::{Rule, load};
use crate::fold::tile::{Tile, read, write};
use crate::simd::Backend;

/// Readable rows, perhaps none, each with a total to write.
pub(super) struct Rest<R, S> {
    pub(super) simd: S,
    tile: Tile,
    totals: *mut u8,
    rule: PhantomData<R>,
}

impl<R: Rule, S: Backend> Rest<R, S> {
    /// # Safety
    /// The tile must be readable, and `totals` valid for writing one total for each row.
    #[inline(always)]
    pub(super) unsafe fn new(simd: S, tile: Tile, totals: *mut u8) -> Self {
        Self {
            simd,
            tile,
            totals,
            rule: PhantomData,
        }
    }

    #[inline(always)]
    pub(super) fn tile(&self) -> &Tile {
        &self.tile
    }

    #[inline(always)]
    pub(super) fn row_bytes(&self) -> usize {
        self.tile.columns * size_of::<R::Term>()
    }

    /// The partials of the register at `offset` from the start of a row.
    ///
    /// # Safety
    /// That register must be readable.
    #[inline(always)]
    pub(super) unsafe fn partials(&self, row: usize, offset: usize) -> S::Reg {
        let simd = self.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                // SAFETY: the caller lends one register's bytes.
                let (terms, factors) = unsafe { load::<R, S>(simd, &self.tile, row, offset) };
                R::condense(simd, terms, factors)
            },
        )
    }

    /// Stores the first `rows` slots of a register as totals, and moves past those rows.
    ///
    /// # Safety
    /// That many rows must be left, and a register must have that many slots.
    #[inline(always)]
    pub(super) unsafe fn finish(&mut self, slots: S::Reg, rows: usize) {
        let source = (&raw const slots).cast::<u8>();
        // SAFETY: the register has a slot for each of these rows, and each row has a total.
        unsafe {
            if const { R::IS_PARTIAL_A_TOTAL && size_of::<R::Total>() == slot_bytes::<R>() } {
                source.copy_to_nonoverlapping(self.totals, rows * size_of::<R::Total>());
            } else {
                for row in 0..rows {
                    let partial = match slot_bytes::<R>() {
                        4 => read::<u32>(source, row).cast(),
                        _ => read(source, row),
                    };
                    write(self.totals, row, R::total(partial));
                }
            }
        }
        self.totals = self.totals.wrapping_add(rows * size_of::<R::Total>());
        self.tile = self.tile.skip_rows(rows);
    }
}
