//! The `#[qkernel]` kernel compiler.
