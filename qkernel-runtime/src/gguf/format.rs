//! The block formats, and where each keeps its codes.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use crate::error::Error;

/// Declares [`Format`] from one row for each variant.
macro_rules! formats {
    ($(
        $(#[$doc:meta])*
        $variant:ident = ($name:literal, $number:literal, $len:literal in $bytes:literal,
            $codes:expr, $width:literal),
    )*) => {
        /// A block format of GGUF.
        ///
        /// ```
        /// use qkernel_runtime::gguf::Format;
        ///
        /// let format = Format::from_gguf(12)?;
        /// assert_eq!(format, Format::Q4K);
        /// assert_eq!((format.block_len(), format.block_bytes()), (256, 144));
        /// # Ok::<(), qkernel_runtime::Error>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $variant,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// Its name in GGUF, such as `Q4_K`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The number that stands for it as a tensor's type in a GGUF file.
            pub const fn to_gguf(self) -> u32 {
                match self {
                    $(Self::$variant => $number,)*
                }
            }

            /// The number of values in a block.
            #[inline]
            pub const fn block_len(self) -> usize {
                match self {
                    $(Self::$variant => $len,)*
                }
            }

            /// The number of bytes in a block.
            #[inline]
            pub const fn block_bytes(self) -> usize {
                match self {
                    $(Self::$variant => $bytes,)*
                }
            }

            /// The bytes of a block that hold its codes. The rest hold what its values share.
            #[inline]
            pub(super) const fn codes(self) -> Range<usize> {
                match self {
                    $(Self::$variant => $codes,)*
                }
            }

            /// Cut into lines of this length, the codes and the values agree column by column.
            #[inline]
            pub(super) const fn line_len(self) -> usize {
                match self {
                    $(Self::$variant => $width,)*
                }
            }
        }
    };
}

// The name, the type number, a block's values and bytes, its codes, and the length of a line.
formats! {
    /// 32 codes of 8 bits, and a scale.
    Q8_0 = ("Q8_0", 8, 32 in 34, 2..34, 32),
    /// 32 codes of 4 bits, and a scale.
    Q4_0 = ("Q4_0", 2, 32 in 18, 2..18, 16),
    /// 32 codes of 4 bits, a scale and a minimum.
    Q4_1 = ("Q4_1", 3, 32 in 20, 4..20, 16),
    /// 32 codes of 5 bits, and a scale.
    Q5_0 = ("Q5_0", 6, 32 in 22, 6..22, 16),
    /// 32 codes of 5 bits, a scale and a minimum.
    Q5_1 = ("Q5_1", 7, 32 in 24, 8..24, 16),
    /// 256 codes of 2 bits, with a 4-bit scale and minimum for each 16.
    Q2K = ("Q2_K", 10, 256 in 84, 16..80, 16),
    /// 256 codes of 3 bits, with a 6-bit scale for each 16.
    Q3K = ("Q3_K", 11, 256 in 110, 0..96, 16),
    /// 256 codes of 4 bits, with a 6-bit scale and minimum for each 32.
    Q4K = ("Q4_K", 12, 256 in 144, 16..144, 32),
    /// 256 codes of 5 bits, with a 6-bit scale and minimum for each 32.
    Q5K = ("Q5_K", 13, 256 in 176, 16..176, 32),
    /// 256 codes of 6 bits, with an 8-bit scale for each 16.
    Q6K = ("Q6_K", 14, 256 in 210, 0..192, 16),
    /// 32 indices of 4 bits into a fixed, uneven table, and a scale.
    Iq4Nl = ("IQ4_NL", 20, 32 in 18, 2..18, 16),
    /// 32 floats of 4 bits, and a power of two.
    Mxfp4 = ("MXFP4", 39, 32 in 17, 1..17, 16),
}

impl Format {
    /// The format with this type number in a GGUF file.
    ///
    /// # Errors
    /// If there is none. The plain types, such as `F32`, are not block formats.
    pub fn from_gguf(number: u32) -> Result<Self, Error> {
        let mut all = Self::ALL.iter().copied();
        all.find(|format| format.to_gguf() == number)
            .ok_or_else(|| {
                let describe = |format: &Self| format!("{} ({format})", format.to_gguf());
                let known: Vec<_> = Self::ALL.iter().map(describe).collect();
                Error::InvalidValue {
                    operand: "number",
                    value: number.to_string(),
                    expected: format!("one of {}", known.join(", ")),
                }
            })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
