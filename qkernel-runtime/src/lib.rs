//! Tensor kernels over elements, pixels, rows and blocks, written once as scalar Rust and vectorised
//! for every instruction set, with the same bits on all of them.
//!
//! ```
//! use qkernel_runtime::prelude::*;
//!
//! #[qkernel(input = [u8, i8, i32], scale = [f32, f16], output = [f32, f16])]
//! fn dequantize(x: Quantized<Input, Scale>) -> Output {
//!     x
//! }
//!
//! let mut out = [0.0_f32; 3];
//! dequantize(Quantized::new(&[0_u8, 128, 255], 0.5_f32, 128_u8), &mut out)?;
//! assert_eq!(out, [-64.0, 0.0, 63.5]);
//! # Ok::<(), Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | declare a kernel | [`qkernel`] |
//! | call one | [`operand`], [`Quantized`], [`Param`], [`InPlace`], [`Options`] |
//! | call one from generic code | [`dispatch!`] |
//! | hold or borrow elements | [`Tensor`], [`View`], [`ViewMut`], [`DType`] |
//! | quantise, cast, join or do arithmetic | [`ops`] |
//! | read or write the blocks of GGUF files | `gguf`, under the feature of that name |
//! | inspect or test generated code | [`Kernel`] |
//!
//! The [`manual`] has a tutorial, a cookbook and the exact rules. Set `opt-level = 1` under
//! `[profile.dev]`, since unoptimised vector code is slow.
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod abi;
#[macro_use]
mod dtype;
mod error;
mod exec;
mod fold;
#[cfg(feature = "gguf")]
pub mod gguf;
mod interop;
mod isa;
mod isa_choice;
mod kernel;
// The tests of the workspace run its snippets.
#[cfg(all(doc, not(doctest)))]
pub mod manual;
mod math;
mod moves;
pub mod operand;
pub mod ops;
mod options;
mod plan;
mod policy;
mod simd;
mod tensor;
mod threads;

pub use dtype::narrow::*;
pub use dtype::{DType, Dyn, Element, ElementType, Unpacked, bf16, f16};
pub use error::Error;
pub use isa::Isa;
pub use kernel::describe::{Combination, Kernel};
pub use operand::granularity::Granularity;
pub use operand::in_place::InPlace;
pub use operand::param::Param;
pub use operand::quantized::{Quantized, QuantizedTensor};
pub use operand::reduced::Reduced;
pub use options::Options;
pub use policy::{Clamp, Round, Scaling};
/// A function of one element or pixel, which may reduce over its group, becomes
/// `k(inputs.., output)`, `k_with(&options, inputs.., output)` and `k_kernel()`.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// #[qkernel(input = [u8, u16, i16], clamp = [saturate, wrap])]
/// fn subtract(a: Input, b: Input) -> Input {
///     a - b
/// }
///
/// let mut out = [0_u8; 2];
/// subtract(&[9_u8, 1], &[2_u8, 2], &mut out)?;
/// assert_eq!(out, [7, 0]);
/// # Ok::<(), Error>(())
/// ```
///
/// | Key | Value | Default |
/// |---|---|---|
/// | `input`, `scale`, `output` | a dtype or a list; declares `Input`, `Scale` or `Output` | not declared |
/// | `types(Name = [..], ..)` | more type variables | none |
/// | `except = [(Input = i32, Output = f16), ..]` | combinations to leave out | none |
/// | `round` | `nearest_even`, `nearest_away`, `toward_zero`, `down`, `up`, `any`, or a list | `nearest_even` |
/// | `clamp` | `saturate`, `wrap`, a range such as `-127..=127`, `any_range`, or a list | `saturate` |
/// | `scaling` | `divide`, `reciprocal`, or a list | `divide` |
/// | `output_scale = name` | the body gets its `Quantized` result's scale, and divides by it | the store does |
/// | `widen` | dtypes of inputs that are widened first, to share the 32-bit loops | none |
/// | `group` | a block size, or `all`; fixes the groups of reductions | the caller's choice |
/// | `simd` | `auto`, `scalar`, or widths in bits: `128`, `[128, 256]`, `512` | `auto` |
/// | `crate = path` | where this crate is, if it is renamed or re-exported | `::qkernel_runtime` |
///
/// An operand is a tensor `T` or `[T; N]`, a `Param<T>`, a table `Param<[T; N]>`, or a
/// `Quantized<Q, S = f32>`, which arrives as its real value. The result may be a tuple, and a
/// [`Reduced<T>`] has one value for each group. On a module, the attribute lets its kernels share
/// private helpers.
///
/// Integers never overflow, each float operation is one IEEE operation, and a result is rounded and
/// clamped once, when it is stored. [`manual::language`] and [`manual::numerics`] have the rules.
///
pub use qkernel_macros::qkernel;
pub use tensor::{MAX_RANK, Tensor, View, ViewMut, broadcast_shapes, signed_strides};
pub use threads::{Executor, Threads};

/// What declaring and calling kernels needs: `use qkernel_runtime::prelude::*`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Clamp, DType, Dyn, Error, Granularity, InPlace, Isa, Options, Param, Quantized,
        QuantizedTensor, Reduced, Round, Scaling, Tensor, Threads, View, ViewMut, bf16, f16, ops,
        qkernel,
    };

    dtype_table!(export_narrow_types);
}

/// What generated code calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use qkernel_macros::expand_dispatch;

    pub use crate::abi::code::Code;
    pub use crate::abi::interface::{Access, Interface, Link, Moved};
    pub use crate::abi::position::Position;
    pub use crate::abi::program::{Program, Reference};
    pub use crate::abi::routine::{
        Body, Delivered, Fold, Map, Pairing, Pass, Passes, Port, Role, Routine, Search, Source,
        Values,
    };
    pub use crate::abi::step::{Mode, Step};
    pub use crate::abi::tape::Tape;
    pub use crate::dtype::minifloat;
    pub use crate::exec::shuffle::SHUFFLE;
    pub use crate::exec::table::TABLE;
    pub use crate::kernel::call::{Selection, call};
    pub use crate::kernel::describe::describe;
    pub use crate::kernel::dispatch::{Choice, Passed};
    pub use crate::kernel::mention;
    pub use crate::kernel::signature::{Definition, Formal, Kind, Signature, TypeRef};
    pub use crate::kernel::verify::checksum;
    pub use crate::operand::checks::{IsPlain, Known, Matches};
    pub use crate::options::{Strategy, forcing};
    pub use crate::simd::{Lanes, Pair, Simd, Single};
    pub use crate::{Clamp, DType, Granularity, Round, Scaling};

    /// The loops that reduce.
    pub mod fold {
        pub use crate::fold::{Finder, Folder, RangeFolder};
    }

    /// The tabled math functions.
    pub mod math {
        pub use crate::math::*;
    }

    /// Rounding by a policy that is only known at run time.
    pub mod rounding {
        pub use crate::abi::rounding::*;
    }

    /// The scalar operations that plain Rust lacks.
    pub mod scalar {
        pub use crate::abi::scalar::*;
    }

    /// Every element type, whatever the user's scope calls by these names.
    pub mod types {
        pub use core::primitive::*;

        pub use crate::{Dyn, bf16, f16};

        dtype_table!(export_narrow_types);
    }
}
