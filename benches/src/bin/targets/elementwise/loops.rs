//! The loops that a careful user would write: narrow types, no bounds checks, and vectorising left to the compiler.
//! None is inlined, so that the compiler keeps knowing that the output overlaps no input.

use std::iter::zip;

use qkernel_runtime::f16;

use super::kernels::{GAMMA, NF4};

/// The codes that share a scale.
pub const NF4_BLOCK: usize = 64;

/// A scale and a zero point.
pub type Affine = (f32, u8);

#[inline(never)]
pub fn alpha_blend(front: &[u8], back: &[u8], alpha: &[u8], out: &mut [u8]) {
    for (out, ((&front, &back), &alpha)) in zip(out, zip(zip(front, back), alpha)) {
        *out =
            ((u16::from(front) * u16::from(alpha) + u16::from(back) * u16::from(255 - alpha) + 127)
                / 255) as u8;
    }
}

#[inline(never)]
pub fn lerp(a: &[f32], b: &[f32], weight: f32, out: &mut [f32]) {
    for (out, (a, b)) in zip(out, zip(a, b)) {
        *out = a + (b - a) * weight;
    }
}

#[inline(never)]
pub fn select(mask: &[bool], a: &[f32], b: &[f32], out: &mut [f32]) {
    for (out, (&mask, (&a, &b))) in zip(out, zip(mask, zip(a, b))) {
        *out = if mask { a } else { b };
    }
}

#[inline(never)]
pub fn threshold(x: &[u8], level: u8, out: &mut [u8]) {
    for (out, &x) in zip(out, x) {
        *out = if x > level { 255 } else { 0 };
    }
}

#[inline(never)]
pub fn difference(a: &[u8], b: &[u8], out: &mut [u8]) {
    for (out, (a, &b)) in zip(out, zip(a, b)) {
        *out = a.abs_diff(b);
    }
}

fn quantize(x: f32, (scale, zero_point): Affine) -> u8 {
    ((x / scale).round_ties_even() + f32::from(zero_point)) as u8
}

fn hard_swish(x: f32) -> f32 {
    x * (x + 3.0).clamp(0.0, 6.0) / 6.0
}

#[inline(never)]
pub fn relu6_f16(x: &[f32], out: &mut [f16]) {
    for (out, x) in zip(out, x) {
        *out = f16::from_f32(x.clamp(0.0, 6.0));
    }
}

#[inline(never)]
pub fn relu6_u8(x: &[f32], output: Affine, out: &mut [u8]) {
    for (out, x) in zip(out, x) {
        *out = quantize(x.clamp(0.0, 6.0), output);
    }
}

#[inline(never)]
pub fn hard_swish_f16(x: &[f32], out: &mut [f16]) {
    for (out, &x) in zip(out, x) {
        *out = f16::from_f32(hard_swish(x));
    }
}

/// With only 256 inputs, a table is the usual way.
#[inline(never)]
pub fn hard_swish_u8(x: &[u8], (scale, zero_point): Affine, output: Affine, out: &mut [u8]) {
    let real = |code: usize| (code as f32 - f32::from(zero_point)) * scale;
    look_up(
        x,
        &std::array::from_fn(|code| quantize(hard_swish(real(code)), output)),
        out,
    );
}

#[inline(never)]
pub fn gamma(x: &[u8], out: &mut [u8]) {
    look_up(x, &GAMMA, out);
}

fn look_up(x: &[u8], table: &[u8; 256], out: &mut [u8]) {
    for (out, &x) in zip(out, x) {
        *out = table[usize::from(x)];
    }
}

#[inline(never)]
pub fn float_epilogue(sums: &[i32], bias: &[i32], scale: &[f32], output: Affine, out: &mut [u8]) {
    for (out, sums) in zip(
        out.chunks_exact_mut(bias.len()),
        sums.chunks_exact(bias.len()),
    ) {
        for ((out, sum), (&bias, scale)) in zip(zip(out, sums), zip(bias, scale)) {
            *out = quantize((sum.wrapping_add(bias) as f32 * scale).max(0.0), output);
        }
    }
}

#[inline(never)]
pub fn fixed_epilogue(
    sums: &[i32],
    bias: &[i32],
    multiplier: &[i32],
    shift: &[u8],
    zero_point: u8,
    out: &mut [u8],
) {
    for (out, sums) in zip(
        out.chunks_exact_mut(bias.len()),
        sums.chunks_exact(bias.len()),
    ) {
        for ((out, sum), (&bias, (&multiplier, &shift))) in
            zip(zip(out, sums), zip(bias, zip(multiplier, shift)))
        {
            let scaled = (i64::from(sum.wrapping_add(bias)) * i64::from(multiplier)
                + (1 << (shift - 1)))
                >> shift;
            *out = (scaled.max(0) + i64::from(zero_point)).min(255) as u8;
        }
    }
}

#[inline(never)]
pub fn nf4(packed: &[u8], scales: &[f32], out: &mut [f32]) {
    let blocks = zip(
        out.as_chunks_mut::<NF4_BLOCK>().0,
        packed.as_chunks::<{ NF4_BLOCK / 2 }>().0,
    );
    for ((out, packed), scale) in zip(blocks, scales) {
        for (pair, byte) in zip(out.as_chunks_mut().0, packed) {
            *pair = [
                NF4[usize::from(byte & 15)] * scale,
                NF4[usize::from(byte >> 4)] * scale,
            ];
        }
    }
}

#[inline(never)]
pub fn q15_multiply(a: &[i16], b: &[i16], out: &mut [i16]) {
    for (out, (&a, &b)) in zip(out, zip(a, b)) {
        *out = ((i32::from(a) * i32::from(b) + 0x4000) >> 15).clamp(-32_768, 32_767) as i16;
    }
}

#[inline(never)]
pub fn grey(rgb: &[u8], out: &mut [u8]) {
    for (out, &[red, green, blue]) in zip(out, rgb.as_chunks().0) {
        *out = ((77 * u16::from(red) + 150 * u16::from(green) + 29 * u16::from(blue) + 128) >> 8)
            as u8;
    }
}
