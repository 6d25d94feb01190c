//! Cases that only move values.

use qkernel_runtime::Element;
use qkernel_runtime::prelude::*;

use super::image::{converted, image, shape};
use crate::array::{Array, blank, matrix};
use crate::case::{Case, Expected};

#[qkernel]
fn swap_red_and_blue(pixel: [u8; 3]) -> [u8; 3] {
    let [r, g, b] = pixel;
    [b, g, r]
}

pub(super) fn rgb_to_bgr(pixels: usize) -> Case {
    converted(
        pixels,
        |[r, g, b]| [b, g, r],
        |options, x, out| swap_red_and_blue_with(options, x, out),
    )
}

#[qkernel]
fn drop_alpha(pixel: [u8; 4]) -> [u8; 3] {
    [pixel[0], pixel[1], pixel[2]]
}

pub(super) fn rgba_to_rgb(pixels: usize) -> Case {
    converted(
        pixels,
        |[r, g, b, _]| [r, g, b],
        |options, x, out| drop_alpha_with(options, x, out),
    )
}

#[qkernel]
fn split(pixel: [u8; 3]) -> (u8, u8, u8) {
    (pixel[0], pixel[1], pixel[2])
}

pub(super) fn split_rgb(pixels: usize) -> Case {
    let image = image(pixels, 3, 0);
    let x = image.typed::<u8>();
    let plane = || blank::<u8>(&matrix(pixels));
    let planes = (plane(), plane(), plane());
    let expected = (0..3).map(|channel| {
        let image = image.clone();
        Expected::new(move |index| image.get(3 * index + channel))
    });
    Case::several(
        pixels,
        3 * pixels,
        planes,
        expected.collect(),
        move |options, (r, g, b)| split_with(options, &x, (r, g, b)),
    )
}

#[qkernel]
fn merge(r: u8, g: u8, b: u8) -> [u8; 3] {
    [r, g, b]
}

pub(super) fn merge_rgb(pixels: usize) -> Case {
    let planes = [0, 1, 2].map(|seed| image(pixels, 1, seed));
    let [r, g, b] = planes.each_ref().map(Array::typed::<u8>);
    let expected = Expected::new(move |index| planes[index % 3].get(index / 3));
    let case = Case::new::<u8>(
        &shape(pixels, 3),
        3 * pixels,
        expected,
        move |options, out| merge_with(options, &r, &g, &b, out),
    );
    case.per(pixels)
}

pub(super) fn transpose<T: Element>(pixels: usize) -> Case {
    let [rows, columns] = matrix(pixels);
    let array = Array::noise(T::DTYPE, &[rows, columns], 0);
    let x = array.typed::<T>();
    let read = array.bytes();
    let expected = Expected::new(move |index| array.get(index % rows * columns + index / rows));
    Case::new::<T>(&[columns, rows], read, expected, move |options, out| {
        ops::copy_with(options, x.view().transpose(0, 1)?, out)
    })
}
