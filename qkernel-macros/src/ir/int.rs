//! Integers wide enough for both `i128` and `u128`.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Neg;

use super::round::Round;

/// Sign and magnitude. Zero is never negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    negative: bool,
    magnitude: u128,
}

impl Int {
    pub const ZERO: Self = Self::new(false, 0);
    pub const ONE: Self = Self::new(false, 1);

    pub const fn new(negative: bool, magnitude: u128) -> Self {
        Self {
            negative: negative && magnitude != 0,
            magnitude,
        }
    }

    pub fn is_negative(self) -> bool {
        self.negative
    }

    pub fn magnitude(self) -> u128 {
        self.magnitude
    }

    pub fn abs(self) -> Self {
        Self::new(false, self.magnitude)
    }

    /// The low 128 bits of the two's complement.
    pub fn low_bits(self) -> u128 {
        if self.negative {
            self.magnitude.wrapping_neg()
        } else {
            self.magnitude
        }
    }

    /// The number of bits below the infinite run of sign bits.
    pub fn significant_bits(self) -> u32 {
        128 - (self.magnitude - u128::from(self.negative)).leading_zeros()
    }

    /// `n` where this is `2^n`.
    pub fn log2(self) -> Option<u32> {
        (!self.negative && self.magnitude.is_power_of_two())
            .then(|| self.magnitude.trailing_zeros())
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        if self.negative == other.negative {
            return Some(Self::new(
                self.negative,
                self.magnitude.checked_add(other.magnitude)?,
            ));
        }
        let negative = if self.magnitude > other.magnitude {
            self.negative
        } else {
            other.negative
        };
        Some(Self::new(
            negative,
            self.magnitude.abs_diff(other.magnitude),
        ))
    }

    pub fn checked_mul(self, other: Self) -> Option<Self> {
        Some(Self::new(
            self.negative != other.negative,
            self.magnitude.checked_mul(other.magnitude)?,
        ))
    }

    pub fn checked_shl(self, count: Self) -> Option<Self> {
        self.checked_mul(Self::new(
            false,
            1u128.checked_shl(u32::try_from(count.low_bits()).ok()?)?,
        ))
    }

    pub fn checked_shr(self, count: Self) -> Option<Self> {
        Some(self.divide(Self::ONE.checked_shl(count)?, Round::Down))
    }

    /// The exact quotient, rounded; 0 for a zero divisor.
    pub fn divide(self, divisor: Self, round: Round) -> Self {
        let Some(quotient) = self.magnitude.checked_div(divisor.magnitude) else {
            return Self::ZERO;
        };
        let negative = self.negative != divisor.negative;
        let below = self.magnitude % divisor.magnitude;
        let above = divisor.magnitude - below;
        let away = match round {
            Round::NearestEven => below > above || (below == above && quotient % 2 == 1),
            Round::NearestAway => below >= above,
            Round::TowardZero => false,
            Round::Down => below != 0 && negative,
            Round::Up => below != 0 && !negative,
        };
        Self::new(negative, quotient + u128::from(away))
    }

    pub fn remainder(self, divisor: Self) -> Self {
        Self::new(
            self.negative,
            self.magnitude.checked_rem(divisor.magnitude).unwrap_or(0),
        )
    }

    /// Applies a bit operation to the infinite two's complement. `None` if the result is `-2^128`.
    pub fn bitwise(self, other: Self, operation: fn(u128, u128) -> u128) -> Option<Self> {
        let negative = operation(self.negative.into(), other.negative.into()) == 1;
        let bits = operation(self.low_bits(), other.low_bits());
        (!negative || bits != 0)
            .then(|| Self::new(negative, if negative { bits.wrapping_neg() } else { bits }))
    }

    /// Keeps the low `bits`.
    pub fn wrap(self, bits: u32, signed: bool) -> Self {
        let top = self.low_bits() << (128 - bits);
        if signed {
            Self::from(top.cast_signed() >> (128 - bits))
        } else {
            Self::new(false, top >> (128 - bits))
        }
    }

    /// Truncates and saturates; NaN gives 0.
    pub fn from_float(value: f64) -> Self {
        Self::new(value < 0.0, value.abs() as u128)
    }

    /// The nearest `f32` or `f64`.
    pub fn to_float(self, single: bool) -> f64 {
        let magnitude = if single {
            f64::from(self.magnitude as f32)
        } else {
            self.magnitude as f64
        };
        if self.negative { -magnitude } else { magnitude }
    }
}

impl From<i128> for Int {
    fn from(value: i128) -> Self {
        Self::new(value < 0, value.unsigned_abs())
    }
}

impl Neg for Int {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(!self.negative, self.magnitude)
    }
}

impl Ord for Int {
    fn cmp(&self, other: &Self) -> Ordering {
        (!self.negative, self.low_bits()).cmp(&(!other.negative, other.low_bits()))
    }
}

impl PartialOrd for Int {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            if self.negative { "-" } else { "" },
            self.magnitude
        )
    }
}
