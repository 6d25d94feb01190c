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
use crate::simd::{Lanes, Simd, VectorTask, dispatch};

/// The most registers in one array here: the 32 partials of an `f64` sum, in 128 bits each.
const MAX_REGISTERS: usize = 16;

type Registers<S> = [<S as Lanes>::Reg; MAX_REGISTERS];

/// Repeats a statement for each index below a constant of at most `MAX_REGISTERS`.
///
/// An array stays in registers only if all its indices are constants, and the optimiser does not
/// reliably unroll nested loops.
macro_rules! unroll {
    (for $index:ident in 0..$count:expr => $body:expr) => {
        unroll!($index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident, $count:expr, $body:expr, $($value:literal)*) => {{$(
        #[allow(unconditional_panic, reason = "an index out of range is never reached")]
        if const { $value < $count } {
            let $index: usize = $value;
            $body;
        }
    )*}};
}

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
        rest.fold_any_long_rows();
        // SAFETY: every row's total has just been written.
        R::HAS_DOUBTS && unsafe { plain::has_doubt::<R>(self.totals, self.tile.rows) }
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
        if const { BYTES <= Self::SLOT || BYTES > PARTIALS * size_of::<R::Term>() } {
            return;
        }
        let is_adjacent = self.tile.terms.pitch == BYTES as isize
            && (!R::HAS_FACTORS || self.tile.factors.pitch == BYTES as isize);
        if !is_adjacent {
            return;
        }
        let neutral = R::NEUTRAL.splat(self.simd);
        while self.tile.rows >= Self::SLOTS {
            let mut registers = [neutral; MAX_REGISTERS];
            unroll!(for index in 0..min(BYTES, S::BYTES) / Self::SLOT => {
                // SAFETY: these registers hold `SLOTS` rows, which are left and adjacent.
                registers[index] = unsafe { self.short_rows::<BYTES>(index) };
            });
            let mut slots = self.transpose::<MAX_REGISTERS, BYTES>(&mut registers);
            if R::IS_ORDERED {
                // Partials that start at +0 differ only in that their sum is never -0.
                slots = R::join(self.simd, neutral, slots);
            }
            // SAFETY: the loop's condition leaves this many rows.
            unsafe { self.finish(slots, Self::SLOTS) };
        }
    }

    /// One of the registers of partials that adjacent rows of `BYTES` bytes give. Each holds one
    /// row, or as many as fit.
    ///
    /// # Safety
    /// The rows up to that register's must be left, and be adjacent.
    #[inline(always)]
    unsafe fn short_rows<const BYTES: usize>(&self, index: usize) -> S::Reg {
        let start = index * const { max(BYTES, S::BYTES) };
        let neutral = R::NEUTRAL.splat(self.simd);
        let mut pieces = [neutral; MAX_REGISTERS];
        unroll!(for piece in 0..max(BYTES / S::BYTES, 1) => {
            // SAFETY: the pieces make up this register's rows, which follow the first row.
            pieces[piece] = unsafe { self.partials(0, start + piece * S::BYTES) };
        });
        if const { R::IS_ORDERED } {
            return self.join_halves::<BYTES>(&mut pieces);
        }
        let mut partials = neutral;
        unroll!(for piece in 0..max(BYTES / S::BYTES, 1) => {
            partials = R::join(self.simd, partials, pieces[piece]);
        });
        partials
    }

    /// Folds all the rows that are left.
    ///
    /// Two additions a cycle, with a latency of four, need eight independent registers. The
    /// partials of a float sum may fill fewer, so rows are taken side by side. They then share the
    /// last steps too.
    #[inline(always)]
    fn fold_any_long_rows(&mut self) {
        if const { R::IS_ORDERED && size_of::<R::Partial>() == 4 } {
            self.fold_long_rows_in::<{ PARTIALS * 4 }>();
        } else if const { R::IS_ORDERED } {
            self.fold_long_rows_in::<{ PARTIALS * 8 }>();
        } else if const { S::BYTES <= 32 } {
            self.fold_long_rows_in::<64>();
        } else {
            self.fold_long_rows_in::<128>();
        }
    }

    /// Folds all the rows that are left, with `STRIDE` bytes of partials for each.
    #[inline(always)]
    fn fold_long_rows_in<const STRIDE: usize>(&mut self) {
        if const { !R::IS_RARE && STRIDE == 2 * S::BYTES && Self::SLOTS >= 4 } {
            self.fold_long_rows::<4, STRIDE>();
        } else if const { !R::IS_RARE && STRIDE <= 4 * S::BYTES && Self::SLOTS >= 2 } {
            self.fold_long_rows::<2, STRIDE>();
        }
        self.fold_long_rows::<1, STRIDE>();
    }

    /// Folds `ROWS` rows at a time, each in steps of `STRIDE` bytes, while there are enough.
    #[inline(always)]
    fn fold_long_rows<const ROWS: usize, const STRIDE: usize>(&mut self) {
        let bytes = self.tile.columns * size_of::<R::Term>();
        let steps_end = bytes - bytes % STRIDE;
        let neutral = R::NEUTRAL.splat(self.simd);
        while self.tile.rows >= ROWS {
            let mut partials = [[neutral; MAX_REGISTERS]; ROWS];
            let mut offset = 0;
            while offset < steps_end {
                unroll!(for index in 0..STRIDE / S::BYTES => {
                    // SAFETY: a whole stride is left in each of these rows.
                    unsafe { self.accumulate(&mut partials, index, offset) };
                });
                offset += STRIDE;
            }
            if steps_end < bytes {
                // SAFETY: the loop's condition leaves these rows.
                let tails = unsafe { self.tails::<ROWS>() };
                let whole = (bytes - steps_end) / S::BYTES;
                'rest: {
                    unroll!(for index in 0..STRIDE / S::BYTES => {
                        if index == whole || index + 1 == STRIDE / S::BYTES {
                            self.join_each(&mut partials, index, tails);
                            break 'rest;
                        }
                        // SAFETY: `index` is below the count of whole registers that are left.
                        unsafe { self.accumulate(&mut partials, index, steps_end) };
                    });
                }
            }
            let mut registers = [neutral; MAX_REGISTERS];
            unroll!(for row in 0..ROWS => {
                registers[row] = self.join_halves::<STRIDE>(&mut partials[row]);
            });
            let slots = self.transpose::<ROWS, STRIDE>(&mut registers);
            // SAFETY: the loop's condition leaves this many rows.
            unsafe { self.finish(slots, ROWS) };
        }
    }

    /// Folds register `index` from `start` in each of the first rows into its partials at `index`.
    ///
    /// # Safety
    /// Those registers must be readable.
    #[inline(always)]
    unsafe fn accumulate<const ROWS: usize>(
        &self,
        partials: &mut [Registers<S>; ROWS],
        index: usize,
        start: usize,
    ) {
        unroll!(for row in 0..ROWS => {
            // SAFETY: the caller lends this register of each row.
            let later = unsafe { self.partials(row, start + index * S::BYTES) };
            partials[row][index] = R::join(self.simd, partials[row][index], later);
        });
    }

    /// Folds a register for each row into its partials at `index`.
    #[inline(always)]
    fn join_each<const ROWS: usize>(
        &self,
        partials: &mut [Registers<S>; ROWS],
        index: usize,
        later: [S::Reg; ROWS],
    ) {
        unroll!(for row in 0..ROWS => {
            partials[row][index] = R::join(self.simd, partials[row][index], later[row]);
        });
    }

    /// The partials of what follows the last whole register in each of the first rows.
    ///
    /// # Safety
    /// Those rows must be left.
    #[inline(always)]
    unsafe fn tails<const ROWS: usize>(&self) -> [S::Reg; ROWS] {
        let simd = self.simd;
        let row_bytes = self.tile.columns * size_of::<R::Term>();
        let bytes = row_bytes % S::BYTES;
        let start = row_bytes - bytes;
        let padding = simd.and(R::NEUTRAL.splat(simd), mask_after(simd, bytes));
        let mut tails = [padding; ROWS];
        if bytes > 0 {
            unroll!(for row in 0..ROWS => {
                // SAFETY: these are the row's last terms, which fill less than a register.
                let (terms, factors) = unsafe { load_tail::<R, S>(simd, &self.tile, row, start, bytes) };
                tails[row] = simd.or(R::condense(simd, terms, factors), padding);
            });
        }
        tails
    }

    /// The partials of the register at `offset` in a row.
    ///
    /// # Safety
    /// That register must be readable.
    #[inline(always)]
    unsafe fn partials(&self, row: usize, offset: usize) -> S::Reg {
        // SAFETY: the caller lends one register's bytes.
        let (terms, factors) = unsafe { load::<R, S>(self.simd, &self.tile, row, offset) };
        R::condense(self.simd, terms, factors)
    }

    /// Folds the upper half of `BYTES` bytes onto the lower half, until one register is left.
    #[inline(always)]
    fn join_halves<const BYTES: usize>(&self, registers: &mut Registers<S>) -> S::Reg {
        self.join_half::<BYTES, 8>(registers);
        self.join_half::<BYTES, 4>(registers);
        self.join_half::<BYTES, 2>(registers);
        self.join_half::<BYTES, 1>(registers);
        registers[0]
    }

    /// The step of [`join_halves`](Self::join_halves) that leaves `HALF` registers, if it has one.
    #[inline(always)]
    fn join_half<const BYTES: usize, const HALF: usize>(&self, registers: &mut Registers<S>) {
        if const { HALF < BYTES / S::BYTES } {
            unroll!(for index in 0..HALF => {
                registers[index] = R::join(self.simd, registers[index], registers[index + HALF]);
            });
        }
    }

    /// Folds rows into a slot each. There are `ROWS` or `SLOTS` of them, whichever is less, and each
    /// has `BYTES` bytes or a register, whichever is less.
    #[inline(always)]
    fn transpose<const ROWS: usize, const BYTES: usize>(
        &self,
        registers: &mut Registers<S>,
    ) -> S::Reg {
        self.halve_rows::<ROWS, BYTES, 32>(registers);
        self.halve_rows::<ROWS, BYTES, 16>(registers);
        self.halve_rows::<ROWS, BYTES, 8>(registers);
        self.halve_rows::<ROWS, BYTES, 4>(registers);
        let mut slots = registers[0];
        if const { size_of::<R::Partial>() <= 2 } {
            slots = R::join(self.simd, slots, self.simd.shr_u32(slots, 16));
        }
        if const { size_of::<R::Partial>() == 1 } {
            slots = R::join(self.simd, slots, self.simd.shr_u32(slots, 8));
        }
        slots
    }

    /// The step of [`transpose`](Self::transpose) that leaves `HALF` bytes of a row, if it has one.
    #[inline(always)]
    fn halve_rows<const ROWS: usize, const BYTES: usize, const HALF: usize>(
        &self,
        registers: &mut Registers<S>,
    ) {
        if const { HALF < Self::SLOT || HALF >= min(BYTES, S::BYTES) } {
            return;
        }
        if const { min(ROWS, Self::SLOTS) * HALF < S::BYTES } {
            registers[0] = self.halve_pair(registers[0], registers[0], HALF);
        }
        unroll!(for index in 0..min(ROWS, Self::SLOTS) * HALF / S::BYTES => {
            registers[index] = self.halve_pair(registers[2 * index], registers[2 * index + 1], HALF);
        });
    }

    /// Folds each row of two registers to `half` its bytes, and puts them all in one.
    #[inline(always)]
    fn halve_pair(&self, first: S::Reg, second: S::Reg, half: usize) -> S::Reg {
        let (lower, upper) = self.simd.unzip_loose(first, second, half);
        self.simd
            .order_unzipped(R::join(self.simd, lower, upper), half)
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
            if const { R::IS_PARTIAL_A_TOTAL && size_of::<R::Total>() == Self::SLOT } {
                source.copy_to_nonoverlapping(self.totals, rows * Self::SLOT);
            } else {
                for row in 0..rows {
                    let partial = match Self::SLOT {
                        4 => read::<u32>(source, row).cast(),
                        _ => read(source, row),
                    };
                    write(self.totals, row, R::total(partial));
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
