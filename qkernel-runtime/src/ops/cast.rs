//! `cast`.
//!
//! Inputs of under 32 bits have loops of their own to the usual outputs. For the others they are
//! widened, which keeps the number of loops far below that of the pairs of dtypes.

use super::define::define_op;
use crate::policy::{Clamp, Round};
use crate::qkernel;

#[qkernel(
    crate = crate,
    input = [bool, u8, i8, u16, i16],
    output = [bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64],
    round = any,
    clamp = [saturate, wrap],
)]
fn from_short_integer(x: Input) -> Output {
    x
}

#[qkernel(
    crate = crate,
    input = [f16, bf16],
    output = [bool, u8, i8, u16, i16, i32, i64, f16, bf16, f32, f64, f8e4m3fn, f8e5m2],
    round = any,
    clamp = [saturate, wrap],
)]
fn from_half(x: Input) -> Output {
    x
}

#[qkernel(
    crate = crate,
    input = [u4, i4, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1],
    output = [f16, bf16, f32],
    round = any,
    clamp = [saturate, wrap],
)]
fn from_code(x: Input) -> Output {
    x
}

#[qkernel(
    crate = crate,
    input = [u8, i8, u4, i4],
    output = [u8, i8, u4, i4],
    except = [(Input = [u8, i8], Output = [u8, i8])],
    round = any,
    clamp = [saturate, wrap],
)]
fn repack(x: Input) -> Output {
    x
}

// Choosing the rounding as they run would make these half as slow again.
#[qkernel(
    crate = crate,
    output = [u8, i8],
    round = [nearest_even, nearest_away, toward_zero, down, up],
)]
fn to_byte(x: f32) -> Output {
    x
}

// These conversions truncate by themselves.
#[qkernel(
    crate = crate,
    input = [f32, f64],
    output = [u32, i32, i64],
    round = toward_zero,
    clamp = [saturate, wrap],
)]
fn truncate(x: Input) -> Output {
    x
}

/// Declares a kernel with every policy, whose inputs of under 32 bits are widened.
macro_rules! widening_kernel {
    ($name:ident, [$($wide:ident),*] to $outputs:tt, simd = $simd:ident) => {
        widening_kernel!(
            $name,
            [$($wide),*],
            [
                bool, u8, i8, u16, i16, f16, bf16, u4, i4, u2, i2,
                f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1, f8e8m0
            ],
            $outputs,
            $simd
        );
    };
    ($name:ident, [$($wide:ident),*], [$($narrow:ident),*], $outputs:tt, $simd:ident) => {
        #[qkernel(
            crate = crate,
            input = [$($wide,)* $($narrow),*],
            widen = [$($narrow),*],
            output = $outputs,
            round = any,
            clamp = [saturate, wrap, any_range],
            simd = $simd,
        )]
        fn $name(x: Input) -> Output {
            x
        }
    };
}

widening_kernel!(
    to_ordinary,
    [u32, i32, u64, i64, f32, f64]
        to [bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64, u4, i4, u2, i2],
    simd = auto
);

widening_kernel!(
    to_small_float,
    [i32, f32] to [f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1, f8e8m0],
    simd = auto
);

// As vector code these pairs would take as long to build as all the others, and few use them.
#[qkernel(
    crate = crate,
    input = [u32, u64, i64, f64],
    output = [f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1, f8e8m0],
    round = any,
    clamp = [saturate, wrap, any_range],
    simd = scalar,
)]
fn wide_to_small_float(x: Input) -> Output {
    x
}

#[qkernel(
    crate = crate,
    input = [u8, i8],
    output = [f32, f16, i32, u32],
    round = any,
    clamp = [any_range, wrap],
)]
fn from_quantized(x: Quantized<Input>) -> Output {
    x
}

define_op! {
    /// Converts any dtype to any, with one rounding. Also converts quantised `u8` or `i8`, with an
    /// `f32` scale, to `f32`, `f16`, `i32` or `u32`.
    ///
    /// Libraries disagree on casts, so the caller names the policies. `round` applies from floats to
    /// integers and to `f8e8m0`, and `clamp` to integer and 8-bit float outputs. They replace those in
    /// any options.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// let mut out = [0_u8; 3];
    /// ops::cast(&[1.9_f32, -4.0, 300.0], Round::TowardZero, Clamp::Saturate, &mut out)?;
    /// assert_eq!(out, [1, 0, 255]);
    /// ops::cast(&[1_i32, -4, 300], Round::TowardZero, Clamp::Wrap, &mut out)?;
    /// assert_eq!(out, [1, 252, 44]);
    /// # Ok::<(), Error>(())
    /// ```
    cast, cast_with(x: X; round: Round, clamp: Clamp) = [
        from_short_integer_kernel(),
        from_half_kernel(),
        from_code_kernel(),
        repack_kernel(),
        to_byte_kernel(),
        truncate_kernel(),
        to_ordinary_kernel(),
        to_small_float_kernel(),
        wide_to_small_float_kernel(),
        from_quantized_kernel(),
    ]
}
