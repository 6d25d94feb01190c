//! Tensors that own their elements.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::buffer::Buffer;
use super::window::{Window, check_downcast};
use super::{Layout, Raw, View, ViewMut};
use crate::dtype::{DType, Dyn, Element, ElementType, Unpacked};
use crate::error::Error;

/// Owned elements in row-major order, aligned to 64 bytes unless they came from a `Vec`.
///
/// A clone shares the elements, and the first write to a shared tensor copies them. Whatever allocates returns an
/// [`Error`] on failure.
///
/// ```
/// use qkernel_runtime::Tensor;
///
/// let original = Tensor::from_slice(&[1_i16, 2, 3, 4], &[2, 2])?;
/// let mut changed = original.clone();
/// changed.as_mut_slice()?[0] = 9;
/// assert_eq!(original.to_string(), "i16 [2, 2]\n[[1, 2],\n [3, 4]]");
/// assert_eq!(changed.view().transpose(0, 1)?.to_vec()?, [9, 3, 2, 4]);
/// # Ok::<(), qkernel_runtime::Error>(())
/// ```
pub struct Tensor<T: ElementType = Dyn> {
    /// Exactly the bytes that `layout` and `dtype` need. Each `bool` is 0 or 1, and spare packed bits are zero.
    buffer: Buffer,
    /// Contiguous.
    layout: Layout,
    /// That of `T`, unless it is `Dyn`.
    dtype: DType,
    element: PhantomData<T>,
}

impl Tensor<Dyn> {
    /// As [`Tensor::zeros`], for a run-time dtype.
    ///
    /// # Errors
    /// If the shape is too large, or the allocation fails.
    pub fn zeros_dyn(dtype: DType, shape: &[usize]) -> Result<Self, Error> {
        let layout = Layout::contiguous(shape)?;
        Ok(Self {
            buffer: Buffer::zeroed(layout.byte_len(dtype)?)?,
            layout,
            dtype,
            element: PhantomData,
        })
    }

    /// As [`Tensor::from_bytes`], for a run-time dtype.
    ///
    /// # Errors
    /// Unless `shape` needs exactly that many bytes, or if the allocation fails.
    pub fn from_bytes_dyn(dtype: DType, bytes: &[u8], shape: &[usize]) -> Result<Self, Error> {
        View::from_bytes_dyn(dtype, bytes, shape)?.to_tensor()
    }
}

impl<T: Element> Tensor<T> {
    /// A tensor whose bits are all zero. So are its values, except for `f8e8m0`, which has no zero.
    ///
    /// It asks the allocator for zeroed memory, so the pages of a large tensor are not touched until they are used.
    ///
    /// # Errors
    /// If the shape is too large, or the allocation fails.
    pub fn zeros(shape: &[usize]) -> Result<Self, Error> {
        Tensor::zeros_dyn(T::DTYPE, shape)?.downcast()
    }

    /// Copies `elements`, which are in row-major order, and packs them if the dtype is packed.
    ///
    /// # Errors
    /// Unless `shape` has exactly that many elements, or if the allocation fails.
    pub fn from_slice(elements: &[T], shape: &[usize]) -> Result<Self, Error> {
        let source = Window::over_elements(
            elements.as_ptr().cast_mut().cast(),
            elements.len(),
            T::DTYPE,
            shape,
        )?;
        if !T::DTYPE.is_packed() {
            return View::wrap(source).to_tensor();
        }
        let mut tensor = Self::zeros(shape)?;
        let target = tensor.raw_mut()?.window();
        for (offset, &element) in (0..).zip(elements) {
            // SAFETY: the tensor is unshared, zeroed and contiguous, and has as many elements as the slice.
            unsafe { target.write(offset, element) };
        }
        Ok(tensor)
    }

    /// Copies what [`View::from_bytes`] would show.
    ///
    /// # Errors
    /// Unless `shape` needs exactly that many bytes, or if the allocation fails.
    pub fn from_bytes(bytes: &[u8], shape: &[usize]) -> Result<Self, Error> {
        View::from_bytes(bytes, shape)?.to_tensor()
    }

    /// One element, with no axes.
    ///
    /// # Errors
    /// If the allocation fails.
    pub fn scalar(value: T) -> Result<Self, Error> {
        Self::from_slice(&[value], &[])
    }

    /// The element at `index`.
    ///
    /// # Errors
    /// Unless there is one index per axis, each in bounds.
    pub fn get(&self, index: &[usize]) -> Result<T, Error> {
        self.view().get(index)
    }

    /// The elements in row-major order. Packed ones take a byte each.
    ///
    /// # Errors
    /// If the allocation fails.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        self.view().to_vec()
    }
}

impl<T: Unpacked> Tensor<T> {
    /// Takes over `elements`, which are in row-major order, without copying them. So they keep
    /// their address and its alignment.
    ///
    /// ```
    /// use qkernel_runtime::Tensor;
    ///
    /// let tensor = Tensor::from_vec(vec![1_u8, 2, 3, 4, 5, 6], &[2, 3])?;
    /// assert_eq!(tensor.get(&[1, 0])?, 4);
    /// # Ok::<(), qkernel_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless `shape` has exactly that many elements, or if allocating the count of owners fails.
    pub fn from_vec(elements: Vec<T>, shape: &[usize]) -> Result<Self, Error> {
        let layout = View::new(&elements, shape)?.raw().window().layout;
        Ok(Self {
            buffer: Buffer::adopt(elements)?,
            layout,
            dtype: T::DTYPE,
            element: PhantomData,
        })
    }

    /// The elements in row-major order.
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the buffer is aligned and holds `len` valid elements, which no owner writes during this borrow.
        unsafe { core::slice::from_raw_parts(self.buffer.as_ptr().cast(), self.len()) }
    }

    /// The elements in row-major order, for writing.
    ///
    /// # Errors
    /// If they are shared with a clone, and copying them fails.
    #[inline]
    pub fn as_mut_slice(&mut self) -> Result<&mut [T], Error> {
        self.buffer.unshare()?;
        // SAFETY: the buffer is aligned and holds `len` valid elements, and this is its only owner.
        Ok(unsafe { core::slice::from_raw_parts_mut(self.buffer.as_ptr().cast(), self.len()) })
    }
}

impl<T: ElementType> View<'_, T> {
    /// Copies the elements to a new, contiguous tensor.
    ///
    /// # Errors
    /// If the allocation fails.
    pub fn to_tensor(&self) -> Result<Tensor<T>, Error> {
        // SAFETY: the view borrows initialised elements of type `T`.
        unsafe { Tensor::copy_of(&self.window) }
    }
}

impl<T: ElementType> Tensor<T> {
    /// # Safety
    /// The window's elements are of type `T`, are initialised and may be read.
    pub(super) unsafe fn copy_of(window: &Window) -> Result<Self, Error> {
        Ok(Self {
            layout: Layout::contiguous(window.layout.shape())?,
            // SAFETY: the elements are initialised and may be read.
            buffer: unsafe { window.copy_to_buffer() }?,
            dtype: window.dtype,
            element: PhantomData,
        })
    }

    super::methods::shape_methods!();

    /// The elements' bytes, in native byte order. Any spare bits of the last byte are zero.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.buffer.as_bytes()
    }

    /// A view of all the elements.
    #[inline]
    pub fn view(&self) -> View<'_, T> {
        View::wrap(self.raw().window())
    }

    /// A mutable view of all the elements.
    ///
    /// # Errors
    /// If they are shared with a clone, and copying them fails.
    #[inline]
    pub fn view_mut(&mut self) -> Result<ViewMut<'_, T>, Error> {
        Ok(ViewMut::wrap(self.raw_mut()?.window()))
    }

    /// The same elements with another shape. It never copies.
    ///
    /// # Errors
    /// If the number of elements differs.
    pub fn reshape(mut self, shape: &[usize]) -> Result<Self, Error> {
        self.layout.reshape(shape)?;
        Ok(self)
    }

    /// Makes the dtype a run-time value.
    #[inline]
    pub fn into_dyn(self) -> Tensor<Dyn> {
        self.retyped()
    }

    /// Gives the elements their Rust type. It converts nothing.
    ///
    /// # Errors
    /// If `U` is neither the type of the tensor's dtype nor [`Dyn`].
    #[inline]
    pub fn downcast<U: ElementType>(self) -> Result<Tensor<U>, Error> {
        check_downcast::<U>(self.dtype)?;
        Ok(self.retyped())
    }

    #[inline]
    fn retyped<U: ElementType>(self) -> Tensor<U> {
        Tensor {
            buffer: self.buffer,
            layout: self.layout,
            dtype: self.dtype,
            element: PhantomData,
        }
    }

    #[inline]
    fn layout(&self) -> &Layout {
        &self.layout
    }

    /// For reading only, as the buffer may be shared.
    #[inline]
    pub(crate) fn raw(&self) -> Raw<'_> {
        let Self {
            ref buffer,
            ref layout,
            dtype,
            ..
        } = *self;
        Raw {
            ptr: buffer.as_ptr(),
            len: layout.len(),
            layout: Some(layout),
            dtype,
            phase: 0,
            uninit: false,
            nested: 0,
        }
    }

    /// For writing. The writer stores each `bool` as 0 or 1, and leaves spare packed bits alone.
    #[inline]
    pub(crate) fn raw_mut(&mut self) -> Result<Raw<'_>, Error> {
        self.buffer.unshare()?;
        Ok(self.raw())
    }
}

impl<T: ElementType> Clone for Tensor<T> {
    fn clone(&self) -> Self {
        Self {
            buffer: self.buffer.clone(),
            ..*self
        }
    }
}

/// Tensors are equal if their dtypes, shapes and values are. As with `f32`, NaN equals nothing, and -0 equals +0.
impl<T: ElementType> PartialEq for Tensor<T> {
    fn eq(&self, other: &Self) -> bool {
        if self.dtype != other.dtype || self.shape() != other.shape() {
            return false;
        }
        if !self.dtype.is_float() {
            return self.as_bytes() == other.as_bytes();
        }
        let (ours, theirs) = (self.raw().window(), other.raw().window());
        // SAFETY: both are borrowed, initialised and contiguous, with `len` elements.
        (0..self.len() as isize)
            .all(|offset| unsafe { ours.read_value(offset) == theirs.read_value(offset) })
    }
}

impl<'a, T: ElementType> From<&'a Tensor<T>> for View<'a, T> {
    #[inline]
    fn from(tensor: &'a Tensor<T>) -> Self {
        tensor.view()
    }
}
