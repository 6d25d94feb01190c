//! The specs that write each format.
//!
//! A group is a block. Where two codes share a byte, an element is the pair of values `j` and
//! `j + 16` that they stand for. Each second result holds the bytes that come before the codes.

use crate::qkernel;

#[qkernel]
pub(super) mod specs {
    /// The little-endian bytes of the nearest `f16`.
    fn half(value: f32) -> [u8; 2] {
        let bits = f16::to_bits(value);
        [bits & 255, bits >> 8]
    }

    fn inverse(scale: f32) -> f32 {
        if scale == 0.0 { 0.0 } else { 1.0 / scale }
    }

    fn low_nibbles(codes: [u8; 2]) -> u8 {
        codes[0] & 15 | (codes[1] & 15) << 4
    }

    /// The block's 32 fifth bits, as little-endian bytes.
    fn fifth_bits(codes: [u8; 2]) -> [u8; 4] {
        let pair = codes[0] >> 4 | codes[1] >> 4 << 16;
        let mask = (pair << group_index()).reduce_sum();
        core::array::from_fn(|byte| mask >> (8 * byte) & 255)
    }

    /// The block's greatest magnitude. NaN counts as 0.
    fn magnitude(x: [f32; 2]) -> f32 {
        x[0].abs()
            .reduce_max()
            .max(x[1].abs().reduce_max())
            .max(0.0)
    }

    /// Whether the first of the block's chosen values has its sign bit set.
    ///
    /// The least rank is that of the first, and carries the sign in its lowest bit. The place is
    /// shifted so far that the ranks need lanes as wide as the values', and no packing.
    fn first_is_negative(x: [f32; 2], is_chosen: [bool; 2]) -> bool {
        let value = if is_chosen[0] { x[0] } else { x[1] };
        let line = if is_chosen[0] {
            0
        } else if is_chosen[1] {
            1 << 20
        } else {
            2 << 20
        };
        let rank = line | group_index() << 16 | f32::to_bits(value) >> 31;
        rank.reduce_min() & 1 == 1
    }

    /// Codes in `0..2 * zero_point` and their scale, which gives code 0 to the first value of the
    /// greatest magnitude.
    fn around_zero(x: [f32; 2], zero_point: u8) -> ([u8; 2], f32) {
        let size = magnitude(x);
        let is_negative = first_is_negative(x, x.map(|value| value.abs() == size));
        let peak = if is_negative && size > 0.0 {
            -size
        } else {
            size
        };
        let scale = peak / -zero_point;
        let code = |value: f32| (value * inverse(scale) + (zero_point + 0.5)) as u8;
        (x.map(|value| code(value).min(2 * zero_point - 1)), scale)
    }

    /// Codes in `0..=greatest`, their scale and the minimum, which is the first of its equals.
    fn above_minimum(x: [f32; 2], greatest: u8) -> ([u8; 2], f32, f32) {
        let low = x[0].reduce_min().min(x[1].reduce_min());
        let high = x[0].reduce_max().max(x[1].reduce_max());
        let is_negative = first_is_negative(x, x.map(|value| value == low));
        let minimum = if is_negative { -low.abs() } else { low.abs() };
        let scale = (high - low) / greatest;
        let code = |value: f32| ((value - low) * inverse(scale) + 0.5) as u8;
        (x.map(|value| code(value).min(greatest)), scale, minimum)
    }

    /// `log2(value).floor()` of a positive, normal value, with the logarithm correctly rounded.
    ///
    /// Write the value as `fraction * 2^above`, with the fraction in `0.5..1`. The logarithm rounds
    /// up to `above` only if the fraction is within 45 steps of 1. There the tangent at 1 is good
    /// to 20 bits, and adding it rounds the same way.
    fn floor_of_log2(value: f32) -> f32 {
        let bits = f32::to_bits(value);
        let above = (bits >> 23) - 126;
        let fraction = f32::from_bits(bits & 0x7f_ffff | f32::to_bits(0.5));
        (above + (fraction - 1.0) * f32::consts::LOG2_E).floor()
    }

    #[qkernel(crate = crate, input = [f32, f16, bf16], group = 32)]
    pub fn q8_0(x: Input) -> (i8, Reduced<[u8; 2]>) {
        let scale = x.abs().reduce_max() / 127.0;
        ((x * inverse(scale)).round(), half(scale))
    }

    #[qkernel(crate = crate, input = [f32, f16, bf16], group = 16)]
    pub fn q4_0(x: [Input; 2]) -> (u8, Reduced<[u8; 2]>) {
        let (codes, scale) = around_zero(x, 8);
        (low_nibbles(codes), half(scale))
    }

    #[qkernel(crate = crate, input = [f32, f16, bf16], group = 16)]
    pub fn q4_1(x: [Input; 2]) -> (u8, Reduced<[u8; 4]>) {
        let (codes, scale, minimum) = above_minimum(x, 15);
        let scale = half(scale);
        let minimum = half(minimum);
        (
            low_nibbles(codes),
            [scale[0], scale[1], minimum[0], minimum[1]],
        )
    }

    #[qkernel(crate = crate, input = [f32, f16, bf16], group = 16)]
    pub fn q5_0(x: [Input; 2]) -> (u8, Reduced<[u8; 6]>) {
        let (codes, scale) = around_zero(x, 16);
        let scale = half(scale);
        let mask = fifth_bits(codes);
        let shared = [scale[0], scale[1], mask[0], mask[1], mask[2], mask[3]];
        (low_nibbles(codes), shared)
    }

    #[qkernel(crate = crate, input = [f32, f16, bf16], group = 16)]
    pub fn q5_1(x: [Input; 2]) -> (u8, Reduced<[u8; 8]>) {
        let (codes, scale, minimum) = above_minimum(x, 31);
        let scale = half(scale);
        let minimum = half(minimum);
        let mask = fifth_bits(codes);
        let shared = [
            scale[0], scale[1], minimum[0], minimum[1], mask[0], mask[1], mask[2], mask[3],
        ];
        (low_nibbles(codes), shared)
    }

    /// Unlike a store to `f4e2m1`, ties go toward zero, and no code is -0.
    #[qkernel(crate = crate, input = [f32, f16, bf16], group = 16)]
    pub fn mxfp4(x: [Input; 2]) -> (u8, Reduced<[u8; 1]>) {
        /// The nearest of 0, 0.5, 1, 1.5, 2, 3, 4 and 6, by a magnitude in quarters, rounded up.
        const NEAREST: [u8; 22] = [
            0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 6, 6, 7,
        ];
        const GREATEST_EXPONENT: u8 = 253;

        let exponent = ((floor_of_log2(magnitude(x)) + 125.0) as u8).min(GREATEST_EXPONENT);
        let inverse_scale = f32::from_bits((254 - exponent) << 23);
        // Under the greatest scale, 4 and 6 stand for infinity.
        let most_quarters = if exponent == GREATEST_EXPONENT {
            14
        } else {
            21
        };
        let codes = x.map(|value| {
            let quarters = (value.abs() * inverse_scale * 4.0).ceil() as u8;
            let size = NEAREST[quarters.min(most_quarters)];
            if value < 0.0 && size > 0 {
                size + 8
            } else {
                size
            }
        });
        (low_nibbles(codes), [exponent])
    }
}
