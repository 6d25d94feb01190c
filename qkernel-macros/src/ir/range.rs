//! Integer intervals, and the lanes that hold them.

use std::fmt;

use super::int::Int;

/// Every integer from `lo` to `hi`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub lo: Int,
    pub hi: Int,
}

/// A machine integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    pub bytes: u32,
    pub signed: bool,
}

impl Range {
    /// Stands for a range too wide to compute. It fits no lane.
    pub const UNBOUNDED: Self = Self {
        lo: Int::new(true, u128::MAX),
        hi: Int::new(false, u128::MAX),
    };

    pub fn new(lo: i128, hi: i128) -> Self {
        Self {
            lo: lo.into(),
            hi: hi.into(),
        }
    }

    pub fn single(value: Int) -> Self {
        Self {
            lo: value,
            hi: value,
        }
    }

    pub fn of_bits(bits: u32, signed: bool) -> Self {
        if signed {
            Self::new(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits))
        } else {
            Self {
                lo: Int::ZERO,
                hi: Int::new(false, u128::MAX >> (128 - bits)),
            }
        }
    }

    /// The least range that holds all of `values`.
    pub fn hull(values: impl IntoIterator<Item = Int>) -> Option<Self> {
        values.into_iter().map(Self::single).reduce(Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            lo: self.lo.min(other.lo),
            hi: self.hi.max(other.hi),
        }
    }

    pub fn intersect(self, other: Self) -> Option<Self> {
        let lo = self.lo.max(other.lo);
        let hi = self.hi.min(other.hi);
        (lo <= hi).then_some(Self { lo, hi })
    }

    /// What this range becomes when its values are clamped to `bounds`.
    pub fn clamped(self, bounds: Self) -> Self {
        Self {
            lo: self.lo.clamp(bounds.lo, bounds.hi),
            hi: self.hi.clamp(bounds.lo, bounds.hi),
        }
    }

    pub fn within(self, outer: Self) -> bool {
        outer.lo <= self.lo && self.hi <= outer.hi
    }

    pub fn contains(self, value: Int) -> bool {
        Self::single(value).within(self)
    }

    pub fn has_negatives(self) -> bool {
        self.lo.is_negative()
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> u128 {
        self.lo.magnitude().max(self.hi.magnitude())
    }

    pub fn fits(self, lane: Lane) -> bool {
        self.within(lane.range())
    }

    /// The narrowest lane of at least `bytes` that holds the range, signed where there is a choice.
    pub fn lane_from(self, bytes: u32) -> Option<Lane> {
        let bits = self.lo.significant_bits().max(self.hi.significant_bits());
        let bytes = (bits + u32::from(self.has_negatives()))
            .div_ceil(8)
            .next_power_of_two()
            .max(bytes);
        (bytes <= 16).then_some(Lane {
            bytes,
            signed: bits < bytes * 8,
        })
    }

    pub fn lane(self) -> Option<Lane> {
        self.lane_from(1)
    }

    /// The bytes that a value needs; 32 if no machine integer holds it.
    pub fn bytes(self) -> u32 {
        self.lane().map_or(32, |lane| lane.bytes)
    }
}

impl Lane {
    pub const I16: Self = Self {
        bytes: 2,
        signed: true,
    };
    pub const U16: Self = Self {
        bytes: 2,
        signed: false,
    };
    pub const I32: Self = Self {
        bytes: 4,
        signed: true,
    };
    pub const U32: Self = Self {
        bytes: 4,
        signed: false,
    };
    pub const I64: Self = Self {
        bytes: 8,
        signed: true,
    };

    pub fn bits(self) -> u32 {
        self.bytes * 8
    }

    pub fn range(self) -> Range {
        Range::of_bits(self.bits(), self.signed)
    }

    /// The lane types that vectors have, narrowest first.
    pub fn all() -> impl Iterator<Item = Self> {
        [1, 2, 4, 8]
            .into_iter()
            .flat_map(|bytes| [false, true].map(|signed| Self { bytes, signed }))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..={}", self.lo, self.hi)
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits())
    }
}
