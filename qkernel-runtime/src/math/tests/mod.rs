//! The table of functions under test, and how to run them on a back end.

mod accuracy;
mod same_bits;
mod special;

use core::ops::RangeInclusive;
use std::vec;
use std::vec::Vec;

use crate::simd::{Lanes, Simd, Single, VectorTask, dispatch};
use crate::{Isa, math};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Function {
    Exp,
    Ln,
    Sin,
    Cos,
    Rsqrt,
    Tanh,
    Sigmoid,
    Erf,
}

use Function::{Cos, Erf, Exp, Ln, Rsqrt, Sigmoid, Sin, Tanh};

const FUNCTIONS: [Function; 8] = [Exp, Ln, Sin, Cos, Rsqrt, Tanh, Sigmoid, Erf];

impl Function {
    /// The documented greatest distance from the correctly rounded result, in steps.
    fn bound(self) -> u64 {
        match self {
            Exp | Ln => 1,
            Sin | Cos | Rsqrt => 2,
            Tanh | Sigmoid | Erf => 3,
        }
    }

    /// The range that the compiler assumes for a result other than NaN.
    fn range(self) -> RangeInclusive<f64> {
        match self {
            Exp => 0.0..=f64::INFINITY,
            Ln | Rsqrt => f64::NEG_INFINITY..=f64::INFINITY,
            Sin | Cos | Tanh | Erf => -1.0..=1.0,
            Sigmoid => 0.0..=1.0,
        }
    }

    /// The result in `f64`, by code that the `f32` functions do not share, and so about 29 bits better than theirs.
    fn oracle(self, x: f32) -> f64 {
        let x = f64::from(x);
        match self {
            Exp => x.exp(),
            Ln => x.ln(),
            Sin => x.sin(),
            Cos => x.cos(),
            Rsqrt => 1.0 / x.sqrt(),
            Tanh => x.tanh(),
            Sigmoid => 1.0 / (1.0 + (-x).exp()),
            Erf => libm::erf(x),
        }
    }

    fn of_f64(self, x: f64) -> f64 {
        match self {
            Exp => math::exp_f64(x),
            Ln => math::ln_f64(x),
            Sin => math::sin_f64(x),
            Cos => math::cos_f64(x),
            Rsqrt => math::rsqrt_f64(x),
            Tanh => math::tanh_f64(x),
            Sigmoid => math::sigmoid_f64(x),
            Erf => math::erf_f64(x),
        }
    }

    #[inline(always)]
    fn of_lanes<L: Lanes>(self, lanes: L, x: L::Reg) -> L::Reg {
        match self {
            Exp => math::exp_f32(lanes, x),
            Ln => math::ln_f32(lanes, x),
            Sin => math::sin_f32(lanes, x),
            Cos => math::cos_f32(lanes, x),
            Rsqrt => math::rsqrt_f32(lanes, x),
            Tanh => math::tanh_f32(lanes, x),
            Sigmoid => math::sigmoid_f32(lanes, x),
            Erf => math::erf_f32(lanes, x),
        }
    }

    fn of_slice(self, isa: Isa, inputs: &[f32]) -> Vec<f32> {
        dispatch(
            isa,
            Evaluate {
                function: self,
                inputs,
            },
        )
    }
}

struct Evaluate<'a> {
    function: Function,
    inputs: &'a [f32],
}

impl VectorTask for Evaluate<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<f32> {
        let width = S::BYTES / size_of::<f32>();
        let mut values = vec![1.0; self.inputs.len().next_multiple_of(width)];
        values[..self.inputs.len()].copy_from_slice(self.inputs);
        for chunk in values.chunks_exact_mut(width) {
            let pointer = chunk.as_mut_ptr().cast::<u8>();
            // SAFETY: a chunk is `S::BYTES` long, and any bits make an `f32`.
            unsafe { simd.store(pointer, self.function.of_lanes(simd, simd.load(pointer))) };
        }
        values.truncate(self.inputs.len());
        values
    }

    fn run_scalar(self) -> Vec<f32> {
        self.inputs
            .iter()
            .map(|x| f32::from_bits(self.function.of_lanes(Single, x.to_bits())))
            .collect()
    }
}

/// The bits of a value, with all NaNs alike.
fn canonical(value: impl Into<f64>) -> u64 {
    let value = value.into();
    if value.is_nan() {
        u64::MAX
    } else {
        value.to_bits()
    }
}

/// Well-mixed bits, the same on every run.
fn scrambled(index: u64) -> u64 {
    let mixed = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ (mixed >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// `count` values from each of: all bit patterns, `-128..128` and `-4..4`.
fn sample(count: u64) -> Vec<f32> {
    let words = || (0..count).map(|index| (scrambled(index) >> 32) as u32);
    let within =
        |limit: f32| words().map(move |word| word.cast_signed() as f32 / 2_147_483_648.0 * limit);
    words()
        .map(f32::from_bits)
        .chain(within(128.0))
        .chain(within(4.0))
        .collect()
}

/// Both signs of the values around each place where a function changes its path, overflows, underflows or peaks.
fn edges() -> Vec<f32> {
    use core::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI};

    let limits = [
        0.0,
        f32::MIN_POSITIVE,
        5.0,
        10.0,
        20.0,
        87.0,
        89.0,
        104.0,
        105.0,
        1_048_576.0,
        f32::INFINITY,
    ];
    let features = [
        FRAC_1_SQRT_2,
        1.0,
        FRAC_PI_2,
        PI,
        3.0 * FRAC_PI_2,
        87.336_55,
        88.722_84,
        103.972_08,
    ];
    let around = |centre: f32| {
        (-32..32).map(move |step| f32::from_bits(centre.to_bits().wrapping_add_signed(step)))
    };
    limits
        .into_iter()
        .chain(features)
        .flat_map(around)
        .flat_map(|x| [x, -x])
        .collect()
}
