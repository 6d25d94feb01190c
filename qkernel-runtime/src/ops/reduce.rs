//! The reductions, which write one value for each group.

use super::define::define_op;
use crate::qkernel;

#[qkernel(crate = crate, input = [u8, i8, u16, i16, u32, i32, u64, i64], output = [u64, i64])]
fn integer_sum(x: Input) -> Reduced<Output> {
    x.reduce_sum()
}

#[qkernel(crate = crate, input = [f16, bf16, f32, f64])]
fn float_sum(x: Input) -> Reduced<Input> {
    x.reduce_sum()
}

#[qkernel(crate = crate, input = [f16, bf16])]
fn sum_as_f32(x: Input) -> Reduced<f32> {
    x.reduce_sum()
}

#[qkernel(crate = crate, input = [f16, bf16, f32, f64])]
fn float_mean(x: Input) -> Reduced<Input> {
    x.reduce_mean()
}

#[qkernel(crate = crate, input = [u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16])]
fn mean_as_f32(x: Input) -> Reduced<f32> {
    x.reduce_mean()
}

#[qkernel(crate = crate, input = [u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64])]
fn least(x: Input) -> Reduced<Input> {
    x.reduce_min()
}

#[qkernel(crate = crate, input = [u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64])]
fn greatest(x: Input) -> Reduced<Input> {
    x.reduce_max()
}

#[qkernel(crate = crate, input = [u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64])]
fn place_of_least(x: Input) -> Reduced<i64> {
    x.argmin()
}

#[qkernel(crate = crate, input = [u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64])]
fn place_of_greatest(x: Input) -> Reduced<i64> {
    x.argmax()
}

define_op! {
    /// The sum of each group, or 0 if it is empty.
    ///
    /// `x` holds 8- to 64-bit integers, `f16`, `bf16`, `f32` or `f64`. A group is a line along its
    /// last axis, unless the options name another [`group`](crate::Options::group).
    ///
    /// Integers are summed exactly, and saturate to `u64` or `i64`. Floats keep their dtype, and
    /// `f16` and `bf16` may also give `f32`. They are added in `f32` or `f64` in a fixed order, so
    /// a row has the same sum alone, in any batch and on any threads.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// let x = View::new(&[1_u8, 2, 3, 250, 250, 250], &[2, 3])?;
    /// let mut rows = [0_u64; 2];
    /// ops::reduce_sum(x, &mut rows)?;
    /// assert_eq!(rows, [6, 750]);
    ///
    /// let mut columns = [0_u64; 3];
    /// let downwards = Options::new().group(Granularity::PerLine { axis: 0 });
    /// ops::reduce_sum_with(&downwards, x, &mut columns)?;
    /// assert_eq!(columns, [251, 252, 253]);
    /// # Ok::<(), Error>(())
    /// ```
    reduce_sum, reduce_sum_with(x: X) = [integer_sum_kernel(), float_sum_kernel(), sum_as_f32_kernel()]
}

define_op! {
    /// The sum of each group over its length, both first rounded to `f32`, or to `f64` if `x` is.
    ///
    /// `x` holds 8- to 64-bit integers, `f16`, `bf16`, `f32` or `f64`. A group is a line along its
    /// last axis, unless the options name another [`group`](crate::Options::group).
    ///
    /// Integers give `f32`. Floats keep their dtype, and `f16` and `bf16` may also give `f32`. An
    /// empty group gives NaN for floats, and is an error for integers.
    reduce_mean, reduce_mean_with(x: X) = [float_mean_kernel(), mean_as_f32_kernel()]
}

define_op! {
    /// The least value of each group, in the dtype of `x`.
    ///
    /// `x` holds 8- to 64-bit integers, `f16`, `bf16`, `f32` or `f64`. A group is a line along its
    /// last axis, unless the options name another [`group`](crate::Options::group).
    ///
    /// NaN is ignored unless all are NaN, and -0 is below +0. An empty group gives NaN for floats,
    /// and is an error for integers.
    reduce_min, reduce_min_with(x: X) = [least_kernel()]
}

define_op! {
    /// The greatest value of each group, in the dtype of `x`.
    ///
    /// `x` holds 8- to 64-bit integers, `f16`, `bf16`, `f32` or `f64`. A group is a line along its
    /// last axis, unless the options name another [`group`](crate::Options::group).
    ///
    /// NaN is ignored unless all are NaN, and +0 is above -0. An empty group gives NaN for floats,
    /// and is an error for integers.
    reduce_max, reduce_max_with(x: X) = [greatest_kernel()]
}

define_op! {
    /// The first position of each group's least value, as `i64`.
    ///
    /// `x` holds 8- to 64-bit integers, `f16`, `bf16`, `f32` or `f64`. A group is a line along its
    /// last axis, unless the options name another [`group`](crate::Options::group).
    ///
    /// NaN is ignored, and a group of nothing else gives 0. An empty group is an error.
    argmin, argmin_with(x: X) = [place_of_least_kernel()]
}

define_op! {
    /// The first position of each group's greatest value, as `i64`.
    ///
    /// `x` holds 8- to 64-bit integers, `f16`, `bf16`, `f32` or `f64`. A group is a line along its
    /// last axis, unless the options name another [`group`](crate::Options::group).
    ///
    /// NaN is ignored, and a group of nothing else gives 0. An empty group is an error.
    ///
    /// ```
    /// let mut token = 0_i64;
    /// qkernel_runtime::ops::argmax(&[2.0_f32, 7.0, f32::NAN, 7.0], &mut token)?;
    /// assert_eq!(token, 1);
    /// # Ok::<(), qkernel_runtime::Error>(())
    /// ```
    argmax, argmax_with(x: X) = [place_of_greatest_kernel()]
}
