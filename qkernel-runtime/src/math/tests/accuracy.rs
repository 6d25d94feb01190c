//! The documented bounds, and the ranges that the compiler assumes.

use std::vec::Vec;
use std::{format, println};

use half::{bf16, f16};

use super::Function::{Cos, Erf, Sin, Tanh};
use super::{FUNCTIONS, Function, edges, sample};
use crate::Isa;

/// The worst that a function did on the inputs so far.
#[derive(Debug, Default)]
struct Worst {
    /// From the correctly rounded result.
    steps: u64,
    /// From the exact result, in units in the last place.
    error: f64,
    error_at: f32,
    magnitude: f32,
}

impl Worst {
    /// Checks the function on `inputs`, and records how it did.
    fn check(&mut self, function: Function, inputs: &[f32], exact: &[f64]) {
        let results = function.of_slice(Isa::best().unwrap(), inputs);
        let (bound, range) = (function.bound(), function.range());
        for ((&x, &result), &exact) in inputs.iter().zip(&results).zip(exact) {
            if exact.is_nan() {
                assert!(result.is_nan(), "{function:?}({x:e}) = {result:e}, not NaN");
                continue;
            }
            // A wrong sign, even of zero, makes this distance huge.
            let steps = u64::from(result.to_bits().abs_diff((exact as f32).to_bits()));
            assert!(
                steps <= bound && range.contains(&result.into()),
                "{function:?}({x:e}) = {result:e}, not {exact:e}"
            );
            self.steps = self.steps.max(steps);
            if result.abs() > self.magnitude {
                self.magnitude = result.abs();
            }
            let (error, unit) = ((f64::from(result) - exact).abs(), unit_in_last_place(exact));
            if error > self.error * unit && result.is_finite() {
                (self.error, self.error_at) = (error / unit, x);
            }
        }
    }
}

/// The spacing of `f32` values at `exact`.
fn unit_in_last_place(exact: f64) -> f64 {
    let power_of_two = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    power_of_two.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON)
}

/// The oracle over consecutive inputs. Equal ends mean a flat stretch, which saves most of the calls.
fn oracle_of_run(function: Function, inputs: &[f32]) -> Vec<f64> {
    let (first, last) = (
        function.oracle(inputs[0]),
        function.oracle(inputs[inputs.len() - 1]),
    );
    if first == last || (first.is_nan() && last.is_nan()) {
        return std::vec![first; inputs.len()];
    }
    inputs.iter().map(|&x| function.oracle(x)).collect()
}

#[test]
#[ignore = "takes minutes in a release build"]
fn every_f32_is_within_bounds() {
    const RUN: u32 = 2048;
    for function in FUNCTIONS {
        let mut worst = Worst::default();
        for start in (0..1 << 31).step_by(RUN as usize) {
            let mut inputs: Vec<f32> = (start..start + RUN).map(f32::from_bits).collect();
            let mut exact = oracle_of_run(function, &inputs);
            worst.check(function, &inputs, &exact);

            inputs.iter_mut().for_each(|x| *x = -*x);
            match function {
                Cos => {}
                Sin | Tanh | Erf => exact.iter_mut().for_each(|y| *y = -*y),
                _ => exact = oracle_of_run(function, &inputs),
            }
            worst.check(function, &inputs, &exact);
        }
        println!("{function:?}: {worst:?}");
    }
}

#[test]
fn sampled_f32_is_within_bounds() {
    let inputs = [sample(100_000), edges()].concat();
    for function in FUNCTIONS {
        let exact: Vec<f64> = inputs.iter().map(|&x| function.oracle(x)).collect();
        Worst::default().check(function, &inputs, &exact);
    }
}

/// Rounding errors come closest to lifting a result above 1 where the sine is flat. Each peak reduces to other
/// arguments, so many are tried.
#[test]
fn no_peak_exceeds_one() {
    for (function, first_peak) in [(Sin, 0.5), (Cos, 0.0)] {
        let near = |peak: f64| (-100..100).map(move |step| (peak + f64::from(step) * 4e-6) as f32);
        let inputs: Vec<f32> = (0..2000)
            .flat_map(|n| near((first_peak + f64::from(n)) * core::f64::consts::PI))
            .collect();
        let results = function.of_slice(Isa::best().unwrap(), &inputs);
        assert_eq!(
            results
                .iter()
                .fold(0.0_f32, |greatest, y| greatest.max(y.abs())),
            1.0,
            "{function:?}"
        );
    }
}

/// Checks every input of a 16-bit format, computed in `f32` and rounded once.
fn check_half_format(widen: fn(u16) -> f32, narrow: fn(f32) -> u16) {
    let inputs: Vec<f32> = (0..=u16::MAX).map(widen).collect();
    for function in FUNCTIONS {
        for (&x, result) in inputs
            .iter()
            .zip(function.of_slice(Isa::best().unwrap(), &inputs))
        {
            let (stored, exact) = (narrow(result), function.oracle(x));
            assert_eq!(
                widen(stored).is_nan(),
                exact.is_nan(),
                "{function:?}({x:e})"
            );
            if exact.is_nan() {
                continue;
            }
            // An exact result between the stored value's neighbours rounds to within 1 step of it.
            let magnitude = stored & 0x7fff;
            let below = f64::from(widen(magnitude.saturating_sub(1)));
            let above = f64::from(widen(magnitude + u16::from(widen(magnitude).is_finite())));
            let same_sign = widen(stored).is_sign_negative() == exact.is_sign_negative();
            assert!(
                same_sign && (below..=above).contains(&exact.abs()),
                "{function:?}({x:e}) = {:e}",
                widen(stored)
            );
        }
    }
}

#[test]
fn every_f16_is_within_one_step() {
    check_half_format(
        |bits| f16::from_bits(bits).to_f32(),
        |value| f16::from_f32(value).to_bits(),
    );
}

#[test]
fn every_bf16_is_within_one_step() {
    check_half_format(
        |bits| bf16::from_bits(bits).to_f32(),
        |value| bf16::from_f32(value).to_bits(),
    );
}

#[test]
fn f64_vectors_are_within_bounds() {
    for function in FUNCTIONS {
        let prefix = format!("{function:?} ").to_lowercase();
        let steps = include_str!("f64_vectors.txt")
            .lines()
            .filter_map(|line| line.strip_prefix(&prefix))
            .map(|line| {
                let words: Vec<u64> = line
                    .split(' ')
                    .map(|word| u64::from_str_radix(word, 16).unwrap())
                    .collect();
                let (x, expected) = (f64::from_bits(words[0]), f64::from_bits(words[1]));
                let result = function.of_f64(x);
                let steps = result.to_bits().abs_diff(expected.to_bits());
                let allowed = steps <= function.bound() && function.range().contains(&result);
                assert!(
                    allowed,
                    "{function:?}({x:e}) = {result:e}, not {expected:e}"
                );
                steps
            });
        println!(
            "{function:?}: {} steps",
            steps.max().expect("each function has vectors")
        );
    }
}
