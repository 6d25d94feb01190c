//! Users' kernels on rows and blocks, each beside a plain loop.
//!
//! A loop's float sum has 32 partial sums, so that the compiler can vectorise it. No loop is
//! inlined, so that the compiler keeps knowing that the output overlaps no input.

use std::iter::zip;

use qkernel_benches::array::noise;
use qkernel_benches::cli::Outcome;
use qkernel_benches::contest::Contest;
use qkernel_runtime::prelude::*;

const LEN: usize = 1 << 16;
const WIDTH: usize = 1024;
const ROWS: usize = LEN / WIDTH;
const MATRIX: &[usize] = &[ROWS, WIDTH];
const BLOCK: usize = 32;
const POOL: usize = 4;

pub fn enter(contest: &mut Contest) -> Outcome {
    floats(contest)?;
    integers(contest)
}

fn floats(contest: &mut Contest) -> Outcome {
    let inputs = [0, 1].map(|seed| noise::<f32>(LEN, seed));
    let [x, y] = inputs.each_ref().map(Tensor::as_slice);
    let rows = &View::new(x, MATRIX)?;
    let weights = &y[..WIDTH];
    let columns = &Options::new().group(Granularity::PerLine { axis: 0 });

    let kernel = |out: &mut [f32]| l2_normalise(rows, ViewMut::new(out, MATRIX)?);
    contest.run("L2 normalise", [LEN; 2], &kernel, &|out| {
        l2_normalise_loop(x, out)
    })?;
    let kernel = |out: &mut [f32]| min_max_scale(rows, ViewMut::new(out, MATRIX)?);
    contest.run("min-max scaling", [LEN; 2], &kernel, &|out| {
        min_max_scale_loop(x, out)
    })?;
    let kernel = |out: &mut [f32]| log_softmax(rows, ViewMut::new(out, MATRIX)?);
    let is_close = |a: f32, b: f32| (a - b).abs() < 1e-5;
    let plain_loop = |out: &mut [f32]| log_softmax_loop(x, out);
    contest.run_judged("log-softmax", [LEN; 2], &kernel, &plain_loop, is_close)?;
    contest.run(
        "matrix times vector",
        [LEN, ROWS],
        &|out| dot(rows, weights, out),
        &|out| dot_loop(x, weights, out),
    )?;
    contest.run(
        "sums of 4",
        [LEN, LEN / POOL],
        &|out| pool(x, out),
        &|out| pool_loop(x, out),
    )?;
    contest.run(
        "peak of each block",
        [LEN, LEN / BLOCK],
        &|out| block_peak(x, out),
        &|out| block_peak_loop(x, out),
    )?;
    contest.run(
        "peak of each column",
        [LEN, WIDTH],
        &|out| peak_with(columns, rows, out),
        &|out| column_peak_loop(x, out),
    )?;
    contest.run(
        "round each block to 4 bits",
        [LEN; 2],
        &|out| fake_quantize(x, out),
        &|out| fake_quantize_loop(x, out),
    )
}

fn integers(contest: &mut Contest) -> Outcome {
    let inputs = [0, 1].map(|seed| noise::<i8>(LEN, seed));
    let [a, b] = inputs.each_ref().map(Tensor::as_slice);
    let images = [2, 3].map(|seed| noise::<u8>(LEN, seed));
    let [left, right] = images.each_ref().map(Tensor::as_slice);
    let left_rows = &View::new(left, MATRIX)?;
    let right_rows = &View::new(right, MATRIX)?;
    let columns = &Options::new().group(Granularity::PerLine { axis: 0 });

    contest.run(
        "i8 dot product of each block",
        [LEN, LEN / BLOCK],
        &|out| block_dot(a, b, out),
        &|out| block_dot_loop(a, b, out),
    )?;
    contest.run(
        "absolute differences of each row",
        [LEN, ROWS],
        &|out| distance(left_rows, right_rows, out),
        &|out| distance_loop(left, right, out),
    )?;
    contest.run(
        "u8 sum of each column",
        [LEN, WIDTH],
        &|out| total_with(columns, left_rows, out),
        &|out| column_total_loop(left, out),
    )?;
    contest.run(
        "count over a level",
        [LEN, 1],
        &|out| count_bright(left, out),
        &|out| count_bright_loop(left, out),
    )
}

/// The sum of `term` of each pair, in qkernel's order for a row of up to 4,096.
#[inline(always)]
fn sum(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let mut partials = [0.0; 32];
    for (a, b) in zip(a.as_chunks::<32>().0, b.as_chunks::<32>().0) {
        for lane in 0..32 {
            partials[lane] += term(a[lane], b[lane]);
        }
    }
    for half in [16, 8, 4, 2, 1] {
        for lane in 0..half {
            partials[lane] += partials[lane + half];
        }
    }
    partials[0]
}

fn greatest(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(f32::NEG_INFINITY, f32::max)
}

fn rows<'a>(x: &'a [f32], out: &'a mut [f32]) -> impl Iterator<Item = (&'a [f32], &'a mut [f32])> {
    zip(x.chunks_exact(WIDTH), out.chunks_exact_mut(WIDTH))
}

#[qkernel]
fn l2_normalise(x: f32) -> f32 {
    x * (1.0 / (x * x).reduce_sum().sqrt())
}

#[inline(never)]
fn l2_normalise_loop(x: &[f32], out: &mut [f32]) {
    for (x, out) in rows(x, out) {
        let factor = 1.0 / sum(x, x, |a, b| a * b).sqrt();
        zip(out, x).for_each(|(out, x)| *out = x * factor);
    }
}

#[qkernel]
fn min_max_scale(x: f32) -> f32 {
    let low = x.reduce_min();
    (x - low) / (x.reduce_max() - low)
}

#[inline(never)]
fn min_max_scale_loop(x: &[f32], out: &mut [f32]) {
    for (x, out) in rows(x, out) {
        let low = x.iter().copied().fold(f32::INFINITY, f32::min);
        let range = greatest(x.iter().copied()) - low;
        zip(out, x).for_each(|(out, x)| *out = (x - low) / range);
    }
}

#[qkernel]
fn log_softmax(x: f32) -> f32 {
    let shifted = x - x.reduce_max();
    shifted - shifted.exp().reduce_sum().ln()
}

#[inline(never)]
fn log_softmax_loop(x: &[f32], out: &mut [f32]) {
    for (x, out) in rows(x, out) {
        let high = greatest(x.iter().copied());
        let logarithm = sum(x, x, |x, _| (x - high).exp()).ln();
        zip(out, x).for_each(|(out, x)| *out = x - high - logarithm);
    }
}

#[qkernel]
fn dot(a: f32, b: f32) -> Reduced<f32> {
    (a * b).reduce_sum()
}

#[inline(never)]
fn dot_loop(x: &[f32], weights: &[f32], out: &mut [f32]) {
    for (out, x) in zip(out, x.chunks_exact(WIDTH)) {
        *out = sum(x, weights, |a, b| a * b);
    }
}

#[qkernel(group = 4)]
fn pool(x: f32) -> Reduced<f32> {
    x.reduce_sum()
}

#[inline(never)]
fn pool_loop(x: &[f32], out: &mut [f32]) {
    for (out, x) in zip(out, x.as_chunks::<POOL>().0) {
        *out = (x[0] + x[2]) + (x[1] + x[3]);
    }
}

#[qkernel(group = 32)]
fn block_peak(x: f32) -> Reduced<f32> {
    x.abs().reduce_max()
}

#[inline(never)]
fn block_peak_loop(x: &[f32], out: &mut [f32]) {
    for (out, x) in zip(out, x.as_chunks::<BLOCK>().0) {
        *out = greatest(x.iter().map(|x| x.abs()));
    }
}

#[qkernel]
fn peak(x: f32) -> Reduced<f32> {
    x.abs().reduce_max()
}

#[inline(never)]
fn column_peak_loop(x: &[f32], out: &mut [f32]) {
    out.fill(0.0);
    for x in x.chunks_exact(WIDTH) {
        zip(&mut *out, x).for_each(|(out, x)| *out = out.max(x.abs()));
    }
}

#[qkernel(group = 32)]
fn fake_quantize(x: f32) -> f32 {
    let scale = x.abs().reduce_max() / 7.0;
    (x / scale).round_ties_even() * scale
}

#[inline(never)]
fn fake_quantize_loop(x: &[f32], out: &mut [f32]) {
    for (out, x) in zip(out.as_chunks_mut::<BLOCK>().0, x.as_chunks::<BLOCK>().0) {
        let scale = greatest(x.iter().map(|x| x.abs())) / 7.0;
        zip(out, x).for_each(|(out, x)| *out = (x / scale).round_ties_even() * scale);
    }
}

#[qkernel(group = 32)]
fn block_dot(a: i8, b: i8) -> Reduced<i32> {
    (a * b).reduce_sum()
}

#[inline(never)]
fn block_dot_loop(a: &[i8], b: &[i8], out: &mut [i32]) {
    for (out, (a, b)) in zip(out, zip(a.as_chunks::<BLOCK>().0, b.as_chunks::<BLOCK>().0)) {
        *out = zip(a, b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
    }
}

#[qkernel]
fn distance(a: u8, b: u8) -> Reduced<u32> {
    a.abs_diff(b).reduce_sum()
}

#[inline(never)]
fn distance_loop(a: &[u8], b: &[u8], out: &mut [u32]) {
    for (out, (a, b)) in zip(out, zip(a.chunks_exact(WIDTH), b.chunks_exact(WIDTH))) {
        *out = zip(a, b).map(|(a, &b)| u32::from(a.abs_diff(b))).sum();
    }
}

#[qkernel]
fn total(x: u8) -> Reduced<u32> {
    x.reduce_sum()
}

#[inline(never)]
fn column_total_loop(x: &[u8], out: &mut [u32]) {
    out.fill(0);
    for x in x.chunks_exact(WIDTH) {
        zip(&mut *out, x).for_each(|(out, &x)| *out += u32::from(x));
    }
}

#[qkernel]
fn count_bright(x: u8) -> Reduced<u32> {
    (x > 200).reduce_sum()
}

#[inline(never)]
fn count_bright_loop(x: &[u8], out: &mut [u32]) {
    out[0] = x.iter().map(|&x| u32::from(x > 200)).sum();
}
