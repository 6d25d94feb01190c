//! The rules of minima and maxima.
//!
//! The exact minimum or maximum of two floats takes four instructions or more. So each fold first
//! tries a single one that is right but for a few results, and does the work again if it meets one.

use core::marker::PhantomData;

use super::number::{Float, Number};
use super::rule::Rule;
use crate::simd::Simd;

/// The minimum, or the maximum if `IS_MAX`.
///
/// Unless `IS_EXACT`, floats start from an infinity, and a term takes over only if it compares as
/// better. That ignores NaN. It goes wrong only where all terms are NaN, which leaves the infinity,
/// and where the worse of the two zeros comes first.
pub(super) struct Extreme<T, const IS_MAX: bool, const IS_EXACT: bool = false>(PhantomData<T>);

impl<T: Number, const IS_MAX: bool, const IS_EXACT: bool> Rule for Extreme<T, IS_MAX, IS_EXACT> {
    type Term = T;
    type Partial = T;
    type Total = T;
    type Exact = Extreme<T, IS_MAX, true>;

    const IDENTITY: T = if IS_MAX { T::EMPTY_MAX } else { T::EMPTY_MIN };
    const NEUTRAL: T = match (IS_EXACT, IS_MAX) {
        (true, _) => Self::IDENTITY,
        (false, true) => T::LEAST,
        (false, false) => T::GREATEST,
    };
    const HAS_DOUBTS: bool = T::IS_FLOAT && !IS_EXACT;
    const IS_RARE: bool = IS_EXACT;

    #[inline(always)]
    fn value(term: T, _factor: T) -> T {
        term
    }

    #[inline(always)]
    fn combine(earlier: T, later: T) -> T {
        if IS_MAX {
            earlier.greatest(later)
        } else {
            earlier.least(later)
        }
    }

    #[inline(always)]
    fn is_doubtful(total: T) -> bool {
        let worse_zero = if IS_MAX { sign_bit::<T>() } else { 0 };
        (total.bits() == worse_zero) | (total == Self::NEUTRAL)
    }

    #[inline(always)]
    fn condense<S: Simd>(_simd: S, terms: S::Reg, _factors: S::Reg) -> S::Reg {
        terms
    }

    #[inline(always)]
    fn join<S: Simd>(simd: S, earlier: S::Reg, later: S::Reg) -> S::Reg {
        match (IS_EXACT, IS_MAX) {
            (true, true) => T::max_lanes(simd, earlier, later),
            (true, false) => T::min_lanes(simd, earlier, later),
            (false, true) => T::greater_lanes(simd, later, earlier),
            (false, false) => T::lesser_lanes(simd, later, earlier),
        }
    }
}

/// The maximum of the magnitudes.
///
/// Unless `IS_EXACT`, they are compared as integers. That orders them rightly, but lets a NaN win.
pub(super) struct Magnitude<T, const IS_EXACT: bool = false>(PhantomData<T>);

impl<T: Float, const IS_EXACT: bool> Rule for Magnitude<T, IS_EXACT> {
    type Term = T;
    type Partial = T;
    type Total = T;
    type Exact = Magnitude<T, true>;

    const IDENTITY: T = T::EMPTY_MAX;
    const NEUTRAL: T = if IS_EXACT { T::EMPTY_MAX } else { T::ZERO };
    const HAS_DOUBTS: bool = !IS_EXACT;
    const IS_RARE: bool = IS_EXACT;

    #[inline(always)]
    fn value(term: T, _factor: T) -> T {
        T::with_bits(term.bits() & !sign_bit::<T>())
    }

    #[inline(always)]
    fn combine(earlier: T, later: T) -> T {
        earlier.greatest(later)
    }

    #[inline(always)]
    fn is_doubtful(total: T) -> bool {
        total.is_nan()
    }

    #[inline(always)]
    fn condense<S: Simd>(simd: S, terms: S::Reg, _factors: S::Reg) -> S::Reg {
        simd.and(terms, T::Bits::GREATEST.splat(simd))
    }

    #[inline(always)]
    fn join<S: Simd>(simd: S, earlier: S::Reg, later: S::Reg) -> S::Reg {
        if IS_EXACT {
            T::max_lanes(simd, earlier, later)
        } else {
            T::Bits::max_lanes(simd, earlier, later)
        }
    }
}

const fn sign_bit<T>() -> u128 {
    1 << (8 * size_of::<T>() - 1)
}
