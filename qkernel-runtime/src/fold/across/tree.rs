//! The last steps of a fold, from registers of partials to totals.
//!
//! Each step folds the upper half of every row onto its lower half, which is the order of a float
//! sum. Once a row fits a register, a step also puts the rows of two registers into one, so all the
//! steps together take about three instructions a row.

use super::unroll::{Registers, max, min};
use crate::fold::rule::Rule;
use crate::simd::Backend;

/// The bytes of a register that end up holding one row. Narrower shuffles are slow.
pub(super) const fn slot_bytes<R: Rule>() -> usize {
    max(size_of::<R::Partial>(), 4)
}

/// How many rows end up in one register.
pub(super) const fn slots<R: Rule, S: Backend>() -> usize {
    S::BYTES / slot_bytes::<R>()
}

/// [`Rule::join`], as a function of its own.
#[inline(always)]
pub(super) fn join<R: Rule, S: Backend>(simd: S, earlier: S::Reg, later: S::Reg) -> S::Reg {
    simd.vectorize(
        #[inline(always)]
        || R::join(simd, earlier, later),
    )
}

/// Folds a row of `BYTES` bytes of partials until it fits a register.
#[inline(always)]
pub(super) fn fold_to_register<R: Rule, S: Backend, const BYTES: usize>(
    simd: S,
    registers: &mut Registers<S>,
) -> S::Reg {
    halve_registers::<R, S, BYTES, 8>(simd, registers);
    halve_registers::<R, S, BYTES, 4>(simd, registers);
    halve_registers::<R, S, BYTES, 2>(simd, registers);
    halve_registers::<R, S, BYTES, 1>(simd, registers);
    registers[0]
}

/// The step of [`fold_to_register`] that leaves `HALF` registers, if it has one.
#[inline(always)]
fn halve_registers<R: Rule, S: Backend, const BYTES: usize, const HALF: usize>(
    simd: S,
    registers: &mut Registers<S>,
) {
    if const { HALF < BYTES / S::BYTES } {
        for index in 0..HALF {
            registers[index] = join::<R, S>(simd, registers[index], registers[index + HALF]);
        }
    }
}

/// Folds rows into a slot each. There are `ROWS` of them, or fewer if there are fewer slots. Each
/// has `BYTES` bytes, or a register if that is less.
#[inline(always)]
pub(super) fn fold_to_slots<R: Rule, S: Backend, const ROWS: usize, const BYTES: usize>(
    simd: S,
    registers: &mut Registers<S>,
) -> S::Reg {
    halve_rows::<R, S, ROWS, BYTES, 32>(simd, registers);
    halve_rows::<R, S, ROWS, BYTES, 16>(simd, registers);
    halve_rows::<R, S, ROWS, BYTES, 8>(simd, registers);
    halve_rows::<R, S, ROWS, BYTES, 4>(simd, registers);
    let mut slots = registers[0];
    if const { size_of::<R::Partial>() <= 2 } {
        slots = join::<R, S>(simd, slots, simd.shr_u32(slots, 16));
    }
    if const { size_of::<R::Partial>() == 1 } {
        slots = join::<R, S>(simd, slots, simd.shr_u32(slots, 8));
    }
    slots
}

/// The step of [`fold_to_slots`] that leaves `HALF` bytes of each row, if it has one.
#[inline(always)]
fn halve_rows<R: Rule, S: Backend, const ROWS: usize, const BYTES: usize, const HALF: usize>(
    simd: S,
    registers: &mut Registers<S>,
) {
    if const { HALF < slot_bytes::<R>() || HALF >= min(BYTES, S::BYTES) } {
        return;
    }
    let pairs = const { min(ROWS, slots::<R, S>()) * HALF / S::BYTES };
    if pairs == 0 {
        registers[0] = halve_pair::<R, S, HALF>(simd, registers[0], registers[0]);
    }
    for pair in 0..pairs {
        let first = registers[2 * pair];
        let second = registers[2 * pair + 1];
        registers[pair] = halve_pair::<R, S, HALF>(simd, first, second);
    }
}

/// Folds each row of two registers to `HALF` bytes, and puts them all in one.
#[inline(always)]
fn halve_pair<R: Rule, S: Backend, const HALF: usize>(
    simd: S,
    first: S::Reg,
    second: S::Reg,
) -> S::Reg {
    simd.vectorize(
        #[inline(always)]
        || {
            let (lower, upper) = simd.unzip_loose(first, second, HALF);
            simd.order_unzipped(R::join(simd, lower, upper), HALF)
        },
    )
}
