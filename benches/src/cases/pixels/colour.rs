//! From bytes to bytes: colour spaces, alpha, tables and ranges.

use std::hint::black_box;

use qkernel_runtime::prelude::*;

use super::image::{converted, image, pixel, shape};
use crate::array::{Array, matrix, noise};
use crate::case::{Case, Expected};

#[qkernel]
fn grey(pixel: [u8; 3]) -> u8 {
    let [r, g, b] = pixel;
    (9798 * r + 19235 * g + 3735 * b + 16384) >> 15
}

pub(super) fn rgb_to_grey(pixels: usize) -> Case {
    let formula = |[r, g, b]: [i32; 3]| [(9798 * r + 19235 * g + 3735 * b + 16384) >> 15];
    converted(pixels, formula, |options, x, out| {
        grey_with(options, x, out)
    })
}

#[qkernel]
fn ycrcb(pixel: [u8; 3]) -> [u8; 3] {
    let [r, g, b] = pixel;
    let luma = (4899 * r + 9617 * g + 1868 * b + 8192) >> 14;
    let cr = (((r - luma) * 11682 + 8192) >> 14) + 128;
    let cb = (((b - luma) * 9241 + 8192) >> 14) + 128;
    [luma, cr, cb]
}

pub(super) fn rgb_to_ycrcb(pixels: usize) -> Case {
    let formula = |[r, g, b]: [i32; 3]| {
        let luma = (4899 * r + 9617 * g + 1868 * b + 8192) >> 14;
        let chroma = |channel: i32, factor: i32| (((channel - luma) * factor + 8192) >> 14) + 128;
        [luma, chroma(r, 11682), chroma(b, 9241)]
    };
    converted(pixels, formula, |options, x, out| {
        ycrcb_with(options, x, out)
    })
}

#[qkernel]
mod yuv {
    fn rgb(luma: u8, chroma: [u8; 2]) -> [i32; 3] {
        let [u, v] = chroma.map(|c| c - 128);
        let base = (luma - 16).max(0) * 1_220_542 + (1 << 19);
        let r = base + 1_673_527 * v;
        let g = base - 852_492 * v - 409_993 * u;
        let b = base + 2_116_026 * u;
        [r >> 20, g >> 20, b >> 20]
    }

    fn pair(luma: [u8; 2], chroma: [u8; 2]) -> [i32; 6] {
        let left = rgb(luma[0], chroma);
        let right = rgb(luma[1], chroma);
        [left[0], left[1], left[2], right[0], right[1], right[2]]
    }

    /// The four pixels that share their chroma.
    #[qkernel]
    pub fn square(top: [u8; 2], bottom: [u8; 2], chroma: [u8; 2]) -> ([u8; 6], [u8; 6]) {
        (pair(top, chroma), pair(bottom, chroma))
    }

    #[qkernel]
    pub fn single(luma: u8, chroma: [u8; 2]) -> [u8; 3] {
        rgb(luma, chroma)
    }
}

/// Takes half the height and half the width, the two planes and the output.
type Nv12 = fn(&Options, [usize; 2], View<u8>, View<u8>, ViewMut<u8>) -> Result<(), Error>;

fn nv12(pixels: usize, call: Nv12) -> Case {
    let [height, width] = matrix(pixels);
    let halves = [height / 2, width / 2];
    let luma = image(pixels, 1, 0);
    let chroma = Array::noise(DType::U8, &[halves[0], halves[1], 2], 1);
    let [y, uv] = [&luma, &chroma].map(Array::typed::<u8>);
    let expected = Expected::new(move |index| {
        let at = index / 3;
        let [u, v] = pixel(&chroma, at / width / 2 * halves[1] + at % width / 2).map(|c| c - 128);
        let base = (luma.get(at) as i32 - 16).max(0) * 1_220_542 + (1 << 19);
        let offsets = [1_673_527 * v, -852_492 * v - 409_993 * u, 2_116_026 * u];
        (base + offsets[index % 3]) >> 20
    });
    let case = Case::new(
        &shape(pixels, 3),
        pixels * 3 / 2,
        expected,
        move |options, out| call(options, halves, y.view(), uv.view(), out.view_mut()?),
    );
    case.per(pixels)
}

pub(super) fn nv12_to_rgb(pixels: usize) -> Case {
    nv12(pixels, |options, [rows, columns], luma, chroma, out| {
        let (top, bottom) = luma.reshape(&[rows, 2, columns, 2])?.split_at(1, 1)?;
        let out = out.reshape(&[rows, 2, columns, 6])?.split_at(1, 1)?;
        yuv::square_with(options, top, bottom, chroma.insert_axis(1)?, out)
    })
}

pub(super) fn nv12_to_rgb_by_pixel(pixels: usize) -> Case {
    nv12(pixels, |options, [rows, columns], luma, chroma, out| {
        let luma = luma.reshape(&[rows, 2, columns, 2])?;
        let chroma = chroma.reshape(&[rows, 1, columns, 1, 2])?;
        yuv::single_with(
            options,
            luma,
            chroma,
            out.reshape(&[rows, 2, columns, 2, 3])?,
        )
    })
}

#[qkernel]
fn times_alpha(pixel: [u8; 4]) -> [u8; 4] {
    let [r, g, b, a] = pixel;
    let scaled = |c| (c * a + 127) / 255;
    [scaled(r), scaled(g), scaled(b), a]
}

pub(super) fn premultiply(pixels: usize) -> Case {
    let formula = |[r, g, b, a]: [i32; 4]| [r, g, b, 255].map(|c| (c * a + 127) / 255);
    converted(pixels, formula, |options, x, out| {
        times_alpha_with(options, x, out)
    })
}

#[qkernel]
fn transform(pixel: [u8; 3], m: Param<[f32; 9]>) -> [u8; 3] {
    let [r, g, b] = pixel;
    core::array::from_fn(|c| m[3 * c] * r + m[3 * c + 1] * g + m[3 * c + 2] * b)
}

pub(super) fn color_matrix(pixels: usize) -> Case {
    const MATRIX: [[f32; 3]; 3] = [
        [1.5991, -0.4243, -0.1877],
        [-0.2663, 1.4609, -0.2071],
        [0.0297, -0.5627, 1.5203],
    ];
    let formula = |pixel: [i32; 3]| {
        let [r, g, b] = pixel.map(|c| c as f32);
        MATRIX.map(|m| (m[0] * r + m[1] * g + m[2] * b).round_ties_even() as i32)
    };
    converted(pixels, formula, |options, x, out| {
        transform_with(options, x, black_box(MATRIX.as_flattened()), out)
    })
}

#[qkernel]
fn look_up(x: u8, table: Param<[u8; 256]>) -> u8 {
    table[x]
}

pub(super) fn lut_rgb(pixels: usize) -> Case {
    let table = noise::<u8>(256, 1);
    let entries = table.clone();
    let formula = move |pixel: [i32; 3]| pixel.map(|c| entries.as_slice()[c as usize].into());
    converted(pixels, formula, move |options, x, out| {
        look_up_with(options, x, table.as_slice(), out)
    })
}

#[qkernel]
fn in_range(pixel: [u8; 3], low: Param<[u8; 3]>, high: Param<[u8; 3]>) -> u8 {
    let mut is_inside = true;
    for c in 0..3 {
        is_inside = is_inside && low[c] <= pixel[c] && pixel[c] <= high[c];
    }
    if is_inside { 255 } else { 0 }
}

pub(super) fn in_range_rgb(pixels: usize) -> Case {
    const LOW: [u8; 3] = [20, 40, 60];
    const HIGH: [u8; 3] = [200, 220, 240];
    let formula = |pixel: [i32; 3]| {
        let is_inside = (0..3).all(|c| (LOW[c]..=HIGH[c]).contains(&(pixel[c] as u8)));
        [255 * i32::from(is_inside)]
    };
    converted(pixels, formula, |options, x, out| {
        in_range_with(options, x, black_box(&LOW), black_box(&HIGH), out)
    })
}
