//! The methods of calibration, and the constants that each gives the formula.

use alloc::format;
use alloc::string::{String, ToString};

use crate::dtype::DType;
use crate::dtype::minifloat::{decode, encode};
use crate::error::Error;
use crate::policy::Clamp;

/// The dtypes that `quantize_linear` writes.
const TARGETS: [DType; 13] = [
    DType::U8,
    DType::I8,
    DType::U16,
    DType::I16,
    DType::U4,
    DType::I4,
    DType::U2,
    DType::I2,
    DType::F8E4M3Fn,
    DType::F8E4M3Fnuz,
    DType::F8E5M2,
    DType::F8E5M2Fnuz,
    DType::F4E2M1,
];

/// How [`calibrate`](super::calibrate) fits the values that share a scale to the codes
/// `qmin..=qmax`.
///
/// The arithmetic is in `f32`, and NaN is ignored. Values that are all 0, or none at all, get a
/// scale of 1. [`calibrate`](super::calibrate) lists the few cases in which a scale is corrected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Calibration {
    /// With `lo = min(0, xs)` and `hi = max(0, xs)`, the scale is `(hi - lo) / (qmax - qmin)`. The
    /// zero point is `qmin - lo / scale`, rounded to nearest even and kept within the codes. For
    /// integer codes only.
    MinMax,
    /// The scale is `max(abs(xs)) / qmax`, and the zero point 0. With unsigned codes it cannot
    /// hold a negative value.
    Symmetric,
    /// The zero point is the middle code, `ceil((qmin + qmax) / 2)`, and the scale is
    /// `max(abs(xs)) / (qmax - zero_point)`. For three or more integer codes.
    Centered,
}

/// How a method uses a range of codes.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// The zero point, unless each group has its own. The width is then the greatest magnitude.
    pub(super) fixed_zero: Option<i32>,
    /// What the width is divided by.
    pub(super) steps: f32,
    /// The distance between the two greatest codes.
    pub(super) gap: f32,
    /// The least code, counted from the zero point if that is fixed.
    pub(super) first: f32,
    /// The greatest code, counted likewise.
    pub(super) last: f32,
}

impl Fit {
    /// The fit of [`Calibration::MinMax`] to the codes `min..=max`.
    pub(super) const fn spanning(min: i32, max: i32) -> Self {
        Self {
            fixed_zero: None,
            steps: (max - min) as f32,
            gap: 1.0,
            first: min as f32,
            last: max as f32,
        }
    }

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
        // Both lie within the target's range, which has at most 17 bits.
        let [min, max] = [min, max].map(|code| code as i32);

        let around = |zero: i32| Self {
            fixed_zero: Some(zero),
            steps: (max - zero) as f32,
            gap: 1.0,
            first: (min - zero) as f32,
            last: (max - zero) as f32,
        };
        Ok(match method {
            Calibration::MinMax => Self::spanning(min, max),
            // Storing a float code ignores the range.
            Calibration::Symmetric if target.is_float() => Self {
                gap: gap_below(target, max as f32),
                first: least as f32,
                last: greatest as f32,
                ..around(0)
            },
            Calibration::Symmetric => around(0),
            Calibration::Centered => around((min + max + 1).div_euclid(2)),
        })
    }
}

/// The least and the greatest code of `target`, if `method` suits it.
fn full_range(method: Calibration, target: DType) -> Result<(i128, i128), Error> {
    if !TARGETS.contains(&target) {
        let names = TARGETS.map(DType::name).join(" | ");
        return Err(invalid("target", target, names));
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

fn invalid(operand: &'static str, value: impl ToString, expected: String) -> Error {
    Error::InvalidValue {
        operand,
        value: value.to_string(),
        expected,
    }
}
