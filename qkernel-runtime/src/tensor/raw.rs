//! An operand as the scheduler sees it.

use super::layout::Layout;
use super::window::Window;
use crate::dtype::{DType, Value};

/// A slice, view or tensor without its element type. It borrows the memory, but says nothing about who may write it.
#[derive(Debug, Clone, Copy)]
pub struct Raw<'a> {
    /// The byte that holds element `[0, .., 0]`. Never null, and of any alignment.
    pub(crate) ptr: *mut u8,
    /// The number of elements.
    pub(crate) len: usize,
    /// `None` for a flat slice, of shape `[len]`.
    pub(crate) layout: Option<&'a Layout>,
    pub(crate) dtype: DType,
    /// Which element of its byte element `[0, .., 0]` is, for a packed dtype. Else 0.
    pub(crate) phase: u8,
    /// Whether the elements must not be read. The bytes of a packed dtype are initialised even so.
    pub(crate) uninit: bool,
    /// The length of each array, for a slice of arrays. Else 0. Only a kernel's call takes that for a
    /// second axis.
    pub(crate) nested: u32,
}

impl Raw<'_> {
    #[inline]
    pub(crate) fn shape(&self) -> &[usize] {
        self.layout
            .map_or(core::slice::from_ref(&self.len), Layout::shape)
    }

    /// In elements.
    #[inline]
    pub(crate) fn strides(&self) -> &[isize] {
        self.layout.map_or(&[1], Layout::strides)
    }

    /// Whether the elements lie in row-major order, without gaps.
    #[inline(always)]
    pub(crate) fn is_contiguous(&self) -> bool {
        self.layout.is_none_or(Layout::is_contiguous)
    }

    /// Its value, if it is one initialised element.
    pub(crate) fn only_value(&self) -> Option<Value> {
        // SAFETY: the one element is at offset 0, and the memory is borrowed.
        (self.len == 1 && !self.uninit).then(|| unsafe { self.window().read_value(0) })
    }

    /// Visits every element in row-major order, unless they are uninitialised.
    pub(crate) fn for_each_value(&self, mut visit: impl FnMut(Value)) {
        let window = self.window();
        if !self.uninit {
            // SAFETY: each offset is an element's, and the memory is borrowed.
            window
                .layout
                .for_each_offset(|offset| visit(unsafe { window.read_value(offset) }));
        }
    }

    /// As [`Self::for_each_value`], but a broadcast axis is visited once, however long it is.
    pub(crate) fn for_each_stored_value(&self, visit: impl FnMut(Value)) {
        let layout = self.window().layout;
        let layout = Layout::from_axes(
            layout
                .axes()
                .map(|(len, stride)| (if stride == 0 { len.min(1) } else { len }, stride)),
        );
        Raw {
            len: layout.len(),
            layout: Some(&layout),
            ..*self
        }
        .for_each_value(visit);
    }

    #[inline]
    pub(super) fn window(&self) -> Window {
        let layout = self
            .layout
            .copied()
            .unwrap_or_else(|| Layout::flat(self.len));
        Window {
            ptr: self.ptr,
            layout,
            dtype: self.dtype,
            phase: self.phase,
            uninit: self.uninit,
        }
    }
}

impl Window {
    #[inline]
    pub(super) fn raw(&self) -> Raw<'_> {
        let Self {
            ptr,
            ref layout,
            dtype,
            phase,
            uninit,
        } = *self;
        Raw {
            ptr,
            len: layout.len(),
            layout: Some(layout),
            dtype,
            phase,
            nested: 0,
            uninit,
        }
    }
}
