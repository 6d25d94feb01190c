//! Seeded random calls on one thread, against the model.

use qkernel_runtime::{MAX_RANK, Threads};
use qkernel_tests::data::Random;

use crate::kernels::{self, Subject};
use crate::memory::Placement;
use crate::scenario::{Freedom, Scenario};
use crate::stack::on_a_small_stack;

/// `QKERNEL_TEST_EFFORT` multiplies the number of calls, for a longer search.
fn effort() -> usize {
    std::env::var("QKERNEL_TEST_EFFORT").map_or(1, |effort| {
        effort.parse().expect("QKERNEL_TEST_EFFORT is a number")
    })
}

pub fn for_each_seed(calls: usize, check: impl Fn(&mut Random) + Sync) {
    on_a_small_stack(|| (0..calls * effort()).for_each(|seed| check(&mut Random(seed as u64))));
}

pub fn shape(random: &mut Random, most_elements: usize) -> Vec<usize> {
    const SHORT: &[usize] = &[1, 2, 2, 3, 3, 3, 4, 5, 7, 8];
    const MEDIUM: &[usize] = &[
        15, 16, 17, 31, 32, 33, 48, 63, 64, 65, 96, 127, 128, 129, 200, 255, 256, 257,
    ];
    const LONG: &[usize] = &[
        768, 1000, 2048, 2111, 4095, 4096, 4097, 4160, 8192, 8195, 13_001, 33_000,
    ];
    let rank = random.pick(&[0, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, MAX_RANK]);
    loop {
        let len = |_| {
            let lens = random.pick(if rank > 4 {
                &[SHORT; 5]
            } else {
                &[SHORT, SHORT, MEDIUM, MEDIUM, LONG]
            });
            if random.one_in(200) {
                0
            } else {
                random.pick(lens)
            }
        };
        let shape: Vec<usize> = (0..rank).map(len).collect();
        if shape.iter().map(|&len| len.max(1) as u64).product::<u64>() <= most_elements as u64 {
            return shape;
        }
    }
}

fn search(kernel: &'static Subject, calls: usize, most_elements: usize) {
    for_each_seed(calls, |random| {
        let shape = shape(random, most_elements);
        let freedom = Freedom {
            layouts: !random.one_in(4),
            params: !random.one_in(8),
            ..Freedom::ALL
        };
        Scenario::new(random, kernel, &shape, freedom).check(&[Threads::Caller]);
    });
}

#[test]
fn plain_and_packed_tensors() {
    search(&kernels::WRAPPING, 1000, 40_000);
}

#[test]
fn several_quantized_operands() {
    search(&kernels::BLEND, 1000, 30_000);
}

#[test]
fn work_on_params_alone() {
    search(&kernels::HOISTING, 1000, 30_000);
}

#[test]
fn tables() {
    search(&kernels::COSTLY, 600, 100_000);
}

#[test]
fn params_of_64_and_2_bits() {
    search(&kernels::WIDE_PARAM, 400, 20_000);
}

#[test]
fn the_most_operands() {
    search(&kernels::LARGEST, 100, 3000);
}

/// Only unix has the guard pages. Elsewhere this checks the results alone.
#[test]
fn every_tail_length_next_to_guard_pages() {
    let random = &mut Random(1);
    for placement in [Placement::AfterGuard, Placement::BeforeGuard].map(Some) {
        for len in (0..=260).chain(2048..=2048 + 64) {
            for kernel in kernels::ALL {
                let flat = Freedom {
                    placement,
                    in_place: true,
                    ..Freedom::NONE
                };
                Scenario::new(random, kernel, &[len], flat).check(&[Threads::Caller]);
                if len <= 130 {
                    Scenario::new(
                        random,
                        kernel,
                        &[3, len],
                        Freedom {
                            params: true,
                            ..flat
                        },
                    )
                    .check(&[Threads::Caller]);
                }
            }
        }
        for len in (1 << 15)..=(1 << 15) + 64 {
            let tabled = Freedom {
                placement,
                in_place: true,
                ..Freedom::NONE
            };
            Scenario::new(random, &kernels::COSTLY, &[len], tabled).check(&[Threads::Caller]);
        }
    }
}

/// Calls that move 24 MiB or more store past the caches.
#[test]
fn outputs_larger_than_the_caches() {
    let random = &mut Random(2);
    let cases: [(&Subject, &[usize], bool, Placement); 6] = [
        (
            &kernels::HOISTING,
            &[3_200_003],
            false,
            Placement::Skewed(4),
        ),
        (
            &kernels::HOISTING,
            &[3200, 1004],
            true,
            Placement::AfterGuard,
        ),
        (
            &kernels::WIDE_PARAM,
            &[2_900_001],
            false,
            Placement::Skewed(3),
        ),
        (
            &kernels::WIDE_PARAM,
            &[700, 4099],
            true,
            Placement::BeforeGuard,
        ),
        (
            &kernels::WIDE_PARAM,
            &[1_000_000, 3],
            true,
            Placement::Skewed(16),
        ),
        (
            &kernels::COSTLY_TO_F32,
            &[5_100_001],
            false,
            Placement::BeforeGuard,
        ),
    ];
    for (kernel, shape, params, placement) in cases {
        let freedom = Freedom {
            params,
            placement: Some(placement),
            ..Freedom::NONE
        };
        Scenario::new(random, kernel, shape, freedom).check(&[Threads::Caller]);
    }
}
