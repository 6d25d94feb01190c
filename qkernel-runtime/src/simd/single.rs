//! One lane of plain Rust, so that scalar code runs the same math functions as vector code.

use core::cmp::Ordering;

use super::lanes::Lanes;

/// A register of one 32-bit lane.
#[derive(Clone, Copy, Debug)]
pub struct Single;

/// Calls a float method of `std` where there is one, since it may be an instruction, and else its
/// twin in `libm`.
macro_rules! float_function {
    ($std:ident, $libm:ident, $a:ident) => {{
        #[cfg(feature = "std")]
        let result = f32::$std(float($a));
        #[cfg(not(feature = "std"))]
        let result = libm::$libm(float($a));
        result.to_bits()
    }};
}

#[inline(always)]
fn float(bits: u32) -> f32 {
    f32::from_bits(bits)
}

#[inline(always)]
fn mask(set: bool) -> u32 {
    if set { u32::MAX } else { 0 }
}

/// Returns the outcome of a float comparison, hidden from the optimiser on 64-bit Arm.
///
/// There it would turn `a > c || b > c`, or a select on a comparison, into `fmaxnm`. That gives NaN
/// for a signalling NaN, where the comparison just fails.
#[inline(always)]
pub(crate) fn opaque_condition(condition: bool) -> bool {
    #[cfg(target_arch = "aarch64")]
    {
        let mut word = u32::from(condition);
        // SAFETY: the assembly is only a comment.
        unsafe {
            core::arch::asm!(
                "/* {:w} */",
                inout(reg) word,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        word != 0
    }
    #[cfg(not(target_arch = "aarch64"))]
    condition
}

/// `a * b + c` with one rounding. The software behind `f32::mul_add` rounds some denormal results
/// twice, so that method is used only where it is an instruction.
#[inline]
fn mul_add(a: f32, b: f32, c: f32) -> f32 {
    #[cfg(feature = "std")]
    if cfg!(any(target_feature = "fma", target_arch = "aarch64")) {
        return a.mul_add(b, c);
    }
    let product = f64::from(a) * f64::from(b);
    let c = f64::from(c);
    let sum = product + c;
    // A second rounding can only go wrong from a tie, and every tie of `f32` ends in 28 zeros.
    if sum.to_bits().trailing_zeros() < 28 {
        return sum as f32;
    }
    let c_kept = sum - product;
    let error = (product - (sum - c_kept)) + (c - c_kept);
    let toward_exact = match error.partial_cmp(&0.0) {
        Some(Ordering::Greater) => sum.next_up(),
        Some(Ordering::Less) => sum.next_down(),
        _ => sum,
    };
    toward_exact as f32
}

impl Lanes for Single {
    type Reg = u32;

    ops! { self;
        splat_32(value: u32) = value;
        and(a, b) = a & b;
        or(a, b) = a | b;
        xor(a, b) = a ^ b;
        and_not(a, b) = a & !b;
        select_32(mask, a, b) = if mask != 0 { a } else { b };
        any(mask) -> bool = mask != 0;

        add_32(a, b) = a.wrapping_add(b);
        sub_32(a, b) = a.wrapping_sub(b);
        mul_32(a, b) = a.wrapping_mul(b);
        min_i32(a, b) = (a as i32).min(b as i32) as u32;
        max_i32(a, b) = (a as i32).max(b as i32) as u32;
        min_u32(a, b) = a.min(b);
        max_u32(a, b) = a.max(b);
        abs_i32(a) = (a as i32).unsigned_abs();
        eq_32(a, b) = mask(a == b);
        lt_i32(a, b) = mask((a as i32) < b as i32);
        lt_u32(a, b) = mask(a < b);
        shl_32(a, n: u32) = a.wrapping_shl(n);
        shr_i32(a, n: u32) = (a as i32).wrapping_shr(n) as u32;
        shr_u32(a, n: u32) = a.wrapping_shr(n);

        add_f32(a, b) = (float(a) + float(b)).to_bits();
        sub_f32(a, b) = (float(a) - float(b)).to_bits();
        mul_f32(a, b) = (float(a) * float(b)).to_bits();
        div_f32(a, b) = (float(a) / float(b)).to_bits();
        sqrt_f32(a) = float_function!(sqrt, sqrtf, a);
        mul_add_f32(a, b, c) = mul_add(float(a), float(b), float(c)).to_bits();
        eq_f32(a, b) = mask(opaque_condition(float(a) == float(b)));
        lt_f32(a, b) = mask(opaque_condition(float(a) < float(b)));
        le_f32(a, b) = mask(opaque_condition(float(a) <= float(b)));
        floor_f32(a) = float_function!(floor, floorf, a);
        ceil_f32(a) = float_function!(ceil, ceilf, a);
        trunc_f32(a) = float_function!(trunc, truncf, a);
        round_even_f32(a) = float_function!(round_ties_even, roundevenf, a);

        i32_to_f32(a) = (a as i32 as f32).to_bits();
        f32_to_i32_trunc(a) = float(a) as i32 as u32;
        f32_to_i32_nearest(a) = float(self.round_even_f32(a)) as i32 as u32;
        lookup16_32(table: &[u32; 16], index) = table[index as usize % 16];
        lookup8_f32(table: &[f32; 8], index) = table[index as usize % 8].to_bits();
        map_32(a, b, f: impl Fn(u32, u32) -> u32) = f(a, b);
    }
}
