//! Cases that scale each row by what they find in it.

use std::hint::black_box;
use std::iter::zip;

use qkernel_runtime::Element;
use qkernel_runtime::prelude::*;

use super::matrix::{Matrix, WIDTH, symmetric_scale};
use crate::array::{Array, blank};
use crate::case::{Case, Expected};

const EPSILON: f32 = 1e-5;
/// What a few roundings and a sum of thousands of terms can add up to, in steps of `f32`.
const STEPS: u8 = 16;

fn normalised(row: &[f64], weights: &Array) -> Vec<f64> {
    let mean_square = row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64;
    let root = (mean_square + f64::from(EPSILON)).sqrt();
    zip(row, weights.values())
        .map(|(x, weight)| x / root * weight)
        .collect()
}

pub(super) fn rms_norm<T: Element>(elements: usize) -> Case {
    let matrix = Matrix::new(T::DTYPE, WIDTH, elements, 0);
    let weights = matrix.weights(0.5..1.5, 2);
    let expected = Expected::listed(matrix.each_row(|row| normalised(row, &weights)));
    let [x, weight] = [&matrix.array, &weights].map(Array::typed::<T>);
    let read = matrix.array.bytes() + weights.bytes();
    Case::new::<T>(
        &matrix.shape,
        read,
        expected.within_steps(STEPS),
        move |options, out| ops::rms_norm_with(options, &x, &weight, black_box(EPSILON), out),
    )
}

pub(super) fn layer_norm(width: usize, elements: usize) -> Case {
    let matrix = Matrix::new(DType::F32, width, elements, 0);
    let weights = matrix.weights(0.5..1.5, 2);
    let biases = matrix.weights(-0.5..0.5, 3);
    let values = matrix.each_row(|row| {
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        let centred: Vec<_> = row.iter().map(|x| x - mean).collect();
        zip(normalised(&centred, &weights), biases.values())
            .map(|(y, bias)| y + bias)
            .collect()
    });
    // The bias may cancel the rest, so a relative error is not enough.
    let expected = Expected::listed(values).within_steps(STEPS).within(1e-6);
    let [x, weight, bias] = [&matrix.array, &weights, &biases].map(Array::typed::<f32>);
    let read = matrix.array.bytes() + 2 * weights.bytes();
    Case::new::<f32>(&matrix.shape, read, expected, move |options, out| {
        ops::layer_norm_with(options, &x, &weight, &bias, black_box(EPSILON), out)
    })
}

pub(super) fn softmax(width: usize, elements: usize) -> Case {
    let matrix = Matrix::new(DType::F32, width, elements, 0);
    let values = matrix.each_row(|row| {
        let total = row.iter().map(|x| x.exp()).sum::<f64>();
        row.iter().map(|x| x.exp() / total).collect()
    });
    let expected = Expected::listed(values).within_steps(STEPS);
    let x = matrix.array.typed::<f32>();
    Case::new::<f32>(
        &matrix.shape,
        matrix.array.bytes(),
        expected,
        move |options, out| ops::softmax_with(options, &x, out),
    )
}

#[qkernel]
fn add_norm_quantize(x: f32, residual: f32, weight: f32) -> (i8, Reduced<f32>, f32) {
    let sum = x + residual;
    let y = sum * ((sum * sum).reduce_mean() + 1e-5).rsqrt() * weight;
    let scale = y.abs().reduce_max() / 127.0;
    (y / scale, scale, sum)
}

pub(super) fn add_rms_norm(elements: usize) -> Case {
    let [matrix, residuals] = [0, 1].map(|seed| Matrix::new(DType::F32, WIDTH, elements, seed));
    let weights = matrix.weights(0.5..1.5, 2);
    let sum = |index| matrix.array.get(index) + residuals.array.get(index);
    let shape = matrix.shape;
    let sums = Array::from_fn(DType::F32, &shape, &sum).values();
    let mut scales = Vec::new();
    let mut quotients = Vec::new();
    for row in sums.chunks(WIDTH) {
        let row = normalised(row, &weights);
        let scale = symmetric_scale(&row);
        quotients.extend(row.iter().map(|y| y / scale));
        scales.push(scale);
    }
    let expected = vec![
        Expected::listed(quotients).within_steps(STEPS),
        Expected::listed(scales).within_steps(STEPS),
        Expected::listed(sums),
    ];
    let [x, residual, weight] =
        [&matrix.array, &residuals.array, &weights].map(Array::typed::<f32>);
    let outputs = (
        blank::<i8>(&shape),
        blank::<f32>(&[shape[0], 1]),
        blank::<f32>(&shape),
    );
    let read = 2 * matrix.array.bytes() + weights.bytes();
    Case::several(
        elements,
        read,
        outputs,
        expected,
        move |options, (codes, scale, sum)| {
            add_norm_quantize_with(options, &x, &residual, &weight, (codes, scale, sum))
        },
    )
}
