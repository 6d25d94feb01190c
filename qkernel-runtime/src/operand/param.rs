//! The values of a `Param<T>` operand.

use super::argument::Argument;
use super::checks::Form;
use super::granularity::Granularity;
use super::{Parameter, Values, sealed};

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

    /// One value for each line along `axis`.
    pub const fn per_line(values: V, axis: isize) -> Self {
        Self::new(values, Granularity::PerLine { axis })
    }

    /// One value for each tile of `rows` by `columns` elements of the last two axes.
    pub const fn per_tile(values: V, rows: usize, columns: usize) -> Self {
        Self::new(values, Granularity::PerTile { rows, columns })
    }
}

impl<V> sealed::Sealed for Param<V> {}

impl<V: Values> Parameter for Param<V> {
    type Element = V::Element;

    const __FORM: Form = Form::Scalar.with_param(<V as Values>::__FORM);

    #[inline(always)]
    fn __argument(&self) -> Argument<'_> {
        Argument::param(self.values.__raw(), self.granularity)
    }
}
