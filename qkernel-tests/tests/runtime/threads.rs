//! Calls that are large enough to be shared among threads, and calls from many threads.
#![cfg(not(target_family = "wasm"))]

use qkernel_runtime::__private::Strategy;
use qkernel_runtime::Threads;
use qkernel_tests::data::Random;
use rayon::prelude::*;

use crate::executors::Counting;
use crate::kernels::{self, Subject};
use crate::scenario::{Freedom, Scenario};

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
}

#[test]
fn any_threads_store_the_same() {
    const SHAPES: &[&[usize]] = &[
        &[600_001],
        &[3, 200_001],
        &[200_001, 3],
        &[771, 777],
        &[2, 3, 100_003],
        &[5, 301, 7, 61],
        &[4700, 128],
    ];
    let (pool, random) = (pool(3), &mut Random(3));
    for kernel in [&kernels::BLEND, &kernels::COSTLY] {
        let (idle, eager) = (Counting::new(usize::MAX, 0), Counting::new(2, 7));
        for (index, shape) in SHAPES.iter().enumerate() {
            let rayon = if index % 2 == 0 {
                Threads::Pool(&pool)
            } else {
                Threads::Rayon
            };
            let freedom = Freedom {
                params: index % 3 != 0,
                ..Freedom::ALL
            };
            Scenario::new(random, kernel, shape, freedom).check(&[
                rayon,
                Threads::Executor(&idle),
                Threads::Executor(&eager),
            ]);
        }
        assert!(
            idle.runs() > 0 && eager.runs() > 0,
            "{} never used threads",
            kernel.name
        );
    }
}

/// These are large enough for the widest vectors too.
#[test]
fn every_instruction_set_uses_threads() {
    let random = &mut Random(4);
    let (flat, in_place) = (
        Freedom::NONE,
        Freedom {
            in_place: true,
            ..Freedom::NONE
        },
    );
    let cases: [(&Subject, &[usize], Freedom); 4] = [
        (&kernels::BLEND, &[5_000_001], flat),
        (
            &kernels::HOISTING,
            &[1601, 2004],
            Freedom {
                params: true,
                ..in_place
            },
        ),
        (&kernels::COSTLY_TO_F32, &[5_100_001], flat),
        (&kernels::WRAPPING_PACKED, &[7_000_003], in_place),
    ];
    for (kernel, shape, freedom) in cases {
        let executor = Counting::new(4, 4);
        Scenario::new(random, kernel, shape, freedom).check(&[Threads::Executor(&executor)]);
        assert!(
            executor.runs() >= qkernel_runtime::Isa::available().unwrap().len(),
            "{}",
            kernel.name
        );
    }
}

#[test]
fn small_calls_stay_on_the_calling_thread() {
    let executor = Counting::new(8, 8);
    let mut scenario = Scenario::new(&mut Random(5), &kernels::BLEND, &[30, 100], Freedom::ALL);
    // A random strategy could be the one that cuts any call into pieces.
    scenario.strategy = Strategy::SingleRows;
    scenario.check(&[Threads::Executor(&executor)]);
    assert_eq!(executor.runs(), 0);
}

fn check_one(seed: u64, threads: Threads) {
    let freedom = Freedom {
        layouts: true,
        in_place: true,
        ..Freedom::NONE
    };
    Scenario::new(&mut Random(seed), &kernels::BLEND, &[401, 1001], freedom).check(&[threads]);
}

#[test]
fn calls_from_inside_a_pool() {
    let (outer, other, single) = (pool(3), pool(2), pool(1));
    let threads = [Threads::Rayon, Threads::Pool(&outer), Threads::Pool(&other)];
    outer.install(|| {
        (0..6)
            .into_par_iter()
            .for_each(|seed| check_one(seed, threads[seed as usize % 3]))
    });
    single.install(|| check_one(6, Threads::Pool(&single)));
}

#[test]
fn calls_from_many_threads_at_once() {
    std::thread::scope(|scope| {
        (10..18).for_each(|seed| drop(scope.spawn(move || check_one(seed, Threads::Rayon))))
    });
}
