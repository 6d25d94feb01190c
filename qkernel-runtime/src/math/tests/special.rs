//! Zeros, infinities and NaN, as C99 has them.

use super::Function::{self, Cos, Erf, Exp, Ln, Rsqrt, Sigmoid, Sin, Tanh};
use super::{FUNCTIONS, canonical};
use crate::Isa;

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

/// Asserts exact results, in `f64` and on every back end in `f32`.
fn assert_exact(function: Function, inputs: &[f32], expected: &[f32]) {
    for (&x, &expected) in inputs.iter().zip(expected) {
        assert_eq!(
            canonical(function.of_f64(x.into())),
            canonical(expected),
            "{function:?}({x}) in f64"
        );
        for isa in Isa::available().unwrap() {
            assert_eq!(
                canonical(function.of_slice(isa, &[x])[0]),
                canonical(expected),
                "{function:?}({x}) on {isa}"
            );
        }
    }
}

#[test]
fn zeros_and_infinities() {
    let inputs = [0.0, -0.0, INF, -INF];
    assert_exact(Exp, &inputs, &[1.0, 1.0, INF, 0.0]);
    assert_exact(Ln, &inputs, &[-INF, -INF, INF, NAN]);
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
    for function in FUNCTIONS {
        assert_exact(function, &inputs, &[NAN; 6]);
    }
}

#[test]
fn negative_arguments_are_outside_the_domain_of_ln_and_rsqrt() {
    for function in [Ln, Rsqrt] {
        assert_exact(function, &[-f32::from_bits(1), -1.0, f32::MIN], &[NAN; 3]);
    }
}

#[test]
fn large_arguments_reach_the_limits() {
    let inputs = [1000.0, f32::MAX, -1000.0, f32::MIN];
    assert_exact(Exp, &inputs, &[INF, INF, 0.0, 0.0]);
    assert_exact(Tanh, &inputs, &[1.0, 1.0, -1.0, -1.0]);
    assert_exact(Sigmoid, &inputs, &[1.0, 1.0, 0.0, 0.0]);
    assert_exact(Erf, &inputs, &[1.0, 1.0, -1.0, -1.0]);
}

#[test]
fn simple_results_are_exact() {
    assert_exact(Ln, &[1.0], &[0.0]);
    assert_exact(Rsqrt, &[0.25, 1.0, 4.0, 1024.0], &[2.0, 1.0, 0.5, 0.03125]);
}
