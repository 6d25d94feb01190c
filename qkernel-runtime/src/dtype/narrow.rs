//! The element types of 8 bits or fewer that Rust lacks.
//!
//! Each is one byte, with the code in the low bits and the spare bits zero.
#![expect(
    non_camel_case_types,
    reason = "they are spelt like the primitives that they stand beside"
)]

use core::cmp::Ordering;
use core::fmt;

use super::minifloat::{decode, encode};
use super::runtime::DType;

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

const fn range(dtype: DType) -> (i128, i128) {
    dtype.integer_range().expect("an integer dtype")
}

macro_rules! integer {
    ($(#[$doc:meta])* $name:ident, $dtype:ident, $primitive:ty) => {
        narrow!($(#[$doc])* #[derive(Default, PartialEq, Eq, Hash)] $name, $dtype, get);

        impl $name {
            /// The least value.
            pub const MIN: Self = Self::from_bits(range(DType::$dtype).0 as u8);
            /// The greatest value.
            pub const MAX: Self = Self::from_bits(range(DType::$dtype).1 as u8);

            /// The given value, if it is in range.
            #[inline]
            pub const fn new(value: $primitive) -> Option<Self> {
                let wrapped = Self::from_bits(value as u8);
                if wrapped.get() == value { Some(wrapped) } else { None }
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
                let nearest = libm::rintf(value) as $primitive;
                Self::from_bits(nearest.clamp(Self::MIN.get(), Self::MAX.get()) as u8)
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

macro_rules! exponent_only {
    ($(#[$doc:meta])* $name:ident, $dtype:ident) => {
        float!($(#[$doc])* $name, $dtype);

        impl $name {
            /// The least value.
            pub const MIN: Self = Self(0);
            /// The greatest value.
            pub const MAX: Self = Self(DType::$dtype.greatest_code() as u8);
        }
    };
}

macro_rules! by_kind {
    (Unsigned; $($rest:tt)*) => { integer!($($rest)*, u8); };
    (Signed; $($rest:tt)*) => { integer!($($rest)*, i8); };
    (Mini($exponent:tt, 0, $($format:tt)*); $($rest:tt)*) => { exponent_only!($($rest)*); };
    (Mini $format:tt; $($rest:tt)*) => { signed_float!($($rest)*); };
}

macro_rules! define {
    (existing $existing:tt narrow {$(
        $(#[$doc:meta])* $variant:ident, $name:ident, $onnx:tt, $bits:tt,
        $kind:ident $(($($format:tt)*))?;
    )*}) => {
        $(by_kind!($kind $(($($format)*))?; $(#[$doc])* $name, $variant);)*
    };
}

dtype_table!(define);
