//! `dynamic_quantize_linear`.

use qkernel_runtime::prelude::*;

use crate::support::{Random, Trio, assert_refused, each_isa};

#[track_caller]
fn check(options: &Options, x: &[f32]) {
    let (lo, hi) = x.iter().fold((0.0_f32, 0.0_f32), |(lo, hi), &value| {
        (lo.min(value), hi.max(value))
    });
    let scale = if lo == hi { 1.0 } else { (hi - lo) / 255.0 };
    let zero_point = (-lo / scale).round_ties_even() as u8;
    let code = |value: &f32| {
        (i64::from((value / scale).round_ties_even() as i32) + i64::from(zero_point)).clamp(0, 255)
    };
    let mut codes = vec![0_u8; x.len()];
    assert_eq!(
        ops::dynamic_quantize_linear_with(options, x, &mut codes),
        Ok((scale, zero_point))
    );
    assert!(
        codes.into_iter().map(i64::from).eq(x.iter().map(code)),
        "{} elements, {options:?}",
        x.len()
    );
}

#[test]
fn every_length_matches_scalar_code() {
    let mut random = Random(4);
    each_isa().for_each(|options| (0..300).for_each(|len| check(&options, &random.floats(len))));
}

#[test]
fn special_values_follow_the_formula() {
    let pairs = [
        [0.0, -0.0],
        [f32::NAN; 2],
        [2.0, 3.0],
        [-2.0, -3.0],
        [f32::INFINITY, -1.0],
        [f32::NEG_INFINITY, 1.0],
    ];
    for pair in pairs {
        each_isa().for_each(|options| check(&options, &pair.repeat(40)));
    }
}

#[test]
fn threads_give_the_same_codes() {
    let trio = Trio::default();
    check(&trio.options(), &Random(5).floats(5_300_001));
    assert!(trio.was_used());
}

#[test]
fn a_reciprocal_may_replace_the_division() -> Result<(), Error> {
    // The scale is 7, and each value but the first lies halfway between two codes.
    let mut x: Vec<f32> = (0..255).map(|code| (code as f32 + 0.5) * 7.0).collect();
    x[0] = 255.0 * 7.0;
    let options = Options::new().scaling(Scaling::Reciprocal);
    let mut codes = [0_u8; 255];
    assert_eq!(
        ops::dynamic_quantize_linear_with(&options, &x, &mut codes)?,
        (7.0, 0)
    );
    let code = |quotient: f32| quotient.round_ties_even() as u8;
    assert!(x.iter().map(|value| code(value * (1.0 / 7.0))).eq(codes));
    assert!(x.iter().map(|value| code(value / 7.0)).ne(codes));
    Ok(())
}

#[test]
fn bad_calls_write_nothing() {
    let mut codes = [7_u8; 2];
    let upward = Options::new().round(Round::Up);
    assert_refused(
        ops::dynamic_quantize_linear(&[1.0_f32; 3], &mut codes),
        "does not broadcast",
    );
    assert_refused(
        ops::dynamic_quantize_linear(View::from(&[1.0_f64; 2][..]).into_dyn(), &mut codes),
        "x: f64",
    );
    assert_refused(
        ops::dynamic_quantize_linear_with(&upward, &[1.0_f32; 2], &mut codes),
        "round = up",
    );
    assert_eq!(codes, [7; 2]);
}
