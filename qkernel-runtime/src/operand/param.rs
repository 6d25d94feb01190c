//! Params, and how they are laid out against a tensor.

use alloc::vec::Vec;

use arrayvec::ArrayVec;

use super::argument::Argument;
use super::{Parameter, Values, sealed};
use crate::{Error, MAX_RANK};

/// Which elements of a tensor share a param's value. The layouts are ONNX's.
///
/// An axis may be negative, to count from the last. A param of one element is per tensor whatever this says.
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
    /// One value for each run of `size` elements along `axis`: the tensor's shape, with `ceil(len / size)` there.
    PerBlock {
        /// The axis that is cut into blocks.
        axis: isize,
        /// The length of a block, at least 1. The last block may be shorter.
        size: usize,
    },
}

impl Granularity {
    /// The shape of the params of a tensor of `shape`, such as [`calibrate`](crate::ops::calibrate) writes.
    ///
    /// ```
    /// use qkernel_runtime::Granularity;
    ///
    /// assert_eq!(Granularity::PerBlock { axis: -1, size: 32 }.param_shape(&[4, 100])?, [4, 4]);
    /// # Ok::<(), qkernel_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the axis is out of range, the block size is 0, or the shape has too many dimensions.
    pub fn param_shape(self, shape: &[usize]) -> Result<Vec<usize>, Error> {
        if shape.len() > MAX_RANK {
            return Err(Error::RankTooHigh {
                rank: shape.len(),
                max: MAX_RANK,
            });
        }
        Ok(self.shape_for("granularity", shape)?.to_vec())
    }

    /// The axis, counted from the first of `rank`, and the block size. `None` is per tensor.
    pub(crate) fn resolve(
        self,
        operand: &'static str,
        rank: usize,
    ) -> Result<Option<(usize, Option<usize>)>, Error> {
        let (axis, block) = match self {
            Self::PerTensor => return Ok(None),
            Self::PerBlock { size: 0, .. } => return Err(Error::ZeroBlockSize { operand }),
            Self::PerBlock { axis, size } => (axis, Some(size)),
            Self::PerAxis { axis } => (axis, None),
        };
        let from_first = if axis < 0 {
            rank.checked_add_signed(axis)
        } else {
            Some(axis as usize)
        };
        let from_first = from_first
            .filter(|&axis| axis < rank)
            .ok_or(Error::OperandAxis {
                operand,
                axis,
                rank,
            })?;
        Ok(Some((from_first, block)))
    }

    /// The shape of the params of a tensor of `shape`.
    pub(crate) fn shape_for(
        self,
        operand: &'static str,
        shape: &[usize],
    ) -> Result<ArrayVec<usize, MAX_RANK>, Error> {
        Ok(match self.resolve(operand, shape.len())? {
            None => ArrayVec::new(),
            Some((axis, None)) => [shape[axis]].into_iter().collect(),
            Some((axis, Some(size))) => shape
                .iter()
                .enumerate()
                .map(|(own, &len)| if own == axis { len.div_ceil(size) } else { len })
                .collect(),
        })
    }
}

/// The values of a `Param<T>` operand that change along an axis of the output. A single value needs no wrapper.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// #[qkernel]
/// fn gain(x: u8, by: Param<f32>) -> u8 {
///     x * by
/// }
///
/// let rgb = View::new(&[100_u8; 6], &[2, 3])?;
/// let mut out = Tensor::<u8>::zeros(&[2, 3])?;
/// gain(rgb, Param::per_axis(&[0.5_f32, 1.0, 3.0], -1), &mut out)?;
/// assert_eq!(out.as_slice(), [50, 100, 255, 50, 100, 255]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Param<V> {
    values: V,
    granularity: Granularity,
}

impl<V: Values> Param<V> {
    /// Values laid out as `granularity` says.
    pub const fn new(values: V, granularity: Granularity) -> Self {
        Self {
            values,
            granularity,
        }
    }

    /// One value for each index along `axis`.
    pub const fn per_axis(values: V, axis: isize) -> Self {
        Self::new(values, Granularity::PerAxis { axis })
    }

    /// One value for each run of `size` elements along `axis`.
    pub const fn per_block(values: V, axis: isize, size: usize) -> Self {
        Self::new(values, Granularity::PerBlock { axis, size })
    }
}

impl<V> sealed::Sealed for Param<V> {}

impl<V: Values> Parameter for Param<V> {
    type Element = V::Element;

    #[inline(always)]
    fn __argument(&self) -> Argument<'_> {
        Argument::param(self.values.__raw(), self.granularity)
    }
}
