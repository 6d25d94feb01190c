//! The view operations, as functions from layout to layout.
//!
//! Each result reaches only elements of the original. Those that move element `[0, .., 0]` also return its offset.

use core::ops::{Bound, Range};

use super::layout::{Layout, MAX_RANK};
use crate::error::Error;

impl Layout {
    fn with_axis(&self, axis: usize, replacement: (usize, isize)) -> Self {
        Self::from_axes(
            self.axes()
                .enumerate()
                .map(|(i, old)| if i == axis { replacement } else { old }),
        )
    }

    pub(super) fn slice(
        &self,
        axis: isize,
        bounds: (Bound<usize>, Bound<usize>),
    ) -> Result<(Self, isize), Error> {
        let axis = self.axis(axis)?;
        let (len, stride) = (self.shape()[axis], self.strides()[axis]);
        // Saturating is safe, as no axis is as long as `usize::MAX`.
        let start = match bounds.0 {
            Bound::Included(start) => start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bounds.1 {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::RangeOutOfBounds {
                axis,
                start,
                end,
                len,
            });
        }
        let offset = if start < end {
            start as isize * stride
        } else {
            0
        };
        Ok((self.with_axis(axis, (end - start, stride)), offset))
    }

    pub(super) fn region(&self, ranges: &[Range<usize>]) -> Result<(Self, isize), Error> {
        if ranges.len() > self.rank() {
            return Err(Error::RankMismatch {
                list: "ranges",
                len: ranges.len(),
                rank: self.rank(),
            });
        }
        (0..)
            .zip(ranges)
            .try_fold((*self, 0), |(layout, offset), (axis, range)| {
                let (layout, shift) = layout.slice(
                    axis,
                    (Bound::Included(range.start), Bound::Excluded(range.end)),
                )?;
                Ok((layout, offset + shift))
            })
    }

    pub(super) fn step(&self, axis: isize, step: isize) -> Result<(Self, isize), Error> {
        let axis = self.axis(axis)?;
        if step == 0 {
            return Err(Error::ZeroStep { axis });
        }
        let (len, stride) = (self.shape()[axis], self.strides()[axis]);
        let kept = len.div_ceil(step.unsigned_abs());
        let offset = if step < 0 {
            (len as isize - 1) * stride
        } else {
            0
        };
        Ok((
            self.with_axis(axis, (kept, if kept > 1 { stride * step } else { 0 })),
            offset,
        ))
    }

    pub(super) fn index_axis(&self, axis: isize, index: usize) -> Result<(Self, isize), Error> {
        let axis = self.axis(axis)?;
        let (len, stride) = (self.shape()[axis], self.strides()[axis]);
        if index >= len {
            return Err(Error::IndexOutOfBounds { axis, index, len });
        }
        let others = self.axes().take(axis).chain(self.axes().skip(axis + 1));
        Ok((Self::from_axes(others), index as isize * stride))
    }

    pub(super) fn transpose(&self, a: isize, b: isize) -> Result<Self, Error> {
        let mut order: [usize; MAX_RANK] = core::array::from_fn(|axis| axis);
        order.swap(self.axis(a)?, self.axis(b)?);
        Ok(self.reordered(&order))
    }

    pub(super) fn permute(&self, axes: &[isize]) -> Result<Self, Error> {
        if axes.len() != self.rank() {
            return Err(Error::RankMismatch {
                list: "axes",
                len: axes.len(),
                rank: self.rank(),
            });
        }
        let mut order = [0; MAX_RANK];
        for (position, &axis) in axes.iter().enumerate() {
            order[position] = self.axis(axis)?;
            if order[..position].contains(&order[position]) {
                return Err(Error::RepeatedAxis { axes: axes.into() });
            }
        }
        Ok(self.reordered(&order))
    }

    fn reordered(&self, order: &[usize; MAX_RANK]) -> Self {
        Self::from_axes(
            order[..self.rank()]
                .iter()
                .map(|&axis| (self.shape()[axis], self.strides()[axis])),
        )
    }

    pub(super) fn reshape(&self, target: &[usize]) -> Result<Self, Error> {
        let row_major = Self::contiguous(target)?;
        if row_major.len() != self.len() {
            return Err(Error::ReshapeMismatch {
                shape: self.shape().into(),
                target: target.into(),
            });
        }
        if self.is_contiguous() {
            return Ok(row_major);
        }
        let strides = self
            .strides_for(target)
            .ok_or_else(|| Error::ReshapeNeedsCopy {
                shape: self.shape().into(),
                strides: self.strides().into(),
                target: target.into(),
            })?;
        Ok(Self::from_axes(target.iter().copied().zip(strides)))
    }

    /// Cuts the new axes, innermost first, from runs of evenly spaced elements.
    fn strides_for(&self, target: &[usize]) -> Option<[isize; MAX_RANK]> {
        let mut old_axes = self.axes().rev().filter(|&(len, _)| len > 1);
        let mut strides = [0; MAX_RANK];
        let (mut run, mut spacing) = (1, 0);
        for (axis, &len) in target.iter().enumerate().rev().filter(|&(_, &len)| len > 1) {
            if run == 1 {
                (run, spacing) = old_axes.next()?;
            }
            while run % len != 0 {
                let (outer_len, outer_stride) = old_axes.next()?;
                if spacing.checked_mul(run as isize)? != outer_stride {
                    return None;
                }
                run *= outer_len;
            }
            strides[axis] = spacing;
            run /= len;
            if run > 1 {
                spacing *= len as isize;
            }
        }
        Some(strides)
    }

    pub(super) fn broadcast(&self, target: &[usize]) -> Result<Self, Error> {
        let rank = Self::contiguous(target)?.rank();
        let mismatch = || Error::CannotBroadcast {
            shape: self.shape().into(),
            target: target.into(),
        };
        let added = rank.checked_sub(self.rank()).ok_or_else(mismatch)?;
        let mut strides = [0; MAX_RANK];
        for (axis, (len, stride)) in (added..).zip(self.axes()) {
            if len == target[axis] {
                strides[axis] = stride;
            } else if len != 1 {
                return Err(mismatch());
            }
        }
        Ok(Self::from_axes(target.iter().copied().zip(strides)))
    }
}
