//! The folds in plain Rust: the reference, and all there is for lanes of 128 bits.

use super::rule::{Rule, value_at};
use super::tile::{PARTIALS, Tile, read, write};

/// Sets `count` values to `value`.
///
/// # Safety
/// `values` must be valid for writing that many.
pub(super) unsafe fn fill<T: Copy>(values: *mut u8, count: usize, value: T) {
    for index in 0..count {
        // SAFETY: `index` is below the count that the caller lends.
        unsafe { write(values, index, value) };
    }
}

/// Sets `count` totals to the identity.
///
/// # Safety
/// `totals` must be valid for writing that many.
pub(super) unsafe fn start<R: Rule>(totals: *mut u8, count: usize) {
    // SAFETY: the caller lends `count` totals.
    unsafe { fill(totals, count, R::IDENTITY) }
}

/// Sets a total to the fold of each row.
///
/// # Safety
/// The tile must be readable, and `totals` valid for writing one total for each row.
#[inline(never)]
pub(super) unsafe fn across<R: Rule>(tile: &Tile, totals: *mut u8) {
    for row in 0..tile.rows {
        // SAFETY: the tile has this row and these columns, and there is a total for the row.
        unsafe {
            let values = (0..tile.columns).map(|column| value_at::<R>(tile, row, column));
            let total = if R::IS_ORDERED {
                sum_of_run::<R>(values)
            } else {
                values.fold(R::IDENTITY, R::combine)
            };
            write(totals, row, total);
        }
    }
}

/// Adds position `i` to partial `i % PARTIALS`, then the upper half of the partials to the lower
/// until one is left.
#[inline(always)]
fn sum_of_run<R: Rule>(values: impl Iterator<Item = R::Total>) -> R::Total {
    let mut partials = [R::IDENTITY; PARTIALS];
    for (position, value) in values.enumerate() {
        let partial = &mut partials[position % PARTIALS];
        *partial = R::combine(*partial, value);
    }
    let mut half = PARTIALS / 2;
    while half > 0 {
        for index in 0..half {
            partials[index] = R::combine(partials[index], partials[index + half]);
        }
        half /= 2;
    }
    partials[0]
}

/// Folds each column into its total.
///
/// # Safety
/// The tile must be readable, and `totals` valid for reading and writing one for each column.
#[inline(never)]
pub(super) unsafe fn down<R: Rule>(tile: &Tile, totals: *mut u8) {
    let tile = *tile;
    for row in 0..tile.rows {
        for column in 0..tile.columns {
            // SAFETY: the tile has this row and column, and there is a total for the column.
            unsafe {
                let value = value_at::<R>(&tile, row, column);
                write(totals, column, R::combine(read(totals, column), value));
            }
        }
    }
}

/// Folds each of `count` values into its total, once `convert` has made it a total too.
///
/// # Safety
/// `totals` must be valid for reading and writing that many, and `later` for reading them.
#[inline(never)]
pub(super) unsafe fn merge<R: Rule, Later>(
    totals: *mut u8,
    later: *const u8,
    count: usize,
    convert: impl Fn(Later) -> R::Total,
) {
    for index in 0..count {
        // SAFETY: `index` is below the count that the caller lends of both.
        unsafe {
            let value = convert(read(later, index));
            write(totals, index, R::combine(read(totals, index), value));
        }
    }
}

/// Whether any of `count` totals is doubtful.
///
/// # Safety
/// `totals` must be valid for reading that many.
#[inline(never)]
pub(super) unsafe fn has_doubt<R: Rule>(totals: *const u8, count: usize) -> bool {
    let mut has_doubt = false;
    for index in 0..count {
        // SAFETY: `index` is below the count that the caller lends.
        has_doubt |= R::is_doubtful(unsafe { read(totals, index) });
    }
    has_doubt
}
