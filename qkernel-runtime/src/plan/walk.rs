//! An operand's strides as rows and columns.

use super::space::product;
use crate::tensor::Layout;

/// How one port moves over a call's elements in row-major order, in elements.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    pub(super) column: isize,
    /// For how many elements it moves by `column`, or `usize::MAX` if it does so all through.
    pub(super) run: usize,
    /// From one such run to the next.
    pub(super) row: isize,
    pub(super) channel: isize,
}

impl Walk {
    pub(super) const STILL: Self = Self::line(0);

    /// Elements of this many channels that follow each other.
    #[inline(always)]
    pub(super) const fn line(channels: usize) -> Self {
        Self {
            column: channels as isize,
            run: usize::MAX,
            row: 0,
            channel: 1,
        }
    }

    /// The walk of a tensor of `len` values, in arrays of `width` unless that is 0, over a call of
    /// `shape`, or else of one axis of `elements`. `None` if it does not fit, or has three
    /// dimensions. As in NumPy, shapes line up at their ends, and an input's length of 1 repeats.
    #[inline(never)]
    pub(super) fn of_tensor(
        shape: Option<&[usize]>,
        elements: usize,
        layout: Option<&Layout>,
        len: usize,
        width: u32,
        is_input: bool,
    ) -> Option<Self> {
        let shape = shape.unwrap_or(core::slice::from_ref(&elements));
        let (own, strides) = match layout {
            Some(layout) => (layout.shape(), layout.strides()),
            None => (core::slice::from_ref(&len), &[1][..]),
        };
        if width != 0 {
            return Self::of_arrays(shape, own, strides, width as usize, is_input);
        }
        if len == elements && layout.is_none_or(Layout::is_contiguous) && own.iter().eq(shape) {
            return Some(Self::line(1));
        }
        Self::new(shape, own, strides, is_input)
    }

    #[inline(never)]
    fn of_arrays(
        shape: &[usize],
        own: &[usize],
        strides: &[isize],
        width: usize,
        is_input: bool,
    ) -> Option<Self> {
        let (&last, outer) = own.split_last()?;
        let (&channel, outer_strides) = strides.split_last()?;
        let walk = if outer.is_empty() && last.is_multiple_of(width) {
            Self::new(
                shape,
                &[last / width],
                &[channel.wrapping_mul(width as isize)],
                is_input,
            )
        } else {
            Self::new(shape, outer, outer_strides, is_input).filter(|_| last == width)
        };
        walk.map(|walk| Self { channel, ..walk })
    }

    #[inline(always)]
    fn new(shape: &[usize], own: &[usize], strides: &[isize], is_input: bool) -> Option<Self> {
        if own.len() > shape.len() || (own.len() < shape.len() && !is_input) {
            return None;
        }
        let mut axes = own.iter().zip(strides).rev();
        let mut walk = Self {
            run: 1,
            ..Self::STILL
        };
        let mut height = 1;
        for &len in shape.iter().rev() {
            let stride = match axes.next() {
                Some((&own_len, &stride)) if own_len == len => stride,
                Some((1, _)) | None if is_input => 0,
                _ => return None,
            };
            if len == 1 {
                continue;
            }
            if walk.run == 1 {
                walk.column = stride;
                walk.run = len;
            } else if height > 1 {
                if stride != walk.row.wrapping_mul(height as isize) {
                    return None;
                }
                height *= len;
            } else if stride == walk.column.wrapping_mul(walk.run as isize) {
                walk.run *= len;
            } else {
                walk.row = stride;
                height = len;
            }
        }
        if height == 1 {
            walk.run = usize::MAX;
        }
        Some(walk)
    }

    /// The walk of `len` adjacent values, one for each index along `axis` of the call.
    #[inline(never)]
    pub(super) fn along_axis(
        shape: Option<&[usize]>,
        elements: usize,
        axis: isize,
        len: usize,
    ) -> Option<Self> {
        let shape = shape.unwrap_or(core::slice::from_ref(&elements));
        let axis = match axis {
            ..0 => shape.len().checked_add_signed(axis)?,
            _ => axis as usize,
        };
        let (&own, inner) = shape.get(axis..)?.split_first()?;
        let inner = product(inner);
        let (column, run, row) = match inner {
            _ if own != len => return None,
            1 if len == elements => (1, usize::MAX, 0),
            1 => (1, len, 0),
            _ if inner * len == elements => (0, inner, 1),
            _ => return None,
        };
        Some(Self {
            column,
            run,
            row,
            channel: 1,
        })
    }
}
