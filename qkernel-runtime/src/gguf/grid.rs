//! Cuts a call's values and bytes into blocks.

use alloc::format;
use alloc::string::String;

use arrayvec::ArrayVec;

use super::format::Format;
use crate::error::Error;
use crate::tensor::MAX_RANK;

/// With room for the axis that a block adds. A view refuses more than it can hold.
type Shape = ArrayVec<usize, { MAX_RANK + 1 }>;

/// The values or the bytes of a call.
pub(super) struct Side<'a> {
    pub(super) operand: &'static str,
    pub(super) shape: &'a [usize],
    pub(super) is_contiguous: bool,
}

/// The axes that lead from block to block, in the row-major order of both operands.
pub(super) struct Grid {
    /// One more leads through a block.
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
            .then(|| outer.chain([row / block, block]).collect())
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
            (None, None) => Shape::from_iter([count, block_len]),
        };
        Ok(Self { shape })
    }

    /// The shape of an operand whose blocks are so long.
    #[inline]
    pub(super) fn of_blocks(&mut self, len: usize) -> &[usize] {
        let last = self.shape.len() - 1;
        self.shape[last] = len;
        &self.shape
    }
}
