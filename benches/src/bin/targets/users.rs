//! Users' kernels against the plain loops that give the same results.

use std::hint::black_box;
use std::ops::Range;

use qkernel_benches::array::Array;
use qkernel_benches::timing::Timer;
use qkernel_runtime::Unpacked;
use qkernel_runtime::prelude::*;

use crate::loops::{self, Affine, NF4_BLOCK};
use crate::{Outcome, Target, kernels};

const LEN: usize = 1 << 16;
const CHANNELS: usize = 256;
const MATRIX: &[usize] = &[LEN / CHANNELS, CHANNELS];

struct Contest {
    timer: Timer,
    speed_ups: Vec<f64>,
}

impl Contest {
    fn run<O: Unpacked>(
        &mut self,
        what: &str,
        kernel: &dyn Fn(&mut [O]) -> Result<(), Error>,
        plain_loop: &dyn Fn(&mut [O]),
    ) -> Outcome {
        let (mut ours, mut theirs) = (Tensor::<O>::zeros(&[LEN])?, Tensor::<O>::zeros(&[LEN])?);
        let (ours, theirs) = (ours.as_mut_slice()?, theirs.as_mut_slice()?);
        kernel(ours)?;
        plain_loop(theirs);
        if let Some(at) = (0..LEN).find(|&at| ours[at] != theirs[at]) {
            return Err(format!(
                "{what}: element {at} is {:?}, but the loop gives {:?}",
                ours[at], theirs[at]
            )
            .into());
        }
        let mut call = || kernel(black_box(ours)).expect("it was accepted before");
        let [ours, theirs] = self
            .timer
            .race(LEN, [&mut call, &mut || plain_loop(black_box(theirs))]);
        let detail = format!("{:.4} against {:.4} ns/element", ours.min, theirs.min);
        Target::AtLeast(0.9).report(what, theirs.min / ours.min, "x", &detail);
        self.speed_ups.push(theirs.min / ours.min);
        Ok(())
    }
}

pub fn measure(seconds: f64) -> Outcome {
    let built_for = [
        (cfg!(target_feature = "avx512bw"), "AVX-512"),
        (cfg!(target_feature = "avx2"), "AVX2"),
    ];
    match built_for.iter().find(|(enabled, _)| *enabled) {
        Some((_, name)) => println!("speed-ups at 64 Ki over loops built for {name}"),
        None => println!(
            "speed-ups at 64 Ki over loops built without AVX2; the targets assume -C target-cpu=native"
        ),
    }
    let mut contest = Contest {
        timer: Timer {
            seconds,
            threads: 1,
        },
        speed_ups: Vec::new(),
    };
    images(&mut contest)?;
    floats(&mut contest)?;
    epilogues(&mut contest)?;
    codes(&mut contest)?;
    let mean = contest
        .speed_ups
        .iter()
        .map(|ratio| ratio.ln())
        .sum::<f64>()
        / contest.speed_ups.len() as f64;
    Target::AtLeast(2.0).report("geometric mean", mean.exp(), "x", "");
    Ok(())
}

fn noise<T: Unpacked>(len: usize, seed: u64) -> Tensor<T> {
    Array::noise(T::DTYPE, &[len], seed).typed()
}

fn uniform<T: Unpacked>(len: usize, range: Range<f64>, seed: u64) -> Tensor<T> {
    Array::uniform(T::DTYPE, &[len], range, seed).typed()
}

fn quantized<D>(codes: D, (scale, zero_point): Affine) -> Quantized<D, f32, u8> {
    Quantized::new(codes, scale, zero_point)
}

fn images(contest: &mut Contest) -> Outcome {
    let (planes, rgb) = (
        [0, 1, 2].map(|seed| noise::<u8>(LEN, seed)),
        noise::<u8>(3 * LEN, 3),
    );
    let ([a, b, alpha], rgb, level) = (
        planes.each_ref().map(Tensor::as_slice),
        rgb.as_slice(),
        black_box(100_u8),
    );
    contest.run(
        "alpha blend",
        &|out| kernels::alpha_blend(a, b, alpha, out),
        &|out| {
            loops::alpha_blend(a, b, alpha, out);
        },
    )?;
    contest.run(
        "threshold",
        &|out| kernels::threshold(a, level, out),
        &|out| loops::threshold(a, level, out),
    )?;
    contest.run(
        "absolute difference",
        &|out| kernels::difference(a, b, out),
        &|out| loops::difference(a, b, out),
    )?;
    contest.run("gamma by table", &|out| kernels::gamma(a, out), &|out| {
        loops::gamma(a, out)
    })?;
    let channel = |offset| View::strided(rgb, &[LEN], &[3], offset);
    contest.run(
        "interleaved RGB to grey",
        &|out| kernels::grey(channel(0)?, channel(1)?, channel(2)?, out),
        &|out| {
            loops::grey(rgb, out);
        },
    )
}

fn floats(contest: &mut Contest) -> Outcome {
    let (values, mask) = (
        [0, 1].map(|seed| uniform::<f32>(LEN, -8.0..8.0, seed)),
        noise::<bool>(LEN, 2),
    );
    let ([a, b], mask) = (values.each_ref().map(Tensor::as_slice), mask.as_slice());
    let (weight, output) = black_box((0.3_f32, (6.0 / 255.0, 0)));
    contest.run("lerp", &|out| kernels::lerp(a, b, weight, out), &|out| {
        loops::lerp(a, b, weight, out)
    })?;
    contest.run(
        "select by mask",
        &|out| kernels::select(mask, a, b, out),
        &|out| loops::select(mask, a, b, out),
    )?;
    contest.run("ReLU6 to f16", &|out| kernels::relu6_f16(a, out), &|out| {
        loops::relu6_f16(a, out)
    })?;
    contest.run(
        "ReLU6 to u8",
        &|out| kernels::relu6_u8(a, quantized(out, output)),
        &|out| {
            loops::relu6_u8(a, output, out);
        },
    )?;
    contest.run(
        "hard-swish to f16",
        &|out| kernels::hard_swish_f16(a, out),
        &|out| loops::hard_swish_f16(a, out),
    )
}

fn epilogues(contest: &mut Contest) -> Outcome {
    let (sums, bias) = (
        uniform::<i32>(LEN, -1e5..1e5, 0),
        uniform::<i32>(CHANNELS, -1e4..1e4, 1),
    );
    let (scale, multiplier) = (
        uniform::<f32>(CHANNELS, 4e-5..8e-5, 2),
        uniform::<i32>(CHANNELS, 1.1e9..2.1e9, 3),
    );
    let (shift, output) = (
        uniform::<u8>(CHANNELS, 39.0..42.0, 4),
        black_box((0.028, 8)),
    );
    let (sums, bias, scale) = (sums.as_slice(), bias.as_slice(), scale.as_slice());
    let (multiplier, shift) = (multiplier.as_slice(), shift.as_slice());
    let in_floats = |out: &mut [u8]| {
        let (sums, out) = (
            View::new(sums, MATRIX)?,
            quantized(ViewMut::new(out, MATRIX)?, output),
        );
        kernels::float_epilogue(
            sums,
            Param::per_axis(bias, 1),
            Param::per_axis(scale, 1),
            out,
        )
    };
    contest.run(
        "bias, scale, ReLU, requantise in floats",
        &in_floats,
        &|out| {
            loops::float_epilogue(sums, bias, scale, output, out);
        },
    )?;
    let in_integers = |out: &mut [u8]| {
        let (sums, out) = (View::new(sums, MATRIX)?, ViewMut::new(out, MATRIX)?);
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
        &in_integers,
        &|out| {
            loops::fixed_epilogue(sums, bias, multiplier, shift, output.1, out);
        },
    )
}

fn codes(contest: &mut Contest) -> Outcome {
    let (bytes, samples) = (
        noise::<u8>(LEN, 0),
        [1, 2].map(|seed| noise::<i16>(LEN, seed)),
    );
    let (bytes, [a, b]) = (bytes.as_slice(), samples.each_ref().map(Tensor::as_slice));
    let (input, output) = black_box(((0.05, 121), (0.028, 14)));
    let hard_swish =
        |out: &mut [u8]| kernels::hard_swish_u8(quantized(bytes, input), quantized(out, output));
    contest.run("hard-swish of u8, against a table", &hard_swish, &|out| {
        loops::hard_swish_u8(bytes, input, output, out);
    })?;
    contest.run(
        "Q15 multiply",
        &|out| kernels::q15_multiply(a, b, out),
        &|out| loops::q15_multiply(a, b, out),
    )?;
    let scales = uniform::<f32>(LEN / NF4_BLOCK, 0.02..0.04, 3);
    let (packed, scales) = (&bytes[..LEN / 2], scales.as_slice());
    let nf4 = |out: &mut [f32]| {
        kernels::nf4(
            View::<u4>::from_bytes(packed, &[LEN])?,
            Param::per_block(scales, 0, NF4_BLOCK),
            out,
        )
    };
    contest.run("NF4 codebook", &nf4, &|out| loops::nf4(packed, scales, out))
}
