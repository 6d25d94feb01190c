//! Methods, bit casts and the store of `f8e8m0`.

use super::machine::assert_kernel;

case! {
    fn integer_euclid(a: i32, b: i8) -> [i64; 5] {
        [a.div_euclid(b), a.rem_euclid(b), a.div_euclid(-7), a.rem_euclid(-8), a.div_ceil(b)]
    } == {
        let a = i64::from(a);
        let b = i64::from(b);
        let by_b = |result: Option<i64>| result.unwrap_or(0);
        let ceiling = if b == 0 { 0 } else { (a as f64 / b as f64).ceil() as i64 };
        [by_b(a.checked_div_euclid(b)), by_b(a.checked_rem_euclid(b)), a.div_euclid(-7),
         a.rem_euclid(-8), ceiling]
    }
}

case! {
    fn float_euclid(a: f32, b: f32) -> [f32; 3] { [a.div_euclid(b), a.rem_euclid(b), a.fract()] }
}

case! {
    fn classes(x: f64) -> [bool; 4] {
        [x.is_finite(), x.is_infinite(), x.is_sign_negative(), x.is_sign_positive()]
    } == {
        let is_negative = x.is_sign_negative() && !x.is_nan();
        [x.is_finite(), x.is_infinite(), is_negative, !is_negative]
    }
}

case! {
    fn powers_have_their_true_range(x: i8) -> ([i64; 3], u16) {
        let square: u16 = x.pow(2);
        ([x.pow(0), x.pow(3), x.pow(7)], square)
    } == ([0, 3, 7].map(|n| i64::from(x).pow(n)), i16::from(x).pow(2) as u16)
}

case! {
    fn ones(a: u8, b: u64) -> [u32; 7] {
        let widest = (b as u128) << 64 | b as u128;
        [a.count_ones(), (a & 1).count_ones(), (a % 7).count_ones(), (b & 511).count_ones(),
         (b >> 41).count_ones(), b.count_ones(), widest.count_ones()]
    }
}

case! {
    fn bits_of_floats(x: f32, y: f64) -> [u64; 3] {
        [x.to_bits(), y.to_bits(), f32::to_bits(y)]
    } == {
        let single = |x: f32| u64::from(if x.is_nan() { f32::NAN } else { x }.to_bits());
        [single(x), if y.is_nan() { f64::NAN } else { y }.to_bits(), single(y as f32)]
    }
}

case! {
    fn floats_of_bits(n: i64) -> ([f32; 2], f64) {
        ([f32::from_bits(n), bf16::from_bits(n)], f64::from_bits(n))
    } == ([n as u32, (n as u32) << 16].map(f32::from_bits), f64::from_bits(n as u64))
}

#[test]
fn narrow_floats_have_one_nan() {
    let source = "fn k(x: f32) -> [u16; 2] { [f16::to_bits(x), bf16::to_bits(x)] }";
    let expected = [[0xbe00, 0xbfc0], [0x7e00, 0x7fc0]];
    assert_kernel("", source, &[-1.5, -f32::NAN], &expected);
}

/// The code of `f8e8m0`, by a search through the powers of two.
fn exponent_code(value: f64, round: &str, saturate: bool) -> u8 {
    let reaches = |code: i32| {
        let power = (0..code + 1).fold(f64::from_bits((1023 - 128) << 52), |power, _| power * 2.0);
        match round {
            "up" => value.abs() > power * 0.5,
            "down" | "toward_zero" => value.abs() >= power,
            _ => value.abs() >= power * 0.75,
        }
    };
    match (0..=255).rev().find(|&code| reaches(code)) {
        Some(code @ ..255) => code as u8,
        _ if value.is_nan() || !saturate => 255,
        Some(_) => 254,
        None => 0,
    }
}

#[test]
fn floats_round_to_a_power_of_two() {
    let starts = [0, 1 << 20, 1 << 21, 3 << 20, 1 << 22, 3 << 21].into_iter();
    let halves = [2, 3, 4, 254, 255, 256, 508, 509, 510].map(|half| half << 22);
    let around = |bits: u32| [bits.saturating_sub(1), bits, bits + 1, bits | 1 << 31];
    let singles: Vec<f32> = starts
        .chain(halves)
        .flat_map(around)
        .map(f32::from_bits)
        .collect();
    let nearby = |&x: &f32| [f64::from(x).next_down(), x.into(), f64::from(x).next_up()];
    let doubles: Vec<f64> = singles
        .iter()
        .flat_map(nearby)
        .chain([1e300, 1e-300])
        .collect();
    for round in ["nearest_even", "nearest_away", "toward_zero", "down", "up"] {
        for clamp in ["saturate", "wrap"] {
            let keys = format!("round = {round}, clamp = {clamp}");
            let code = |x: f64| exponent_code(x, round, clamp == "saturate");
            let codes: Vec<u8> = singles.iter().map(|&x| code(x.into())).collect();
            assert_kernel(&keys, "fn k(x: f32) -> f8e8m0 { x }", &singles, &codes);
            let codes: Vec<u8> = doubles.iter().map(|&x| code(x)).collect();
            assert_kernel(&keys, "fn k(x: f64) -> f8e8m0 { x }", &doubles, &codes);
        }
    }
}

#[test]
fn integers_round_to_a_power_of_two_once() {
    let values = [
        1 << 62,
        (1 << 62) + 1,
        (1 << 62) - 1,
        (3 << 61) - 1,
        -3_i64 << 61,
    ];
    for shift in [0, 60] {
        let source = format!("fn k(x: i64) -> f8e8m0 {{ x << {shift} }}");
        for (round, exponents) in [
            ("up", [62, 63, 62, 63, 63]),
            ("down", [62, 62, 61, 62, 62]),
            ("nearest_even", [62, 62, 62, 62, 63]),
        ] {
            let codes = exponents.map(|exponent| 127 + shift + exponent);
            assert_kernel(&format!("round = {round}"), &source, &values, &codes);
        }
    }
}

#[test]
fn a_cast_to_a_power_of_two_ignores_the_policies() {
    let source = "fn k(x: f32) -> f32 { x as f8e8m0 }";
    let expected = [1.0, 2.0, f32::from_bits(1 << 22), f32::from_bits(254 << 23)];
    let values = [1.4, -1.5, 0.0, f32::INFINITY];
    assert_kernel("round = up, clamp = wrap", source, &values, &expected);
}
