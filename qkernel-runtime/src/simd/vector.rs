//! Loads and stores, and the operations that have a formula to stand in where hardware lacks them.

use super::gather::{Field, bytes_of};
use super::horizontal::Horizontal;
use super::primitives::{Halves, Primitives, SIGN_64};
use super::shuffle::Shuffle;
use super::{emulate, unaligned};
use crate::policy::Round;

/// The magnitude up to which `f32_to_i32_bounded` is exact.
pub(super) const BOUND: f32 = (1 << 30) as f32;

/// All the operations on a vector register. They follow the conventions of `Primitives`.
pub trait Simd: Primitives + Shuffle + Horizontal {
    /// The size of a register.
    const BYTES: usize;
    /// Whether `mul_add_f32` and `mul_add_f64` are single instructions.
    const HAS_FMA: bool;

    /// Loads a register, at any alignment.
    ///
    /// # Safety
    /// `ptr` must be valid for reading `BYTES` bytes.
    #[inline(always)]
    unsafe fn load(self, ptr: *const u8) -> Self::Reg {
        // SAFETY: the caller lends these bytes, and any bytes make a register.
        unsafe { unaligned::read(ptr) }
    }

    /// Loads `u8` values into 16-bit lanes.
    ///
    /// # Safety
    /// `ptr` must be valid for reading `BYTES / 2` bytes.
    unsafe fn load_u8_16(self, ptr: *const u8) -> Self::Reg;

    /// Loads `i8` values into 16-bit lanes.
    ///
    /// # Safety
    /// `ptr` must be valid for reading `BYTES / 2` bytes.
    unsafe fn load_i8_16(self, ptr: *const u8) -> Self::Reg;

    /// Loads `u8` values into 32-bit lanes.
    ///
    /// # Safety
    /// `ptr` must be valid for reading `BYTES / 4` bytes.
    unsafe fn load_u8_32(self, ptr: *const u8) -> Self::Reg;

    /// Loads `i8` values into 32-bit lanes.
    ///
    /// # Safety
    /// `ptr` must be valid for reading `BYTES / 4` bytes.
    unsafe fn load_i8_32(self, ptr: *const u8) -> Self::Reg;

    /// Loads `u16` values into 32-bit lanes.
    ///
    /// # Safety
    /// `ptr` must be valid for reading `BYTES / 2` bytes.
    unsafe fn load_u16_32(self, ptr: *const u8) -> Self::Reg;

    /// Loads `i16` values into 32-bit lanes.
    ///
    /// # Safety
    /// `ptr` must be valid for reading `BYTES / 2` bytes.
    unsafe fn load_i16_32(self, ptr: *const u8) -> Self::Reg;

    /// Loads `f16` values into `f32` lanes.
    ///
    /// # Safety
    /// `ptr` must be valid for reading `BYTES / 2` bytes.
    #[inline(always)]
    unsafe fn load_f16(self, ptr: *const u8) -> Self::Reg {
        // SAFETY: the caller lends these bytes.
        emulate::f16_to_f32(self, unsafe { self.load_u16_32(ptr) })
    }

    /// Stores a register, at any alignment.
    ///
    /// # Safety
    /// `ptr` must be valid for writing `BYTES` bytes.
    #[inline(always)]
    unsafe fn store(self, ptr: *mut u8, a: Self::Reg) {
        // SAFETY: the caller lends these bytes.
        unsafe { unaligned::write(ptr, a) }
    }

    /// Stores two registers of `f32` as one of `f16`, as [`narrow_f32`](Self::narrow_f32) gives it.
    ///
    /// # Safety
    /// `ptr` must be valid for writing `BYTES` bytes, at any alignment.
    #[inline(always)]
    unsafe fn store_f16(self, ptr: *mut u8, low: Self::Reg, high: Self::Reg) {
        // SAFETY: the caller lends these bytes.
        unsafe { self.store(ptr, self.narrow_f32(low, high)) }
    }

    /// Stores a register past the caches, on x86. Elsewhere it is a plain store.
    ///
    /// # Safety
    /// `ptr` must be a multiple of 16 and valid for writing `BYTES` bytes. This thread must call
    /// [`fence`](Self::fence) before anything else accesses them.
    #[inline(always)]
    unsafe fn store_streaming(self, ptr: *mut u8, a: Self::Reg) {
        // SAFETY: the caller lends these bytes.
        unsafe { self.store(ptr, a) }
    }

    /// Orders earlier streaming stores before all later accesses.
    #[inline(always)]
    fn fence(self) {}

    /// Hints that the memory at an address, which need not be valid, will be read soon.
    #[inline(always)]
    fn prefetch(self, _ptr: *const u8) {}

    ops! { self;
        /// `a * b`.
        mul_8(a, b) = emulate::mul_8(self, a, b);
        /// `a * b`.
        mul_64(a, b) = emulate::mul_64(self, a, b);
        /// The mask of `a < b`.
        lt_u8(a, b) = self.lt_i8(self.xor(a, self.splat_8(0x80)), self.xor(b, self.splat_8(0x80)));
        /// The mask of `a < b`.
        lt_u16(a, b) =
            self.lt_i16(self.xor(a, self.splat_16(0x8000)), self.xor(b, self.splat_16(0x8000)));
        /// The mask of `a < b`.
        lt_u64(a, b) =
            self.lt_i64(self.xor(a, self.splat_64(SIGN_64)), self.xor(b, self.splat_64(SIGN_64)));
        /// The smaller operand.
        min_i64(a, b) = self.select_64(self.lt_i64(a, b), a, b);
        /// The larger operand.
        max_i64(a, b) = self.select_64(self.lt_i64(a, b), b, a);
        /// The smaller operand.
        min_u64(a, b) = self.select_64(self.lt_u64(a, b), a, b);
        /// The larger operand.
        max_u64(a, b) = self.select_64(self.lt_u64(a, b), b, a);
        /// `|a|`, wrapping.
        abs_i64(a) =
            self.select_64(self.lt_i64(a, self.splat_64(0)), self.sub_64(self.splat_64(0), a), a);
        /// `a + b`, saturating.
        add_sat_i32(a, b) = {
            let sum = self.add_32(a, b);
            emulate::saturate_i32(self, sum, self.and(self.xor(a, sum), self.xor(b, sum)))
        };
        /// `a - b`, saturating.
        sub_sat_i32(a, b) = {
            let difference = self.sub_32(a, b);
            let overflow = self.and(self.xor(a, b), self.xor(a, difference));
            emulate::saturate_i32(self, difference, overflow)
        };
        /// `a + b`, saturating.
        add_sat_u32(a, b) = self.add_32(self.min_u32(a, self.xor(b, self.splat_32(!0))), b);
        /// `a - b`, saturating.
        sub_sat_u32(a, b) = self.sub_32(self.max_u32(a, b), b);
        /// `a + b`, saturating.
        add_sat_i64(a, b) = {
            let sum = self.add_64(a, b);
            emulate::saturate_i64(self, sum, self.and(self.xor(a, sum), self.xor(b, sum)))
        };
        /// `a - b`, saturating.
        sub_sat_i64(a, b) = {
            let difference = self.sub_64(a, b);
            let overflow = self.and(self.xor(a, b), self.xor(a, difference));
            emulate::saturate_i64(self, difference, overflow)
        };
        /// `a + b`, saturating.
        add_sat_u64(a, b) = self.add_64(self.min_u64(a, self.xor(b, self.splat_64(!0))), b);
        /// `a - b`, saturating.
        sub_sat_u64(a, b) = self.sub_64(self.max_u64(a, b), b);
        /// `a << n`.
        shl_8(a, n: u32) = self.and(self.shl_16(a, n), self.splat_8(u8::MAX.wrapping_shl(n)));
        /// `a >> n`.
        shr_u8(a, n: u32) = self.and(self.shr_u16(a, n), self.splat_8(u8::MAX.wrapping_shr(n)));
        /// `a >> n`.
        shr_i8(a, n: u32) = {
            let sign = self.splat_8(0x80_u8.wrapping_shr(n));
            self.sub_8(self.xor(self.shr_u8(a, n), sign), sign)
        };
        /// `a >> n`.
        shr_i64(a, n: u32) = {
            let sign = self.splat_64(SIGN_64.wrapping_shr(n));
            self.sub_64(self.xor(self.shr_u64(a, n), sign), sign)
        };
        /// `a >> n`, with a count for each lane.
        shrv_i32(a, n) = {
            let negative = self.lt_i32(a, self.splat_32(0));
            self.xor(self.shrv_u32(self.xor(a, negative), n), negative)
        };
        /// `a >> n`, with a count for each lane.
        shrv_i64(a, n) = {
            let negative = self.lt_i64(a, self.splat_64(0));
            self.xor(self.shrv_u64(self.xor(a, negative), n), negative)
        };
        /// The low byte of each 16-bit lane, extended by its sign.
        even_bytes_i8(a) = self.shr_i16(self.shl_16(a, 8), 8);
        /// The high half of the full product.
        mul_high_i32(a, b) = {
            let odd = self.mul_wide_i32(self.shr_u64(a, 32), self.shr_u64(b, 32));
            emulate::high_halves(self, self.mul_wide_i32(a, b), odd)
        };
        /// The high half of the full product.
        mul_high_u32(a, b) = {
            let odd = self.mul_wide_u32(self.shr_u64(a, 32), self.shr_u64(b, 32));
            emulate::high_halves(self, self.mul_wide_u32(a, b), odd)
        };
        /// `a * b` in 32-bit lanes, for `a` in the range of `i16` and `b` in `0..=32767`.
        mul_short_32(a, b) = self.mul_32(a, b);

        /// Keeps the low half of each lane.
        narrow_16(a, b) =
            self.pack_i16_u8(self.and(a, self.splat_16(0xff)), self.and(b, self.splat_16(0xff)));
        /// Keeps the low half of each lane.
        narrow_32(a, b) = {
            let low_half = self.splat_32(0xffff);
            self.pack_i32_u16(self.and(a, low_half), self.and(b, low_half))
        };
        /// Narrows, saturating, into whichever lane order is cheapest.
        pack_loose_i32_i16(a, b) = self.pack_i32_i16(a, b);
        /// The high half of each 32-bit lane, in the order of `pack_loose_i32_i16`.
        high_loose_32(a, b) = self.pack_loose_i32_i16(self.shr_i32(a, 16), self.shr_i32(b, 16));
        /// Whether the low half of any 32-bit lane of `a` is below that lane of `limit`, which is
        /// under 65536.
        any_low_half_below(a, limit) -> bool =
            self.any(self.lt_i32(self.splat_32(0), self.sub_sat_u16(limit, a)));
        /// Narrows two results of `pack_loose_i32_i16`, saturating, and restores memory order.
        pack_loose_i16_i8(ab, cd) = self.pack_i16_i8(ab, cd);
        /// Narrows two results of `pack_loose_i32_i16`, saturating, and restores memory order.
        pack_loose_i16_u8(ab, cd) = self.pack_i16_u8(ab, cd);
        /// Narrows, saturating, within each 16 bytes. It undoes a `zip_blocks` of bytes with zeros.
        pack_blocks_i16_u8(low, high) = self.pack_i16_u8(low, high);
        /// Likewise, to signed bytes.
        pack_blocks_i16_i8(low, high) = self.pack_i16_i8(low, high);
        /// Likewise, to 16-bit lanes.
        pack_blocks_i32_u16(low, high) = self.pack_i32_u16(low, high);
        /// Converts to `f32`.
        widen_f16(a) -> Halves<Self> = {
            let (low, high) = self.widen_u16(a);
            (emulate::f16_to_f32(self, low), emulate::f16_to_f32(self, high))
        };
        /// Converts to `f16`, to nearest even.
        narrow_f32(a, b) =
            self.pack_i32_u16(emulate::f32_to_f16(self, a), emulate::f32_to_f16(self, b));
        /// Rounds `f32` lanes to the nearest `f16`, and keeps them as `f32`.
        round_to_f16(a) = emulate::round_to_f16(self, a);
        /// Converts with one rounding, to nearest even.
        narrow_i64_f32(a, b) = {
            let a = emulate::fit_f64(self, a, true);
            let b = emulate::fit_f64(self, b, true);
            self.narrow_f64(self.i64_to_f64(a), self.i64_to_f64(b))
        };
        /// Converts, to nearest even.
        i64_to_f64(a) = emulate::integer_to_f64(self, a, true);
        /// Converts, toward zero. Unspecified for NaN and out of range.
        f64_to_i64(a) = emulate::f64_to_integer(self, a);
        /// Converts with one rounding, to nearest even.
        narrow_u64_f32(a, b) = {
            let a = emulate::fit_f64(self, a, false);
            let b = emulate::fit_f64(self, b, false);
            self.narrow_f64(self.u64_to_f64(a), self.u64_to_f64(b))
        };
        /// Converts, to nearest even.
        u64_to_f64(a) = emulate::integer_to_f64(self, a, false);
        /// Converts, toward zero. Unspecified for NaN and out of range.
        f64_to_u64(a) = emulate::f64_to_integer(self, a);
        /// Converts, to nearest even.
        u32_to_f32(a) = emulate::u32_to_f32(self, a);
        /// Converts, by `round`. Unspecified for NaN and out of range.
        f32_to_i32_by(a, round: Round) = emulate::f32_to_i32_by(self, a, round);
        /// Converts, by `round`, with 0 for NaN. Beyond ±2^30 the result is some value at least
        /// that far out on the same side, perhaps `i32::MIN` or `i32::MAX`.
        f32_to_i32_bounded_by(a, round: Round) = {
            let capped = self.lesser_f32(self.splat_32(BOUND.to_bits()), a);
            self.and(self.f32_to_i32_by(capped, round), self.eq_f32(a, a))
        };
        /// As `f32_to_i32_bounded_by`, but NaN may give `i32::MIN`, which is cheaper on x86.
        f32_to_i32_capped_by(a, round: Round) = self.f32_to_i32_bounded_by(a, round);
        /// [`f32_to_i32_bounded_by`](Self::f32_to_i32_bounded_by), to nearest even.
        f32_to_i32_bounded(a) = self.f32_to_i32_bounded_by(a, Round::NearestEven);
        /// `a / b` of whole numbers up to 2^22, or a float next to it that rounds to the same whole
        /// number by every rule.
        div_whole_f32(a, b) = self.div_f32(a, b);
        /// Rounds to nearest even. NaN and overflow give a multiple of 65536, or overflow
        /// saturates.
        f32_to_fixed(a) = self.f32_to_i32_nearest(a);

        /// `if a < b { a } else { b }`.
        lesser_f64(a, b) = self.select_64(self.lt_f64(a, b), a, b);
        /// `if a > b { a } else { b }`.
        greater_f64(a, b) = self.select_64(self.lt_f64(b, a), a, b);
        /// The smaller operand, ignoring a NaN, with -0 below +0.
        min_f64(a, b) = {
            let smaller = self.select_64(self.eq_f64(b, b), self.lesser_f64(a, b), a);
            self.or(smaller, self.and(self.eq_f64(a, b), a))
        };
        /// The larger operand, ignoring a NaN, with -0 below +0.
        max_f64(a, b) = {
            let larger = self.select_64(self.eq_f64(b, b), self.greater_f64(a, b), a);
            self.and_not(larger, self.and_not(self.eq_f64(a, b), a))
        };
        /// Rounds to nearest, ties away from zero.
        round_away_f64(a) = {
            let almost_half = self.splat_64(0.5_f64.to_bits() - 1);
            let sign = self.and(a, self.splat_64(SIGN_64));
            self.trunc_f64(self.add_f64(a, self.or(sign, almost_half)))
        };

        /// One field of the entry that each 32-bit lane names, extended with zeros. The table may
        /// have any alignment, and is read no further than its last whole entry in 2^31 bytes. An
        /// index is clamped to that entry, and a table without one gives 0.
        gather_field(table: &[u8], index, field: Field) = field.gather_by_lane(self, table, index);
        /// [`gather_field`](Self::gather_field) of 8-bit entries.
        gather_8(table: &[u8], index) = self.gather_field(table, index, Field::BYTE);
        /// [`gather_field`](Self::gather_field) of 16-bit entries.
        gather_16(table: &[u8], index) = self.gather_field(table, index, Field::HALF_WORD);
        /// [`gather_field`](Self::gather_field) of 32-bit entries.
        gather_32_unaligned(table: &[u8], index) = self.gather_field(table, index, Field::WORD);
        /// [`gather_field`](Self::gather_field) of a table of words.
        gather_32(table: &[u32], index) = self.gather_32_unaligned(bytes_of(table), index);
        /// [`gather_field`](Self::gather_field) of the low halves of 64-bit entries.
        gather_64_low(table: &[u8], index) = self.gather_field(table, index, Field::LOW_WORD);
        /// [`gather_field`](Self::gather_field) of the high halves of 64-bit entries.
        gather_64_high(table: &[u8], index) = self.gather_field(table, index, Field::HIGH_WORD);
    }
}
