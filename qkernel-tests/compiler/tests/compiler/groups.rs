//! The value of each reduction.

use qkernel_runtime::prelude::*;

use crate::harness::assert_on_every_isa;
use crate::sum::ordered_sum;

/// Longer than a vector and than the 32 partial sums, and a multiple of neither.
const ROW: usize = 77;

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
        let mean = ordered_sum(row) / ROW as f32;
        let terms: Vec<_> = row[..50].iter().map(|v| (v - mean) * (v - mean)).collect();
        let squares = ordered_sum(&terms);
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

#[test]
fn only_absolute_differences_of_bytes_lose_their_sign() {
    #[qkernel]
    fn differences(a: u8, b: u8) -> Reduced<[i32; 3]> {
        [a.abs_diff(b), (a - b).abs(), a - b].map(|term| term.reduce_sum())
    }

    let a: Vec<u8> = (0..3 * ROW).map(|i| (i * i * 7) as u8).collect();
    let b: Vec<u8> = (0..3 * ROW).map(|i| (255 - i * 13 % 256) as u8).collect();
    let expected = [0, ROW, 2 * ROW].map(|start| {
        let terms = (start..start + ROW).map(|i| i32::from(a[i]) - i32::from(b[i]));
        let distance: i32 = terms.clone().map(i32::abs).sum();
        [distance, distance, terms.sum()]
    });
    assert_on_every_isa(
        expected.as_flattened(),
        &|i| i.to_string(),
        &|options, out| {
            let [a, b] = [View::new(&a, &[3, ROW])?, View::new(&b, &[3, ROW])?];
            differences_with(options, a, b, ViewMut::new(out, &[3, 1, 3])?)
        },
    );
}

#[test]
fn squared_differences_of_two_inputs() {
    #[qkernel]
    fn of_floats(a: f32, b: f32) -> Reduced<f32> {
        (a - b).powi(2).reduce_sum()
    }

    #[qkernel]
    fn of_bytes(a: u8, b: u8) -> Reduced<[u32; 2]> {
        let distance = a.abs_diff(b);
        [
            ((a - b) * (a - b)).reduce_sum(),
            (distance * distance).reduce_sum(),
        ]
    }

    let a: Vec<u8> = (0..3 * ROW).map(|i| (i * i * 7) as u8).collect();
    let b: Vec<u8> = (0..3 * ROW).map(|i| (255 - i * 13 % 256) as u8).collect();
    let square = |i: usize| (i32::from(a[i]) - i32::from(b[i])).pow(2) as u32;
    let sums = [0, ROW, 2 * ROW].map(|start| (start..start + ROW).map(square).sum::<u32>());
    let expected = sums.map(|sum| [sum; 2]);
    assert_on_every_isa(
        expected.as_flattened(),
        &|i| i.to_string(),
        &|options, out| {
            let [a, b] = [View::new(&a, &[3, ROW])?, View::new(&b, &[3, ROW])?];
            of_bytes_with(options, a, b, ViewMut::new(out, &[3, 1, 2])?)
        },
    );

    let [a, b] = [a, b].map(|bytes| Vec::from_iter(bytes.iter().map(|&v| f32::from(v) * 0.37)));
    let square = |i: usize| (a[i] - b[i]) * (a[i] - b[i]);
    let squares: Vec<_> = (0..3 * ROW).map(square).collect();
    let expected: Vec<_> = squares.chunks(ROW).map(ordered_sum).collect();
    assert_on_every_isa(&expected, &|i| i.to_string(), &|options, out| {
        let [a, b] = [View::new(&a, &[3, ROW])?, View::new(&b, &[3, ROW])?];
        of_floats_with(options, a, b, ViewMut::new(out, &[3, 1])?)
    });
}

#[test]
fn many_short_rows_and_long_columns_are_folded_without_a_map() {
    #[qkernel]
    fn span(x: i16) -> Reduced<i32> {
        x.reduce_max() - x.reduce_min() + x.reduce_sum()
    }

    let span_of = |values: Vec<i32>| {
        let sum: i32 = values.iter().sum();
        values.iter().max().unwrap() - values.iter().min().unwrap() + sum
    };
    for [height, width] in [[2500, 3], [4096, 5], [70, 100], [33, 2100]] {
        let x: Vec<i16> = (0..height * width)
            .map(|i| (i * 7919 % 65521) as i16)
            .collect();
        let line = |first: usize, step: usize, len: usize| {
            span_of((0..len).map(|i| x[first + i * step].into()).collect())
        };
        let rows = (0..height).map(|row| line(row * width, 1, width));
        let columns = (0..width).map(|column| line(column, width, height));
        let both = [
            (1, Vec::from_iter(rows), [height, 1]),
            (0, Vec::from_iter(columns), [1, width]),
        ];
        for (axis, expected, shape) in both {
            assert_on_every_isa(
                &expected,
                &|i| format!("{i} of {shape:?}"),
                &|options, out| {
                    let options = options.group(Granularity::PerLine { axis });
                    span_with(
                        &options,
                        View::new(&x, &[height, width])?,
                        ViewMut::new(out, &shape)?,
                    )
                },
            );
        }
    }
}
