//! Two registers as one. A long chain of dependent operations then runs interleaved with its twin,
//! which keeps the CPU busy, and the two share each branch.

use super::lanes::Lanes;

/// Applies each operation of `L` to both halves of a register.
#[derive(Clone, Copy, Debug)]
pub struct Pair<L>(pub L);

macro_rules! on_both {
    ($($name:ident($($register:ident),* $(; $extra:ident: $type:ty)?))*) => {$(
        #[inline(always)]
        fn $name(self, $($register: Self::Reg,)* $($extra: $type)?) -> Self::Reg {
            (self.0.$name($($register.0,)* $($extra)?), self.0.$name($($register.1,)* $($extra)?))
        }
    )*};
}

impl<L: Lanes> Lanes for Pair<L> {
    type Reg = (L::Reg, L::Reg);

    const SPLITS_EVERY_F32: bool = L::SPLITS_EVERY_F32;
    const ESTIMATES_RSQRT: bool = L::ESTIMATES_RSQRT;

    on_both! {
        splat_32(; value: u32) and(a, b) or(a, b) xor(a, b) and_not(a, b) select_32(mask, a, b)
        add_32(a, b) sub_32(a, b) mul_32(a, b) min_i32(a, b) max_i32(a, b) min_u32(a, b) max_u32(a, b) abs_i32(a)
        eq_32(a, b) lt_i32(a, b) lt_u32(a, b) shl_32(a; n: u32) shr_i32(a; n: u32) shr_u32(a; n: u32)
        add_f32(a, b) sub_f32(a, b) mul_f32(a, b) div_f32(a, b) sqrt_f32(a) mul_add_f32(a, b, c)
        eq_f32(a, b) lt_f32(a, b) le_f32(a, b) lesser_f32(a, b) greater_f32(a, b) min_f32(a, b) max_f32(a, b)
        floor_f32(a) ceil_f32(a) trunc_f32(a) round_even_f32(a) round_away_f32(a)
        i32_to_f32(a) f32_to_i32_trunc(a) f32_to_i32_nearest(a)
        rsqrt_estimate_f32(a) exponent_f32(a) mantissa_f32(a) greater_magnitude_f32(a, b)
    }

    ops! { self;
        any(mask) -> bool = self.0.any(self.0.or(mask.0, mask.1));
        any_above_u32(a, limit: u32) -> bool =
            self.0.any_above_u32(self.0.max_u32(a.0, a.1), limit);
        any_beyond_f32(a, limit: f32) -> bool =
            self.0.any_above_u32(self.0.greater_magnitude_f32(a.0, a.1), limit.to_bits());
        lookup8_f32(table: &[f32; 8], index) =
            (self.0.lookup8_f32(table, index.0), self.0.lookup8_f32(table, index.1));
        lookup8_scaled(table: &[f32; 8], eighths, value) = (
            self.0.lookup8_scaled(table, eighths.0, value.0),
            self.0.lookup8_scaled(table, eighths.1, value.1),
        );
        lookup16_32(table: &[u32; 16], index) =
            (self.0.lookup16_32(table, index.0), self.0.lookup16_32(table, index.1));
        map_32(a, b, f: impl Fn(u32, u32) -> u32) =
            (self.0.map_32(a.0, b.0, &f), self.0.map_32(a.1, b.1, &f));
    }
}
