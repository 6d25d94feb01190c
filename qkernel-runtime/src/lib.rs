//! Quantised and elementwise tensor kernels.
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod dtype;
mod error;
mod math;
mod simd;
mod tensor;

pub use dtype::DType;
pub use error::Error;

/// What generated code calls. Not part of the API.
#[doc(hidden)]
pub mod __private {}
