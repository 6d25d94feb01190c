//! The 64-bit Arm back end.

#[path = "horizontal/neon.rs"]
mod horizontal;

use core::arch::aarch64::*;
use core::mem::transmute as cast;

use super::gather::bytes_of_words;
use super::lanes::Lanes;
use super::primitives::{Halves, Primitives};
use super::vector::Simd;
use crate::policy::Round;

pub use {Neon as Vector128, Neon as Vector256, Neon as Vector512};

/// Applies a conversion that reads half a register to each half.
macro_rules! widen {
    ($convert:ident, $a:ident) => {
        (
            cast($convert(cast(vget_low_u8($a)))),
            cast($convert(cast(vget_high_u8($a)))),
        )
    };
}

/// Joins the results of a conversion that fills half a register.
macro_rules! narrow {
    ($convert:ident, $a:ident, $b:ident) => {
        vcombine_u8(cast($convert(cast($a))), cast($convert(cast($b))))
    };
}

/// Multiplies each half in full, and keeps the odd lanes of the products.
macro_rules! mul_high {
    ($mul_low:ident, $mul_high:ident, $odd_lanes:ident, $a:ident, $b:ident) => {{
        let low = $mul_low(cast(vget_low_u8($a)), cast(vget_low_u8($b)));
        cast($odd_lanes(cast(low), cast($mul_high(cast($a), cast($b)))))
    }};
}

/// One instruction in assembly, which the optimiser cannot see into.
///
/// It would turn float comparisons, and selects on them, into `fminnm` and `fmaxnm`. Those give NaN
/// for a signalling NaN, where the comparisons just fail.
macro_rules! instruction {
    ($name:literal $lanes:literal, $a:ident, $b:ident) => {{
        let result: uint8x16_t;
        // SAFETY: the build's target has NEON, and the instruction touches only these registers.
        unsafe {
            core::arch::asm!(
                concat!($name, " {:v}.", $lanes, ", {:v}.", $lanes, ", {:v}.", $lanes),
                lateout(vreg) result,
                in(vreg) $a,
                in(vreg) $b,
                options(pure, nomem, nostack),
            );
        }
        result
    }};
}

/// `fminnm` and `fmaxnm` ignore only a quiet NaN. A number's maximum with itself makes a NaN quiet,
/// and changes nothing else.
macro_rules! ignoring_nan {
    ($pick:literal $lanes:literal, $a:ident, $b:ident) => {{
        let quiet_a = instruction!("fmax" $lanes, $a, $a);
        let quiet_b = instruction!("fmax" $lanes, $b, $b);
        instruction!($pick $lanes, quiet_a, quiet_b)
    }};
}

backend! {
    /// NEON, as in every AArch64 CPU.
    Neon: "neon"
}

impl Lanes for Neon {
    type Reg = uint8x16_t;

    intrinsics! {
        and(a, b) = vandq_u8;
        or(a, b) = vorrq_u8;
        xor(a, b) = veorq_u8;
        and_not(a, b) = vbicq_u8;
        select_32(mask, a, b) = vbslq_u32;
        add_32(a, b) = vaddq_u32;
        sub_32(a, b) = vsubq_u32;
        mul_32(a, b) = vmulq_u32;
        min_i32(a, b) = vminq_s32;
        max_i32(a, b) = vmaxq_s32;
        min_u32(a, b) = vminq_u32;
        max_u32(a, b) = vmaxq_u32;
        abs_i32(a) = vabsq_s32;
        eq_32(a, b) = vceqq_u32;
        lt_i32(a, b) = vcltq_s32;
        lt_u32(a, b) = vcltq_u32;

        add_f32(a, b) = vaddq_f32;
        sub_f32(a, b) = vsubq_f32;
        mul_f32(a, b) = vmulq_f32;
        div_f32(a, b) = vdivq_f32;
        sqrt_f32(a) = vsqrtq_f32;
        floor_f32(a) = vrndmq_f32;
        ceil_f32(a) = vrndpq_f32;
        trunc_f32(a) = vrndq_f32;
        round_even_f32(a) = vrndnq_f32;
        round_away_f32(a) = vrndaq_f32;
        i32_to_f32(a) = vcvtq_f32_s32;
        f32_to_i32_trunc(a) = vcvtq_s32_f32;
        f32_to_i32_nearest(a) = vcvtnq_s32_f32;
    }

    native! { self;
        splat_32(value: u32) = cast(vdupq_n_u32(value));
        any(mask) -> bool = vmaxvq_u32(cast(mask)) != 0;
        // A negative count shifts right.
        shr_i32(a, n: u32) = cast(vshlq_s32(cast(a), vdupq_n_s32(n.wrapping_neg() as i32)));
        shr_u32(a, n: u32) = cast(vshlq_u32(cast(a), vdupq_n_s32(n.wrapping_neg() as i32)));
        shl_32(a, n: u32) = cast(vshlq_u32(cast(a), vdupq_n_s32(n as i32)));
        mul_add_f32(a, b, c) = cast(vfmaq_f32(cast(c), cast(a), cast(b)));
        lookup8_f32(table: &[f32; 8], index) =
            vqtbl2q_u8(cast(*table), bytes_of_words(self, self.and(index, self.splat_32(7))));
        lookup16_32(table: &[u32; 16], index) =
            vqtbl4q_u8(cast(*table), bytes_of_words(self, index));
    }

    ops! { self;
        eq_f32(a, b) = instruction!("fcmeq" "4s", a, b);
        lt_f32(a, b) = instruction!("fcmgt" "4s", b, a);
        le_f32(a, b) = instruction!("fcmge" "4s", b, a);
        min_f32(a, b) = ignoring_nan!("fminnm" "4s", a, b);
        max_f32(a, b) = ignoring_nan!("fmaxnm" "4s", a, b);
    }

    lane_by_lane!(map_32, [u32; 4], u32);
}

impl Primitives for Neon {
    intrinsics! {
        select_8(mask, a, b) = vbslq_u8;
        select_16(mask, a, b) = vbslq_u16;
        select_64(mask, a, b) = vbslq_u64;
        add_8(a, b) = vaddq_u8;
        add_16(a, b) = vaddq_u16;
        add_64(a, b) = vaddq_u64;
        sub_8(a, b) = vsubq_u8;
        sub_16(a, b) = vsubq_u16;
        sub_64(a, b) = vsubq_u64;
        eq_8(a, b) = vceqq_u8;
        eq_16(a, b) = vceqq_u16;
        eq_64(a, b) = vceqq_u64;
        mul_16(a, b) = vmulq_u16;
        lt_i8(a, b) = vcltq_s8;
        lt_i16(a, b) = vcltq_s16;
        lt_i64(a, b) = vcltq_s64;
        min_i8(a, b) = vminq_s8;
        min_u8(a, b) = vminq_u8;
        min_i16(a, b) = vminq_s16;
        min_u16(a, b) = vminq_u16;
        max_i8(a, b) = vmaxq_s8;
        max_u8(a, b) = vmaxq_u8;
        max_i16(a, b) = vmaxq_s16;
        max_u16(a, b) = vmaxq_u16;
        abs_i8(a) = vabsq_s8;
        abs_i16(a) = vabsq_s16;
        add_sat_i8(a, b) = vqaddq_s8;
        add_sat_u8(a, b) = vqaddq_u8;
        add_sat_i16(a, b) = vqaddq_s16;
        add_sat_u16(a, b) = vqaddq_u16;
        sub_sat_i8(a, b) = vqsubq_s8;
        sub_sat_u8(a, b) = vqsubq_u8;
        sub_sat_i16(a, b) = vqsubq_s16;
        sub_sat_u16(a, b) = vqsubq_u16;
        avg_u8(a, b) = vrhaddq_u8;
        avg_u16(a, b) = vrhaddq_u16;
        shlv_32(a, n) = vshlq_u32;
        shlv_64(a, n) = vshlq_u64;
        mul_round_i16(a, b) = vqrdmulhq_s16;

        narrow_64(a, b) = vuzp1q_u32;

        add_f64(a, b) = vaddq_f64;
        sub_f64(a, b) = vsubq_f64;
        mul_f64(a, b) = vmulq_f64;
        div_f64(a, b) = vdivq_f64;
        sqrt_f64(a) = vsqrtq_f64;
        floor_f64(a) = vrndmq_f64;
        ceil_f64(a) = vrndpq_f64;
        trunc_f64(a) = vrndq_f64;
        round_even_f64(a) = vrndnq_f64;
    }

    native! { self;
        splat_8(value: u8) = cast(vdupq_n_u8(value));
        splat_16(value: u16) = cast(vdupq_n_u16(value));
        splat_64(value: u64) = cast(vdupq_n_u64(value));
        shl_16(a, n: u32) = cast(vshlq_u16(cast(a), vdupq_n_s16(n as i16)));
        shr_i16(a, n: u32) = cast(vshlq_s16(cast(a), vdupq_n_s16(n.wrapping_neg() as i16)));
        shr_u16(a, n: u32) = cast(vshlq_u16(cast(a), vdupq_n_s16(n.wrapping_neg() as i16)));
        shl_64(a, n: u32) = cast(vshlq_u64(cast(a), vdupq_n_s64(n as i64)));
        shr_u64(a, n: u32) = cast(vshlq_u64(cast(a), vdupq_n_s64(n.wrapping_neg() as i32 as i64)));
        shrv_u32(a, n) = cast(vshlq_u32(cast(a), vnegq_s32(cast(n))));
        shrv_u64(a, n) = cast(vshlq_u64(cast(a), vnegq_s64(cast(n))));
        mul_high_i16(a, b) = mul_high!(vmull_s16, vmull_high_s16, vuzp2q_u16, a, b);
        mul_high_u16(a, b) = mul_high!(vmull_u16, vmull_high_u16, vuzp2q_u16, a, b);
        mul_wide_i32(a, b) = cast(vmull_s32(vmovn_s64(cast(a)), vmovn_s64(cast(b))));
        mul_wide_u32(a, b) = cast(vmull_u32(vmovn_u64(cast(a)), vmovn_u64(cast(b))));

        widen_i8(a) -> Halves<Self> = widen!(vmovl_s8, a);
        widen_u8(a) -> Halves<Self> = widen!(vmovl_u8, a);
        widen_i16(a) -> Halves<Self> = widen!(vmovl_s16, a);
        widen_u16(a) -> Halves<Self> = widen!(vmovl_u16, a);
        widen_i32(a) -> Halves<Self> = widen!(vmovl_s32, a);
        widen_u32(a) -> Halves<Self> = widen!(vmovl_u32, a);
        widen_f32(a) -> Halves<Self> = widen!(vcvt_f64_f32, a);
        widen_i32_f64(a) -> Halves<Self> = {
            let (low, high) = self.widen_i32(a);
            (self.i64_to_f64(low), self.i64_to_f64(high))
        };
        pack_i16_i8(a, b) = narrow!(vqmovn_s16, a, b);
        pack_i16_u8(a, b) = narrow!(vqmovun_s16, a, b);
        pack_i32_i16(a, b) = narrow!(vqmovn_s32, a, b);
        pack_i32_u16(a, b) = narrow!(vqmovun_s32, a, b);
        narrow_f64(a, b) = narrow!(vcvt_f32_f64, a, b);
        narrow_f64_i32(a, b) = self.narrow_64(self.f64_to_i64(a), self.f64_to_i64(b));
        zip_8(a, b) -> Halves<Self> = (vzip1q_u8(a, b), vzip2q_u8(a, b));
        zip_16(a, b) -> Halves<Self> =
            (cast(vzip1q_u16(cast(a), cast(b))), cast(vzip2q_u16(cast(a), cast(b))));

        mul_add_f64(a, b, c) = cast(vfmaq_f64(cast(c), cast(a), cast(b)));

        reduce_min_i32(a) -> i32 = vminvq_s32(cast(a));
        lookup16_8(table: &[u8; 16], index) = vqtbl1q_u8(cast(*table), index);
        lookup256_8(table: &[u8; 256], index) = {
            let [t0, t1, t2, t3]: [uint8x16x4_t; 4] = cast(*table);
            // Each step fills the lanes whose index it has brought below 64, and keeps the rest.
            let found = vqtbx4q_u8(vqtbl4q_u8(t0, index), t1, self.xor(index, self.splat_8(64)));
            let found = vqtbx4q_u8(found, t2, self.xor(index, self.splat_8(128)));
            vqtbx4q_u8(found, t3, self.xor(index, self.splat_8(192)))
        };
    }

    ops! { self;
        eq_f64(a, b) = instruction!("fcmeq" "2d", a, b);
        lt_f64(a, b) = instruction!("fcmgt" "2d", b, a);
        le_f64(a, b) = instruction!("fcmge" "2d", b, a);
    }

    lane_by_lane!(map_64, [u64; 2], u64);
}

impl Simd for Neon {
    const BYTES: usize = 16;
    const HAS_FMA: bool = true;

    widening_loads! { self;
        load_i8_16(bytes: u64) = cast(vmovl_s8(cast(bytes)));
        load_u8_16(bytes: u64) = cast(vmovl_u8(cast(bytes)));
        load_i16_32(bytes: u64) = cast(vmovl_s16(cast(bytes)));
        load_u16_32(bytes: u64) = cast(vmovl_u16(cast(bytes)));
        load_i8_32(bytes: u32) = cast(vmovl_s16(vget_low_s16(vmovl_s8(cast(vdup_n_u32(bytes))))));
        load_u8_32(bytes: u32) = cast(vmovl_u16(vget_low_u16(vmovl_u8(cast(vdup_n_u32(bytes))))));
        load_f16(bytes: u64) = cast(vcvt_f32_f16(cast(bytes)));
    }

    intrinsics! {
        mul_8(a, b) = vmulq_u8;
        lt_u8(a, b) = vcltq_u8;
        lt_u16(a, b) = vcltq_u16;
        lt_u64(a, b) = vcltq_u64;
        abs_i64(a) = vabsq_s64;
        add_sat_i32(a, b) = vqaddq_s32;
        add_sat_u32(a, b) = vqaddq_u32;
        add_sat_i64(a, b) = vqaddq_s64;
        add_sat_u64(a, b) = vqaddq_u64;
        sub_sat_i32(a, b) = vqsubq_s32;
        sub_sat_u32(a, b) = vqsubq_u32;
        sub_sat_i64(a, b) = vqsubq_s64;
        sub_sat_u64(a, b) = vqsubq_u64;

        narrow_16(a, b) = vuzp1q_u8;
        narrow_32(a, b) = vuzp1q_u16;
        u32_to_f32(a) = vcvtq_f32_u32;
        i64_to_f64(a) = vcvtq_f64_s64;
        u64_to_f64(a) = vcvtq_f64_u64;
        f64_to_i64(a) = vcvtq_s64_f64;
        f64_to_u64(a) = vcvtq_u64_f64;

        round_away_f64(a) = vrndaq_f64;
    }

    native! { self;
        shl_8(a, n: u32) = cast(vshlq_u8(cast(a), vdupq_n_s8(n as i8)));
        shr_i8(a, n: u32) = cast(vshlq_s8(cast(a), vdupq_n_s8(n.wrapping_neg() as i8)));
        shr_u8(a, n: u32) = cast(vshlq_u8(cast(a), vdupq_n_s8(n.wrapping_neg() as i8)));
        shr_i64(a, n: u32) = cast(vshlq_s64(cast(a), vdupq_n_s64(n.wrapping_neg() as i32 as i64)));
        shrv_i32(a, n) = cast(vshlq_s32(cast(a), vnegq_s32(cast(n))));
        shrv_i64(a, n) = cast(vshlq_s64(cast(a), vnegq_s64(cast(n))));
        mul_high_i32(a, b) = mul_high!(vmull_s32, vmull_high_s32, vuzp2q_u32, a, b);
        mul_high_u32(a, b) = mul_high!(vmull_u32, vmull_high_u32, vuzp2q_u32, a, b);

        widen_f16(a) -> Halves<Self> = widen!(vcvt_f32_f16, a);
        narrow_f32(a, b) = narrow!(vcvt_f16_f32, a, b);
        f32_to_i32_by(a, round: Round) = cast(match round {
            Round::NearestEven => vcvtnq_s32_f32(cast(a)),
            Round::NearestAway => vcvtaq_s32_f32(cast(a)),
            Round::TowardZero => vcvtq_s32_f32(cast(a)),
            Round::Down => vcvtmq_s32_f32(cast(a)),
            Round::Up => vcvtpq_s32_f32(cast(a)),
        });
        f32_to_i32_bounded_by(a, round: Round) = self.f32_to_i32_by(a, round);
        round_to_f16(a) = cast(vcvt_f32_f16(vcvt_f16_f32(cast(a))));

        // A prefetch never faults.
        prefetch(ptr: *const u8) -> () =
            core::arch::asm!("prfm pldl1keep, [{}]", in(reg) ptr, options(nostack, readonly, preserves_flags));
    }

    ops! { self;
        min_f64(a, b) = ignoring_nan!("fminnm" "2d", a, b);
        max_f64(a, b) = ignoring_nan!("fmaxnm" "2d", a, b);
    }
}
