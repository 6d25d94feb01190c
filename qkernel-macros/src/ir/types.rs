//! The types of values, and constants of each.

use super::int::Int;

/// Ordered as operands meet: at the higher of the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Bool,
    Int,
    F32,
    F64,
}

impl Type {
    pub fn is_float(self) -> bool {
        self >= Self::F32
    }

    /// Rounds `value` to this float type.
    pub fn round(self, value: f64) -> f64 {
        if self == Self::F32 {
            f64::from(value as f32)
        } else {
            value
        }
    }

    /// The size of a float.
    pub fn bytes(self) -> u32 {
        if self == Self::F64 { 8 } else { 4 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Bool(bool),
    Int(Int),
    /// The bits of an `f64`, which holds every `f32` exactly.
    Float(u64),
}

impl Constant {
    pub fn from_float(value: f64) -> Self {
        Self::Float(value.to_bits())
    }

    pub fn int(self) -> Option<Int> {
        if let Self::Int(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub fn float(self) -> Option<f64> {
        if let Self::Float(bits) = self {
            Some(f64::from_bits(bits))
        } else {
            None
        }
    }

    /// The bits that a lane holds for this constant; a true mask is all ones.
    pub fn bits(self, ty: Type) -> u64 {
        match self {
            Self::Bool(value) => u64::from(value).wrapping_neg(),
            Self::Int(value) => value.low_bits() as u64,
            Self::Float(bits) if ty == Type::F32 => (f64::from_bits(bits) as f32).to_bits().into(),
            Self::Float(bits) => bits,
        }
    }
}
