//! The view operations, as arithmetic on layouts.
//!
//! Each result reaches only elements of the original. Those that change one or two axes work in
//! place, since copying a layout costs more than they do, and return the offset of the new element
//! `[0, .., 0]` if they move it.

use core::ops::{Bound, Range};

use super::layout::{Layout, MAX_RANK, resolve_axis};
use crate::error::Error;

impl Layout {
    #[inline]
    pub(super) fn slice(
        &mut self,
        axis: isize,
        bounds: (Bound<usize>, Bound<usize>),
    ) -> Result<isize, Error> {
        let axis = self.axis(axis)?;
        let len = self.shape()[axis];
        let stride = self.strides()[axis];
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
        self.set_axis(axis, end - start, stride);
        let first = if start < end { start } else { 0 };
        Ok(first as isize * stride)
    }

    /// Reshapes to `blocks`, and then [keeps lines](Self::keep_lines) of each.
    #[cfg(feature = "gguf")]
    pub(super) fn keep_lines_of_blocks(
        &mut self,
        blocks: &[usize],
        part: Range<usize>,
        line_len: usize,
    ) -> Result<isize, Error> {
        match *blocks {
            // With a constant rank, the layout is built in registers and stored once.
            [count, len] if self.is_contiguous() && count.checked_mul(len) == Some(self.len()) => {
                let mut layout = Self::contiguous(&[count, len])?;
                let offset = layout.keep_lines(part, line_len)?;
                *self = layout;
                Ok(offset)
            }
            _ => {
                // Comparing the slices would be a call.
                if !self.shape().iter().eq(blocks) {
                    self.reshape(blocks)?;
                }
                self.keep_lines(part, line_len)
            }
        }
    }

    /// Keeps `part` of the last axis, as whole lines of `line_len`. That axis becomes their columns,
    /// and a new one leads from line to line, unless all is one line of several columns.
    #[cfg(feature = "gguf")]
    #[inline(always)]
    fn keep_lines(&mut self, part: Range<usize>, line_len: usize) -> Result<isize, Error> {
        let last = self.axis(-1)?;
        let stride = self.strides()[last];
        assert!(!part.is_empty() && part.end <= self.shape()[last]);
        if part.len() == line_len && line_len > 1 {
            self.set_axis(last, line_len, stride);
        } else {
            self.add_lines(line_len, part.len() / line_len)?;
        }
        Ok(part.start as isize * stride)
    }

    pub(super) fn region(&mut self, ranges: &[Range<usize>]) -> Result<isize, Error> {
        if ranges.len() > self.rank() {
            return Err(Error::RankMismatch {
                list: "ranges",
                len: ranges.len(),
                rank: self.rank(),
            });
        }
        let mut offset = 0;
        for (axis, range) in (0..).zip(ranges) {
            let bounds = (Bound::Included(range.start), Bound::Excluded(range.end));
            offset += self.slice(axis, bounds)?;
        }
        Ok(offset)
    }

    pub(super) fn step(&mut self, axis: isize, step: isize) -> Result<isize, Error> {
        let axis = self.axis(axis)?;
        if step == 0 {
            return Err(Error::ZeroStep { axis });
        }
        let len = self.shape()[axis];
        let stride = self.strides()[axis];
        let kept = len.div_ceil(step.unsigned_abs());
        // A step past the end could overflow the stride, which nothing then depends on.
        self.set_axis(axis, kept, if kept > 1 { stride * step } else { 0 });
        let first = if step < 0 { len as isize - 1 } else { 0 };
        Ok(first * stride)
    }

    pub(super) fn index_axis(&mut self, axis: isize, index: usize) -> Result<isize, Error> {
        let axis = self.axis(axis)?;
        let len = self.shape()[axis];
        if index >= len {
            return Err(Error::IndexOutOfBounds { axis, index, len });
        }
        let offset = index as isize * self.strides()[axis];
        *self = Self::from_axes(self.axes().take(axis).chain(self.axes().skip(axis + 1)));
        Ok(offset)
    }

    pub(super) fn insert_axis(&self, axis: isize) -> Result<Self, Error> {
        let rank = self.rank() + 1;
        if rank > MAX_RANK {
            return Err(Error::RankTooHigh {
                rank,
                max: MAX_RANK,
            });
        }
        let axis = resolve_axis(axis, rank)?;
        let before = self.axes().take(axis);
        let after = self.axes().skip(axis);
        Ok(Self::from_axes(before.chain([(1, 0)]).chain(after)))
    }

    #[inline]
    pub(super) fn transpose(&mut self, a: isize, b: isize) -> Result<(), Error> {
        self.swap_axes(self.axis(a)?, self.axis(b)?);
        Ok(())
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
        let reordered = order[..axes.len()]
            .iter()
            .map(|&axis| (self.shape()[axis], self.strides()[axis]));
        Ok(Self::from_axes(reordered))
    }

    #[inline(always)]
    pub(super) fn reshape(&mut self, target: &[usize]) -> Result<(), Error> {
        let row_major = Self::contiguous(target)?;
        if self.is_contiguous() && row_major.len() == self.len() {
            *self = row_major;
            return Ok(());
        }
        self.reshape_strided(target, row_major.len())
    }

    /// The rare part of `reshape`, out of line. `target` has `len` elements.
    fn reshape_strided(&mut self, target: &[usize], len: usize) -> Result<(), Error> {
        if len != self.len() {
            return Err(Error::ReshapeMismatch {
                shape: self.shape().into(),
                target: target.into(),
            });
        }
        let strides = self
            .strides_for(target)
            .ok_or_else(|| Error::ReshapeNeedsCopy {
                shape: self.shape().into(),
                strides: self.strides().into(),
                target: target.into(),
            })?;
        *self = Self::from_axes(target.iter().copied().zip(strides));
        Ok(())
    }

    /// Cuts the new axes, innermost first, from runs of evenly spaced elements.
    fn strides_for(&self, target: &[usize]) -> Option<[isize; MAX_RANK]> {
        let mut old_axes = self.axes().rev().filter(|&(len, _)| len > 1);
        let mut strides = [0; MAX_RANK];
        let mut run = 1;
        let mut spacing = 0;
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
