//! Users' elementwise kernels against the plain loops that give the same results.

mod kernels;
mod loops;

use std::hint::black_box;

use qkernel_benches::array::{noise, uniform};
use qkernel_benches::cli::Outcome;
use qkernel_benches::contest::Contest;
use qkernel_runtime::prelude::*;

use loops::{Affine, NF4_BLOCK};

const LEN: usize = 1 << 16;
const CHANNELS: usize = 256;
const MATRIX: &[usize] = &[LEN / CHANNELS, CHANNELS];
const SIZES: [usize; 2] = [LEN; 2];

pub fn enter(contest: &mut Contest) -> Outcome {
    images(contest)?;
    floats(contest)?;
    epilogues(contest)?;
    codes(contest)
}

fn quantized<D>(codes: D, (scale, zero_point): Affine) -> Quantized<D, f32, u8> {
    Quantized::new(codes, scale, zero_point)
}

fn images(contest: &mut Contest) -> Outcome {
    let planes = [0, 1, 2].map(|seed| noise::<u8>(LEN, seed));
    let rgb = noise::<u8>(3 * LEN, 3);
    let [a, b, alpha] = planes.each_ref().map(Tensor::as_slice);
    let rgb = rgb.as_slice();
    let level = black_box(100_u8);
    contest.run(
        "alpha blend",
        SIZES,
        &|out| kernels::alpha_blend(a, b, alpha, out),
        &|out| {
            loops::alpha_blend(a, b, alpha, out);
        },
    )?;
    contest.run(
        "threshold",
        SIZES,
        &|out| kernels::threshold(a, level, out),
        &|out| loops::threshold(a, level, out),
    )?;
    contest.run(
        "absolute difference",
        SIZES,
        &|out| kernels::difference(a, b, out),
        &|out| loops::difference(a, b, out),
    )?;
    contest.run(
        "gamma by table",
        SIZES,
        &|out| kernels::gamma(a, out),
        &|out| loops::gamma(a, out),
    )?;
    let channel = |offset| View::strided(rgb, &[LEN], &[3], offset);
    contest.run(
        "interleaved RGB to grey",
        SIZES,
        &|out| kernels::grey(channel(0)?, channel(1)?, channel(2)?, out),
        &|out| {
            loops::grey(rgb, out);
        },
    )
}

fn floats(contest: &mut Contest) -> Outcome {
    let values = [0, 1].map(|seed| uniform::<f32>(LEN, -8.0..8.0, seed));
    let mask = noise::<bool>(LEN, 2);
    let [a, b] = values.each_ref().map(Tensor::as_slice);
    let mask = mask.as_slice();
    let (weight, output) = black_box((0.3_f32, (6.0 / 255.0, 0)));
    contest.run(
        "lerp",
        SIZES,
        &|out| kernels::lerp(a, b, weight, out),
        &|out| loops::lerp(a, b, weight, out),
    )?;
    contest.run(
        "select by mask",
        SIZES,
        &|out| kernels::select(mask, a, b, out),
        &|out| loops::select(mask, a, b, out),
    )?;
    contest.run(
        "ReLU6 to f16",
        SIZES,
        &|out| kernels::relu6_f16(a, out),
        &|out| loops::relu6_f16(a, out),
    )?;
    contest.run(
        "ReLU6 to u8",
        SIZES,
        &|out| kernels::relu6_u8(a, quantized(out, output)),
        &|out| {
            loops::relu6_u8(a, output, out);
        },
    )?;
    contest.run(
        "hard-swish to f16",
        SIZES,
        &|out| kernels::hard_swish_f16(a, out),
        &|out| loops::hard_swish_f16(a, out),
    )
}

fn epilogues(contest: &mut Contest) -> Outcome {
    let sums = uniform::<i32>(LEN, -1e5..1e5, 0);
    let bias = uniform::<i32>(CHANNELS, -1e4..1e4, 1);
    let scale = uniform::<f32>(CHANNELS, 4e-5..8e-5, 2);
    let multiplier = uniform::<i32>(CHANNELS, 1.1e9..2.1e9, 3);
    let shift = uniform::<u8>(CHANNELS, 39.0..42.0, 4);
    let output = black_box((0.028, 8));
    let sums = sums.as_slice();
    let bias = bias.as_slice();
    let scale = scale.as_slice();
    let multiplier = multiplier.as_slice();
    let shift = shift.as_slice();
    let in_floats = |out: &mut [u8]| {
        let sums = View::new(sums, MATRIX)?;
        let out = quantized(ViewMut::new(out, MATRIX)?, output);
        kernels::float_epilogue(
            sums,
            Param::per_axis(bias, 1),
            Param::per_axis(scale, 1),
            out,
        )
    };
    contest.run(
        "bias, scale, ReLU, requantise in floats",
        SIZES,
        &in_floats,
        &|out| {
            loops::float_epilogue(sums, bias, scale, output, out);
        },
    )?;
    let in_integers = |out: &mut [u8]| {
        let sums = View::new(sums, MATRIX)?;
        let out = ViewMut::new(out, MATRIX)?;
        let [bias, multiplier] = [bias, multiplier].map(|values| Param::per_axis(values, 1));
        kernels::fixed_epilogue(
            sums,
            bias,
            multiplier,
            Param::per_axis(shift, 1),
            output.1,
            out,
        )
    };
    contest.run(
        "bias, scale, ReLU, requantise in fixed point",
        SIZES,
        &in_integers,
        &|out| {
            loops::fixed_epilogue(sums, bias, multiplier, shift, output.1, out);
        },
    )
}

fn codes(contest: &mut Contest) -> Outcome {
    let bytes = noise::<u8>(LEN, 0);
    let samples = [1, 2].map(|seed| noise::<i16>(LEN, seed));
    let bytes = bytes.as_slice();
    let [a, b] = samples.each_ref().map(Tensor::as_slice);
    let (input, output) = black_box(((0.05, 121), (0.028, 14)));
    let hard_swish =
        |out: &mut [u8]| kernels::hard_swish_u8(quantized(bytes, input), quantized(out, output));
    contest.run(
        "hard-swish of u8, against a table",
        SIZES,
        &hard_swish,
        &|out| {
            loops::hard_swish_u8(bytes, input, output, out);
        },
    )?;
    contest.run(
        "Q15 multiply",
        SIZES,
        &|out| kernels::q15_multiply(a, b, out),
        &|out| loops::q15_multiply(a, b, out),
    )?;
    let scales = uniform::<f32>(LEN / NF4_BLOCK, 0.02..0.04, 3);
    let packed = &bytes[..LEN / 2];
    let scales = scales.as_slice();
    let nf4 = |out: &mut [f32]| {
        kernels::nf4(
            View::<u4>::from_bytes(packed, &[LEN])?,
            Param::per_block(scales, 0, NF4_BLOCK),
            out,
        )
    };
    contest.run("NF4 codebook", SIZES, &nf4, &|out| {
        loops::nf4(packed, scales, out)
    })
}
