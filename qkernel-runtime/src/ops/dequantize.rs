//! `dequantize_linear`.

use super::define::define_op;
use crate::qkernel;

#[qkernel(
    crate = crate,
    input = [
        u8, i8, u16, i16, i32, u4, i4, u2, i2, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1,
    ],
    scale = [f32, f16, bf16, f8e8m0],
    output = [f32, f16, bf16],
)]
fn dequantize(x: Quantized<Input, Scale>) -> Output {
    x
}

define_op! {
    /// ONNX's DequantizeLinear: `f32(x - zero_point) * f32(scale)`, rounded to the output's dtype.
    ///
    /// The codes are 2- to 16-bit integers, `i32`, fp8 or `f4e2m1`. The scale is `f32`, `f16`, `bf16`
    /// or `f8e8m0`, in any layout. The output is `f32`, `f16` or `bf16`.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// // Four 4-bit codes in two bytes, in blocks of two.
    /// let codes = View::<i4>::from_bytes(&[0x21, 0xef], &[4])?;
    /// let mut out = [0.0_f32; 4];
    /// ops::dequantize_linear(Quantized::symmetric(codes, &[1.0_f32, 0.5]).per_block(0, 2), &mut out)?;
    /// assert_eq!(out, [1.0, 2.0, -0.5, -1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    dequantize_linear, dequantize_linear_with(x: X) = [dequantize_kernel()]
}
