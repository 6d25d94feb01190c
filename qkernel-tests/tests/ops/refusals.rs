//! What an op does not take is an error that says what it does take, and leaves the output untouched.

use qkernel_runtime::DType::*;
use qkernel_runtime::ops::FixedRounding;
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Data;
use qkernel_tests::dispatch::{Failure, Op, call_on};

fn plain(dtype: DType) -> Data {
    Data::from_fn(dtype, &[100], |_| 1)
}

fn quantized(dtype: DType, scale: DType) -> Data {
    plain(dtype).quantized(
        Data::from_fn(scale, &[], |_| 0),
        None,
        Granularity::PerTensor,
    )
}

#[track_caller]
fn assert_refused(op: Op, inputs: &[Data], output: Data, parts: &[&str]) {
    let mut written = output.clone();
    let Err(Failure::Refused(error)) = call_on(&op, Options::new(), inputs, &mut written) else {
        panic!("{op:?} was not refused");
    };
    assert!(
        parts.iter().all(|part| error.to_string().contains(part)),
        "{error}"
    );
    assert_eq!(written, output);
}

#[test]
fn undeclared_dtypes_list_the_declared_ones() {
    let refused = |name, inputs: &[Data], output, given, declared| {
        assert_refused(Op::named(name), inputs, output, &[name, given, declared]);
    };
    for name in ["add", "subtract", "multiply", "divide", "divide_or_zero"] {
        refused(
            name,
            &[plain(U4), plain(U4)],
            plain(U4),
            "a: u4",
            "u64 | i64 | f16",
        );
        refused(
            name,
            &[plain(U8), plain(I8)],
            plain(U8),
            "b: i8",
            "the same",
        );
        let wide = quantized(U16, F32);
        refused(
            name,
            &[wide.clone(), wide.clone()],
            wide,
            "Quantized<u16, f32>",
            "Quantized<u8 | i8 | i16, f32>",
        );
    }
    refused(
        "divide",
        &[plain(Bool), plain(Bool)],
        plain(Bool),
        "a: bool",
        "(u8 | i8",
    );
    for name in [
        "neg", "abs", "round", "sqrt", "rsqrt", "exp", "log", "sin", "cos", "tanh", "sigmoid",
        "erf",
    ] {
        refused(
            name,
            &[plain(U8)],
            plain(U8),
            "x: u8",
            "f16 | bf16 | f32 | f64",
        );
        refused(name, &[plain(F32)], plain(F16), "output: f16", "the same");
        refused(
            name,
            &[quantized(U8, F16)],
            quantized(U8, F32),
            "Quantized<u8, f16>",
            "Quantized<u8 | i8 | i16, f32>",
        );
    }
    refused(
        "cast",
        &[quantized(U8, F32)],
        plain(F64),
        "output: f64",
        "u32 | i32 | f16 | f32",
    );
    refused(
        "dequantize_linear",
        &[quantized(U8, F64)],
        plain(F32),
        "Quantized<u8, f64>",
        "f16 | bf16 | f32 | f8e8m0",
    );
    refused(
        "quantize_linear",
        &[plain(F32)],
        quantized(I32, F32),
        "Quantized<i32, f32>",
        "u8 | i8 | u16 | i16 | u4",
    );
    refused(
        "requantize",
        &[quantized(U8, F32)],
        quantized(I32, F32),
        "Quantized<i32, f32>",
        "u8 | i8 | u16 | i16,",
    );
    refused(
        "dynamic_quantize_linear",
        &[plain(F16)],
        plain(U8),
        "x: f16",
        "(f32)",
    );
}

#[test]
fn values_out_of_range() {
    let fixed = Op {
        rounding: Some(FixedRounding::Double),
        ..Op::named("requantize_fixed")
    };
    let ending_in = |value: i64| {
        Data::from_fn(
            I32,
            &[100],
            |index| if index == 99 { value as u64 } else { 0 },
        )
    };
    for (multiplier, exponent, message) in [
        (-1, 0, "`multiplier` is -1"),
        (0, 31, "`exponent` is 31, but must be within -31..=30"),
        (0, -32, "is -32"),
    ] {
        assert_refused(
            fixed,
            &[
                plain(I32),
                ending_in(multiplier),
                ending_in(exponent),
                plain(U8),
            ],
            plain(U8),
            &[message],
        );
    }
    assert_refused(
        fixed,
        &[I32, I32, I32, I8].map(plain),
        plain(U8),
        &["zero_point: i8", "(i32, i32, i32, u8) -> u8"],
    );

    let (quantize, x) = (Op::named("quantize_linear"), [plain(F32)]);
    assert_refused(
        Op {
            precision: Some(F64),
            ..quantize
        },
        &x,
        quantized(U8, F32),
        &["`precision` is f64"],
    );
    for (min, max) in [(5, 4), (256, 300)] {
        let (op, message) = (
            Op {
                clamp: Some(Clamp::Range { min, max }),
                ..quantize
            },
            format!("{min}..={max}"),
        );
        assert_refused(op, &x, quantized(U8, F32), &[&message, "0..=255"]);
    }
}

#[test]
fn undeclared_policies() {
    let wrapping = Op {
        clamp: Some(Clamp::Wrap),
        ..Op::named("exp")
    };
    assert_refused(
        wrapping,
        &[plain(F32)],
        plain(F32),
        &["`exp`", "clamp = wrap"],
    );
    let reciprocal = Op {
        scaling: Some(Scaling::Reciprocal),
        round: Some(Round::Up),
        ..Op::named("requantize")
    };
    assert_refused(
        reciprocal,
        &[quantized(U8, F32)],
        quantized(U8, F32),
        &["`requantize`", "scaling = reciprocal"],
    );
}
