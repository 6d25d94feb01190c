//! Quantised and elementwise tensor kernels.
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod dtype;
mod error;
mod interop;
mod isa;
mod math;
mod simd;
mod tensor;

pub use dtype::{DType, Dyn, Element, ElementType, Unpacked};
pub use dtype::{bf16, f4e2m1, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f8e8m0, f16, i2, i4, u2, u4};
pub use error::Error;
pub use isa::Isa;
pub use tensor::{MAX_RANK, Tensor, View, ViewMut};

/// What generated code calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::dtype::minifloat;
    pub use crate::simd::{Backend, HAS_128, HAS_256, HAS_512, Lanes, Simd, Single, Vector128, Vector256, Vector512};
    pub use crate::tensor::Raw;

    /// The tabled math functions.
    pub mod math {
        pub use crate::math::*;
    }
}
