//! Executors that keep their contract in the least helpful ways.

use std::sync::atomic::{AtomicUsize, Ordering};

use qkernel_runtime::Executor;

/// Claims to have `threads`, and calls the work `calls` times, whatever it is asked for.
pub struct Counting {
    threads: usize,
    calls: usize,
    runs: AtomicUsize,
}

impl Counting {
    pub fn new(threads: usize, calls: usize) -> Self {
        Self {
            threads,
            calls,
            runs: AtomicUsize::new(0),
        }
    }

    /// How often it was given work.
    pub fn runs(&self) -> usize {
        self.runs.load(Ordering::Relaxed)
    }
}

impl Executor for Counting {
    fn threads(&self) -> usize {
        self.threads
    }

    fn run(&self, _: usize, work: &(dyn Fn() + Sync)) {
        self.runs.fetch_add(1, Ordering::Relaxed);
        if cfg!(target_family = "wasm") || self.calls <= 1 {
            (0..self.calls).for_each(|_| work());
        } else {
            std::thread::scope(|scope| (0..self.calls).for_each(|_| drop(scope.spawn(work))));
        }
    }
}
