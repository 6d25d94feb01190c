//! From codes to codes.

use qkernel_runtime::Element;
use qkernel_runtime::prelude::*;

use super::linear::dequantized;
use crate::array::{Array, matrix};
use crate::case::{Case, Expected};
use crate::scales::Scales;

/// Random codes with one scale and zero point.
pub struct Operand {
    /// They cover the whole range of their dtype.
    pub codes: Array,
    /// Their params.
    pub scales: Scales,
}

impl Operand {
    fn new(dtype: DType, elements: usize, scale: f32, offset: i32, seed: u64) -> Self {
        Self {
            codes: Array::noise(dtype, &matrix(elements), seed),
            scales: Scales::per_tensor(dtype, scale, offset),
        }
    }

    /// The input of an op that has one.
    pub fn single(dtype: DType, elements: usize) -> Self {
        Self::new(dtype, elements, 0.031, -7, 0)
    }

    /// The inputs of an op that has two.
    pub fn pair(dtype: DType, elements: usize) -> [Self; 2] {
        [
            Self::new(dtype, elements, 0.0313, -7, 0),
            Self::new(dtype, elements, 0.0229, 3, 1),
        ]
    }

    /// What the code at a flat index stands for.
    pub fn real(&self, index: usize) -> f32 {
        self.scales.real(&self.codes, index)
    }

    /// The same operand, for a typed call.
    pub fn typed<Q: Element>(&self) -> QuantizedTensor<Q, f32> {
        self.scales.typed().into_tensor(self.codes.typed())
    }
}

pub(super) fn requantize<Q: Element>(elements: usize) -> Case {
    let input = Operand::single(Q::DTYPE, elements);
    let scales = Scales::per_tensor(Q::DTYPE, 0.043, 5);
    let x = input.typed::<Q>();
    let params = scales.typed::<Q, f32>();
    let expected = dequantized(input.codes, input.scales).quantized(&scales);
    Case::new::<Q>(
        &matrix(elements),
        elements,
        expected,
        move |options, out| ops::requantize_with(options, &x, params.on(out)),
    )
}

/// A typed call with two quantised inputs.
pub(super) type Binary<Q> =
    fn(&Options, &QuantizedTensor<Q, f32>, &QuantizedTensor<Q, f32>, Output<Q>) -> Done;
type Unary<Q> = fn(&Options, &QuantizedTensor<Q, f32>, Output<Q>) -> Done;
type Output<'a, Q> = Quantized<&'a mut Tensor<Q>, &'a Tensor<f32>, &'a Tensor<Q>>;
type Done = Result<(), Error>;

/// `call` must give `real` of the two inputs to within `error`, quantised with `scales`.
pub(super) fn binary<Q: Element>(
    elements: usize,
    scales: &Scales,
    real: fn(f32, f32) -> f64,
    error: f64,
    call: Binary<Q>,
) -> Case {
    let [left, right] = Operand::pair(Q::DTYPE, elements);
    let a = left.typed();
    let b = right.typed();
    let params = scales.typed();
    let expected = Expected::new(move |index| real(left.real(index), right.real(index)));
    Case::new(
        &matrix(elements),
        2 * elements,
        expected.within(error).quantized(scales),
        move |options, out| call(options, &a, &b, params.on(out)),
    )
}

pub(super) fn add<Q: Element>(elements: usize) -> Case {
    let call: Binary<Q> = |options, a, b, out| ops::add_with(options, a, b, out);
    binary(
        elements,
        &Scales::per_tensor(Q::DTYPE, 0.0531, 5),
        |a, b| (a + b).into(),
        0.0,
        call,
    )
}

pub(super) fn multiply<Q: Element>(elements: usize) -> Case {
    let call: Binary<Q> = |options, a, b, out| ops::multiply_with(options, a, b, out);
    binary(
        elements,
        &Scales::per_tensor(Q::DTYPE, 0.0531, 5),
        |a, b| (a * b).into(),
        0.0,
        call,
    )
}

pub(super) fn concat<Q: Element>(elements: usize) -> Case {
    let half = elements / 2;
    let scales = Scales::per_tensor(Q::DTYPE, 0.0431, 5);
    let [rows, columns] = matrix(half);
    let halves = Operand::pair(Q::DTYPE, half);
    let inputs = halves.each_ref().map(Operand::typed::<Q>);
    let params = scales.typed::<Q, f32>();
    let expected =
        Expected::new(move |index| halves[index / half].real(index % half)).quantized(&scales);
    Case::new::<Q>(
        &[2 * rows, columns],
        elements,
        expected,
        move |options, out| ops::concat_with(options, &inputs, 0, params.on(out)),
    )
}

fn unary<Q: Element>(
    elements: usize,
    scale: f32,
    real: fn(f64) -> f64,
    steps: u8,
    call: Unary<Q>,
) -> Case {
    let input = Operand::single(Q::DTYPE, elements);
    let scales = Scales::per_tensor(Q::DTYPE, scale, -128);
    let x = input.typed();
    let params = scales.typed();
    let expected = Expected::new(move |index| real(input.real(index).into()))
        .within_steps(steps)
        .quantized(&scales);
    Case::new(
        &matrix(elements),
        elements,
        expected,
        move |options, out| call(options, &x, params.on(out)),
    )
}

pub(super) fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

pub(super) fn sigmoid_u8(elements: usize) -> Case {
    unary::<u8>(elements, 1.0 / 256.0, logistic, 3, |options, x, out| {
        ops::sigmoid_with(options, x, out)
    })
}

pub(super) fn exp_i8(elements: usize) -> Case {
    unary::<i8>(elements, 0.25, f64::exp, 1, |options, x, out| {
        ops::exp_with(options, x, out)
    })
}
