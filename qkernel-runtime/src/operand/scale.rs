//! What an operand's type says of its scale.

use crate::{DType, ElementType};

/// The element type of an operand's scale, or [`Unquantized`].
pub trait ScaleType: sealed::Sealed {
    #[doc(hidden)]
    const __DTYPE: Option<Option<DType>>;
}

/// The [`ScaleType`] of an operand that has no scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unquantized {}

mod sealed {
    pub trait Sealed {}
    impl<T: crate::ElementType> Sealed for T {}
    impl Sealed for super::Unquantized {}
}

impl<T: ElementType> ScaleType for T {
    const __DTYPE: Option<Option<DType>> = Some(T::STATIC_DTYPE);
}

impl ScaleType for Unquantized {
    const __DTYPE: Option<Option<DType>> = None;
}
