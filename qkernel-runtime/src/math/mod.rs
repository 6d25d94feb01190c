//! Math functions that give the same bits on every instruction set.
//!
//! Each `f32` function is one sequence of IEEE operations over [`Lanes`](crate::simd::Lanes), shared by every back
//! end and the scalar reference. A branch for rare inputs leaves the other lanes' results as they would have been.
//!
//! The compiler's range analysis relies on these facts: `sin`, `cos`, `tanh` and `erf` stay within `-1..=1` and
//! `sigmoid` within `0..=1`; `exp` is never negative; NaN comes only from NaN or an argument outside the domain.

mod blocks;
mod coefficients;
mod double;
mod erf;
mod exponential;
mod ln;
mod rsqrt;
#[cfg(test)]
mod tests;
mod trigonometric;

pub(crate) use blocks::rarely;
pub use double::{cos_f64, erf_f64, exp_f64, ln_f64, rsqrt_f64, sigmoid_f64, sin_f64, tanh_f64};
pub use erf::erf_f32;
pub use exponential::{exp_f32, sigmoid_f32, tanh_f32};
pub use ln::ln_f32;
pub use rsqrt::rsqrt_f32;
pub use trigonometric::{cos_f32, sin_f32};
