//! The ops of one operand.

use super::define::define_op;

/// An op on floats, signed integers and quantised tensors.
macro_rules! signed_op {
    ($(#[$doc:meta])* $name:ident, $with:ident, |$x:ident| $value:expr) => {
        mod $name {
            #[crate::qkernel(
                crate = crate,
                input = [i8, i16, i32, i64, f16, bf16, f32, f64],
                round = any,
                clamp = [saturate, wrap, any_range],
            )]
            pub(super) fn plain($x: Input) -> Input {
                $value
            }

            #[crate::qkernel(
                crate = crate,
                input = [u8, i8, i16],
                round = [nearest_even, any],
                clamp = [any_range, wrap],
            )]
            pub(super) fn quantized($x: Quantized<Input>) -> Quantized<Input> {
                $value
            }
        }

        define_op! {
            $(#[$doc])*
            ///
            /// Both operands are `f16`, `bf16`, `f32`, `f64` or a signed 8- to 64-bit integer. Or
            /// both are quantised `u8`, `i8` or `i16`, with `f32` scales. It takes any `round` and
            /// `clamp` policy.
            $name, $with(x: X) = [$name::plain_kernel(), $name::quantized_kernel()]
        }
    };
}

/// An op on floats and quantised tensors. Where the latter have a formula of their own, it gives the
/// result over its `scale`.
macro_rules! float_op {
    (
        $(#[$doc:meta])*
        $name:ident, $with:ident, |$x:ident| $value:expr $(, |$scale:ident| $scaled:expr)?
    ) => {
        mod $name {
            #[crate::qkernel(crate = crate, input = [f16, bf16, f32, f64], round = any)]
            pub(super) fn plain($x: Input) -> Input {
                $value
            }

            float_op!(@quantized $x, $($scaled, $scale,)? $value);
        }

        define_op! {
            $(#[$doc])*
            ///
            /// Both operands are `f16`, `bf16`, `f32` or `f64`. Or both are quantised `u8`, `i8` or
            /// `i16`, with `f32` scales and any `round` policy.
            $name, $with(x: X) = [$name::plain_kernel(), $name::quantized_kernel()]
        }
    };
    (@quantized $x:ident, $value:expr $(, $scale:ident, $unscaled:expr)?) => {
        #[crate::qkernel(crate = crate, input = [u8, i8, i16], round = any $(, output_scale = $scale)?)]
        pub(super) fn quantized($x: Quantized<Input>) -> Quantized<Input> {
            $value
        }
    };
}

signed_op! {
    /// `-x`.
    neg, neg_with, |x| -x
}

signed_op! {
    /// The absolute value.
    abs, abs_with, |x| x.abs()
}

float_op! {
    /// The nearest whole number, ties to even.
    round, round_with, |x| x.round_ties_even()
}

float_op! {
    /// The square root.
    sqrt, sqrt_with, |x| x.sqrt()
}

float_op! {
    /// `1 / sqrt(x)`. A quantised `x <= 0` gives the highest code.
    rsqrt, rsqrt_with,
    |x| x.rsqrt(),
    |scale| if x <= 0.0 { f32::INFINITY } else { x.rsqrt() / scale }
}

float_op! {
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
    exp, exp_with, |x| x.exp()
}

float_op! {
    /// The natural logarithm. A quantised `x <= 0` gives the lowest code.
    log, log_with,
    |x| x.ln(),
    |scale| if x <= 0.0 { f32::NEG_INFINITY } else { x.ln() / scale }
}

float_op! {
    /// The sine of `x` radians.
    sin, sin_with, |x| x.sin()
}

float_op! {
    /// The cosine of `x` radians.
    cos, cos_with, |x| x.cos()
}

float_op! {
    /// The hyperbolic tangent.
    tanh, tanh_with, |x| x.tanh()
}

float_op! {
    /// `1 / (1 + exp(-x))`.
    sigmoid, sigmoid_with, |x| x.sigmoid()
}

float_op! {
    /// The error function.
    erf, erf_with, |x| x.erf()
}
