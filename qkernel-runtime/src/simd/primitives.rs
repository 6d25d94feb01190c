//! The operations that every vector back end must define, and from which the others are built.

use super::lanes::Lanes;

pub(super) const SIGN_64: u64 = 1 << 63;

/// The low and the high half of a result that fills two registers.
pub type Halves<S> = (<S as Lanes>::Reg, <S as Lanes>::Reg);

/// Operations on a vector register, in lanes of any width.
///
/// Integer arithmetic wraps unless it is said to saturate. A shift count must be below the lane's
/// width, or the result is unspecified. Operations that narrow two registers into one put the lanes
/// of `a` first.
pub trait Primitives: Lanes {
    required! {
        /// `value` in every lane.
        splat_8(value: u8);
        /// `value` in every lane.
        splat_16(value: u16);
        /// `value` in every lane.
        splat_64(value: u64);
        /// `a` where `mask` is set, else `b`.
        select_8(mask, a, b);
        /// `a` where `mask` is set, else `b`.
        select_16(mask, a, b);
        /// `a` where `mask` is set, else `b`.
        select_64(mask, a, b);
        /// `a + b`.
        add_8(a, b);
        /// `a + b`.
        add_16(a, b);
        /// `a + b`.
        add_64(a, b);
        /// `a - b`.
        sub_8(a, b);
        /// `a - b`.
        sub_16(a, b);
        /// `a - b`.
        sub_64(a, b);
        /// `a * b`.
        mul_16(a, b);
        /// The mask of `a == b`.
        eq_8(a, b);
        /// The mask of `a == b`.
        eq_16(a, b);
        /// The mask of `a == b`.
        eq_64(a, b);
        /// The mask of `a < b`.
        lt_i8(a, b);
        /// The mask of `a < b`.
        lt_i16(a, b);
        /// The mask of `a < b`.
        lt_i64(a, b);
        /// The smaller operand.
        min_i8(a, b);
        /// The smaller operand.
        min_u8(a, b);
        /// The smaller operand.
        min_i16(a, b);
        /// The smaller operand.
        min_u16(a, b);
        /// The larger operand.
        max_i8(a, b);
        /// The larger operand.
        max_u8(a, b);
        /// The larger operand.
        max_i16(a, b);
        /// The larger operand.
        max_u16(a, b);
        /// `|a|`, wrapping.
        abs_i8(a);
        /// `|a|`, wrapping.
        abs_i16(a);
        /// `a + b`, saturating.
        add_sat_i8(a, b);
        /// `a + b`, saturating.
        add_sat_u8(a, b);
        /// `a + b`, saturating.
        add_sat_i16(a, b);
        /// `a + b`, saturating.
        add_sat_u16(a, b);
        /// `a - b`, saturating.
        sub_sat_i8(a, b);
        /// `a - b`, saturating.
        sub_sat_u8(a, b);
        /// `a - b`, saturating.
        sub_sat_i16(a, b);
        /// `a - b`, saturating.
        sub_sat_u16(a, b);
        /// `(a + b + 1) >> 1`, without overflow.
        avg_u8(a, b);
        /// `(a + b + 1) >> 1`, without overflow.
        avg_u16(a, b);
        /// `a << n`.
        shl_16(a, n: u32);
        /// `a << n`.
        shl_64(a, n: u32);
        /// `a >> n`.
        shr_i16(a, n: u32);
        /// `a >> n`.
        shr_u16(a, n: u32);
        /// `a >> n`.
        shr_u64(a, n: u32);
        /// `a << n`, with a count for each lane.
        shlv_32(a, n);
        /// `a << n`, with a count for each lane.
        shlv_64(a, n);
        /// `a >> n`, with a count for each lane.
        shrv_u32(a, n);
        /// `a >> n`, with a count for each lane.
        shrv_u64(a, n);
        /// The high half of the full product.
        mul_high_i16(a, b);
        /// The high half of the full product.
        mul_high_u16(a, b);
        /// `(a * b + 0x4000) >> 15`. Unspecified for `MIN * MIN`.
        mul_round_i16(a, b);
        /// The full product of the low 32 bits of each 64-bit lane.
        mul_wide_i32(a, b);
        /// The full product of the low 32 bits of each 64-bit lane.
        mul_wide_u32(a, b);

        /// Doubles the width of each lane.
        widen_i8(a) -> Halves<Self>;
        /// Doubles the width of each lane.
        widen_u8(a) -> Halves<Self>;
        /// Doubles the width of each lane.
        widen_i16(a) -> Halves<Self>;
        /// Doubles the width of each lane.
        widen_u16(a) -> Halves<Self>;
        /// Doubles the width of each lane.
        widen_i32(a) -> Halves<Self>;
        /// Doubles the width of each lane.
        widen_u32(a) -> Halves<Self>;
        /// Converts to `f64`.
        widen_f32(a) -> Halves<Self>;
        /// Converts to `f64`.
        widen_i32_f64(a) -> Halves<Self>;
        /// Keeps the low half of each lane.
        narrow_64(a, b);
        /// Narrows, saturating.
        pack_i16_i8(a, b);
        /// Narrows, saturating.
        pack_i16_u8(a, b);
        /// Narrows, saturating.
        pack_i32_i16(a, b);
        /// Narrows, saturating.
        pack_i32_u16(a, b);
        /// Converts to `f32`, to nearest even.
        narrow_f64(a, b);
        /// Converts, toward zero. Unspecified for NaN and out of range.
        narrow_f64_i32(a, b);
        /// Interleaves lanes: `a0 b0 a1 b1 ..`.
        zip_8(a, b) -> Halves<Self>;
        /// Interleaves lanes: `a0 b0 a1 b1 ..`.
        zip_16(a, b) -> Halves<Self>;

        /// `a + b`.
        add_f64(a, b);
        /// `a - b`.
        sub_f64(a, b);
        /// `a * b`.
        mul_f64(a, b);
        /// `a / b`.
        div_f64(a, b);
        /// The square root.
        sqrt_f64(a);
        /// `a * b + c` with one rounding; lane by lane without FMA hardware.
        mul_add_f64(a, b, c);
        /// The mask of `a == b`.
        eq_f64(a, b);
        /// The mask of `a < b`.
        lt_f64(a, b);
        /// The mask of `a <= b`.
        le_f64(a, b);
        /// Rounds down.
        floor_f64(a);
        /// Rounds up.
        ceil_f64(a);
        /// Rounds toward zero.
        trunc_f64(a);
        /// Rounds to nearest, ties to even.
        round_even_f64(a);

        /// `table[index]`. Unspecified for an index over 15.
        lookup16_8(table: &[u8; 16], index);
        /// `table[index]`.
        lookup256_8(table: &[u8; 256], index);
        /// The smallest lane.
        reduce_min_i32(a) -> i32;
        /// `f(a, b)`, lane by lane.
        map_64(a, b, f: impl Fn(u64, u64) -> u64);
    }
}
