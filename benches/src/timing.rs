//! Timing by the method of the peer harness: calls take turns in short rounds, and the best round counts.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use qkernel_runtime::prelude::*;

use crate::case::Case;

const CACHED_UP_TO_ELEMENTS: usize = 1 << 20;
const ROUND_NS: f64 = 1e5;
const LEAST_ROUNDS: usize = 5;

/// Nanoseconds per element.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// In the best round.
    pub min: f64,
    /// In the middle round.
    pub median: f64,
}

fn wall_time() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

#[cfg(not(target_os = "linux"))]
use self::wall_time as cpu_time;
#[cfg(target_os = "linux")]
use crate::linux::cpu_time;

/// How to time some calls.
#[derive(Clone, Copy, Debug)]
pub struct Timer {
    /// The time to spend on all of them together.
    pub seconds: f64,
    /// The most threads that one uses.
    pub threads: usize,
}

impl Timer {
    /// Times calls that each handle `elements`. Long calls on one thread go by CPU time, which leaves out preemption.
    pub fn race<const N: usize>(
        self,
        elements: usize,
        mut calls: [&mut dyn FnMut(); N],
    ) -> [Time; N] {
        let times = self.race_all(elements, &mut calls);
        std::array::from_fn(|index| times[index])
    }

    fn race_all(self, elements: usize, calls: &mut [&mut dyn FnMut()]) -> Vec<Time> {
        let cached = elements <= CACHED_UP_TO_ELEMENTS;
        let clock = if cached || self.threads > 1 {
            wall_time
        } else {
            cpu_time
        };
        let sample = |call: &mut dyn FnMut(), repeats: u32| {
            let start = clock();
            (0..repeats).for_each(|_| call());
            (clock() - start).as_nanos() as f64 / f64::from(repeats)
        };
        let mut rounds = Vec::new();
        for call in calls.iter_mut() {
            call();
            rounds.push((
                1 + (ROUND_NS / sample(call, 1).max(100.0)) as u32,
                Vec::new(),
            ));
        }
        let start = Instant::now();
        while rounds[0].1.len() < LEAST_ROUNDS || start.elapsed().as_secs_f64() < self.seconds {
            for (call, (repeats, times)) in calls.iter_mut().zip(&mut rounds) {
                if cached {
                    call(); // Brings its buffers back into the cache.
                }
                times.push(sample(call, *repeats) / elements as f64);
            }
        }
        let summarise = |(_, mut times): (u32, Vec<f64>)| {
            times.sort_by(f64::total_cmp);
            Time {
                min: times[0],
                median: times[times.len() / 2],
            }
        };
        rounds.into_iter().map(summarise).collect()
    }

    /// Times a case, a copy that moves as many bytes as it reads plus writes, and a fill of the bytes that it writes.
    pub fn with_limits(self, case: &mut Case, options: &Options) -> [Time; 3] {
        let half = (case.read + case.written) / 2;
        let mut buffers = [half, half, case.written]
            .map(|len| Tensor::<u8>::zeros(&[len]).expect("memory to copy"));
        let [source, target, sink] = buffers
            .each_mut()
            .map(|buffer| buffer.as_mut_slice().expect("not shared"));
        source.fill(1);
        let mut copy = || black_box(&mut *target).copy_from_slice(source);
        self.race(
            case.elements,
            [&mut || case.run(options), &mut copy, &mut || {
                black_box(&mut *sink).fill(7)
            }],
        )
    }
}
