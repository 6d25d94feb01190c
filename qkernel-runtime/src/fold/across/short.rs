//! The loops for rows of up to 32 terms whose size is a power of two.

use super::rest::Rest;
use super::tree::{fold_to_register, fold_to_slots, join, slot_bytes, slots};
use super::unroll::{MAX_REGISTERS, max, min};
use crate::fold::number::Number;
use crate::fold::rule::{Rule, is_seldom_run};
use crate::fold::tile::PARTIALS;
use crate::simd::{Backend, CACHE_LINE};

/// How far ahead terms are prefetched. One stream of loads alone does not keep memory busy.
const PREFETCH_BYTES: usize = 4096;

/// Folds all but the last few rows, if their size has a loop here.
#[inline(always)]
pub(super) fn fold_most<R: Rule, S: Backend>(rest: &mut Rest<R, S>) {
    if const { R::IS_RARE || is_seldom_run::<S>() } {
        return;
    }
    match rest.row_bytes() {
        8 => fold_rows::<R, S, 8>(rest),
        16 => fold_rows::<R, S, 16>(rest),
        32 => fold_rows::<R, S, 32>(rest),
        64 => fold_rows::<R, S, 64>(rest),
        128 => fold_rows::<R, S, 128>(rest),
        _ => {}
    }
}

/// Folds rows of `BYTES` bytes, a register of totals at a time, while there are enough.
#[inline(always)]
fn fold_rows<R: Rule, S: Backend, const BYTES: usize>(rest: &mut Rest<R, S>) {
    if const { BYTES <= slot_bytes::<R>() || BYTES > PARTIALS * size_of::<R::Term>() } {
        return;
    }
    if BYTES < S::BYTES && !rest.tile().has_pitch(BYTES, R::HAS_FACTORS) {
        return;
    }
    let simd = rest.simd;
    let neutral = R::NEUTRAL.splat(simd);
    let rows = const { slots::<R, S>() };
    let rows_in_register = const { max(S::BYTES / BYTES, 1) };
    while rest.tile().rows >= rows {
        let mut registers = [neutral; MAX_REGISTERS];
        unroll!(for index in 0..min(BYTES, S::BYTES) / slot_bytes::<R>() => {
            // SAFETY: the `rows` rows are left, and are adjacent if they share a register.
            registers[index] = unsafe { register::<R, S, BYTES>(rest, index * rows_in_register) };
        });
        let mut totals = fold_to_slots::<R, S, MAX_REGISTERS, BYTES>(simd, &mut registers);
        if R::IS_ORDERED {
            // Partials that start at +0 differ only in that their sum is never -0.
            totals = join::<R, S>(simd, neutral, totals);
        }
        // SAFETY: the loop's condition leaves this many rows.
        unsafe { rest.finish(totals, rows) };
    }
}

/// The partials of a row of `BYTES` bytes, and of as many following rows as fit their register.
///
/// # Safety
/// Those rows must be left, and be adjacent.
#[inline(always)]
unsafe fn register<R: Rule, S: Backend, const BYTES: usize>(
    rest: &Rest<R, S>,
    row: usize,
) -> S::Reg {
    let simd = rest.simd;
    let count = const { max(BYTES / S::BYTES, 1) };
    simd.vectorize(
        #[inline(always)]
        || {
            // From the second-level cache, fetching ahead takes up to a quarter longer.
            if rest.tile().is_large {
                for line in 0..count * S::BYTES / CACHE_LINE {
                    let offset = PREFETCH_BYTES + line * CACHE_LINE;
                    simd.prefetch(rest.tile().terms.at(row, offset));
                }
            }
            let mut partials = R::NEUTRAL.splat(simd);
            let mut pieces = [partials; MAX_REGISTERS];
            for (index, piece) in pieces[..count].iter_mut().enumerate() {
                // SAFETY: the pieces make up the rows that the caller lends.
                *piece = unsafe { rest.partials(row, index * S::BYTES) };
                partials = join::<R, S>(simd, partials, *piece);
            }
            if const { R::IS_ORDERED } {
                fold_to_register::<R, S, BYTES>(simd, &mut pieces)
            } else {
                partials
            }
        },
    )
}
