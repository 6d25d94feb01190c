//! From the extremes of each group to its scale and zero point.

use alloc::format;
use alloc::string::{String, ToString};

use super::Calibration;
use crate::kernel::code::Code;
use crate::operand::Values;
use crate::operand::argument::Argument;
use crate::ops::forms::DTypes;
use crate::ops::parts::unsigned;
use crate::schedule::{self, Stages, widening};
use crate::tensor::Raw;
use crate::{Clamp, DType, Error, Granularity, Isa, Options, bf16, f16, qkernel};

#[qkernel(crate = crate, output = [f32, f16, bf16])]
pub(super) fn scale(
    lo: f32,
    hi: f32,
    symmetric: Param<bool>,
    steps: Param<f32>,
    least: Param<f32>,
) -> Output {
    let width = if symmetric { hi.max(-lo) } else { hi - lo };
    if width == 0.0 {
        1.0
    } else {
        (width / steps).max(least)
    }
}

#[qkernel(crate = crate, output = [u8, i8, u16, i16, u4, i4, u2, i2])]
pub(super) fn zero_point(scale: f32, lo: f32, min: Param<f32>, max: Param<f32>) -> Output {
    let code = min - lo / scale;
    let code = if code.is_nan() { 0.0 } else { code };
    code.clamp(min, max)
}

/// The dtype whose loop writes zero points of `target`. Those of a float are 0, which has no bit set.
pub(super) const fn zero_point_carrier(target: DType) -> DType {
    if target.is_float() {
        unsigned(target)
    } else {
        target
    }
}

#[derive(Clone, Copy)]
pub(super) struct Formula {
    symmetric: bool,
    /// What the width of the values is divided by.
    steps: f32,
    /// The least and the greatest zero point.
    zero_points: [f32; 2],
}

impl Formula {
    /// Checks that `method` suits the target and its range of codes.
    pub(super) fn new(
        method: Calibration,
        target: DType,
        clamp: Option<Clamp>,
    ) -> Result<Self, Error> {
        let invalid = |operand, value: String, expected: String| {
            Err(Error::InvalidValue {
                operand,
                value,
                expected,
            })
        };
        let symmetric = method == Calibration::Symmetric;
        let (least, greatest) = match (target.integer_range(), target.max_finite()) {
            _ if !DTypes::CODES.contains(target) => {
                return invalid("target", target.to_string(), DTypes::CODES.names());
            }
            (Some(range), _) => range,
            (_, Some(max)) if symmetric => (-max as i128, max as i128),
            _ => {
                return invalid(
                    "method",
                    format!("{method:?}"),
                    format!("Symmetric, as {target} has no zero point"),
                );
            }
        };
        let (min, max) = match clamp {
            Some(Clamp::Range { min, max }) => (min.max(least), max.min(greatest)),
            _ => (least, greatest),
        };
        if min >= max || symmetric && (min > 0 || max <= 0) {
            let codes = if symmetric {
                "0 and 1"
            } else {
                "at least two codes"
            };
            let expected = format!("a range that holds {codes} of {least}..={greatest}");
            return invalid("clamp", clamp.unwrap_or_default().to_string(), expected);
        }
        Ok(match symmetric {
            true => Self {
                symmetric,
                steps: max as f32,
                zero_points: [0.0; 2],
            },
            false => Self {
                symmetric,
                steps: (max - min) as f32,
                zero_points: [min as f32, max as f32],
            },
        })
    }

    /// `code` is [`scale`] for the output's dtype.
    pub(super) fn write_scales(
        &self,
        code: &'static Code,
        isa: Isa,
        [lo, hi, output]: [Raw; 3],
    ) -> Result<(), Error> {
        let least = match output.dtype {
            DType::F16 => f16::from_bits(1).to_f32(),
            DType::Bf16 => bf16::from_bits(1).to_f32(),
            _ => 0.0,
        };
        let [lo, hi, output] = [lo, hi, output].map(Argument::plain);
        let arguments = [
            lo,
            hi,
            param(&self.symmetric),
            param(&self.steps),
            param(&least),
            output,
        ];
        schedule::run(
            &Stages::only(code),
            &["scale"; 6],
            &Options::new().isa(isa),
            &arguments,
        )
    }

    /// `code` is [`zero_point`] for the carrier of the output's dtype. The scales have been written.
    pub(super) fn write_zero_points(
        &self,
        code: &'static Code,
        isa: Isa,
        [scale, lo, output]: [Raw; 3],
    ) -> Result<(), Error> {
        let stages = Stages {
            before: widening(scale.dtype),
            ..Stages::only(code)
        };
        let operands = [
            Raw {
                uninit: false,
                ..scale
            },
            lo,
            Raw {
                dtype: zero_point_carrier(output.dtype),
                ..output
            },
        ];
        let ([scale, lo, output], [min, max]) = (
            operands.map(Argument::plain),
            self.zero_points.each_ref().map(param),
        );
        schedule::run(
            &stages,
            &["zero_point"; 5],
            &Options::new().isa(isa),
            &[scale, lo, min, max, output],
        )
    }
}

fn param(value: &impl Values) -> Argument<'_> {
    Argument::param(value.__raw(), Granularity::PerTensor)
}
