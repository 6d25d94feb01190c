//! Users' image kernels, each beside the plain loop that gives the same results.
//!
//! No loop is inlined, so that the compiler keeps knowing that the output overlaps no input.

use std::hint::black_box;
use std::iter::zip;

use qkernel_benches::array::noise;
use qkernel_benches::cli::Outcome;
use qkernel_benches::contest::Contest;
use qkernel_runtime::prelude::*;

const PIXELS: usize = 1 << 16;

pub fn enter(contest: &mut Contest) -> Outcome {
    let images = [0, 1].map(|seed| noise::<u8>(4 * PIXELS, seed));
    let [rgba, back] = images.each_ref().map(Tensor::as_slice);
    let rgb = &rgba[..3 * PIXELS];
    let yuyv = &rgba[..2 * PIXELS];
    let sizes = |channels| [PIXELS, channels * PIXELS];
    let gains = black_box([1.2, 0.97, 1.43]);
    let key = black_box([30, 200, 60]);

    contest.run("RGBA to BGRA", sizes(4), &|out| bgra(rgba, out), &|out| {
        bgra_loop(rgba, out)
    })?;
    contest.run("RGB to RGBA", sizes(4), &|out| opaque(rgb, out), &|out| {
        opaque_loop(rgb, out)
    })?;
    contest.run("invert", sizes(3), &|out| invert(rgb, out), &|out| {
        invert_loop(rgb, out)
    })?;
    contest.run("pack RGB565", sizes(1), &|out| pack(rgb, out), &|out| {
        pack_loop(rgb, out)
    })?;
    contest.run(
        "YUYV to RGB",
        sizes(3),
        &|out| from_yuyv(yuyv, out),
        &|out| from_yuyv_loop(yuyv, out),
    )?;
    contest.run("sepia", sizes(3), &|out| sepia(rgb, out), &|out| {
        sepia_loop(rgb, out)
    })?;
    contest.run(
        "saturation",
        sizes(1),
        &|out| saturation(rgb, out),
        &|out| saturation_loop(rgb, out),
    )?;
    contest.run(
        "RGBA over RGBA",
        sizes(4),
        &|out| over(rgba, back, out),
        &|out| over_loop(rgba, back, out),
    )?;
    contest.run(
        "white balance",
        sizes(3),
        &|out| balance(rgb, &gains, out),
        &|out| balance_loop(rgb, gains, out),
    )?;
    contest.run(
        "chroma key",
        sizes(1),
        &|out| near(rgb, &key, out),
        &|out| near_loop(rgb, key, out),
    )?;
    contest.run("RGB to floats", sizes(3), &|out| unit(rgb, out), &|out| {
        unit_loop(rgb, out)
    })?;

    let pairs = noise::<f32>(2 * PIXELS, 2);
    let pairs = pairs.as_slice();
    contest.run(
        "complex magnitude",
        sizes(1),
        &|out| length(pairs, out),
        &|out| length_loop(pairs, out),
    )
}

/// Writes `formula` of each pixel.
#[inline(always)]
fn each<T: Copy, O, const N: usize, const M: usize>(
    image: &[T],
    out: &mut [O],
    formula: impl Fn([T; N]) -> [O; M],
) {
    for (out, &pixel) in zip(out.as_chunks_mut().0, image.as_chunks().0) {
        *out = formula(pixel);
    }
}

#[qkernel]
fn bgra(pixel: [u8; 4]) -> [u8; 4] {
    let [r, g, b, a] = pixel;
    [b, g, r, a]
}

#[inline(never)]
fn bgra_loop(image: &[u8], out: &mut [u8]) {
    each(image, out, |[r, g, b, a]| [b, g, r, a]);
}

#[qkernel]
fn opaque(pixel: [u8; 3]) -> [u8; 4] {
    let [r, g, b] = pixel;
    [r, g, b, 255]
}

#[inline(never)]
fn opaque_loop(image: &[u8], out: &mut [u8]) {
    each(image, out, |[r, g, b]| [r, g, b, 255]);
}

#[qkernel]
fn invert(pixel: [u8; 3]) -> [u8; 3] {
    pixel.map(|c| 255 - c)
}

#[inline(never)]
fn invert_loop(image: &[u8], out: &mut [u8]) {
    each(image, out, |[c]| [255 - c]);
}

#[qkernel]
fn pack(pixel: [u8; 3]) -> u16 {
    let [r, g, b] = pixel;
    (r >> 3) << 11 | (g >> 2) << 5 | b >> 3
}

#[inline(never)]
fn pack_loop(image: &[u8], out: &mut [u16]) {
    each(image, out, |pixel: [u8; 3]| {
        let [r, g, b] = pixel.map(u16::from);
        [(r >> 3) << 11 | (g >> 2) << 5 | b >> 3]
    });
}

#[qkernel]
fn from_yuyv(pair: [u8; 4]) -> [u8; 6] {
    let u = pair[1] - 128;
    let v = pair[3] - 128;
    let offsets = [409 * v, -100 * u - 208 * v, 516 * u];
    core::array::from_fn(|c| (298 * (pair[c / 3 * 2] - 16) + offsets[c % 3] + 128) >> 8)
}

#[inline(never)]
fn from_yuyv_loop(image: &[u8], out: &mut [u8]) {
    each(image, out, |pair: [u8; 4]| -> [u8; 6] {
        let pair = pair.map(i32::from);
        let u = pair[1] - 128;
        let v = pair[3] - 128;
        let offsets = [409 * v, -100 * u - 208 * v, 516 * u];
        let wide = |c: usize| (298 * (pair[c / 3 * 2] - 16) + offsets[c % 3] + 128) >> 8;
        std::array::from_fn(|c| wide(c).clamp(0, 255) as u8)
    });
}

#[qkernel]
fn sepia(pixel: [u8; 3]) -> [u8; 3] {
    let [r, g, b] = pixel;
    let mix = |x, y, z| (x * r + y * g + z * b) >> 10;
    [mix(402, 787, 194), mix(357, 702, 172), mix(279, 547, 134)]
}

#[inline(never)]
fn sepia_loop(image: &[u8], out: &mut [u8]) {
    each(image, out, |pixel: [u8; 3]| {
        let [r, g, b] = pixel.map(u32::from);
        let mix = |x: u32, y: u32, z: u32| ((x * r + y * g + z * b) >> 10).min(255) as u8;
        [mix(402, 787, 194), mix(357, 702, 172), mix(279, 547, 134)]
    });
}

/// The S of HSV.
#[qkernel]
fn saturation(pixel: [u8; 3]) -> u8 {
    let [r, g, b] = pixel;
    let high = r.max(g).max(b);
    (high - r.min(g).min(b)) * 255 / high
}

#[inline(never)]
fn saturation_loop(image: &[u8], out: &mut [u8]) {
    each(image, out, |[r, g, b]: [u8; 3]| {
        let high = r.max(g).max(b);
        let range = f32::from(high - r.min(g).min(b));
        [(range * 255.0 / f32::from(high)) as u8]
    });
}

/// Both are premultiplied.
#[qkernel]
fn over(front: [u8; 4], back: [u8; 4]) -> [u8; 4] {
    core::array::from_fn(|c| front[c] + (back[c] * (255 - front[3]) + 127) / 255)
}

#[inline(never)]
fn over_loop(front: &[u8], back: &[u8], out: &mut [u8]) {
    let pixels = zip(front.as_chunks::<4>().0, back.as_chunks::<4>().0);
    for (out, (front, back)) in zip(out.as_chunks_mut::<4>().0, pixels) {
        let shown = |c: usize| (u16::from(back[c]) * u16::from(255 - front[3]) + 127) / 255;
        *out = std::array::from_fn(|c| front[c].saturating_add(shown(c) as u8));
    }
}

#[qkernel(round = toward_zero)]
fn balance(pixel: [u8; 3], gains: Param<[f32; 3]>) -> [u8; 3] {
    core::array::from_fn(|c| pixel[c] * gains[c])
}

#[inline(never)]
fn balance_loop(image: &[u8], gains: [f32; 3], out: &mut [u8]) {
    each(image, out, |pixel: [u8; 3]| -> [u8; 3] {
        std::array::from_fn(|c| (f32::from(pixel[c]) * gains[c]) as u8)
    });
}

#[qkernel]
fn near(pixel: [u8; 3], key: Param<[u8; 3]>) -> u8 {
    let distances: [u8; 3] = core::array::from_fn(|c| pixel[c].abs_diff(key[c]));
    if distances[0] + distances[1] + distances[2] < 150 {
        255
    } else {
        0
    }
}

#[inline(never)]
fn near_loop(image: &[u8], key: [u8; 3], out: &mut [u8]) {
    each(image, out, |pixel: [u8; 3]| {
        let distance: u16 = (0..3).map(|c| u16::from(pixel[c].abs_diff(key[c]))).sum();
        [if distance < 150 { 255 } else { 0 }]
    });
}

#[qkernel]
fn unit(pixel: [u8; 3]) -> [f32; 3] {
    pixel.map(|c| c * (1.0 / 255.0))
}

#[inline(never)]
fn unit_loop(image: &[u8], out: &mut [f32]) {
    each(image, out, |[c]| [f32::from(c) * (1.0 / 255.0)]);
}

#[qkernel]
fn length(z: [f32; 2]) -> f32 {
    (z[0] * z[0] + z[1] * z[1]).sqrt()
}

#[inline(never)]
fn length_loop(pairs: &[f32], out: &mut [f32]) {
    each(pairs, out, |[x, y]| [(x * x + y * y).sqrt()]);
}
