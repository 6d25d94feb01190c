//! Kernels declared as a user would, for what takes the peers several ops.

use std::hint::black_box;

use qkernel_runtime::prelude::*;

use super::{plain, quantized};
use crate::array::Array;
use crate::case::{Case, Expected};
use crate::scales::Scales;

#[qkernel]
fn product_over_255(a: u8, b: u8) -> u8 {
    (a * b).div_round(255)
}

#[qkernel]
fn scaled_product(a: u8, b: u8, scale: Param<f32>) -> u8 {
    a * b * scale
}

#[qkernel(input = [u8, i8], round = nearest_even)]
fn add_gelu(a: Quantized<Input>, b: Quantized<Input>) -> Quantized<Input> {
    let s = a + b;
    0.5 * s * (1.0 + (0.797_884_6 * (s + 0.044_715 * s * s * s)).tanh())
}

#[qkernel]
fn add_sigmoid(a: Quantized<u8>, b: Quantized<u8>) -> Quantized<u8> {
    (a + b).sigmoid()
}

#[qkernel]
fn normalise(x: u8, gain: Param<f32>, bias: Param<f32>) -> f32 {
    x * gain + bias
}

#[qkernel]
fn normalise_to_i8(x: u8, gain: Param<f32>, bias: Param<f32>) -> Quantized<i8> {
    x * gain + bias
}

pub(super) fn multiply_by_constant_scale(elements: usize) -> Case {
    plain::binary::<u8>(
        elements,
        |a, b| a * b / 255.0,
        |options, a, b, out| product_over_255_with(options, a, b, out),
    )
}

pub(super) fn multiply_by_param_scale(elements: usize) -> Case {
    plain::binary::<u8>(
        elements,
        |a, b| a * b / 255.0,
        |options, a, b, out| scaled_product_with(options, a, b, black_box(1.0_f32 / 255.0), out),
    )
}

/// Two quantised tensors, added, through GELU, and quantised.
pub fn gelu(elements: usize) -> Case {
    let real = |a: f32, b: f32| {
        let sum = f64::from(a + b);
        0.5 * sum
            * (1.0 + (std::f64::consts::FRAC_2_PI.sqrt() * (sum + 0.044_715 * sum.powi(3))).tanh())
    };
    let scales = Scales::per_tensor(DType::U8, 0.028, -120);
    quantized::binary::<u8>(elements, &scales, real, 2e-6, |options, a, b, out| {
        add_gelu_with(options, a, b, out)
    })
}

pub(super) fn sigmoid(elements: usize) -> Case {
    let real = |a: f32, b: f32| quantized::logistic((a + b).into());
    let scales = Scales::per_tensor(DType::U8, 1.0 / 256.0, -128);
    quantized::binary::<u8>(elements, &scales, real, 4e-7, |options, a, b, out| {
        add_sigmoid_with(options, a, b, out)
    })
}

/// Where the channels of an RGB image are, before and after.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Channels {
    Interleaved,
    Planar,
    ToPlanar,
}

/// Normalises an image with ImageNet's mean and deviation, to `f32` or quantised `i8`.
pub(super) fn image(output: DType, channels: Channels, elements: usize) -> Case {
    const WIDTH: usize = 256;
    const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
    const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];
    let gain = DEVIATION.map(|deviation| 1.0 / (255.0 * deviation));
    let bias = [0, 1, 2].map(|channel| -MEAN[channel] / DEVIATION[channel]);

    let height = elements / (3 * WIDTH);
    let interleaved = [height, WIDTH, 3];
    let planar = [3, height, WIDTH];
    let plane = height * WIDTH;
    let pixels = Array::noise(
        DType::U8,
        if channels == Channels::Planar {
            &planar
        } else {
            &interleaved
        },
        0,
    );
    let (shape, axis) = if channels == Channels::Interleaved {
        (interleaved, 2)
    } else {
        (planar, 0)
    };
    let image = pixels.typed::<u8>();
    let read = pixels.bytes();
    let expected = Expected::new(move |index| {
        let (source, channel) = match channels {
            Channels::Interleaved => (index, index % 3),
            Channels::Planar => (index, index / plane),
            Channels::ToPlanar => (index % plane * 3 + index / plane, index / plane),
        };
        pixels.get(source) as f32 * gain[channel] + bias[channel]
    });

    if output == DType::F32 {
        return Case::new::<f32>(&shape, read, expected, move |options, out| {
            let gain = Param::per_axis(&gain, axis);
            let bias = Param::per_axis(&bias, axis);
            normalise_with(options, channels.source(&image)?, gain, bias, out)
        });
    }
    let scales = Scales::per_tensor(DType::I8, 0.0187, -14);
    let params = scales.typed::<i8, f32>();
    Case::new::<i8>(
        &shape,
        read,
        expected.quantized(&scales),
        move |options, out| {
            let gain = Param::per_axis(&gain, axis);
            let bias = Param::per_axis(&bias, axis);
            normalise_to_i8_with(
                options,
                channels.source(&image)?,
                gain,
                bias,
                params.on(out),
            )
        },
    )
}

impl Channels {
    /// The image, with its axes in the order of the output's.
    fn source(self, image: &Tensor<u8>) -> Result<View<'_, u8>, Error> {
        if self == Self::ToPlanar {
            image.view().permute(&[2, 0, 1])
        } else {
            Ok(image.view())
        }
    }
}
