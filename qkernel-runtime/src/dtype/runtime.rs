//! Element types as run-time values.

use core::fmt;

use super::kind::{Kind, Specials};

/// Declares [`DType`] from the table.
macro_rules! declare {
    ($($section:ident {$(
        $(#[$doc:meta])* $variant:ident, $name:ident, $onnx:tt, $bits:tt, $kind:expr;
    )*})*) => {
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
            $($($(#[$doc])* $variant,)*)*
        }

        impl DType {
            /// Every dtype.
            pub const ALL: &'static [DType] = &[$($(Self::$variant,)*)*];

            /// The name of the element type, as written in a kernel.
            pub const fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => stringify!($name),)*)*
                }
            }

            /// The bits that one element takes in memory: 8 for `bool`.
            #[inline(always)]
            pub const fn bits(self) -> usize {
                match self {
                    $($(Self::$variant => $bits,)*)*
                }
            }

            /// The number of this type in ONNX's `TensorProto.DataType`.
            pub const fn to_onnx(self) -> i32 {
                match self {
                    $($(Self::$variant => $onnx,)*)*
                }
            }

            #[inline(always)]
            pub(super) const fn kind(self) -> Kind {
                use Kind::{Boolean, Float, Mini, Signed, Unsigned};
                match self {
                    $($(Self::$variant => $kind,)*)*
                }
            }
        }
    };
}

dtype_table!(declare);

impl DType {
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
    #[inline(always)]
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let count = 1_i128 << self.bits();
        match self.kind() {
            Kind::Unsigned => Some((0, count - 1)),
            Kind::Signed => Some((-count / 2, count / 2 - 1)),
            _ => None,
        }
    }

    /// The greatest finite value of a float dtype.
    #[inline]
    pub const fn max_finite(self) -> Option<f64> {
        match self.kind() {
            Kind::Float if self.bits() == 32 => Some(f32::MAX as f64),
            Kind::Float => Some(f64::MAX),
            Kind::Mini(_, fraction_bits, bias, _) => {
                let code = self.greatest_code() as u64;
                let rebias = ((1023 - bias) as u64) << 52;
                Some(f64::from_bits((code << (52 - fraction_bits)) + rebias))
            }
            _ => None,
        }
    }

    /// The code of the greatest finite value of a float narrower than `f32`.
    #[inline(always)]
    pub(super) const fn greatest_code(self) -> u16 {
        let Kind::Mini(exponent_bits, fraction_bits, _, specials) = self.kind() else {
            panic!("not a float narrower than f32")
        };
        let highest = (1 << (exponent_bits + fraction_bits)) - 1_u32;
        let not_finite = match specials {
            Specials::Ieee => 1 << fraction_bits,
            Specials::HighestIsNan | Specials::ExponentOnly => 1,
            Specials::NegativeZeroIsNan | Specials::None => 0,
        };
        (highest - not_finite) as u16
    }

    /// The bytes that `len` contiguous elements take, the last perhaps in part. `None` if that does
    /// not fit `isize`.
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
