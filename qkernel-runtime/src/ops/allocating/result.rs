//! What the allocating ops share in making their result.

use crate::{DType, ElementType, Error, Options, Tensor, ViewMut};

pub(super) const DEFAULTS: &Options = &Options::new();

pub(super) fn allocate<T: ElementType>(dtype: DType, shape: &[usize]) -> Result<Tensor<T>, Error> {
    Tensor::zeros_dyn(dtype, shape)?.downcast()
}

/// A new tensor as an output.
pub(super) fn fresh<T: ElementType>(tensor: &mut Tensor<T>) -> Result<ViewMut<'_, T>, Error> {
    Ok(tensor.view_mut()?.untouched())
}
