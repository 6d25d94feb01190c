//! Sums each column of a tile that has at most one float for each partial.
//!
//! The order of such a sum is only the halving of the partials. Eight rows that are equally far
//! apart make one branch of that tree, and are added in registers. Rows that are missing are zeros,
//! as their partials would be.

use core::marker::PhantomData;

use super::merge::merge;
use super::rule::Rule;
use super::tile::{BUFFER_BYTES, Buffer, PARTIALS, Terms, Tile, read, write};
use crate::isa::Isa;
use crate::simd::{Simd, VectorTask, dispatch};

const BRANCH: usize = 8;

static ZEROS: [u8; BUFFER_BYTES] = [0; BUFFER_BYTES];

/// Sets a total to the sum of each column.
///
/// # Safety
/// The tile must be readable, with at most [`PARTIALS`] rows, and `totals` valid for writing one for
/// each column. The rule's terms, partials and totals have one type.
pub(super) unsafe fn sum_columns<R: Rule>(isa: Isa, tile: &Tile, totals: *mut u8) {
    debug_assert!(tile.rows <= PARTIALS);
    let branches = tile.rows.div_ceil(BRANCH).next_power_of_two();
    let capacity = BUFFER_BYTES / size_of::<R::Total>();
    let mut buffer = Buffer::new();
    for left in (0..tile.columns).step_by(capacity) {
        let block = tile.skip_columns::<R::Term>(left);
        let columns = block.columns.min(capacity);
        let totals = totals.wrapping_add(left * size_of::<R::Total>());
        // Of four branches, the even ones are added, and the odd ones, and then the two sums.
        let halves = [
            totals,
            if branches > 2 {
                buffer.as_mut_ptr()
            } else {
                totals
            },
        ];
        // SAFETY: the block has these columns, as do the zeros, and both halves have room for them.
        unsafe {
            for first in 0..branches {
                let sums = halves[first % 2];
                let rows = |terms: Terms| {
                    core::array::from_fn(|index| match first + index * branches {
                        row if row < tile.rows => terms.at(row, 0),
                        _ => ZEROS.as_ptr(),
                    })
                };
                let is_started = first >= branches.div_ceil(2);
                let branch = Branch::<R> {
                    terms: rows(block.terms),
                    factors: rows(if R::HAS_FACTORS {
                        block.factors
                    } else {
                        block.terms
                    }),
                    earlier: if is_started { sums } else { ZEROS.as_ptr() },
                    sums,
                    columns,
                    rule: PhantomData,
                };
                dispatch(isa, branch);
            }
            if branches > 2 {
                merge::<R::Exact>(isa, totals, halves[1], columns);
            }
        }
    }
}

/// Adds eight rows to the `earlier` sums. Every pointer is valid for `columns` values. A sum that
/// starts at +0 differs from one whose partials do only in the sign of a zero on the way.
struct Branch<R> {
    terms: [*const u8; BRANCH],
    factors: [*const u8; BRANCH],
    earlier: *const u8,
    sums: *mut u8,
    columns: usize,
    rule: PhantomData<R>,
}

/// `earlier` plus the halving of eight values.
#[inline(always)]
fn halve<T>(earlier: T, value: impl Fn(usize) -> T, add: impl Fn(T, T) -> T) -> T {
    let even = add(add(value(0), value(4)), add(value(2), value(6)));
    let odd = add(add(value(1), value(5)), add(value(3), value(7)));
    add(earlier, add(even, odd))
}

impl<R: Rule> Branch<R> {
    #[inline(never)]
    fn finish(&self, first: usize) {
        for column in first..self.columns {
            // SAFETY: every pointer has this column.
            unsafe {
                let term = |row: usize| read(self.terms[row], column);
                let value = |row: usize| R::value(term(row), read(self.factors[row], column));
                write(
                    self.sums,
                    column,
                    halve(read(self.earlier, column), value, R::combine),
                );
            }
        }
    }
}

impl<R: Rule> VectorTask for Branch<R> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self {
            terms,
            factors,
            earlier,
            sums,
            ..
        } = self;
        let lanes = S::BYTES / size_of::<R::Term>();
        let registers = self.columns / lanes;
        for offset in (0..registers).map(|register| register * S::BYTES) {
            // SAFETY: every pointer has a register from this offset.
            unsafe {
                let sum = halve(
                    simd.load(earlier.add(offset)),
                    #[inline(always)]
                    |row| {
                        let term = simd.load(terms[row].add(offset));
                        let factor = match R::HAS_FACTORS {
                            true => simd.load(factors[row].add(offset)),
                            false => term,
                        };
                        R::condense(simd, term, factor)
                    },
                    #[inline(always)]
                    |earlier, later| R::join(simd, earlier, later),
                );
                simd.store(sums.add(offset), sum);
            }
        }
        if registers * lanes < self.columns {
            self.finish(registers * lanes);
        }
    }

    fn run_scalar(self) {
        self.finish(0);
    }
}
