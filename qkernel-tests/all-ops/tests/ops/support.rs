//! Random data, options and assertions that the tests share.

use std::sync::atomic::{AtomicUsize, Ordering};

use qkernel_runtime::Executor;
use qkernel_runtime::prelude::*;

/// A linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        (0..len).map(|_| self.below(256) as u8).collect()
    }

    /// Values of both signs and many sizes, with some NaN and -0.
    pub fn floats(&mut self, len: usize) -> Vec<f32> {
        let one = |_| match self.below(40) {
            0 => f32::NAN,
            1 => -0.0,
            _ => (self.below(1 << 24) as f32 - 8e6) / (1 << (14 + self.below(8))) as f32,
        };
        (0..len).map(one).collect()
    }
}

/// The index of each element of `shape`, in row-major order.
pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(|mut flat: usize| {
        let mut index = vec![0; shape.len()];
        for (axis, len) in shape.iter().enumerate().rev() {
            (index[axis], flat) = (flat % len, flat / len);
        }
        index
    })
}

pub fn each_isa<'a>() -> impl Iterator<Item = Options<'a>> {
    Isa::available()
        .unwrap()
        .into_iter()
        .map(|isa| Options::new().isa(isa))
}

/// Three threads, and a count of the times that they were asked for.
#[derive(Default)]
pub struct Trio(AtomicUsize);

impl Trio {
    pub fn options(&self) -> Options<'_> {
        Options::new().threads(Threads::Executor(self))
    }

    pub fn was_used(&self) -> bool {
        self.0.load(Ordering::Relaxed) > 0
    }
}

impl Executor for Trio {
    fn threads(&self) -> usize {
        3
    }

    fn run(&self, workers: usize, work: &(dyn Fn() + Sync)) {
        self.0.fetch_add(1, Ordering::Relaxed);
        if cfg!(target_family = "wasm") {
            return (0..workers).for_each(|_| work());
        }
        std::thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));
    }
}

/// Asserts that `result` is an error whose message has `part`.
#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, part: &str) {
    let message = result.expect_err("should be refused").to_string();
    assert!(message.contains(part), "{message}");
}
