//! The types of terms and totals, each with its arithmetic on one value and on a register.

use crate::simd::Simd;

/// The type of a term or a total.
///
/// No register has lanes of 128 bits, so those types have only the scalar methods.
pub trait Number: Copy + PartialEq + 'static {
    /// Whether it is `f32` or `f64`.
    const IS_FLOAT: bool;
    /// Whether it is a signed integer.
    const IS_SIGNED: bool;
    /// Zero, with a positive sign.
    const ZERO: Self;
    /// The least value, which for a float is minus infinity.
    const LEAST: Self;
    /// The greatest value, which for a float is infinity.
    const GREATEST: Self;
    /// What a minimum starts from: the greatest integer, or NaN.
    const EMPTY_MIN: Self;
    /// What a maximum starts from: the least integer, or NaN.
    const EMPTY_MAX: Self;

    /// The bits, extended by the sign if `IS_SIGNED`.
    fn bits(self) -> u128;
    /// The value with these low bits.
    fn with_bits(bits: u128) -> Self;
    /// `self + other`, wrapping.
    fn plus(self, other: Self) -> Self;
    /// `self * other`, wrapping.
    fn times(self, other: Self) -> Self;
    /// The smaller operand, ignoring a NaN, with -0 below +0.
    fn least(self, other: Self) -> Self;
    /// The larger operand, ignoring a NaN, with -0 below +0.
    fn greatest(self, other: Self) -> Self;

    /// Whether it is a NaN.
    #[inline(always)]
    fn is_nan(self) -> bool {
        false
    }

    /// The same value as another integer type, wrapping, or as the same float type.
    #[inline(always)]
    fn cast<T: Number>(self) -> T {
        T::with_bits(self.bits())
    }

    /// `self` in every lane.
    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> S::Reg {
        match size_of::<Self>() {
            1 => simd.splat_8(self.bits() as u8),
            2 => simd.splat_16(self.bits() as u16),
            4 => simd.splat_32(self.bits() as u32),
            _ => simd.splat_64(self.bits() as u64),
        }
    }

    /// `a + b`, wrapping.
    fn add_lanes<S: Simd>(simd: S, a: S::Reg, b: S::Reg) -> S::Reg;
    /// `a * b`, wrapping.
    fn mul_lanes<S: Simd>(simd: S, a: S::Reg, b: S::Reg) -> S::Reg;
    /// The mask of `a == b`.
    fn eq_lanes<S: Simd>(simd: S, a: S::Reg, b: S::Reg) -> S::Reg;
    /// `a` where `mask` is set, else `b`.
    fn select_lanes<S: Simd>(simd: S, mask: S::Reg, a: S::Reg, b: S::Reg) -> S::Reg;
    /// As [`least`](Self::least).
    fn min_lanes<S: Simd>(simd: S, a: S::Reg, b: S::Reg) -> S::Reg;
    /// As [`greatest`](Self::greatest).
    fn max_lanes<S: Simd>(simd: S, a: S::Reg, b: S::Reg) -> S::Reg;
    /// `if a < b { a } else { b }`.
    fn lesser_lanes<S: Simd>(simd: S, a: S::Reg, b: S::Reg) -> S::Reg;
    /// `if a > b { a } else { b }`.
    fn greater_lanes<S: Simd>(simd: S, a: S::Reg, b: S::Reg) -> S::Reg;
}

/// `f32` or `f64`.
pub trait Float: Number {
    /// The signed integer of the same size.
    type Bits: Number;
}

impl Float for f32 {
    type Bits = i32;
}

impl Float for f64 {
    type Bits = i64;
}

/// Defines the methods on registers from the op layer's names, or as unreachable without any.
macro_rules! lane_methods {
    ($($add:ident $mul:ident $eq:ident $select:ident $min:ident $max:ident)?;
     $($lesser:ident $greater:ident)?) => {
        lane_methods!(add_lanes(a, b) $($add)?);
        lane_methods!(mul_lanes(a, b) $($mul)?);
        lane_methods!(eq_lanes(a, b) $($eq)?);
        lane_methods!(select_lanes(mask, a, b) $($select)?);
        lane_methods!(min_lanes(a, b) $($min)?);
        lane_methods!(max_lanes(a, b) $($max)?);
        lane_methods!(lesser_lanes(a, b) $($lesser)?);
        lane_methods!(greater_lanes(a, b) $($greater)?);
    };
    ($name:ident($($register:ident),*) $op:ident) => {
        #[inline(always)]
        fn $name<S: Simd>(simd: S, $($register: S::Reg),*) -> S::Reg {
            simd.$op($($register),*)
        }
    };
    ($name:ident($($register:ident),*)) => {
        fn $name<S: Simd>(_simd: S, $($register: S::Reg),*) -> S::Reg {
            let _ = ($($register),*);
            unreachable!("no register has lanes of this type")
        }
    };
}

macro_rules! integers {
    ($($type:ty $(: $add:ident $mul:ident $eq:ident $select:ident $min:ident $max:ident)?;)*) => {$(
        impl Number for $type {
            const IS_FLOAT: bool = false;
            const IS_SIGNED: bool = Self::MIN != 0;
            const ZERO: Self = 0;
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;
            const EMPTY_MIN: Self = Self::MAX;
            const EMPTY_MAX: Self = Self::MIN;

            #[inline(always)]
            fn bits(self) -> u128 {
                self as u128
            }

            #[inline(always)]
            fn with_bits(bits: u128) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn least(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn greatest(self, other: Self) -> Self {
                self.max(other)
            }

            lane_methods!($($add $mul $eq $select $min $max)?; $($min $max)?);
        }
    )*};
}

integers! {
    u8: add_8 mul_8 eq_8 select_8 min_u8 max_u8;
    i8: add_8 mul_8 eq_8 select_8 min_i8 max_i8;
    u16: add_16 mul_16 eq_16 select_16 min_u16 max_u16;
    i16: add_16 mul_16 eq_16 select_16 min_i16 max_i16;
    u32: add_32 mul_32 eq_32 select_32 min_u32 max_u32;
    i32: add_32 mul_32 eq_32 select_32 min_i32 max_i32;
    u64: add_64 mul_64 eq_64 select_64 min_u64 max_u64;
    i64: add_64 mul_64 eq_64 select_64 min_i64 max_i64;
    u128;
    i128;
}

// `least` and `greatest` compare bits: on AArch64 the optimiser turns comparisons of floats into
// `fminnm` and `fmaxnm`, which do not ignore a signalling NaN.
macro_rules! floats {
    ($($type:ty: $($ops:ident)*, $lesser:ident $greater:ident;)*) => {$(
        impl Number for $type {
            const IS_FLOAT: bool = true;
            const IS_SIGNED: bool = false;
            const ZERO: Self = 0.0;
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;
            const EMPTY_MIN: Self = Self::NAN;
            const EMPTY_MAX: Self = Self::NAN;

            #[inline(always)]
            fn bits(self) -> u128 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn with_bits(bits: u128) -> Self {
                Self::from_bits(bits as _)
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self * other
            }

            #[inline(always)]
            fn least(self, other: Self) -> Self {
                let is_better = other.total_cmp(&self).is_lt() & !other.is_nan();
                if is_better | self.is_nan() { other } else { self }
            }

            #[inline(always)]
            fn greatest(self, other: Self) -> Self {
                let is_better = other.total_cmp(&self).is_gt() & !other.is_nan();
                if is_better | self.is_nan() { other } else { self }
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                <$type>::is_nan(self)
            }

            lane_methods!($($ops)*; $lesser $greater);
        }
    )*};
}

floats! {
    f32: add_f32 mul_f32 eq_f32 select_32 min_f32 max_f32, lesser_f32 greater_f32;
    f64: add_f64 mul_f64 eq_f64 select_64 min_f64 max_f64, lesser_f64 greater_f64;
}
