//! Loops that are unrolled in the source.
//!
//! An array stays in registers only if all its indices are constants, and the optimiser does not
//! reliably unroll nested loops.

use crate::simd::Lanes;

/// The most registers in one array: the 32 partials of an `f64` sum, in 128 bits each.
pub(super) const MAX_REGISTERS: usize = 16;

/// An array of which only the first few registers may be used.
pub(super) type Registers<S> = [<S as Lanes>::Reg; MAX_REGISTERS];

/// Repeats a block for each index below a constant of at most [`MAX_REGISTERS`].
macro_rules! unroll {
    (for $index:ident in 0..$count:expr => $body:block) => {
        unroll!($index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident, $count:expr, $body:block, $($value:literal)*) => {$(
        #[allow(unconditional_panic, reason = "an index out of range is never reached")]
        if const { $value < $count } {
            let $index: usize = $value;
            $body
        }
    )*};
}

/// The smaller operand, in a constant.
pub(super) const fn min(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// The larger operand, in a constant.
pub(super) const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
