//! A view without its lifetime and element type.

use core::ptr::NonNull;

use super::layout::Layout;
use crate::dtype::{DType, ElementType};
use crate::error::Error;

/// The elements that a view reaches. Making or narrowing one touches no memory; the view that holds it vouches for
/// the memory.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// The byte that holds element `[0, .., 0]`. Never null, and of any alignment.
    pub(super) ptr: *mut u8,
    pub(super) layout: Layout,
    pub(super) dtype: DType,
    /// Which element of that byte it is, for a packed dtype. Else 0.
    pub(super) phase: u8,
    pub(super) uninit: bool,
}

impl Window {
    #[inline]
    pub(super) fn new(ptr: *mut u8, layout: Layout, dtype: DType) -> Self {
        Self {
            ptr,
            layout,
            dtype,
            phase: 0,
            uninit: false,
        }
    }

    /// All of a buffer of `len` elements.
    #[inline]
    pub(super) fn over_elements(
        ptr: *mut u8,
        len: usize,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self, Error> {
        let layout = Layout::contiguous(shape)?;
        if layout.len() != len {
            return Err(Error::LengthMismatch {
                shape: shape.into(),
                expected: layout.len(),
                len,
            });
        }
        Ok(Self::new(ptr, layout, dtype))
    }

    /// All of a buffer of `len` bytes.
    #[inline(always)]
    pub(super) fn over_bytes(
        ptr: *mut u8,
        len: usize,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self, Error> {
        let layout = Layout::contiguous(shape)?;
        let expected = layout.byte_len(dtype)?;
        if expected != len {
            return Err(Error::ByteLengthMismatch {
                shape: shape.into(),
                dtype,
                expected,
                len,
            });
        }
        Ok(Self::new(ptr, layout, dtype))
    }

    /// Part of a buffer of `bytes` bytes, with element `[0, .., 0]` at `offset` elements from its start.
    pub(super) fn strided(
        ptr: *mut u8,
        bytes: usize,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        let window = Self::new(ptr, Layout::strided(shape, strides, dtype)?, dtype);
        if window.layout.len() == 0 {
            return Ok(window);
        }
        let len = (bytes as u128 * 8 / dtype.bits() as u128).min(isize::MAX as u128) as usize;
        let (least, greatest) = window.layout.extent();
        if ![least, greatest]
            .iter()
            .all(|&end| offset.checked_add_signed(end).is_some_and(|end| end < len))
        {
            return Err(Error::ViewOutOfBounds {
                shape: shape.into(),
                strides: strides.into(),
                offset,
                len,
            });
        }
        Ok(window.moved((window.layout, offset as isize)))
    }

    /// Memory whose bounds only the caller knows.
    pub(super) fn unbounded(
        ptr: *mut u8,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        let layout = Layout::strided(shape, strides, dtype)?;
        match NonNull::new(ptr) {
            None if layout.len() != 0 => Err(Error::NullPointer),
            ptr => Ok(Self::new(
                ptr.unwrap_or(NonNull::<u64>::dangling().cast()).as_ptr(),
                layout,
                dtype,
            )),
        }
    }

    /// The byte that holds the element at `offset`, and which element of that byte it is.
    #[inline]
    pub(super) fn locate(&self, offset: isize) -> (*mut u8, u8) {
        match self.dtype.bits() {
            bits @ ..8 => {
                let (position, shift) = (offset + isize::from(self.phase), (8 / bits).ilog2());
                (
                    self.ptr.wrapping_offset(position >> shift),
                    (position & ((1 << shift) - 1)) as u8,
                )
            }
            bits => (self.ptr.wrapping_offset(offset * (bits / 8) as isize), 0),
        }
    }

    /// The window whose element `[0, .., 0]` is this one's at `offset`.
    pub(super) fn moved(&self, (layout, offset): (Layout, isize)) -> Self {
        let (ptr, phase) = if layout.len() == 0 {
            (self.ptr, 0)
        } else {
            self.locate(offset)
        };
        Self {
            ptr,
            layout,
            phase,
            ..*self
        }
    }

    /// The same elements, arranged by `layout`.
    pub(super) fn rearranged(&self, layout: Layout) -> Self {
        self.moved((layout, 0))
    }

    /// The elements before `index` along `axis`, and the rest. Of a window without overlap, the two share no byte.
    pub(super) fn split_at(&self, axis: isize, index: usize) -> Result<(Self, Self), Error> {
        use core::ops::Bound::{Excluded, Included, Unbounded};

        let before = self.moved(self.layout.slice(axis, (Unbounded, Excluded(index)))?);
        let after = self.moved(self.layout.slice(axis, (Included(index), Unbounded))?);
        let (axis, dtype) = (self.layout.axis(axis)?, self.dtype);
        if dtype.is_packed()
            && self.layout.cut_shares_byte(
                axis,
                index,
                8 / dtype.bits() as isize,
                self.phase.into(),
            )
        {
            return Err(Error::SplitSharesByte { dtype, axis, index });
        }
        Ok((before, after))
    }
}

/// Checks that elements of `dtype` may be typed as `T`.
#[inline]
pub(super) fn check_downcast<T: ElementType>(dtype: DType) -> Result<(), Error> {
    match T::STATIC_DTYPE {
        Some(target) if target != dtype => Err(Error::WrongDowncast { dtype, target }),
        _ => Ok(()),
    }
}
