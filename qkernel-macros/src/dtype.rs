//! What the compiler knows of each element type.

use crate::ir::{Lane, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DType {
    /// The spelling in a spec, and of the Rust type.
    pub name: &'static str,
    /// The variant of the runtime's `DType`.
    pub variant: &'static str,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Bool,
    Int { bits: u32, signed: bool },
    F32,
    F64,
    Mini(Format),
}

/// A float narrower than `f32`, held as its integer code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
    pub bias: i32,
    pub specials: Specials,
}

/// Which codes of a format are not finite numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Specials {
    /// The highest exponent holds infinity and NaN.
    Ieee,
    /// The highest magnitude is NaN.
    HighestIsNan,
    /// The code of -0 is NaN.
    NegativeZeroIsNan,
    None,
    /// No sign, no zero, and the highest code is NaN.
    ExponentOnly,
}

const fn int(name: &'static str, variant: &'static str, bits: u32) -> DType {
    DType {
        name,
        variant,
        class: Class::Int {
            bits,
            signed: name.as_bytes()[0] == b'i',
        },
    }
}

const fn mini(
    name: &'static str,
    variant: &'static str,
    bits: [u32; 2],
    bias: i32,
    specials: Specials,
) -> DType {
    let format = Format {
        exponent_bits: bits[0],
        mantissa_bits: bits[1],
        bias,
        specials,
    };
    DType {
        name,
        variant,
        class: Class::Mini(format),
    }
}

pub const F16: DType = mini("f16", "F16", [5, 10], 15, Specials::Ieee);
pub const BF16: DType = mini("bf16", "Bf16", [8, 7], 127, Specials::Ieee);
pub const F32: DType = DType {
    name: "f32",
    variant: "F32",
    class: Class::F32,
};
pub const F64: DType = DType {
    name: "f64",
    variant: "F64",
    class: Class::F64,
};

pub const DTYPES: &[DType] = &[
    DType {
        name: "bool",
        variant: "Bool",
        class: Class::Bool,
    },
    int("u8", "U8", 8),
    int("i8", "I8", 8),
    int("u16", "U16", 16),
    int("i16", "I16", 16),
    int("u32", "U32", 32),
    int("i32", "I32", 32),
    int("u64", "U64", 64),
    int("i64", "I64", 64),
    F16,
    BF16,
    F32,
    F64,
    int("u4", "U4", 4),
    int("i4", "I4", 4),
    int("u2", "U2", 2),
    int("i2", "I2", 2),
    mini("f8e4m3fn", "F8E4M3Fn", [4, 3], 7, Specials::HighestIsNan),
    mini(
        "f8e4m3fnuz",
        "F8E4M3Fnuz",
        [4, 3],
        8,
        Specials::NegativeZeroIsNan,
    ),
    mini("f8e5m2", "F8E5M2", [5, 2], 15, Specials::Ieee),
    mini(
        "f8e5m2fnuz",
        "F8E5M2Fnuz",
        [5, 2],
        16,
        Specials::NegativeZeroIsNan,
    ),
    mini("f4e2m1", "F4E2M1", [2, 1], 1, Specials::None),
    mini("f8e8m0", "F8E8M0", [8, 0], 127, Specials::ExponentOnly),
];

/// Integer types that a body may name but no tensor has. `usize` is 64 bits on every target, for equal results.
const BODY_ONLY: &[DType] = &[
    int("usize", "", 64),
    int("isize", "", 64),
    int("u128", "", 128),
    int("i128", "", 128),
];

impl DType {
    pub fn named(name: &str) -> Option<Self> {
        DTYPES.iter().copied().find(|dtype| dtype.name == name)
    }

    pub fn named_in_body(name: &str) -> Option<Self> {
        Self::named(name).or_else(|| BODY_ONLY.iter().copied().find(|dtype| dtype.name == name))
    }

    pub fn range(self) -> Option<Range> {
        match self.class {
            Class::Int { bits, signed } => Some(Range::of_bits(bits, signed)),
            _ => None,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::F32 | Class::F64 | Class::Mini(_))
    }

    /// Whether several elements share a byte.
    pub fn is_packed(self) -> bool {
        match self.class {
            Class::Int { bits, .. } => bits < 8,
            Class::Mini(format) => format.bits() < 8,
            _ => false,
        }
    }

    pub fn is_writable(self) -> bool {
        !matches!(
            self.class,
            Class::Mini(Format {
                specials: Specials::ExponentOnly,
                ..
            })
        )
    }

    /// Whether Rust has the type built in, so that its `as` works on it.
    pub fn is_primitive(self) -> bool {
        !matches!(self.class, Class::Mini(_) | Class::Int { bits: ..8, .. })
    }

    /// How a loop sees an element in memory. The runtime unpacks narrower ones to a byte each.
    pub fn lane(self) -> Lane {
        match self.class {
            Class::Bool => Lane {
                bytes: 1,
                signed: false,
            },
            Class::Int { bits, signed } => Lane {
                bytes: bits.div_ceil(8),
                signed,
            },
            Class::F32 => Lane {
                bytes: 4,
                signed: false,
            },
            Class::F64 => Lane {
                bytes: 8,
                signed: false,
            },
            Class::Mini(format) => Lane {
                bytes: format.bits().div_ceil(8),
                signed: false,
            },
        }
    }

    /// How a loop sees a param. The runtime widens it to 32 bits or more, so one loop serves params of many dtypes.
    pub fn param_lane(self) -> Lane {
        if self.lane().bytes < 4 {
            Lane {
                bytes: 4,
                signed: !self.is_float(),
            }
        } else {
            self.lane()
        }
    }

    /// The format of a narrow float.
    pub fn format(self) -> Format {
        match self.class {
            Class::Mini(format) => format,
            _ => unreachable!("{} is not a narrow float", self.name),
        }
    }
}

impl Format {
    pub fn bits(self) -> u32 {
        self.magnitude_bits() + u32::from(self.specials != Specials::ExponentOnly)
    }

    pub fn magnitude_bits(self) -> u32 {
        self.exponent_bits + self.mantissa_bits
    }

    /// The code of the largest finite value.
    pub fn max_code(self) -> u32 {
        let all = (1 << self.magnitude_bits()) - 1;
        match self.specials {
            Specials::Ieee => all - (1 << self.mantissa_bits),
            Specials::HighestIsNan | Specials::ExponentOnly => all - 1,
            Specials::NegativeZeroIsNan | Specials::None => all,
        }
    }

    /// The value of a finite code with no sign bit.
    pub fn magnitude(self, code: u32) -> f64 {
        let (exponent, mantissa) = (
            (code >> self.mantissa_bits) as i32,
            code & ((1 << self.mantissa_bits) - 1),
        );
        let denormal = exponent == 0 && self.specials != Specials::ExponentOnly;
        let (exponent, leading) = if denormal {
            (1, 0)
        } else {
            (exponent, 1 << self.mantissa_bits)
        };
        f64::from(leading + mantissa)
            * power_of_two(exponent - self.bias - self.mantissa_bits as i32)
    }

    pub fn max(self) -> f64 {
        self.magnitude(self.max_code())
    }

    pub fn min(self) -> f64 {
        if self.specials == Specials::ExponentOnly {
            self.magnitude(0)
        } else {
            -self.max()
        }
    }

    /// The value of any code.
    pub fn decode(self, code: u32) -> f64 {
        let magnitude = code & ((1 << self.magnitude_bits()) - 1);
        let value = match self.specials {
            Specials::NegativeZeroIsNan if magnitude == 0 && code != 0 => f64::NAN,
            Specials::Ieee if magnitude == self.max_code() + 1 => f64::INFINITY,
            _ if magnitude > self.max_code() => f64::NAN,
            _ => self.magnitude(magnitude),
        };
        if magnitude == code { value } else { -value }
    }

    /// The code nearest to `value`, ties to even, if `value` is within the finite range.
    pub fn encode_finite(self, value: f64) -> Option<u32> {
        if value.is_nan() || value.abs() > self.max() {
            return None;
        }
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(1 - self.bias);
        let steps = (value.abs() * power_of_two(self.mantissa_bits as i32 - exponent))
            .round_ties_even() as u32;
        let magnitude = (((exponent + self.bias - 1) as u32) << self.mantissa_bits) + steps;
        let signed = value.is_sign_negative()
            && (magnitude != 0 || self.specials != Specials::NegativeZeroIsNan);
        Some(magnitude | u32::from(signed) << self.magnitude_bits())
    }
}

/// Exact, which `powi` does not promise.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}
