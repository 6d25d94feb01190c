//! Arithmetic, math functions and casts on tensors that are not quantised.

use std::ops::Range;

use qkernel_runtime::Element;
use qkernel_runtime::prelude::*;

use super::linear::unchanged;
use crate::array::{Array, matrix};
use crate::case::{Case, Expected};

type Binary<T> = fn(&Options, &Tensor<T>, &Tensor<T>, &mut Tensor<T>) -> Result<(), Error>;
type Unary<T> = fn(&Options, &Tensor<T>, &mut Tensor<T>) -> Result<(), Error>;

/// `call` must give `real` of two random inputs, rounded and saturated.
pub fn binary<T: Element>(elements: usize, real: fn(f64, f64) -> f64, call: Binary<T>) -> Case {
    let shape = matrix(elements);
    let [left, right] = [0, 1].map(|seed| Array::noise(T::DTYPE, &shape, seed));
    let a = left.typed();
    let b = right.typed();
    let read = 2 * left.bytes();
    Case::new(
        &shape,
        read,
        pairwise(left, right, real),
        move |options, out| call(options, &a, &b, out),
    )
}

fn pairwise(left: Array, right: Array, real: fn(f64, f64) -> f64) -> Expected {
    Expected::new(move |index| real(left.get(index), right.get(index)))
}

/// `add` of `T`.
pub fn add<T: Element>(elements: usize) -> Case {
    binary::<T>(
        elements,
        |a, b| a + b,
        |options, a, b, out| ops::add_with(options, a, b, out),
    )
}

pub(super) fn subtract<T: Element>(elements: usize) -> Case {
    binary::<T>(
        elements,
        |a, b| a - b,
        |options, a, b, out| ops::subtract_with(options, a, b, out),
    )
}

pub(super) fn multiply<T: Element>(elements: usize) -> Case {
    binary::<T>(
        elements,
        |a, b| a * b,
        |options, a, b, out| ops::multiply_with(options, a, b, out),
    )
}

/// `divide` of `T`, to the nearest.
pub fn divide<T: Element>(elements: usize) -> Case {
    let call: Binary<T> = |options, a, b, out| {
        ops::divide_with(options, a, b, Round::NearestEven, Clamp::Saturate, out)
    };
    binary(elements, |a, b| if b == 0.0 { 0.0 } else { a / b }, call)
}

/// `call` must give `real` of random values in `range`, to within `steps`.
pub fn unary<T: Element>(
    elements: usize,
    range: Range<f64>,
    real: fn(f64) -> f64,
    steps: u8,
    call: Unary<T>,
) -> Case {
    let shape = matrix(elements);
    let values = Array::uniform(T::DTYPE, &shape, range, 0);
    let x = values.typed();
    let read = values.bytes();
    Case::new(
        &shape,
        read,
        mapped(values, real).within_steps(steps),
        move |options, out| call(options, &x, out),
    )
}

fn mapped(values: Array, real: fn(f64) -> f64) -> Expected {
    Expected::new(move |index| real(values.get(index)))
}

pub(super) fn exp<T: Element>(elements: usize) -> Case {
    unary::<T>(elements, -10.0..10.0, f64::exp, 1, |options, x, out| {
        ops::exp_with(options, x, out)
    })
}

pub(super) fn log<T: Element>(elements: usize) -> Case {
    unary::<T>(elements, 0.01..100.0, f64::ln, 1, |options, x, out| {
        ops::log_with(options, x, out)
    })
}

pub(super) fn sin<T: Element>(elements: usize) -> Case {
    unary::<T>(elements, -10.0..10.0, f64::sin, 2, |options, x, out| {
        ops::sin_with(options, x, out)
    })
}

pub(super) fn rsqrt<T: Element>(elements: usize) -> Case {
    unary::<T>(
        elements,
        0.01..100.0,
        |x| 1.0 / x.sqrt(),
        2,
        |options, x, out| ops::rsqrt_with(options, x, out),
    )
}

pub(super) fn round<T: Element>(elements: usize) -> Case {
    unary::<T>(
        elements,
        -10.0..10.0,
        f64::round_ties_even,
        0,
        |options, x, out| ops::round_with(options, x, out),
    )
}

/// `cast` of `X` to `O`, to the nearest and saturated.
pub fn cast<X: Element, O: Element>(elements: usize) -> Case {
    let shape = matrix(elements);
    let values = Array::noise(X::DTYPE, &shape, 0);
    let x = values.typed::<X>();
    Case::new::<O>(
        &shape,
        values.bytes(),
        unchanged(values),
        move |options, out| ops::cast_with(options, &x, Round::NearestEven, Clamp::Saturate, out),
    )
}
