//! A shape with strides, checked so that later arithmetic on it cannot overflow.

use crate::dtype::DType;
use crate::error::Error;

/// The most dimensions that a tensor or view may have.
pub const MAX_RANK: usize = 8;

/// Where each element lies, in elements from element `[0, .., 0]`.
///
/// - The product of the non-zero lengths fits `isize`.
/// - The distance between any two elements fits `isize`, and so does it in bytes once in a view.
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
    #[inline]
    pub(crate) fn contiguous(shape: &[usize]) -> Result<Self, Error> {
        let mut layout = Self {
            len: count(shape)?,
            rank: shape.len() as u8,
            ..Self::SCALAR
        };
        let mut stride = isize::from(layout.len != 0);
        for (axis, &len) in shape.iter().enumerate().rev() {
            (layout.shape[axis], layout.strides[axis]) = (len, stride);
            stride *= len as isize;
        }
        Ok(layout)
    }

    /// The layout of a slice, whose length always fits `isize`.
    #[inline]
    pub(super) fn flat(len: usize) -> Self {
        Self::from_axes([(len, 1)])
    }

    /// Any strides whose reach fits `isize` for elements of `dtype`.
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

    /// Normalises lengths and strides whose rank, count and reach are known to be within the limits.
    pub(super) fn from_axes(axes: impl IntoIterator<Item = (usize, isize)>) -> Self {
        let mut layout = Self::SCALAR;
        for (axis, (len, stride)) in axes.into_iter().enumerate() {
            layout.shape[axis] = len;
            layout.strides[axis] = if len > 1 { stride } else { 0 };
            layout.len *= len;
            layout.rank += 1;
        }
        let mut row_major = [0; MAX_RANK];
        if layout.len != 0 {
            let mut stride = 1;
            for axis in (0..layout.rank()).rev() {
                row_major[axis] = stride;
                layout.contiguous &= layout.shape[axis] == 1 || layout.strides[axis] == stride;
                stride *= layout.shape[axis] as isize;
            }
        }
        if layout.contiguous {
            layout.strides = row_major;
        }
        layout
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
    pub(super) fn axes(
        &self,
    ) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator + Clone {
        self.shape()
            .iter()
            .copied()
            .zip(self.strides().iter().copied())
    }

    /// Counts a possibly negative axis from the first.
    pub(crate) fn axis(&self, axis: isize) -> Result<usize, Error> {
        let rank = self.rank();
        let from_first = if axis < 0 {
            rank.checked_add_signed(axis)
        } else {
            Some(axis as usize)
        };
        from_first
            .filter(|&axis| axis < rank)
            .ok_or(Error::AxisOutOfRange { axis, rank })
    }

    /// The least and the greatest offset of an element.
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

/// The number of elements in `shape`, if its rank and size are within the limits.
#[inline]
fn count(shape: &[usize]) -> Result<usize, Error> {
    if shape.len() > MAX_RANK {
        return Err(Error::RankTooHigh {
            rank: shape.len(),
            max: MAX_RANK,
        });
    }
    match shape
        .iter()
        .try_fold(1_usize, |count, &len| count.checked_mul(len.max(1)))
    {
        Some(count) if isize::try_from(count).is_ok() => {
            Ok(if shape.contains(&0) { 0 } else { count })
        }
        _ => Err(Error::ShapeTooLarge {
            shape: shape.into(),
        }),
    }
}
