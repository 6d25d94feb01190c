//! Calls that a loop takes as layers of a few rows, or as rows with gaps between them.

use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::grid::ways;

#[qkernel]
fn affine(x: i32, gain: Param<i32>, offset: i32) -> i32 {
    x * (gain + 1) + offset
}

#[qkernel]
fn scale(x: f32, gain: Param<f32>) -> f32 {
    x * gain
}

/// Rows of a few steps, ragged ones, and ones long enough to be aligned.
const SHAPES: [[usize; 3]; 7] = [
    [3, 2, 5],
    [40, 2, 32],
    [50, 3, 17],
    [9, 5, 100],
    [300, 2, 64],
    [3, 4, 600],
    [2, 3, 1024],
];

fn numbers(random: &mut Random, len: usize) -> Vec<i32> {
    (0..len).map(|_| random.below(2001) as i32 - 1000).collect()
}

#[test]
fn an_input_and_a_param_may_each_repeat_along_any_axis() -> Result<(), Error> {
    let random = &mut Random(1);
    for shape @ [layers, rows, columns] in SHAPES {
        let len = layers * rows * columns;
        let x = numbers(random, len);
        let offsets = numbers(random, layers * columns);
        let offset_view = View::new(&offsets, &[layers, 1, columns])?;
        for axis in 0..3 {
            let gains = numbers(random, shape[axis]);
            let gain = || Param::per_axis(&gains, axis as isize);
            let expected = |at: usize| {
                let index = [at / columns / rows, at / columns % rows, at % columns];
                x[at] * (gains[index[axis]] + 1) + offsets[index[0] * columns + index[2]]
            };
            let expected: Vec<i32> = (0..len).map(expected).collect();
            for options in &ways(random) {
                let mut out = x.clone();
                let view = ViewMut::new(&mut out, &shape)?;
                affine_with(options, InPlace, gain(), offset_view, view)?;
                assert!(out == expected, "in place, {shape:?}, axis {axis}");

                out.fill(0);
                let view = ViewMut::new(&mut out, &shape)?;
                affine_with(options, View::new(&x, &shape)?, gain(), offset_view, view)?;
                assert!(out == expected, "{shape:?}, axis {axis}");
            }
        }
    }
    Ok(())
}

#[test]
fn blocks_and_tiles_keep_their_own_params() -> Result<(), Error> {
    let random = &mut Random(2);
    let floats = |numbers: Vec<i32>| numbers.into_iter().map(|number| number as f32);
    for shape @ [height, width] in [[90, 100], [64, 256], [7, 2000]] {
        let x: Vec<f32> = floats(numbers(random, height * width)).collect();
        for [rows, columns] in [[1, 24], [1, 32], [3, 1], [24, 1], [2, 64], [32, 48]] {
            let granularity = Granularity::PerTile { rows, columns };
            let param_shape = [height.div_ceil(rows), width.div_ceil(columns)];
            let gains: Vec<f32> = floats(numbers(random, param_shape.iter().product())).collect();
            let gain_at =
                |at: usize| gains[at / width / rows * param_shape[1] + at % width / columns];
            let expected: Vec<f32> = (0..x.len()).map(|at| x[at] * gain_at(at)).collect();
            for options in &ways(random) {
                let mut out = vec![f32::NAN; x.len()];
                let gain = Param::new(View::new(&gains, &param_shape)?, granularity);
                let view = ViewMut::new(&mut out, &shape)?;
                scale_with(options, View::new(&x, &shape)?, gain, view)?;
                assert!(out == expected, "{shape:?} in tiles of {rows} by {columns}");
            }
        }
    }
    Ok(())
}

#[test]
fn ragged_rows_of_a_region_are_each_changed_once_in_place() -> Result<(), Error> {
    const MARGIN: usize = 8;
    let random = &mut Random(3);
    for columns in (1..=70).chain([97, 129, 257]) {
        for rows in [2, 3, 40, 700] {
            let pitch = columns + MARGIN;
            let before = numbers(random, rows * pitch);
            let offsets = numbers(random, columns);
            let expected = |(at, &x): (usize, &i32)| match offsets.get(at % pitch) {
                Some(offset) => x * 3 + offset,
                None => x,
            };
            let expected: Vec<i32> = before.iter().enumerate().map(expected).collect();
            for options in &ways(random) {
                let mut out = before.clone();
                let region = ViewMut::strided(&mut out, &[rows, columns], &[pitch as isize, 1], 0)?;
                affine_with(options, InPlace, 2, &offsets, region)?;
                assert!(out == expected, "{rows} rows of {columns}, {options:?}");
            }
        }
    }
    Ok(())
}
