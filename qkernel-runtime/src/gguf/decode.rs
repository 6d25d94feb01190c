//! The specs that read each format.
//!
//! A block's values are cut into lines of 16 or 32, and so are its codes. An element of a kernel is
//! one column of those: `q` has a byte of each line of codes, and the result a value of each line.
//! The other bytes are the same for all columns, so the work on them leaves the inner loop.

use crate::qkernel;

/// Byte `j` of Q5's codes goes with bit `j` of each half of its mask.
pub(super) const COLUMN_BITS: [u16; 16] = {
    let mut bits = [0; 16];
    let mut column = 0;
    while column < bits.len() {
        bits[column] = 1 << column;
        column += 1;
    }
    bits
};

#[qkernel]
pub(super) mod specs {
    /// A little-endian `f16`. Read as bytes, it may lie at any stride.
    fn half(low: u8, high: u8) -> f32 {
        f16::from_bits(low | high << 8)
    }

    fn nibbles(byte: u8) -> [u8; 2] {
        [byte & 15, byte >> 4]
    }

    /// The two 5-bit codes of a column.
    fn with_fifth_bits(byte: u8, column_bit: u16, mask: [u8; 4]) -> [u8; 2] {
        core::array::from_fn(|line| {
            let bits = mask[2 * line] | mask[2 * line + 1] << 8;
            let low = nibbles(byte)[line];
            if bits & column_bit == 0 {
                low
            } else {
                low + 16
            }
        })
    }

    /// The 2-bit code of line `line` of Q2_K and Q3_K. Each half of a block has two lines of bytes,
    /// which take turns.
    fn two_bits(q: [u8; 4], line: usize) -> u8 {
        q[line / 8 * 2 + line % 2] >> (line / 2 % 4 * 2) & 3
    }

    /// A code of Q4_K or Q5_K in line `line`. Two `f16` factors are followed by eight 6-bit scales
    /// and minima: four of each in a byte of their own, whose spare bits complete the other four.
    fn scaled_and_shifted(code: u8, shared: [u8; 16], line: usize) -> f32 {
        let scale_byte = shared[4 + line % 4];
        let minimum_byte = shared[8 + line % 4];
        let [scale, minimum] = if line < 4 {
            [scale_byte & 63, minimum_byte & 63]
        } else {
            let low = nibbles(shared[8 + line]);
            [
                low[0] | scale_byte >> 6 << 4,
                low[1] | minimum_byte >> 6 << 4,
            ]
        };
        half(shared[0], shared[1]) * scale * code - half(shared[2], shared[3]) * minimum
    }

    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q8_0(q: i8, shared: [u8; 2]) -> Output {
        q * half(shared[0], shared[1])
    }

    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q4_0(q: u8, shared: [u8; 2]) -> [Output; 2] {
        let scale = half(shared[0], shared[1]);
        nibbles(q).map(|code| (code - 8) * scale)
    }

    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q4_1(q: u8, shared: [u8; 4]) -> [Output; 2] {
        let scale = half(shared[0], shared[1]);
        let minimum = half(shared[2], shared[3]);
        nibbles(q).map(|code| code * scale + minimum)
    }

    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q5_0(q: u8, column_bit: u16, shared: [u8; 6]) -> [Output; 2] {
        let scale = half(shared[0], shared[1]);
        let mask = [shared[2], shared[3], shared[4], shared[5]];
        with_fifth_bits(q, column_bit, mask).map(|code| (code - 16) * scale)
    }

    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q5_1(q: u8, column_bit: u16, shared: [u8; 8]) -> [Output; 2] {
        let scale = half(shared[0], shared[1]);
        let minimum = half(shared[2], shared[3]);
        let mask = [shared[4], shared[5], shared[6], shared[7]];
        with_fifth_bits(q, column_bit, mask).map(|code| code * scale + minimum)
    }

    /// `lines` has a 4-bit scale and minimum for each line, and `factors` an `f16` for each kind.
    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q2_k(q: [u8; 4], lines: [u8; 16], factors: [u8; 4]) -> [Output; 16] {
        let scale_factor = half(factors[0], factors[1]);
        let minimum_factor = half(factors[2], factors[3]);
        core::array::from_fn(|line| {
            let [scale, minimum] = nibbles(lines[line]);
            scale_factor * scale * two_bits(q, line) - minimum_factor * minimum
        })
    }

    /// Two lines of third bits come before the codes. The scales' low four bits take eight bytes,
    /// and their high two the next four.
    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q3_k(q: [u8; 6], shared: [u8; 14]) -> [Output; 16] {
        let factor = half(shared[12], shared[13]);
        core::array::from_fn(|line| {
            let low = nibbles(shared[line % 8])[line / 8];
            let high = shared[8 + line % 4] >> (line / 4 * 2) & 3;
            let scale = (low | high << 4) - 32;
            let third_bit = q[line % 2] >> (line / 2) & 1;
            let code = two_bits([q[2], q[3], q[4], q[5]], line) | third_bit << 2;
            factor * scale * (code - 4)
        })
    }

    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q4_k(q: [u8; 4], shared: [u8; 16]) -> [Output; 8] {
        core::array::from_fn(|line| {
            let code = nibbles(q[line / 2])[line % 2];
            scaled_and_shifted(code, shared, line)
        })
    }

    /// A line of fifth bits comes before the codes.
    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q5_k(q: [u8; 5], shared: [u8; 16]) -> [Output; 8] {
        core::array::from_fn(|line| {
            let low = nibbles(q[1 + line / 2])[line % 2];
            let code = if q[0] & 1 << line == 0 { low } else { low + 16 };
            scaled_and_shifted(code, shared, line)
        })
    }

    /// Each half of a block has four lines of low bits and, after all of those, two of high bits.
    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn q6_k(q: [u8; 12], shared: [u8; 18]) -> [Output; 16] {
        let factor = half(shared[16], shared[17]);
        core::array::from_fn(|line| {
            let low = nibbles(q[line / 8 * 4 + line % 4])[line / 4 % 2];
            let high = two_bits([q[8], q[9], q[10], q[11]], line);
            factor * (shared[line] as i8) * ((low | high << 4) - 32)
        })
    }

    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn iq4_nl(q: u8, shared: [u8; 2]) -> [Output; 2] {
        const LEVELS: [f32; 16] = [
            -127.0, -104.0, -83.0, -65.0, -49.0, -35.0, -22.0, -10.0, 1.0, 13.0, 25.0, 38.0, 53.0,
            69.0, 89.0, 113.0,
        ];
        let scale = half(shared[0], shared[1]);
        nibbles(q).map(|code| scale * LEVELS[code])
    }

    /// Unlike `f4e2m1` and `f8e8m0`, these codes have no -0 and these scales no NaN.
    #[qkernel(crate = crate, output = [f32, f16, bf16])]
    pub fn mxfp4(q: u8, exponent: [u8; 1]) -> [Output; 2] {
        const DOUBLED: [f32; 16] = [
            0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 0.0, -1.0, -2.0, -3.0, -4.0, -6.0, -8.0, -12.0,
        ];
        // Halved, the greatest scale is finite, and the least two are denormal.
        let [exponent] = exponent;
        let bits = if exponent < 2 {
            (exponent + 1) << 21
        } else {
            (exponent - 1) << 23
        };
        let half_scale = f32::from_bits(bits);
        nibbles(q).map(|code| DOUBLED[code] * half_scale)
    }
}
