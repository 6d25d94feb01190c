//! A shape with strides, checked so that later arithmetic on it cannot overflow.

use alloc::vec::Vec;

use crate::dtype::DType;
use crate::error::Error;

/// The most dimensions that a tensor or view may have.
pub const MAX_RANK: usize = 8;

/// Where each element lies, in elements from element `[0, .., 0]`.
///
/// - The product of the non-zero lengths fits `isize`.
/// - The distance between any two elements fits `isize`, and so does it in bytes once in a view.
/// - Lengths beyond the rank are 0.
/// - An empty layout is contiguous, and its strides are 0.
/// - An axis of length 1 has its row-major stride if the layout is contiguous, and else 0.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layout {
    shape: [usize; MAX_RANK],
    strides: [isize; MAX_RANK],
    len: usize,
    rank: u8,
    contiguous: bool,
}

impl Layout {
    /// One element, with no dimensions.
    pub(crate) const SCALAR: Self = Self {
        shape: [0; MAX_RANK],
        strides: [0; MAX_RANK],
        len: 1,
        rank: 0,
        contiguous: true,
    };

    /// The row-major layout of `shape`.
    ///
    /// The loop has a fixed length so that it unrolls. The layout is then built in registers and
    /// stored once, where the caller keeps it, and a constant shape costs no arithmetic.
    #[inline(always)]
    pub(crate) fn contiguous(shape: &[usize]) -> Result<Self, Error> {
        let mut layout = Self::SCALAR;
        layout.rank = shape.len() as u8;
        let mut stride: isize = 1;
        for axis in (0..MAX_RANK).rev() {
            if let Some(&len) = shape.get(axis) {
                layout.shape[axis] = len;
                layout.strides[axis] = stride;
                stride = stride.checked_mul(len as isize).unwrap_or(0).max(0);
            }
        }
        layout.len = stride as usize;
        // A count of 0 stands for any overflow too, so `count` tells an error from an empty shape.
        if layout.len == 0 || shape.len() > MAX_RANK {
            count(shape)?;
            layout.strides = [0; MAX_RANK];
        }
        Ok(layout)
    }

    /// Whether it is contiguous and has the shape of `other`. It takes no branch on the rank.
    #[inline(always)]
    pub(crate) fn is_contiguous_like(&self, other: &Self) -> bool {
        let lens = self.shape.iter().zip(&other.shape);
        let differences = lens.fold(0, |bits, (own, other)| bits | (own ^ other));
        self.contiguous && self.rank == other.rank && differences == 0
    }

    /// The layout of a slice, whose length always fits `isize`.
    #[inline]
    pub(super) fn flat(len: usize) -> Self {
        let mut layout = Self::SCALAR;
        layout.shape[0] = len;
        layout.strides[0] = isize::from(len != 0);
        layout.len = len;
        layout.rank = 1;
        layout
    }

    /// Any strides whose reach fits `isize` for elements of `dtype`.
    #[inline]
    pub(crate) fn strided(shape: &[usize], strides: &[isize], dtype: DType) -> Result<Self, Error> {
        let len = count(shape)?;
        if strides.len() != shape.len() {
            return Err(Error::RankMismatch {
                list: "strides",
                len: strides.len(),
                rank: shape.len(),
            });
        }
        let axes = shape.iter().copied().zip(strides.iter().copied());
        if len != 0 {
            // The margin covers the last element, and a packed view's start inside its first byte.
            let reach = axes.clone().try_fold(4_usize, |reach, (len, stride)| {
                reach.checked_add(stride.unsigned_abs().checked_mul(len - 1)?)
            });
            if !reach.is_some_and(|reach| {
                isize::try_from(reach).is_ok() && dtype.byte_len(reach).is_some()
            }) {
                return Err(Error::StridesTooLarge {
                    shape: shape.into(),
                    strides: strides.into(),
                });
            }
        }
        Ok(Self::from_axes(axes))
    }

    /// The layout of lengths and strides whose rank, count and reach are within the limits.
    #[inline]
    pub(super) fn from_axes(axes: impl IntoIterator<Item = (usize, isize)>) -> Self {
        let mut layout = Self::SCALAR;
        for (axis, (len, stride)) in axes.into_iter().enumerate() {
            layout.shape[axis] = len;
            layout.strides[axis] = stride;
            layout.rank += 1;
        }
        layout.normalise();
        layout
    }

    /// Gives `axis` a length and a stride that keep the count and the reach within the limits.
    #[inline]
    pub(super) fn set_axis(&mut self, axis: usize, len: usize, stride: isize) {
        self.shape[axis] = len;
        self.strides[axis] = stride;
        self.normalise();
    }

    /// Makes the last axis `len` long, and adds one after it that leads through so many `lines` of
    /// that length. They must lie within the old axis.
    #[cfg(feature = "gguf")]
    #[inline]
    pub(super) fn add_lines(&mut self, len: usize, lines: usize) -> Result<(), Error> {
        let rank = self.rank();
        if rank == MAX_RANK {
            return Err(Error::RankTooHigh {
                rank: rank + 1,
                max: MAX_RANK,
            });
        }
        let stride = self.strides[rank - 1].wrapping_mul(len as isize);
        self.shape[rank - 1] = len;
        self.rank += 1;
        self.set_axis(rank, lines, stride);
        Ok(())
    }

    #[inline]
    pub(super) fn swap_axes(&mut self, a: usize, b: usize) {
        self.shape.swap(a, b);
        self.strides.swap(a, b);
        self.normalise();
    }

    /// Restores the invariants after lengths or strides have changed.
    #[inline]
    fn normalise(&mut self) {
        let rank = self.rank();
        let mut count = 1;
        let mut row_major = true;
        for axis in (0..rank).rev() {
            let len = self.shape[axis];
            row_major &= len == 1 || self.strides[axis] == count as isize;
            count *= len;
        }
        self.len = count;
        self.contiguous = row_major || count == 0;

        let mut row_major_stride = isize::from(count != 0);
        for axis in (0..rank).rev() {
            let len = self.shape[axis];
            if self.contiguous {
                self.strides[axis] = row_major_stride;
            } else if len == 1 {
                self.strides[axis] = 0;
            }
            row_major_stride *= len as isize;
        }
    }

    #[inline]
    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape[..self.rank()]
    }

    /// In elements.
    #[inline]
    pub(crate) fn strides(&self) -> &[isize] {
        &self.strides[..self.rank()]
    }

    #[inline]
    pub(crate) fn rank(&self) -> usize {
        // The bound lets slicing by the rank go unchecked.
        usize::from(self.rank).min(MAX_RANK)
    }

    /// The number of elements.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Whether the elements lie in row-major order, without gaps.
    #[inline]
    pub(crate) fn is_contiguous(&self) -> bool {
        self.contiguous
    }

    /// The length and stride of each axis.
    #[inline]
    pub(super) fn axes(
        &self,
    ) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator + Clone {
        self.shape()
            .iter()
            .copied()
            .zip(self.strides().iter().copied())
    }

    /// Counts a possibly negative axis from the first.
    #[inline]
    pub(crate) fn axis(&self, axis: isize) -> Result<usize, Error> {
        resolve_axis(axis, self.rank())
    }

    /// The least and the greatest offset of an element.
    #[inline]
    pub(crate) fn extent(&self) -> (isize, isize) {
        self.axes()
            .fold((0, 0), |(least, greatest), (len, stride)| {
                let reach = stride * (len as isize - 1);
                (least + reach.min(0), greatest + reach.max(0))
            })
    }

    /// The bytes that the elements take when contiguous.
    #[inline]
    pub(crate) fn byte_len(&self, dtype: DType) -> Result<usize, Error> {
        dtype
            .byte_len(self.len)
            .ok_or_else(|| Error::ShapeTooLarge {
                shape: self.shape().into(),
            })
    }

    /// The offset of one element.
    pub(super) fn offset(&self, index: &[usize]) -> Result<isize, Error> {
        if index.len() != self.rank() {
            return Err(Error::RankMismatch {
                list: "indices",
                len: index.len(),
                rank: self.rank(),
            });
        }
        self.axes()
            .zip(index)
            .enumerate()
            .try_fold(0, |offset, (axis, ((len, stride), &index))| {
                if index < len {
                    Ok(offset + index as isize * stride)
                } else {
                    Err(Error::IndexOutOfBounds { axis, index, len })
                }
            })
    }

    /// Calls `visit` with the offset of every element, in row-major order.
    pub(super) fn for_each_offset(&self, mut visit: impl FnMut(isize)) {
        if self.len == 0 {
            return;
        }
        let (row_len, row_stride) = self.axes().next_back().unwrap_or((1, 0));
        let mut index = [0; MAX_RANK];
        let mut start = 0;
        for _ in 0..self.len / row_len {
            (0..row_len as isize).for_each(|column| visit(start + column * row_stride));
            for (axis, (len, stride)) in self.axes().enumerate().rev().skip(1) {
                if index[axis] + 1 < len {
                    index[axis] += 1;
                    start += stride;
                    break;
                }
                start -= index[axis] as isize * stride;
                index[axis] = 0;
            }
        }
    }
}

/// Counts a possibly negative axis from the first of `rank`.
#[inline]
pub(super) fn resolve_axis(axis: isize, rank: usize) -> Result<usize, Error> {
    // An axis below `-rank` wraps to a large number.
    let from_first = if axis < 0 {
        rank.wrapping_add_signed(axis)
    } else {
        axis as usize
    };
    if from_first >= rank {
        return Err(Error::AxisOutOfRange { axis, rank });
    }
    Ok(from_first)
}

/// The number of elements in `shape`, if its rank and size are within the limits.
#[inline(never)]
fn count(shape: &[usize]) -> Result<usize, Error> {
    if shape.len() > MAX_RANK {
        return Err(Error::RankTooHigh {
            rank: shape.len(),
            max: MAX_RANK,
        });
    }
    let mut product: usize = 1;
    let mut empty = false;
    for &len in shape {
        product = product.saturating_mul(len.max(1));
        empty |= len == 0;
    }
    if isize::try_from(product).is_err() {
        return Err(Error::ShapeTooLarge {
            shape: shape.into(),
        });
    }
    Ok(if empty { 0 } else { product })
}

/// A copy of `shape` for an error, kept out of the code that is inlined into callers.
#[cold]
#[inline(never)]
pub(super) fn for_error(shape: &[usize]) -> Vec<usize> {
    shape.into()
}
