//! `sin` and `cos`, both as the sine of the distance to their nearest zero.

use core::f32::consts::FRAC_1_PI;

use super::blocks::{
    EXPONENT_BIAS, FRACTION_BITS, ROUNDER, SIGN_BIT, polynomial, scale_add, splat, square,
};
use super::coefficients::{PI_PARTS, SIN, TURNS_PER_RADIAN};
use crate::simd::Lanes;

/// The greatest magnitude that `PI_PARTS` reduces accurately: 2^20.
const VECTOR_LIMIT: f32 = 1_048_576.0;

/// Huge angles are reduced to units of 2^-64 turns, so that whole turns wrap away.
const QUARTER_TURN: u64 = 1 << 62;

/// The sine, within 2 steps.
#[inline(always)]
pub fn sin_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    let rounder = splat(lanes, ROUNDER);
    let rounded = scale_add(lanes, x, FRAC_1_PI, rounder);
    let n = lanes.sub_f32(rounded, rounder);
    let result = signed_sine(lanes, add_multiple_of_pi(lanes, x, n, -1.0), rounded);
    if lanes.any_beyond_f32(x, VECTOR_LIMIT) {
        return replace_huge(lanes, x, result, 0);
    }
    result
}

/// The cosine, within 2 steps.
#[inline(always)]
pub fn cos_f32<L: Lanes>(lanes: L, x: L::Reg) -> L::Reg {
    /// 2^23 - 1/2. From 2^23 up a sum rounds to an integer, so taking this away again leaves an
    /// integer and a half.
    const HALF_ROUNDER: f32 = 8_388_607.5;

    let negative = lanes.or(x, lanes.splat_32(SIGN_BIT));
    let rounded = scale_add(lanes, negative, -FRAC_1_PI, splat(lanes, HALF_ROUNDER));
    let rounded = lanes.greater_f32(rounded, splat(lanes, HALF_ROUNDER + 0.5));
    let n = lanes.sub_f32(rounded, splat(lanes, HALF_ROUNDER));
    let result = signed_sine(lanes, add_multiple_of_pi(lanes, negative, n, 1.0), rounded);
    if lanes.any_above_u32(negative, (-VECTOR_LIMIT).to_bits()) {
        return replace_huge(lanes, x, result, QUARTER_TURN);
    }
    result
}

/// `x + sign * n * pi`. All parts of pi are positive, so subtracting none of it from -0 leaves -0.
#[inline(always)]
fn add_multiple_of_pi<L: Lanes>(lanes: L, x: L::Reg, n: L::Reg, sign: f32) -> L::Reg {
    let r = scale_add(lanes, n, sign * PI_PARTS[0], x);
    let r = scale_add(lanes, n, sign * PI_PARTS[1], r);
    scale_add(lanes, n, sign * PI_PARTS[2], r)
}

/// `sin(r)` for `|r|` up to a little over pi / 2, negated where the lowest bit of `half_turns` is
/// set.
#[inline(always)]
fn signed_sine<L: Lanes>(lanes: L, r: L::Reg, half_turns: L::Reg) -> L::Reg {
    // `SIN` is tuned so that exactly these roundings peak at 1. It is positive at zero, which keeps
    // the sign of -0.
    let correction = polynomial(lanes, square(lanes, r), SIN);
    let r = lanes.xor(r, lanes.shl_32(half_turns, 31));
    lanes.mul_add_f32(correction, r, r)
}

/// Puts `sin(x + phase)` in the lanes of `result` where `x` is beyond `VECTOR_LIMIT`.
#[cold]
#[inline(never)]
fn replace_huge<L: Lanes>(lanes: L, x: L::Reg, result: L::Reg, phase: u64) -> L::Reg {
    lanes.map_32(x, result, |x, result| {
        let x = f32::from_bits(x);
        if x.abs() > VECTOR_LIMIT {
            huge_sine(x, phase).to_bits()
        } else {
            result
        }
    })
}

fn huge_sine(x: f32, phase: u64) -> f32 {
    if x.is_infinite() {
        return f32::NAN;
    }
    let angle = fraction_of_turn(x).wrapping_add(phase);
    // Doubling drops a half turn, and leaves the signed distance to the nearest zero.
    let radians =
        (angle << 1).cast_signed() as f64 * (core::f64::consts::FRAC_PI_4 / QUARTER_TURN as f64);
    let sine = libm::sin(radians) as f32;
    if angle.wrapping_add(QUARTER_TURN) < 2 * QUARTER_TURN {
        sine
    } else {
        -sine
    }
}

/// Payne and Hanek's reduction of a finite `x` beyond `VECTOR_LIMIT`, in units of 2^-64 turns.
fn fraction_of_turn(x: f32) -> u64 {
    let bits = x.abs().to_bits();
    let significand = (bits & ((1 << FRACTION_BITS) - 1)) | (1 << FRACTION_BITS);
    // `|x|` is `significand * 2^(shift - 32)`. The bits of 1 / (2 pi) above the window make only
    // whole turns.
    let shift = (bits >> FRACTION_BITS) + 32 - EXPONENT_BIAS - FRACTION_BITS;
    let [high, low] = TURNS_PER_RADIAN;
    let window = if shift < 128 {
        (high << shift) | (low >> (128 - shift))
    } else {
        low << (shift - 128)
    };
    let turns = (window.wrapping_mul(u128::from(significand)) >> 64) as u64;
    if x < 0.0 { turns.wrapping_neg() } else { turns }
}
