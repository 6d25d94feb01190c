//! What an operand becomes, and how a result is stored.

use qkernel_runtime::prelude::*;

use crate::harness::{Sample, assert_on_every_isa};

case! { fn f16_loads_exactly(x: f16) -> f32 { x } == x.to_f32() }
case! { fn bf16_loads_exactly(x: bf16) -> f64 { x } == x.to_f32().into() }
case! { fn integers_saturate(x: i64) -> u16 { x } == x.clamp(0, 65535) as u16 }
case! { #[clamp = wrap] fn integers_wrap(x: u32) -> i8 { x + 1 } == x.wrapping_add(1) as i8 }
case! { #[clamp = -127..=127] fn a_range_is_cut_to_the_dtype(x: i32) -> u8 { x } == x.clamp(0, 127) as u8 }
case! { #[clamp = wrap] fn floats_saturate_under_wrap(x: f32) -> i8 { x } == x.round_ties_even() as i8 }
case! { fn floats_saturate_to_64_bits(x: f64) -> u64 { x } == x.round_ties_even() as u64 }
case! { #[clamp = 5..=9, round = up] fn nan_is_zero_before_the_range(x: f32) -> i32 { x } == (x.ceil() as i32).clamp(5, 9) }
case! { fn bool_is_whether_not_zero(x: f32) -> bool { x } == x != 0.0 }
case! { fn integers_round_once_to_f32(x: u64) -> f32 { x + 0 } == x as f32 }
case! { fn f16_overflows_to_infinity(x: f32) -> f16 { x } == f16::from_f32(x) }

// Just above a tie, by less than an `f32` can show. Rounding twice would go down to the even neighbour.
case! {
    fn f64_rounds_once_to_f16(x: u8) -> f16 { 1024.5 + x + 1e-9_f64 } == f16::from_f32(1025.0 + f32::from(x))
}

case! {
    fn integers_round_once_to_bf16(x: u8) -> bf16 { ((257 + 2 * (x & 63)) << 54) + 1 }
    == bf16::from_f32(f32::from(258 + 2 * u16::from(x & 63)) * (1_u64 << 54) as f32)
}

type Store<'a> = &'a dyn Fn(&Options, &[f32], &mut Tensor) -> Result<(), Error>;

/// Repeats each input to fill vectors, and compares the codes that are stored for them.
fn assert_codes(dtype: DType, call: Store, cases: &[(f32, u8)]) {
    for (isa, &(x, code)) in Isa::available()
        .unwrap()
        .into_iter()
        .flat_map(|isa| cases.iter().map(move |c| (isa, c)))
    {
        let mut out = Tensor::zeros_dyn(dtype, &[128]).unwrap();
        call(&Options::new().isa(isa), &[x; 128], &mut out).unwrap();
        assert!(
            out.as_bytes().iter().all(|&byte| byte == code),
            "{isa} stores {x} as {:x?}",
            out.as_bytes()
        );
    }
}

#[test]
fn small_floats_saturate_or_overflow() {
    #[qkernel(output = [f8e5m2, f8e4m3fnuz, f4e2m1], clamp = [saturate, wrap])]
    fn store(x: f32) -> Output {
        x
    }

    let saturate = |options: &Options, x: &[f32], out: &mut Tensor| store_with(options, x, out);
    let wrap = |options: &Options, x: &[f32], out: &mut Tensor| {
        store_with(&options.clamp(Clamp::Wrap), x, out)
    };
    let infinity = f32::INFINITY;
    assert_codes(
        DType::F8E5M2,
        &saturate,
        &[(1.125, 0x3c), (1.375, 0x3e), (1e6, 0x7b), (-infinity, 0xfb)],
    );
    assert_codes(
        DType::F8E5M2,
        &wrap,
        &[
            (61439.0, 0x7b),
            (61440.0, 0x7c),
            (-infinity, 0xfc),
            (-0.0, 0x80),
        ],
    );
    assert_codes(
        DType::F8E4M3Fnuz,
        &saturate,
        &[(infinity, 0x7f), (-0.0, 0), (f32::NAN, 0x80)],
    );
    assert_codes(
        DType::F8E4M3Fnuz,
        &wrap,
        &[(247.0, 0x7f), (248.0, 0x80), (-1.0, 0xc0)],
    );
    assert_codes(
        DType::F4E2M1,
        &wrap,
        &[(2.5, 0x44), (0.75, 0x22), (-infinity, 0xff), (-f32::NAN, 0)],
    );
}

const SCALES: [f32; 7] = [0.1, 3.0, -0.5, 0.0, 1e-40, f32::INFINITY, f32::NAN];

#[test]
fn a_quantised_load_subtracts_exactly() {
    #[qkernel]
    fn load(x: Quantized<i32>) -> f32 {
        x
    }

    let codes = i32::samples();
    for (scale, zero) in SCALES
        .into_iter()
        .flat_map(|scale| [(scale, i32::MIN), (scale, 16_777_217)])
    {
        let expected: Vec<f32> = codes
            .iter()
            .map(|&q| (i64::from(q) - i64::from(zero)) as f32 * scale)
            .collect();
        let operands = |index: usize| format!("{}, {scale}, {zero}", codes[index]);
        let x = Quantized::new(&codes, scale, zero);
        assert_on_every_isa(&expected, &operands, &|options, out| {
            load_with(options, &x, out)
        });
    }
}

#[test]
fn a_quantised_store_rounds_before_it_adds_the_zero_point() {
    #[qkernel(scaling = [divide, reciprocal], clamp = -100..=127)]
    fn store(x: f32) -> Quantized<i8> {
        x
    }

    let x: Vec<f32> = f32::samples()
        .into_iter()
        .chain((-300..300).map(|half| half as f32 * 0.05))
        .collect();
    for (scale, scaling) in SCALES
        .into_iter()
        .flat_map(|scale| [(scale, Scaling::Divide), (scale, Scaling::Reciprocal)])
    {
        let scaled = |&x: &f32| {
            if scaling == Scaling::Divide {
                x / scale
            } else {
                x * (1.0 / scale)
            }
        };
        let code =
            |scaled: f32| (i32::from(scaled.round_ties_even() as i16) + 3).clamp(-100, 127) as i8;
        let expected: Vec<i8> = x.iter().map(scaled).map(code).collect();
        assert_on_every_isa(
            &expected,
            &|index| format!("{}, {scale}, {scaling}", x[index]),
            &|options, out| {
                store_with(
                    &options.scaling(scaling),
                    &x,
                    Quantized::new(out, scale, 3_i8),
                )
            },
        );
    }
}

#[test]
fn float_codes_are_only_scaled() {
    #[qkernel]
    fn rescale(x: Quantized<f16, bf16>) -> Quantized<f16> {
        x
    }

    let (x, scale) = (f16::samples(), bf16::from_f32(1.5));
    let expected: Vec<f16> = x
        .iter()
        .map(|x| f16::from_f32(x.to_f32() * 1.5 / 0.7))
        .collect();
    assert_on_every_isa(&expected, &|index| x[index].to_string(), &|options, out| {
        rescale_with(
            options,
            Quantized::new(&x, scale, f16::ZERO),
            Quantized::new(out, 0.7_f32, f16::ZERO),
        )
    });
}

#[test]
fn a_kernel_needs_no_tensor_input() {
    #[qkernel]
    fn fill(value: Param<i16>, negate: Param<bool>) -> i8 {
        if negate { -value } else { value }
    }

    #[qkernel]
    fn seven() -> u8 {
        7
    }

    assert_on_every_isa(&[-128_i8; 200], &|_| String::new(), &|options, out| {
        fill_with(options, 300_i16, true, out)
    });
    assert_on_every_isa(&[7_u8; 200], &|_| String::new(), &|options, out| {
        seven_with(options, out)
    });
}

#[test]
fn literal_arguments_take_the_declared_types() {
    #[qkernel(input = [u8, i16], scale = [f32, f16], except = [(Input = i16, Scale = f16)])]
    fn affine(x: Quantized<Input, Scale>, gain: Param<f32>, offset: Param<Input>) -> f32 {
        x * gain + offset
    }

    let mut out = [0.0; 2];
    affine(Quantized::new(&[3_u8, 9], 0.5, 1), 3.0, 200, &mut out).unwrap();
    assert_eq!(out, [203.0, 212.0]);
}
