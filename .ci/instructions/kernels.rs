//! The headline kernels, each in a module of its own so that symbols tell their loops apart.
//!
//! With `--cfg planted_fault` they have no vector code, which the check must notice.

macro_rules! kernel {
    ($name:ident, $describe:ident, $($rest:tt)*) => {
        pub mod $name {
            use qkernel_runtime::prelude::*;

            #[cfg_attr(planted_fault, qkernel(simd = scalar))]
            #[cfg_attr(not(planted_fault), qkernel)]
            fn $name $($rest)*

            /// Makes this crate compile the loops.
            #[inline(never)]
            pub fn describe() -> qkernel_runtime::Kernel {
                $describe()
            }
        }
    };
}

kernel! { dequantize_u8, dequantize_u8_kernel, (x: Quantized<u8>) -> f32 { x } }
kernel! { quantize_u8, quantize_u8_kernel, (x: f32) -> Quantized<u8> { x } }
kernel! { subtract_u8, subtract_u8_kernel, (a: u8, b: u8) -> u8 { a - b } }
kernel! { cast_f16, cast_f16_kernel, (x: f32) -> f16 { x } }
kernel! { codebook_nf4, codebook_nf4_kernel, (code: u4, scale: Param<f32>) -> f32 {
    const NF4: [f32; 16] = [
        -1.0, -0.696_192_8, -0.525_073_05, -0.394_917_5, -0.284_441_38, -0.184_773_43, -0.091_050_036, 0.0,
        0.079_580_3, 0.160_930_2, 0.246_112_3, 0.337_915_24, 0.440_709_83, 0.562_617, 0.722_956_84, 1.0,
    ];
    NF4[code] * scale
} }
