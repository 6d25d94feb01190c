//! Copies runs past the caches, wherever they start.

use super::axis::Axis;
use super::volume::Ends;
use crate::isa::Isa;
use crate::simd::{Backend, CACHE_LINE, VectorTask, dispatch};

/// The lines that a run shares with others' bytes are fetched so many runs ahead.
const RUNS_AHEAD: usize = 8;

/// Copies `bytes` at each place along `runs`, whose strides are in bytes. Whole cache lines of the
/// destination are streamed.
///
/// # Safety
/// The runs must be readable from `from` and writable from `to`, with no overlap. This thread must
/// fence its stores before anything else touches the destination.
#[inline(never)]
pub(crate) unsafe fn stream(isa: Isa, from: *const u8, to: *mut u8, bytes: usize, runs: Axis) {
    let are_adjacent = runs.from == bytes as isize && runs.to == bytes as isize;
    let (bytes, runs) = match are_adjacent {
        true => (bytes * runs.len, runs.with_len(1)),
        false => (bytes, runs),
    };
    let start = Ends { from, to };
    dispatch(isa, Stream { start, bytes, runs });
}

/// Made only by [`stream`], whose conditions it meets.
struct Stream {
    start: Ends,
    bytes: usize,
    runs: Axis,
}

impl VectorTask for Stream {
    type Output = ();

    #[inline(always)]
    fn run<S: Backend>(self, simd: S) {
        let Self { start, bytes, runs } = self;
        for ends in start.each(runs) {
            let later = ends.along(runs, RUNS_AHEAD).to;
            simd.prefetch(later);
            simd.prefetch(later.wrapping_add(bytes - 1));
            let Ends { from, to } = ends;
            let head = (to.addr().wrapping_neg() % CACHE_LINE).min(bytes);
            let tail = bytes - (bytes - head) % CACHE_LINE;
            // SAFETY: the three parts tile the run, and the middle one is whole lines.
            unsafe {
                from.copy_to_nonoverlapping(to, head);
                for offset in (head..tail).step_by(S::BYTES) {
                    simd.store_streaming(to.add(offset), simd.load(from.add(offset)));
                }
                from.add(tail)
                    .copy_to_nonoverlapping(to.add(tail), bytes - tail);
            }
        }
    }

    fn run_scalar(self) {
        unreachable!("scalar code streams nothing")
    }
}
