//! Fetches memory whose accesses are too scattered for the CPU to foresee.

use crate::simd::{Backend, CACHE_LINE, Vector128, VectorTask, dispatch};

/// Prefetches `count` runs of so many `bytes`, which lie `pitch` apart. Any address will do.
#[inline(never)]
pub(crate) fn prefetch(start: *const u8, pitch: isize, count: usize, bytes: usize) {
    let runs = Runs {
        start,
        pitch,
        count,
        bytes,
    };
    dispatch(Vector128::ISA, runs);
}

struct Runs {
    start: *const u8,
    pitch: isize,
    count: usize,
    bytes: usize,
}

impl VectorTask for Runs {
    type Output = ();

    #[inline(always)]
    fn run<S: Backend>(self, simd: S) {
        let mut run = self.start;
        for _ in 0..self.count {
            let mut line = run.map_addr(|address| address / CACHE_LINE * CACHE_LINE);
            while line < run.wrapping_add(self.bytes) {
                simd.prefetch(line);
                line = line.wrapping_add(CACHE_LINE);
            }
            run = run.wrapping_offset(self.pitch);
        }
    }

    fn run_scalar(self) {}
}
