//! The rules of sums: of terms, of products, and of differences.
//!
//! Integer partials wrap. That is exact, since either they are wide enough for the terms of one
//! call, or they are as wide as the total, which holds the sum.

use core::marker::PhantomData;

use super::number::Number;
use super::rule::Rule;
use crate::simd::Simd;

/// A type whose values can be summed as a `Total`.
pub trait Summand<Total>: Number {
    /// The lanes in which one call adds them.
    type Partial: Number;
}

/// A type whose products can be summed as a `Total`.
pub trait Factor<Total>: Number {
    /// A type that holds one product.
    type Product: Summand<Total>;
}

/// A type in which two values have a difference, but for its sign.
pub trait Distance: Number {
    /// `self - other`, or the negative of that.
    fn distance(self, other: Self) -> Self;
    /// As [`distance`](Self::distance).
    fn distance_lanes<S: Simd>(simd: S, a: S::Reg, b: S::Reg) -> S::Reg;
}

macro_rules! distances {
    ($($type:ty: |$simd:ident, $a:ident, $b:ident| $scalar:expr, $lanes:expr;)*) => {$(
        impl Distance for $type {
            #[inline(always)]
            fn distance(self, $b: Self) -> Self {
                let $a = self;
                $scalar
            }

            #[inline(always)]
            fn distance_lanes<S: Simd>($simd: S, $a: S::Reg, $b: S::Reg) -> S::Reg {
                $lanes
            }
        }
    )*};
}

distances! {
    u8: |simd, a, b| a.abs_diff(b), simd.sub_8(simd.max_u8(a, b), simd.min_u8(a, b));
    f32: |simd, a, b| a - b, simd.sub_f32(a, b);
    f64: |simd, a, b| a - b, simd.sub_f64(a, b);
}

/// Implements a trait with one associated type, for each of some types and each of some totals.
macro_rules! pairs {
    ($trait:ident::$name:ident for $totals:tt: $($term:ty => $type:ty),*) => {
        $(pairs!($trait $name $totals $term, $type);)*
    };
    ($trait:ident $name:ident [$($total:ty),*] $term:ty, $type:ty) => {$(
        impl $trait<$total> for $term {
            type $name = $type;
        }
    )*};
}

pairs!(Summand::Partial for [f32]: f32 => f32);
pairs!(Summand::Partial for [f64]: f64 => f64);
pairs!(Summand::Partial for [i32, i64, i128, u128]: u8 => u32, i8 => i32, u16 => u32, i16 => i32);
pairs!(Summand::Partial for [i32]: u32 => u32, i32 => i32);
pairs!(Summand::Partial for [i64, i128, u128]: u32 => u64, i32 => i64);
pairs!(Summand::Partial for [i32, i64]: u64 => u64, i64 => i64);
pairs!(Summand::Partial for [i128, u128]: u64 => u128, i64 => i128);
pairs!(Summand::Partial for [i32, i64, i128, u128]: u128 => u128, i128 => i128);

pairs!(Factor::Product for [f32]: f32 => f32);
pairs!(Factor::Product for [f64]: f64 => f64);
pairs!(Factor::Product for [i32, i64, i128, u128]: u8 => u16, i8 => i16, u16 => u32, i16 => i32);

/// The sum of the terms.
pub(super) struct Sum<Term, Total>(PhantomData<(Term, Total)>);

impl<Term: Summand<Total>, Total> Sum<Term, Total> {
    /// Whether a partial is two 64-bit sums: of the terms' low halves, and of their high halves.
    const IS_SPLIT: bool = size_of::<Term>() == 8 && size_of::<Term::Partial>() == 16;

    /// Turns the halves of terms, each in a lane of 64 bits, into partials.
    #[inline(always)]
    fn extend_halves<S: Simd>(simd: S, halves: S::Reg) -> S::Reg {
        if !Term::IS_SIGNED {
            return halves;
        }
        let [high_signs, _] = simd.zip_blocks::<8>(simd.splat_64(0), simd.splat_64(1 << 31));
        simd.sub_64(simd.xor(halves, high_signs), high_signs)
    }
}

impl<Term: Summand<Total>, Total: Number> Rule for Sum<Term, Total> {
    type Term = Term;
    type Partial = Term::Partial;
    type Total = Total;
    type Exact = Self;

    const IDENTITY: Total = Total::ZERO;
    const NEUTRAL: Self::Partial = Self::Partial::ZERO;
    const IS_ORDERED: bool = Term::IS_FLOAT;
    const IS_PARTIAL_A_TOTAL: bool =
        size_of::<Self::Partial>() == size_of::<Total>() && !Self::IS_SPLIT;

    #[inline(always)]
    fn value(term: Term, _factor: Term) -> Total {
        term.cast()
    }

    #[inline(always)]
    fn combine(earlier: Total, later: Total) -> Total {
        earlier.plus(later)
    }

    #[inline(always)]
    fn total(partial: Self::Partial) -> Total {
        if !Self::IS_SPLIT {
            return partial.cast();
        }
        let low = i128::from(partial.bits() as i64);
        let high = i128::from((partial.bits() >> 64) as i64);
        (low + (high << 32)).cast()
    }

    #[inline(always)]
    fn condense<S: Simd>(simd: S, terms: S::Reg, _factors: S::Reg) -> S::Reg {
        if const { size_of::<Term>() == size_of::<Self::Partial>() } {
            terms
        } else if const { size_of::<Term>() == 1 && Term::IS_SIGNED } {
            simd.sum_fours_i8(terms)
        } else if const { size_of::<Term>() == 1 } {
            simd.sum_eights_u8(terms)
        } else if const { size_of::<Term>() == 2 && Term::IS_SIGNED } {
            simd.dot_pairs_i16(terms, simd.splat_16(1))
        } else if const { size_of::<Term>() == 2 } {
            let even = simd.and(terms, simd.splat_32(0xffff));
            simd.add_32(even, simd.shr_u32(terms, 16))
        } else if const { size_of::<Term>() == 4 && Term::IS_SIGNED } {
            sum_pairs_above(simd, terms, i32::MIN)
        } else if const { size_of::<Term>() == 4 } {
            sum_pairs_u32(simd, terms)
        } else {
            let [even, odd] = simd.zip_blocks::<4>(terms, simd.splat_32(0));
            simd.add_64(
                Self::extend_halves(simd, even),
                Self::extend_halves(simd, odd),
            )
        }
    }

    #[inline(always)]
    fn spread<S: Simd>(simd: S, terms: S::Reg, _factors: S::Reg) -> S::Reg {
        if const { Self::IS_SPLIT } {
            Self::extend_halves(simd, simd.widen_u32(terms).0)
        } else {
            widen::<Term, Self::Partial, S>(simd, terms)
        }
    }

    #[inline(always)]
    fn join<S: Simd>(simd: S, earlier: S::Reg, later: S::Reg) -> S::Reg {
        if const { Self::IS_SPLIT } {
            simd.add_64(earlier, later)
        } else {
            Self::Partial::add_lanes(simd, earlier, later)
        }
    }
}

/// The sum of each term times its factor, or times itself if `IS_SQUARE`.
pub(super) struct Products<Term, Total, const IS_SQUARE: bool>(PhantomData<(Term, Total)>);

impl<Term: Factor<Total>, Total: Number, const IS_SQUARE: bool> Rule
    for Products<Term, Total, IS_SQUARE>
{
    type Term = Term;
    type Partial = <Term::Product as Summand<Total>>::Partial;
    type Total = Total;
    type Exact = Self;

    const IDENTITY: Total = Total::ZERO;
    const NEUTRAL: Self::Partial = Self::Partial::ZERO;
    const IS_ORDERED: bool = Term::IS_FLOAT;
    const HAS_FACTORS: bool = !IS_SQUARE;

    #[inline(always)]
    fn value(term: Term, factor: Term) -> Total {
        term.cast::<Term::Product>().times(factor.cast()).cast()
    }

    #[inline(always)]
    fn combine(earlier: Total, later: Total) -> Total {
        earlier.plus(later)
    }

    #[inline(always)]
    fn condense<S: Simd>(simd: S, terms: S::Reg, factors: S::Reg) -> S::Reg {
        if const { Term::IS_FLOAT } {
            Term::mul_lanes(simd, terms, factors)
        } else if const { size_of::<Term>() == 1 } {
            let (even_terms, odd_terms) = split_bytes(simd, terms, Term::IS_SIGNED);
            let (even_factors, odd_factors) = split_bytes(simd, factors, Term::IS_SIGNED);
            let even = simd.dot_pairs_i16(even_terms, even_factors);
            let odd = simd.dot_pairs_i16(odd_terms, odd_factors);
            simd.add_32(even, odd)
        } else if const { !Term::IS_SIGNED } {
            let low = simd.mul_16(terms, factors);
            let high = simd.mul_high_u16(terms, factors);
            let low_halves = simd.splat_32(0xffff);
            let even = simd.or(simd.and(low, low_halves), simd.shl_32(high, 16));
            let odd = simd.or(simd.shr_u32(low, 16), simd.and_not(high, low_halves));
            let even = Sum::<Term::Product, Total>::condense(simd, even, even);
            let odd = Sum::<Term::Product, Total>::condense(simd, odd, odd);
            Self::join(simd, even, odd)
        } else if const { size_of::<Self::Partial>() == 4 } {
            simd.dot_pairs_i16(terms, factors)
        } else {
            // Two products may add up to 2^31, but not to -2^31.
            sum_pairs_above(simd, simd.dot_pairs_i16(terms, factors), i32::MIN + 1)
        }
    }

    #[inline(always)]
    fn spread<S: Simd>(simd: S, terms: S::Reg, factors: S::Reg) -> S::Reg {
        if const { size_of::<Term>() == 1 } {
            // Each product shares its lane with a second one, which the mask makes 0.
            let terms = widen::<Term, u32, S>(simd, terms);
            let factors = widen::<Term, u32, S>(simd, factors);
            return simd.dot_pairs_i16(terms, simd.and(factors, simd.splat_32(0xffff)));
        }
        let terms = widen::<Term, Term::Product, S>(simd, terms);
        let factors = widen::<Term, Term::Product, S>(simd, factors);
        let products = Term::Product::mul_lanes(simd, terms, factors);
        widen::<Term::Product, Self::Partial, S>(simd, products)
    }

    #[inline(always)]
    fn join<S: Simd>(simd: S, earlier: S::Reg, later: S::Reg) -> S::Reg {
        Self::Partial::add_lanes(simd, earlier, later)
    }
}

/// The sum `R`, which has no factors, on the distance from each term to its factor.
pub(super) struct OfDistances<R>(PhantomData<R>);

impl<R: Rule<Term: Distance>> Rule for OfDistances<R> {
    type Term = R::Term;
    type Partial = R::Partial;
    type Total = R::Total;
    type Exact = Self;

    const IDENTITY: R::Total = R::IDENTITY;
    const NEUTRAL: R::Partial = R::NEUTRAL;
    const IS_ORDERED: bool = R::IS_ORDERED;
    const HAS_FACTORS: bool = true;

    #[inline(always)]
    fn value(term: R::Term, factor: R::Term) -> R::Total {
        let distance = term.distance(factor);
        R::value(distance, distance)
    }

    #[inline(always)]
    fn combine(earlier: R::Total, later: R::Total) -> R::Total {
        R::combine(earlier, later)
    }

    #[inline(always)]
    fn condense<S: Simd>(simd: S, terms: S::Reg, factors: S::Reg) -> S::Reg {
        let distances = R::Term::distance_lanes(simd, terms, factors);
        R::condense(simd, distances, distances)
    }

    #[inline(always)]
    fn spread<S: Simd>(simd: S, terms: S::Reg, factors: S::Reg) -> S::Reg {
        let distances = R::Term::distance_lanes(simd, terms, factors);
        R::spread(simd, distances, distances)
    }

    #[inline(always)]
    fn join<S: Simd>(simd: S, earlier: S::Reg, later: S::Reg) -> S::Reg {
        R::join(simd, earlier, later)
    }
}

/// Converts the first lanes of a register to a type that is at least as wide.
#[inline(always)]
fn widen<Narrow: Number, Wide, S: Simd>(simd: S, mut lanes: S::Reg) -> S::Reg {
    const fn doubles<Narrow, Wide>(bytes: usize) -> bool {
        size_of::<Narrow>() <= bytes && bytes < size_of::<Wide>()
    }
    if const { doubles::<Narrow, Wide>(1) } {
        lanes = match Narrow::IS_SIGNED {
            true => simd.widen_i8(lanes).0,
            false => simd.widen_u8(lanes).0,
        };
    }
    if const { doubles::<Narrow, Wide>(2) } {
        lanes = match Narrow::IS_SIGNED {
            true => simd.widen_i16(lanes).0,
            false => simd.widen_u16(lanes).0,
        };
    }
    if const { doubles::<Narrow, Wide>(4) } {
        lanes = match Narrow::IS_SIGNED {
            true => simd.widen_i32(lanes).0,
            false => simd.widen_u32(lanes).0,
        };
    }
    lanes
}

/// The even and the odd bytes, each in 16-bit lanes.
#[inline(always)]
fn split_bytes<S: Simd>(simd: S, bytes: S::Reg, is_signed: bool) -> (S::Reg, S::Reg) {
    if is_signed {
        (simd.even_bytes_i8(bytes), simd.shr_i16(bytes, 8))
    } else {
        let even = simd.and(bytes, simd.splat_16(0xff));
        (even, simd.shr_u16(bytes, 8))
    }
}

/// The sum of each two `u32`, in a 64-bit lane.
#[inline(always)]
fn sum_pairs_u32<S: Simd>(simd: S, lanes: S::Reg) -> S::Reg {
    let even = simd.and(lanes, simd.splat_64(0xffff_ffff));
    simd.add_64(even, simd.shr_u64(lanes, 32))
}

/// The sum of each two 32-bit lanes, in a 64-bit lane. A lane stands for the value with its bits
/// among the 2^32 that start at `least`.
#[inline(always)]
fn sum_pairs_above<S: Simd>(simd: S, lanes: S::Reg, least: i32) -> S::Reg {
    let distances = simd.sub_32(lanes, least.splat(simd));
    let bases = (2 * i64::from(least)).splat(simd);
    simd.add_64(sum_pairs_u32(simd, distances), bases)
}
