//! Groups that are plain rows or columns, against plain Rust.

use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::allocations::allocations;
use crate::grid::ways;
use crate::stack::on_a_small_stack;
use crate::sum::ordered_sum;

/// Its term can wait in the output, and is overwritten there by the last pass.
#[qkernel]
fn shares(x: f32, gain: Param<f32>) -> (f32, Reduced<i64>) {
    let third = (x - x.reduce_max()) / 3.0;
    (third * (third.reduce_sum() * gain), x.argmin())
}

/// Two terms last for several passes, and only one has an output to wait in.
#[qkernel]
fn moments(x: f32, weight: f32) -> (f32, Reduced<[f32; 2]>) {
    let first = x / weight + group_index();
    let second = (first - first.reduce_sum()) / 7.0;
    let spread = (second * second).reduce_sum();
    (first - second * spread, [spread, second.reduce_min()])
}

#[qkernel]
fn sums(x: f32, y: f32) -> Reduced<[f32; 2]> {
    [x.reduce_sum(), (x * y).reduce_sum()]
}

#[qkernel]
fn dot(x: f32, y: f32) -> Reduced<f32> {
    (x * y).reduce_sum()
}

/// Nothing but folds and searches goes over its elements.
#[qkernel]
fn peak(x: i16, y: u8, gain: Param<f32>) -> (Reduced<f32>, Reduced<i64>, Reduced<u8>) {
    (x.reduce_sum() * gain, x.argmax(), y.reduce_max_by_key(x))
}

/// The pass that writes its term does nothing else but search.
#[qkernel]
fn over_the_peak(x: f32) -> f32 {
    let third = x / 3.0;
    third / third.reduce_max_by_key(x)
}

/// Lengths around each limit: of a step, a tile, a run, the buffers and a stretch.
const SHAPES: [[usize; 2]; 16] = [
    [1, 1],
    [5, 3],
    [1, 64],
    [7, 17],
    [100, 20],
    [3, 129],
    [70, 200],
    [23, 384],
    [1, 2049],
    [3, 4096],
    [2, 4097],
    [2, 8192],
    [2, 13_001],
    [1, 65_536],
    [2, 70_001],
    [90, 4000],
];

/// Magnitudes differ widely, so that the order of a sum shows in its bits.
fn reals(random: &mut Random, len: usize) -> Vec<f32> {
    let mut real = || {
        let bits = random.bits();
        ((bits >> 40) as f32 / (1 << 23) as f32 - 1.0) * (1 << (bits % 12)) as f32
    };
    (0..len).map(|_| real()).collect()
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

#[test]
fn a_term_may_wait_in_the_output() {
    on_a_small_stack(|| SHAPES.into_iter().for_each(check_shares));
}

fn check_shares(shape @ [rows, len]: [usize; 2]) {
    let random = &mut Random(len as u64);
    let x = reals(random, rows * len);
    let gains = reals(random, rows);
    let mut expected = Vec::new();
    let mut places = Vec::new();
    for (row, gain) in x.chunks(len).zip(&gains) {
        let peak = row.iter().copied().fold(f32::MIN, f32::max);
        let thirds: Vec<f32> = row.iter().map(|x| (x - peak) / 3.0).collect();
        let factor = ordered_sum(&thirds) * gain;
        expected.extend(thirds.iter().map(|third| third * factor));
        let least = row.iter().copied().fold(f32::MAX, f32::min);
        places.push(row.iter().position(|&x| x == least).unwrap() as i64);
    }
    for options in ways(random) {
        for in_place in [false, true] {
            let skew = random.below(16);
            let mut out = [&vec![0.0; skew][..], &x].concat();
            let mut found = vec![-1; rows];
            let gain = Param::per_axis(&gains, 0);
            let outputs = (ViewMut::new(&mut out[skew..], &shape).unwrap(), &mut found);
            let count = allocations(|| match in_place {
                true => shares_with(&options, InPlace, gain, outputs),
                false => shares_with(&options, View::new(&x, &shape)?, gain, outputs),
            });
            let is_right = count == 0 && bits(&out[skew..]) == bits(&expected) && found == places;
            assert!(is_right, "{shape:?}, {options:?}, in place: {in_place}");
        }
    }
}

#[test]
fn a_search_that_ends_early_leaves_no_term_unwritten() {
    let random = &mut Random(1);
    for len in [5000, 10_000, 70_001, 200_000] {
        let mut x = reals(random, len);
        x[0] = 6000.0;
        let expected: Vec<f32> = x.iter().map(|x| x / 3.0 / 2000.0).collect();
        for options in ways(random) {
            let mut out = vec![7.0; len];
            over_the_peak_with(&options, &x, &mut out).unwrap();
            assert!(bits(&out) == bits(&expected), "{len}, {options:?}");
        }
    }
}

#[test]
fn other_terms_wait_in_buffers_or_are_computed_again() {
    on_a_small_stack(|| SHAPES.into_iter().for_each(check_moments));
}

fn check_moments(shape @ [rows, len]: [usize; 2]) {
    let random = &mut Random(len as u64);
    let x = reals(random, rows * len);
    let weights: Vec<f32> = (0..len).map(|at| 1.5 + (at % 7) as f32).collect();
    let mut expected = Vec::new();
    let mut facts = Vec::new();
    for row in x.chunks(len) {
        let firsts: Vec<f32> = (0..len)
            .map(|at| row[at] / weights[at] + at as f32)
            .collect();
        let sum = ordered_sum(&firsts);
        let seconds: Vec<f32> = firsts.iter().map(|first| (first - sum) / 7.0).collect();
        let squares: Vec<f32> = seconds.iter().map(|second| second * second).collect();
        let spread = ordered_sum(&squares);
        expected.extend((0..len).map(|at| firsts[at] - seconds[at] * spread));
        facts.extend([spread, seconds.into_iter().fold(f32::MAX, f32::min)]);
    }
    for options in ways(random) {
        let mut out = vec![0.0; x.len()];
        let mut found = vec![0.0; 2 * rows];
        let outputs = (
            ViewMut::new(&mut out, &shape).unwrap(),
            ViewMut::new(&mut found, &[rows, 1, 2]).unwrap(),
        );
        moments_with(&options, View::new(&x, &shape).unwrap(), &weights, outputs).unwrap();
        let is_right = bits(&out) == bits(&expected) && bits(&found) == bits(&facts);
        assert!(is_right, "{shape:?}, {options:?}");
    }
}

#[test]
fn short_columns_are_summed_in_the_promised_order() {
    let random = &mut Random(5);
    for rows in 1..=34 {
        for columns in [2, 17, 300, 1030] {
            let [mut x, y] = [(); 2].map(|()| reals(random, rows * columns));
            // Negative zeros add up to +0, since the partials start there.
            x.iter_mut().step_by(columns).for_each(|x| *x = -0.0);
            let mut expected = Vec::new();
            for column in 0..columns {
                let places = (column..x.len()).step_by(columns);
                let terms: Vec<f32> = places.clone().map(|at| x[at]).collect();
                let products: Vec<f32> = places.map(|at| x[at] * y[at]).collect();
                expected.extend([ordered_sum(&terms), ordered_sum(&products)]);
            }
            let [x, y] = [&x, &y].map(|values| View::new(values, &[rows, columns]).unwrap());
            for options in ways(random) {
                let options = options.group(Granularity::PerLine { axis: 0 });
                let mut found = vec![1.0; 2 * columns];
                sums_with(&options, &x, &y, &mut found).unwrap();
                assert!(
                    bits(&found) == bits(&expected),
                    "{rows} by {columns}, {options:?}"
                );
            }
        }
    }
}

/// The rows reach one partial more than once, then one run, and then a last run that is short.
#[test]
fn long_columns_are_summed_in_the_promised_order() {
    let random = &mut Random(9);
    for shape @ [rows, columns] in [
        [33, 1030],
        [100, 300],
        [4096, 257],
        [8200, 260],
        [12_400, 257],
    ] {
        let [x, y] = [(); 2].map(|()| reals(random, rows * columns));
        let column_sum = |column: usize| {
            let places = (column..x.len()).step_by(columns);
            let products: Vec<f32> = places.map(|at| x[at] * y[at]).collect();
            ordered_sum(&products)
        };
        let expected: Vec<f32> = (0..columns).map(column_sum).collect();
        let [x, y] = [&x, &y].map(|values| View::new(values, &shape).unwrap());
        for options in ways(random) {
            let options = options.group(Granularity::PerLine { axis: 0 });
            let mut found = vec![1.0; columns];
            dot_with(&options, &x, &y, &mut found).unwrap();
            assert!(bits(&found) == bits(&expected), "{shape:?}, {options:?}");
        }
    }
}

#[test]
fn short_columns_are_folded_and_searched_side_by_side() {
    let random = &mut Random(6);
    for shape @ [rows, columns] in [[1, 5], [4, 16], [5, 1], [32, 67], [33, 40], [3, 5000]] {
        let x: Vec<i16> = (0..rows * columns)
            .map(|_| random.bits() as i16 >> 12)
            .collect();
        let y: Vec<u8> = x.iter().map(|_| random.bits() as u8).collect();
        let gains = reals(random, columns);
        let mut expected = (Vec::new(), Vec::new(), Vec::new());
        for (column, gain) in gains.iter().enumerate() {
            let at = |row: usize| row * columns + column;
            let sum: i32 = (0..rows).map(|row| i32::from(x[at(row)])).sum();
            let first_peak = (0..rows).rev().max_by_key(|&row| x[at(row)]).unwrap();
            expected.0.push(sum as f32 * gain);
            expected.1.push(first_peak as i64);
            expected.2.push(y[at(first_peak)]);
        }
        let (x, y) = (
            View::new(&x, &shape).unwrap(),
            View::new(&y, &shape).unwrap(),
        );
        for group in [
            Granularity::PerLine { axis: 0 },
            Granularity::PerAxis { axis: -1 },
        ] {
            for options in ways(random) {
                let mut found = (vec![0.0; columns], vec![0; columns], vec![0; columns]);
                let outputs = (&mut found.0, &mut found.1, &mut found.2);
                let gain = Param::per_axis(&gains, 1);
                peak_with(&options.group(group), &x, &y, gain, outputs).unwrap();
                assert!(found == expected, "{shape:?}, {group:?}, {options:?}");
            }
        }
    }
}

/// Its one total goes straight to the result, and so needs no room however many rows there are.
#[qkernel]
fn sum(x: f32) -> Reduced<f32> {
    x.reduce_sum()
}

#[test]
fn many_short_rows_are_summed_on_a_small_stack() {
    on_a_small_stack(|| {
        let random = &mut Random(10);
        for shape @ [rows, len] in [[40_001, 2], [30_000, 4], [9000, 7], [5003, 32], [700, 200]] {
            let x = reals(random, rows * len);
            let expected: Vec<f32> = x.chunks(len).map(ordered_sum).collect();
            for options in ways(random) {
                let mut found = vec![1.0; rows];
                let count = allocations(|| sum_with(&options, View::new(&x, &shape)?, &mut found));
                let is_right = count == 0 && bits(&found) == bits(&expected);
                assert!(is_right, "{shape:?}, {options:?}");
            }
        }
    });
}

#[test]
fn a_reduced_output_of_another_shape_is_refused() {
    let x = View::new(&[1.0_f32; 24], &[2, 3, 4]).unwrap();
    let mut found = [9.0_f32; 12];
    for shape in [&[3, 2, 2][..], &[6, 2], &[2, 6], &[2, 2, 3]] {
        let error = sums(&x, &x, ViewMut::new(&mut found, shape).unwrap()).unwrap_err();
        assert!(matches!(error, Error::OutputShape { .. }), "{shape:?}");
    }
    assert_eq!(found, [9.0; 12]);
}

/// On long rows, one loop finds both.
#[qkernel(input = [f32, i16, u8])]
fn range(x: Input) -> Reduced<[Input; 2]> {
    [x.reduce_min(), x.reduce_max()]
}

#[test]
fn both_extremes_are_found_at_any_position() {
    let random = &mut Random(5);
    for shape @ [rows, len] in [[70, 1024], [35, 1100], [2, 4099], [1, 140_001]] {
        let mut bytes = vec![100_u8; rows * len];
        for (index, row) in bytes.chunks_mut(len).enumerate() {
            let first = random.pick(&[0, 300, len - 65, len - 1]);
            row[first] = index as u8;
            row[(first + 1 + random.below(len - 1)) % len] = 255 - index as u8;
        }
        let expected: Vec<u8> = (0..rows as u8).flat_map(|row| [row, 255 - row]).collect();
        let centred = |values: &[u8]| -> Vec<i16> {
            values.iter().map(|&value| i16::from(value) - 99).collect()
        };
        let words = centred(&bytes);
        for options in ways(random) {
            let mut found = vec![7_u8; 2 * rows];
            range_with(&options, View::new(&bytes, &shape).unwrap(), &mut found).unwrap();
            assert_eq!(found, expected, "{shape:?}, {options:?}");
            let mut found = vec![7_i16; 2 * rows];
            range_with(&options, View::new(&words, &shape).unwrap(), &mut found).unwrap();
            assert_eq!(found, centred(&expected), "{shape:?}, {options:?}");
        }
    }
}

#[test]
fn both_extremes_ignore_nan_and_order_the_zeros() {
    const NAN: f32 = f32::NAN;
    const INFINITY: f32 = f32::INFINITY;
    // Most of a row, its one other value, and its minimum and maximum.
    let cases = [
        (0.0, -0.0, [-0.0, 0.0]),
        (-0.0, 0.0, [-0.0, 0.0]),
        (0.0, 0.0, [0.0, 0.0]),
        (NAN, 2.0, [2.0, 2.0]),
        (3.0, NAN, [3.0, 3.0]),
        (NAN, INFINITY, [INFINITY, INFINITY]),
        (NAN, NAN, [NAN, NAN]),
        (1.0, -INFINITY, [-INFINITY, 1.0]),
    ];
    let random = &mut Random(6);
    for len in [256, 301, 70_001] {
        for (most, other, expected) in cases {
            let mut x = vec![most; len];
            x[random.pick(&[0, 64, len - 1])] = other;
            for options in ways(random) {
                let mut found = [7.0_f32; 2];
                range_with(&options, &x, &mut found).unwrap();
                let are_equal = format!("{found:?}") == format!("{expected:?}");
                assert!(
                    are_equal,
                    "{len} of {most}, {other}, {options:?}: {found:?}"
                );
            }
        }
    }
}
