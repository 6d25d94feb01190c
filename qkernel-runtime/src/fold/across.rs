//! Folds each row of a tile into one total.
//!
//! A row first becomes one register of partials. Then registers are joined in pairs: each step
//! folds the upper half of every row onto its lower half, so that one register holds the rows of
//! two. That is the order of a float sum, and takes about three instructions a row.

use core::marker::PhantomData;

use super::number::Number;
use super::plain;
use super::rule::{Rule, load, load_tail};
use super::tile::{PARTIALS, Tile, read, write};
use crate::isa::Isa;
use crate::simd::{Simd, VectorTask, dispatch};

/// The most registers in one array here: the 32 partials of an `f64` sum, in 128 bits each.
const MAX_REGISTERS: usize = 16;

/// Two additions a cycle, with a latency of four, need this many independent accumulators.
const ACCUMULATORS: usize = 8;

/// The most rows that are read side by side. More would not fit the registers for addresses.
const MAX_ROWS: usize = 4;

/// Sets a total to the fold of each row.
///
/// # Safety
/// The tile must be readable, and `totals` valid for writing one total for each row.
pub(super) unsafe fn across<R: Rule>(isa: Isa, tile: &Tile, totals: *mut u8) {
    if const { !R::HAS_LANES } {
        // SAFETY: it asks for what this function does.
        return unsafe { plain::across::<R>(tile, totals) };
    }
    let task = Across::<R> {
        tile,
        totals,
        rule: PhantomData,
    };
    let has_doubt = dispatch(isa, task);
    if R::HAS_DOUBTS && has_doubt {
        // SAFETY: the exact rule has the same terms and totals.
        unsafe { across::<R::Exact>(isa, tile, totals) };
    }
}

/// The arguments of [`across`], which meet its conditions.
struct Across<'a, R> {
    tile: &'a Tile,
    totals: *mut u8,
    rule: PhantomData<R>,
}

impl<R: Rule> VectorTask for Across<'_, R> {
    /// Whether any total is doubtful.
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let mut rest = Rest::<R, S> {
            simd,
            tile: *self.tile,
            totals: self.totals,
            rule: PhantomData,
        };
        if const { !R::IS_RARE } {
            rest.fold_any_short_rows();
        }
        if const { !R::IS_RARE && Rest::<R, S>::SIDE_BY_SIDE > 1 } {
            rest.fold_long_rows::<true>();
        }
        rest.fold_long_rows::<false>();
        // SAFETY: every row's total has just been written.
        R::HAS_DOUBTS && unsafe { plain::has_doubt::<R, R::Total>(self.totals, self.tile.rows) }
    }

    fn run_scalar(self) -> bool {
        // SAFETY: the fields meet the conditions of `across`, which are the same.
        unsafe { plain::across::<R>(self.tile, self.totals) };
        false
    }
}

/// The rows that are still to be folded, perhaps none. They are readable, and each has a total.
struct Rest<R, S> {
    simd: S,
    tile: Tile,
    totals: *mut u8,
    rule: PhantomData<R>,
}

impl<R: Rule, S: Simd> Rest<R, S> {
    /// The bytes of a register that end up holding one row. Narrower shuffles are slow.
    const SLOT: usize = max(size_of::<R::Partial>(), 4);
    const SLOTS: usize = max(S::BYTES / Self::SLOT, 1);
    /// The registers that the partials of a float sum fill.
    const RUN_REGISTERS: usize = PARTIALS * size_of::<R::Partial>() / S::BYTES;
    /// How many long rows are folded at once.
    const SIDE_BY_SIDE: usize = if R::IS_ORDERED {
        max(ACCUMULATORS / Self::RUN_REGISTERS, 1)
    } else {
        min(MAX_ROWS, Self::SLOTS)
    };

    /// Folds most of the rows, if their length has a loop of its own.
    #[inline(always)]
    fn fold_any_short_rows(&mut self) {
        match self.tile.columns * size_of::<R::Term>() {
            8 => self.fold_short_rows::<8>(),
            16 => self.fold_short_rows::<16>(),
            32 => self.fold_short_rows::<32>(),
            64 => self.fold_short_rows::<64>(),
            128 => self.fold_short_rows::<128>(),
            _ => {}
        }
    }

    /// Folds rows of `BYTES` bytes, a register of totals at a time, while there are enough.
    #[inline(always)]
    fn fold_short_rows<const BYTES: usize>(&mut self) {
        if const { BYTES <= Self::SLOT } {
            return;
        }
        let is_adjacent = self.tile.terms.pitch == BYTES as isize
            && (!R::HAS_FACTORS || self.tile.factors.pitch == BYTES as isize);
        if BYTES < S::BYTES && !is_adjacent {
            return;
        }
        let width = const { min(BYTES, S::BYTES) };
        let count = const { min(BYTES, S::BYTES) / Self::SLOT };
        let neutral = R::NEUTRAL.splat(self.simd);
        while self.tile.rows >= Self::SLOTS {
            let mut registers = [neutral; MAX_REGISTERS];
            for (index, register) in registers[..count].iter_mut().enumerate() {
                // SAFETY: these registers hold `SLOTS` rows, which are left, and are adjacent if
                // they share a register.
                *register = unsafe { self.short_row::<BYTES>(index * S::BYTES / width) };
            }
            let mut slots = self.transpose(&mut registers, count, width);
            if R::IS_ORDERED {
                // Partials that start at +0 differ only in that their sum is never -0.
                slots = R::join(self.simd, neutral, slots);
            }
            // SAFETY: the loop's condition leaves this many rows.
            unsafe { self.finish(slots, Self::SLOTS) };
        }
    }

    /// The partials of `BYTES` bytes from the start of a row, or of a register's if that is more.
    ///
    /// # Safety
    /// Those bytes must be readable.
    #[inline(always)]
    unsafe fn short_row<const BYTES: usize>(&self, row: usize) -> S::Reg {
        let count = const { max(BYTES / S::BYTES, 1) };
        let mut registers = [R::NEUTRAL.splat(self.simd); MAX_REGISTERS];
        for (index, register) in registers[..count].iter_mut().enumerate() {
            // SAFETY: `count` registers cover the bytes that the caller lends.
            let partials = unsafe { self.partials(row, index * S::BYTES) };
            *register = match R::IS_ORDERED {
                true => partials,
                false => R::join(self.simd, *register, partials),
            };
        }
        self.join_halves(&mut registers, count)
    }

    /// Folds rows of any length: several at once while there are enough, or else one by one.
    #[inline(always)]
    fn fold_long_rows<const IS_SEVERAL: bool>(&mut self) {
        let simd = self.simd;
        let rows = const { if IS_SEVERAL { Self::SIDE_BY_SIDE } else { 1 } };
        let count = const {
            match (R::IS_ORDERED, IS_SEVERAL) {
                (true, _) => Self::RUN_REGISTERS,
                (false, true) => 2,
                (false, false) => 4,
            }
        };
        let bytes = self.tile.columns * size_of::<R::Term>();
        let stride = count * S::BYTES;
        let steps_end = bytes - bytes % stride;
        let neutral = R::NEUTRAL.splat(simd);
        while self.tile.rows >= rows {
            let mut partials = [[neutral; MAX_REGISTERS]; MAX_ROWS];
            let partials = &mut partials[..rows];
            let mut offset = 0;
            while offset < steps_end {
                for index in 0..count {
                    // SAFETY: a whole stride is left in each of these rows.
                    unsafe { self.accumulate(partials, index, offset + index * S::BYTES) };
                }
                offset += stride;
            }
            if steps_end < bytes {
                // SAFETY: these rows are left, and end less than a stride after `steps_end`.
                unsafe { self.accumulate_ends(partials, count, steps_end) };
            }
            let mut registers = [neutral; MAX_REGISTERS];
            for (register, row) in registers.iter_mut().zip(partials) {
                *register = self.join_halves(row, count);
            }
            let slots = self.transpose(&mut registers, rows, S::BYTES);
            // SAFETY: the loop's condition leaves this many rows.
            unsafe { self.finish(slots, rows) };
        }
    }

    /// Folds the register at `offset` in each of the first rows into that row's partials at `index`.
    ///
    /// # Safety
    /// Those registers must be readable.
    #[inline(always)]
    unsafe fn accumulate(&self, rows: &mut [[S::Reg; MAX_REGISTERS]], index: usize, offset: usize) {
        for (row, partials) in rows.iter_mut().enumerate() {
            // SAFETY: the caller lends this register of each row.
            let later = unsafe { self.partials(row, offset) };
            partials[index] = R::join(self.simd, partials[index], later);
        }
    }

    /// Folds each of the first rows, from `start` to its end, into its first `count` registers.
    ///
    /// # Safety
    /// Those rows must be left, and end less than `count` registers after `start`, which must be a
    /// multiple of a register's size.
    #[inline(always)]
    unsafe fn accumulate_ends(
        &self,
        rows: &mut [[S::Reg; MAX_REGISTERS]],
        count: usize,
        start: usize,
    ) {
        let simd = self.simd;
        let bytes = self.tile.columns * size_of::<R::Term>();
        let tail_bytes = bytes % S::BYTES;
        let tail_start = bytes - tail_bytes;
        let padding = simd.and(R::NEUTRAL.splat(simd), mask_after(simd, tail_bytes));
        let mut tails = [padding; MAX_ROWS];
        if tail_bytes > 0 {
            for (row, tail) in tails[..rows.len()].iter_mut().enumerate() {
                // SAFETY: these are the row's last terms, which fill less than a register.
                let (terms, factors) =
                    unsafe { load_tail::<R, S>(simd, &self.tile, row, tail_start, tail_bytes) };
                *tail = simd.or(R::condense(simd, terms, factors), padding);
            }
        }
        for index in 0..count {
            let offset = start + index * S::BYTES;
            if offset == tail_start || index == count - 1 {
                for (partials, &tail) in rows.iter_mut().zip(&tails) {
                    partials[index] = R::join(simd, partials[index], tail);
                }
                break;
            }
            // SAFETY: the register at `offset` ends no later than the tail starts.
            unsafe { self.accumulate(rows, index, offset) };
        }
    }

    /// The partials of the register at `offset` in a row.
    ///
    /// # Safety
    /// That register must be readable.
    #[inline(always)]
    unsafe fn partials(&self, row: usize, offset: usize) -> S::Reg {
        // SAFETY: the caller lends one register's bytes.
        let (terms, factors) =
            unsafe { load::<R, S>(self.simd, &self.tile, row, offset, S::BYTES) };
        R::condense(self.simd, terms, factors)
    }

    /// Folds the upper half of `count` registers onto the lower half, until one is left.
    #[inline(always)]
    fn join_halves(&self, registers: &mut [S::Reg; MAX_REGISTERS], count: usize) -> S::Reg {
        for level in 1..=count.ilog2() {
            let half = count >> level;
            for index in 0..half {
                registers[index] = R::join(self.simd, registers[index], registers[index + half]);
            }
        }
        registers[0]
    }

    /// Folds rows of `width` bytes, which fill `count` registers, into a slot each.
    #[inline(always)]
    fn transpose(
        &self,
        registers: &mut [S::Reg; MAX_REGISTERS],
        count: usize,
        width: usize,
    ) -> S::Reg {
        self.halve_rows::<32>(registers, count, width);
        self.halve_rows::<16>(registers, count, width);
        self.halve_rows::<8>(registers, count, width);
        self.halve_rows::<4>(registers, count, width);
        let mut slots = registers[0];
        if const { size_of::<R::Partial>() <= 2 } {
            slots = R::join(self.simd, slots, self.simd.shr_u32(slots, 16));
        }
        if const { size_of::<R::Partial>() == 1 } {
            slots = R::join(self.simd, slots, self.simd.shr_u32(slots, 8));
        }
        slots
    }

    /// The step of [`transpose`](Self::transpose) that leaves `HALF` bytes of each row.
    #[inline(always)]
    fn halve_rows<const HALF: usize>(
        &self,
        registers: &mut [S::Reg; MAX_REGISTERS],
        count: usize,
        width: usize,
    ) {
        if const { HALF < Self::SLOT || HALF >= S::BYTES } || HALF >= width {
            return;
        }
        let simd = self.simd;
        // The last register is paired with itself.
        let last = max(count * 2 * HALF / width, 1) - 1;
        for index in 0..=last / 2 {
            let first = registers[2 * index];
            let second = registers[min(2 * index + 1, last)];
            let (lower, upper) = simd.unzip_loose(first, second, HALF);
            registers[index] = simd.order_unzipped(R::join(simd, lower, upper), HALF);
        }
    }

    /// Stores the first `rows` slots as totals, and moves on.
    ///
    /// # Safety
    /// That many rows must be left, and a register must have that many slots.
    #[inline(always)]
    unsafe fn finish(&mut self, slots: S::Reg, rows: usize) {
        let source = (&raw const slots).cast::<u8>();
        // SAFETY: the register has a slot for each of these rows, and each row has a total.
        unsafe {
            if const { size_of::<R::Total>() == Self::SLOT } {
                source.copy_to_nonoverlapping(self.totals, rows * Self::SLOT);
            } else {
                for row in 0..rows {
                    let partial = match Self::SLOT {
                        4 => read::<u32>(source, row).cast::<R::Partial>(),
                        _ => read::<R::Partial>(source, row),
                    };
                    write(self.totals, row, partial.cast::<R::Total>());
                }
            }
            self.totals = self.totals.add(rows * size_of::<R::Total>());
        }
        self.tile = self.tile.skip_rows(rows);
    }
}

/// A register with every bit set but in its first `bytes` bytes.
#[inline(always)]
fn mask_after<S: Simd>(simd: S, bytes: usize) -> S::Reg {
    const WIDEST: usize = 64;
    const EDGE: &[u8] = [[0; WIDEST], [0xff; WIDEST]].as_flattened();
    let window = &EDGE[WIDEST - bytes..][..S::BYTES];
    // SAFETY: the window has a register's bytes.
    unsafe { simd.load(window.as_ptr()) }
}

const fn min(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
