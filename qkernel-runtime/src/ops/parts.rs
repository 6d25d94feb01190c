//! Parts of an operand, for the ops that run a kernel more than once.

use core::ops::Range;

use crate::tensor::Raw;
use crate::{DType, Error, View, ViewMut};

/// The elements of an input whose index along `axis` is in `range`.
pub(super) fn slice<'a>(
    input: &Raw<'a>,
    axis: usize,
    range: Range<usize>,
) -> Result<View<'a>, Error> {
    if input.uninit {
        return Err(Error::UninitializedRead);
    }
    // SAFETY: the elements are initialised, and borrowed for `'a`.
    unsafe { View::from_raw(*input) }.slice(axis as isize, range)
}

/// As [`slice()`], for an output.
///
/// # Safety
/// `output` came from an exclusive borrow, and nothing else uses the bytes of this part while the view is in use.
pub(super) unsafe fn slice_mut<'a>(
    output: &Raw<'a>,
    axis: usize,
    range: Range<usize>,
) -> Result<ViewMut<'a>, Error> {
    // SAFETY: the caller's; the whole view only serves to find the part.
    unsafe { ViewMut::from_raw(*output) }.slice(axis as isize, range)
}

/// The unsigned integer that holds the bits of `dtype`.
pub(super) const fn unsigned(dtype: DType) -> DType {
    match dtype.bits() {
        2 => DType::U2,
        4 => DType::U4,
        8 => DType::U8,
        16 => DType::U16,
        32 => DType::U32,
        _ => DType::U64,
    }
}
