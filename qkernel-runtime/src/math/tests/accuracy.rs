//! The documented bounds, and the ranges that the compiler assumes.

use std::vec::Vec;
use std::{format, println};

use half::{bf16, f16};

use super::functions::Function::{Cos, Sin};
use super::functions::{Arguments, Function};
use super::inputs::inputs;
use crate::isa::Isa;

/// The worst that a function did on the inputs so far.
#[derive(Debug, Default)]
pub struct Worst {
    /// From the correctly rounded result.
    steps: u32,
    /// From the exact result, in units in the last place.
    pub error: f64,
    error_at: Arguments,
}

impl Worst {
    /// Checks results against the oracle, and records how they did.
    pub fn check(&mut self, function: Function, inputs: &[Arguments], results: &[f32]) {
        for (&input, &result) in inputs.iter().zip(results) {
            let exact = function.oracle(input);
            if exact.is_nan() {
                assert!(
                    result.is_nan(),
                    "{function:?}{input:?} = {result:e}, not NaN"
                );
                continue;
            }
            let steps = steps(result, exact);
            let in_range = function.range().contains(&result.into());
            assert!(
                steps <= function.bound() && in_range,
                "{function:?}{input:?} = {result:e}, not {exact:e}"
            );
            self.steps = self.steps.max(steps);
            let error = (f64::from(result) - exact).abs() / unit_in_last_place(exact);
            if error > self.error && result.is_finite() {
                self.error = error;
                self.error_at = input;
            }
        }
    }
}

/// The distance from the correctly rounded result. A wrong sign, even of zero, makes it huge.
#[inline]
pub fn steps(result: f32, exact: f64) -> u32 {
    result.to_bits().abs_diff((exact as f32).to_bits())
}

/// The spacing of `f32` values at `exact`.
#[inline]
pub fn unit_in_last_place(exact: f64) -> f64 {
    let power_of_two = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    power_of_two.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON)
}

#[test]
fn sampled_f32_is_within_bounds() {
    for &function in Function::ALL {
        let inputs = inputs(function, 40_000);
        let results = function.of_slice(Isa::best().unwrap(), &inputs);
        Worst::default().check(function, &inputs, &results);
    }
}

/// Rounding errors come closest to lifting a result above 1 where the sine is flat. Each peak
/// reduces to other arguments, so many are tried.
#[test]
fn no_peak_exceeds_one() {
    for (function, first_peak) in [(Sin, 0.5), (Cos, 0.0)] {
        let near = |peak: f64| (-100..100).map(move |step| (peak + f64::from(step) * 4e-6) as f32);
        let inputs: Vec<Arguments> = (0..2000)
            .flat_map(|n| near((first_peak + f64::from(n)) * core::f64::consts::PI))
            .map(|x| [x, 0.0])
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
    let inputs: Vec<Arguments> = (0..=u16::MAX).map(|bits| [widen(bits), 0.0]).collect();
    for function in Function::of_arity(1) {
        let results = function.of_slice(Isa::best().unwrap(), &inputs);
        for (&[x, _], result) in inputs.iter().zip(results) {
            let stored = narrow(result);
            let exact = function.oracle([x, 0.0]);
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

/// Checks one line's arguments against its last word, and returns the distance in steps.
fn check_f64_vector(function: Function, words: &str) -> u64 {
    let parse = |word| f64::from_bits(u64::from_str_radix(word, 16).unwrap());
    let values: Vec<f64> = words.split(' ').map(parse).collect();
    let input = [values[0], values[function.arity() - 1]];
    let expected = values[function.arity()];
    let result = function.of_f64(input);
    let steps = result.to_bits().abs_diff(expected.to_bits());
    assert!(
        steps <= function.bound().into() && function.range().contains(&result),
        "{function:?}{input:?} = {result:e}, not {expected:e}"
    );
    steps
}

#[test]
fn f64_vectors_are_within_bounds() {
    for &function in Function::ALL {
        let prefix = format!("{function:?} ").to_lowercase();
        let lines = include_str!("f64_vectors.txt").lines();
        let vectors = lines.filter_map(|line| line.strip_prefix(&prefix));
        let steps = vectors.map(|words| check_f64_vector(function, words)).max();
        let steps = steps.expect("each function has vectors");
        println!("{function:?}: {steps} steps");
    }
}
