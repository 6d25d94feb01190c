//! The element types of 8 bits or fewer that Rust lacks.
//!
//! Each is one byte, with the code in the low bits and the spare bits zero.
#![expect(
    non_camel_case_types,
    reason = "they are spelt like the primitives that they stand beside"
)]

use core::cmp::Ordering;
use core::fmt;

use super::DType;
use super::minifloat::{decode, encode};

/// What integers and floats share. `$number` is the method that gives the value as a primitive.
macro_rules! narrow {
    ($(#[$attribute:meta])* $name:ident, $dtype:ident, $number:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(u8);

        impl $name {
            /// The value whose code is in the low bits of `bits`. Any higher bits are ignored.
            #[inline]
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits & (u8::MAX >> (8 - DType::$dtype.bits())))
            }

            /// The code, in the low bits.
            #[inline]
            pub const fn to_bits(self) -> u8 {
                self.0
            }
        }

        impl From<$name> for f32 {
            #[inline]
            fn from(value: $name) -> f32 {
                value.to_f32()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.$number(), f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.$number(), f)
            }
        }
    };
}

macro_rules! integer {
    ($(#[$doc:meta])* $name:ident, $dtype:ident, $primitive:ty, $min:literal..=$max:literal) => {
        narrow!($(#[$doc])* #[derive(Default, PartialEq, Eq, Hash)] $name, $dtype, get);

        impl $name {
            /// The least value.
            pub const MIN: Self = Self::from_bits(($min as $primitive) as u8);
            /// The greatest value.
            pub const MAX: Self = Self::from_bits($max);

            /// The given value, if it is in range.
            #[inline]
            pub const fn new(value: $primitive) -> Option<Self> {
                if matches!(value, $min..=$max) { Some(Self::from_bits(value as u8)) } else { None }
            }

            /// The value.
            #[inline]
            pub const fn get(self) -> $primitive {
                let spare = 8 - DType::$dtype.bits();
                (self.0 << spare) as $primitive >> spare
            }

            /// The nearest value, ties to even, saturating. NaN gives 0.
            #[inline]
            pub fn from_f32(value: f32) -> Self {
                Self::from_bits((libm::rintf(value) as $primitive).clamp($min, $max) as u8)
            }

            /// The value, exactly.
            #[inline]
            pub const fn to_f32(self) -> f32 {
                self.get() as f32
            }
        }

        impl From<$name> for $primitive {
            #[inline]
            fn from(value: $name) -> $primitive {
                value.get()
            }
        }

        impl Ord for $name {
            fn cmp(&self, other: &Self) -> Ordering {
                self.get().cmp(&other.get())
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }
    };
}

macro_rules! float {
    ($(#[$attribute:meta])* $name:ident, $dtype:ident) => {
        narrow!($(#[$attribute])* $name, $dtype, to_f32);

        impl $name {
            /// The value, exactly.
            #[inline]
            pub const fn to_f32(self) -> f32 {
                decode(DType::$dtype, self.0 as u16)
            }
        }

        /// Compares values as `f32` does, not codes.
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }
    };
}

macro_rules! signed_float {
    ($(#[$doc:meta])* $name:ident, $dtype:ident) => {
        float!($(#[$doc])* #[derive(Default)] $name, $dtype);

        impl $name {
            /// The least finite value.
            pub const MIN: Self = Self::from_f32(f32::MIN);
            /// The greatest finite value.
            pub const MAX: Self = Self::from_f32(f32::MAX);

            /// The nearest value, ties to even. Overflow and infinity saturate.
            #[inline]
            pub const fn from_f32(value: f32) -> Self {
                Self(encode(DType::$dtype, value as f64, true) as u8)
            }
        }
    };
}

integer! {
    /// An unsigned 4-bit integer. Tensors pack two to a byte, the first in the low bits.
    u4, U4, u8, 0..=15
}
integer! {
    /// A signed 4-bit integer. Tensors pack two to a byte, the first in the low bits.
    ///
    /// ```
    /// use qkernel_runtime::i4;
    ///
    /// assert_eq!(i4::new(-3).map(i4::to_bits), Some(0b1101));
    /// assert_eq!(i4::new(8), None);
    /// ```
    i4, I4, i8, -8..=7
}
integer! {
    /// An unsigned 2-bit integer. Tensors pack four to a byte, the first in the low bits.
    u2, U2, u8, 0..=3
}
integer! {
    /// A signed 2-bit integer. Tensors pack four to a byte, the first in the low bits.
    i2, I2, i8, -2..=1
}
signed_float! {
    /// An 8-bit float with 3 fraction bits. It reaches ±448, and has NaN but no infinity.
    ///
    /// ```
    /// use qkernel_runtime::f8e4m3fn;
    ///
    /// assert_eq!(f8e4m3fn::from_f32(0.3).to_f32(), 0.3125);
    /// assert_eq!(f8e4m3fn::from_f32(1e9).to_f32(), 448.0);
    /// ```
    f8e4m3fn, F8E4M3Fn
}
signed_float! {
    /// An 8-bit float with 3 fraction bits. It reaches ±240, and has NaN but no infinity or negative zero.
    f8e4m3fnuz, F8E4M3Fnuz
}
signed_float! {
    /// An 8-bit float with 2 fraction bits: the upper half of an `f16`. It reaches ±57344.
    f8e5m2, F8E5M2
}
signed_float! {
    /// An 8-bit float with 2 fraction bits. It reaches ±57344, and has NaN but no infinity or negative zero.
    f8e5m2fnuz, F8E5M2Fnuz
}
signed_float! {
    /// A 4-bit float: ±0, 0.5, 1, 1.5, 2, 3, 4 or 6. NaN converts to +0. Tensors pack two to a byte, the first in the
    /// low bits.
    f4e2m1, F4E2M1
}
float! {
    /// A scale that is a power of two: code `c` is 2<sup>c - 127</sup>, and 255 is NaN. Kernels only read it.
    f8e8m0, F8E8M0
}

impl f8e8m0 {
    /// The least value, 2<sup>-127</sup>.
    pub const MIN: Self = Self(0);
    /// The greatest value, 2<sup>127</sup>.
    pub const MAX: Self = Self(254);
}
