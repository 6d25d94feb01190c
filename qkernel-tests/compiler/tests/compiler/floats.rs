//! Each float operation is one IEEE operation, and operands meet at the higher type.

use qkernel_runtime::prelude::*;

case! { fn nothing_is_fused_or_reordered(a: f32, b: f32) -> f32 { a * b + a / 3.0 - b + 0.1 + 0.2 } }
case! { fn mul_add_fuses(a: f32, b: f32) -> f32 { a.mul_add(b, -(a * b)) } }
case! { fn remainder_root_and_reciprocal(a: f64, b: f64) -> f64 { a % b + a.abs().sqrt() * b.recip() } }
case! { fn adding_zero_is_kept(x: f32) -> f32 { x + 0.0 } }
case! { fn signum(x: f32) -> f32 { x.signum() } }

case! {
    fn roundings(x: f32) -> f32 {
        x.floor() + 3.0 * x.ceil() + 9.0 * x.trunc() + 27.0 * x.round() + 81.0 * x.round_ties_even()
    }
}

case! {
    fn comparisons_with_nan(a: f32, b: f32) -> u8 {
        (a < b) as u8 + 2 * (a <= b) as u8 + 4 * (a > b) as u8 + 8 * (a >= b) as u8
            + 16 * (a == b) as u8 + 32 * (a != b) as u8 + 64 * a.is_nan() as u8
    }
}

case! {
    fn min_ignores_nan_and_orders_zeros(a: f32, b: f32) -> f32 { a.min(b) }
    == if a.is_nan() || b < a || (a == b && b.is_sign_negative()) { b } else { a }
}

case! {
    fn max_ignores_nan_and_orders_zeros(a: f64, b: f64) -> f64 { a.max(b) }
    == if a.is_nan() || b > a || (a == b && b.is_sign_positive()) { b } else { a }
}

case! {
    fn clamp_allows_any_bounds(x: f32, lo: f32) -> f32 { x.clamp(lo, 2.0) }
    == if x < lo { lo } else if x > 2.0 { 2.0 } else { x }
}

case! {
    fn copysign_takes_nan_as_positive(a: f32, b: f32) -> f32 { a.copysign(b) }
    == if b.is_nan() { a.abs() } else { a.copysign(b) }
}

case! {
    fn powi_multiplies_in_order(x: f32) -> f32 { x.powi(5) - x.powi(-3) + x.powi(0) }
    == x * x * x * x * x - 1.0 / (x * x * x) + 1.0
}

case! {
    fn abs_diff_and_div_round(a: f32, b: f32) -> f32 { a.abs_diff(b).div_round(b) } == (a - b).abs() / b
}

case! {
    fn operands_meet_at_the_higher_type(n: i32, x: f64) -> f64 { (n > 0) + n * 0.1 + x * 0.1 }
    == f64::from(f32::from(n > 0) + n as f32 * 0.1) + x * 0.1
}

case! {
    fn arms_meet_and_assignment_retypes(n: i32) -> i32 {
        let mut y = n;
        if n < 0 {
            y *= 0.5;
        }
        y
    }
    == (n as f32 * if n < 0 { 0.5 } else { 1.0 }).round_ties_even() as i32
}

case! { fn a_float_method_on_an_integer_is_f32(n: i64) -> f64 { n.sqrt() } == (n as f32).sqrt().into() }

case! {
    fn literals_are_f64_where_they_meet_or_are_stored_as_it(x: f64) -> f64 {
        let third = 1.0 / 3.0;
        if x < 1.0 { x * third } else if x < 2.0 { -0.1 } else { 0.7 }
    }
}

case! {
    fn standard_constants(x: f64) -> f64 {
        x.clamp(f32::MIN as f64, f32::MAX as f64) * std::f64::consts::PI + core::f32::consts::LN_2 as f64
            + f32::EPSILON as f64 - f64::MIN_POSITIVE
    }
}

case! {
    fn casts_to_integers_truncate_and_saturate(x: f32) -> i64 {
        (x as u8 as i64 + x as i16 as i64 + x as i32 as i64 + x as u32 as i64) ^ x as i64 ^ x as u64 as i64
    }
}

case! {
    fn casts_to_narrow_floats_round(x: f32) -> f32 { x as f16 - x as bf16 }
    == f16::from_f32(x).to_f32() - bf16::from_f32(x).to_f32()
}

case! {
    fn a_cast_to_fp8_does_not_saturate(x: f32) -> bool { (x as f8e4m3fn).is_nan() } == x.is_nan() || x.abs() > 464.0
}

#[test]
fn each_math_method_is_its_own_function() {
    #[qkernel]
    fn apply(x: f32, which: u8) -> f32 {
        [
            x.exp(),
            x.ln(),
            x.sin(),
            x.cos(),
            x.rsqrt(),
            x.tanh(),
            x.sigmoid(),
            x.erf(),
        ][which & 7]
    }

    let (x, mut actual) = (0.5_f64, [0.0_f32; 128]);
    let erf = 0.520_499_877_8;
    let expected = [
        x.exp(),
        x.ln(),
        x.sin(),
        x.cos(),
        1.0 / x.sqrt(),
        x.tanh(),
        1.0 / (1.0 + (-x).exp()),
        erf,
    ];
    apply(0.5_f32, (0..128).collect::<Vec<u8>>(), &mut actual).unwrap();
    for (actual, expected) in actual.into_iter().zip(expected.into_iter().cycle()) {
        assert!(
            actual.to_bits().abs_diff((expected as f32).to_bits()) <= 3,
            "{actual} is not {expected}"
        );
    }
}

case! {
    fn fractions_and_euclidean_division(a: f32, b: f32) -> f32 {
        if a.is_finite() { a.div_euclid(b) + a.rem_euclid(b) * a.fract() } else { b }
    }
}

case! {
    fn bit_casts(x: f64) -> u64 {
        x.to_bits() ^ f32::to_bits(x) ^ f16::to_bits(x as f32) << 32 ^ x.is_sign_negative()
    } == {
        let x = if x.is_nan() { f64::NAN } else { x };
        let single = if x.is_nan() { f32::NAN } else { x as f32 };
        let half = if x.is_nan() { f16::NAN } else { f16::from_f32(single) };
        let narrow = u64::from(single.to_bits()) ^ u64::from(half.to_bits()) << 32;
        x.to_bits() ^ narrow ^ u64::from(x.is_sign_negative())
    }
}

case! {
    fn floats_from_low_bits(n: i64) -> f64 {
        f64::from_bits(n) + f32::from_bits(n >> 7) + f16::from_bits(n)
    } == {
        let single = f64::from(f32::from_bits((n >> 7) as u32));
        f64::from_bits(n as u64) + single + f16::from_bits(n as u16).to_f64()
    }
}
