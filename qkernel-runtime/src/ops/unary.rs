//! The ops of one operand.

use super::elementwise::Elementwise;
use super::forms::{Accepts, DTypes, Op, known};
use crate::operand::{Input, Output};
use crate::{DType, Error, Options};

const QUANTIZED: &[Accepts] = &[
    Accepts::plain(DTypes::BYTES.and(&[DType::I16])).scaled_by(DTypes::F32),
    Accepts::SAME.scaled_by(DTypes::F32),
];

macro_rules! unary_op {
    (
        $(#[$doc:meta])*
        $name:ident, $with:ident, floats, $($body:tt)*
    ) => {
        unary_op! {
            $(#[$doc])*
            ///
            /// Both operands are `f16`, `bf16`, `f32` or `f64`. Or both are quantised `u8`, `i8` or `i16`, with `f32`
            /// scales and any `round` policy.
            $name, $with, DTypes::FLOATS, [f16, bf16, f32, f64], [saturate], $($body)*
        }
    };
    (
        $(#[$doc:meta])*
        $name:ident, $with:ident, signed, $($body:tt)*
    ) => {
        unary_op! {
            $(#[$doc])*
            ///
            /// Both operands are `f16`, `bf16`, `f32`, `f64` or a signed 8- to 64-bit integer. Or both are quantised
            /// `u8`, `i8` or `i16`, with `f32` scales. It takes any `round` and `clamp` policy.
            $name, $with, DTypes::FLOATS.union(DTypes::SIGNED), [f16, bf16, f32, f64, i8, i16, i32, i64], [saturate, wrap],
            $($body)*
        }
    };
    (
        $(#[$doc:meta])*
        $name:ident, $with:ident, $dtypes:expr, $input:tt, $clamp:tt,
        |$x:ident| $value:expr $(, quantized unless $special:expr => $code:expr)?
    ) => {
        mod $name {
            #[crate::qkernel(crate = crate, input = $input, clamp = $clamp, round = [nearest_even, nearest_away, toward_zero, down, up])]
            pub(super) fn plain($x: Input) -> Input {
                $value
            }

            crate::ops::rounding::rounding_kernel! {
                #[qkernel(input = [u8, i8, i16])]
                fn quantized($x: Quantized<Input>; scale: f32) -> Input { $value / scale } $(unless $special => $code)?
            }
        }

        $(#[$doc])*
        ///
        /// # Errors
        /// If the operands' dtypes, shapes or params do not fit. Nothing is written then.
        #[inline]
        pub fn $name<X: Input<O::Element>, O: Output>(x: X, output: O) -> Result<(), Error> {
            $with(const { &Options::new() }, x, output)
        }

        #[doc = concat!("[`", stringify!($name), "`] with [`Options`].")]
        ///
        /// # Errors
        /// As for the plain form, or if the options ask for what the op or the CPU lacks.
        #[inline]
        pub fn $with<X: Input<O::Element>, O: Output>(options: &Options<'_>, x: X, mut output: O) -> Result<(), Error> {
            use $name::{__qkernel_plain as Plain, __qkernel_quantized as Quantized};
            const PLAIN: &[Accepts] = &[Accepts::plain($dtypes), Accepts::SAME];
            const OP: &Op = &Op { name: stringify!($name), names: &["x", "output"], forms: &[PLAIN, QUANTIZED] };
            const { &Elementwise::new::<Plain, Plain, Quantized>(OP, &known![X, O]) }
                .run(options, [x.__argument(), output.__argument()?])
        }
    };
}

unary_op! {
    /// `-x`.
    neg, neg_with, signed, |x| -x
}

unary_op! {
    /// The absolute value.
    abs, abs_with, signed, |x| x.abs()
}

unary_op! {
    /// The nearest whole number, ties to even.
    round, round_with, floats, |x| x.round_ties_even()
}

unary_op! {
    /// The square root.
    sqrt, sqrt_with, floats, |x| x.sqrt()
}

unary_op! {
    /// `1 / sqrt(x)`. A quantised `x <= 0` gives the highest code.
    rsqrt, rsqrt_with, floats, |x| x.rsqrt(), quantized unless x <= 0.0 => Input::MAX
}

unary_op! {
    /// `e` to the power of `x`.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// let mut values = [0.0_f32, f32::NEG_INFINITY];
    /// ops::exp(InPlace, &mut values)?;
    /// assert_eq!(values, [1.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    exp, exp_with, floats, |x| x.exp()
}

unary_op! {
    /// The natural logarithm. A quantised `x <= 0` gives the lowest code.
    log, log_with, floats, |x| x.ln(), quantized unless x <= 0.0 => Input::MIN
}

unary_op! {
    /// The sine of `x` radians.
    sin, sin_with, floats, |x| x.sin()
}

unary_op! {
    /// The cosine of `x` radians.
    cos, cos_with, floats, |x| x.cos()
}

unary_op! {
    /// The hyperbolic tangent.
    tanh, tanh_with, floats, |x| x.tanh()
}

unary_op! {
    /// `1 / (1 + exp(-x))`.
    sigmoid, sigmoid_with, floats, |x| x.sigmoid()
}

unary_op! {
    /// The error function.
    erf, erf_with, floats, |x| x.erf()
}
