//! Fetches memory whose accesses are too scattered for the CPU to foresee.

use crate::isa::Isa;
use crate::simd::{Backend, CACHE_LINE, Vector128};

/// Prefetches `count` runs of so many `bytes`, which lie `pitch` apart. Any address will do.
#[inline(never)]
pub(crate) fn prefetch(start: *const u8, pitch: isize, count: usize, bytes: usize) {
    prefetch_with::<Vector128>(start, pitch, count, bytes);
}

#[inline(always)]
fn prefetch_with<B: Backend>(start: *const u8, pitch: isize, count: usize, bytes: usize) {
    if B::ISA == Isa::Scalar || !B::ISA.is_supported() {
        return;
    }
    // SAFETY: checked just above.
    let simd = unsafe { B::assume() };
    let mut run = start;
    for _ in 0..count {
        let mut line = run.map_addr(|address| address / CACHE_LINE * CACHE_LINE);
        while line < run.wrapping_add(bytes) {
            simd.prefetch(line);
            line = line.wrapping_add(CACHE_LINE);
        }
        run = run.wrapping_offset(pitch);
    }
}
