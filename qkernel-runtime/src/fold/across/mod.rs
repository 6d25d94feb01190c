//! Folds each row of a tile into one total.
//!
//! Each row first becomes one register of partials, or a part of one (`short`, `long`). Then the
//! rows of several registers are folded together (`tree`).
//!
//! The steps that are used many times each go through `vectorize`. That makes them functions which
//! are optimised once, before they are inlined, and so saves most of the time to compile.

#[macro_use]
mod unroll;

mod long;
mod rest;
mod short;
mod tree;

use core::marker::PhantomData;

use self::rest::Rest;
use super::plain;
use super::rule::Rule;
use super::tile::Tile;
use crate::isa::Isa;
use crate::simd::{Backend, VectorTask, dispatch};

/// Sets a total to the fold of each row.
///
/// # Safety
/// The tile must be readable, and `totals` valid for writing one total for each row.
pub(super) unsafe fn across<R: Rule>(isa: Isa, tile: &Tile, totals: *mut u8) {
    let task = Across::<R> {
        tile,
        totals,
        rule: PhantomData,
    };
    if const { R::HAS_LANES } {
        dispatch(isa, task);
    } else {
        task.run_scalar();
    }
    // SAFETY: every row's total has been written, and the exact rule has the same types.
    unsafe {
        if const { R::HAS_DOUBTS } && plain::has_doubt::<R>(totals, tile.rows) {
            across::<R::Exact>(isa, tile, totals);
        }
    }
}

/// The arguments of [`across`], which meet its conditions.
struct Across<'a, R> {
    tile: &'a Tile,
    totals: *mut u8,
    rule: PhantomData<R>,
}

impl<R: Rule> VectorTask for Across<'_, R> {
    type Output = ();

    #[inline(always)]
    fn run<S: Backend>(self, simd: S) {
        // SAFETY: the fields meet the conditions of `across`, which are the same.
        let mut rest = unsafe { Rest::<R, S>::new(simd, *self.tile, self.totals) };
        short::fold_most(&mut rest);
        long::fold_all(&mut rest);
    }

    fn run_scalar(self) {
        // SAFETY: the fields meet the conditions of `across`, which are the same.
        unsafe { plain::across::<R::Exact>(self.tile, self.totals) }
    }
}
