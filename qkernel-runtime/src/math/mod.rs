//! Math functions that give the same bits on every instruction set.
//!
//! Each `f32` function is one sequence of exact or IEEE operations over
//! [`Lanes`](crate::simd::Lanes), shared by every back end and the scalar reference. A branch for
//! rare inputs leaves the other lanes' results as they would have been. Tables have eight entries,
//! which one instruction reads on both AVX2 and AVX-512.
//!
//! The compiler's range analysis relies on these facts: `sin`, `cos`, `tanh` and `erf` stay within
//! `-1..=1` and `sigmoid` within `0..=1`; `exp` is never negative; NaN comes only from NaN or an
//! argument outside the domain.

mod arctangent;
mod blocks;
mod coefficients;
mod double;
mod erf;
mod exponential;
mod logarithm;
mod power;
mod roots;
mod sigmoid;
#[cfg(test)]
mod tests;
mod trigonometric;

pub use arctangent::{atan_f32, atan2_f32};
pub use double::*;
pub use erf::erf_f32;
pub use exponential::{exp_f32, exp_m1_f32, exp2_f32};
pub use logarithm::{ln_1p_f32, ln_f32, log2_f32, log10_f32};
pub use power::powf_f32;
pub use roots::{half_rsqrt_f32, hypot_f32, rsqrt_f32};
pub use sigmoid::{sigmoid_f32, tanh_f32};
pub use trigonometric::{cos_f32, sin_f32};
