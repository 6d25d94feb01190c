//! The keys by which policies and dtypes share a loop, and `dispatch!`.

use qkernel_runtime::operand::{Input, Output};
use qkernel_runtime::{dispatch, dispatch_with, prelude::*};

/// Each quarter from -200 up, which is long enough for every way to run a call.
fn quarters() -> Vec<f32> {
    (-800..801).map(|count| count as f32 / 4.0).collect()
}

type Rounding = (Round, fn(f32) -> f32);

const ROUNDINGS: [Rounding; 5] = [
    (Round::NearestEven, f32::round_ties_even),
    (Round::NearestAway, f32::round),
    (Round::TowardZero, f32::trunc),
    (Round::Down, f32::floor),
    (Round::Up, f32::ceil),
];

#[qkernel(
    input = [f32, f16],
    widen = f16,
    output = [i8, i4, i32],
    round = [nearest_even, any],
    clamp = any_range,
)]
fn store(x: Input) -> Output {
    x
}

#[test]
fn one_loop_takes_every_rounding_and_range() -> Result<(), Error> {
    let floats = quarters();
    let halves: Vec<f16> = floats.iter().copied().map(f16::from_f32).collect();
    for (round, rounded) in ROUNDINGS {
        for (min, max) in [(-1000, 1000), (-3, 100), (5, 5)] {
            let options = Options::new().round(round).clamp(Clamp::Range { min, max });
            let expected = |least: i128, greatest: i128| {
                let code = move |&x| (rounded(x) as i128).clamp(min.max(least), max.min(greatest));
                floats.iter().map(code)
            };
            let mut bytes = vec![0_i8; floats.len()];
            store_with(&options, &halves, &mut bytes)?;
            assert!(
                bytes
                    .iter()
                    .map(|&code| i128::from(code))
                    .eq(expected(-128, 127)),
                "{options:?}"
            );

            let mut words = [0_i32; 64];
            store_with(&options, &floats[768..832], &mut words)?;
            let middle = expected(i128::MIN, i128::MAX).skip(768).take(64);
            assert!(
                words.iter().map(|&code| i128::from(code)).eq(middle),
                "{options:?}"
            );

            let mut nibbles = Tensor::<i4>::zeros(&[floats.len()])?;
            store_with(&options, &floats, &mut nibbles)?;
            let nibbles = nibbles.view().to_vec()?;
            assert!(
                nibbles
                    .iter()
                    .map(|code| i128::from(code.get()))
                    .eq(expected(-8, 7)),
                "{options:?}"
            );
        }
    }
    store_kernel().verify()
}

#[test]
fn a_range_must_meet_the_dtype() {
    let mut out = [9_i8; 64];
    let options = Options::new().clamp(Clamp::Range { min: 128, max: 200 });
    let refused = store_with(&options, &[0.0_f32; 64], &mut out);
    assert!(matches!(
        refused,
        Err(Error::InvalidValue {
            operand: "clamp",
            ..
        })
    ));
    assert_eq!(out, [9; 64]);
}

#[qkernel(output_scale = scale)]
fn halves_up(x: f32) -> Quantized<u8> {
    if x < 0.0 {
        f32::INFINITY
    } else {
        x / scale.abs()
    }
}

#[test]
fn a_body_may_scale_its_result() -> Result<(), Error> {
    let mut out = [0_u8; 2];
    halves_up(&[-1.0_f32, 5.0], Quantized::new(&mut out, -2.0_f32, 10_u8))?;
    assert_eq!(out, [255, 12]);
    Ok(())
}

#[qkernel(input = [u8, i16], simd = scalar)]
fn both_plus(x: Input, by: Param<u8>) -> (Input, f32) {
    (x + by, 1.0)
}

#[qkernel(input = [u8, f32], clamp = [saturate, wrap], simd = scalar)]
fn both_minus(x: Input, by: Param<u8>) -> (Input, f32) {
    (x - by, 2.0)
}

fn both<O: Output>(options: &Options, x: impl Input<O::Element>, output: O) -> Result<f32, Error> {
    let mut which = [0.0];
    dispatch_with!(
        "both",
        [both_plus_kernel(), both_minus_kernel()],
        options,
        x,
        Param(3_u8),
        (output, &mut which)
    )?;
    Ok(which[0])
}

#[test]
fn the_first_kernel_with_the_dtypes_and_policies_runs() -> Result<(), Error> {
    let defaults = &Options::new();
    let wrapping = &defaults.clamp(Clamp::Wrap);
    let mut byte = [1_u8];
    assert_eq!((both(defaults, InPlace, &mut byte)?, byte), (1.0, [4]));
    assert_eq!((both(wrapping, 1_u8, &mut byte)?, byte), (2.0, [254]));
    let mut float = Tensor::zeros_dyn(DType::F32, &[1])?;
    assert_eq!(both(defaults, InPlace, &mut float)?, 2.0);

    let policy = both(wrapping, 1_i16, &mut [0_i16]);
    assert!(matches!(
        policy,
        Err(Error::UndeclaredPolicy { kernel: "both", .. })
    ));
    let mut flags = Tensor::zeros_dyn(DType::Bool, &[1])?;
    assert_eq!(
        both(defaults, InPlace, &mut flags).unwrap_err().to_string(),
        "`both` is not declared for x: bool, by: u8, output.0: bool, output.1: f32; it is declared \
         for (u8 | i16, u8) -> (the same, f32), (u8 | f32, u8) -> (the same, f32)"
    );

    let outputs = (&mut byte, &mut [0.0_f32]);
    dispatch!(
        "both",
        [both_plus_kernel()],
        1_u8,
        Param(1_u8),
        (outputs.0, outputs.1)
    )?;
    assert_eq!(byte, [2]);
    Ok(())
}
