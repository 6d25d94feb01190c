//! The policies that decide how a result is stored.

use core::fmt;

/// How a float, or an integer `div_round`, becomes a whole number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Round {
    /// To the nearest; a tie goes to the even neighbour.
    #[default]
    NearestEven,
    /// To the nearest; a tie goes away from zero.
    NearestAway,
    /// Drops the fraction.
    TowardZero,
    /// Toward negative infinity.
    Down,
    /// Toward positive infinity.
    Up,
}

/// What becomes of a result that the output's dtype cannot hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Clamp {
    /// The nearest value of the dtype.
    #[default]
    Saturate,
    /// An integer keeps its low bits, and fp8 overflows to infinity or NaN. A float stored as an integer saturates.
    Wrap,
    /// The nearest value of the dtype within `min..=max`.
    Range {
        /// The least value to store.
        min: i128,
        /// The greatest value to store.
        max: i128,
    },
}

/// How a `Quantized` result is scaled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scaling {
    /// `v / scale`, as ONNX specifies.
    #[default]
    Divide,
    /// `v * (1 / scale)`, as XNNPACK computes. It is faster, and may give a neighbouring code near a tie.
    Reciprocal,
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NearestEven => "nearest_even",
            Self::NearestAway => "nearest_away",
            Self::TowardZero => "toward_zero",
            Self::Down => "down",
            Self::Up => "up",
        })
    }
}

impl fmt::Display for Clamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Saturate => f.pad("saturate"),
            Self::Wrap => f.pad("wrap"),
            Self::Range { min, max } => write!(f, "{min}..={max}"),
        }
    }
}

impl fmt::Display for Scaling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Divide => "divide",
            Self::Reciprocal => "reciprocal",
        })
    }
}
