//! Each refusal names its operand and values, and leaves the output untouched.

use std::mem::MaybeUninit;

use qkernel_runtime::prelude::*;

use crate::examples::{add_gelu, dequantize, subtract, subtract_with};
use crate::kernels::{wide_param, wrapping};

const CODES: [u8; 6] = [1; 6];

/// `call` gets an output of shape `[2, 3]`.
#[track_caller]
fn assert_refused<T: qkernel_runtime::Element>(
    call: impl FnOnce(ViewMut<T>) -> Result<(), Error>,
    message: &str,
) {
    let mut bytes = vec![0x5a; 6 * T::DTYPE.bits() / 8];
    let error = call(ViewMut::from_bytes(&mut bytes, &[2, 3]).unwrap())
        .unwrap_err()
        .to_string();
    assert!(error.contains(message), "{error}");
    assert!(bytes.iter().all(|&byte| byte == 0x5a));
}

fn codes() -> View<'static, u8> {
    View::new(&CODES, &[2, 3]).unwrap()
}

#[test]
fn shapes() {
    let message = "`b` has shape [2], which does not broadcast to the output's [2, 3]";
    assert_refused::<u8>(|out| subtract(codes(), &[1_u8; 2], out), message);
    assert_refused::<u8>(|out| subtract(&CODES, codes(), out), "`a` has shape [6]");
    assert_refused::<u8>(
        |out| subtract(codes().reshape(&[1, 2, 3])?, codes(), out),
        "`a` has shape [1, 2, 3]",
    );
    let mut out = [7_u8; 100];
    assert!(matches!(
        subtract(&[1_u8; 101], &[1_u8; 100], &mut out),
        Err(Error::ShapeMismatch { operand: "a", .. })
    ));
    assert_eq!(out, [7; 100]);
}

#[test]
fn params() {
    let refused = |scales: &[f32], zeros: &[u8], granularity, message| {
        let x = Quantized::from_parts(codes(), scales, Some(zeros), granularity);
        assert_refused::<f32>(|out| dequantize(x, out), message);
    };
    let (axis, block) = (
        |axis| Granularity::PerAxis { axis },
        |axis, size| Granularity::PerBlock { axis, size },
    );
    refused(
        &[1.0; 3],
        &[0],
        Granularity::PerTensor,
        "the scale of `x` has shape [3] but no axis",
    );
    refused(
        &[1.0; 3],
        &[0],
        axis(0),
        "the scale of `x` has shape [3], but needs [2]",
    );
    refused(
        &[],
        &[0],
        axis(0),
        "the scale of `x` has shape [0], but needs [2]",
    );
    refused(
        &[1.0; 3],
        &[0; 2],
        axis(1),
        "the zero point of `x` has shape [2], but needs [3]",
    );
    refused(
        &[1.0],
        &[0; 3],
        axis(1),
        "the zero point of `x` has shape [3], but needs [1]",
    );
    refused(
        &[1.0; 3],
        &[0],
        axis(2),
        "axis 2 of `x` is out of range for 2 dimensions",
    );
    refused(&[1.0; 3], &[0], axis(-3), "axis -3 of `x`");
    refused(
        &[1.0; 4],
        &[0],
        block(1, 2),
        "the scale of `x` has shape [4], but needs [2, 2]",
    );
    refused(&[1.0; 4], &[0], block(1, 0), "the block size of `x` is 0");

    let (wide, narrow) = (Param::per_axis(&[1_i64; 2], -1), u2::MAX);
    assert_refused::<i64>(
        |out| wide_param(codes(), wide, narrow, out),
        "the value of `wide` has shape [2], but needs [3]",
    );
    let x = Quantized::new(codes(), 1.0_f32, 0_u8);
    let message = "the scale of `output` has shape [2] but no axis";
    assert_refused::<u8>(
        |out| add_gelu(x, x, Quantized::symmetric(out, &[1.0_f32; 2])),
        message,
    );
}

#[test]
fn dtypes() {
    let signed = View::from(&[0_i8][..]).into_dyn();
    let message = "the zero point of `x` is i8, but its codes are u8";
    assert_refused::<f32>(
        |out| dequantize(Quantized::new(codes(), 1.0_f32, signed), out),
        message,
    );
    let message = "`wrapping` is not declared for a: u8, b: i8, output: u8; it is declared for (u8, u8) -> u8, (u16, u16)";
    assert_refused::<u8>(
        |out| wrapping(codes().into_dyn(), signed, out.into_dyn()),
        message,
    );
}

#[qkernel]
fn from_fp8(x: Quantized<f8e5m2>) -> f32 {
    x
}

#[test]
fn float_codes_have_no_zero_point() {
    let [zero, two] = [0.0, 2.0].map(f8e5m2::from_f32);
    let (codes, zeros) = ([two; 3], [zero, two, zero]);
    let x = Quantized::new(&codes, &[1.0_f32; 3], &zeros).per_axis(0);
    assert_refused::<f32>(
        |out| from_fp8(x, out),
        "the zero point of `x` is 2, but f8e5m2 codes only take 0",
    );
    let mut out = [0.0_f32; 3];
    from_fp8(Quantized::new(&codes, 4.0_f32, zero), &mut out).unwrap();
    assert_eq!(out, [8.0; 3]);
}

#[test]
fn policies() {
    let refused = |options, message| {
        assert_refused::<u8>(
            |out| subtract_with(&options, codes(), codes(), out),
            message,
        )
    };
    refused(
        Options::new().clamp(Clamp::Wrap),
        "`subtract` is not declared for `clamp = wrap`; it lists saturate",
    );
    refused(
        Options::new().clamp(Clamp::Range { min: 1, max: 2 }),
        "`clamp = 1..=2`",
    );
    refused(
        Options::new().round(Round::Up),
        "`round = up`; it lists nearest_even",
    );
    refused(
        Options::new().scaling(Scaling::Reciprocal),
        "`scaling = reciprocal`; it lists divide",
    );
}

#[test]
fn uninitialised_memory_is_not_read_in_place() {
    let error = subtract(
        &[1_u8; 64],
        InPlace,
        &mut [MaybeUninit::<u8>::uninit(); 64][..],
    )
    .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("`b` is `InPlace`, but the output is uninitialised"),
        "{error}"
    );
}
