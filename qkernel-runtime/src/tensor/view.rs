//! Shared views.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::window::Window;
use super::{Layout, Raw};
use crate::dtype::{DType, Dyn, Element, ElementType, Unpacked, Value};
use crate::error::Error;

/// Borrowed elements with a shape and signed strides. No operation on a view copies them.
///
/// An axis may be negative, and then counts from the last. Strides and offsets are in elements.
///
/// ```
/// use qkernel_runtime::View;
///
/// let pixels: Vec<u8> = (0..24).collect();
/// let image = View::new(&pixels, &[2, 4, 3])?;
/// let green = image.region(&[0..2, 1..3])?.index_axis(-1, 1)?;
/// assert_eq!(green.shape(), [2, 2]);
/// assert_eq!(green.to_vec()?, [4, 7, 16, 19]);
/// # Ok::<(), qkernel_runtime::Error>(())
/// ```
pub struct View<'a, T: ElementType = Dyn> {
    /// Its elements are initialised and unchanged for `'a`, and of type `T` unless that is `Dyn`.
    pub(super) window: Window,
    borrow: PhantomData<&'a T>,
}

// SAFETY: a view is a shared borrow of plain bytes.
unsafe impl<T: ElementType> Send for View<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: ElementType> Sync for View<'_, T> {}

impl<T: ElementType> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ElementType> Copy for View<'_, T> {}

impl<'a, T: Unpacked> View<'a, T> {
    /// All of `elements`, in row-major order.
    ///
    /// # Errors
    /// Unless `shape` has exactly that many elements.
    #[inline(always)]
    pub fn new(elements: &'a [T], shape: &[usize]) -> Result<Self, Error> {
        Window::over_elements(start(elements), elements.len(), T::DTYPE, shape).map(Self::wrap)
    }

    /// Some of `elements`: index `[i, j, ..]` is `elements[offset + i * strides[0] + j * strides[1] + ..]`.
    ///
    /// For strides of `usize`, see [`signed_strides`](crate::signed_strides).
    ///
    /// # Errors
    /// Unless there is one stride per axis, and every index lands in `elements`.
    pub fn strided(
        elements: &'a [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        Window::strided(
            start(elements),
            size_of_val(elements),
            T::DTYPE,
            shape,
            strides,
            offset,
        )
        .map(Self::wrap)
    }
}

impl<'a, T: Element> View<'a, T> {
    /// All of `bytes`, which may have any alignment, as elements in row-major order and native byte order.
    ///
    /// ```
    /// use qkernel_runtime::{View, i4};
    ///
    /// let view = View::<i4>::from_bytes(&[0xf1, 0x07], &[3])?;
    /// assert_eq!(view.get(&[1])?.get(), -1);
    /// # Ok::<(), qkernel_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless `shape` needs exactly that many bytes.
    #[inline]
    pub fn from_bytes(bytes: &'a [u8], shape: &[usize]) -> Result<Self, Error> {
        View::from_bytes_dyn(T::DTYPE, bytes, shape)?.downcast()
    }

    /// As [`View::strided`], over bytes of any alignment. `strides` and `offset` count elements, not bytes.
    ///
    /// # Errors
    /// Unless there is one stride per axis, and every element lies in `bytes`.
    pub fn from_bytes_strided(
        bytes: &'a [u8],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        View::from_bytes_strided_dyn(T::DTYPE, bytes, shape, strides, offset)?.downcast()
    }

    /// A view of foreign memory, with element `[0, .., 0]` at `ptr`, which may have any alignment.
    ///
    /// # Safety
    /// If this returns a view, the bytes that hold its elements must lie in one allocation, be initialised, and stay
    /// unchanged for `'a`. Bytes between them are never touched.
    ///
    /// # Errors
    /// If there is not one stride per axis, a size does not fit `isize`, or `ptr` is null and there are elements.
    pub unsafe fn from_raw_parts(
        ptr: *const u8,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        // SAFETY: the caller lends these elements for `'a`, and they have the dtype of `T`.
        unsafe { View::from_raw_parts_dyn(T::DTYPE, ptr, shape, strides) }?.downcast()
    }

    /// The element at `index`.
    ///
    /// # Errors
    /// Unless there is one index per axis, each in bounds.
    pub fn get(&self, index: &[usize]) -> Result<T, Error> {
        let offset = self.layout().offset(index)?;
        // SAFETY: the offset is an element's, and the view borrows initialised elements of type `T`.
        Ok(unsafe { self.window.read(offset) })
    }

    /// The elements in row-major order. Packed ones take a byte each.
    ///
    /// # Errors
    /// If the allocation fails.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        // SAFETY: the view borrows initialised elements of type `T`.
        unsafe { self.window.collect() }
    }
}

impl<'a> View<'a, Dyn> {
    /// As [`View::from_bytes`], for a run-time dtype.
    ///
    /// # Errors
    /// Unless `shape` needs exactly that many bytes.
    #[inline]
    pub fn from_bytes_dyn(dtype: DType, bytes: &'a [u8], shape: &[usize]) -> Result<Self, Error> {
        Window::over_bytes(start(bytes), bytes.len(), dtype, shape).map(Self::wrap)
    }

    /// As [`View::from_bytes_strided`], for a run-time dtype.
    ///
    /// # Errors
    /// Unless there is one stride per axis, and every element lies in `bytes`.
    pub fn from_bytes_strided_dyn(
        dtype: DType,
        bytes: &'a [u8],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        Window::strided(start(bytes), bytes.len(), dtype, shape, strides, offset).map(Self::wrap)
    }

    /// As [`View::from_raw_parts`], for a run-time dtype.
    ///
    /// # Safety
    /// As for [`View::from_raw_parts`].
    ///
    /// # Errors
    /// As for [`View::from_raw_parts`].
    pub unsafe fn from_raw_parts_dyn(
        dtype: DType,
        ptr: *const u8,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        Window::unbounded(ptr.cast_mut(), dtype, shape, strides).map(Self::wrap)
    }

    /// # Safety
    /// The elements are initialised, and stay unchanged while the view is in use.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: Raw<'a>) -> Self {
        Self::wrap(Window {
            uninit: false,
            ..raw.window()
        })
    }
}

impl<'a, T: ElementType> View<'a, T> {
    /// The caller upholds what the field's comment says.
    #[inline]
    pub(super) fn wrap(window: Window) -> Self {
        Self {
            window,
            borrow: PhantomData,
        }
    }

    super::methods::view_methods!(View);

    /// Repeats the elements to fill `shape`, by NumPy's rules.
    ///
    /// # Errors
    /// Unless each axis, matched from the last, has length 1 or that of `shape`'s.
    pub fn broadcast(mut self, shape: &[usize]) -> Result<Self, Error> {
        self.window.layout = self.layout().broadcast(shape)?;
        self.window.advance(0);
        Ok(self)
    }

    /// The elements before `index` along `axis`, and the rest.
    ///
    /// # Errors
    /// If the axis is out of range, or `index` is past its end.
    #[inline]
    pub fn split_at(mut self, axis: isize, index: usize) -> Result<(Self, Self), Error> {
        let mut after = self;
        self.window.split(&mut after.window, axis, index)?;
        Ok((self, after))
    }

    /// The same bytes as elements of `U`, like NumPy's `view`. It converts nothing, and needs no
    /// alignment.
    ///
    /// If the sizes differ, the last axis must be contiguous, and its length changes.
    ///
    /// ```
    /// use qkernel_runtime::{View, f16};
    ///
    /// // Two records of an `f16` scale and three `i8` codes.
    /// let bytes = [&f16::ONE.to_ne_bytes()[..], &[1, 2, 255]].concat().repeat(2);
    /// let (scales, codes) = View::new(&bytes, &[2, 5])?.split_at(1, 2)?;
    /// assert_eq!(codes.reinterpret::<i8>()?.to_vec()?, [1, 2, -1, 1, 2, -1]);
    /// assert_eq!(scales.index_axis(0, 1)?.reinterpret::<f16>()?.to_vec()?, [f16::ONE]);
    /// // Five bytes are not a whole stride for `f16`.
    /// assert!(scales.reinterpret::<f16>().is_err());
    /// # Ok::<(), qkernel_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// Only if the sizes differ: when there is no contiguous last axis, a length or a stride would
    /// not be whole or not fit `isize`, or a row starts inside a byte.
    #[inline]
    pub fn reinterpret<U: Element>(self) -> Result<View<'a, U>, Error> {
        self.reinterpret_dyn(U::DTYPE)?.downcast()
    }

    /// As [`View::reinterpret`], for a run-time dtype.
    ///
    /// # Errors
    /// As for [`View::reinterpret`].
    #[inline]
    pub fn reinterpret_dyn(mut self, dtype: DType) -> Result<View<'a, Dyn>, Error> {
        self.window.reinterpret(dtype)?;
        Ok(View::wrap(self.window))
    }

    /// The element at `index`, whatever the dtype.
    pub(crate) fn value(&self, index: &[usize]) -> Result<Value, Error> {
        let offset = self.layout().offset(index)?;
        // SAFETY: the offset is an element's, and the view borrows initialised elements.
        Ok(unsafe { self.window.read_value(offset) })
    }
}

/// A view of shape `[elements.len()]`.
impl<'a, T: Unpacked> From<&'a [T]> for View<'a, T> {
    #[inline]
    fn from(elements: &'a [T]) -> Self {
        Self::wrap(Window::new(
            start(elements),
            Layout::flat(elements.len()),
            T::DTYPE,
        ))
    }
}

/// Windows hold mutable pointers, but a `View` never writes through its own.
#[inline]
fn start<T>(elements: &[T]) -> *mut u8 {
    elements.as_ptr().cast_mut().cast()
}
