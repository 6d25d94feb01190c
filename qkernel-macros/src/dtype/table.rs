// The one table of dtypes. The runtime reads this file too, through `define_dtype_table!`, so it
// holds nothing else and has no inner attributes.
//
// A row gives the variant of the runtime's `DType`, the Rust type, the number in ONNX's
// `TensorProto.DataType`, the bits in memory, and the kind. A `Mini` float has the bits of its
// exponent and of its mantissa, its bias, and which codes are not finite.

/// Hands the table to the macro `$reader`. Rust or `half` has the `existing` types, and the runtime
/// defines the `narrow` ones.
macro_rules! dtype_table {
    ($reader:ident) => {
        $reader! {
            existing {
                /// One byte; any value but zero is true.
                Bool, bool, 9, 8, Boolean;
                /// Unsigned 8-bit integer.
                U8, u8, 2, 8, Unsigned;
                /// Signed 8-bit integer.
                I8, i8, 3, 8, Signed;
                /// Unsigned 16-bit integer.
                U16, u16, 4, 16, Unsigned;
                /// Signed 16-bit integer.
                I16, i16, 5, 16, Signed;
                /// Unsigned 32-bit integer.
                U32, u32, 12, 32, Unsigned;
                /// Signed 32-bit integer.
                I32, i32, 6, 32, Signed;
                /// Unsigned 64-bit integer.
                U64, u64, 13, 64, Unsigned;
                /// Signed 64-bit integer.
                I64, i64, 7, 64, Signed;
                /// IEEE half precision.
                F16, f16, 10, 16, Mini(5, 10, 15, Specials::Ieee);
                /// The upper half of an `f32`.
                Bf16, bf16, 16, 16, Mini(8, 7, 127, Specials::Ieee);
                /// IEEE single precision.
                F32, f32, 1, 32, Float;
                /// IEEE double precision.
                F64, f64, 11, 64, Float;
            }
            narrow {
                /// Unsigned 4-bit integer. Tensors pack two to a byte, the first in the low bits.
                U4, u4, 21, 4, Unsigned;
                /// Signed 4-bit integer. Tensors pack two to a byte, the first in the low bits.
                I4, i4, 22, 4, Signed;
                /// Unsigned 2-bit integer. Tensors pack four to a byte, the first in the low bits.
                U2, u2, 25, 2, Unsigned;
                /// Signed 2-bit integer. Tensors pack four to a byte, the first in the low bits.
                I2, i2, 26, 2, Signed;
                /// 8-bit float with 3 fraction bits. It reaches ±448, and has NaN but no infinity.
                F8E4M3Fn, f8e4m3fn, 17, 8, Mini(4, 3, 7, Specials::HighestIsNan);
                /// 8-bit float with 3 fraction bits. It reaches ±240, and has NaN but no infinity
                /// or negative zero.
                F8E4M3Fnuz, f8e4m3fnuz, 18, 8, Mini(4, 3, 8, Specials::NegativeZeroIsNan);
                /// 8-bit float with 2 fraction bits: the upper half of an `f16`. It reaches ±57344.
                F8E5M2, f8e5m2, 19, 8, Mini(5, 2, 15, Specials::Ieee);
                /// 8-bit float with 2 fraction bits. It reaches ±57344, and has NaN but no infinity
                /// or negative zero.
                F8E5M2Fnuz, f8e5m2fnuz, 20, 8, Mini(5, 2, 16, Specials::NegativeZeroIsNan);
                /// 4-bit float: ±0, 0.5, 1, 1.5, 2, 3, 4 or 6. NaN converts to +0. Tensors pack two
                /// to a byte, the first in the low bits.
                F4E2M1, f4e2m1, 23, 4, Mini(2, 1, 1, Specials::None);
                /// A scale that is a power of two: code `c` is 2<sup>c - 127</sup>, and 255 is NaN.
                F8E8M0, f8e8m0, 24, 8, Mini(8, 0, 127, Specials::ExponentOnly);
            }
        }
    };
}
