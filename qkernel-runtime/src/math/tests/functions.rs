//! The table of functions under test, and how to run them on a back end.

use core::ops::RangeInclusive;
use std::vec::Vec;

use crate::isa::Isa;
use crate::math;
use crate::simd::{Lanes, Pair, Simd, Single, VectorTask, dispatch};

/// A function of one argument ignores the second.
pub type Arguments = [f32; 2];

const ANY: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;
const NOT_NEGATIVE: RangeInclusive<f64> = 0.0..=f64::INFINITY;

macro_rules! functions {
    ($($name:ident: $single:ident, $double:ident, $bound:literal, $range:expr,
        |$($argument:ident),*| $oracle:expr;)*
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Function {
            $($name,)*
        }

        impl Function {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn arity(self) -> usize {
                match self {
                    $(Self::$name => [$(stringify!($argument)),*].len(),)*
                }
            }

            /// The documented greatest distance from the correctly rounded result, in steps.
            pub fn bound(self) -> u32 {
                match self {
                    $(Self::$name => $bound,)*
                }
            }

            /// The range that the compiler may assume for a result other than NaN.
            pub fn range(self) -> RangeInclusive<f64> {
                match self {
                    $(Self::$name => $range,)*
                }
            }

            /// The result in `f64`, by code that the `f32` functions do not share, and so about 29
            /// bits better than theirs.
            pub fn oracle(self, arguments: Arguments) -> f64 {
                // C's special values hold only for a quiet NaN, and widening may leave one as it
                // is.
                let widened = arguments.map(|x| if x.is_nan() { f64::NAN } else { x.into() });
                match self {
                    $(Self::$name => {
                        let [$($argument,)* ..] = widened;
                        $oracle
                    })*
                }
            }

            pub fn of_f64(self, arguments: [f64; 2]) -> f64 {
                match self {
                    $(Self::$name => {
                        let [$($argument,)* ..] = arguments;
                        math::$double($($argument),*)
                    })*
                }
            }

            pub fn of_slice(self, isa: Isa, inputs: &[Arguments]) -> Vec<f32> {
                match self {
                    $(Self::$name => {
                        struct $name;

                        impl Formula for $name {
                            #[inline(always)]
                            fn of<L: Lanes>(&self, lanes: L, arguments: [L::Reg; 2]) -> L::Reg {
                                let [$($argument,)* ..] = arguments;
                                math::$single(lanes, $($argument),*)
                            }
                        }

                        dispatch(isa, Evaluate { formula: $name, inputs })
                    })*
                }
            }
        }
    };
}

functions! {
    Exp: exp_f32, exp_f64, 1, NOT_NEGATIVE, |x| x.exp();
    Exp2: exp2_f32, exp2_f64, 2, NOT_NEGATIVE, |x| x.exp2();
    ExpM1: exp_m1_f32, exp_m1_f64, 2, ANY, |x| x.exp_m1();
    Ln: ln_f32, ln_f64, 1, ANY, |x| x.ln();
    Log2: log2_f32, log2_f64, 2, ANY, |x| x.log2();
    Log10: log10_f32, log10_f64, 2, ANY, |x| x.log10();
    Ln1p: ln_1p_f32, ln_1p_f64, 2, ANY, |x| x.ln_1p();
    Sin: sin_f32, sin_f64, 2, -1.0..=1.0, |x| x.sin();
    Cos: cos_f32, cos_f64, 2, -1.0..=1.0, |x| x.cos();
    Atan: atan_f32, atan_f64, 2, ANY, |x| x.atan();
    Rsqrt: rsqrt_f32, rsqrt_f64, 2, ANY, |x| 1.0 / x.sqrt();
    Tanh: tanh_f32, tanh_f64, 3, -1.0..=1.0, |x| x.tanh();
    Sigmoid: sigmoid_f32, sigmoid_f64, 3, 0.0..=1.0, |x| 1.0 / (1.0 + (-x).exp());
    Erf: erf_f32, erf_f64, 3, -1.0..=1.0, |x| libm::erf(x);
    Powf: powf_f32, powf_f64, 2, ANY, |x, y| x.powf(y);
    Atan2: atan2_f32, atan2_f64, 2, ANY, |y, x| y.atan2(x);
    Hypot: hypot_f32, hypot_f64, 2, NOT_NEGATIVE, |x, y| x.hypot(y);
}

impl Function {
    pub fn of_arity(arity: usize) -> impl Iterator<Item = Self> {
        let all = Self::ALL.iter().copied();
        all.filter(move |function| function.arity() == arity)
    }
}

/// A function as a type, so that each has a loop of its own. One loop for all is slow to compile.
trait Formula {
    fn of<L: Lanes>(&self, lanes: L, arguments: [L::Reg; 2]) -> L::Reg;
}

struct Evaluate<'a, F> {
    formula: F,
    inputs: &'a [Arguments],
}

/// One argument of each input, padded to a multiple of `width`.
fn column(inputs: &[Arguments], argument: usize, width: usize) -> Vec<f32> {
    let mut column: Vec<f32> = inputs.iter().map(|input| input[argument]).collect();
    column.resize(inputs.len().next_multiple_of(width), 1.0);
    column
}

impl<F: Formula> VectorTask for Evaluate<'_, F> {
    type Output = Vec<f32>;

    /// Takes registers in pairs, as kernels do.
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<f32> {
        let width = 2 * S::BYTES / size_of::<f32>();
        let mut values = column(self.inputs, 0, width);
        let seconds = column(self.inputs, 1, width);
        for (first, second) in values.chunks_mut(width).zip(seconds.chunks(width)) {
            let first = first.as_mut_ptr().cast::<u8>();
            let second = second.as_ptr().cast::<u8>();
            // SAFETY: a chunk is two registers long, and any bits make an `f32`.
            unsafe {
                let x = (simd.load(first), simd.load(first.add(S::BYTES)));
                let y = (simd.load(second), simd.load(second.add(S::BYTES)));
                let (low, high) = self.formula.of(Pair(simd), [x, y]);
                simd.store(first, low);
                simd.store(first.add(S::BYTES), high);
            }
        }
        values.truncate(self.inputs.len());
        values
    }

    fn run_scalar(self) -> Vec<f32> {
        let evaluate = |input: &Arguments| self.formula.of(Single, input.map(f32::to_bits));
        self.inputs
            .iter()
            .map(evaluate)
            .map(f32::from_bits)
            .collect()
    }
}
