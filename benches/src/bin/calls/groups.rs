//! Small calls with arrays, several results, tables and reductions.

use std::hint::black_box;

use qkernel_benches::array::{noise, uniform};
use qkernel_benches::cli::Outcome;
use qkernel_runtime::prelude::*;

use crate::clock::{Clock, FLAT};

const MATRIX: &[usize] = &[4, 16];

#[qkernel]
fn brightness(pixel: [f32; 3]) -> f32 {
    pixel[0] + pixel[1] + pixel[2]
}

#[qkernel]
fn swap(pair: [f32; 2]) -> [f32; 2] {
    [pair[1], pair[0]]
}

#[qkernel]
fn butterfly(a: f32, b: f32) -> (f32, f32) {
    (a + b, a - b)
}

#[qkernel]
fn look_up(x: u8, table: Param<[f32; 16]>) -> f32 {
    table[x & 15]
}

#[qkernel]
fn total(x: f32) -> Reduced<f32> {
    x.reduce_sum()
}

#[qkernel]
fn below_peak(x: f32) -> f32 {
    x - x.reduce_max()
}

pub fn measure(clock: &mut Clock) -> Outcome {
    // Small whole numbers have the same sum in any order.
    let whole = uniform::<i8>(3 * FLAT, -100.0..100.0, 3);
    let x: Vec<f32> = whole.as_slice().iter().map(|&value| value.into()).collect();
    let x = Tensor::from_slice(&x, &[x.len()])?;
    arrays(clock, x.as_slice())?;
    reductions(clock, x.as_slice())
}

fn arrays(clock: &mut Clock, x: &[f32]) -> Outcome {
    for len in [1, 5, FLAT] {
        let pixels = &x[..3 * len];
        let expected = &|at: usize| x[3 * at..][..3].iter().sum();
        clock.slice(&format!("array in, {len} of 3"), len, expected, |out| {
            brightness(black_box(pixels), out)
        })?;
        let pairs = &x[..2 * len];
        clock.slice(
            &format!("array in and out, {len} of 2"),
            2 * len,
            &|at| x[at ^ 1],
            |out| swap(black_box(pairs), out),
        )?;
        let (a, b) = pairs.split_at(len);
        let expected = &|at: usize| {
            if at < len {
                a[at] + b[at]
            } else {
                a[at - len] - b[at - len]
            }
        };
        clock.slice(&format!("two results, {len}"), 2 * len, expected, |out| {
            butterfly(black_box(a), black_box(b), out.split_at_mut(len))
        })?;
    }
    let codes = noise::<u8>(FLAT, 4);
    let codes = codes.as_slice();
    clock.slice(
        "table of 16, 64",
        FLAT,
        &|at| x[usize::from(codes[at] & 15)],
        |out| look_up(black_box(codes), black_box(&x[..16]), out),
    )
}

fn reductions(clock: &mut Clock, x: &[f32]) -> Outcome {
    let peak = |values: &[f32]| values.iter().copied().fold(f32::MIN, f32::max);
    for len in [1, 3, 16, FLAT] {
        let x = &x[..len];
        clock.slice(&format!("sum, {len}"), 1, &|_| x.iter().sum(), |out| {
            total(black_box(x), out)
        })?;
        clock.slice(
            &format!("x - max(x), {len}"),
            len,
            &|at| x[at] - peak(x),
            |out| below_peak(black_box(x), out),
        )?;
    }
    let matrix = View::new(&x[..FLAT], MATRIX)?;
    let row = |index: usize| &x[16 * index..][..16];
    clock.slice(
        "sum, rows of [4, 16]",
        4,
        &|at| row(at).iter().sum(),
        |out| total(black_box(&matrix), out),
    )?;
    let columns = Options::new().group(Granularity::PerLine { axis: 0 });
    let expected = &|at: usize| (0..4).map(|index| row(index)[at]).sum();
    clock.slice("sum, columns of [4, 16]", 16, expected, |out| {
        total_with(&columns, black_box(&matrix), out)
    })?;
    clock.view(
        "x - max(x), rows of [4, 16]",
        MATRIX,
        &|at| x[at] - peak(row(at / 16)),
        |out| below_peak(black_box(&matrix), out),
    )
}
