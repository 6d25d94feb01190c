//! Cuts a call's values and bytes into blocks.

use alloc::format;
use alloc::string::String;

use arrayvec::ArrayVec;

use super::format::Format;
use crate::error::Error;
use crate::tensor::MAX_RANK;

/// With room for the axes of both operands. A view refuses more than it can hold.
type Shape = ArrayVec<usize, { 2 * MAX_RANK }>;

/// The values or the bytes of a call.
pub(super) struct Side<'a> {
    pub(super) operand: &'static str,
    pub(super) shape: &'a [usize],
    pub(super) strides: &'a [isize],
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

    /// Notes after how many blocks each of its gaps comes. One within a block is left out.
    fn note_gaps(&self, block: usize, gaps: &mut Shape) {
        let axes = self.shape.iter().zip(self.strides);
        let mut within = 1;
        let mut gapless_stride = None;
        for (&len, &stride) in axes.rev().filter(|&(&len, _)| len > 1) {
            if gapless_stride.is_some_and(|gapless| gapless != stride) && within % block == 0 {
                gaps.push(within / block);
            }
            within *= len;
            gapless_stride = Some(stride.wrapping_mul(len as isize));
        }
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
        let mut shape = Shape::from_iter([count, block_len]);
        if !values.is_contiguous || !bytes.is_contiguous {
            let mut gaps = Shape::new();
            values.note_gaps(block_len, &mut gaps);
            bytes.note_gaps(block_bytes, &mut gaps);
            split_at_gaps(&mut shape, &mut gaps);
        }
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

/// Splits the first axis at each gap. One that does not nest with the others is left, and then
/// reshaping refuses its operand.
fn split_at_gaps(shape: &mut Shape, gaps: &mut [usize]) {
    gaps.sort_unstable();
    let mut within = 1;
    for &mut gap in gaps {
        if gap > within && gap % within == 0 {
            shape[0] /= gap / within;
            shape.insert(1, gap / within);
            within = gap;
        }
    }
}
