//! Quantised and elementwise tensor kernels.
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod dtype;
mod error;
mod interop;
mod isa;
mod kernel;
mod math;
pub mod operand;
pub mod ops;
mod options;
mod policy;
mod schedule;
mod simd;
mod tensor;
mod threads;

pub use dtype::{DType, Dyn, Element, ElementType, Unpacked};
pub use dtype::{bf16, f4e2m1, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f8e8m0, f16, i2, i4, u2, u4};
pub use error::Error;
pub use isa::Isa;
pub use kernel::describe::{Combination, Kernel};
pub use operand::in_place::InPlace;
pub use operand::param::{Granularity, Param};
pub use operand::quantized::{Quantized, QuantizedTensor};
pub use options::Options;
pub use policy::{Clamp, Round, Scaling};
pub use qkernel_macros::qkernel;
pub use tensor::{MAX_RANK, Tensor, View, ViewMut};
pub use threads::{Executor, Threads};

/// What declaring and calling kernels needs: `use qkernel_runtime::prelude::*`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Clamp, DType, Dyn, Error, Granularity, InPlace, Isa, Options, Param, Quantized, QuantizedTensor, Round,
        Scaling, Tensor, Threads, View, ViewMut, bf16, f4e2m1, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f8e8m0, f16,
        i2, i4, ops, qkernel, u2, u4,
    };
}

/// What generated code calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::dtype::minifloat;
    pub use crate::kernel::call::{Selection, call};
    pub use crate::kernel::code::{Code, Interface, Program, Reference};
    pub use crate::kernel::describe::describe;
    pub use crate::kernel::loops::{Position, Step};
    pub use crate::kernel::mention;
    pub use crate::kernel::signature::{Definition, Formal, Role, Signature, TypeRef};
    pub use crate::operand::checks::{IsPlain, Known, Matches};
    pub use crate::simd::{Lanes, Pair, Simd, Single};
    pub use crate::{Clamp, DType, Round, Scaling};

    /// The tabled math functions.
    pub mod math {
        pub use crate::math::*;
    }

    /// The scalar operations that plain Rust lacks.
    pub mod scalar {
        pub use crate::kernel::scalar::*;
    }

    /// Every element type, whatever the user's scope calls by these names.
    pub mod types {
        pub use core::primitive::*;

        pub use crate::{Dyn, bf16, f4e2m1, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f8e8m0, f16, i2, i4, u2, u4};
    }
}
