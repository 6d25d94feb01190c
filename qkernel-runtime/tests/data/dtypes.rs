use qkernel_runtime::{DType, Dyn, Element, ElementType, Error};
use qkernel_runtime::{
    bf16, f4e2m1, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f8e8m0, f16, i2, i4, u2, u4,
};

use crate::assert_refused;

#[test]
fn names_widths_and_onnx_numbers() {
    macro_rules! rows {
        ($($type:ident $bits:literal $onnx:literal),*) => {
            [$((<$type>::DTYPE, <$type>::STATIC_DTYPE, stringify!($type), $bits, $onnx)),*]
        };
    }
    // The numbers are those of `TensorProto.DataType` in the `onnx` Python package.
    let rows = rows!(
        bool 8 9, u8 8 2, i8 8 3, u16 16 4, i16 16 5, u32 32 12, i32 32 6, u64 64 13, i64 64 7, f16 16 10, bf16 16 16,
        f32 32 1, f64 64 11, u4 4 21, i4 4 22, u2 2 25, i2 2 26, f8e4m3fn 8 17, f8e4m3fnuz 8 18, f8e5m2 8 19,
        f8e5m2fnuz 8 20, f4e2m1 4 23, f8e8m0 8 24
    );
    assert_eq!(rows.map(|row| row.0), DType::ALL);
    for (dtype, static_dtype, name, bits, onnx) in rows {
        assert_eq!(
            (static_dtype, dtype.to_string().as_str()),
            (Some(dtype), name)
        );
        assert_eq!(
            (dtype.bits(), dtype.is_packed(), dtype.to_onnx()),
            (bits, bits < 8, onnx)
        );
        assert_eq!(
            (name.parse(), DType::from_onnx(onnx)),
            (Ok(dtype), Ok(dtype))
        );
        assert_eq!(
            (dtype.is_integer(), dtype.is_float()),
            (name.starts_with(['u', 'i']), name.contains('f'))
        );
    }
    assert_eq!(Dyn::STATIC_DTYPE, None);
}

#[test]
fn unknown_dtypes_are_errors() {
    assert_refused(
        DType::from_onnx(8),
        "ONNX type number 8 has no matching dtype",
    );
    let error: Error = "float".parse::<DType>().unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("unknown dtype `float`; the dtypes are bool, u8, i8,"),
        "{error}"
    );
}

#[test]
fn ranges_and_sizes() {
    assert_eq!(DType::U64.integer_range(), Some((0, u64::MAX.into())));
    assert_eq!(
        DType::I64.integer_range(),
        Some((i64::MIN.into(), i64::MAX.into()))
    );
    assert_eq!(DType::I2.integer_range(), Some((-2, 1)));
    assert_eq!(
        (DType::Bool.integer_range(), DType::I8.max_finite()),
        (None, None)
    );
    assert_eq!(DType::F16.max_finite(), Some(f16::MAX.to_f64()));
    assert_eq!(DType::Bf16.max_finite(), Some(bf16::MAX.to_f64()));
    assert_eq!(
        [0, 1, 4, 5].map(|len| DType::U2.byte_len(len)),
        [0, 1, 1, 2].map(Some)
    );
    assert_eq!(DType::U16.byte_len(isize::MAX as usize / 2 + 1), None);
}

#[test]
fn narrow_integers() {
    macro_rules! check {
        ($type:ident, $primitive:ty, $min:literal..=$max:literal, $codes:literal) => {
            assert_eq!(($type::MIN.get(), $type::MAX.get()), ($min, $max));
            assert!($type::MIN < $type::MAX);
            for value in <$primitive>::MIN..=<$primitive>::MAX {
                let expected = ($min..=$max)
                    .contains(&value)
                    .then_some((value, value as u8 % $codes));
                assert_eq!(
                    $type::new(value).map(|narrow| (narrow.get(), narrow.to_bits())),
                    expected
                );
                assert_eq!(
                    $type::from_bits(value as u8).to_bits(),
                    value as u8 % $codes
                );
            }
            for value in (-40..=80)
                .map(|quarters| quarters as f32 / 4.0)
                .chain([f32::MIN, f32::INFINITY])
            {
                assert_eq!(
                    $type::from_f32(value).to_f32(),
                    value.round_ties_even().clamp($min as f32, $max as f32)
                );
            }
            assert_eq!($type::from_f32(f32::NAN).get(), 0);
        };
    }
    check!(u4, u8, 0..=15, 16);
    check!(i4, i8, -8..=7, 16);
    check!(u2, u8, 0..=3, 4);
    check!(i2, i8, -2..=1, 4);
    assert_eq!(format!("{} {:?}", i4::MIN, u2::MAX), "-8 3");
}

#[test]
fn narrow_floats() {
    macro_rules! check {
        ($($type:ident $max:literal),*) => {$(
            assert_eq!(($type::MIN.to_f32(), $type::MAX.to_f32()), (-$max, $max));
            assert_eq!($type::DTYPE.max_finite(), Some($max));
            assert_eq!($type::from_f32(f32::NEG_INFINITY), $type::MIN);
            assert_eq!(format!("{0} {0:?}", $type::from_f32(1.01)), "1 1.0");
        )*};
    }
    check!(f8e4m3fn 448.0, f8e4m3fnuz 240.0, f8e5m2 57344.0, f8e5m2fnuz 57344.0, f4e2m1 6.0);
    assert_eq!(
        (f8e8m0::MIN.to_f32(), f8e8m0::MAX.to_f32()),
        (5.877_472e-39, 1.701_411_8e38)
    );
    assert_eq!(
        DType::F8E8M0.max_finite(),
        Some(f8e8m0::MAX.to_f32().into())
    );
    assert_eq!(f4e2m1::from_bits(0xf8).to_bits(), 8);
    assert_eq!(
        f8e4m3fn::from_bits(0x80),
        f8e4m3fn::from_bits(0),
        "zeros are equal"
    );
    assert_ne!(
        f8e4m3fn::from_bits(0x7f),
        f8e4m3fn::from_bits(0x7f),
        "NaN equals nothing"
    );
}
