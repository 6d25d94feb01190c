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

#[qkernel]
fn add_code(sum: f32, code: Quantized<u8>) -> f32 {
    sum + code
}

/// The codes are a region of a wider matrix, and their zero points are widened before they are used.
#[test]
fn a_short_last_block_or_tile_changes_no_other() -> Result<(), Error> {
    const MARGIN: usize = 3;
    let random = &mut Random(4);
    let blocks = |axis, size| Granularity::PerBlock { axis, size };
    let tiles = |rows, columns| Granularity::PerTile { rows, columns };
    for shape @ [height, width] in [[3, 50], [67, 100], [400, 97], [130, 256], [41, 700]] {
        let pitch = width + MARGIN;
        let codes: Vec<u8> = (0..height * pitch).map(|_| random.bits() as u8).collect();
        let region = View::strided(&codes, &shape, &[pitch as isize, 1], 0)?;
        let sums: Vec<f32> = (0..height * width).map(|at| at as f32).collect();
        for (granularity, [rows, columns]) in [
            (blocks(1, 10), [1, 10]),
            (blocks(1, 16), [1, 16]),
            (blocks(1, 32), [1, 32]),
            (blocks(1, 48), [1, 48]),
            (blocks(0, 2), [2, 1]),
            (blocks(0, 32), [32, 1]),
            (tiles(2, 32), [2, 32]),
            (tiles(32, 32), [32, 32]),
            (tiles(41, 24), [41, 24]),
            (tiles(128, 128), [128, 128]),
        ] {
            let param_shape = [height.div_ceil(rows), width.div_ceil(columns)];
            let count = param_shape[0] * param_shape[1];
            let scales: Vec<f32> = (0..count).map(|_| random.below(9) as f32 + 1.0).collect();
            let zero_points: Vec<u8> = (0..count).map(|_| random.bits() as u8).collect();
            let expected = |at: usize| {
                let (row, column) = (at / width, at % width);
                let param = row / rows * param_shape[1] + column / columns;
                let code = f32::from(codes[row * pitch + column]);
                sums[at] + (code - f32::from(zero_points[param])) * scales[param]
            };
            let expected: Vec<f32> = (0..sums.len()).map(expected).collect();
            let scales = View::new(&scales, &param_shape)?;
            let zero_points = View::new(&zero_points, &param_shape)?;
            let code = || Quantized::new(region, scales, zero_points).with_granularity(granularity);
            for options in &ways(random) {
                let mut out = sums.clone();
                add_code_with(options, InPlace, code(), ViewMut::new(&mut out, &shape)?)?;
                assert!(out == expected, "in place, {shape:?}, {granularity:?}");

                out.fill(f32::NAN);
                let view = ViewMut::new(&mut out, &shape)?;
                add_code_with(options, View::new(&sums, &shape)?, code(), view)?;
                assert!(out == expected, "{shape:?}, {granularity:?}, {options:?}");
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
