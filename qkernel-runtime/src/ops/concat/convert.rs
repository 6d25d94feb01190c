//! The inputs of `concat` that are not just copied.

use core::ops::Range;

use super::check::Joint;
use super::params;
use crate::dtype::narrow::{i2, i4, u2, u4};
use crate::dtype::{DType, Element, ElementType};
use crate::error::Error;
use crate::operand::param::Param;
use crate::operand::parts::{Params, Source, Target, Typed, may_be};
use crate::operand::quantized::Quantized;
use crate::options::Options;
use crate::tensor::ViewMut;
use crate::{dispatch_with, qkernel};

/// How [`concat_with_rescale`](super::concat_with_rescale) converts a quantised input whose scale or
/// zero point is not the output's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rescale {
    /// As [`requantize`](crate::ops::requantize) does, and ONNX Runtime.
    #[default]
    Requantize,
    /// As LiteRT and Samsung ONE do: `round(q * k + bias) + zero_out`, with ties away from zero,
    /// where `k = scale_in * (1 / scale_out)` and `bias = -zero_in * k`. Each step is rounded to
    /// `f32`.
    LiteRt,
}

#[qkernel(crate = crate, input = [u8, i8], clamp = any_range)]
fn requantize(x: Quantized<Input>) -> Quantized<Input> {
    x
}

#[qkernel(
    crate = crate,
    input = [u8, i8],
    round = nearest_away,
    clamp = any_range,
    output_scale = scale_out,
)]
fn litert(q: Input, scale_in: Param<f32>, zero_in: Param<Input>) -> Quantized<Input> {
    let k = scale_in * (1.0 / scale_out);
    let bias = (-zero_in) as f32 * k;
    q * k + bias
}

#[qkernel(
    crate = crate,
    input = [u8, i8, u16, i16, u32, i32, u64, i64, u4, i4, u2, i2],
    clamp = any_range,
)]
fn restrict(x: Input) -> Input {
    x
}

/// Returns `$call` with `$T` as the listed type that has `$dtype`. Only those that `$E` may be are
/// compiled.
macro_rules! return_for_dtype {
    ($E:ty, $dtype:expr, [$($listed:ty),*], |$T:ident| $call:expr) => {$({
        type $T = $listed;
        if const { may_be::<$E>($T::DTYPE) } && $dtype == $T::DTYPE {
            return $call;
        }
    })*};
}

/// The part of the output that one input fills.
pub(super) struct Slot<'a> {
    pub(super) options: &'a Options<'a>,
    pub(super) joint: Joint,
    /// Along the joint's axis.
    pub(super) range: Range<usize>,
}

impl Slot<'_> {
    fn codes<'t, T: Element>(&self, target: &'t mut Target) -> Result<ViewMut<'t, T>, Error> {
        let whole = target.view_mut()?;
        whole
            .slice(self.joint.axis as isize, self.range.clone())?
            .downcast()
    }

    /// Writes an integer input, clamped to the options' range.
    pub(super) fn restrict<E: ElementType>(
        &self,
        source: &Source,
        target: &mut Target,
    ) -> Result<(), Error> {
        return_for_dtype!(
            E,
            target.dtype(),
            [u8, i8, u16, i16, u32, i32, u64, i64, u4, i4, u2, i2],
            |T| self.restrict_as::<T>(source, target)
        );
        unreachable!("only integers are restricted")
    }

    fn restrict_as<T: Element>(&self, source: &Source, target: &mut Target) -> Result<(), Error> {
        let x = source.downcast::<T>()?;
        let output = self.codes::<T>(target)?;
        dispatch_with!("concat", [restrict_kernel()], self.options, x, output)
    }

    /// Writes a quantised input, unless it has the output's params. Returns whether it did.
    pub(super) fn rescale<E: ElementType>(
        &self,
        how: Rescale,
        source: &Source,
        own: &Params,
        target: &mut Target,
    ) -> Result<bool, Error> {
        let Some(whole) = target.params else {
            return Ok(false);
        };
        params::with_part(&whole, self.joint, &self.range, |part| {
            if params::are_equal(source, own, part, self.joint)? {
                return Ok(false);
            }
            return_for_dtype!(E, target.dtype(), [u8, i8], |T| {
                self.rescale_as::<T>(how, source, own, part, target)
                    .map(|()| true)
            });
            unreachable!("only bytes are quantised")
        })
    }

    fn rescale_as<T: Element>(
        &self,
        how: Rescale,
        source: &Source,
        own: &Params,
        part: &Params,
        target: &mut Target,
    ) -> Result<(), Error> {
        let slot = &mut self.codes::<T>(target)?;
        let output = Quantized::new(slot, part.scale.downcast::<f32>()?, zero_point::<T>(part)?);
        let output = output.with_granularity(part.granularity);

        let codes = source.downcast::<T>()?;
        let scale = own.scale.downcast::<f32>()?;
        let zero = zero_point::<T>(own)?;
        // Each formula has its own rounding.
        let options = &Options {
            round: None,
            ..*self.options
        };
        match how {
            Rescale::Requantize => {
                let x = Quantized::new(codes, scale, zero).with_granularity(own.granularity);
                dispatch_with!("concat", [requantize_kernel()], options, x, output)
            }
            Rescale::LiteRt => {
                let scale = Param::new(scale, own.granularity);
                let zero = Param::new(zero, own.granularity);
                dispatch_with!(
                    "concat",
                    [litert_kernel()],
                    options,
                    codes,
                    Param(scale),
                    Param(zero),
                    output
                )
            }
        }
    }
}

/// A missing zero point is 0.
fn zero_point<'a, T: Element>(params: &Params<'a>) -> Result<Typed<'a, T>, Error> {
    let zero = match T::DTYPE {
        DType::I8 => Source::of_values(&0_i8),
        _ => Source::of_values(&0_u8),
    };
    params.zero_point.unwrap_or(zero).downcast()
}
