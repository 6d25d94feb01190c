//! Zeros, infinities and NaN, as C99 has them.

use core::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use super::functions::Function::{self, *};
use super::inputs::{canonical, edges};
use crate::isa::Isa;

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

/// Asserts an exact result, in `f64` and on every back end in `f32`.
fn assert_gives(function: Function, input: [f32; 2], expected: f64) {
    let double = function.of_f64(input.map(f64::from));
    assert_eq!(
        canonical(double),
        canonical(expected),
        "{function:?}{input:?} in f64"
    );
    for isa in Isa::available().unwrap() {
        let single = function.of_slice(isa, &[input])[0];
        assert_eq!(
            canonical(single),
            canonical(expected as f32),
            "{function:?}{input:?} on {isa}"
        );
    }
}

fn assert_exact(function: Function, inputs: &[f32], expected: &[f32]) {
    assert_eq!(inputs.len(), expected.len());
    for (&x, &expected) in inputs.iter().zip(expected) {
        assert_gives(function, [x, 0.0], expected.into());
    }
}

#[test]
fn zeros_and_infinities() {
    let inputs = [0.0, -0.0, INF, -INF];
    assert_exact(Exp, &inputs, &[1.0, 1.0, INF, 0.0]);
    assert_exact(Exp2, &inputs, &[1.0, 1.0, INF, 0.0]);
    assert_exact(ExpM1, &inputs, &[0.0, -0.0, INF, -1.0]);
    assert_exact(Ln, &inputs, &[-INF, -INF, INF, NAN]);
    assert_exact(Log2, &inputs, &[-INF, -INF, INF, NAN]);
    assert_exact(Log10, &inputs, &[-INF, -INF, INF, NAN]);
    assert_exact(Ln1p, &inputs, &[0.0, -0.0, INF, NAN]);
    assert_exact(Atan, &inputs[..2], &[0.0, -0.0]);
    assert_gives(Atan, [INF, 0.0], FRAC_PI_2);
    assert_gives(Atan, [-INF, 0.0], -FRAC_PI_2);
    assert_exact(Sin, &inputs, &[0.0, -0.0, NAN, NAN]);
    assert_exact(Cos, &inputs, &[1.0, 1.0, NAN, NAN]);
    assert_exact(Rsqrt, &inputs, &[INF, -INF, 0.0, NAN]);
    assert_exact(Tanh, &inputs, &[0.0, -0.0, 1.0, -1.0]);
    assert_exact(Sigmoid, &inputs, &[0.5, 0.5, 1.0, 0.0]);
    assert_exact(Erf, &inputs, &[0.0, -0.0, 1.0, -1.0]);
}

#[test]
fn nan_gives_nan_whatever_its_payload() {
    let inputs = [
        0x7fc0_0000,
        0xffc0_0000,
        0x7f80_0001,
        0x7fc0_0100,
        0x7fff_ffff,
        0xffff_ffff,
    ]
    .map(f32::from_bits);
    for function in Function::of_arity(1) {
        assert_exact(function, &inputs, &[NAN; 6]);
    }
}

#[test]
fn negative_arguments_are_outside_the_domain_of_logarithms_and_rsqrt() {
    for function in [Ln, Log2, Log10, Rsqrt] {
        assert_exact(function, &[-f32::from_bits(1), -1.0, f32::MIN], &[NAN; 3]);
    }
    assert_exact(Ln1p, &[-1.0, (-1.0_f32).next_down()], &[-INF, NAN]);
}

#[test]
fn large_arguments_reach_the_limits() {
    let inputs = [1000.0, f32::MAX, -1000.0, f32::MIN];
    assert_exact(Exp, &inputs, &[INF, INF, 0.0, 0.0]);
    assert_exact(ExpM1, &inputs, &[INF, INF, -1.0, -1.0]);
    assert_exact(Tanh, &inputs, &[1.0, 1.0, -1.0, -1.0]);
    assert_exact(Sigmoid, &inputs, &[1.0, 1.0, 0.0, 0.0]);
    assert_exact(Erf, &inputs, &[1.0, 1.0, -1.0, -1.0]);
}

#[test]
fn simple_results_are_exact() {
    assert_exact(Ln, &[1.0], &[0.0]);
    assert_exact(Log10, &[1.0], &[0.0]);
    assert_gives(Hypot, [-3.0, 4.0], 5.0);
    assert_exact(Rsqrt, &[0.25, 1.0, 4.0, 1024.0], &[2.0, 1.0, 0.5, 0.03125]);
}

#[test]
fn exp2_and_log2_are_exact_on_powers_of_two() {
    for exponent in -149..=127 {
        let power = libm::scalbnf(1.0, exponent);
        assert_exact(Exp2, &[exponent as f32], &[power]);
        assert_exact(Log2, &[power], &[exponent as f32]);
    }
    for exponent in -1074..=1023 {
        let power = libm::scalbn(1.0, exponent);
        assert_eq!(Exp2.of_f64([exponent.into(), 0.0]), power);
        assert_eq!(Log2.of_f64([power, 0.0]), f64::from(exponent));
    }
}

/// C99's result for `pow`, where it names one.
fn c99_power(x: f64, y: f64) -> Option<f64> {
    if y == 0.0 || x == 1.0 || (x == -1.0 && y.is_infinite()) {
        Some(1.0)
    } else if x.is_nan() || y.is_nan() {
        Some(f64::NAN)
    } else if x == 0.0 || x.is_infinite() || y.is_infinite() {
        let grows = (x.abs() > 1.0) == (y > 0.0);
        let magnitude = if grows { f64::INFINITY } else { 0.0 };
        let is_odd = y.abs() % 2.0 == 1.0;
        Some(if is_odd {
            magnitude.copysign(x)
        } else {
            magnitude
        })
    } else {
        (x < 0.0 && y.fract() != 0.0).then_some(f64::NAN)
    }
}

/// C99's result for `atan2`, where it names one.
fn c99_angle(y: f64, x: f64) -> Option<f64> {
    let is_left = x.is_sign_negative();
    let magnitude = if x.is_nan() || y.is_nan() {
        f64::NAN
    } else if x.is_infinite() && y.is_infinite() {
        FRAC_PI_4 * if is_left { 3.0 } else { 1.0 }
    } else if y == 0.0 || x.is_infinite() {
        if is_left { PI } else { 0.0 }
    } else if x == 0.0 || y.is_infinite() {
        FRAC_PI_2
    } else {
        return None;
    };
    Some(magnitude.copysign(y))
}

/// C99's result for `hypot`, where it names one.
fn c99_length(x: f64, y: f64) -> Option<f64> {
    if x.is_infinite() || y.is_infinite() {
        return Some(f64::INFINITY);
    }
    (x == 0.0 || y == 0.0 || x.is_nan() || y.is_nan()).then(|| x.abs() + y.abs())
}

#[test]
fn pairs_of_special_values_follow_c99() {
    fn test(function: Function, rule: fn(f64, f64) -> Option<f64>) {
        for input in edges(function) {
            if let Some(expected) = rule(input[0].into(), input[1].into()) {
                assert_gives(function, input, expected);
            }
        }
    }
    test(Powf, c99_power);
    test(Atan2, c99_angle);
    test(Hypot, c99_length);
}

/// Widening an `f32` cannot make one.
#[test]
fn a_signalling_f64_counts_as_any_nan() {
    let signalling = f64::from_bits(f64::INFINITY.to_bits() + 1);
    assert_eq!(Powf.of_f64([signalling, 0.0]), 1.0);
    assert_eq!(Powf.of_f64([1.0, signalling]), 1.0);
    assert_eq!(Hypot.of_f64([signalling, f64::NEG_INFINITY]), f64::INFINITY);
    for &function in Function::ALL {
        assert!(function.of_f64([signalling, 2.0]).is_nan(), "{function:?}");
    }
}
