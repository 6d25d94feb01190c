//! The loops for rows of any length.
//!
//! Two additions a cycle, with a latency of four, need eight independent registers. The partials of
//! a float sum may fill fewer, so rows are taken side by side. They then share the last steps too.

use super::rest::Rest;
use super::tree::{fold_to_register, fold_to_slots, join, slots};
use super::unroll::{MAX_REGISTERS, Registers};
use crate::fold::number::Number;
use crate::fold::rule::{Rule, is_seldom_run, load_tail};
use crate::fold::tile::PARTIALS;
use crate::simd::{Backend, FIRST_LEVEL_BYTES, WIDEST};

/// The second-level cache gives one stream of loads a tenth more than four. Rows this long have
/// little to share besides.
const LONG_ROW_BYTES: usize = 4 << 10;

/// Folds all the rows that are left.
#[inline(always)]
pub(super) fn fold_all<R: Rule, S: Backend>(rest: &mut Rest<R, S>) {
    // The strides of a float sum are its partials. Others are free, but must be literals.
    if const { R::IS_ORDERED && size_of::<R::Term>() == 4 } {
        fold_with_strides::<R, S, { PARTIALS * 4 }, { PARTIALS * 4 }>(rest);
    } else if const { R::IS_ORDERED } {
        fold_with_strides::<R, S, { PARTIALS * 8 }, { PARTIALS * 8 }>(rest);
    } else if const { S::BYTES == 64 } {
        fold_with_strides::<R, S, 128, 256>(rest);
    } else if const { S::BYTES == 32 && R::HAS_DOUBTS } {
        fold_with_strides::<R, S, 64, 256>(rest);
    } else if const { S::BYTES == 32 } {
        fold_with_strides::<R, S, 64, 128>(rest);
    } else {
        fold_with_strides::<R, S, 64, 64>(rest);
    }
}

/// Folds rows side by side in strides of `SHARED` bytes, then the others in strides of `ALONE`.
#[inline(always)]
fn fold_with_strides<R: Rule, S: Backend, const SHARED: usize, const ALONE: usize>(
    rest: &mut Rest<R, S>,
) {
    let row_bytes = rest.row_bytes();
    let waits_for_loads = row_bytes >= LONG_ROW_BYTES
        && rest.tile().rows * row_bytes > FIRST_LEVEL_BYTES
        && !rest.tile().gains_by_streams();
    if const { !R::IS_RARE && !is_seldom_run::<S>() } && !waits_for_loads {
        // From memory, eight streams come a twentieth faster than four.
        if const { R::IS_ORDERED && SHARED <= 2 * S::BYTES && slots::<R, S>() >= 8 }
            && rest.tile().gains_by_streams()
        {
            fold_rows::<R, S, 8, SHARED>(rest);
        }
        if const { SHARED <= 2 * S::BYTES && slots::<R, S>() >= 4 } {
            fold_rows::<R, S, 4, SHARED>(rest);
        } else if const { SHARED <= 4 * S::BYTES && slots::<R, S>() >= 2 } {
            fold_rows::<R, S, 2, SHARED>(rest);
        }
    }
    fold_rows::<R, S, 1, ALONE>(rest);
}

/// Folds `ROWS` rows at a time while there are enough, each into `STRIDE` bytes of partials.
#[inline(always)]
fn fold_rows<R: Rule, S: Backend, const ROWS: usize, const STRIDE: usize>(rest: &mut Rest<R, S>) {
    let simd = rest.simd;
    let strides_end = rest.row_bytes() / STRIDE * STRIDE;
    let neutral = R::NEUTRAL.splat(simd);
    while rest.tile().rows >= ROWS {
        let mut partials = [[neutral; MAX_REGISTERS]; ROWS];
        let mut offset = 0;
        while offset < strides_end {
            for index in 0..STRIDE / S::BYTES {
                // SAFETY: a whole stride is left in each of these rows.
                let later = unsafe { whole::<R, S, ROWS>(rest, offset + index * S::BYTES) };
                join_each::<R, S, ROWS>(simd, &mut partials, index, later);
            }
            offset += STRIDE;
        }
        if strides_end < rest.row_bytes() {
            // SAFETY: the loop's condition leaves these rows.
            unsafe { fold_ends::<R, S, ROWS, STRIDE>(rest, &mut partials) };
        }
        let mut registers = [neutral; MAX_REGISTERS];
        for row in 0..ROWS {
            registers[row] = fold_to_register::<R, S, STRIDE>(simd, &mut partials[row]);
        }
        let totals = fold_to_slots::<R, S, ROWS, STRIDE>(simd, &mut registers);
        // SAFETY: the loop's condition leaves this many rows.
        unsafe { rest.finish(totals, ROWS) };
    }
}

/// Folds what follows the last whole stride of each of the first rows into its partials.
///
/// # Safety
/// Those rows must be left.
#[inline(always)]
unsafe fn fold_ends<R: Rule, S: Backend, const ROWS: usize, const STRIDE: usize>(
    rest: &Rest<R, S>,
    partials: &mut [Registers<S>; ROWS],
) {
    let simd = rest.simd;
    let start = rest.row_bytes() / STRIDE * STRIDE;
    let count = rest.row_bytes() % STRIDE / S::BYTES;
    // SAFETY: the caller lends the rows, which have `count` whole registers from `start`.
    unsafe {
        let tails = tails::<R, S, ROWS>(rest);
        if const { !R::IS_ORDERED } {
            for index in 0..count {
                let later = whole::<R, S, ROWS>(rest, start + index * S::BYTES);
                join_each::<R, S, ROWS>(simd, partials, 0, later);
            }
            return join_each::<R, S, ROWS>(simd, partials, 1, tails);
        }
        unroll!(for index in 0..STRIDE / S::BYTES => {
            if index == count {
                return join_each::<R, S, ROWS>(simd, partials, index, tails);
            }
            let later = whole::<R, S, ROWS>(rest, start + index * S::BYTES);
            join_each::<R, S, ROWS>(simd, partials, index, later);
        });
    }
}

/// Folds a register for each row into its partials at `index`.
#[inline(always)]
fn join_each<R: Rule, S: Backend, const ROWS: usize>(
    simd: S,
    partials: &mut [Registers<S>; ROWS],
    index: usize,
    later: [S::Reg; ROWS],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for row in 0..ROWS {
                partials[row][index] = join::<R, S>(simd, partials[row][index], later[row]);
            }
        },
    );
}

/// The partials of the register at `offset` in each of the first rows.
///
/// # Safety
/// Those registers must be readable.
#[inline(always)]
unsafe fn whole<R: Rule, S: Backend, const ROWS: usize>(
    rest: &Rest<R, S>,
    offset: usize,
) -> [S::Reg; ROWS] {
    rest.simd.vectorize(
        #[inline(always)]
        || {
            let mut registers = [rest.simd.splat_32(0); ROWS];
            for (row, register) in registers.iter_mut().enumerate() {
                // SAFETY: the caller lends this register of each row.
                *register = unsafe { rest.partials(row, offset) };
            }
            registers
        },
    )
}

/// The partials of what follows the last whole register in each of the first rows.
///
/// # Safety
/// Those rows must be left.
#[inline(always)]
unsafe fn tails<R: Rule, S: Backend, const ROWS: usize>(rest: &Rest<R, S>) -> [S::Reg; ROWS] {
    let simd = rest.simd;
    let bytes = rest.row_bytes() % S::BYTES;
    let start = rest.row_bytes() - bytes;
    let padding = simd.and(R::NEUTRAL.splat(simd), mask_after(simd, bytes));
    let mut tails = [padding; ROWS];
    if bytes > 0 {
        for (row, tail) in tails.iter_mut().enumerate() {
            // SAFETY: these are the row's last terms, which fill less than a register.
            let (terms, factors) =
                unsafe { load_tail::<R, S>(simd, rest.tile(), row, start, bytes) };
            *tail = simd.or(R::condense(simd, terms, factors), padding);
        }
    }
    tails
}

/// A register with every bit set but in its first `bytes` bytes.
#[inline(always)]
fn mask_after<S: Backend>(simd: S, bytes: usize) -> S::Reg {
    const EDGE: &[u8] = [[0; WIDEST], [0xff; WIDEST]].as_flattened();
    let window = &EDGE[WIDEST - bytes..][..S::BYTES];
    // SAFETY: the window has a register's bytes.
    unsafe { simd.load(window.as_ptr()) }
}
