//! The constants that a method and the dtypes give the formula, and the calls that apply it.

use alloc::format;
use alloc::string::{String, ToString};

use super::Calibration;
use crate::abi::routine::Routine as Code;
use crate::dtype::minifloat::{decode, encode};
use crate::dtype::{DType, bf16, f16};
use crate::error::Error;
use crate::isa::Isa;
use crate::operand::Values;
use crate::operand::argument::Argument;
use crate::operand::granularity::Granularity;
use crate::ops::forms::DTypes;
use crate::ops::parts::unsigned;
use crate::ops::shim::{self as schedule, Stages, widening};
use crate::options::Options;
use crate::policy::Clamp;
use crate::tensor::Raw;

/// The dtype whose loop writes zero points of `target`. Those of a float are 0, with no bit set.
pub(super) const fn zero_point_carrier(target: DType) -> DType {
    if target.is_float() {
        unsigned(target)
    } else {
        target
    }
}

/// How a method uses a range of codes.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// Whether the width is the greatest magnitude, and the zero point fixed.
    symmetric: bool,
    /// What the width is divided by.
    steps: f32,
    /// The distance between the two greatest codes.
    gap: f32,
    /// The least and the greatest code, counted from the zero point if that is fixed.
    codes: [f32; 2],
    /// The least and the greatest zero point.
    zero_points: [f32; 2],
}

impl Fit {
    /// Checks that `method` suits the target and its range of codes.
    pub(super) fn new(
        method: Calibration,
        target: DType,
        clamp: Option<Clamp>,
    ) -> Result<Self, Error> {
        let (least, greatest) = full_range(method, target)?;
        let (min, max) = match clamp {
            Some(Clamp::Range { min, max }) => (min.max(least), max.min(greatest)),
            _ => (least, greatest),
        };
        let (enough, needed) = match method {
            Calibration::MinMax => (min < max, "at least two codes"),
            Calibration::Symmetric => (min <= 0 && max > 0, "0 and 1"),
            Calibration::Centered => (max.saturating_sub(min) >= 2, "at least three codes"),
        };
        if !enough {
            let expected = format!("a range that holds {needed} of {least}..={greatest}");
            return Err(invalid("clamp", clamp.unwrap_or_default(), expected));
        }

        let around = |zero: i128| Self {
            symmetric: true,
            steps: (max - zero) as f32,
            gap: 1.0,
            codes: [min - zero, max - zero].map(|code| code as f32),
            zero_points: [zero as f32; 2],
        };
        Ok(match method {
            Calibration::MinMax => Self {
                symmetric: false,
                steps: (max - min) as f32,
                gap: 1.0,
                codes: [min as f32, max as f32],
                zero_points: [min as f32, max as f32],
            },
            // Storing a float code ignores the range.
            Calibration::Symmetric if target.is_float() => Self {
                gap: gap_below(target, max as f32),
                codes: [least as f32, greatest as f32],
                ..around(0)
            },
            Calibration::Symmetric => around(0),
            Calibration::Centered => around((min + max + 1).div_euclid(2)),
        })
    }

    /// `code` is `formula::scale` for the output's dtype.
    pub(super) fn write_scales(
        &self,
        code: &'static Code,
        isa: Isa,
        [lo, hi, output]: [Raw; 3],
    ) -> Result<(), Error> {
        let format = ScaleFormat::of(output.dtype);
        let arguments = [
            Argument::plain(lo),
            Argument::plain(hi),
            param(&self.symmetric),
            param(&self.steps),
            param(&self.gap),
            param(&format.least),
            param(&format.nudge),
            Argument::plain(output),
        ];
        let options = Options::new().isa(isa);
        schedule::run(&Stages::only(code), &["scale"; 8], &options, &arguments)
    }

    /// `code` is `formula::keep_finite` for the dtype of the scales, which have been written.
    pub(super) fn keep_finite(
        &self,
        code: &'static Code,
        [lo, hi, scales]: [Raw; 3],
    ) -> Result<(), Error> {
        let format = ScaleFormat::of(scales.dtype);
        let arguments = [
            Argument::IN_PLACE,
            Argument::plain(lo),
            Argument::plain(hi),
            param(&self.symmetric),
            param(&self.steps),
            param(&self.gap),
            param(&format.nudge),
            param(&self.codes[0]),
            param(&self.codes[1]),
            written(scales),
        ];
        schedule::run(
            &Stages::only(code),
            &["scale"; 10],
            &Options::new(),
            &arguments,
        )
    }

    /// `code` is `formula::zero_point` for the carrier of the output's dtype. The scales have been
    /// written.
    pub(super) fn write_zero_points(
        &self,
        code: &'static Code,
        isa: Isa,
        [scales, lo, hi, output]: [Raw; 4],
    ) -> Result<(), Error> {
        let format = ScaleFormat::of(scales.dtype);
        let stages = Stages {
            before: widening(scales.dtype),
            ..Stages::only(code)
        };
        let dtype = zero_point_carrier(output.dtype);
        let arguments = [
            written(scales),
            Argument::plain(lo),
            Argument::plain(hi),
            param(&self.steps),
            param(&format.overflow),
            param(&self.zero_points[0]),
            param(&self.zero_points[1]),
            Argument::plain(Raw { dtype, ..output }),
        ];
        schedule::run(
            &stages,
            &["zero_point"; 8],
            &Options::new().isa(isa),
            &arguments,
        )
    }
}

/// The least and the greatest code of `target`, if `method` suits it.
fn full_range(method: Calibration, target: DType) -> Result<(i128, i128), Error> {
    if !DTypes::CODES.contains(target) {
        return Err(invalid("target", target, DTypes::CODES.names()));
    }
    match (target.integer_range(), target.max_finite()) {
        (Some(range), _) => Ok(range),
        (_, Some(max)) if method == Calibration::Symmetric => Ok((-max as i128, max as i128)),
        _ => {
            let expected = format!("Symmetric, as {target} has no zero point");
            Err(invalid("method", format!("{method:?}"), expected))
        }
    }
}

/// The distance between the least value of a float dtype from `value` up, and the one before it.
fn gap_below(dtype: DType, value: f32) -> f32 {
    let nearest = encode(dtype, value.into(), true);
    let code = nearest + u16::from(decode(dtype, nearest) < value);
    decode(dtype, code) - decode(dtype, code - 1)
}

/// What the formula needs to know of a scale's dtype.
struct ScaleFormat {
    /// The least positive value.
    least: f32,
    /// A value times this is 0.625 to 1.25 of the distance to the next, so adding it rounds there.
    nudge: f32,
    /// The least `f32` that rounds to infinity.
    overflow: f32,
}

impl ScaleFormat {
    fn of(dtype: DType) -> Self {
        let (least, epsilon, max) = match dtype {
            DType::F16 => [f16::from_bits(1), f16::EPSILON, f16::MAX].map(f32::from),
            DType::Bf16 => [bf16::from_bits(1), bf16::EPSILON, bf16::MAX].map(f32::from),
            _ => [f32::from_bits(1), f32::EPSILON, f32::MAX],
        }
        .into();
        // The greatest value is `2 - epsilon` times a power of two, and half a step is added.
        let half_step = max / (2.0 - epsilon) * epsilon / 2.0;
        Self {
            least,
            nudge: epsilon * 0.625,
            overflow: max + half_step,
        }
    }
}

fn invalid(operand: &'static str, value: impl ToString, expected: String) -> Error {
    Error::InvalidValue {
        operand,
        value: value.to_string(),
        expected,
    }
}

fn param(value: &impl Values) -> Argument<'_> {
    Argument::param(value.__raw(), Granularity::PerTensor)
}

/// An output that may now be read.
fn written(output: Raw<'_>) -> Argument<'_> {
    Argument::plain(Raw {
        uninit: false,
        ..output
    })
}
