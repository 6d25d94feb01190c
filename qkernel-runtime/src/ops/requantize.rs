//! `requantize`.

use super::define::define_op;
use crate::qkernel;

// Rounding to the nearest byte needs no division, if the rounding is known while compiling.
#[qkernel(crate = crate, input = [u8, i8, u16, i16, i32], output = [u8, i8])]
fn to_nearest_byte(x: Quantized<Input>) -> Quantized<Output> {
    x
}

#[qkernel(crate = crate, input = [u8, i8, u16, i16, i32], output = [u8, i8, u16, i16], round = any)]
fn general(x: Quantized<Input>) -> Quantized<Output> {
    x
}

define_op! {
    /// Dequantises `x` to `f32` and quantises that to the output's params, in one pass.
    ///
    /// `x` is quantised `u8`, `i8`, `u16`, `i16` or `i32`, and the output any of those but `i32`.
    /// Scales are `f32`. It takes any `round` policy.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// let x = Quantized::new(&[0_u8, 128, 255], 1.0_f32, 128_u8);
    /// let mut out = [0_i8; 3];
    /// ops::requantize(x, Quantized::symmetric(&mut out, 2.0_f32))?;
    /// assert_eq!(out, [-64, 0, 64]);
    /// # Ok::<(), Error>(())
    /// ```
    requantize, requantize_with(x: X) = [to_nearest_byte_kernel(), general_kernel()]
}
