//! Changes of width and type.

use std::vec::Vec;

use half::f16;

use super::harness::Subject;
use super::samples::{neighbours, operands};
use crate::math::{half_rsqrt_f32, rsqrt_f32};
use crate::policy::Round;
use crate::simd::{Backend, Single};

/// The whole number `x`, if `T` holds it.
fn exactly<T: TryFrom<i128>>(x: f64) -> Option<T> {
    T::try_from(x as i128).ok().filter(|_| !x.is_nan())
}

#[test]
fn between_i32_and_f32() {
    fn test<S: Subject>(s: S) {
        check! { s, operands::<i32>(), f32; map (a) s.i32_to_f32(a) => a as f32; }
        check! { s, operands::<f32>(), i32;
            map (a) s.f32_to_i32_trunc(a) => exactly::<i32>(a.trunc().into());
            map (a) s.f32_to_i32_nearest(a) => exactly::<i32>(a.round_ties_even().into());
        }
    }
    test(Single);
    on_each_backend!(test);
}

#[test]
fn to_i32_by_each_rounding() {
    fn test<S: Backend>(s: S) {
        const BOUND: i32 = 1 << 30;
        let roundings = [
            (Round::NearestEven, f32::round_ties_even as fn(f32) -> f32),
            (Round::NearestAway, f32::round),
            (Round::TowardZero, f32::trunc),
            (Round::Down, f32::floor),
            (Round::Up, f32::ceil),
        ];
        for (round, whole) in roundings {
            check! { s, operands::<f32>(), i32;
                map (a) s.f32_to_i32_by(a, round) => exactly::<i32>(whole(a).into());
                map (a) {
                    let converted = s.f32_to_i32_bounded_by(a, round);
                    let capped = s.min_i32(converted, s.splat_32(BOUND as u32));
                    s.max_i32(capped, s.splat_32(-BOUND as u32))
                } => (whole(a) as i32).clamp(-BOUND, BOUND);
                map (a) {
                    let converted = s.f32_to_i32_capped_by(a, round);
                    s.max_i32(s.min_i32(converted, s.splat_32(BOUND as u32)), s.splat_32(0))
                } => (whole(a) as i32).clamp(0, BOUND);
            }
        }
    }
    on_each_backend!(test);
}

#[test]
fn whole_quotients_round_as_exact_ones_do() {
    const LIMIT: i32 = 1 << 22;

    fn test<S: Backend>(s: S) {
        let divisors = (-40..600).chain([4093, 65_535, 1_398_101, LIMIT - 1, LIMIT]);
        let mut cases = Vec::new();
        for divisor in divisors {
            let last = LIMIT / divisor.abs().max(1) * divisor.abs();
            let boundaries = [0, divisor, divisor / 2, last, last - divisor.abs() / 2];
            let dividends = boundaries.into_iter().flat_map(|at| at - 1..=at + 1);
            let both_signs =
                dividends.flat_map(|dividend| [dividend.min(LIMIT), -dividend.min(LIMIT)]);
            cases.extend(both_signs.map(|dividend| [dividend as f32, divisor as f32, 0.0]));
        }
        let exact = |a: f32, b: f32| f64::from(a) / f64::from(b);
        check! { s, cases, f32;
            map (a, b) s.floor_f32(s.div_whole_f32(a, b)) => exact(a, b).floor() as f32;
            map (a, b) s.ceil_f32(s.div_whole_f32(a, b)) => exact(a, b).ceil() as f32;
            map (a, b) s.round_even_f32(s.div_whole_f32(a, b)) => exact(a, b).round_ties_even() as f32;
            map (a, b) s.round_away_f32(s.div_whole_f32(a, b)) => exact(a, b).round() as f32;
        }
    }
    on_each_backend!(test);
}

#[test]
fn the_reciprocal_root_of_every_f16_is_rounded_correctly() {
    fn test<S: Backend>(s: S) {
        let halves = (0..=u16::MAX).map(|bits| [f16::from_bits(bits).to_f32(); 3]);
        let cases: Vec<_> = halves.collect();
        // No root is so near a tie that rounding twice matters. Without F16C, `from_f64` would drop
        // the bits that tell it from one.
        let rounded = |a: f32| f16::from_f32((1.0 / f64::from(a).sqrt()) as f32).to_f32();
        check! { s, cases, f32;
            map (a) s.round_to_f16(half_rsqrt_f32(s, a)) => rounded(a);
            map (a) s.round_to_f16(rsqrt_f32(s, a)) => rounded(a);
        }
    }
    on_each_backend!(test);
}

#[test]
fn bytes_to_32_bit_lanes() {
    fn test<S: Backend>(s: S) {
        check! { s, operands::<u8>(), u32;
            spread (a) s.spread_u8(a) => u32::from(a);
            spread (a, b) s.pair_u8(a, b) => u32::from(a) | u32::from(b) << 16;
        }
    }
    on_each_backend!(test);
}

#[test]
fn from_floats() {
    fn test<S: Backend>(s: S) {
        const BOUND: i32 = 1 << 30;
        check! { s, operands::<f32>(), i32;
            map (a) s.max_i32(s.min_i32(s.f32_to_i32_bounded(a), s.splat_32(BOUND as u32)), s.splat_32(-BOUND as u32))
                => (a.round_ties_even() as i32).clamp(-BOUND, BOUND);
        }
        check! { s, operands::<f32>(), f64; widen (a) s.widen_f32(a) => a as f64; }
        let doubles = operands::<f64>();
        check! { s, doubles, f32; narrow (a, b) s.narrow_f64(a, b) => a as f32; }
        check! { s, doubles, i32; narrow (a, b) s.narrow_f64_i32(a, b) => exactly::<i32>(a.trunc()); }
        check! { s, doubles, i64; map (a) s.f64_to_i64(a) => exactly::<i64>(a.trunc()); }
        check! { s, doubles, u64; map (a) s.f64_to_u64(a) => exactly::<u64>(a.trunc()); }
    }
    on_each_backend!(test);
}

/// The usual operands, and integers of every length at and next to the ties of `f32` and `f64`.
fn long_integers() -> Vec<[u64; 3]> {
    let ties = [
        1 << 24 | 1,
        1 << 24 | 3,
        (1 << 25) - 1,
        1 << 53 | 1,
        1 << 53 | 3_u64,
    ];
    let scaled = ties
        .into_iter()
        .flat_map(|tie| (0..=tie.leading_zeros()).map(move |shift| tie << shift));
    scaled
        .flat_map(neighbours)
        .flat_map(|x| [[x; 3], [x.wrapping_neg(); 3]])
        .chain(operands())
        .collect()
}

#[test]
fn to_floats() {
    fn test<S: Backend>(s: S) {
        let long = long_integers();
        let short: Vec<[u32; 3]> = long.iter().map(|case| case.map(|x| x as u32)).collect();
        check! { s, short, f32; map (a) s.u32_to_f32(a) => a as f32; }
        check! { s, short, f64; widen (a) s.widen_i32_f64(a) => a as i32 as f64; }
        check! { s, long, f64;
            map (a) s.i64_to_f64(a) => a as i64 as f64;
            map (a) s.u64_to_f64(a) => a as f64;
        }
        check! { s, long, f32;
            narrow (a, b) s.narrow_i64_f32(a, b) => a as i64 as f32;
            narrow (a, b) s.narrow_u64_f32(a, b) => a as f32;
        }
    }
    on_each_backend!(test);
}

/// The usual operands, each finite `f16`, the tie above it, and their neighbours.
fn around_halves() -> Vec<[f32; 3]> {
    let value = |bits| f16::from_bits(bits).to_f32_const().min(65536.0);
    let points = (0..0x7c00).flat_map(|bits| [value(bits), (value(bits) + value(bits + 1)) / 2.0]);
    let near = points.flat_map(|x| [x.next_down(), x, x.next_up()]);
    near.flat_map(|x| [[x; 3], [-x; 3]])
        .chain(operands())
        .collect()
}

#[test]
fn half_precision() {
    fn test<S: Backend>(s: S) {
        // The `const` conversions are done in software.
        let halves: Vec<[f16; 3]> = (0..=u16::MAX)
            .map(|bits| [f16::from_bits(bits); 3])
            .collect();
        check! { s, halves, f32; widen (a) s.widen_f16(a) => a.to_f32_const(); }
        let singles = around_halves();
        check! { s, singles, f16; narrow (a, b) s.narrow_f32(a, b) => f16::from_f32_const(a); }
        check! { s, singles, f32; map (a) s.round_to_f16(a) => f16::from_f32_const(a).to_f32_const(); }
    }
    on_each_backend!(test);
}

#[test]
fn integer_widths() {
    fn test<S: Backend>(s: S) {
        macro_rules! widening {
            ($($widen:ident $from:ty => $to:ty),*) => {$(
                check! { s, operands::<$from>(), $to; widen (a) s.$widen(a) => <$to>::from(a); }
            )*};
        }
        widening!(widen_i8 i8 => i16, widen_i16 i16 => i32, widen_i32 i32 => i64);
        widening!(widen_u8 u8 => u16, widen_u16 u16 => u32, widen_u32 u32 => u64);
        check! { s, operands::<u8>(), u16; widen (a, b) s.zip_8(a, b) => a as u16 | (b as u16) << 8; }
        check! { s, operands::<u16>(), u32; widen (a, b) s.zip_16(a, b) => a as u32 | (b as u32) << 16; }

        check! { s, operands::<i16>(), u8;
            narrow (a, b) s.narrow_16(a, b) => a as u8;
            narrow (a, b) s.pack_i16_i8(a, b) => a.clamp(-128, 127) as u8;
            narrow (a, b) s.pack_i16_u8(a, b) => a.clamp(0, 255) as u8;
        }
        check! { s, operands::<i32>(), u16;
            narrow (a, b) s.narrow_32(a, b) => a as u16;
            narrow (a, b) s.pack_i32_i16(a, b) => a.clamp(-32768, 32767) as u16;
            narrow (a, b) s.pack_i32_u16(a, b) => a.clamp(0, 65535) as u16;
        }
        check! { s, operands::<i64>(), u32; narrow (a, b) s.narrow_64(a, b) => a as u32; }
        check! { s, operands::<u8>(), u8;
            map (a, b) {
                let [low, high] = s.zip_blocks::<1>(a, b);
                s.pack_blocks_i16_u8(low, high)
            } => i16::from_le_bytes([a, b]).clamp(0, 255) as u8;
            map (a, b) {
                let [low, high] = s.zip_blocks::<1>(a, b);
                s.pack_blocks_i16_i8(low, high)
            } => i16::from_le_bytes([a, b]).clamp(-128, 127) as u8;
        }
        check! { s, operands::<u16>(), u16;
            map (a) s.even_bytes_i8(a) => a as i8 as u16;
            map (a, b) {
                let [low, high] = s.zip_blocks::<2>(a, b);
                s.pack_blocks_i32_u16(low, high)
            } => (i32::from(b as i16) << 16 | i32::from(a)).clamp(0, 65535) as u16;
        }
        check! { s, operands::<i32>(), u8;
            narrow (a, b, c, d) s.pack_loose_i16_i8(s.pack_loose_i32_i16(a, b), s.pack_loose_i32_i16(c, d))
                => a.clamp(-128, 127) as u8;
            narrow (a, b, c, d) s.pack_loose_i16_u8(s.pack_loose_i32_i16(a, b), s.pack_loose_i32_i16(c, d))
                => a.clamp(0, 255) as u8;
            narrow (a, b, c, d) s.pack_loose_i16_i8(s.high_loose_32(a, b), s.high_loose_32(c, d))
                => (a >> 16).clamp(-128, 127) as u8;
        }
    }
    on_each_backend!(test);
}

/// The optimiser fuses a clamp and a narrowing into one instruction, and on wasm has picked the
/// wrong one.
#[test]
fn clamp_then_narrow() {
    fn test<S: Backend>(s: S) {
        macro_rules! clamped {
            ($narrow:ident: $type:ty => $to:ty, $splat:ident, $($op:ident $method:ident $limit:expr),*) => {
                check! { s, operands::<$type>(), $to;
                    narrow (a, b) {
                        $(let (a, b) = (s.$op(a, s.$splat($limit as _)), s.$op(b, s.$splat($limit as _)));)*
                        s.$narrow(a, b)
                    } => a$(.$method($limit as _))* as $to;
                }
            };
        }
        clamped!(narrow_16: u16 => u8, splat_16, min_u16 min u8::MAX);
        clamped!(narrow_16: u16 => u8, splat_16, min_u16 min i8::MAX);
        clamped!(pack_i16_u8: u16 => u8, splat_16, min_u16 min u8::MAX);
        clamped!(pack_i16_i8: u16 => i8, splat_16, min_u16 min i8::MAX);
        clamped!(narrow_16: i16 => u8, splat_16, min_i16 min u8::MAX);
        clamped!(narrow_16: i16 => u8, splat_16, max_i16 max u8::MIN, min_i16 min u8::MAX);
        clamped!(narrow_16: i16 => i8, splat_16, min_i16 min i8::MAX, max_i16 max i8::MIN);
        clamped!(narrow_32: u32 => u16, splat_32, min_u32 min u16::MAX);
        clamped!(narrow_32: u32 => u16, splat_32, min_u32 min i16::MAX);
        clamped!(pack_i32_u16: u32 => u16, splat_32, min_u32 min u16::MAX);
        clamped!(pack_i32_i16: u32 => i16, splat_32, min_u32 min i16::MAX);
        clamped!(narrow_32: i32 => u16, splat_32, min_i32 min u16::MAX);
        clamped!(narrow_32: i32 => u16, splat_32, max_i32 max u16::MIN, min_i32 min u16::MAX);
        clamped!(narrow_32: i32 => i16, splat_32, min_i32 min i16::MAX, max_i32 max i16::MIN);
        clamped!(narrow_64: u64 => u32, splat_64, min_u64 min u32::MAX);
        clamped!(narrow_64: i64 => i32, splat_64, min_i64 min i32::MAX, max_i64 max i32::MIN);
        check! { s, operands::<u32>(), u8;
            narrow (a, b, c, d) {
                let top = s.splat_32(255);
                let low = s.narrow_32(s.min_u32(a, top), s.min_u32(b, top));
                s.narrow_16(low, s.narrow_32(s.min_u32(c, top), s.min_u32(d, top)))
            } => a.min(255) as u8;
            narrow (a, b, c, d) {
                let top = s.splat_32(255);
                let low = s.pack_loose_i32_i16(s.min_u32(a, top), s.min_u32(b, top));
                s.pack_loose_i16_u8(low, s.pack_loose_i32_i16(s.min_u32(c, top), s.min_u32(d, top)))
            } => a.min(255) as u8;
        }
    }
    on_each_backend!(test);
}
