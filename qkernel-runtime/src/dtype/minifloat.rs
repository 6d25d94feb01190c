//! Scalar conversions for the floats narrower than `f32`.
//!
//! With a constant dtype, each function folds to a few operations on that format's constants.

use super::DType;

/// How a format spends the codes that are not finite numbers.
#[derive(Clone, Copy)]
enum Specials {
    /// The code after the greatest is infinity, and the rest are NaN.
    Ieee,
    /// The code after the greatest is NaN.
    NanOnly,
    /// The code of negative zero is NaN.
    NanForNegativeZero,
    /// Every code is finite.
    None,
}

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
        let (fraction_bits, bias, max, specials) = match dtype {
            DType::F16 => (10, 15, 0x7bff, Specials::Ieee),
            DType::Bf16 => (7, 127, 0x7f7f, Specials::Ieee),
            DType::F8E4M3Fn => (3, 7, 0x7e, Specials::NanOnly),
            DType::F8E4M3Fnuz => (3, 8, 0x7f, Specials::NanForNegativeZero),
            DType::F8E5M2 => (2, 15, 0x7b, Specials::Ieee),
            DType::F8E5M2Fnuz => (2, 16, 0x7f, Specials::NanForNegativeZero),
            DType::F4E2M1 => (1, 1, 0x7, Specials::None),
            _ => panic!("not a signed float narrower than f32"),
        };
        Self {
            sign_bit: 1 << (dtype.bits() - 1),
            fraction_bits,
            bias,
            max,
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
            Specials::NanOnly => self.max + 1,
            Specials::NanForNegativeZero => self.sign_bit,
            Specials::None => 0,
        }
    }

    /// The code nearest to `magnitude`, ties to even, as if the exponent had no upper limit.
    #[inline(always)]
    const fn round(self, magnitude: f64) -> u64 {
        if magnitude < power_of_two(1 - self.bias) {
            // Next to `anchor`, doubles are one denormal step apart, so the addition does the rounding.
            let anchor = self.denormal_step() * power_of_two(52);
            return (magnitude + anchor).to_bits() - anchor.to_bits();
        }
        let (bits, dropped) = (magnitude.to_bits(), 52 - self.fraction_bits);
        let (under_half, odd) = ((1 << (dropped - 1)) - 1, (bits >> dropped) & 1);
        ((bits + under_half + odd) >> dropped) - (((1023 - self.bias) as u64) << self.fraction_bits)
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
    let (negative, code) = (bits & format.sign_bit != 0, bits & (format.sign_bit - 1));
    let magnitude = match format.specials {
        Specials::Ieee if code == format.max + 1 => f32::INFINITY,
        Specials::NanForNegativeZero if negative && code == 0 => f32::NAN,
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
/// On overflow `f16` and `bf16` give infinity, and `f4e2m1` saturates. The 8-bit floats saturate if `saturate` is
/// set, and else give infinity where they have one, or NaN. `f4e2m1` stores NaN as +0.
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
        Specials::NanForNegativeZero if code == 0 => 0,
        _ if !overflows => sign | code as u16,
        _ if saturate && dtype.bits() == 8 => sign | format.max,
        Specials::None => sign | format.max,
        Specials::Ieee => sign | (format.max + 1),
        Specials::NanOnly | Specials::NanForNegativeZero => format.nan(),
    }
}

/// As [`encode`], for an integer. Zero is +0, whatever `negative` says.
///
/// # Panics
/// As [`encode`].
#[inline(always)]
pub const fn encode_integer(dtype: DType, negative: bool, magnitude: u128, saturate: bool) -> u16 {
    // Keep 53 bits, with any lost ones folded into the lowest. That settles ties as the full value would.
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
