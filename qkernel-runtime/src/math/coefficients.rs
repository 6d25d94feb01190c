//! Fitted constants, written by `scripts/fit_math.py`. Polynomials have their lowest power first.
#![allow(
    clippy::approx_constant,
    reason = "the first part of pi is rounded down, not to nearest"
)]

/// `exp(r) = 1 + r + r^2 P(r)`
#[rustfmt::skip]
pub(super) const EXP: [f32; 5] = [
    4.999999e-1,
    1.6666523e-1,
    4.1668918e-2,
    8.368532e-3,
    1.3786871e-3,
];

/// `exp(r) = 1 + r P(r)`
#[rustfmt::skip]
pub(super) const SIGMOID: [f32; 5] = [
    9.999997e-1,
    4.9999154e-1,
    1.6667648e-1,
    4.1897483e-2,
    8.289651e-3,
];

/// `ln(1 + f) = f + f^2 P(f)`
#[rustfmt::skip]
pub(super) const LN: [f32; 8] = [
    -4.9999985e-1,
    3.333387e-1,
    -2.5002125e-1,
    1.9965528e-1,
    -1.6565943e-1,
    1.4879768e-1,
    -1.4316577e-1,
    8.841071e-2,
];

/// `sin(r) = r + r P(r^2)`
#[rustfmt::skip]
pub(super) const SIN: [f32; 5] = [
    5.0e-9,
    -1.6666658e-1,
    8.333023e-3,
    -1.9806062e-4,
    2.5972497e-6,
];

/// `r / tanh(r) = 1 - r^2 P(r^2)`
#[rustfmt::skip]
pub(super) const TANH: [f32; 2] = [
    -3.333325e-1,
    2.2133702e-2,
];

/// `erf(x) = w / sqrt(1 + w^2), where w = x + x P(x^2)`
#[rustfmt::skip]
pub(super) const ERF: [f32; 9] = [
    1.2837918e-1,
    3.422211e-1,
    8.047173e-2,
    1.2606054e-2,
    1.4466267e-3,
    9.89683e-5,
    2.3933671e-5,
    -1.4724887e-6,
    2.1429233e-7,
];

/// Positive terms that add up to pi.
#[rustfmt::skip]
pub(super) const PI_PARTS: [f32; 3] = [
    3.1415925,
    1.5099579e-7,
    1.0780605e-14,
];

/// `2^224 / (2 pi)`, high half first.
pub(super) const TURNS_PER_RADIAN: [u128; 2] = [
    0x28be_60db_9391_054a_7f09_d5f4,
    0x7d4d_3770_36d8_a566_4f10_e410_7f94_58ea,
];

/// `rsqrt(x)` is near `g (RSQRT_OFFSET - x g^2)`, where `g` has the bits `RSQRT_SEED - x.to_bits() / 2`.
pub(super) const RSQRT_SEED: u32 = 0x5f0b_4000;
pub(super) const RSQRT_OFFSET: f32 = 1.891;
