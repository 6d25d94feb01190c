//! An operand's strides as layers, rows and columns.

use crate::operand::granularity::Granularity;
use crate::plan::space::product;
use crate::tensor::Layout;

/// How one port moves over a call's elements in row-major order, in elements.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    pub(super) column: isize,
    /// For how many elements it moves by `column`, or `usize::MAX` if it does so all through.
    pub(super) run: usize,
    /// From one such run to the next.
    pub(super) row: isize,
    /// For how many elements it moves by those two, or `usize::MAX` if it does so all through.
    pub(super) plane: usize,
    /// From one such plane to the next.
    pub(super) layer: isize,
    pub(super) channel: isize,
    /// If not 0, a param moves on by one value after so many elements of a run, whose last block
    /// may be short.
    pub(super) block: usize,
}

/// How a call's groups lie among its elements in row-major order.
#[derive(Clone, Copy)]
pub(crate) struct GroupRows {
    /// The length of a row.
    pub(crate) len: usize,
    /// Whether each group is a column, and not a row.
    pub(crate) are_columns: bool,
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
            plane: usize::MAX,
            layer: 0,
            channel: 1,
            block: 0,
        }
    }

    #[inline(always)]
    const fn rows(column: isize, run: usize, row: isize) -> Self {
        Self {
            column,
            run,
            row,
            ..Self::STILL
        }
    }

    /// Adds layers, unless one plane holds all `elements`.
    #[inline(always)]
    fn layered(self, plane: usize, layer: isize, elements: usize) -> Self {
        if plane == elements {
            return self;
        }
        Self {
            plane,
            layer,
            ..self
        }
    }

    /// The walk of a tensor of `len` values, in arrays of `width` unless that is 0, over a call of
    /// `shape`, or else of one axis of `elements`. `None` if it does not fit, or has four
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
        let mut depth = 1;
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
            } else if depth > 1 {
                if stride != walk.layer.wrapping_mul(depth as isize) {
                    return None;
                }
                depth *= len;
            } else if height > 1 && stride == walk.row.wrapping_mul(height as isize) {
                height *= len;
            } else if height > 1 {
                walk.plane = walk.run * height;
                walk.layer = stride;
                depth = len;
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

    /// The walk of a param's adjacent values, of shape `own`, over a call of `shape`. `None` if they
    /// do not fit, or lie in ragged blocks along an axis that is neither the first nor the last.
    #[inline(never)]
    pub(super) fn of_param(
        shape: &[usize],
        elements: usize,
        granularity: Granularity,
        own: &[usize],
    ) -> Option<Self> {
        let (axis, size) = match granularity {
            Granularity::PerAxis { axis } => {
                let (&len, inner) = shape.get(from_first(axis, shape)?..)?.split_first()?;
                return matches!(own, &[only] if only == len)
                    .then(|| Self::along_axis(len, product(inner), elements));
            }
            Granularity::PerBlock { axis, size } => (from_first(axis, shape)?, Some(size)),
            Granularity::PerLine { axis } => (from_first(axis, shape)?, None),
            Granularity::PerTile { rows, columns } => {
                return Self::of_tiles(shape, [rows, columns], own);
            }
            _ => return None,
        };
        let (&len, inner) = shape.get(axis..)?.split_first()?;
        let size = size.map_or(len, |size| size.min(len));
        let fits = |dim: usize| own[dim].checked_mul(if dim == axis { size } else { 1 });
        if own.len() != shape.len() || (0..own.len()).any(|dim| fits(dim) != Some(shape[dim])) {
            return Self::of_ragged_blocks(shape, elements, axis, size, own);
        }
        Some(match product(inner) {
            _ if size == 1 => Self::line(1),
            1 => Self::rows(0, size, 1),
            inner => Self::rows(1, inner, 0).layered(inner * size, inner as isize, elements),
        })
    }

    #[inline(never)]
    fn of_ragged_blocks(
        shape: &[usize],
        elements: usize,
        axis: usize,
        size: usize,
        own: &[usize],
    ) -> Option<Self> {
        let len = shape[axis];
        let blocks = (2..len).contains(&size).then(|| len.div_ceil(size))?;
        let fits = |dim: usize| own[dim] == if dim == axis { blocks } else { shape[dim] };
        if own.len() != shape.len() || !(0..own.len()).all(fits) {
            return None;
        }
        match product(&shape[axis + 1..]) {
            1 => Some(Self {
                block: size,
                ..Self::rows(0, len, blocks as isize)
            }),
            // Only the last of all layers may be short.
            inner if inner * len == elements => {
                Some(Self::rows(1, inner, 0).layered(inner * size, inner as isize, elements))
            }
            _ => None,
        }
    }

    /// Each row of a matrix's tiles is a layer.
    #[inline(never)]
    fn of_tiles(shape: &[usize], [rows, columns]: [usize; 2], own: &[usize]) -> Option<Self> {
        let &[height, width] = shape else {
            return None;
        };
        let rows = rows.min(height);
        if rows < 2 || !(2..width).contains(&columns) {
            return None;
        }
        let across = width.div_ceil(columns);
        let walk = Self {
            block: columns,
            ..Self::rows(0, width, 0)
        };
        let fits = *own == [height.div_ceil(rows), across];
        fits.then(|| walk.layered(rows * width, across as isize, height * width))
    }

    /// A value for each of `len` indices, each of which lasts for `inner` elements.
    #[inline(always)]
    fn along_axis(len: usize, inner: usize, elements: usize) -> Self {
        match inner {
            1 if len == elements => Self::line(1),
            1 => Self::rows(1, len, 0),
            _ => Self::rows(0, inner, 1).layered(inner * len, 0, elements),
        }
    }

    /// The walk of a result with `channels` values for each run of `len` elements of `shape`. It is
    /// known to have that many in all. `None` if its axes are not the groups', or have gaps between them.
    #[inline(never)]
    pub(super) fn of_reduced(
        shape: &[usize],
        len: usize,
        layout: &Layout,
        channels: usize,
    ) -> Option<Self> {
        if let &[stride] = layout.strides() {
            let row = stride.wrapping_mul(channels as isize);
            return Some(Self::for_groups(len, row, stride));
        }
        let axes = layout.shape().iter().zip(layout.strides());
        let mut axes = axes.rev().filter(|&(&own, _)| own != 1);
        let mut walk = Self::for_groups(len, 0, 1);
        if channels > 1 {
            walk.channel = *axes.next().filter(|&(&own, _)| own == channels)?.1;
        }
        let mut inner = 1;
        let mut groups = 1;
        for &outer in shape.iter().rev() {
            inner *= outer;
            if inner <= groups * len {
                continue;
            }
            let (&own, &stride) = axes.next()?;
            if groups == 1 {
                walk.row = stride;
            }
            if stride != walk.row.wrapping_mul(groups as isize) || own * groups * len != inner {
                return None;
            }
            groups *= own;
        }
        Some(walk)
    }

    /// The walk of a result with a value for each of `len` columns, if it has only that one axis.
    #[inline(never)]
    pub(super) fn for_columns(len: usize, layout: Option<&Layout>) -> Option<Self> {
        let column = match layout.map(Layout::strides) {
            None => 1,
            Some(&[stride]) => stride,
            Some(_) => return None,
        };
        Some(Self::rows(column, len, 0))
    }

    /// Values that are `row` apart, each of which lasts for a group of `len`.
    #[inline(always)]
    pub(super) fn for_groups(len: usize, row: isize, channel: isize) -> Self {
        Self {
            channel,
            ..Self::rows(0, len, row)
        }
    }
}

/// The length of a row, if each group is one, or each is a column of such rows.
#[inline(always)]
pub(super) fn group_rows(
    shape: &[usize],
    elements: usize,
    group: Granularity,
) -> Option<GroupRows> {
    let is_last = |axis: isize| axis == -1 || axis == shape.len() as isize - 1;
    let len = match group {
        Granularity::PerTensor => elements,
        Granularity::PerAxis { axis: 0 } => product(shape.get(1..)?),
        Granularity::PerLine { axis } if is_last(axis) => *shape.last()?,
        Granularity::PerBlock {
            axis,
            size: size @ 1..,
        } if is_last(axis) => {
            let last = *shape.last()?;
            // A 32-bit division is much the quicker on some CPUs.
            (size >= last || (last as u32).is_multiple_of(size as u32)).then_some(size.min(last))?
        }
        _ => return columns(shape, group),
    };
    Some(GroupRows {
        len,
        are_columns: false,
    })
}

#[inline(never)]
fn columns(shape: &[usize], group: Granularity) -> Option<GroupRows> {
    let len = match group {
        Granularity::PerLine { axis } if from_first(axis, shape)? == 0 => product(shape.get(1..)?),
        Granularity::PerAxis { axis } if from_first(axis, shape)? + 1 == shape.len() => {
            *shape.last()?
        }
        _ => return None,
    };
    Some(GroupRows {
        len,
        are_columns: true,
    })
}

#[inline(always)]
fn from_first(axis: isize, shape: &[usize]) -> Option<usize> {
    match axis {
        ..0 => shape.len().checked_add_signed(axis),
        _ => Some(axis as usize),
    }
}
