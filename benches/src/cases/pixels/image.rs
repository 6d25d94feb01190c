//! Random images, and cases that turn each pixel into another.

use qkernel_runtime::prelude::*;

use crate::array::{Array, matrix};
use crate::case::{Case, Expected};

/// The shape of a nearly square image. One of a single channel has no axis for it.
pub(super) fn shape(pixels: usize, channels: usize) -> Vec<usize> {
    let mut shape = matrix(pixels).to_vec();
    shape.extend((channels > 1).then_some(channels));
    shape
}

/// An image of random bytes.
pub(super) fn image(pixels: usize, channels: usize, seed: u64) -> Array {
    Array::noise(DType::U8, &shape(pixels, channels), seed)
}

/// The channels of the pixel at a flat index.
pub(super) fn pixel<const N: usize>(image: &Array, index: usize) -> [i32; N] {
    std::array::from_fn(|channel| image.get(N * index + channel) as i32)
}

/// `call` must give `formula` of each pixel of a random image, saturated to bytes.
pub(super) fn converted<const N: usize, const M: usize>(
    pixels: usize,
    formula: impl Fn([i32; N]) -> [i32; M] + 'static,
    call: impl Fn(&Options, &Tensor<u8>, &mut Tensor<u8>) -> Result<(), Error> + 'static,
) -> Case {
    let image = image(pixels, N, 0);
    let x = image.typed();
    let expected = Expected::new(move |index| formula(pixel(&image, index / M))[index % M]);
    let call = move |options: &Options, out: &mut Tensor<u8>| call(options, &x, out);
    Case::new(&shape(pixels, M), N * pixels, expected, call).per(pixels)
}
