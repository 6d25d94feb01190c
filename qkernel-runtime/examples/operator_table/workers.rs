//! The runtime's own threads, lent to qkernel.

use std::sync::atomic::{AtomicUsize, Ordering};

use qkernel_runtime::Executor;

/// Scoped threads stand in for a pool. Anything that can run a borrowed closure, and wait for it, will do.
pub struct Workers {
    threads: usize,
    calls: AtomicUsize,
}

impl Workers {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            calls: AtomicUsize::new(0),
        }
    }

    /// How often qkernel has asked for the threads.
    pub fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }
}

impl Executor for Workers {
    fn threads(&self) -> usize {
        self.threads
    }

    fn run(&self, workers: usize, work: &(dyn Fn() + Sync)) {
        self.calls.fetch_add(1, Ordering::Relaxed);
        std::thread::scope(|scope| {
            for _ in 1..workers {
                scope.spawn(work);
            }
            work();
        });
    }
}
