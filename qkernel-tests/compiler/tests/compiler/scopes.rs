//! Scopes, guards and inferred types. Only their lowering is in question, so scalar code is enough.
#![allow(clippy::needless_late_init, reason = "a deferred `let` is under test")]

use qkernel_runtime::prelude::*;

case! {
    #[simd = scalar]
    fn a_guard_is_skipped_after_a_match(x: u8) -> i32 {
        let mut n = 0;
        let r = match x { 0 => 10, _ if { n += 1; x < 200 } => 20, _ => 30 };
        r + n
    }
}

case! {
    #[simd = scalar]
    fn a_deferred_let_keeps_its_type(x: i32) -> i64 {
        let y: f64;
        if x > 0 { y = 16777217.0 } else { y = 33554433.0 }
        x as i64 + y as i64
    }
}

case! {
    #[simd = scalar]
    fn a_literal_keeps_its_type_through_a_variable(x: f32) -> f64 {
        let c = 0.1;
        (x * c) as f64 - c as f64
    }
}

case! {
    #[simd = scalar]
    fn an_inner_constant_hides_a_variable(x: u8) -> i32 {
        let n = 1;
        let inner = {
            #[allow(non_upper_case_globals)]
            const n: i32 = 2;
            x as i32 + n
        };
        inner * 10 + n
    }
}

case! {
    #[simd = scalar]
    fn an_attribute_with_no_effect_is_accepted(x: u8) -> u8 {
        #[cfg_attr(false, cfg(false))]
        let y = x / 2;
        #[cfg_attr(true, cfg(true), allow(unused))]
        let y = y + 100;
        match y { 100 => 0, _other => 1 }
    }
}

case! {
    #[simd = scalar]
    fn a_narrow_type_on_a_let_rounds(x: f32) -> f32 { let y: f16 = x; y }
    == f16::from_f32(x).to_f32()
}

const OUTER: u8 = 0x0f;

#[qkernel]
#[forbid(unused)]
mod shared {
    //! A module keeps its inner attributes.

    use qkernel_runtime::f16;

    const SHIFTS: [u8; 2] = [0, 4];
    /// A body has no `!` on integers, so Rust computes this one.
    const MASK: u8 = !super::OUTER;
    /// Rust adds these in `f64`, where a body would in `f32`.
    const SUM: f32 = (16_777_217.0 + 1.0) as f32;
    pub const NAME: &str = "shared";

    fn nibbles(x: u8) -> [u8; 2] {
        SHIFTS.map(|shift| x >> shift & 15)
    }

    fn halved(x: f32) -> f16 {
        x * 0.5
    }

    #[qkernel(simd = scalar)]
    pub fn swap(x: u8) -> u8 {
        let [low, high] = nibbles(x);
        low << 4 & MASK | high
    }

    #[qkernel(simd = scalar, input = [u8, i8])]
    pub fn offset(x: Input) -> f32 {
        SUM + halved(nibbles(x & 255)[1]) * 4.0
    }

    #[qkernel]
    #[cfg(false)]
    pub fn left_out(x: u8) -> u8 {
        unknown(x)
    }
}

#[test]
fn a_module_shares_its_helpers_and_constants() {
    let mut swapped = [0_u8; 2];
    shared::swap(&[0x12_u8, 0xf0], &mut swapped).unwrap();
    assert_eq!(swapped, [0x21, 0x0f]);

    let mut sums = [0.0_f32; 2];
    shared::offset(&[0x12_i8, -1], &mut sums).unwrap();
    assert_eq!(sums, [16_777_220.0, 16_777_248.0]);
    assert_eq!(shared::NAME, "shared");
}
