//! Plain memory that can be an operand.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::MaybeUninit;

use super::checks::Form;
use super::sealed::{Sealed, Written};
use crate::tensor::{Layout, Raw};
use crate::{DType, Element, ElementType, Error, Tensor, Unpacked, View, ViewMut};

/// Elements that can be read: a scalar, a slice, an array, a `Vec`, a boxed slice, a [`Tensor`]
/// or a [`View`].
///
/// A scalar has no dimensions, so it broadcasts to any shape. A slice, array or `Vec` has one,
/// or two if its items are arrays.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold a tensor's elements",
    note = "pass a scalar, a slice, `&Vec`, `&Tensor` or `View`"
)]
pub trait Values: Sealed {
    /// The type of the elements.
    type Element: ElementType;

    #[doc(hidden)]
    const __FORM: Form;

    #[doc(hidden)]
    fn __raw(&self) -> Raw<'_>;
}

/// Elements that can be written: a `&mut` scalar, slice, array, `Vec`, boxed slice or [`Tensor`],
/// or a [`ViewMut`].
///
/// A slice may be of [`MaybeUninit`]. After a call that returns `Ok`, all of it is initialised.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not memory that a kernel can write",
    note = "pass a `&mut` slice, `&mut Vec`, `&mut Tensor` or `ViewMut`"
)]
pub trait ValuesMut: Written {
    /// The type of the elements.
    type Element: ElementType;

    #[doc(hidden)]
    const __FORM: Form;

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
        nested: 0,
    }
}

/// `len` arrays of `N` elements.
#[inline(always)]
fn arrays<'a, T: Unpacked, const N: usize>(ptr: *mut [T; N], len: usize, uninit: bool) -> Raw<'a> {
    const {
        assert!(
            N > 0 && N <= u32::MAX as usize,
            "an array of elements needs from 1 to 2^32 - 1 of them"
        )
    };
    Raw {
        nested: N as u32,
        ..flat(ptr.cast(), len * N, T::DTYPE, uninit)
    }
}

impl<T: Element> Sealed for T {}

impl<T: Element> Values for T {
    type Element = T;

    const __FORM: Form = Form::Scalar;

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
    ($($form:ident: <T: $bound:ident $(, $n:ident)*> $type:ty, |$this:ident| $raw:expr;)*) => {$(
        impl<T: $bound $(, const $n: usize)*> Sealed for $type {}

        impl<T: $bound $(, const $n: usize)*> Values for $type {
            type Element = T;

            const __FORM: Form = Form::$form;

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

#[inline(always)]
fn slice_of_arrays<T: Unpacked, const N: usize>(items: &[[T; N]]) -> Raw<'_> {
    arrays(items.as_ptr().cast_mut(), items.len(), false)
}

readable! {
    Slice: <T: Unpacked> &[T], |elements| slice(elements);
    Slice: <T: Unpacked, N> &[T; N], |elements| slice(*elements);
    Slice: <T: Unpacked> &Vec<T>, |elements| slice(elements);
    Slice: <T: Unpacked> Vec<T>, |elements| slice(elements);
    Slice: <T: Unpacked> &Box<[T]>, |elements| slice(elements);
    Slice: <T: Unpacked> Box<[T]>, |elements| slice(elements);
    Arrays: <T: Unpacked, N> &[[T; N]], |items| slice_of_arrays(items);
    Arrays: <T: Unpacked, N, M> &[[T; N]; M], |items| slice_of_arrays(*items);
    Arrays: <T: Unpacked, N> &Vec<[T; N]>, |items| slice_of_arrays(items);
    Arrays: <T: Unpacked, N> &Box<[[T; N]]>, |items| slice_of_arrays(items);
    Shaped: <T: ElementType> &Tensor<T>, |tensor| tensor.raw();
    Shaped: <T: ElementType> Tensor<T>, |tensor| tensor.raw();
    Shaped: <T: ElementType> &View<'_, T>, |view| view.raw();
    Shaped: <T: ElementType> View<'_, T>, |view| view.raw();
}

macro_rules! writable {
    ($($form:ident: <T: $bound:ident $(, $n:ident)*> $type:ty, |$this:ident| $raw:expr;)*) => {$(
        impl<T: $bound $(, const $n: usize)*> Written for $type {}

        impl<T: $bound $(, const $n: usize)*> ValuesMut for $type {
            type Element = T;

            const __FORM: Form = Form::$form;

            #[inline(always)]
            fn __raw_mut(&mut self) -> Result<Raw<'_>, Error> {
                let $this = self;
                $raw
            }
        }
    )*};
}

#[inline(always)]
fn scalar_mut<T: Unpacked>(element: &mut T) -> Raw<'_> {
    Raw {
        layout: Some(&Layout::SCALAR),
        ..slice_mut(core::slice::from_mut(element))
    }
}

#[inline(always)]
fn slice_mut<T: Unpacked>(elements: &mut [T]) -> Raw<'_> {
    flat(
        elements.as_mut_ptr().cast(),
        elements.len(),
        T::DTYPE,
        false,
    )
}

#[inline(always)]
fn slice_of_arrays_mut<T: Unpacked, const N: usize>(items: &mut [[T; N]]) -> Raw<'_> {
    arrays(items.as_mut_ptr(), items.len(), false)
}

writable! {
    Scalar: <T: Unpacked> &mut T, |element| Ok(scalar_mut::<T>(element));
    Slice: <T: Unpacked> &mut [T], |elements| Ok(slice_mut(elements));
    Slice: <T: Unpacked, N> &mut [T; N], |elements| Ok(slice_mut(*elements));
    Slice: <T: Unpacked> &mut Vec<T>, |elements| Ok(slice_mut(elements));
    Slice: <T: Unpacked> &mut Box<[T]>, |elements| Ok(slice_mut(elements));
    Slice: <T: Unpacked> &mut [MaybeUninit<T>],
        |spare| Ok(flat(spare.as_mut_ptr().cast(), spare.len(), T::DTYPE, true));
    Arrays: <T: Unpacked, N> &mut [[T; N]], |items| Ok(slice_of_arrays_mut(items));
    Arrays: <T: Unpacked, N, M> &mut [[T; N]; M], |items| Ok(slice_of_arrays_mut(*items));
    Arrays: <T: Unpacked, N> &mut Vec<[T; N]>, |items| Ok(slice_of_arrays_mut(items));
    Arrays: <T: Unpacked, N> &mut Box<[[T; N]]>, |items| Ok(slice_of_arrays_mut(items));
    Arrays: <T: Unpacked, N> &mut [MaybeUninit<[T; N]>],
        |spare| Ok(arrays::<T, N>(spare.as_mut_ptr().cast(), spare.len(), true));
    Shaped: <T: ElementType> &mut Tensor<T>, |tensor| tensor.raw_mut();
    Shaped: <T: ElementType> &mut ViewMut<'_, T>, |view| view.raw_mut();
    Shaped: <T: ElementType> ViewMut<'_, T>, |view| view.raw_mut();
}
