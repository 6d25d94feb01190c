//! Mutable views.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::window::Window;
use super::{Layout, Raw, View};
use crate::dtype::{DType, Dyn, Element, ElementType, Unpacked};
use crate::error::Error;

/// A [`View`] that may be written. No two of its elements overlap.
///
/// Operations consume it; [`reborrow`](Self::reborrow) first to use it again.
///
/// ```
/// use qkernel_runtime::ViewMut;
///
/// let mut numbers = [0_i32; 6];
/// let mut matrix = ViewMut::new(&mut numbers, &[2, 3])?;
/// matrix.reborrow().transpose(0, 1)?.set(&[2, 0], 7)?;
/// matrix.flip(0)?.set(&[0, 0], 9)?;
/// assert_eq!(numbers, [0, 0, 7, 9, 0, 0]);
/// # Ok::<(), qkernel_runtime::Error>(())
/// ```
pub struct ViewMut<'a, T: ElementType = Dyn> {
    /// Its elements are distinct, and of type `T` unless that is `Dyn`. The bytes that hold them are borrowed
    /// exclusively for `'a`, and are initialised if the dtype is packed or `uninit` is clear.
    window: Window,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: a mutable view is an exclusive borrow of whole, plain bytes, and writes only through `&mut self`.
unsafe impl<T: ElementType> Send for ViewMut<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: ElementType> Sync for ViewMut<'_, T> {}

impl<'a, T: Unpacked> ViewMut<'a, T> {
    /// All of `elements`, in row-major order.
    ///
    /// # Errors
    /// Unless `shape` has exactly that many elements.
    #[inline(always)]
    pub fn new(elements: &'a mut [T], shape: &[usize]) -> Result<Self, Error> {
        Window::over_elements(
            elements.as_mut_ptr().cast(),
            elements.len(),
            T::DTYPE,
            shape,
        )
        .map(Self::wrap)
    }

    /// As [`View::strided`].
    ///
    /// # Errors
    /// As there, or if elements overlap.
    pub fn strided(
        elements: &'a mut [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        let bytes = size_of_val(elements);
        Self::distinct(Window::strided(
            elements.as_mut_ptr().cast(),
            bytes,
            T::DTYPE,
            shape,
            strides,
            offset,
        )?)
    }

    /// All of `elements`, in row-major order, as an output. The view can never be read, even once written.
    ///
    /// # Errors
    /// Unless `shape` has exactly that many elements.
    #[inline]
    pub fn from_uninit(elements: &'a mut [MaybeUninit<T>], shape: &[usize]) -> Result<Self, Error> {
        let window = Window::over_elements(
            elements.as_mut_ptr().cast(),
            elements.len(),
            T::DTYPE,
            shape,
        )?;
        Ok(Self::wrap(Window {
            uninit: true,
            ..window
        }))
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    /// As [`View::from_bytes`].
    ///
    /// # Errors
    /// Unless `shape` needs exactly that many bytes.
    #[inline]
    pub fn from_bytes(bytes: &'a mut [u8], shape: &[usize]) -> Result<Self, Error> {
        ViewMut::from_bytes_dyn(T::DTYPE, bytes, shape)?.downcast()
    }

    /// As [`View::from_bytes_strided`].
    ///
    /// # Errors
    /// As there, or if elements overlap.
    pub fn from_bytes_strided(
        bytes: &'a mut [u8],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        ViewMut::from_bytes_strided_dyn(T::DTYPE, bytes, shape, strides, offset)?.downcast()
    }

    /// As [`ViewMut::from_uninit`], over bytes of any alignment. For a packed dtype it zeroes them, since writing
    /// part of a byte reads the rest.
    ///
    /// # Errors
    /// Unless `shape` needs exactly that many bytes.
    #[inline]
    pub fn from_uninit_bytes(
        bytes: &'a mut [MaybeUninit<u8>],
        shape: &[usize],
    ) -> Result<Self, Error> {
        ViewMut::from_uninit_bytes_dyn(T::DTYPE, bytes, shape)?.downcast()
    }

    /// A view of foreign memory, with element `[0, .., 0]` at `ptr`, which may have any alignment.
    ///
    /// # Safety
    /// If this returns a view, the bytes that hold its elements must lie in one allocation, be initialised and
    /// writable, and be used by nothing else for `'a`. Bytes between them are never touched.
    ///
    /// # Errors
    /// As for [`View::from_raw_parts`], or if elements overlap.
    pub unsafe fn from_raw_parts(
        ptr: *mut u8,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        // SAFETY: the caller lends these elements for `'a`, and they have the dtype of `T`.
        unsafe { ViewMut::from_raw_parts_dyn(T::DTYPE, ptr, shape, strides) }?.downcast()
    }

    /// The element at `index`.
    ///
    /// # Errors
    /// If the view is of uninitialised memory, or there is not one index per axis, each in bounds.
    pub fn get(&self, index: &[usize]) -> Result<T, Error> {
        self.view()?.get(index)
    }

    /// Replaces the element at `index`.
    ///
    /// # Errors
    /// Unless there is one index per axis, each in bounds.
    pub fn set(&mut self, index: &[usize], value: T) -> Result<(), Error> {
        let offset = self.layout().offset(index)?;
        // SAFETY: the offset is an element's, of type `T`. The borrow is exclusive, and packed bytes are initialised.
        unsafe { self.window.write(offset, value) };
        Ok(())
    }

    /// The elements in row-major order. Packed ones take a byte each.
    ///
    /// # Errors
    /// If the view is of uninitialised memory, or the allocation fails.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        self.view()?.to_vec()
    }
}

impl<'a> ViewMut<'a, Dyn> {
    /// As [`ViewMut::from_bytes`], for a run-time dtype.
    ///
    /// # Errors
    /// Unless `shape` needs exactly that many bytes.
    #[inline]
    pub fn from_bytes_dyn(
        dtype: DType,
        bytes: &'a mut [u8],
        shape: &[usize],
    ) -> Result<Self, Error> {
        Window::over_bytes(bytes.as_mut_ptr(), bytes.len(), dtype, shape).map(Self::wrap)
    }

    /// As [`ViewMut::from_bytes_strided`], for a run-time dtype.
    ///
    /// # Errors
    /// As for [`ViewMut::from_bytes_strided`].
    pub fn from_bytes_strided_dyn(
        dtype: DType,
        bytes: &'a mut [u8],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        Self::distinct(Window::strided(
            bytes.as_mut_ptr(),
            bytes.len(),
            dtype,
            shape,
            strides,
            offset,
        )?)
    }

    /// As [`ViewMut::from_uninit_bytes`], for a run-time dtype.
    ///
    /// # Errors
    /// Unless `shape` needs exactly that many bytes.
    #[inline]
    pub fn from_uninit_bytes_dyn(
        dtype: DType,
        bytes: &'a mut [MaybeUninit<u8>],
        shape: &[usize],
    ) -> Result<Self, Error> {
        let window = Window::over_bytes(bytes.as_mut_ptr().cast(), bytes.len(), dtype, shape)?;
        if dtype.is_packed() {
            // SAFETY: the window starts where `bytes` does, and that borrow is exclusive.
            unsafe { window.ptr.write_bytes(0, window.layout.byte_len(dtype)?) };
        }
        Ok(Self::wrap(Window {
            uninit: true,
            ..window
        }))
    }

    /// As [`ViewMut::from_raw_parts`], for a run-time dtype.
    ///
    /// # Safety
    /// As for [`ViewMut::from_raw_parts`].
    ///
    /// # Errors
    /// As for [`ViewMut::from_raw_parts`].
    pub unsafe fn from_raw_parts_dyn(
        dtype: DType,
        ptr: *mut u8,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        Self::distinct(Window::unbounded(ptr, dtype, shape, strides)?)
    }

    /// # Safety
    /// `raw` came from an exclusive borrow, and nothing else uses its bytes while the view is in use.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: Raw<'a>) -> Self {
        Self::wrap(raw.window())
    }
}

impl<'a, T: ElementType> ViewMut<'a, T> {
    /// The caller upholds what the field's comment says.
    #[inline]
    pub(super) fn wrap(window: Window) -> Self {
        Self {
            window,
            borrow: PhantomData,
        }
    }

    /// As `wrap`, but checks that the elements are distinct.
    fn distinct(window: Window) -> Result<Self, Error> {
        window.layout.check_no_overlap()?;
        Ok(Self::wrap(window))
    }

    super::methods::view_methods!(ViewMut);

    /// The same view for a shorter time, after which this one can be used again.
    #[inline]
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut::wrap(self.window)
    }

    /// The same elements, for reading.
    ///
    /// # Errors
    /// If the view is of uninitialised memory.
    #[inline]
    pub fn view(&self) -> Result<View<'_, T>, Error> {
        if self.window.uninit {
            Err(Error::UninitializedRead)
        } else {
            Ok(View::wrap(self.window))
        }
    }

    /// Lets the view be read too. If the elements were uninitialised, they are now zero.
    #[inline]
    pub(crate) fn make_readable(&mut self) {
        if core::mem::take(&mut self.window.uninit) {
            // SAFETY: the view borrows its elements exclusively.
            unsafe { self.window.initialise() };
        }
    }

    /// The same view, marked as never written. It can then not be read, and gets no streaming
    /// stores, which lose on untouched pages.
    #[inline]
    pub(crate) fn untouched(mut self) -> Self {
        self.window.uninit = true;
        self
    }

    /// The elements before `index` along `axis`, and the rest. The two may be written at once, from two threads.
    ///
    /// # Errors
    /// If the axis is out of range, `index` is past its end, or the two would share a byte of packed elements.
    #[inline]
    pub fn split_at(mut self, axis: isize, index: usize) -> Result<(Self, Self), Error> {
        if self.dtype().is_packed() {
            self.window.check_packed_split(axis, index)?;
        }
        let mut after = Self::wrap(self.window);
        self.window.split(&mut after.window, axis, index)?;
        Ok((self, after))
    }

    /// As [`View::reinterpret`]. With [`split_at`](Self::split_at), it gives each field of a
    /// record a view of its own.
    ///
    /// ```
    /// use qkernel_runtime::{ViewMut, f16};
    ///
    /// let mut bytes = [0_u8; 2 * 34];
    /// let (scales, codes) = ViewMut::new(&mut bytes, &[2, 34])?.split_at(1, 2)?;
    /// scales.reinterpret::<f16>()?.set(&[1, 0], f16::ONE)?;
    /// codes.reinterpret::<i8>()?.set(&[1, 0], -1)?;
    /// assert_eq!(bytes[34..36], f16::ONE.to_ne_bytes());
    /// assert_eq!(bytes[36], 255);
    /// # Ok::<(), qkernel_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// As there, or if the view holds `bool`, or if uninitialised memory would become packed.
    #[inline]
    pub fn reinterpret<U: Element>(self) -> Result<ViewMut<'a, U>, Error> {
        self.reinterpret_dyn(U::DTYPE)?.downcast()
    }

    /// As [`ViewMut::reinterpret`], for a run-time dtype.
    ///
    /// # Errors
    /// As for [`ViewMut::reinterpret`].
    #[inline]
    pub fn reinterpret_dyn(mut self, dtype: DType) -> Result<ViewMut<'a, Dyn>, Error> {
        self.window.reinterpret_for_writing(dtype)?;
        Ok(ViewMut::wrap(self.window))
    }

    /// Never fails; it has the signature of `Tensor::raw_mut`.
    #[inline]
    pub(crate) fn raw_mut(&mut self) -> Result<Raw<'_>, Error> {
        Ok(self.raw())
    }
}

/// A view of shape `[elements.len()]`.
impl<'a, T: Unpacked> From<&'a mut [T]> for ViewMut<'a, T> {
    #[inline]
    fn from(elements: &'a mut [T]) -> Self {
        Self::wrap(Window::new(
            elements.as_mut_ptr().cast(),
            Layout::flat(elements.len()),
            T::DTYPE,
        ))
    }
}
