//! Copies a run past the caches.

use super::volume::Ends;
use crate::isa::Isa;
use crate::simd::{Backend, CACHE_LINE, VectorTask, dispatch};

/// Copies `bytes`, and streams those that fill cache lines.
///
/// # Safety
/// They must be readable at `from` and writable at `to`, with no overlap. If they are a line or
/// more, `to` must start one, and this thread must fence its stores before anything touches them.
#[inline(always)]
pub(crate) unsafe fn stream(isa: Isa, from: *const u8, to: *mut u8, bytes: usize) {
    let rest = bytes % CACHE_LINE;
    let whole = bytes - rest;
    if whole > 0 {
        let start = Ends { from, to };
        dispatch(
            isa,
            Lines {
                start,
                bytes: whole,
            },
        );
    }
    // SAFETY: these are the last of the bytes.
    unsafe { from.add(whole).copy_to_nonoverlapping(to.add(whole), rest) };
}

/// Made only by [`stream`], of whole lines.
struct Lines {
    start: Ends,
    bytes: usize,
}

impl VectorTask for Lines {
    type Output = ();

    #[inline(always)]
    fn run<S: Backend>(self, simd: S) {
        let Ends { from, to } = self.start;
        for offset in (0..self.bytes).step_by(S::BYTES) {
            // SAFETY: the register lies within the lines, and is aligned as they are.
            unsafe { simd.store_streaming(to.add(offset), simd.load(from.add(offset))) };
        }
    }

    fn run_scalar(self) {
        unreachable!("scalar code streams nothing")
    }
}
