//! The scalar operations that the reference, and lane-by-lane code, cannot write in plain Rust.

use crate::dtype::minifloat;
use crate::simd::{Lanes, Single, opaque_condition};
use crate::{DType, Round};

/// Any `i128` or `u128`. The derived order is the integers' own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wide {
    non_negative: bool,
    /// The low bits of the two's complement.
    bits: u128,
}

macro_rules! wide_from {
    ($($type:ty),*) => {$(
        impl From<$type> for Wide {
            #[inline(always)]
            fn from(value: $type) -> Self {
                Self { non_negative: value >= <$type>::default(), bits: value as u128 }
            }
        }
    )*};
}

wide_from!(i64, u64, i128, u128);

impl Wide {
    #[inline(always)]
    fn magnitude(self) -> u128 {
        with_sign(self.bits, !self.non_negative)
    }
}

#[inline(always)]
fn with_sign(magnitude: u128, negative: bool) -> u128 {
    if negative {
        magnitude.wrapping_neg()
    } else {
        magnitude
    }
}

/// The quotient and remainder of magnitudes. Most fit 64 bits, where the CPU divides them itself.
#[inline(always)]
fn divide(a: u128, b: u128) -> (u128, u128) {
    match (u64::try_from(a), u64::try_from(b)) {
        (Ok(a), Ok(b)) => ((a / b).into(), (a % b).into()),
        _ => (a / b, a % b),
    }
}

/// The low bits of the exact quotient, rounded; 0 for a zero divisor.
#[inline]
pub fn quotient(a: Wide, b: Wide, round: Round) -> u128 {
    if b.bits == 0 {
        return 0;
    }
    let (whole, rest) = divide(a.magnitude(), b.magnitude());
    let (negative, to_next) = (a.non_negative != b.non_negative, b.magnitude() - rest);
    let next = match round {
        Round::NearestEven => rest > to_next || (rest == to_next && whole % 2 == 1),
        Round::NearestAway => rest >= to_next,
        Round::TowardZero => false,
        Round::Down => rest != 0 && negative,
        Round::Up => rest != 0 && !negative,
    };
    with_sign(whole + u128::from(next), negative)
}

/// The low bits of Rust's `%`; 0 for a zero divisor.
#[inline]
pub fn remainder(a: Wide, b: Wide) -> u128 {
    if b.bits == 0 {
        0
    } else {
        with_sign(divide(a.magnitude(), b.magnitude()).1, !a.non_negative)
    }
}

/// The code of an integer in a narrow float format.
#[inline]
pub fn encode(dtype: DType, value: Wide, saturate: bool) -> u16 {
    minifloat::encode_integer(dtype, !value.non_negative, value.magnitude(), saturate)
}

/// The outcome of a float comparison. Every one in a reference passes through here, so that the
/// optimiser cannot merge it into a minimum or maximum that mistreats a signalling NaN.
#[inline(always)]
pub fn compared(outcome: bool) -> bool {
    opaque_condition(outcome)
}

/// `if condition { a } else { b }`. As a call it keeps a long reference in one basic block.
#[inline(always)]
pub fn select<T: Copy>(condition: bool, a: T, b: T) -> T {
    if condition { a } else { b }
}

/// `a * b + c` with one rounding.
#[inline]
pub fn mul_add_f32(a: f32, b: f32, c: f32) -> f32 {
    f32::from_bits(Single.mul_add_f32(a.to_bits(), b.to_bits(), c.to_bits()))
}

/// `a * b + c` with one rounding.
#[inline]
pub fn mul_add_f64(a: f64, b: f64, c: f64) -> f64 {
    libm::fma(a, b, c)
}

macro_rules! float_operations {
    ($float:ty: $min:ident $max:ident $copy_sign:ident $sqrt:ident $remainder:ident $round:ident) => {
        /// Ignores a NaN, and orders -0 below +0.
        #[inline]
        pub fn $min(a: $float, b: $float) -> $float {
            if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_lt()) {
                a
            } else {
                b
            }
        }

        /// Ignores a NaN, and orders -0 below +0.
        #[inline]
        pub fn $max(a: $float, b: $float) -> $float {
            if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_gt()) {
                a
            } else {
                b
            }
        }

        /// Takes a NaN's sign as positive.
        #[inline]
        pub fn $copy_sign(magnitude: $float, sign: $float) -> $float {
            if sign.is_nan() {
                magnitude.abs()
            } else {
                magnitude.copysign(sign)
            }
        }

        /// The square root.
        #[inline]
        pub fn $sqrt(a: $float) -> $float {
            libm::Libm::<$float>::sqrt(a)
        }

        /// Rust's `%`.
        #[inline]
        pub fn $remainder(a: $float, b: $float) -> $float {
            libm::Libm::<$float>::fmod(a, b)
        }

        /// Rounds to a whole number.
        #[inline]
        pub fn $round(a: $float, round: Round) -> $float {
            // From here on every float is whole, so adding it rounds to nearest even without a library call.
            const WHOLE: $float = (1_u64 << (<$float>::MANTISSA_DIGITS - 1)) as $float;
            let magnitude = a.abs();
            if magnitude >= WHOLE {
                return a;
            }
            let nearest = magnitude + WHOLE - WHOLE;
            let toward_zero = if nearest > magnitude {
                nearest - 1.0
            } else {
                nearest
            };
            let fraction = magnitude - toward_zero;
            let away = match round {
                Round::NearestEven => return nearest.copysign(a),
                Round::NearestAway => fraction >= 0.5,
                Round::TowardZero => false,
                Round::Down => fraction > 0.0 && a < 0.0,
                Round::Up => fraction > 0.0 && a > 0.0,
            };
            (if away { toward_zero + 1.0 } else { toward_zero }).copysign(a)
        }
    };
}

float_operations!(f32: min_f32 max_f32 copy_sign_f32 sqrt_f32 remainder_f32 round_f32);
float_operations!(f64: min_f64 max_f64 copy_sign_f64 sqrt_f64 remainder_f64 round_f64);
