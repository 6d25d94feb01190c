//! The operations on 32-bit lanes, which is all that the math functions need.

pub(super) const SIGN_32: u32 = 1 << 31;
const ONE: u32 = 1.0_f32.to_bits();
const FRACTION: u32 = (1 << 23) - 1;
/// Where an eighth of the exponent's unit lies in a float.
const EIGHTH_SHIFT: u32 = 20;

/// An entry, less its index in eighths of the exponent's unit.
#[inline(always)]
fn lower(table: &[f32; 8], index: usize) -> f32 {
    f32::from_bits(
        table[index]
            .to_bits()
            .wrapping_sub((index as u32) << EIGHTH_SHIFT),
    )
}

/// Operations on a register of 32-bit lanes: a vector, or the one lane of
/// [`Single`](super::Single).
///
/// Integer arithmetic wraps, and each float operation is one IEEE operation.
pub trait Lanes: Copy {
    /// An untyped register.
    type Reg: Copy;

    /// Whether [`exponent_f32`](Self::exponent_f32) and [`mantissa_f32`](Self::mantissa_f32) take
    /// every float. Denormals then split as other numbers do. Zeros and infinity give a finite
    /// mantissa and their logarithm as the exponent. The rest give a NaN mantissa.
    const SPLITS_EVERY_F32: bool = false;
    /// Whether [`rsqrt_estimate_f32`](Self::rsqrt_estimate_f32) is one quick instruction.
    const ESTIMATES_RSQRT: bool = false;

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
        /// `table[index % 8]`.
        lookup8_f32(table: &[f32; 8], index);
        /// `f(a, b)`, lane by lane.
        map_32(a, b, f: impl Fn(u32, u32) -> u32);
    }

    ops! { self;
        /// The mask of `a < b`.
        lt_u32(a, b) =
            self.lt_i32(self.xor(a, self.splat_32(SIGN_32)), self.xor(b, self.splat_32(SIGN_32)));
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
        round_away_f32(a) = self.trunc_f32(push_away(self, a));

        /// `1 / sqrt(a)`, within `1.5 * 2^-12` of itself, and exact where that is 0, infinite or NaN.
        /// A denormal may count as 0.
        rsqrt_estimate_f32(a) = self.div_f32(self.splat_32(ONE), self.sqrt_f32(a));
        /// `floor(log2(a))`, for a positive normal number.
        exponent_f32(a) = self.i32_to_f32(self.shr_i32(self.sub_32(a, self.splat_32(ONE)), 23));
        /// `a / 2^floor(log2(a))`, for a positive normal number. It is in `1..2` for any other,
        /// unless [`SPLITS_EVERY_F32`](Self::SPLITS_EVERY_F32).
        mantissa_f32(a) = self.or(self.and(a, self.splat_32(FRACTION)), self.splat_32(ONE));
        /// `table[k mod 8] * 2^floor(k / 8)`. Unspecified unless that and the entry are normal.
        ///
        /// It takes `k` in two forms, of which a back end reads one or both: in the low 12 bits of
        /// `eighths`, and as the float `k / 8`.
        lookup8_scaled(table: &[f32; 8], eighths, _value) = {
            // The shift puts the index just below the exponent, so the entries make up for it.
            let lowered = [
                lower(table, 0), lower(table, 1), lower(table, 2), lower(table, 3),
                lower(table, 4), lower(table, 5), lower(table, 6), lower(table, 7),
            ];
            self.add_32(self.lookup8_f32(&lowered, eighths), self.shl_32(eighths, EIGHTH_SHIFT))
        };

        /// The greater of `|a|` and `|b|`. Where one is NaN, it is a NaN or the other's magnitude.
        greater_magnitude_f32(a, b) = {
            let sign = self.splat_32(SIGN_32);
            self.max_u32(self.and_not(a, sign), self.and_not(b, sign))
        };
        /// Whether any lane is above `limit`.
        any_above_u32(a, limit: u32) -> bool = self.any(self.lt_u32(self.splat_32(limit), a));
        /// Whether any lane's magnitude is above `limit`. A NaN may count or not.
        any_beyond_f32(a, limit: f32) -> bool =
            self.any_above_u32(self.and_not(a, self.splat_32(SIGN_32)), limit.to_bits());
    }
}

/// Moves `a` outward so that truncating it rounds to nearest, with ties away from zero.
#[inline(always)]
pub(super) fn push_away<L: Lanes>(lanes: L, a: L::Reg) -> L::Reg {
    // Adding a full half would carry the float just below 0.5 up to 1.
    let almost_half = lanes.splat_32(0.5_f32.to_bits() - 1);
    let sign = lanes.and(a, lanes.splat_32(SIGN_32));
    lanes.add_f32(a, lanes.or(sign, almost_half))
}
