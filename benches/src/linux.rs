//! Two things that the peers get from Python and NumPy on Linux, so that both sides are measured alike.

use std::alloc::{GlobalAlloc, Layout, System};
use std::time::Duration;

/// Asks for huge pages for large buffers, as NumPy does.
struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

const HUGE_FROM_BYTES: usize = 4 << 20;
const PAGE_BYTES: usize = 4096;

// SAFETY: `System` does all allocation, and the advice changes no contents.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller meets the same conditions.
        let start = unsafe { System.alloc(layout) };
        if !start.is_null() && layout.size() >= HUGE_FROM_BYTES {
            let skip = start.addr().wrapping_neg() % PAGE_BYTES;
            // SAFETY: the range lies in the new allocation. A refusal leaves ordinary pages.
            unsafe {
                libc::madvise(
                    start.add(skip).cast(),
                    layout.size() - skip,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
        start
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: `System` allocated it with this layout.
        unsafe { System.dealloc(start, layout) }
    }
}

/// The CPU time that this process has used.
pub(crate) fn cpu_time() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is valid for the write.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    assert_eq!(status, 0, "Linux has a CPU clock for each process");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
