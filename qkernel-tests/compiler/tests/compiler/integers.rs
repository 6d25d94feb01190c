//! Integers never overflow, and otherwise behave as Rust's.

use qkernel_runtime::prelude::*;

case! {
    fn intermediates_never_overflow(a: i16, b: u16) -> i64 { -a * b * b - a + b }
    == -i64::from(a) * i64::from(b).pow(2) - i64::from(a) + i64::from(b)
}

case! {
    fn products_reach_128_bits(a: u64, b: u64) -> u64 { (a * b) >> 64 }
    == ((u128::from(a) * u128::from(b)) >> 64) as u64
}

case! {
    fn signed_and_unsigned_compare_exactly(a: i64, b: u64) -> i8 { (a > b) - (a < b) }
    == i128::from(a).cmp(&b.into()) as i8
}

case! {
    fn bit_operations_extend_the_sign(a: i8, b: u8) -> i16 { (a & b) + ((a | b) ^ (a >> 1)) }
    == { let (a, b) = (i16::from(a), i16::from(b)); (a & b) + ((a | b) ^ (a >> 1)) }
}

case! {
    fn shifts_lose_no_bits_and_round_down(a: i32, n: u8) -> i64 { (a << (n & 31)) >> n.min(127) }
    == ((i128::from(a) << (n & 31)) >> n.min(127)) as i64
}

case! {
    fn division_truncates_and_zero_gives_zero(a: i8, b: i8) -> i32 { a / b * 256 + a % b }
    == { let (a, b) = (i32::from(a), i32::from(b)); if b == 0 { 0 } else { a / b * 256 + a % b } }
}

case! {
    fn wide_division_saturates(a: i64, b: i64) -> i64 { a / b } == if b == 0 { 0 } else { a.saturating_div(b) }
}

case! {
    fn methods(a: i8, b: i8) -> i32 { a.abs() + 3 * a.abs_diff(b) + 7 * b.signum() + 11 * a.min(b) - a.max(b) }
    == {
        let (a, b) = (i32::from(a), i32::from(b));
        a.abs() + 3 * (a - b).abs() + 7 * b.signum() + 11 * a.min(b) - a.max(b)
    }
}

case! {
    fn clamp_tests_its_lower_bound_first(x: i8, lo: i8) -> i8 { x.clamp(lo, 20) }
    == if x < lo { lo } else { x.min(20) }
}

case! {
    fn casts_keep_the_low_bits(a: i32) -> i64 { a as u8 as i64 + a as i8 as i64 + a as u16 as i64 - a as u32 as i64 }
}

case! {
    fn casts_to_packed_types_and_bool(a: i16) -> i16 { a as i4 + 16 * (a as u2) + 64 * (a as bool) }
    == (a << 12 >> 12) + 16 * (a & 3) + 64 * i16::from(a != 0)
}

case! {
    #[input = i16]
    fn limits_of_a_type_variable(a: i16) -> i32 { a * Input::MAX + Input::MIN + u4::MAX }
    == i32::from(a) * 32767 - 32768 + 15
}

#[test]
fn div_round_and_the_store_follow_the_policy() {
    use crate::harness::{Sample, assert_on_every_isa};

    #[qkernel(round = [nearest_even, nearest_away, toward_zero, down, up])]
    fn quotient(a: i8, b: i8) -> i16 {
        if b < 100 {
            a.div_round(b) as f32
        } else {
            a / 4.0
        }
    }

    type Rounding = fn(f64) -> f64;
    let policies: [(Round, Rounding); 5] = [
        (Round::NearestEven, f64::round_ties_even),
        (Round::NearestAway, f64::round),
        (Round::TowardZero, f64::trunc),
        (Round::Down, f64::floor),
        (Round::Up, f64::ceil),
    ];
    let (a, b) = (i8::column(1 << 16, 1), i8::column(1 << 16, 256));
    for (policy, round) in policies {
        let plain = |(&a, &b): (&i8, &i8)| match b {
            0 => 0,
            ..100 => round(f64::from(a) / f64::from(b)) as i16,
            _ => round(f64::from(a) / 4.0) as i16,
        };
        let expected: Vec<i16> = a.iter().zip(&b).map(plain).collect();
        let operands = |index: usize| format!("{}, {}, {policy}", a[index], b[index]);
        assert_on_every_isa(&expected, &operands, &|options, out| {
            quotient_with(&options.round(policy), &a, &b, out)
        });
    }
}

case! {
    fn euclidean_and_ceiling_division(a: i16, b: i8) -> i64 {
        a.div_euclid(b) * 65536 + a.rem_euclid(b) * 512 + a.abs().div_ceil(b.abs()) + a.rem_euclid(8)
    } == {
        let [a, b] = [i64::from(a), i64::from(b)];
        let ceiling = || a.unsigned_abs().div_ceil(b.unsigned_abs()) as i64;
        let divided = (b != 0).then(|| a.div_euclid(b) * 65536 + a.rem_euclid(b) * 512 + ceiling());
        divided.unwrap_or(0) + a.rem_euclid(8)
    }
}

case! {
    fn ones_and_powers(a: u8, b: u64) -> i32 {
        (a.count_ones() as i32 - b.count_ones() as i32).pow(3)
    }
}

#[test]
fn every_product_of_bytes_is_divided_by_255_and_by_7() {
    #[qkernel]
    fn divide(a: u8, b: u8) -> [u16; 3] {
        [(a * b).div_round(255), a * b / 255, a * b / 7]
    }

    let a: Vec<u8> = (0..=u16::MAX).map(|pair| pair as u8).collect();
    let b: Vec<u8> = (0..=u16::MAX).map(|pair| (pair >> 8) as u8).collect();
    let products = a.iter().zip(&b).map(|(&a, &b)| u16::from(a) * u16::from(b));
    let expected: Vec<u16> = products
        .flat_map(|n| [(n + 127) / 255, n / 255, n / 7])
        .collect();
    crate::harness::assert_on_every_isa(&expected, &|i| (i / 3).to_string(), &|options, out| {
        divide_with(options, &a, &b, out)
    });
}
