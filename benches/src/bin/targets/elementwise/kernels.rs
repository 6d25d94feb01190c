//! Kernels of the kinds that users write.

use qkernel_runtime::prelude::*;

#[qkernel]
pub fn alpha_blend(front: u8, back: u8, alpha: u8) -> u8 {
    (front * alpha + back * (255 - alpha)).div_round(255)
}

#[qkernel]
pub fn lerp(a: f32, b: f32, weight: Param<f32>) -> f32 {
    a + (b - a) * weight
}

#[qkernel]
pub fn select(mask: bool, a: f32, b: f32) -> f32 {
    if mask { a } else { b }
}

#[qkernel]
pub fn threshold(x: u8, level: Param<u8>) -> u8 {
    if x > level { 255 } else { 0 }
}

#[qkernel]
pub fn difference(a: u8, b: u8) -> u8 {
    a.abs_diff(b)
}

#[qkernel]
pub fn relu6_f16(x: f32) -> f16 {
    x.clamp(0.0, 6.0)
}

#[qkernel]
pub fn relu6_u8(x: f32) -> Quantized<u8> {
    x.clamp(0.0, 6.0)
}

#[qkernel]
pub fn hard_swish_f16(x: f32) -> f16 {
    x * (x + 3.0).clamp(0.0, 6.0) / 6.0
}

#[qkernel]
pub fn hard_swish_u8(x: Quantized<u8>) -> Quantized<u8> {
    x * (x + 3.0).clamp(0.0, 6.0) / 6.0
}

#[qkernel]
pub fn float_epilogue(sum: i32, bias: Param<i32>, scale: Param<f32>) -> Quantized<u8> {
    ((sum + bias) as i32 * scale).max(0.0)
}

#[qkernel]
pub fn fixed_epilogue(
    sum: i32,
    bias: Param<i32>,
    multiplier: Param<i32>,
    shift: Param<u8>,
    zero: Param<u8>,
) -> u8 {
    let shift = shift.clamp(1, 62);
    (((sum + bias) as i32 * multiplier + (1 << (shift - 1))) >> shift).max(0) + zero
}

#[qkernel]
pub fn q15_multiply(a: i16, b: i16) -> i16 {
    (a * b + 0x4000) >> 15
}

#[qkernel]
pub fn grey(red: u8, green: u8, blue: u8) -> u8 {
    (77 * red + 150 * green + 29 * blue + 128) >> 8
}

/// Declares a table both inside a kernel, which needs it written out, and outside, for the plain loop.
macro_rules! with_table {
    (const $table:ident: $type:tt = $values:tt; fn $name:ident $inputs:tt -> $output:tt { $($body:tt)* }) => {
        pub const $table: $type = $values;

        #[qkernel]
        pub fn $name $inputs -> $output {
            const $table: $type = $values;
            $($body)*
        }
    };
}

with_table! {
    const NF4: [f32; 16] = [
        -1.0, -0.696_192_8, -0.525_073_05, -0.394_917_5, -0.284_441_38, -0.184_773_43, -0.091_050_036, 0.0,
        0.079_580_3, 0.160_930_2, 0.246_112_3, 0.337_915_24, 0.440_709_83, 0.562_617, 0.722_956_84, 1.0,
    ];
    fn nf4(code: u4, scale: Param<f32>) -> f32 { NF4[code] * scale }
}

with_table! {
    // 255 * (x / 255)^(1 / 2.2), rounded.
    const GAMMA: [u8; 256] = [
        0, 21, 28, 34, 39, 43, 46, 50, 53, 56, 59, 61, 64, 66, 68, 70, 72, 74, 76, 78, 80, 82, 84, 85, 87, 89, 90, 92,
        93, 95, 96, 98, 99, 101, 102, 103, 105, 106, 107, 109, 110, 111, 112, 114, 115, 116, 117, 118, 119, 120, 122,
        123, 124, 125, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135, 136, 137, 138, 139, 140, 141, 142, 143, 144,
        144, 145, 146, 147, 148, 149, 150, 151, 151, 152, 153, 154, 155, 156, 156, 157, 158, 159, 160, 160, 161, 162,
        163, 164, 164, 165, 166, 167, 167, 168, 169, 170, 170, 171, 172, 173, 173, 174, 175, 175, 176, 177, 178, 178,
        179, 180, 180, 181, 182, 182, 183, 184, 184, 185, 186, 186, 187, 188, 188, 189, 190, 190, 191, 192, 192, 193,
        194, 194, 195, 195, 196, 197, 197, 198, 199, 199, 200, 200, 201, 202, 202, 203, 203, 204, 205, 205, 206, 206,
        207, 207, 208, 209, 209, 210, 210, 211, 212, 212, 213, 213, 214, 214, 215, 215, 216, 217, 217, 218, 218, 219,
        219, 220, 220, 221, 221, 222, 223, 223, 224, 224, 225, 225, 226, 226, 227, 227, 228, 228, 229, 229, 230, 230,
        231, 231, 232, 232, 233, 233, 234, 234, 235, 235, 236, 236, 237, 237, 238, 238, 239, 239, 240, 240, 241, 241,
        242, 242, 243, 243, 244, 244, 245, 245, 246, 246, 247, 247, 248, 248, 249, 249, 249, 250, 250, 251, 251, 252,
        252, 253, 253, 254, 254, 255, 255,
    ];
    fn gamma(x: u8) -> u8 { GAMMA[x] }
}
