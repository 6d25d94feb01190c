//! A view without its lifetime and element type.

use core::ops::Bound::{Excluded, Included, Unbounded};
use core::ptr::NonNull;

use super::layout::{Layout, for_error};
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
    #[inline(always)]
    pub(super) fn over_elements(
        ptr: *mut u8,
        len: usize,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self, Error> {
        let layout = Layout::contiguous(shape)?;
        if layout.len() != len {
            return Err(Error::LengthMismatch {
                shape: for_error(shape),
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
                shape: for_error(shape),
                dtype,
                expected,
                len,
            });
        }
        Ok(Self::new(ptr, layout, dtype))
    }

    /// Part of a buffer of `bytes` bytes, with element `[0, .., 0]` at `offset` elements from its start.
    #[inline]
    pub(super) fn strided(
        ptr: *mut u8,
        bytes: usize,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        let mut window = Self::new(ptr, Layout::strided(shape, strides, dtype)?, dtype);
        if window.layout.len() == 0 {
            return Ok(window);
        }
        // Sizes are powers of two, and a division of 128 bits is slow.
        let len = (bytes as u128 * 8) >> dtype.bits().ilog2();
        let len = len.min(isize::MAX as u128) as usize;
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
        window.advance(offset as isize);
        Ok(window)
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

    /// Moves element `[0, .., 0]` to `offset`, once the layout has been narrowed.
    #[inline]
    pub(super) fn advance(&mut self, offset: isize) {
        if self.layout.len() == 0 {
            self.phase = 0;
        } else {
            (self.ptr, self.phase) = self.locate(offset);
        }
    }

    /// Keeps the elements before `index` along `axis`, and leaves the rest to `after`, which
    /// starts as a copy of this window.
    #[inline]
    pub(super) fn split(
        &mut self,
        after: &mut Self,
        axis: isize,
        index: usize,
    ) -> Result<(), Error> {
        let offset = self.layout.slice(axis, (Unbounded, Excluded(index)))?;
        self.advance(offset);
        let offset = after.layout.slice(axis, (Included(index), Unbounded))?;
        after.advance(offset);
        Ok(())
    }

    /// Checks that no byte holds elements from both sides of a split. The window has no overlap,
    /// and its dtype is packed.
    pub(super) fn check_packed_split(&self, axis: isize, index: usize) -> Result<(), Error> {
        let dtype = self.dtype;
        let axis = self.layout.axis(axis)?;
        let per_byte = 8 / dtype.bits() as isize;
        // An index past the end is for `split` to refuse.
        let inside = index < self.layout.shape()[axis];
        if inside
            && self
                .layout
                .cut_shares_byte(axis, index, per_byte, self.phase.into())
        {
            return Err(Error::SplitSharesByte { dtype, axis, index });
        }
        Ok(())
    }
}

/// Checks that elements of `dtype` may be typed as `T`.
#[inline]
pub(crate) fn check_downcast<T: ElementType>(dtype: DType) -> Result<(), Error> {
    match T::STATIC_DTYPE {
        Some(target) if target != dtype => Err(Error::WrongDowncast { dtype, target }),
        _ => Ok(()),
    }
}
