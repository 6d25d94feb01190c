//! Cheaper formulas must store the bits of the one written, whatever the params. Ties are where they could differ.

use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::grid::ways;

#[qkernel(round = [nearest_even, nearest_away], clamp = [saturate, 3..=200])]
fn quantize(x: f32) -> Quantized<u8> {
    x
}

#[qkernel]
fn add(a: Quantized<u8>, b: Quantized<u8>) -> Quantized<u8> {
    a + b
}

#[qkernel]
fn multiply(a: Quantized<u8>, b: Quantized<u8>) -> Quantized<u8> {
    a * b
}

#[qkernel]
fn mix(a: Quantized<u8>, b: Quantized<u8>) -> Quantized<u8> {
    (a - 0.3) * (1.7 - b) / 3.0 + 0.1
}

/// Scales that are arbitrary, decimal, powers of two, and beyond what an estimate trusts.
fn scales() -> impl Iterator<Item = [f32; 3]> {
    let mut state = 0x9e37_79b9_u32;
    let arbitrary = std::iter::repeat_with(move || {
        [(); 3].map(|()| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            f32::from_bits(0x3c00_0000 + (state >> 7))
        })
    });
    let chosen = [
        [0.01, 0.03, 0.02],
        [0.25, 0.5, 1.0],
        [0.1, -0.07, -0.06],
        [3.0, 3.0, 0.001],
        [1e-12, 2e-12, 3e-12],
        [1e30, 1e30, 1e32],
        [1e-40, 0.1, 0.2],
        [0.1, 0.1, 0.0],
        [0.1, f32::INFINITY, 0.3],
        [0.1, 0.1, f32::NAN],
    ];
    chosen.into_iter().chain(arbitrary.take(40))
}

fn stored(real: f32, scale: f32, zero_point: u8) -> u8 {
    let quotient = real / scale;
    (if quotient.is_nan() {
        0.0
    } else {
        quotient.round_ties_even()
    } + f32::from(zero_point)) as u8
}

#[test]
fn these_kernels_have_estimates() {
    for kernel in [
        quantize_kernel(),
        add_kernel(),
        multiply_kernel(),
        mix_kernel(),
        activate_kernel(),
        add_and_activate_kernel(),
    ] {
        assert!(
            kernel.explain().contains("doubt_near_tie"),
            "{}",
            kernel.explain()
        );
        kernel.verify().unwrap();
    }
}

#[test]
fn floats_beside_every_tie_round_as_a_division_does() {
    for (trial, [_, _, scale]) in scales().enumerate() {
        let zero_point = (trial * 37) as u8;
        let ties = (-260..260).map(|code| (code as f32 + 0.5) * scale);
        let beside = ties.flat_map(|tie| {
            (-3..=3).map(move |steps| f32::from_bits(tie.to_bits().wrapping_add_signed(steps)))
        });
        let hard = beside.chain([
            f32::NAN,
            f32::INFINITY,
            f32::NEG_INFINITY,
            1e30,
            -1e30,
            40_000.0 * scale,
            1e-44,
        ]);
        // Spread out, so that few steps are in doubt and the estimate stays on.
        let hard: Vec<f32> = hard.skip(trial % 5).step_by(5).collect();
        let mut x = vec![1.25 * scale; hard.len() * 701];
        x.iter_mut()
            .step_by(701)
            .zip(hard)
            .for_each(|(slot, value)| *slot = value);
        let expected: Vec<u8> = x.iter().map(|&x| stored(x, scale, zero_point)).collect();
        for isa in Isa::available().unwrap().into_iter().skip(1) {
            let mut codes = vec![0; x.len()];
            quantize_with(
                &Options::new().isa(isa),
                &x,
                Quantized::new(&mut codes, scale, zero_point),
            )
            .unwrap();
            assert!(
                codes == expected,
                "{isa}, scale {scale}, zero point {zero_point}"
            );
        }
    }
}

#[test]
fn all_pairs_of_codes_match_the_formula_as_written() {
    let (a, b): (Vec<u8>, Vec<u8>) = (0..=u16::MAX)
        .map(|pair| ((pair >> 8) as u8, pair as u8))
        .unzip();
    for (trial, [scale_a, scale_b, scale]) in scales().enumerate() {
        let [zero_a, zero_b, zero] =
            [trial * 37, trial * 91 + 255, trial * 53].map(|zero| zero as u8);
        let real = |code: u8, zero: u8, scale: f32| (f32::from(code) - f32::from(zero)) * scale;
        let (left, right) = (
            Quantized::new(&a, scale_a, zero_a),
            Quantized::new(&b, scale_b, zero_b),
        );
        macro_rules! check {
            ($kernel:ident, $formula:expr) => {
                let formula: fn(f32, f32) -> f32 = $formula;
                let reals = a
                    .iter()
                    .zip(&b)
                    .map(|(&a, &b)| formula(real(a, zero_a, scale_a), real(b, zero_b, scale_b)));
                let expected: Vec<u8> = reals.map(|value| stored(value, scale, zero)).collect();
                for isa in Isa::available().unwrap().into_iter().skip(1) {
                    let mut codes = vec![0; a.len()];
                    $kernel(
                        &Options::new().isa(isa),
                        left,
                        right,
                        Quantized::new(&mut codes, scale, zero),
                    )
                    .unwrap();
                    assert!(
                        codes == expected,
                        "{} on {isa}, trial {trial}",
                        stringify!($kernel)
                    );
                }
            };
        }
        check!(add_with, |a, b| a + b);
        check!(multiply_with, |a, b| a * b);
        check!(mix_with, |a, b| (a - 0.3) * (1.7 - b) / 3.0 + 0.1);
    }
}

#[qkernel]
fn activate(a: Quantized<u8>, b: Quantized<u8>) -> Quantized<u8> {
    (a + b) * (a - b).sigmoid()
}

/// Its first result is in doubt or not before the second calls its function.
#[qkernel]
fn add_and_activate(a: Quantized<u8>, b: Quantized<u8>) -> (Quantized<u8>, Quantized<u8>) {
    (a + b, (a + b) * (a - b).sigmoid())
}

#[test]
fn work_that_runs_a_step_ahead_stays_with_its_elements() -> Result<(), Error> {
    let mut random = Random(5);
    for (trial, [scale_a, scale_b, scale]) in scales().enumerate().take(16) {
        // Rows with a gap between them, whose last step overlaps the one before.
        let shape = [3, 1500 + 13 * trial];
        let len = shape[0] * shape[1];
        let mut codes = || -> Vec<u8> { (0..len + 6).map(|_| random.below(256) as u8).collect() };
        let [a, b] = [codes(), codes()];
        let strides = [shape[1] as isize + 3, 1];
        let [a, b] = [&a, &b].map(|codes| View::strided(codes, &shape, &strides, 0).unwrap());
        let reals = |codes: View<u8>, scale: f32| -> Vec<f32> {
            let real = |code: u8| (f32::from(code) - 120.0) * scale;
            codes.to_vec().unwrap().into_iter().map(real).collect()
        };
        let pairs = || reals(a, scale_a).into_iter().zip(reals(b, scale_b));
        let mut gates: Vec<f32> = pairs().map(|(a, b)| a - b).collect();
        ops::sigmoid(InPlace, &mut gates)?;
        let sums: Vec<u8> = pairs().map(|(a, b)| stored(a + b, scale, 99)).collect();
        let gated = pairs().zip(gates).map(|((a, b), gate)| (a + b) * gate);
        let gated: Vec<u8> = gated.map(|real| stored(real, scale, 99)).collect();

        let a = Quantized::new(a, scale_a, 120_u8);
        let b = Quantized::new(b, scale_b, 120_u8);
        for options in ways(&mut random) {
            let mut results = [vec![0; len], vec![0; len], vec![0; len]];
            let [alone, first, second] = results
                .each_mut()
                .map(|codes| Quantized::new(ViewMut::new(codes, &shape).unwrap(), scale, 99_u8));
            activate_with(&options, a, b, alone)?;
            add_and_activate_with(&options, a, b, (first, second))?;
            let expected = [&gated, &sums, &gated];
            assert!(results.each_ref() == expected, "trial {trial}, {options:?}");
        }
    }
    Ok(())
}

#[qkernel]
fn requantize(x: Quantized<i8>) -> Quantized<u8> {
    x
}

#[test]
fn lines_through_tables_match_the_formula_as_written() {
    let x: Vec<i8> = (0..20_011).map(|index| index as i8).collect();
    for (trial, [from, _, to]) in scales().enumerate() {
        let (zero_from, zero_to) = ((trial * 37) as i8, (trial * 53) as u8);
        let expected: Vec<u8> = x
            .iter()
            .map(|&x| stored((f32::from(x) - f32::from(zero_from)) * from, to, zero_to))
            .collect();
        for isa in Isa::available().unwrap() {
            let (options, mut codes) = (Options::new().isa(isa), vec![0; x.len()]);
            requantize_with(
                &options,
                Quantized::new(&x, from, zero_from),
                Quantized::new(&mut codes, to, zero_to),
            )
            .unwrap();
            assert!(codes == expected, "{isa}, trial {trial}");
        }
    }
}

#[qkernel]
fn quantize_in_half(x: f16, scale: Param<f16>) -> i16 {
    (x / scale as f16) as f16
}

#[test]
fn a_half_precision_quotient_needs_no_division() {
    assert!(
        !quantize_in_half_kernel()
            .explain()
            .split("in the loop")
            .nth(1)
            .unwrap()
            .contains("div_f32")
    );
    // Every pair of mantissas, where a step of the quotient is a whole number; then every `x` with extreme scales.
    let large: Vec<f16> = (0x7000..0x7400).map(f16::from_bits).collect();
    let all: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).collect();
    let extreme = [0, 1, 0x03ff, 0x2666, 0xb123, 0x7bff, 0x7c00, 0x7e00].map(|scale| (&all, scale));
    for (x, scale) in (0x3c00..0x4000).map(|scale| (&large, scale)).chain(extreme) {
        let (scale, mut codes) = (f16::from_bits(scale), vec![0_i16; x.len()]);
        quantize_in_half(x, scale, &mut codes).unwrap();
        let expected = x.iter().map(|x| {
            f16::from_f32(x.to_f32() / scale.to_f32())
                .to_f32()
                .round_ties_even() as i16
        });
        assert!(codes.into_iter().eq(expected), "scale {scale}");
    }
}

#[qkernel(clamp = 0..=255)]
fn long_chain(x: f32, a: Param<f32>, b: Param<f32>) -> i32 {
    x / a / b / a / b / a
}

#[test]
fn an_estimate_that_takes_other_steps_than_its_exact_loop_is_dropped() {
    long_chain_kernel().verify().unwrap();
}

/// Calls that move 24 MiB or more prefetch, and the light ones store past the caches, on every thread that takes part.
#[test]
fn estimates_and_tables_handle_large_outputs() {
    const LEN: usize = 12_600_007;
    let codes: Vec<i8> = (0..LEN).map(|index| (index % 251) as i8).collect();
    let reals: Vec<f32> = (0..LEN / 2)
        .map(|index| (index % 100_003) as f32 * 1e-4 - 5.0)
        .collect();
    let requantized: Vec<u8> = codes
        .iter()
        .map(|&code| stored((f32::from(code) + 7.0) * 0.031, 0.043, 133))
        .collect();
    let quantized: Vec<u8> = reals.iter().map(|&real| stored(real, 0.043, 133)).collect();
    for isa in Isa::available().unwrap().into_iter().skip(1) {
        for threads in [Threads::Caller, Threads::Rayon] {
            let (options, mut out) = (Options::new().isa(isa).threads(threads), vec![0_u8; LEN]);
            requantize_with(
                &options,
                Quantized::new(&codes, 0.031, -7),
                Quantized::new(&mut out, 0.043, 133),
            )
            .unwrap();
            assert!(out == requantized, "{isa}, {threads:?}");
            let out = &mut out[3..][..reals.len()];
            quantize_with(&options, &reals, Quantized::new(&mut *out, 0.043, 133)).unwrap();
            assert!(*out == quantized, "{isa}, {threads:?}");
        }
    }
}

/// Its loops take a group at a step, which is less than the register of codes that a table takes.
#[qkernel(group = 16)]
fn root_and_sum(x: u8) -> (u8, Reduced<u32>) {
    let real = x as f32;
    ((real * 200.0 / (real + 9.0)).sqrt() * 17.0, x.reduce_sum())
}

#[test]
fn a_table_looks_up_nothing_twice_in_place() {
    let root = |x: u8| {
        let real = f32::from(x);
        ((real * 200.0 / (real + 9.0)).sqrt() * 17.0).round_ties_even() as u8
    };
    for groups in [5, 6, 7, 1001, 1002, 1003] {
        let codes: Vec<u8> = (0..16 * groups).map(|at| (at * 7) as u8).collect();
        let expected: Vec<u8> = codes.iter().map(|&code| root(code)).collect();
        for options in ways(&mut Random(1)) {
            let mut data = codes.clone();
            let mut sums = vec![0; groups];
            root_and_sum_with(&options, InPlace, (&mut data, &mut sums)).unwrap();
            assert!(data == expected, "{groups} groups, {options:?}");
        }
    }
}

/// Where the header is the same all along a row, it is taken as a param, and the rest is a table.
#[qkernel]
fn decode(code: u8, header: [u8; 2]) -> u16 {
    let level = code * (header[0] as f32 * 0.5) + header[1];
    (level * 200.0 / (level + 9.0)).sqrt() * (level / 3.0).sqrt()
}

#[test]
fn a_table_is_made_anew_when_any_channel_of_a_param_changes() {
    const LEN: usize = 8192;
    let headers = [[3_u8, 10], [3, 200], [7, 200]];
    let codes: Vec<u8> = (0..3 * LEN).map(|at| (at * 7) as u8).collect();
    let decoded = |(at, &code): (usize, &u8)| {
        let [gain, offset] = headers[at / LEN].map(f32::from);
        let level = f32::from(code) * (gain * 0.5) + offset;
        let value = (level * 200.0 / (level + 9.0)).sqrt() * (level / 3.0).sqrt();
        value.round_ties_even() as u16
    };
    let expected: Vec<u16> = codes.iter().enumerate().map(decoded).collect();
    let codes = View::new(&codes, &[3, LEN]).unwrap();
    let headers = View::new(headers.as_flattened(), &[3, 1, 2]).unwrap();
    for options in ways(&mut Random(1)) {
        let mut out = vec![0; 3 * LEN];
        let rows = ViewMut::new(&mut out, &[3, LEN]).unwrap();
        decode_with(&options, codes, headers, rows).unwrap();
        assert!(out == expected, "{options:?}");
    }
}
