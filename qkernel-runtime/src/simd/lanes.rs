//! The operations on 32-bit lanes, which is all that the math functions need.

pub(super) const SIGN_32: u32 = 1 << 31;

/// Operations on a register of 32-bit lanes: a vector, or the one lane of [`Single`](super::Single).
///
/// Integer arithmetic wraps, and each float operation is one IEEE operation.
pub trait Lanes: Copy {
    /// An untyped register.
    type Reg: Copy;

    required! {
        /// `value` in every lane.
        splat_32(value: u32);
        /// `a & b`.
        and(a, b);
        /// `a | b`.
        or(a, b);
        /// `a ^ b`.
        xor(a, b);
        /// `a & !b`.
        and_not(a, b);
        /// `a` where `mask` is set, else `b`.
        select_32(mask, a, b);
        /// Whether any lane of a mask, of any width, is set.
        any(mask) -> bool;

        /// `a + b`.
        add_32(a, b);
        /// `a - b`.
        sub_32(a, b);
        /// `a * b`.
        mul_32(a, b);
        /// The smaller operand.
        min_i32(a, b);
        /// The larger operand.
        max_i32(a, b);
        /// The smaller operand.
        min_u32(a, b);
        /// The larger operand.
        max_u32(a, b);
        /// `|a|`, wrapping.
        abs_i32(a);
        /// The mask of `a == b`.
        eq_32(a, b);
        /// The mask of `a < b`.
        lt_i32(a, b);
        /// `a << n`, for `n < 32`.
        shl_32(a, n: u32);
        /// `a >> n`, for `n < 32`.
        shr_i32(a, n: u32);
        /// `a >> n`, for `n < 32`.
        shr_u32(a, n: u32);

        /// `a + b`.
        add_f32(a, b);
        /// `a - b`.
        sub_f32(a, b);
        /// `a * b`.
        mul_f32(a, b);
        /// `a / b`.
        div_f32(a, b);
        /// The square root.
        sqrt_f32(a);
        /// `a * b + c` with one rounding, with or without FMA hardware.
        mul_add_f32(a, b, c);
        /// The mask of `a == b`.
        eq_f32(a, b);
        /// The mask of `a < b`.
        lt_f32(a, b);
        /// The mask of `a <= b`.
        le_f32(a, b);
        /// Rounds down.
        floor_f32(a);
        /// Rounds up.
        ceil_f32(a);
        /// Rounds toward zero.
        trunc_f32(a);
        /// Rounds to nearest, ties to even.
        round_even_f32(a);

        /// Converts, to nearest even.
        i32_to_f32(a);
        /// Converts, toward zero. Unspecified for NaN and out of range.
        f32_to_i32_trunc(a);
        /// Converts, to nearest even. Unspecified for NaN and out of range.
        f32_to_i32_nearest(a);
        /// `table[index]`. Unspecified for an index over 15.
        lookup16_32(table: &[u32; 16], index);
        /// `f(a, b)`, lane by lane.
        map_32(a, b, f: impl Fn(u32, u32) -> u32);
    }

    ops! { self;
        /// The mask of `a < b`.
        lt_u32(a, b) = self.lt_i32(self.xor(a, self.splat_32(SIGN_32)), self.xor(b, self.splat_32(SIGN_32)));
        /// `if a < b { a } else { b }`.
        lesser_f32(a, b) = self.select_32(self.lt_f32(a, b), a, b);
        /// `if a > b { a } else { b }`.
        greater_f32(a, b) = self.select_32(self.lt_f32(b, a), a, b);
        /// The smaller operand, ignoring a NaN, with -0 below +0.
        min_f32(a, b) = {
            let smaller = self.select_32(self.eq_f32(b, b), self.lesser_f32(a, b), a);
            // Equal operands differ at most in the sign of a zero.
            self.or(smaller, self.and(self.eq_f32(a, b), a))
        };
        /// The larger operand, ignoring a NaN, with -0 below +0.
        max_f32(a, b) = {
            let larger = self.select_32(self.eq_f32(b, b), self.greater_f32(a, b), a);
            self.and_not(larger, self.and_not(self.eq_f32(a, b), a))
        };
        /// Rounds to nearest, ties away from zero.
        round_away_f32(a) = {
            // Adding a full half would carry the float just below 0.5 up to 1.
            let almost_half = self.splat_32(0.5_f32.to_bits() - 1);
            self.trunc_f32(self.add_f32(a, self.or(self.and(a, self.splat_32(SIGN_32)), almost_half)))
        };
    }
}
