//! A library that passes qkernel on to its own users.

pub use qkernel_runtime as kernels;
