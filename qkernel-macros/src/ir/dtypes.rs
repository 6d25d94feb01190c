//! A dtype's values and lanes, as the IR has them.

use super::range::{Lane, Range};
use crate::dtype::{Class, DType};

impl DType {
    /// The values of an integer type.
    pub fn range(self) -> Option<Range> {
        match self.class {
            Class::Int { bits, signed } => Some(Range::of_bits(bits, signed)),
            _ => None,
        }
    }

    /// How a loop sees an element in memory. The runtime unpacks narrower ones to a byte each.
    pub fn lane(self) -> Lane {
        Lane {
            bytes: self.bits().div_ceil(8),
            signed: matches!(self.class, Class::Int { signed: true, .. }),
        }
    }

    /// How a loop sees a param. The runtime widens it to 32 bits or more, so that one loop serves
    /// params of many dtypes.
    pub fn param_lane(self) -> Lane {
        if self.bits() >= 32 {
            return self.lane();
        }
        Lane {
            bytes: 4,
            signed: !self.is_float(),
        }
    }
}
