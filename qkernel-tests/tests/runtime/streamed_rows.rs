//! Long rows that are streamed although they start anywhere within a cache line.

use std::fmt::Debug;

use qkernel_runtime::__private::{Strategy, forcing};
use qkernel_runtime::Unpacked;
use qkernel_runtime::prelude::*;

/// Rows, columns and the margin before each row. The longest are streamed so on any CPU.
const REGIONS: [[usize; 3]; 8] = [
    [37, 385, 0],
    [23, 1100, 3],
    [1, 24_700, 1],
    [9, 24_641, 0],
    [6, 24_576, 40],
    [9, 8192, 64],
    [19, 8200, 16],
    [135, 8302, 4],
];

#[qkernel]
fn raised(a: u8, offset: Param<u16>) -> u16 {
    a + offset
}

#[qkernel]
fn scaled(a: u8, root: Param<u16>) -> f64 {
    a as f64 * (root as f64 * root as f64)
}

#[qkernel]
fn inverted(a: u8) -> u8 {
    255 - a
}

#[qkernel]
fn brightened(a: u8) -> u8 {
    (a as f32 * 255.0).sqrt().floor()
}

#[qkernel]
fn below_peak(a: u8) -> u32 {
    a.reduce_max() - a
}

type Call<'a, T> = dyn Fn(&Options, View<u8>, ViewMut<T>) -> Result<(), Error> + 'a;

/// `expected` gives each result from its row of codes, and its row and column.
fn check<T: Unpacked + PartialEq + Debug + From<u8>>(
    [rows, columns, margin]: [usize; 3],
    call: &Call<T>,
    expected: &dyn Fn(&[u8], [usize; 2]) -> T,
) {
    let untouched = T::from(0xa5);
    let pitch = margin + columns;
    let codes: Vec<u8> = (0..rows * columns).map(|at| (at % 251) as u8).collect();
    let mut wanted = vec![untouched; rows * pitch];
    for (row, line) in codes.chunks(columns).enumerate() {
        for column in 0..columns {
            wanted[row * pitch + margin + column] = expected(line, [row, column]);
        }
    }
    for isa in Isa::available().unwrap() {
        for strategy in [Strategy::Streaming, Strategy::Backward, Strategy::Woven] {
            let options = forcing(Options::new().isa(isa), strategy);
            let mut results = vec![untouched; rows * pitch];
            let whole = ViewMut::new(&mut results, &[rows, pitch]).unwrap();
            let region = whole.region(&[0..rows, margin..pitch]).unwrap();
            call(
                &options,
                View::new(&codes, &[rows, columns]).unwrap(),
                region,
            )
            .unwrap();
            assert!(results == wanted, "{rows} by {columns}, {options:?}");
        }
    }
}

#[test]
fn params_along_either_axis() {
    for region in REGIONS {
        for axis in [0, 1] {
            let values: Vec<u16> = (0..region[axis] as u16).map(|index| 2 * index).collect();
            let param = || Param::per_axis(&values, axis as isize);
            check(
                region,
                &|options, a, out| raised_with(options, a, param(), out),
                &|line, at| u16::from(line[at[1]]) + values[at[axis]],
            );
            check(
                region,
                &|options, a, out| scaled_with(options, a, param(), out),
                &|line, at| f64::from(line[at[1]]) * f64::from(values[at[axis]]).powi(2),
            );
        }
    }
}

/// Only rows with no work on params are woven with each other.
#[test]
fn no_params() {
    for region in REGIONS {
        check(
            region,
            &|options, a, out| inverted_with(options, a, out),
            &|line, [_, column]| !line[column],
        );
    }
}

#[test]
fn a_table() {
    for region in REGIONS {
        check(
            region,
            &|options, a, out| brightened_with(options, a, out),
            &|line, [_, column]| (u32::from(line[column]) * 255).isqrt() as u8,
        );
    }
}

#[test]
fn rows_that_are_reduced() {
    for region in [[11, 700, 0], [5, 4001, 3]] {
        check(
            region,
            &|options, a, out| below_peak_with(options, a, out),
            // Each row has every code up to 250.
            &|line, [_, column]| 250 - u32::from(line[column]),
        );
    }
}
