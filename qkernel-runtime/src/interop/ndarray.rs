//! Views of `ndarray` arrays, with any strides. The conversions fail above `MAX_RANK` dimensions.

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension};

use crate::{Error, Unpacked, View, ViewMut};

/// ```
/// use ndarray::{array, s};
/// use qkernel_runtime::View;
///
/// let matrix = array![[1, 2, 3], [4, 5, 6]];
/// let view = View::try_from(matrix.slice(s![..;-1, ..;2]))?;
/// assert_eq!(view.to_vec()?, [4, 6, 1, 3]);
/// # Ok::<(), qkernel_runtime::Error>(())
/// ```
impl<'a, T: Unpacked, D: Dimension> TryFrom<ArrayView<'a, T, D>> for View<'a, T> {
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, D>) -> Result<Self, Error> {
        // SAFETY: the array view borrows exactly these elements for `'a`.
        unsafe { Self::from_raw_parts(array.as_ptr().cast(), array.shape(), array.strides()) }
    }
}

impl<'a, T: Unpacked, D: Dimension> TryFrom<ArrayViewMut<'a, T, D>> for ViewMut<'a, T> {
    type Error = Error;

    fn try_from(mut array: ArrayViewMut<'a, T, D>) -> Result<Self, Error> {
        // SAFETY: the array view borrows exactly these elements for `'a`, exclusively, and is consumed.
        unsafe { Self::from_raw_parts(array.as_mut_ptr().cast(), array.shape(), array.strides()) }
    }
}

impl<'a, T: Unpacked, D: Dimension> TryFrom<&'a ArrayRef<T, D>> for View<'a, T> {
    type Error = Error;

    fn try_from(array: &'a ArrayRef<T, D>) -> Result<Self, Error> {
        array.view().try_into()
    }
}

impl<'a, T: Unpacked, D: Dimension> TryFrom<&'a mut ArrayRef<T, D>> for ViewMut<'a, T> {
    type Error = Error;

    fn try_from(array: &'a mut ArrayRef<T, D>) -> Result<Self, Error> {
        array.view_mut().try_into()
    }
}

impl<'a, T: Unpacked, S: Data<Elem = T>, D: Dimension> TryFrom<&'a ArrayBase<S, D, T>>
    for View<'a, T>
{
    type Error = Error;

    fn try_from(array: &'a ArrayBase<S, D, T>) -> Result<Self, Error> {
        array.view().try_into()
    }
}

/// A shared array is first made unique, as for any write to it.
impl<'a, T: Unpacked, S: DataMut<Elem = T>, D: Dimension> TryFrom<&'a mut ArrayBase<S, D, T>>
    for ViewMut<'a, T>
{
    type Error = Error;

    fn try_from(array: &'a mut ArrayBase<S, D, T>) -> Result<Self, Error> {
        array.view_mut().try_into()
    }
}
