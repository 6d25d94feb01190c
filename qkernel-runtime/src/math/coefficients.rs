//! Fitted constants, written by `scripts/fit_math.py`. Polynomials start at their lowest power.
#![allow(clippy::approx_constant, reason = "some fall near one")]

/// `exp(r) = 1 + P(r)`
#[rustfmt::skip]
pub(super) const EXP: [f32; 4] = [
    -1.8425418e-8, 1.0, 5.000783e-1, 1.6668159e-1,
];

/// `2^r = 1 + P(r)`
#[rustfmt::skip]
pub(super) const EXP2: [f32; 4] = [
    -1.8292802e-8, 6.931472e-1, 2.4026398e-1, 5.550875e-2,
];

/// `exp(r) = 1 + r + r^2 P(r)`
#[rustfmt::skip]
pub(super) const EXP_M1: [f32; 5] = [
    4.999999e-1, 1.6666558e-1, 4.166977e-2, 8.365122e-3,
    1.3711648e-3,
];

/// `exp(r) = 1 + r P(r)`
#[rustfmt::skip]
pub(super) const SIGMOID: [f32; 5] = [
    9.999997e-1, 4.9999154e-1, 1.6667648e-1, 4.1897483e-2,
    8.289651e-3,
];

/// `ln(1 + r) = r + r^2 P(r)`
#[rustfmt::skip]
pub(super) const LN: [f32; 4] = [
    -4.9999982e-1, 3.3334023e-1, -2.5037295e-1, 1.9256027e-1,
];

/// `log2(1 + r) = r P(r)`
#[rustfmt::skip]
pub(super) const LOG2: [f32; 5] = [
    1.442695, -7.213476e-1, 4.8095912e-1, -3.610048e-1,
    2.650814e-1,
];

/// `log10(1 + r) = r P(r)`
#[rustfmt::skip]
pub(super) const LOG10: [f32; 5] = [
    4.342945e-1, -2.1714722e-1, 1.4476052e-1, -1.0870746e-1,
    8.4348984e-2,
];

/// `ln(1 + r) = r - r^2 / 2 - r^3 P(r) / 2`
#[rustfmt::skip]
pub(super) const POWER: [f32; 5] = [
    -6.666666e-1, 4.9999735e-1, -4.000257e-1, 3.3504215e-1,
    -2.8247672e-1,
];

/// `sin(r) = r + r P(r^2)`
#[rustfmt::skip]
pub(super) const SIN: [f32; 5] = [
    5.0e-9, -1.6666658e-1, 8.333023e-3, -1.9806062e-4,
    2.5972497e-6,
];

/// `atan(t) = t + t^3 P(t^2)`
#[rustfmt::skip]
pub(super) const ATAN: [f32; 8] = [
    -3.3333182e-1, 1.9994304e-1, -1.4214785e-1, 1.06789686e-1,
    -7.576748e-2, 4.346995e-2, -1.6509928e-2, 2.9525901e-3,
];

/// `r / tanh(r) = 1 - r^2 P(r^2)`
#[rustfmt::skip]
pub(super) const TANH: [f32; 2] = [
    -3.333325e-1, 2.2133702e-2,
];

/// `2^(j / 8)`
#[rustfmt::skip]
pub(super) const EIGHTHS: [f32; 8] = [
    1.0, 1.0905077, 1.1892071, 1.2968396,
    1.4142135, 1.5422108, 1.6817929, 1.8340081,
];

/// Near `1 / (1 + j / 7)`.
#[rustfmt::skip]
pub(super) const LN_RECIPROCALS: [f32; 8] = [
    1.0, 8.894888e-1, 7.850258e-1, 7.022659e-1,
    6.3531566e-1, 5.7999134e-1, 5.3389615e-1, 5.0e-1,
];

/// Their logarithms, negated.
#[rustfmt::skip]
pub(super) const LN_OFFSETS: [f32; 8] = [
    0.0, 1.17108345e-1, 2.4203873e-1, 3.5344315e-1,
    4.536333e-1, 5.447421e-1, 6.2755394e-1, 6.931472e-1,
];

/// Near `1 / (1 + j / 7)`.
#[rustfmt::skip]
pub(super) const LOG2_RECIPROCALS: [f32; 8] = [
    1.0, 8.894551e-1, 7.85328e-1, 7.0284927e-1,
    6.356405e-1, 5.796818e-1, 5.346322e-1, 5.0e-1,
];

/// Their logarithms, negated.
#[rustfmt::skip]
pub(super) const LOG2_OFFSETS: [f32; 8] = [
    0.0, 1.6900635e-1, 3.486328e-1, 5.0871277e-1,
    6.5371704e-1, 7.8666687e-1, 9.0338135e-1, 1.0,
];

/// Near `1 / (1 + j / 7)`.
#[rustfmt::skip]
pub(super) const LOG10_RECIPROCALS: [f32; 8] = [
    1.0, 8.8964325e-1, 7.847745e-1, 7.0217997e-1,
    6.3520676e-1, 5.802449e-1, 5.3353375e-1, 5.0e-1,
];

/// Their logarithms, negated.
#[rustfmt::skip]
pub(super) const LOG10_OFFSETS: [f32; 8] = [
    0.0, 5.078411e-2, 1.0525513e-1, 1.5355158e-1,
    1.970849e-1, 2.3638868e-1, 2.7283812e-1, 3.0103e-1,
];

/// `1 / (1 + j / 7)`, to a multiple of 1 / 32.
#[rustfmt::skip]
pub(super) const POWER_RECIPROCALS: [f32; 8] = [
    1.0, 8.75e-1, 7.8125e-1, 6.875e-1,
    6.25e-1, 5.9375e-1, 5.3125e-1, 5.0e-1,
];

/// Their logarithms, negated, to a multiple of 2^-13.
#[rustfmt::skip]
pub(super) const POWER_OFFSETS: [f32; 8] = [
    0.0, 1.3354492e-1, 2.4682617e-1, 3.746338e-1,
    4.699707e-1, 5.2124023e-1, 6.3256836e-1, 6.9311523e-1,
];

/// What that rounding drops.
#[rustfmt::skip]
pub(super) const POWER_OFFSET_RESTS: [f32; 8] = [
    0.0, -1.352925e-5, 3.3906057e-5, 5.966038e-5,
    3.292612e-5, 5.668926e-5, -4.5800633e-5, 3.1946183e-5,
];

/// `erf(j * ERF_WIDTH + t) = P(t)`, with a row for each power and a column for each `j`.
#[rustfmt::skip]
pub(super) const ERF: [[f32; 8]; 7] = [
    [
        0.0, 5.4752845e-1, 8.670583e-1, 9.757977e-1,
        9.97346e-1, 9.998277e-1, 9.9999344e-1, 9.999999e-1,
    ],
    [
        1.1283792, 8.509141e-1, 3.649033e-1, 8.8987604e-2,
        1.234082e-2, 9.732381e-4, 4.3647087e-5, 1.1133163e-6,
    ],
    [
        -1.0699063e-5, -4.52048e-1, -3.8771054e-1, -1.418237e-1,
        -2.6226973e-2, -2.581756e-3, -1.3756595e-4, -1.0651013e-5,
    ],
    [
        -3.7577817e-1, -1.2356713e-1, 1.5294237e-1, 1.21046305e-1,
        3.3040036e-2, 4.2527854e-3, 2.8087455e-4, 9.841974e-6,
    ],
    [
        -4.0529394e-3, 1.8347013e-1, 4.8013605e-2, -4.917335e-2,
        -2.6277805e-2, -4.910287e-3, -4.5827165e-4, 2.2934485e-4,
    ],
    [
        1.3311231e-1, -1.026889e-3, -6.477966e-2, -5.638577e-3,
        1.2335199e-2, 3.8607582e-3, 4.435298e-4, 2.433929e-5,
    ],
    [
        -4.2457625e-2, -4.756519e-2, 9.741778e-3, 1.5681759e-2,
        -2.3913197e-3, -9.872874e-4, 1.6271968e-4, -2.354826e-3,
    ],
];
pub(super) const ERF_WIDTH: f32 = 0.53125;

/// Their exact product is pi / 2, to about 36 bits.
#[rustfmt::skip]
pub(super) const HALF_PI_FACTORS: [f32; 2] = [
    1.0004432, 1.5701004,
];

/// Positive terms that add up to pi.
#[rustfmt::skip]
pub(super) const PI_PARTS: [f32; 3] = [
    3.1415925, 1.5099579e-7, 1.0780605e-14,
];

/// `2^224 / (2 pi)`, high half first.
pub(super) const TURNS_PER_RADIAN: [u128; 2] = [
    0x28be_60db_9391_054a_7f09_d5f4,
    0x7d4d_3770_36d8_a566_4f10_e410_7f94_58ea,
];

/// `rsqrt(x)` is near `g (RSQRT_OFFSET - x g^2)`, where `g` has the bits
/// `RSQRT_SEED - x.to_bits() / 2`.
pub(super) const RSQRT_SEED: u32 = 0x5f0b_4000;
pub(super) const RSQRT_OFFSET: f32 = 1.891;
