//! Which elements share a param, or make a group.

use alloc::vec::Vec;

use arrayvec::ArrayVec;

use crate::error::Error;
use crate::tensor::MAX_RANK;

/// Which elements of a tensor share a param's value, or make up a group that a kernel reduces.
///
/// An axis may be negative, to count from the last. A param of one element is per tensor whatever
/// this says. The first three layouts are ONNX's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Granularity {
    /// One value for all.
    #[default]
    PerTensor,
    /// One value for each index along `axis`: a vector as long as that axis.
    PerAxis {
        /// The axis along which the value changes.
        axis: isize,
    },
    /// One value for each run of `size` elements along `axis`: the tensor's shape, with
    /// `ceil(len / size)` there.
    PerBlock {
        /// The axis that is cut into blocks.
        axis: isize,
        /// The length of a block, at least 1. The last block may be shorter.
        size: usize,
    },
    /// One value for each line along `axis`: the tensor's shape, with 1 there.
    PerLine {
        /// The axis along which the value stays the same.
        axis: isize,
    },
    /// One value for each tile of the last two axes: the tensor's shape, with `ceil(len / size)` on
    /// those two. Tiles at the edges may be smaller.
    PerTile {
        /// A tile's length along the last axis but one, at least 1.
        rows: usize,
        /// A tile's length along the last axis, at least 1.
        columns: usize,
    },
}

/// The span of a group that takes in all of an axis, even an empty one.
pub(crate) const WHOLE: usize = usize::MAX;

/// A granularity for a given rank. Axes count from the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grouping {
    Tensor,
    Axis(usize),
    Line(usize),
    /// Each axis that is cut, with the size of its blocks. A single axis is given twice.
    Blocks([(usize, usize); 2]),
}

impl Granularity {
    /// The shape of the params of a tensor of `shape`, such as [`calibrate`](crate::ops::calibrate)
    /// writes. It is also that of a `Reduced` result.
    ///
    /// ```
    /// use qkernel_runtime::Granularity::{PerBlock, PerLine, PerTile};
    ///
    /// assert_eq!(PerBlock { axis: -1, size: 32 }.param_shape(&[4, 100])?, [4, 4]);
    /// assert_eq!(PerLine { axis: 0 }.param_shape(&[4, 100])?, [1, 100]);
    /// assert_eq!(PerTile { rows: 3, columns: 64 }.param_shape(&[4, 100])?, [2, 2]);
    /// # Ok::<(), qkernel_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an axis is out of range, a size is 0, or the shape has too many dimensions.
    pub fn param_shape(self, shape: &[usize]) -> Result<Vec<usize>, Error> {
        if shape.len() > MAX_RANK {
            return Err(Error::RankTooHigh {
                rank: shape.len(),
                max: MAX_RANK,
            });
        }
        let grouping = self.resolve("granularity", shape.len())?;
        Ok(grouping.param_shape(shape).to_vec())
    }

    #[inline]
    pub(crate) fn resolve(self, operand: &'static str, rank: usize) -> Result<Grouping, Error> {
        let from_first = |axis: isize| resolve_axis(operand, axis, rank);
        let block = |axis: isize, size: usize| match size {
            0 => Err(Error::ZeroBlockSize { operand }),
            // No axis is this long, so the blocks are the same.
            _ => Ok((from_first(axis)?, size.min(WHOLE - 1))),
        };
        Ok(match self {
            Self::PerTensor => Grouping::Tensor,
            Self::PerAxis { axis } => Grouping::Axis(from_first(axis)?),
            Self::PerLine { axis } => Grouping::Line(from_first(axis)?),
            Self::PerBlock { axis, size } => Grouping::Blocks([block(axis, size)?; 2]),
            Self::PerTile { rows, columns } => {
                Grouping::Blocks([block(-2, rows)?, block(-1, columns)?])
            }
        })
    }

    /// Checks that several values of shape `own` are laid out in this way against a tensor's shape.
    #[inline]
    pub(crate) fn check(
        self,
        operand: &'static str,
        part: &'static str,
        own: &[usize],
        against: &[usize],
    ) -> Result<Grouping, Error> {
        let grouping = self.resolve(operand, against.len())?;
        if grouping == Grouping::Tensor {
            let shape = own.into();
            return Err(Error::MissingAxis {
                operand,
                part,
                shape,
            });
        }
        let expected = grouping.param_shape(against);
        if own.iter().eq(&expected) {
            return Ok(grouping);
        }
        Err(Error::ParamShape {
            operand,
            part,
            shape: own.into(),
            expected: expected.to_vec(),
        })
    }
}

/// An operand's axis, counted from the first.
#[inline]
pub(crate) fn resolve_axis(
    operand: &'static str,
    axis: isize,
    rank: usize,
) -> Result<usize, Error> {
    let counted = match axis {
        ..0 => rank.checked_add_signed(axis),
        _ => Some(axis as usize),
    };
    match counted {
        Some(counted) if counted < rank => Ok(counted),
        _ => Err(Error::OperandAxis {
            operand,
            axis,
            rank,
        }),
    }
}

impl Grouping {
    /// How many indices along `axis` a group takes in, or [`WHOLE`].
    #[inline]
    pub(crate) fn span(self, axis: usize) -> usize {
        match self {
            Self::Tensor => WHOLE,
            Self::Axis(own) if own != axis => WHOLE,
            Self::Line(own) if own == axis => WHOLE,
            Self::Blocks([(own, size), _] | [_, (own, size)]) if own == axis => size,
            _ => 1,
        }
    }

    /// The shape of the params of a tensor of `shape`.
    #[inline(always)]
    pub(crate) fn param_shape(self, shape: &[usize]) -> ArrayVec<usize, MAX_RANK> {
        let groups_along = |axis: usize| match self.span(axis) {
            WHOLE => 1,
            1 => shape[axis],
            size => shape[axis].div_ceil(size),
        };
        let axes = match self {
            Self::Tensor => 0..0,
            Self::Axis(axis) => axis..axis + 1,
            _ => 0..shape.len(),
        };
        // Collecting would copy the whole array.
        let mut lens = ArrayVec::new();
        for axis in axes {
            lens.push(groups_along(axis));
        }
        lens
    }
}
