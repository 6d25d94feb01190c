//! An allocator that, per thread, counts live bytes and can be made to fail.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static FAILING: Cell<bool> = const { Cell::new(false) };
    static LIVE: Cell<usize> = const { Cell::new(0) };
}

struct Observed;

#[global_allocator]
static ALLOCATOR: Observed = Observed;

// SAFETY: it defers to `System`, or reports failure.
unsafe impl GlobalAlloc for Observed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if FAILING.get() {
            return std::ptr::null_mut();
        }
        LIVE.set(LIVE.get().wrapping_add(layout.size()));
        // SAFETY: the layout is not empty, as the trait asks of the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        LIVE.set(LIVE.get().wrapping_sub(layout.size()));
        // SAFETY: `System` made this block, with this layout.
        unsafe { System.dealloc(ptr, layout) }
    }
}

/// Runs `work` while every allocation on this thread fails.
pub fn out_of_memory<R>(work: impl FnOnce() -> R) -> R {
    FAILING.set(true);
    let result = work();
    FAILING.set(false);
    result
}

/// The bytes that this thread has allocated, less those that it has freed.
pub fn live_bytes() -> usize {
    LIVE.get()
}
