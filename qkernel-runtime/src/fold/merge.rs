//! Folds totals into earlier ones.

use core::convert::identity;
use core::marker::PhantomData;

use super::plain;
use super::rule::Rule;
use crate::isa::Isa;
use crate::simd::{Simd, VectorTask, dispatch};

/// Fewer bytes than this fill no register of the widest kind.
const MIN_VECTOR_BYTES: usize = 64;

/// Folds `later[i]` into `totals[i]`, by a rule that has no doubts.
///
/// # Safety
/// `totals` must be valid for reading and writing `count` totals, and `later` for reading them.
pub(super) unsafe fn merge<R: Rule>(isa: Isa, totals: *mut u8, later: *const u8, count: usize) {
    let bytes = count * size_of::<R::Total>();
    let mut done = 0;
    if const { R::HAS_LANES && R::IS_PARTIAL_A_TOTAL } && bytes >= MIN_VECTOR_BYTES {
        let task = Registers::<R> {
            totals,
            later,
            bytes,
            rule: PhantomData,
        };
        done = dispatch(isa, task);
    }
    let left = (bytes - done) / size_of::<R::Total>();
    // SAFETY: the caller lends `bytes` bytes of both, of which these are the last.
    unsafe { plain::merge::<R, _>(totals.add(done), later.add(done), left, identity) }
}

/// Merges the whole registers in `bytes` bytes of totals, which the caller of [`merge`] lends.
struct Registers<R> {
    totals: *mut u8,
    later: *const u8,
    bytes: usize,
    rule: PhantomData<R>,
}

impl<R: Rule> VectorTask for Registers<R> {
    /// The bytes that have been merged.
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let mut done = 0;
        while done + S::BYTES <= self.bytes {
            // SAFETY: this register ends within the bytes that are lent of both.
            unsafe {
                let earlier = simd.load(self.totals.add(done));
                let later = simd.load(self.later.add(done));
                simd.store(self.totals.add(done), R::join(simd, earlier, later));
            }
            done += S::BYTES;
        }
        done
    }

    fn run_scalar(self) -> usize {
        0
    }
}
