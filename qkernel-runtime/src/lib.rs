//! Quantised and elementwise tensor kernels.
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod dtype;
mod math;
mod simd;
mod tensor;

/// What generated code calls. Not part of the API.
#[doc(hidden)]
pub mod __private {}
