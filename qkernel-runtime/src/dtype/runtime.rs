//! Element types as run-time values.

use core::fmt;
use core::str::FromStr;

use crate::error::Error;

/// Declares [`DType`] from one row per variant: its name, its width in bits and ONNX's type number.
macro_rules! dtypes {
    ($($(#[$doc:meta])* $variant:ident = ($name:literal, $bits:literal, $onnx:literal),)*) => {
        /// An element type, as a value. Formats and packing are ONNX's.
        ///
        /// ```
        /// use qkernel_runtime::DType;
        ///
        /// let dtype: DType = "i4".parse()?;
        /// assert_eq!((dtype.bits(), dtype.integer_range()), (4, Some((-8, 7))));
        /// assert_eq!(DType::from_onnx(22)?, dtype);
        /// # Ok::<(), qkernel_runtime::Error>(())
        /// ```
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum DType {
            $($(#[$doc])* $variant,)*
        }

        impl DType {
            /// Every dtype.
            pub const ALL: &'static [DType] = &[$(Self::$variant),*];

            /// The name of the element type, as written in a kernel.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The bits that one element takes in memory: 8 for `bool`.
            #[inline]
           pub const fn bits(self) -> usize {
                match self {
                    $(Self::$variant => $bits,)*
                }
            }

            /// The number of this type in ONNX's `TensorProto.DataType`.
            pub const fn to_onnx(self) -> i32 {
                match self {
                    $(Self::$variant => $onnx,)*
                }
            }
        }
    };
}

dtypes! {
    /// One byte; any value but zero is true.
    Bool = ("bool", 8, 9),
    /// Unsigned 8-bit integer.
    U8 = ("u8", 8, 2),
    /// Signed 8-bit integer.
    I8 = ("i8", 8, 3),
    /// Unsigned 16-bit integer.
    U16 = ("u16", 16, 4),
    /// Signed 16-bit integer.
    I16 = ("i16", 16, 5),
    /// Unsigned 32-bit integer.
    U32 = ("u32", 32, 12),
    /// Signed 32-bit integer.
    I32 = ("i32", 32, 6),
    /// Unsigned 64-bit integer.
    U64 = ("u64", 64, 13),
    /// Signed 64-bit integer.
    I64 = ("i64", 64, 7),
    /// IEEE half precision.
    F16 = ("f16", 16, 10),
    /// The upper half of an `f32`.
    Bf16 = ("bf16", 16, 16),
    /// IEEE single precision.
    F32 = ("f32", 32, 1),
    /// IEEE double precision.
    F64 = ("f64", 64, 11),
    /// Unsigned 4-bit integer, packed two to a byte.
    U4 = ("u4", 4, 21),
    /// Signed 4-bit integer, packed two to a byte.
    I4 = ("i4", 4, 22),
    /// Unsigned 2-bit integer, packed four to a byte.
    U2 = ("u2", 2, 25),
    /// Signed 2-bit integer, packed four to a byte.
    I2 = ("i2", 2, 26),
    /// 8-bit float up to 448, with no infinity.
    F8E4M3Fn = ("f8e4m3fn", 8, 17),
    /// 8-bit float up to 240, with no infinity or negative zero.
    F8E4M3Fnuz = ("f8e4m3fnuz", 8, 18),
    /// 8-bit float up to 57344, with infinities.
    F8E5M2 = ("f8e5m2", 8, 19),
    /// 8-bit float up to 57344, with no infinity or negative zero.
    F8E5M2Fnuz = ("f8e5m2fnuz", 8, 20),
    /// 4-bit float up to 6, with no infinity or NaN, packed two to a byte.
    F4E2M1 = ("f4e2m1", 4, 23),
    /// A power of two from 2^-127 to 2^127, or NaN. Kernels only read it, as a scale.
    F8E8M0 = ("f8e8m0", 8, 24),
}

impl DType {
    /// The dtype with this number in ONNX's `TensorProto.DataType`.
    ///
    /// # Errors
    /// If there is none, as for strings and complex numbers.
    pub fn from_onnx(number: i32) -> Result<Self, Error> {
        Self::ALL
            .iter()
            .copied()
            .find(|dtype| dtype.to_onnx() == number)
            .ok_or(Error::UnknownOnnxType { number })
    }

    /// Whether several elements share a byte.
    #[inline]
    pub const fn is_packed(self) -> bool {
        self.bits() < 8
    }

    /// Whether this is a signed or unsigned integer. `bool` is not.
    #[inline]
    pub const fn is_integer(self) -> bool {
        self.integer_range().is_some()
    }

    /// Whether this is a floating-point format of any width.
    #[inline]
    pub const fn is_float(self) -> bool {
        !self.is_integer() && !matches!(self, Self::Bool)
    }

    /// The least and the greatest value of an integer dtype.
    #[inline]
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let count = 1_i128 << self.bits();
        match self {
            Self::U2 | Self::U4 | Self::U8 | Self::U16 | Self::U32 | Self::U64 => {
                Some((0, count - 1))
            }
            Self::I2 | Self::I4 | Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                Some((-count / 2, count / 2 - 1))
            }
            _ => None,
        }
    }

    /// The greatest finite value of a float dtype.
    #[inline]
    pub const fn max_finite(self) -> Option<f64> {
        Some(match self {
            Self::F16 => 65504.0,
            Self::Bf16 => f32::from_bits(0x7f7f_0000) as f64,
            Self::F32 => f32::MAX as f64,
            Self::F64 => f64::MAX,
            Self::F8E4M3Fn => 448.0,
            Self::F8E4M3Fnuz => 240.0,
            Self::F8E5M2 | Self::F8E5M2Fnuz => 57344.0,
            Self::F4E2M1 => 6.0,
            Self::F8E8M0 => (1_u128 << 127) as f64,
            _ => return None,
        })
    }

    /// The bytes that `len` contiguous elements take, the last perhaps in part. `None` if that does not fit `isize`.
    #[inline]
    pub const fn byte_len(self, len: usize) -> Option<usize> {
        let bytes = (len as u128 * self.bits() as u128).div_ceil(8);
        if bytes <= isize::MAX as u128 {
            Some(bytes as usize)
        } else {
            None
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().copied().find(|dtype| dtype.name() == name);
        found.ok_or_else(|| Error::UnknownDType { name: name.into() })
    }
}
