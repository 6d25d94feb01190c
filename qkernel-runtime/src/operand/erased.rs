//! A generic operand as a view, for the ops that look at its shape or use it more than once.
//!
//! A slice of arrays gets two axes, as it does in a kernel's call.

use super::values::{Values, ValuesMut};
use crate::error::Error;
use crate::tensor::{View, ViewMut};

#[inline(always)]
pub(crate) fn view<V: Values>(values: &V) -> Result<View<'_, V::Element>, Error> {
    let raw = values.__raw();
    // SAFETY: `Values` are initialised, and the view borrows them.
    let view = unsafe { View::from_raw(raw) }.downcast()?;
    match raw.nested as usize {
        0 => Ok(view),
        width => view.reshape(&[raw.len / width, width]),
    }
}

#[inline(always)]
pub(crate) fn view_mut<V: ValuesMut>(values: &mut V) -> Result<ViewMut<'_, V::Element>, Error> {
    let raw = values.__raw_mut()?;
    // SAFETY: `ValuesMut` do not overlap, and the view borrows them exclusively.
    let view = unsafe { ViewMut::from_raw(raw) }.downcast()?;
    match raw.nested as usize {
        0 => Ok(view),
        width => view.reshape(&[raw.len / width, width]),
    }
}
