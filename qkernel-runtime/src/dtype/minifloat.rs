//! Scalar conversions for the floats narrower than `f32`.
//!
//! With a constant dtype, each function folds to a few operations on that format's constants.

use super::kind::{Kind, Specials};
use super::runtime::DType;

/// A format with a sign, an exponent and a fraction.
#[derive(Clone, Copy)]
struct Format {
    sign_bit: u16,
    fraction_bits: i32,
    bias: i32,
    /// The code of the greatest finite value.
    max: u16,
    specials: Specials,
}

impl Format {
    #[inline(always)]
    const fn of(dtype: DType) -> Self {
        let Kind::Mini(_, fraction_bits @ 1.., bias, specials) = dtype.kind() else {
            panic!("not a signed float narrower than f32")
        };
        Self {
            sign_bit: 1 << (dtype.bits() - 1),
            fraction_bits: fraction_bits as i32,
            bias,
            max: dtype.greatest_code(),
            specials,
        }
    }

    /// The distance between denormal values.
    #[inline(always)]
    const fn denormal_step(self) -> f64 {
        power_of_two(1 - self.bias - self.fraction_bits)
    }

    /// What NaN is stored as.
    #[inline(always)]
    const fn nan(self) -> u16 {
        match self.specials {
            Specials::Ieee => (self.max + 1) | (1 << (self.fraction_bits - 1)),
            Specials::HighestIsNan | Specials::ExponentOnly => self.max + 1,
            Specials::NegativeZeroIsNan => self.sign_bit,
            Specials::None => 0,
        }
    }

    /// The code nearest to `magnitude`, ties to even, as if the exponent had no upper limit.
    #[inline(always)]
    const fn round(self, magnitude: f64) -> u64 {
        if magnitude < power_of_two(1 - self.bias) {
            // Next to `anchor`, doubles are one denormal step apart, so the addition rounds.
            let anchor = self.denormal_step() * power_of_two(52);
            return (magnitude + anchor).to_bits() - anchor.to_bits();
        }
        let bits = magnitude.to_bits();
        let dropped = 52 - self.fraction_bits;
        let under_half = (1 << (dropped - 1)) - 1;
        let odd = (bits >> dropped) & 1;
        let rebias = ((1023 - self.bias) as u64) << self.fraction_bits;
        ((bits + under_half + odd) >> dropped) - rebias
    }
}

#[inline(always)]
const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The value of the code in the low bits of `bits`. It is exact.
///
/// # Panics
/// If `dtype` is not a float narrower than `f32`.
#[inline(always)]
pub const fn decode(dtype: DType, bits: u16) -> f32 {
    let format = match dtype {
        DType::Bf16 => return f32::from_bits((bits as u32) << 16),
        DType::F8E8M0 => {
            return match bits as u8 {
                0 => f32::MIN_POSITIVE / 2.0,
                0xff => f32::NAN,
                exponent => f32::from_bits((exponent as u32) << 23),
            };
        }
        _ => Format::of(dtype),
    };
    let negative = bits & format.sign_bit != 0;
    let code = bits & (format.sign_bit - 1);
    let magnitude = match format.specials {
        Specials::Ieee if code == format.max + 1 => f32::INFINITY,
        Specials::NegativeZeroIsNan if negative && code == 0 => f32::NAN,
        _ if code > format.max => f32::NAN,
        _ if code >> format.fraction_bits == 0 => code as f32 * format.denormal_step() as f32,
        _ => f32::from_bits(
            ((code as u32) << (23 - format.fraction_bits)) + (((127 - format.bias) as u32) << 23),
        ),
    };
    if negative { -magnitude } else { magnitude }
}

/// The code nearest to `value`, ties to even.
///
/// On overflow `f16` and `bf16` give infinity, and `f4e2m1` saturates. The 8-bit floats saturate if
/// `saturate` is set, and else give infinity where they have one, or NaN. `f4e2m1` stores NaN as
/// +0.
///
/// # Panics
/// If `dtype` is `f8e8m0`, or not a float narrower than `f32`.
#[inline(always)]
pub const fn encode(dtype: DType, value: f64, saturate: bool) -> u16 {
    let format = Format::of(dtype);
    if value.is_nan() {
        return format.nan();
    }
    let sign = if value.is_sign_negative() {
        format.sign_bit
    } else {
        0
    };
    let code = format.round(value.abs());
    let overflows = code > format.max as u64;
    match format.specials {
        Specials::NegativeZeroIsNan if code == 0 => 0,
        _ if !overflows => sign | code as u16,
        _ if saturate && dtype.bits() == 8 => sign | format.max,
        Specials::None => sign | format.max,
        Specials::Ieee => sign | (format.max + 1),
        _ => format.nan(),
    }
}

/// As [`encode`], for an integer. Zero is +0, whatever `negative` says.
///
/// # Panics
/// As [`encode`].
#[inline(always)]
pub const fn encode_integer(dtype: DType, negative: bool, magnitude: u128, saturate: bool) -> u16 {
    // Keep 53 bits, with any lost ones folded into the lowest. That settles ties as the full
    // value would.
    let dropped = (u128::BITS - f64::MANTISSA_DIGITS).saturating_sub(magnitude.leading_zeros());
    let inexact = magnitude & ((1 << dropped) - 1) != 0;
    let kept = (magnitude >> dropped) as i64 | inexact as i64;
    let signed = if negative { -kept } else { kept };
    encode(
        dtype,
        signed as f64 * power_of_two(dropped as i32),
        saturate,
    )
}
