//! Float arithmetic.

use core::hint::black_box;
use std::vec::Vec;

use super::harness::{Subject, block, mask, registers};
use super::samples::operands;
use crate::simd::{Backend, Lanes, Pair, Single};

macro_rules! arithmetic {
    ($s:ident, $type:ty, $mask:ty: $splat:ident
        $add:ident $sub:ident $mul:ident $div:ident $sqrt:ident $mul_add:ident
        $lesser:ident $greater:ident $min:ident $max:ident $eq:ident $lt:ident $le:ident
        $floor:ident $ceil:ident $trunc:ident $round_even:ident $round_away:ident
    ) => {{
        let cases = operands::<$type>();
        const ONE: $mask = <$type>::to_bits(1.0);
        let lesser = |a: $type, b: $type| if black_box(a < b) { a } else { b };
        let greater = |a: $type, b: $type| if black_box(a > b) { a } else { b };
        let numbers = |a: $type, b: $type| [a, b].into_iter().filter(|x| !x.is_nan());
        let min = |a, b| numbers(a, b).min_by(<$type>::total_cmp).unwrap_or(a);
        let max = |a, b| numbers(a, b).max_by(<$type>::total_cmp).unwrap_or(a);
        check! { $s, cases, $type;
            map (a, b) $s.$add(a, b) => a + b;
            map (a, b) $s.$sub(a, b) => a - b;
            map (a, b) $s.$mul(a, b) => a * b;
            map (a, b) $s.$div(a, b) => a / b;
            map (a) $s.$sqrt(a) => a.sqrt();
            map (a, b, c) $s.$mul_add(a, b, c) => a.mul_add(b, c);
            map (a, b, c) $s.$add($s.$mul(a, b), c) => black_box(a * b) + c;
            map (a, b) $s.$lesser(a, b) => lesser(a, b);
            map (a, b) $s.$greater(a, b) => greater(a, b);
            map (a, b) $s.$min(a, b) => min(a, b);
            map (a, b) $s.$max(a, b) => max(a, b);
            // The optimiser turns comparisons with a constant into instructions that may mishandle
            // zeros or NaN.
            map (a) $s.$min(a, $s.$splat(0)) => min(a, 0.0);
            map (a) $s.$max($s.$splat(0), a) => max(0.0, a);
            map (a) $s.$min($s.$splat(ONE), a) => min(1.0, a);
            map (a) $s.$max(a, $s.$splat(ONE)) => max(a, 1.0);
            map (a) $s.$lesser($s.$splat(0), a) => lesser(0.0, a);
            map (a) $s.$greater(a, $s.$splat(0)) => greater(a, 0.0);
            map (a) $s.$lesser(a, $s.$splat(ONE)) => lesser(a, 1.0);
            map (a) $s.$greater(a, $s.$splat(ONE)) => greater(a, 1.0);
            map (a) $s.$greater($s.$splat(ONE), a) => greater(1.0, a);
            map (a, b) $s.$add($s.$max(a, $s.$splat(ONE)), b) => max(a, 1.0) + b;
            map (a, b) $s.$add($s.$min(a, $s.$splat(ONE)), b) => min(a, 1.0) + b;
            map (a, b) $s.$add($s.$greater(a, $s.$splat(ONE)), b) => greater(a, 1.0) + b;
            map (a) $s.$floor(a) => a.floor();
            map (a) $s.$ceil(a) => a.ceil();
            map (a) $s.$trunc(a) => a.trunc();
            map (a) $s.$round_even(a) => a.round_ties_even();
            map (a) $s.$round_away(a) => a.round();
        }
        check! { $s, cases, $mask;
            map (a, b) $s.$eq(a, b) => mask::<$mask>(a == b);
            map (a, b) $s.$lt(a, b) => mask::<$mask>(a < b);
            map (a, b) $s.$le(a, b) => mask::<$mask>(a <= b);
            // It also joins two comparisons with one value into a minimum or maximum.
            map (a, b) $s.or($s.$lt($s.$splat(ONE), a), $s.$lt($s.$splat(ONE), b))
                => mask::<$mask>(black_box(a > 1.0) || b > 1.0);
            map (a, b) $s.or($s.$le(a, $s.$splat(ONE)), $s.$le(b, $s.$splat(ONE)))
                => mask::<$mask>(black_box(a <= 1.0) || b <= 1.0);
            map (a, b, c) $s.or($s.$lt(a, c), $s.$lt(b, c)) => mask::<$mask>(black_box(a < c) || b < c);
            map (a, b, c) $s.and($s.$lt(a, c), $s.$lt(b, c)) => mask::<$mask>(black_box(a < c) && b < c);
        }
    }};
}

#[test]
fn single_precision() {
    fn test<S: Subject>(s: S) {
        arithmetic!(s, f32, u32: splat_32
            add_f32 sub_f32 mul_f32 div_f32 sqrt_f32 mul_add_f32 lesser_f32 greater_f32 min_f32 max_f32
            eq_f32 lt_f32 le_f32 floor_f32 ceil_f32 trunc_f32 round_even_f32 round_away_f32);
    }
    test(Single);
    on_each_backend!(test);
}

#[test]
fn double_precision() {
    fn test<S: Backend>(s: S) {
        arithmetic!(s, f64, u64: splat_64
            add_f64 sub_f64 mul_f64 div_f64 sqrt_f64 mul_add_f64 lesser_f64 greater_f64 min_f64 max_f64
            eq_f64 lt_f64 le_f64 floor_f64 ceil_f64 trunc_f64 round_even_f64 round_away_f64);
    }
    on_each_backend!(test);
}

#[test]
fn exponents_and_mantissas() {
    fn test<S: Subject>(s: S) {
        let split = |a: f32| {
            let is_taken = a > 0.0 && (a.is_normal() || S::SPLITS_EVERY_F32 && a.is_finite());
            is_taken.then(|| libm::frexpf(a))
        };
        check! { s, operands::<f32>(), f32;
            map (a) s.exponent_f32(a) => split(a).map(|(_, exponent)| exponent as f32 - 1.0);
            map (a) s.mantissa_f32(a) => split(a).map(|(mantissa, _)| 2.0 * mantissa);
        }
    }
    test(Single);
    on_each_backend!(test);
}

/// Pairs compare their halves first, where a NaN must not hide its twin.
#[test]
fn a_lane_beyond_a_limit_is_seen_in_any_company() {
    fn test<S: Subject>(s: S) {
        let lane_count = size_of::<[S::Reg; 4]>() / 4;
        let is_seen = |company: f32, value: f32, at: usize| {
            let values = (0..lane_count).map(|lane| if lane == at { value } else { company });
            let [a, b, c, d] = registers(s, &block(values));
            s.enter(|| Pair(Pair(s)).any_beyond_f32(((a, b), (c, d)), 2.0))
        };
        for at in 0..lane_count {
            assert!(!is_seen(2.0, -2.0, at));
            for company in [-1.0, f32::NAN, f32::from_bits(0x7f80_0001)] {
                assert!(is_seen(company, 2.0_f32.next_up(), at), "{company} {at}");
                assert!(is_seen(company, f32::NEG_INFINITY, at), "{company} {at}");
            }
        }
    }
    test(Single);
    on_each_backend!(test);
}

/// Operands whose product is `x * y` half steps of the addend, of either sign, for addends in every
/// binade.
fn near_ties(x: f32, y: f32) -> Vec<[f32; 3]> {
    let power = |exponent: i32| f32::from_bits(((127 + exponent) as u32) << 23);
    let mut cases = Vec::new();
    for binade in 0..255 {
        let half_step = binade.max(1) - 151;
        let (a, b) = (
            x * power(half_step / 2),
            y * power(half_step - half_step / 2),
        );
        for mantissa in [1, 2, 0x01_0002, 0x40_0001, 0x7f_fffe, 0x7f_ffff] {
            let c = f32::from_bits((binade as u32) << 23 | mantissa);
            cases.extend([[a, b, c], [-a, b, c], [a, b, -c], [-a, b, -c]]);
        }
    }
    cases
}

/// Each sum is so near a tie that `f64` rounds it onto the tie. The answers are known without any
/// FMA.
#[test]
fn mul_add_rounds_once() {
    fn test<S: Subject>(s: S) {
        // (1 + e)(1 - e) = 1 - e^2
        let e = f32::EPSILON;
        check! { s, near_ties(1.0 + e, 1.0 - e), f32; map (_a, _b, c) s.mul_add_f32(_a, _b, c) => c; }
        // (1 + e)(1 - e + e^2) = 1 + e^3
        let e = 1.0 / 4096.0;
        check! { s, near_ties(1.0 + e, 1.0 - e + e * e), f32;
            map (a, _b, c) s.mul_add_f32(a, _b, c) => if a > 0.0 { c.next_up() } else { c.next_down() };
        }
    }
    test(Single);
    on_each_backend!(test);
}

#[test]
fn mul_add_keeps_the_low_bits_of_an_f64_product() {
    fn test<S: Backend>(s: S) {
        // (x + e)(x - e) - x^2 = -e^2, down into the denormals.
        let powers = core::iter::successors(Some(1.0), |x| Some(x / 2.0)).take(486);
        let cases: Vec<_> = powers
            .map(|x| [x + x * f64::EPSILON, x - x * f64::EPSILON, -x * x])
            .collect();
        check! { s, cases, f64; map (_a, _b, c) s.mul_add_f64(_a, _b, c) => c * f64::EPSILON * f64::EPSILON; }
    }
    on_each_backend!(test);
}
