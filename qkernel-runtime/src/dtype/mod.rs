//! Element types, at compile time and at run time.

mod element;
pub mod minifloat;
mod narrow;
mod runtime;
mod value;

pub use element::{Dyn, Element, ElementType, Unpacked};
pub use half::{bf16, f16};
pub use narrow::{f4e2m1, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f8e8m0, i2, i4, u2, u4};
pub use runtime::DType;
pub(crate) use value::Value;
