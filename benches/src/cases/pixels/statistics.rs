//! Reductions of a whole image.

use std::iter::zip;

use qkernel_runtime::prelude::*;

use super::image::image;
use crate::array::{Array, blank, matrix};
use crate::case::{Case, Expected};

pub(super) fn sum(pixels: usize) -> Case {
    let image = image(pixels, 1, 0);
    let x = image.typed::<u8>();
    let expected = Expected::listed(vec![image.values().iter().sum::<f64>()]);
    let case = Case::new::<u64>(&[], pixels, expected, move |options, out| {
        ops::reduce_sum_with(options, x.as_slice(), out)
    });
    case.per(pixels)
}

#[qkernel(group = all)]
fn extremes(x: u8) -> (Reduced<u8>, Reduced<u8>) {
    (x.reduce_min(), x.reduce_max())
}

pub(super) fn min_max(pixels: usize) -> Case {
    let bytes = image(pixels, 1, 0);
    let clipped = |index| bytes.get(index).clamp(3.0, 250.0);
    let x = Array::from_fn(DType::U8, &matrix(pixels), &clipped).typed::<u8>();
    let found = [x.as_slice().iter().min(), x.as_slice().iter().max()];
    let expected = found.map(|extreme| Expected::listed(Vec::from_iter(extreme.copied())));
    let outputs = (blank::<u8>(&[]), blank::<u8>(&[]));
    Case::several(
        pixels,
        pixels,
        outputs,
        expected.into(),
        move |options, (low, high)| extremes_with(options, &x, (low, high)),
    )
}

#[qkernel(group = all)]
fn moments(pixel: [u8; 3]) -> (Reduced<[f64; 3]>, Reduced<[f64; 3]>) {
    let count = group_len() as f64;
    let mean = pixel.map(|c| c.reduce_sum() as f64 / count);
    let square = pixel.map(|c| (c * c).reduce_sum() as f64 / count);
    let deviation: [f64; 3] = core::array::from_fn(|c| (square[c] - mean[c] * mean[c]).sqrt());
    (mean, deviation)
}

pub(super) fn mean_std(pixels: usize) -> Case {
    let image = image(pixels, 3, 0);
    let x = image.typed::<u8>();
    let moment = |channel: usize, power: i32| {
        let terms = (0..pixels).map(|index| image.get(3 * index + channel).powi(power));
        terms.sum::<f64>() / pixels as f64
    };
    let means = [0, 1, 2].map(|c| moment(c, 1));
    let deviations = [0, 1, 2].map(|c| (moment(c, 2) - means[c] * means[c]).sqrt());
    let expected = [means, deviations].map(|values| Expected::listed(values.into()));
    let outputs = (blank::<f64>(&[3]), blank::<f64>(&[3]));
    Case::several(
        pixels,
        3 * pixels,
        outputs,
        expected.into(),
        move |options, (mean, deviation)| moments_with(options, &x, (mean, deviation)),
    )
}

#[qkernel(group = all)]
fn squared_distance(a: u8, b: u8) -> Reduced<u64> {
    ((a - b) * (a - b)).reduce_sum()
}

pub(super) fn squared_error(pixels: usize) -> Case {
    let images = [0, 1].map(|seed| image(pixels, 1, seed));
    let [a, b] = images.each_ref().map(Array::typed::<u8>);
    let squares = zip(images[0].values(), images[1].values()).map(|(a, b)| (a - b) * (a - b));
    let expected = Expected::listed(vec![squares.sum::<f64>()]);
    let case = Case::new::<u64>(&[], 2 * pixels, expected, move |options, out| {
        squared_distance_with(options, &a, &b, out)
    });
    case.per(pixels)
}
