//! Element types, at compile time and at run time.
//!
//! They all come from one table, which the compiler reads too: `qkernel-macros/src/dtype/table.rs`.

qkernel_macros::define_dtype_table!();

/// Re-exports the types of the table that this crate defines.
macro_rules! export_narrow_types {
    (existing $existing:tt narrow {$(
        $(#[$doc:meta])* $variant:ident, $name:ident, $onnx:tt, $bits:tt, $kind:expr;
    )*}) => {
        #[doc(no_inline)]
        pub use crate::{$($name),*};
    };
}

mod element;
mod kind;
pub mod minifloat;
pub(crate) mod narrow;
mod runtime;
mod value;

pub use element::{Dyn, Element, ElementType, Unpacked};
pub use half::{bf16, f16};
pub use runtime::DType;
pub(crate) use value::Value;
