//! Integer arithmetic.

use core::hint::black_box;

use super::harness::{Subject, mask};
use super::samples::operands;
use crate::simd::{Backend, Single};

/// Checks the operations that do not depend on a sign.
macro_rules! signless {
    ($s:ident, $type:ty: $splat:ident $select:ident $add:ident $sub:ident $mul:ident $eq:ident $shl:ident) => {{
        let cases = operands::<$type>();
        const PATTERN: $type = 0xfedc_ba98_7654_3281_u64 as $type;
        check! { $s, cases, $type;
            map (a) $s.xor(a, $s.$splat(PATTERN)) => a ^ PATTERN;
            map (a, b, c) $s.$select($s.$eq(a, b), b, c) => if a == b { b } else { c };
            map (a, b) $s.$add(a, b) => a.wrapping_add(b);
            map (a, b) $s.$sub(a, b) => a.wrapping_sub(b);
            map (a, b) $s.$mul(a, b) => a.wrapping_mul(b);
            map (a, b) $s.$eq(a, b) => mask::<$type>(a == b);
            map (a) $s.$shl(a, 3) => a << 3;
        }
        for n in 0..<$type>::BITS {
            check! { $s, cases[cases.len() - 1024..], $type; map (a) $s.$shl(a, black_box(n)) => a << n; }
        }
    }};
}

/// Checks the operations that depend on the order of values.
macro_rules! ordered {
    ($s:ident, $type:ty: $min:ident $max:ident $lt:ident $shr:ident $($abs:ident)?) => {{
        let cases = operands::<$type>();
        check! { $s, cases, $type;
            map (a, b) $s.$min(a, b) => a.min(b);
            map (a, b) $s.$max(a, b) => a.max(b);
            map (a, b) $s.$lt(a, b) => mask::<$type>(a < b);
            map (a) $s.$shr(a, 3) => a >> 3;
            $(map (a) $s.$abs(a) => a.wrapping_abs();)?
        }
        for n in 0..<$type>::BITS {
            check! { $s, cases[cases.len() - 1024..], $type; map (a) $s.$shr(a, black_box(n)) => a >> n; }
        }
    }};
}

#[test]
fn lanes_of_32_bits() {
    fn test<S: Subject>(s: S) {
        signless!(s, u32: splat_32 select_32 add_32 sub_32 mul_32 eq_32 shl_32);
        ordered!(s, i32: min_i32 max_i32 lt_i32 shr_i32 abs_i32);
        ordered!(s, u32: min_u32 max_u32 lt_u32 shr_u32);
        check! { s, operands::<u32>(), u32;
            map (a, b) s.and(a, b) => a & b;
            map (a, b) s.or(a, b) => a | b;
            map (a, b) s.xor(a, b) => a ^ b;
            map (a, b) s.and_not(a, b) => a & !b;
            map (a, b) s.map_32(a, b, u32::rotate_left) => a.rotate_left(b);
        }
    }
    test(Single);
    on_each_backend!(test);
}

#[test]
fn lanes_of_other_widths() {
    fn test<S: Backend>(s: S) {
        signless!(s, u8: splat_8 select_8 add_8 sub_8 mul_8 eq_8 shl_8);
        signless!(s, u16: splat_16 select_16 add_16 sub_16 mul_16 eq_16 shl_16);
        signless!(s, u64: splat_64 select_64 add_64 sub_64 mul_64 eq_64 shl_64);
        ordered!(s, i8: min_i8 max_i8 lt_i8 shr_i8 abs_i8);
        ordered!(s, u8: min_u8 max_u8 lt_u8 shr_u8);
        ordered!(s, i16: min_i16 max_i16 lt_i16 shr_i16 abs_i16);
        ordered!(s, u16: min_u16 max_u16 lt_u16 shr_u16);
        ordered!(s, i64: min_i64 max_i64 lt_i64 shr_i64 abs_i64);
        ordered!(s, u64: min_u64 max_u64 lt_u64 shr_u64);
        check! { s, operands::<u64>(), u64; map (a, b) s.map_64(a, b, u64::abs_diff) => a.abs_diff(b); }
    }
    on_each_backend!(test);
}

#[test]
fn saturation_and_averages() {
    fn test<S: Backend>(s: S) {
        macro_rules! saturating {
            ($($type:ty: $add:ident $sub:ident),*) => {$(
                check! { s, operands::<$type>(), $type;
                    map (a, b) s.$add(a, b) => a.saturating_add(b);
                    map (a, b) s.$sub(a, b) => a.saturating_sub(b);
                }
            )*};
        }
        saturating!(i8: add_sat_i8 sub_sat_i8, u8: add_sat_u8 sub_sat_u8);
        saturating!(i16: add_sat_i16 sub_sat_i16, u16: add_sat_u16 sub_sat_u16);
        saturating!(i32: add_sat_i32 sub_sat_i32, u32: add_sat_u32 sub_sat_u32);
        saturating!(i64: add_sat_i64 sub_sat_i64, u64: add_sat_u64 sub_sat_u64);
        check! { s, operands::<u8>(), u8; map (a, b) s.avg_u8(a, b) => (a as u32 + b as u32).div_ceil(2) as u8; }
        check! { s, operands::<u16>(), u16; map (a, b) s.avg_u16(a, b) => (a as u32 + b as u32).div_ceil(2) as u16; }
    }
    on_each_backend!(test);
}

#[test]
fn shifts_by_lane() {
    fn test<S: Backend>(s: S) {
        check! { s, operands::<u32>(), u32;
            map (a, n) s.shlv_32(a, s.and(n, s.splat_32(31))) => a << (n % 32);
            map (a, n) s.shrv_u32(a, s.and(n, s.splat_32(31))) => a >> (n % 32);
            map (a, n) s.shrv_i32(a, s.and(n, s.splat_32(31))) => (a as i32 >> (n % 32)) as u32;
        }
        check! { s, operands::<u64>(), u64;
            map (a, n) s.shlv_64(a, s.and(n, s.splat_64(63))) => a << (n % 64);
            map (a, n) s.shrv_u64(a, s.and(n, s.splat_64(63))) => a >> (n % 64);
            map (a, n) s.shrv_i64(a, s.and(n, s.splat_64(63))) => (a as i64 >> (n % 64)) as u64;
        }
    }
    on_each_backend!(test);
}

#[test]
fn wide_products() {
    fn test<S: Backend>(s: S) {
        check! { s, operands::<i16>(), i16;
            map (a, b) s.mul_high_i16(a, b) => ((a as i32 * b as i32) >> 16) as i16;
            map (a, b) s.mul_round_i16(a, b) => i16::try_from((a as i32 * b as i32 + 0x4000) >> 15).ok();
        }
        check! { s, operands::<u16>(), u16; map (a, b) s.mul_high_u16(a, b) => ((a as u32 * b as u32) >> 16) as u16; }
        check! { s, operands::<u32>(), u32; map (a, b) s.mul_high_u32(a, b) => ((a as u64 * b as u64) >> 32) as u32; }
        check! { s, operands::<i32>(), i32;
            map (a, b) s.mul_high_i32(a, b) => ((a as i64 * b as i64) >> 32) as i32;
            map (a, b) s.mul_short_32(s.shr_i32(a, 16), s.shr_u32(b, 17)) => (a >> 16) * (b as u32 >> 17) as i32;
        }
        check! { s, operands::<u64>(), u64;
            map (a, b) s.mul_wide_u32(a, b) => a as u32 as u64 * b as u32 as u64;
            map (a, b) s.mul_wide_i32(a, b) => (a as i32 as i64 * b as i32 as i64) as u64;
        }
    }
    on_each_backend!(test);
}
