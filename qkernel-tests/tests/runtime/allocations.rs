//! Calls on the calling thread allocate nothing, so their working memory is the same at every size.

use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::allocator::allocations_so_far;
use crate::examples::{add_gelu, dequantize, leaky, subtract};
use crate::executors::Counting;
use crate::kernels;
use crate::scenario::{Freedom, Scenario};

pub fn allocations(work: impl FnOnce() -> Result<(), Error>) -> usize {
    let before = allocations_so_far();
    work().unwrap();
    allocations_so_far() - before
}

#[test]
fn the_counter_counts() {
    assert_eq!(
        allocations(|| Tensor::<u8>::zeros(&[100]).map(|tensor| drop(std::hint::black_box(tensor)))),
        1
    );
}

#[test]
fn plain_calls_allocate_nothing() {
    for len in [0, 1, 63, 64, 1000, 1 << 20] {
        let (a, mut out, mut floats, mut halves) = (
            vec![1_u8; len],
            vec![0_u8; len],
            vec![0_f32; len],
            vec![f16::ZERO; len],
        );
        let count = allocations(|| {
            dequantize(Quantized::new(&a, 0.5_f32, 128_u8), &mut floats)?;
            subtract(&a, &a, &mut out)?;
            subtract(InPlace, 1_u8, &mut out)?;
            let x = Quantized::new(&a, 0.03_f32, 121_u8);
            add_gelu(x, x, Quantized::new(&mut out, 0.028_f32, 8_u8))?;
            leaky(&floats, 0.1_f32, &mut halves)
        });
        assert_eq!(count, 0, "at length {len}");
    }
}

#[test]
fn strides_blocks_tables_and_threads_allocate_nothing() {
    let (random, executor) = (&mut Random(6), Counting::new(4, 1));
    Isa::best().unwrap();
    for (kernel, shape) in kernels::ALL
        .into_iter()
        .flat_map(|kernel| [(kernel, [3, 5, 7]), (kernel, [9, 70, 701])])
    {
        let scenario = Scenario::new(
            random,
            kernel,
            &shape,
            Freedom {
                params: kernel.name != "largest",
                ..Freedom::ALL
            },
        );
        let mut bytes = scenario.output().memory.to_vec();
        let options = Options::new().threads(Threads::Executor(&executor));
        let count = allocations(|| {
            (kernel.call)(
                &options,
                &scenario.operands,
                scenario.output().view_over(&mut bytes),
            )
        });
        assert_eq!(count, 0, "{} at {shape:?}", kernel.name);
    }
}
