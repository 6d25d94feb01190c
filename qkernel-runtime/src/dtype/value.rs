//! One element of any dtype.

use core::fmt;

use super::minifloat;
use super::runtime::DType;

/// An element's exact value, for code that is not generic over the dtype.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Value {
    Bool(bool),
    Integer(i128),
    F32(f32),
    F64(f64),
}

impl Value {
    /// The value of a code that is extended with zeros.
    pub(crate) fn from_code(dtype: DType, code: u64) -> Self {
        match (dtype, dtype.integer_range()) {
            (_, Some((_, max))) if i128::from(code) > max => {
                Self::Integer(i128::from(code) - (1 << dtype.bits()))
            }
            (_, Some(_)) => Self::Integer(code.into()),
            (DType::Bool, _) => Self::Bool(code != 0),
            (DType::F64, _) => Self::F64(f64::from_bits(code)),
            (DType::F32, _) => Self::F32(f32::from_bits(code as u32)),
            _ => Self::F32(minifloat::decode(dtype, code as u16)),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Not forwarded, since a precision meant for floats would cut the word short.
            Self::Bool(value) => write!(f, "{value:0$}", f.width().unwrap_or(0)),
            Self::Integer(value) => value.fmt(f),
            Self::F32(value) => value.fmt(f),
            Self::F64(value) => value.fmt(f),
        }
    }
}
