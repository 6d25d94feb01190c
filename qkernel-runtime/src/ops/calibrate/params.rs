//! The checked outputs of a calibration, and the calls that fill them.

use alloc::format;
use alloc::vec::Vec;

use super::fit::{Calibration, Fit};
use super::formula::{ALWAYS_FINITE, specs};
use crate::dtype::{DType, ElementType, Value, bf16};
use crate::error::Error;
use crate::operand::granularity::Granularity;
use crate::operand::param::Param;
use crate::operand::parts::may_be;
use crate::ops::{copy, reduce};
use crate::options::Options;
use crate::tensor::{View, ViewMut};

const SCALES: &[DType] = &[DType::F32, DType::F16, DType::Bf16];

/// What a call asks for, besides its operands.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) op: &'static str,
    /// The dtypes that the op takes for `x`.
    pub(super) inputs: &'static [DType],
    pub(super) options: &'a Options<'a>,
    pub(super) method: Calibration,
    pub(super) granularity: Granularity,
    pub(super) target: DType,
}

/// Outputs of the shape of the params, which may also be read.
pub(super) struct Params<'a, 'm, S: ElementType> {
    /// With the granularity as the group, and no policies.
    pub(super) options: Options<'a>,
    pub(super) fit: Fit,
    pub(super) granularity: Granularity,
    pub(super) scale: &'a mut ViewMut<'m, S>,
    pub(super) zero_point: Option<&'a mut ViewMut<'m>>,
}

impl Request<'_> {
    fn check_dtypes(&self, x: DType, scale: DType) -> Result<(), Error> {
        if self.inputs.contains(&x) && SCALES.contains(&scale) {
            return Ok(());
        }
        let names = |dtypes: &[DType]| {
            let each: Vec<_> = dtypes.iter().map(|dtype| dtype.name()).collect();
            each.join(" | ")
        };
        Err(Error::UndeclaredCombination {
            kernel: self.op,
            given: format!("x: {x}, scale: {scale}"),
            declared: [format!("({}) -> {}", names(self.inputs), names(SCALES))].into(),
        })
    }
}

impl<'a, 'm, S: ElementType> Params<'a, 'm, S> {
    /// Makes every check here, since filling the outputs takes several calls.
    #[inline]
    pub(super) fn new(
        request: &Request<'a>,
        x: &View<impl ElementType>,
        scale: &'a mut ViewMut<'m, S>,
        mut zero_point: Option<&'a mut ViewMut<'m>>,
    ) -> Result<Self, Error> {
        let Request {
            options,
            granularity,
            target,
            ..
        } = *request;
        request.check_dtypes(x.dtype(), scale.dtype())?;
        let fit = Fit::new(request.method, target, options.clamp)?;
        options.widest_isa()?;

        let shape = granularity.resolve("x", x.rank())?.param_shape(x.shape());
        conform("scale", scale, &shape)?;
        if let Some(zero_point) = &mut zero_point {
            if zero_point.dtype() != target {
                return Err(Error::ZeroPointDType {
                    operand: "x",
                    dtype: zero_point.dtype(),
                    expected: target,
                });
            }
            conform("zero_point", zero_point, &shape)?;
            zero_point.make_readable();
        }
        scale.make_readable();
        Ok(Self {
            options: options.without_policies().group(granularity),
            fit,
            granularity,
            scale,
            zero_point,
        })
    }

    /// Fills the outputs by any method.
    pub(super) fn calibrate<X: ElementType>(&mut self, x: &View<X>) -> Result<(), Error> {
        let Fit {
            fixed_zero,
            first,
            last,
            ..
        } = self.fit;
        let (None, Some(zero_point)) = (fixed_zero, &mut self.zero_point) else {
            self.fill_zero_point()?;
            return self.calibrate_symmetric(x);
        };
        let scale = &mut *self.scale;
        let zero_point = &mut as_unsigned(zero_point)?;
        crate::dispatch_with!(
            "calibrate",
            [specs::min_max_kernel()],
            &self.options,
            x,
            Param(first),
            Param(last),
            (scale, zero_point)
        )?;
        self.keep_finite(x)?;
        Ok(())
    }

    /// Fills the scales, by a method whose zero point is fixed.
    pub(super) fn calibrate_symmetric<X: ElementType>(&mut self, x: &View<X>) -> Result<(), Error> {
        let Fit { steps, gap, .. } = self.fit;
        let scale = &mut *self.scale;
        crate::dispatch_with!(
            "calibrate",
            [specs::symmetric_kernel()],
            &self.options,
            x,
            Param(steps),
            Param(gap),
            scale
        )?;
        self.keep_finite(x)?;
        Ok(())
    }

    /// Writes the zero point, if the method fixes it.
    #[inline]
    pub(super) fn fill_zero_point(&mut self) -> Result<(), Error> {
        let (Some(zero), Some(output)) = (self.fit.fixed_zero, &mut self.zero_point) else {
            return Ok(());
        };
        let wide = (zero as u16).to_ne_bytes();
        let narrow = [zero as u8];
        let bytes: &[u8] = if output.dtype().bits() > 8 {
            &wide
        } else {
            &narrow
        };
        let zero = &View::from_bytes_dyn(output.dtype(), bytes, &[])?;
        copy::copy_with(&self.options, zero, &mut **output)
    }

    /// Calibrates again, with care, if the scales say that a value could dequantise to infinity.
    /// Returns whether it did.
    #[inline]
    pub(super) fn keep_finite(&mut self, x: &View<impl ElementType>) -> Result<bool, Error> {
        let may_overflow = x.dtype() != DType::F16 && self.greatest_scale()? > ALWAYS_FINITE;
        if may_overflow {
            self.calibrate_with_care(x.into_dyn())?;
        }
        Ok(may_overflow)
    }

    #[cold]
    fn calibrate_with_care(&mut self, x: View) -> Result<(), Error> {
        let Fit {
            fixed_zero,
            steps,
            gap,
            first,
            last,
        } = self.fit;
        let options = &self.options;
        let mut scale = self.scale.reborrow().into_dyn();
        let is_symmetric = fixed_zero.is_some();
        specs::finite_scale_with(
            options,
            x,
            is_symmetric,
            steps,
            gap,
            first,
            last,
            &mut scale,
        )?;
        if let (None, Some(zero_point)) = (fixed_zero, &mut self.zero_point) {
            let scale = Param::new(scale.view()?, self.granularity);
            specs::zero_point_with(options, x, scale, first, last, as_unsigned(zero_point)?)?;
        }
        Ok(())
    }

    /// The greatest of the scales, or 0 if none of them can be huge.
    fn greatest_scale(&self) -> Result<f32, Error> {
        if let Some(Value::F32(only)) = self.scale.raw().only_value() {
            return Ok(only);
        }
        let scales = self.scale.view()?;
        let options = &self.options.group(Granularity::PerTensor);
        match scales.dtype() {
            _ if scales.is_empty() => Ok(0.0),
            DType::F32 if const { may_be::<S>(DType::F32) } => {
                let mut greatest = 0.0_f32;
                reduce::reduce_max_with(options, scales.downcast::<f32>()?, &mut greatest)?;
                Ok(greatest)
            }
            DType::Bf16 if const { may_be::<S>(DType::Bf16) } => {
                let mut greatest = bf16::ZERO;
                reduce::reduce_max_with(options, scales.downcast::<bf16>()?, &mut greatest)?;
                Ok(greatest.into())
            }
            _ => Ok(0.0),
        }
    }
}

/// Gives an output `shape`, if it has that but for axes of length 1, or is flat and as long.
#[inline]
pub(super) fn conform(
    operand: &'static str,
    output: &mut ViewMut<impl ElementType>,
    shape: &[usize],
) -> Result<(), Error> {
    // Comparing the slices would be a call.
    if output.shape().iter().eq(shape) {
        return Ok(());
    }
    let is_long = |len: &&usize| **len != 1;
    let has_same_axes = output
        .shape()
        .iter()
        .filter(is_long)
        .eq(shape.iter().filter(is_long));
    if has_same_axes || output.shape() == [shape.iter().product::<usize>()] {
        return output.reshape_in_place(shape);
    }
    Err(Error::OutputShape {
        operand,
        shape: output.shape().into(),
        expected: shape.into(),
    })
}

fn as_unsigned<'a>(codes: &'a mut ViewMut) -> Result<ViewMut<'a>, Error> {
    let unsigned = match codes.dtype().bits() {
        2 => DType::U2,
        4 => DType::U4,
        8 => DType::U8,
        _ => DType::U16,
    };
    codes.reborrow().reinterpret_dyn(unsigned)
}
