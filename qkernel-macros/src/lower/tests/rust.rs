//! Scopes, evaluation order and inference, where a reading other than Rust's would be easy.
#![allow(clippy::needless_late_init, reason = "a deferred `let` is under test")]

use super::machine::assert_kernel;

case! {
    fn a_guard_runs_only_if_no_earlier_arm_matched(x: u8) -> i32 {
        let mut n = 0;
        let r = match x {
            0 => 10,
            1..=3 if { n += 100; x == 2 } => 15,
            _ if { n += 1; x < 200 } => 20,
            _ if { n *= 3; false } => 25,
            _ => 30,
        };
        r + n
    }
}

case! {
    fn a_guard_runs_for_each_alternative_that_matches(p: [u8; 2]) -> (i32, u8) {
        let mut n = 0;
        let found = match (p[0] & 3, p[1] & 3) {
            (0, v) | (v, 0 | 1) if { n += 1; v > 1 } => v,
            _ => 9,
        };
        (n, found)
    }
}

case! {
    fn a_guard_may_return(x: u8) -> u8 {
        match x {
            0 => 1,
            _ if { if x < 9 { return 7; } x > 99 } => 2,
            _ => 3,
        }
    }
}

case! {
    fn an_index_is_evaluated_once_and_first(x: u8) -> [u8; 3] {
        let mut t = [1, 2, 3];
        let mut n = 0;
        t[{ n += 1; n }] += x / 2;
        t[2] = t[{ t[0] = x; 0 }];
        [t[1], t[2], n as u8]
    }
}

case! {
    fn a_later_assignment_has_the_written_type(x: i32) -> (i64, f64) {
        let y: f64;
        let (a, b): (f32, u8);
        if x > 0 { y = 16777217.0; } else { y = 0.1; }
        (a, b) = (0.1, 3);
        (x as i64 + y as i64, a as f64 + b as f64)
    }
}

case! {
    fn a_literal_has_one_type(x: f32) -> [f64; 4] {
        let early = 0.1;
        let before = early as f64;
        let product = x * (early * 2.0);
        let mut late = 0.3;
        let assigned = f64::from(late);
        late = x;
        let listed = [0.7, late][0] as f64;
        let widen = |v| v as f64;
        [product as f64 - before, assigned, listed, widen(0.9) + widen(x.min(0.0) * 0.0)]
    }
}

case! {
    fn a_literal_that_meets_f64_is_one_everywhere(x: f64) -> ([f64; 2], [i64; 2]) {
        let big = 16777217.0;
        let sum = 0.1 + 0.2;
        let mut y = x;
        let before = y * big + sum;
        y = 33554433.0;
        ([before, (sum > 0.3) as u8 as f64], [big as i64 + 1, y as i64 + 1])
    }
}

case! {
    fn a_literal_takes_the_type_of_a_call_or_result(x: u8) -> (f32, f64) {
        fn half(v: f32) -> f32 { v * 0.5 }
        let passed = 0.1;
        let stored = 0.3;
        let wide = passed as f64 + stored as f64 + half(passed) as f64;
        (stored, wide + x as f64)
    }
}

case! {
    fn a_literal_takes_the_type_of_an_arm_that_returned(x: f32) -> f64 {
        let y;
        if x > 1.0 {
            y = x;
            return y as f64;
        }
        y = 0.1;
        y as f64
    }
}

#[test]
fn a_literal_that_meets_both_types_is_each() {
    let source = "fn k(x: f32, y: f64) -> f64 { let c = 0.1; x * c + y * c + c as f64 }";
    let expected = f64::from(3.0_f32 * 0.1) + 5.0 * 0.1 + 0.1;
    assert_kernel("", source, &[(3.0_f32, 5.0_f64)], &[expected]);
}

#[test]
fn a_literal_that_meets_an_integer_is_an_f32() {
    let source = "fn k(x: f64) -> f64 { x * (1.0 / 255) }";
    assert_kernel("", source, &[1.0_f64], &[f64::from(1.0_f32 / 255.0)]);
}

case! {
    fn an_inner_item_hides_a_variable(x: u8) -> i32 {
        #[allow(non_snake_case)]
        let N = x as i32;
        let step = |v: i32| v + 1;
        let inner = {
            let early = N + step(1);
            const N: i32 = 2;
            fn step(v: i32) -> i32 { v * 100 }
            early
        };
        inner + N + step(0)
    }
}

case! {
    fn code_after_a_constant_return_is_not_checked(p: [u8; 2]) -> [u8; 3] {
        let before = |i: usize| {
            if i == 0 {
                return 0;
            }
            if p[0] > 9 && i >= 2 { p[i - 2] } else { p[i - 1] }
        };
        core::array::from_fn(before)
    }
}

#[test]
fn helpers_and_constants_come_from_the_module() {
    let source = "
        const SHIFTS: [u32; COUNT] = [1, 3];
        pub const COUNT: usize = 1 << 1;
        const UNUSED: &str = env!(\"PATH\");
        fn twice(x: u32) -> u32 { once(once(x) & 255) }
        fn once(x: u32) -> u32 { (x & 255) << SHIFTS[COUNT - 1] }
        fn k(x: u8) -> u32 { match x { COUNT => 0, _ => twice(x) } }";
    assert_kernel("", source, &[2_u8, 3], &[0, 192]);
}
