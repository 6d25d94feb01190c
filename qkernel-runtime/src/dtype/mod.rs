//! Element types.

mod runtime;

pub use runtime::DType;
