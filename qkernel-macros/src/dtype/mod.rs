//! What the compiler knows of each element type.

#[macro_use]
mod table;

/// The source of the table, for the runtime.
pub const TABLE: &str = include_str!("table.rs");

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

/// The last column of the table.
enum Kind {
    Boolean,
    Unsigned,
    Signed,
    Float,
    Mini(u32, u32, i32, Specials),
}

const fn row(variant: &'static str, name: &'static str, bits: u32, kind: Kind) -> DType {
    let class = match kind {
        Kind::Boolean => Class::Bool,
        Kind::Unsigned | Kind::Signed => Class::Int {
            bits,
            signed: matches!(kind, Kind::Signed),
        },
        Kind::Float if bits == 32 => Class::F32,
        Kind::Float => Class::F64,
        Kind::Mini(exponent_bits, mantissa_bits, bias, specials) => Class::Mini(Format {
            exponent_bits,
            mantissa_bits,
            bias,
            specials,
        }),
    };
    DType {
        name,
        variant,
        class,
    }
}

macro_rules! rows {
    ($($section:ident {$(
        $(#[$doc:meta])* $variant:ident, $name:ident, $onnx:tt, $bits:tt, $kind:expr;
    )*})*) => {{
        use Kind::{Boolean, Float, Mini, Signed, Unsigned};
        &[$($(row(stringify!($variant), stringify!($name), $bits, $kind),)*)*]
    }};
}

pub const DTYPES: &[DType] = dtype_table!(rows);

pub const F16: DType = listed("f16");
pub const BF16: DType = listed("bf16");
pub const F32: DType = listed("f32");
pub const F64: DType = listed("f64");

const fn listed(name: &str) -> DType {
    let mut index = 0;
    while !DTYPES[index].name.eq_ignore_ascii_case(name) {
        index += 1;
    }
    DTYPES[index]
}

/// Integer types that a body may name but no tensor has. `usize` is 64 bits on every target, for
/// equal results.
const BODY_ONLY: &[DType] = &[
    row("", "usize", 64, Kind::Unsigned),
    row("", "isize", 64, Kind::Signed),
    row("", "u128", 128, Kind::Unsigned),
    row("", "i128", 128, Kind::Signed),
];

impl DType {
    pub fn named(name: &str) -> Option<Self> {
        DTYPES.iter().copied().find(|dtype| dtype.name == name)
    }

    pub fn named_in_body(name: &str) -> Option<Self> {
        Self::named(name).or_else(|| BODY_ONLY.iter().copied().find(|dtype| dtype.name == name))
    }

    /// The bits of an element in memory.
    pub fn bits(self) -> u32 {
        match self.class {
            Class::Bool => 8,
            Class::Int { bits, .. } => bits,
            Class::F32 => 32,
            Class::F64 => 64,
            Class::Mini(format) => format.bits(),
        }
    }

    /// The integer dtype of 8 to 64 bits.
    pub fn integer(bits: u32, signed: bool) -> Self {
        let is_it = |dtype: &&Self| dtype.class == Class::Int { bits, signed };
        *DTYPES
            .iter()
            .find(is_it)
            .expect("there is a dtype for each lane")
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::F32 | Class::F64 | Class::Mini(_))
    }

    /// Whether several elements share a byte.
    pub fn is_packed(self) -> bool {
        self.bits() < 8
    }

    /// Whether Rust has the type built in, so that its `as` works on it.
    pub fn is_primitive(self) -> bool {
        !matches!(self.class, Class::Mini(_) | Class::Int { bits: ..8, .. })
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
        let mut exponent = (code >> self.mantissa_bits) as i32;
        let mut leading = 1 << self.mantissa_bits;
        let mantissa = code & (leading - 1);
        let is_denormal = exponent == 0 && self.specials != Specials::ExponentOnly;
        if is_denormal {
            exponent = 1;
            leading = 0;
        }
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
