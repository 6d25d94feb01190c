//! Plain calls allocate nothing, and fit a small stack.

use qkernel_runtime::ops::Calibration;
use qkernel_runtime::prelude::*;

use crate::allocator::allocations_so_far;
use crate::stack::on_a_small_stack;

#[test]
fn plain_calls_allocate_nothing_on_a_small_stack() {
    on_a_small_stack(|| check_plain_calls().unwrap());
}

fn check_plain_calls() -> Result<(), Error> {
    // Reading `QKERNEL_ISA`, once in a process, may allocate.
    Isa::best()?;
    let at_start = allocations_so_far();
    let (x, mut codes, mut joined) = (
        vec![1.0_f32; 64_000],
        vec![0_u8; 64_000],
        vec![0_u8; 128_000],
    );
    let (mut scales, mut zero_points) = (vec![0.0_f32; 2000], vec![0_u8; 2000]);
    let before = allocations_so_far();
    assert!(before > at_start);

    let blocks = Granularity::PerBlock { axis: 0, size: 32 };
    ops::calibrate(
        &x,
        Calibration::MinMax,
        blocks,
        DType::U8,
        &mut scales,
        &mut zero_points,
    )?;
    ops::dynamic_quantize_linear(&x, &mut codes)?;
    ops::quantize(
        &x,
        Calibration::Centered,
        blocks,
        &mut codes,
        &mut scales,
        &mut zero_points,
    )?;
    ops::softmax(InPlace, &mut scales)?;
    ops::reduce_sum(&x, &mut scales[0])?;
    ops::concat(&[&codes, &codes], 0, &mut joined)?;
    let inputs = [1.0_f32, 2.0].map(|scale| Quantized::symmetric(&codes, scale));
    ops::concat(&inputs, 0, Quantized::symmetric(&mut joined, 2.0_f32))?;
    assert_eq!(allocations_so_far(), before);
    Ok(())
}
