//! Plain memory that can be an operand.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use super::sealed::Sealed;
use crate::tensor::{Layout, Raw};
use crate::{DType, Element, ElementType, Error, Tensor, Unpacked, View, ViewMut};

/// Elements that can be read: a scalar, a slice, an array, a `Vec`, a [`Tensor`] or a [`View`].
///
/// A scalar has no dimensions, so it broadcasts to any shape. A slice, array or `Vec` has one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold a tensor's elements",
    note = "pass a scalar, a slice, `&Vec`, `&Tensor` or `View`"
)]
pub trait Values: Sealed {
    /// The type of the elements.
    type Element: ElementType;

    #[doc(hidden)]
    fn __raw(&self) -> Raw<'_>;
}

/// Elements that can be written: a `&mut` slice, array, `Vec` or [`Tensor`], or a [`ViewMut`].
///
/// A slice may be of [`MaybeUninit`]. After a call that returns `Ok`, all of it is initialised.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not memory that a kernel can write",
    note = "pass a `&mut` slice, `&mut Vec`, `&mut Tensor` or `ViewMut`"
)]
pub trait ValuesMut: Sealed {
    /// The type of the elements.
    type Element: ElementType;

    #[doc(hidden)]
    fn __raw_mut(&mut self) -> Result<Raw<'_>, Error>;
}

#[inline(always)]
fn flat<'a>(ptr: *mut u8, len: usize, dtype: DType, uninit: bool) -> Raw<'a> {
    Raw {
        ptr,
        len,
        layout: None,
        dtype,
        phase: 0,
        uninit,
    }
}

impl<T: Element> Sealed for T {}

impl<T: Element> Values for T {
    type Element = T;

    #[inline(always)]
    fn __raw(&self) -> Raw<'_> {
        Raw {
            layout: Some(&Layout::SCALAR),
            ..flat(
                core::ptr::from_ref(self).cast_mut().cast(),
                1,
                T::DTYPE,
                false,
            )
        }
    }
}

macro_rules! readable {
    ($(<T: $bound:ident $(, const $n:ident)?> $type:ty, |$this:ident| $raw:expr;)*) => {$(
        impl<T: $bound $(, const $n: usize)?> Sealed for $type {}

        impl<T: $bound $(, const $n: usize)?> Values for $type {
            type Element = T;

            #[inline(always)]
            fn __raw(&self) -> Raw<'_> {
                let $this = self;
                $raw
            }
        }
    )*};
}

#[inline(always)]
fn slice<T: Unpacked>(elements: &[T]) -> Raw<'_> {
    flat(
        elements.as_ptr().cast_mut().cast(),
        elements.len(),
        T::DTYPE,
        false,
    )
}

readable! {
    <T: Unpacked> &[T], |elements| slice(elements);
    <T: Unpacked, const N> &[T; N], |elements| slice(*elements);
    <T: Unpacked> &Vec<T>, |elements| slice(elements);
    <T: Unpacked> Vec<T>, |elements| slice(elements);
    <T: ElementType> &Tensor<T>, |tensor| tensor.raw();
    <T: ElementType> Tensor<T>, |tensor| tensor.raw();
    <T: ElementType> &View<'_, T>, |view| view.raw();
    <T: ElementType> View<'_, T>, |view| view.raw();
}

macro_rules! writable {
    ($(<T: $bound:ident $(, const $n:ident)?> $type:ty, |$this:ident| $raw:expr;)*) => {$(
        impl<T: $bound $(, const $n: usize)?> Sealed for $type {}

        impl<T: $bound $(, const $n: usize)?> ValuesMut for $type {
            type Element = T;

            #[inline(always)]
            fn __raw_mut(&mut self) -> Result<Raw<'_>, Error> {
                let $this = self;
                $raw
            }
        }
    )*};
}

writable! {
    <T: Unpacked> &mut [T], |elements| Ok(flat(elements.as_mut_ptr().cast(), elements.len(), T::DTYPE, false));
    <T: Unpacked, const N> &mut [T; N], |elements| Ok(flat(elements.as_mut_ptr().cast(), N, T::DTYPE, false));
    <T: Unpacked> &mut Vec<T>, |elements| Ok(flat(elements.as_mut_ptr().cast(), elements.len(), T::DTYPE, false));
    <T: Unpacked> &mut [MaybeUninit<T>], |spare| Ok(flat(spare.as_mut_ptr().cast(), spare.len(), T::DTYPE, true));
    <T: ElementType> &mut Tensor<T>, |tensor| tensor.raw_mut();
    <T: ElementType> &mut ViewMut<'_, T>, |view| view.raw_mut();
    <T: ElementType> ViewMut<'_, T>, |view| view.raw_mut();
}
