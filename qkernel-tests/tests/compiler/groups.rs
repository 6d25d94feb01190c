//! The value of each reduction.

use qkernel_runtime::prelude::*;

use crate::harness::assert_on_every_isa;

/// Longer than a vector and than the 32 partial sums, and a multiple of neither.
const ROW: usize = 77;

/// A row of at most 4,096 values, summed in the promised order.
fn ordered_sum(values: impl Iterator<Item = f32>) -> f32 {
    let mut partials = [0.0_f32; 32];
    for (position, value) in values.enumerate() {
        partials[position % 32] += value;
    }
    for half in [16, 8, 4, 2, 1] {
        for j in 0..half {
            partials[j] += partials[j + half];
        }
    }
    partials[0]
}

#[test]
fn a_float_reduction_uses_an_earlier_one() {
    #[qkernel]
    fn spread(x: f32, visible: Param<u32>) -> f32 {
        let centred = x - x.reduce_mean();
        let shown = if group_index() < visible {
            centred * centred
        } else {
            0.0
        };
        centred / shown.reduce_sum() + x.reduce_min()
    }

    let x: Vec<f32> = (0..3 * ROW)
        .map(|i| (i * i % 101) as f32 * 0.37 - 9.0)
        .collect();
    let mut expected = Vec::new();
    for row in x.chunks(ROW) {
        let mean = ordered_sum(row.iter().copied()) / ROW as f32;
        let squares = ordered_sum(row[..50].iter().map(|v| (v - mean) * (v - mean)));
        let least = row.iter().copied().fold(f32::INFINITY, f32::min);
        expected.extend(row.iter().map(|v| (v - mean) / squares + least));
    }
    assert_on_every_isa(&expected, &|i| x[i].to_string(), &|options, out| {
        let rows = View::new(&x, &[3, ROW])?;
        spread_with(options, rows, 50_u32, ViewMut::new(out, &[3, ROW])?)
    });
}

#[test]
fn integer_reductions_of_blocks_with_a_short_last_one() {
    #[qkernel(group = 32)]
    fn statistics(x: i8) -> Reduced<[i32; 6]> {
        [
            x.reduce_sum(),
            (x > 0).reduce_sum(),
            x.argmin(),
            (x & 7).argmax(),
            x.reduce_max_by_key(x.abs()),
            group_len(),
        ]
    }

    let x: Vec<i8> = (0..ROW).map(|i| (i * i * 5 + i) as i8).collect();
    let mut expected = Vec::new();
    for block in x.chunks(32) {
        let values: Vec<i32> = block.iter().map(|&v| v.into()).collect();
        // Of equal keys, `min_by_key` gives the first.
        let first_least = |key: fn(i32) -> i32| (0..values.len()).min_by_key(|&i| key(values[i]));
        expected.extend([
            values.iter().sum(),
            values.iter().filter(|&&v| v > 0).count() as i32,
            first_least(|v| v).unwrap() as i32,
            first_least(|v| -(v & 7)).unwrap() as i32,
            values[first_least(|v| -v.abs()).unwrap()],
            values.len() as i32,
        ]);
    }
    assert_on_every_isa(
        &expected,
        &|i| format!("block {}", i / 6),
        &|options, out| statistics_with(options, &x, out),
    );
}
