//! Cuts a call's values and bytes into blocks, and those into the lines that the specs take.

use alloc::format;
use alloc::string::String;

use arrayvec::ArrayVec;

use super::format::Format;
use crate::dtype::ElementType;
use crate::error::Error;
use crate::tensor::{MAX_RANK, View, ViewMut};

/// With room for the axes that a block adds. A view refuses more than it can hold.
type Shape = ArrayVec<usize, { MAX_RANK + 2 }>;

/// The values or the bytes of a call.
pub(super) struct Side<'a> {
    pub(super) operand: &'static str,
    pub(super) shape: &'a [usize],
    pub(super) is_contiguous: bool,
}

/// The axes that lead from block to block, in the row-major order of both operands.
pub(super) struct Grid {
    format: Format,
    shape: Shape,
}

impl Side<'_> {
    #[inline]
    fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// A grid that keeps this operand's rows apart, if they have gaps and hold whole blocks.
    #[inline]
    fn own_grid(&self, block: usize) -> Option<Shape> {
        let (row, outer) = self.shape.split_last().filter(|_| !self.is_contiguous)?;
        let outer = outer.iter().copied().filter(|&len| len != 1);
        row.is_multiple_of(block)
            .then(|| outer.chain([row / block]).collect())
    }

    #[cold]
    fn wrong_length(&self, expected: String) -> Error {
        Error::InvalidValue {
            operand: self.operand,
            value: format!("{} elements long", self.len()),
            expected,
        }
    }
}

impl Grid {
    /// Checks that the values are whole blocks, and that the bytes are exactly those blocks.
    #[inline]
    pub(super) fn new(format: Format, values: &Side, bytes: &Side) -> Result<Self, Error> {
        let block_len = format.block_len();
        let block_bytes = format.block_bytes();
        if !values.len().is_multiple_of(block_len) {
            return Err(values.wrong_length(format!("whole {format} blocks of {block_len}")));
        }
        let count = values.len() / block_len;
        // No block has twice as many bytes as values, and a length fits `isize`.
        let needed = count * block_bytes;
        if bytes.len() != needed {
            let expected = format!("{needed}, to hold {} values as {format}", values.len());
            return Err(bytes.wrong_length(expected));
        }
        // Any axis can be split, so the grid with more axes suits the other operand too.
        let shape = match (values.own_grid(block_len), bytes.own_grid(block_bytes)) {
            (Some(own), Some(other)) if own.len() < other.len() => other,
            (Some(own), _) | (None, Some(own)) => own,
            (None, None) => Shape::from_iter([count]),
        };
        Ok(Self { format, shape })
    }

    /// The shape of the bytes, such that a slice of the last axis is the same for every column.
    #[inline]
    pub(super) fn of_blocks(&self) -> Shape {
        self.and(&[1, self.format.block_bytes()])
    }

    /// `len` elements of each block, with an axis of columns and then, if there are several, one of
    /// lines.
    #[inline]
    pub(super) fn columns<'a, T: ElementType>(
        &self,
        view: View<'a, T>,
        len: usize,
    ) -> Result<View<'a, T>, Error> {
        let line_len = self.format.line_len();
        if len == line_len {
            return view.reshape(&self.and(&[len]));
        }
        view.reshape(&self.and(&[len / line_len, line_len]))?
            .transpose(-1, -2)
    }

    /// As [`Self::columns`], for an output.
    #[inline]
    pub(super) fn columns_mut<'a, T: ElementType>(
        &self,
        view: ViewMut<'a, T>,
        len: usize,
    ) -> Result<ViewMut<'a, T>, Error> {
        let line_len = self.format.line_len();
        if len == line_len {
            return view.reshape(&self.and(&[len]));
        }
        view.reshape(&self.and(&[len / line_len, line_len]))?
            .transpose(-1, -2)
    }

    #[inline]
    fn and(&self, inner: &[usize]) -> Shape {
        self.shape.iter().chain(inner).copied().collect()
    }
}
