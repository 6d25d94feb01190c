//! `add`, `subtract`, `multiply`, `divide` and `divide_or_zero`.

use super::define::define_op;
use crate::policy::{Clamp, Round};

macro_rules! operator_kernels {
    ($name:ident, $operator:tt) => {
        mod $name {
            #[crate::qkernel(
                crate = crate,
                input = [bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64],
                clamp = [saturate, wrap, any_range],
            )]
            pub(super) fn plain(a: Input, b: Input) -> Input {
                a $operator b
            }

            #[crate::qkernel(
                crate = crate,
                input = [u8, i8, i16],
                clamp = [saturate, any_range, wrap],
            )]
            pub(super) fn quantized(a: Quantized<Input>, b: Quantized<Input>) -> Quantized<Input> {
                a $operator b
            }
        }
    };
}

operator_kernels!(add, +);
operator_kernels!(subtract, -);
operator_kernels!(multiply, *);

mod divide {
    use crate::qkernel;

    #[qkernel(
        crate = crate,
        input = [u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64],
        round = any,
        clamp = [saturate, any_range, wrap],
    )]
    pub(super) fn plain(a: Input, b: Input) -> Input {
        a.div_round(b)
    }

    #[qkernel(crate = crate, input = [f16, bf16, f32, f64], round = any, clamp = [any_range, wrap])]
    pub(super) fn floats_or_zero(a: Input, b: Input) -> Input {
        if b == 0.0 { 0.0 } else { a / b }
    }

    #[qkernel(
        crate = crate,
        input = [u8, i8, i16],
        round = [nearest_even, any],
        clamp = [any_range, wrap],
    )]
    pub(super) fn quantized(a: Quantized<Input>, b: Quantized<Input>) -> Quantized<Input> {
        a / b
    }

    #[qkernel(
        crate = crate,
        input = [u8, i8, i16],
        round = [nearest_even, any],
        clamp = [any_range, wrap],
    )]
    pub(super) fn quantized_or_zero(a: Quantized<Input>, b: Quantized<Input>) -> Quantized<Input> {
        if b == 0.0 { 0.0 } else { a / b }
    }
}

define_op! {
    /// `a + b`, saturated unless the options' `clamp` says otherwise.
    ///
    /// All operands have one dtype: an 8- to 64-bit integer, `f16`, `bf16`, `f32`, `f64` or `bool`.
    /// Or all are quantised `u8`, `i8` or `i16`, with `f32` scales; those saturate under `wrap` too.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// let mut sum = [0_u8; 2];
    /// ops::add(&[1_u8, 200], &[2_u8, 100], &mut sum)?;
    /// assert_eq!(sum, [3, 255]);
    /// ops::add_with(&Options::new().clamp(Clamp::Wrap), &[1_u8, 200], 100_u8, &mut sum)?;
    /// assert_eq!(sum, [101, 44]);
    /// # Ok::<(), Error>(())
    /// ```
    add, add_with(a: A, b: B) = [add::plain_kernel(), add::quantized_kernel()]
}

define_op! {
    /// `a - b`, with the dtypes and policies of [`add`].
    subtract, subtract_with(a: A, b: B) = [subtract::plain_kernel(), subtract::quantized_kernel()]
}

define_op! {
    /// `a * b`, with the dtypes and policies of [`add`].
    multiply, multiply_with(a: A, b: B) = [multiply::plain_kernel(), multiply::quantized_kernel()]
}

define_op! {
    /// `a / b`, with the dtypes of [`add`] but `bool`. An integer divided by zero is 0.
    ///
    /// Libraries round integer quotients differently, so the caller names the policies. They replace
    /// those in any options, and do not affect floats.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// let mut quotient = [0_i8; 3];
    /// ops::divide(&[7_i8, -7, 7], &[2_i8, 2, 0], Round::TowardZero, Clamp::Saturate, &mut quotient)?;
    /// assert_eq!(quotient, [3, -3, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    divide, divide_with(a: A, b: B; round: Round, clamp: Clamp)
        = [divide::plain_kernel(), divide::quantized_kernel()]
}

define_op! {
    /// [`divide`], except that a float or quantised divisor of zero gives +0 too.
    divide_or_zero, divide_or_zero_with(a: A, b: B; round: Round, clamp: Clamp) = [
        divide::floats_or_zero_kernel(),
        divide::plain_kernel(),
        divide::quantized_or_zero_kernel(),
    ]
}
