//! Takes a slim loop's steps along one row.

use super::rules::step;
use super::step::{compute, write};
use crate::abi::kinds;
use crate::abi::parts;
use crate::abi::program::Program;
use crate::abi::step::{Mode, Step};
use crate::simd::Simd;

/// The last step takes `LAST_BYTES`, and the others `BYTES`. Those fetch the results so far `ahead`.
///
/// # Safety
/// Each link has a row of this `KIND` and mode where it `starts`, with so many `columns`. They are at
/// least a step, and the last step covers what whole ones leave.
#[inline(always)]
pub(super) unsafe fn run_row<
    S: Simd,
    P: Program,
    M: Mode,
    const BYTES: usize,
    const LAST_BYTES: usize,
    const KIND: u8,
>(
    at: &mut Step<'_, S, M>,
    starts: &[*mut u8],
    columns: usize,
    ahead: Option<isize>,
) {
    let last = columns - const { step(&P::INTERFACE, LAST_BYTES) };
    // SAFETY: the row is at least a whole step long. Each other step starts before the last, and
    // ends no later.
    unsafe {
        core::hint::assert_unchecked(LAST_BYTES == BYTES || last > 0);
        let repeated = load_repeated::<S, P, KIND>(at.simd, starts);
        let end = compute::<S, P, M, LAST_BYTES, KIND>(at, starts, repeated, last);
        let mut column = 0;
        while column < last {
            let values = compute::<S, P, M, BYTES, KIND>(at, starts, repeated, column);
            let target = write::<S, P, BYTES>(starts, column, values);
            if let Some(ahead) = ahead {
                at.simd.prefetch(target.wrapping_offset(ahead));
            }
            // Keeps the loop from being unrolled, which short rows would notice.
            core::hint::black_box(());
            column += const { step(&P::INTERFACE, BYTES) };
        }
        write::<S, P, LAST_BYTES>(starts, last, end);
    }
}

/// It would lose by fetching the results ahead.
///
/// # Safety
/// Each link has a row of adjacent values where it `starts`, whose `columns` are whole pairs of steps.
#[inline(always)]
pub(super) unsafe fn run_in_pairs<S: Simd, P: Program, M: Mode, const BYTES: usize>(
    at: &mut Step<'_, S, M>,
    starts: &[*mut u8],
    columns: usize,
) {
    let step = const { step(&P::INTERFACE, BYTES) };
    let unused = at.simd.splat_32(0);
    let mut column = 0;
    loop {
        // SAFETY: a pair of steps follows the column.
        unsafe {
            let first = compute::<S, P, M, BYTES, { kinds::CACHED }>(at, starts, unused, column);
            let second =
                compute::<S, P, M, BYTES, { kinds::CACHED }>(at, starts, unused, column + step);
            write::<S, P, BYTES>(starts, column, first);
            write::<S, P, BYTES>(starts, column + step, second);
        }
        core::hint::black_box(());
        column += 2 * step;
        if column >= columns {
            return;
        }
    }
}

/// Copies of the row's value of the input that repeats, if one does.
///
/// # Safety
/// Each input has a value where its row `starts`.
#[inline(always)]
unsafe fn load_repeated<S: Simd, P: Program, const KIND: u8>(
    simd: S,
    starts: &[*mut u8],
) -> S::Reg {
    if const { !kinds::may_repeat(KIND) } {
        return simd.splat_32(0);
    }
    let link = const { kinds::repeats(KIND, 1) as usize };
    // SAFETY: the input has a value of so many bytes.
    unsafe { parts::splat_of(simd, starts[link], P::INTERFACE.plain_input_bytes(link)) }
}
