//! Rounding by a policy that is only known at run time.
//!
//! The policy is the same all through a call, so its branch is predicted, and each arm is the code
//! that a loop for that policy alone would have.

use crate::policy::Round;
use crate::simd::Simd;

/// The policy that a [`Role::Round`](super::routine::Role::Round) port holds.
#[inline(always)]
pub fn policy(number: u32) -> Round {
    match number {
        0 => Round::NearestEven,
        1 => Round::NearestAway,
        2 => Round::TowardZero,
        3 => Round::Down,
        _ => Round::Up,
    }
}

/// The reverse of [`policy`].
#[inline(always)]
pub(crate) fn number(round: Round) -> u32 {
    match round {
        Round::NearestEven => 0,
        Round::NearestAway => 1,
        Round::TowardZero => 2,
        Round::Down => 3,
        Round::Up => 4,
    }
}

/// The low 32 bits of a register. Of a param that was just put in every lane, this costs nothing.
#[inline(always)]
fn first_lane<S: Simd>(simd: S, register: S::Reg) -> u32 {
    let mut lanes = [0_u32; 16];
    // SAFETY: no register has over 64 bytes.
    unsafe { simd.store(lanes.as_mut_ptr().cast(), register) };
    lanes[0]
}

/// Defines a function that gives each `$part` to `$rounded`, in which `$round` is a constant.
macro_rules! by_rounding {
    ($(#[$doc:meta])* $name:ident, |$simd:ident, $part:ident, $round:ident| $rounded:expr) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<S: Simd, const PARTS: usize>(
            $simd: S,
            mut parts: [S::Reg; PARTS],
            rounding: S::Reg,
        ) -> [S::Reg; PARTS] {
            macro_rules! by {
                ($policy:ident) => {{
                    let $round = Round::$policy;
                    let mut index = 0;
                    while index < PARTS {
                        let $part = parts[index];
                        parts[index] = $rounded;
                        index += 1;
                    }
                }};
            }
            match policy(first_lane($simd, rounding)) {
                Round::NearestEven => by!(NearestEven),
                Round::NearestAway => by!(NearestAway),
                Round::TowardZero => by!(TowardZero),
                Round::Down => by!(Down),
                Round::Up => by!(Up),
            }
            parts
        }
    };
}

by_rounding! {
    /// Converts as the op layer's `f32_to_i32_bounded_by` does.
    to_i32_bounded_by, |simd, part, round| simd.f32_to_i32_bounded_by(part, round)
}

by_rounding! {
    /// Converts as the op layer's `f32_to_i32_capped_by` does.
    to_i32_capped_by, |simd, part, round| simd.f32_to_i32_capped_by(part, round)
}

by_rounding! {
    /// Rounds to whole `f32`s.
    round_f32_by, |simd, part, round| match round {
        Round::NearestEven => simd.round_even_f32(part),
        Round::NearestAway => simd.round_away_f32(part),
        Round::TowardZero => simd.trunc_f32(part),
        Round::Down => simd.floor_f32(part),
        Round::Up => simd.ceil_f32(part),
    }
}

by_rounding! {
    /// Rounds to whole `f64`s.
    round_f64_by, |simd, part, round| match round {
        Round::NearestEven => simd.round_even_f64(part),
        Round::NearestAway => simd.round_away_f64(part),
        Round::TowardZero => simd.trunc_f64(part),
        Round::Down => simd.floor_f64(part),
        Round::Up => simd.ceil_f64(part),
    }
}
