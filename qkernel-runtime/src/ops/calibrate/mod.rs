//! `calibrate`. The elements that share a param make a group.
//!
//! A `job` sorts them into tiles of `groups`, has `scan` feed each tile to the vector loops in `extremes`, and applies
//! the `formula` to what they find.

mod extremes;
mod fit;
mod formula;
mod groups;
mod job;
mod scan;

use self::fit::{Fit, zero_point_carrier};
use self::formula::{__qkernel_keep_finite, __qkernel_scale, __qkernel_zero_point};
use self::job::Job;
pub(super) use self::scan::__qkernel_to_f32;
use self::scan::Scanner;
use super::forms::{Accepts, DTypes, Op};
use crate::kernel::call::Selection;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::operand::{Values, ValuesMut};
use crate::tensor::Raw;
use crate::{Clamp, DType, ElementType, Error, Granularity, Options, View, ViewMut};

/// How [`calibrate`] fits the values that share a scale to the codes `qmin..=qmax`.
///
/// The arithmetic is in `f32`, and NaN is ignored. Values that are all 0, or none at all, get a
/// scale of 1. [`calibrate`] lists the few cases in which a scale is corrected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Calibration {
    /// With `lo = min(0, xs)` and `hi = max(0, xs)`, the scale is `(hi - lo) / (qmax - qmin)`. The zero point is
    /// `qmin - lo / scale`, rounded to nearest even and kept within the codes. For integer codes only.
    MinMax,
    /// The scale is `max(abs(xs)) / qmax`, and the zero point 0. With unsigned codes it cannot
    /// hold a negative value.
    Symmetric,
    /// The zero point is the middle code, `ceil((qmin + qmax) / 2)`, and the scale is
    /// `max(abs(xs)) / (qmax - zero_point)`. For three or more integer codes.
    Centered,
}

const OP: Op = Op {
    name: "calibrate",
    names: &["x", "scale"],
    forms: &[&[
        Accepts::plain(DTypes::FLOATS),
        Accepts::plain(DTypes::REALS),
    ]],
};

/// Finds the scales and zero points with which [`quantize_linear`](super::quantize_linear) fits `x` to `target`.
///
/// `x` is `f16`, `bf16`, `f32` or `f64`. The target is a 2- to 16-bit integer, fp8 or `f4e2m1`, and is the dtype of the
/// zero point. Both outputs have the shape that `granularity` gives params; a single value may have any rank.
///
/// The scale is `f32`, `f16` or `bf16`. It is a `width` over a number of `steps`, as [`Calibration`]
/// says, rounded to that dtype, and the zero point is computed from the scale as stored. So that
/// finite data is never destroyed, these cases are corrected:
///
/// | Where | The scale is |
/// |---|---|
/// | `hi - lo` overflows | `(hi / 2 - lo / 2) / steps * 2` |
/// | as stored it is 0, or `width / scale` exceeds `steps` by more than the gap between the two greatest codes | the next greater value of its dtype |
/// | it overflows its dtype | that dtype's greatest; the zero point comes from the scale before it is stored |
/// | an input would dequantise to infinity in `f32` | a nearby one under which none does |
///
/// <div class="warning">
///
/// Two traps remain.
///
/// - An infinite input, or an `f64` beyond the range of `f32`, gives an infinite scale. Its whole
///   group then dequantises to NaN or infinity.
/// - [`quantize_linear`](super::quantize_linear) works in the scale's dtype. With an `f16` scale of
///   1024, 70000 first becomes infinity, and its `i8` code is 127, not 68. Name `f32` in
///   [`quantize_linear_with_precision`](super::quantize_linear_with_precision) to avoid that.
///
/// </div>
///
/// ```
/// use qkernel_runtime::ops::Calibration;
/// use qkernel_runtime::prelude::*;
///
/// let x = View::new(&[-51.0_f32, 204.0, 0.0, 510.0], &[2, 2])?;
/// let (mut scales, mut zero_points) = ([0.0_f32; 2], [0_u8; 2]);
/// let rows = Granularity::PerAxis { axis: 0 };
/// ops::calibrate(x, Calibration::MinMax, rows, DType::U8, &mut scales, &mut zero_points)?;
/// assert_eq!((scales, zero_points), ([1.0, 2.0], [51, 0]));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the dtypes, shapes or granularity do not fit, or the method does not suit the target. Nothing is written then.
#[inline]
pub fn calibrate<X: Values, S: ValuesMut, Z: ValuesMut>(
    x: X,
    method: Calibration,
    granularity: Granularity,
    target: DType,
    scale: S,
    zero_point: Z,
) -> Result<(), Error> {
    calibrate_with(
        const { &Options::new() },
        x,
        method,
        granularity,
        target,
        scale,
        zero_point,
    )
}

/// [`calibrate`] with [`Options`]. A [`Clamp::Range`] there, cut to the target, takes the place of its full range.
///
/// # Errors
/// As for the plain form, if the range is too narrow, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn calibrate_with<X: Values, S: ValuesMut, Z: ValuesMut>(
    options: &Options<'_>,
    x: X,
    method: Calibration,
    granularity: Granularity,
    target: DType,
    mut scale: S,
    mut zero_point: Z,
) -> Result<(), Error> {
    let op = const { &Calibrate::new(dtypes::<X, S>(), Some(Z::Element::STATIC_DTYPE)) };
    op.run(
        options,
        x.__raw(),
        (method, granularity, target),
        scale.__raw_mut()?,
        Some(zero_point.__raw_mut()?),
    )
}

/// [`calibrate`] by [`Calibration::Symmetric`], for callers that keep no zero point.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let mut scales = [0.0_f32; 2];
/// let pairs = Granularity::PerBlock { axis: 0, size: 2 };
/// ops::calibrate_symmetric(&[3.5_f32, -1.0, 2.0, -14.0], pairs, DType::I4, &mut scales)?;
/// assert_eq!(scales, [0.5, 2.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As for [`calibrate`].
#[inline]
pub fn calibrate_symmetric<X: Values, S: ValuesMut>(
    x: X,
    granularity: Granularity,
    target: DType,
    scale: S,
) -> Result<(), Error> {
    calibrate_symmetric_with(const { &Options::new() }, x, granularity, target, scale)
}

/// [`calibrate_symmetric`] with [`Options`].
///
/// # Errors
/// As for [`calibrate_with`].
#[inline]
pub fn calibrate_symmetric_with<X: Values, S: ValuesMut>(
    options: &Options<'_>,
    x: X,
    granularity: Granularity,
    target: DType,
    mut scale: S,
) -> Result<(), Error> {
    let op = const { &Calibrate::new(dtypes::<X, S>(), None) };
    op.run(
        options,
        x.__raw(),
        (Calibration::Symmetric, granularity, target),
        scale.__raw_mut()?,
        None,
    )
}

const fn dtypes<X: Values, S: ValuesMut>() -> [Option<DType>; 2] {
    [X::Element::STATIC_DTYPE, S::Element::STATIC_DTYPE]
}

/// The code that one call can reach.
struct Calibrate {
    load: Selection,
    scale: Selection,
    keep_finite: Selection,
    zero_point: Selection,
}

impl Calibrate {
    /// `zero_point` is `None` if the call has none.
    #[inline] // Otherwise this crate would compile it, and with it every loop that it names.
    const fn new([x, scale]: [Option<DType>; 2], zero_point: Option<Option<DType>>) -> Self {
        OP.require(&[
            Known {
                element: x,
                scale: None,
            },
            Known {
                element: scale,
                scale: None,
            },
        ]);
        let carrier = if let Some(Some(target)) = zero_point {
            Some(zero_point_carrier(target))
        } else {
            None
        };
        Self {
            load: Selection::by_variables::<__qkernel_to_f32>(&[x]),
            scale: Selection::by_variables::<__qkernel_scale>(&[scale]),
            keep_finite: Selection::by_variables::<__qkernel_keep_finite>(&[scale]),
            zero_point: Selection::by_variables::<__qkernel_zero_point>(&[carrier])
                .only_if(zero_point.is_some()),
        }
    }

    fn run(
        &self,
        options: &Options,
        x: Raw,
        (method, granularity, target): (Calibration, Granularity, DType),
        scale: Raw,
        zero_point: Option<Raw>,
    ) -> Result<(), Error> {
        OP.check(&[Argument::plain(x), Argument::plain(scale)])?;
        let fit = Fit::new(method, target, options.clamp)?;
        let options = &Options {
            clamp: options
                .clamp
                .filter(|clamp| !matches!(clamp, Clamp::Range { .. })),
            ..*options
        };
        let (load, isa) = (
            OP.code(&self.load, &[x.dtype], options)?,
            options.widest_isa()?,
        );

        let shape = granularity
            .resolve("x", x.shape().len())?
            .param_shape(x.shape());
        check_shape("scale", &scale, &shape)?;
        if let Some(zero_point) = &zero_point {
            if zero_point.dtype != target {
                return Err(Error::ZeroPointDType {
                    operand: "x",
                    dtype: zero_point.dtype,
                    expected: target,
                });
            }
            check_shape("zero_point", zero_point, &shape)?;
        }
        if scale.len == 0 {
            return Ok(());
        }
        // SAFETY: an input is initialised and borrowed, and the outputs are borrowed exclusively.
        let (x, scale, zero_point) = unsafe {
            (
                View::from_raw(x),
                ViewMut::from_raw(scale),
                zero_point.map(|raw| ViewMut::from_raw(raw)),
            )
        };
        let (scale_code, zero_point) = (
            OP.code(&self.scale, &[scale.dtype()], options)?,
            match zero_point {
                Some(view) => Some((
                    view,
                    OP.code(&self.zero_point, &[zero_point_carrier(target)], options)?,
                )),
                None => None,
            },
        );
        let layout =
            crate::ops::shim::along_axis(granularity, "x", x.rank())?.filter(|_| scale.len() > 1);
        let scanner = Scanner {
            x,
            load,
            isa,
            threads: options.threads,
        };
        Job {
            scanner,
            fit,
            keep_finite: OP.code(&self.keep_finite, &[scale.dtype()], options)?,
            granularity,
            layout,
            scale: (scale, scale_code),
            zero_point,
        }
        .run()
    }
}

fn check_shape(operand: &'static str, output: &Raw, expected: &[usize]) -> Result<(), Error> {
    if output.shape() == expected || output.len == 1 && expected.iter().all(|&len| len == 1) {
        return Ok(());
    }
    Err(Error::OutputShape {
        operand,
        shape: output.shape().into(),
        expected: expected.into(),
    })
}
