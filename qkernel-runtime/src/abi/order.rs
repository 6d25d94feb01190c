//! The order in which a loop takes the steps of a long row.
//!
//! A loop knows only layers, rows and columns, so each order is a way to see a row as those.

use super::frame::{MAX_STEP, Strip};

/// So many places of each operand are taken in turn when they are woven.
pub(crate) const STRANDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Forward,
    /// From last to first, in steps of so many columns, which divide the row.
    Backward(usize),
    /// The columns are the first of [`STRANDS`] stretches of a row, which start so many apart. They
    /// take turns of [`MAX_STEP`] columns, which divides them.
    Woven(usize),
}

impl Order {
    /// Turns strips of so many `rows` and `columns`, and returns their layers, rows and columns. To
    /// be woven they must have one row.
    #[inline(always)]
    pub(crate) fn arrange(self, strips: &mut [Strip], rows: usize, columns: usize) -> [usize; 3] {
        match self {
            Self::Forward => [1, rows, columns],
            Self::Backward(step) => {
                reverse_steps(strips, columns, step);
                [rows, columns / step, step]
            }
            Self::Woven(apart) => {
                weave(strips, apart);
                [columns / MAX_STEP, STRANDS, MAX_STEP]
            }
        }
    }
}

/// Makes each row of so many `columns` a layer, whose rows are its steps from last to first.
#[inline(never)]
fn reverse_steps(strips: &mut [Strip], columns: usize, step: usize) {
    for strip in strips {
        let row_bytes = strip.column.unsigned_abs().wrapping_mul(columns);
        let fetches_along_row = strip.ahead.unsigned_abs() < row_bytes;
        *strip = Strip {
            row: strip.column.wrapping_mul(-(step as isize)),
            layer: strip.row,
            ahead: if fetches_along_row {
                -strip.ahead
            } else {
                strip.ahead
            },
            ..strip.at(0, columns - step)
        };
    }
}

/// Makes each turn a layer, with a row for each strand. Those are so many columns `apart`.
#[inline(never)]
fn weave(strips: &mut [Strip], apart: usize) {
    for strip in strips {
        strip.row = strip.column.wrapping_mul(apart as isize);
        strip.layer = strip.column.wrapping_mul(MAX_STEP as isize);
    }
}
