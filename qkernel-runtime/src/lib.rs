//! Quantised and elementwise tensor kernels.
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod dtype;
mod error;
mod isa;
mod math;
mod simd;
mod tensor;

pub use dtype::DType;
pub use error::Error;
pub use isa::Isa;

/// What generated code calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::simd::{Backend, HAS_128, HAS_256, HAS_512, Lanes, Simd, Single, Vector128, Vector256, Vector512};
}
