//! Keeps users from implementing the traits of operands.

pub trait Sealed {}

/// Outputs have a seal of their own, since `&mut T` could be an element for all that Rust knows.
pub trait Written {}
