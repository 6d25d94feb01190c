//! GGUF's formats in plain Rust. An encoder gives a block's bytes, and a decoder one of its elements.

use qkernel_runtime::f16;

/// Twice the value of each code of MXFP4.
const E2M1: [i8; 16] = [0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12];

fn inverse(d: f32) -> f32 {
    if d == 0.0 { 0.0 } else { 1.0 / d }
}

fn magnitude(x: &[f32]) -> f32 {
    x.iter().map(|x| x.abs()).fold(0.0, f32::max)
}

fn halves(values: &[f32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|&value| f16::from_f32(value).to_le_bytes())
        .collect()
}

fn half_at(block: &[u8], offset: usize) -> f32 {
    f16::from_le_bytes([block[offset], block[offset + 1]]).to_f32()
}

/// After `head`, byte `j` holds the codes of elements `j` and `j + 16`.
fn packed(mut head: Vec<u8>, x: &[f32], code: impl Fn(f32) -> u8) -> Vec<u8> {
    head.extend((0..16).map(|j| code(x[j]) | code(x[j + 16]) << 4));
    head
}

fn nibble(codes: &[u8], j: usize) -> u8 {
    codes[j % 16] >> (j / 16 * 4) & 15
}

/// Half the scale of MXFP4, to go with [`E2M1`].
fn half_power(exponent: u8) -> f32 {
    2.0_f64.powi(i32::from(exponent) - 128) as f32
}

pub(super) fn to_q8_0(x: &[f32]) -> Vec<u8> {
    let d = magnitude(x) / 127.0;
    let mut block = halves(&[d]);
    block.extend(x.iter().map(|x| (x * inverse(d)).round() as i8 as u8));
    block
}

pub(super) fn to_q4_0(x: &[f32]) -> Vec<u8> {
    let peak = x.iter().fold(
        0.0_f32,
        |peak, &x| if x.abs() > peak.abs() { x } else { peak },
    );
    let d = peak / -8.0;
    packed(halves(&[d]), x, |x| ((x * inverse(d) + 8.5) as u8).min(15))
}

pub(super) fn to_q4_1(x: &[f32]) -> Vec<u8> {
    let low = x.iter().copied().fold(f32::MAX, f32::min);
    let high = x.iter().copied().fold(f32::MIN, f32::max);
    let d = (high - low) / 15.0;
    packed(halves(&[d, low]), x, |x| {
        (((x - low) * inverse(d) + 0.5) as u8).min(15)
    })
}

pub(super) fn to_mxfp4(x: &[f32]) -> Vec<u8> {
    // The logarithm is rounded to `f32` before its floor is taken, as ggml's is.
    let logarithm = f64::from(magnitude(x)).log2() as f32;
    let exponent = (logarithm.floor() + 125.0) as u8;
    let scale = half_power(exponent);
    packed(vec![exponent], x, |x| {
        let error = |code: u8| (f32::from(E2M1[usize::from(code)]) * scale - x).abs();
        (1..16).fold(0, |best, code| {
            if error(code) < error(best) {
                code
            } else {
                best
            }
        })
    })
}

pub(super) fn from_q8_0(block: &[u8], j: usize) -> f32 {
    f32::from(block[2 + j] as i8) * half_at(block, 0)
}

pub(super) fn from_q4_0(block: &[u8], j: usize) -> f32 {
    (f32::from(nibble(&block[2..], j)) - 8.0) * half_at(block, 0)
}

pub(super) fn from_q5_0(block: &[u8], j: usize) -> f32 {
    let fifth = block[2 + j / 8] >> (j % 8) & 1;
    (f32::from(nibble(&block[6..], j) | fifth << 4) - 16.0) * half_at(block, 0)
}

pub(super) fn from_q4_k(block: &[u8], index: usize) -> f32 {
    let s = &block[4..16];
    let group = index / 32;
    let [gain, offset] = if group < 4 {
        [s[group] & 63, s[group + 4] & 63]
    } else {
        let low_bits = s[group + 4];
        [
            low_bits & 15 | s[group - 4] >> 6 << 4,
            low_bits >> 4 | s[group] >> 6 << 4,
        ]
    };
    let code = block[16 + group / 2 * 32 + index % 32] >> (group % 2 * 4) & 15;
    half_at(block, 0) * f32::from(gain) * f32::from(code) - half_at(block, 2) * f32::from(offset)
}

pub(super) fn from_q6_k(block: &[u8], index: usize) -> f32 {
    let half = index / 128;
    let group = index / 32 % 4;
    let j = index % 32;
    let low = block[64 * half + group % 2 * 32 + j] >> (group / 2 * 4) & 15;
    let high = block[128 + 32 * half + j] >> (2 * group) & 3;
    let scale = half_at(block, 208) * f32::from(block[192 + index / 16] as i8);
    scale * (f32::from(low | high << 4) - 32.0)
}

pub(super) fn from_mxfp4(block: &[u8], j: usize) -> f32 {
    f32::from(E2M1[usize::from(nibble(&block[1..], j))]) * half_power(block[0])
}
