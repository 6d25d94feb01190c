//! Images of floats.

use std::hint::black_box;

use qkernel_runtime::prelude::*;

use super::image::{image, shape};
use crate::array::{Array, matrix};
use crate::case::{Case, Expected};

#[qkernel]
fn normalise(pixel: [u8; 3], mean: Param<[f32; 3]>, factor: Param<[f32; 3]>) -> [f32; 3] {
    core::array::from_fn(|c| (pixel[c] - mean[c]) * factor[c])
}

pub(super) fn hwc_to_chw(pixels: usize) -> Case {
    const MEAN: [f32; 3] = [123.675, 116.28, 103.53];
    const FACTOR: [f32; 3] = [1.0 / 58.395, 1.0 / 57.12, 1.0 / 57.375];
    let [height, width] = matrix(pixels);
    let image = image(pixels, 3, 0);
    let x = image.typed::<u8>();
    let expected = Expected::new(move |index| {
        let channel = index / pixels;
        (image.get(index % pixels * 3 + channel) as f32 - MEAN[channel]) * FACTOR[channel]
    });
    let case = Case::new::<f32>(
        &[3, height, width],
        3 * pixels,
        expected,
        move |options, out| {
            let planar = out.view_mut()?.permute(&[1, 2, 0])?;
            normalise_with(options, &x, black_box(&MEAN), black_box(&FACTOR), planar)
        },
    );
    case.per(pixels)
}

#[qkernel]
fn to_bytes(pixel: [f32; 3]) -> [u8; 3] {
    pixel.map(|c| c * 255.0)
}

pub(super) fn chw_to_hwc(pixels: usize) -> Case {
    let [height, width] = matrix(pixels);
    let planes = Array::uniform(DType::F32, &[3, height, width], 0.0..1.05, 0);
    let x = planes.typed::<f32>();
    let read = planes.bytes();
    let expected =
        Expected::new(move |index| planes.get(index % 3 * pixels + index / 3) as f32 * 255.0);
    let case = Case::new::<u8>(&shape(pixels, 3), read, expected, move |options, out| {
        to_bytes_with(options, x.view().permute(&[1, 2, 0])?, out)
    });
    case.per(pixels)
}

#[qkernel]
fn power(x: f32, exponent: Param<f32>) -> f32 {
    x.powf(exponent)
}

pub(super) fn gamma(pixels: usize) -> Case {
    const GAMMA: f32 = 1.0 / 2.2;
    let array = Array::uniform(DType::F32, &matrix(pixels), 1e-3..1.0, 0);
    let x = array.typed::<f32>();
    let read = array.bytes();
    let expected = Expected::new(move |index| array.get(index).powf(GAMMA.into())).within_steps(2);
    Case::new::<f32>(&matrix(pixels), read, expected, move |options, out| {
        power_with(options, &x, black_box(GAMMA), out)
    })
}

#[qkernel]
fn complex_product(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]
}

pub(super) fn complex_mul(pixels: usize) -> Case {
    let shape = shape(pixels, 2);
    let factors = [0, 1].map(|seed| Array::noise(DType::F32, &shape, seed));
    let [a, b] = factors.each_ref().map(Array::typed::<f32>);
    let read = 2 * factors[0].bytes();
    let expected = Expected::new(move |index| {
        let parts = |factor: &Array| [index & !1, index | 1].map(|at| factor.get(at) as f32);
        let [a, b] = factors.each_ref().map(parts);
        [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]][index % 2]
    });
    let case = Case::new::<f32>(&shape, read, expected, move |options, out| {
        complex_product_with(options, &a, &b, out)
    });
    case.per(pixels)
}
