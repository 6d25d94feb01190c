//! One step of a slim loop.

use super::rules::{MOST_LINKS, param_bytes, step, tensor_bytes};
use crate::abi::kinds;
use crate::abi::parts::{self, MOST_PARTS};
use crate::abi::program::Program;
use crate::abi::step::{Mode, Step};
use crate::simd::{BLOCK, Simd, WIDEST, WORD};

/// The kind of frame in which an input runs backwards. Only slim loops have a copy for it.
pub(super) const MIRRORED: u8 = u8::MAX;

/// The results of the step of so many `BYTES` at `column`, in the low end of a register.
///
/// # Safety
/// Each input has a step of values from that column on, given where its row `starts`, except one
/// that the `KIND` takes as `repeated`. So has each param if they vary, if only of copies.
#[inline(always)]
pub(super) unsafe fn compute<S: Simd, P: Program, M: Mode, const BYTES: usize, const KIND: u8>(
    at: &mut Step<'_, S, M>,
    starts: &[*mut u8],
    repeated: S::Reg,
    column: usize,
) -> S::Reg {
    let simd = at.simd;
    let zeros = parts::same::<S, MOST_PARTS>(simd.splat_32(0));
    let mut copies: [_; MOST_LINKS] = [zeros, zeros, zeros, zeros];
    let copies: *mut [S::Reg; MOST_PARTS] = copies.as_mut_ptr();
    let step = const { step(&P::INTERFACE, BYTES) };
    macro_rules! copy {
        ($($link:literal)*) => {$(
            let copy: *mut u8 = copies.wrapping_add($link).cast();
            if const { tensor_bytes(&P::INTERFACE, $link) > 0 } {
                at.starts[$link] = copy;
            }
            // SAFETY: the link has these values. They fit a register, and fill the step if mirrored.
            unsafe {
                if const { kinds::repeats(KIND, $link) } {
                    simd.store(copy, repeated);
                } else if const { P::INTERFACE.plain_input_bytes($link) > 0 } {
                    let bytes = const { P::INTERFACE.plain_input_bytes($link) };
                    if const { KIND == MIRRORED } {
                        let (row, distance) = (starts[$link], at.strips[$link].column);
                        simd.store(copy, load_in_order(simd, row, distance, bytes, column));
                    } else {
                        let values = starts[$link].wrapping_add(column.wrapping_mul(bytes));
                        copy.copy_from_nonoverlapping(values, step * bytes);
                    }
                } else if const { M::VARYING && param_bytes(&P::INTERFACE, $link) > 0 } {
                    let bytes = const { param_bytes(&P::INTERFACE, $link) };
                    let along = at.strips[$link].column.wrapping_mul(column as isize);
                    copy.copy_from_nonoverlapping(starts[$link].wrapping_offset(along), step * bytes);
                    at.starts[$link] = copy;
                }
            }
        )*};
    }
    copy!(0 1 2 3);
    P::step(simd, at);
    // SAFETY: there is a copy for each link.
    unsafe { (*copies.add(const { P::INTERFACE.first_store }))[0] }
}

/// A register of values of `bytes` from a `column` on, in a `row` whose columns are a `distance` of
/// one value apart either way.
///
/// # Safety
/// The row has those values.
#[inline(always)]
unsafe fn load_in_order<S: Simd>(
    simd: S,
    row: *const u8,
    distance: isize,
    bytes: usize,
    column: usize,
) -> S::Reg {
    const PLACES: [u8; WIDEST] = {
        let mut places = [0; WIDEST];
        let mut byte = 0;
        while byte < WIDEST {
            places[byte] = byte as u8;
            byte += 1;
        }
        places
    };
    // Flipping the bits of a value's place reverses the values.
    let place_of_first = if distance < 0 { S::BYTES - bytes } else { 0 };
    let sources = simd.xor(simd.constant(&PLACES), simd.splat_8(place_of_first as u8));
    let first = row.wrapping_offset(distance.wrapping_mul(column as isize));
    // SAFETY: the register is those values.
    let values = unsafe { simd.load(first.wrapping_sub(place_of_first)) };
    let values = simd.permute_words(values, sources);
    if bytes >= WORD {
        return values;
    }
    let within_word = simd.splat_8((place_of_first % WORD) as u8);
    let within_block = simd.and(simd.constant(&PLACES), simd.splat_8(BLOCK as u8 - 1));
    simd.permute_bytes(values, simd.xor(within_block, within_word))
}

/// Stores the results of the step of so many `BYTES` at `column`, and returns where.
///
/// # Safety
/// The output has room for a step from that column on, given where its row `starts`.
#[inline(always)]
pub(super) unsafe fn write<S: Simd, P: Program, const BYTES: usize>(
    starts: &[*mut u8],
    column: usize,
    results: S::Reg,
) -> *mut u8 {
    let step = const { step(&P::INTERFACE, BYTES) };
    let bytes = const { tensor_bytes(&P::INTERFACE, P::INTERFACE.first_store) };
    let row = starts[const { P::INTERFACE.first_store }];
    let target = row.wrapping_add(column.wrapping_mul(bytes));
    // SAFETY: there is room for them, and they fit a register.
    unsafe { target.copy_from_nonoverlapping((&raw const results).cast(), step * bytes) };
    target
}
