//! The `f64` functions, one value at a time. They use `libm` because `std` calls the platform's
//! library, whose bits differ between targets.

/// `e^x`, within 1 step.
#[inline]
pub fn exp_f64(x: f64) -> f64 {
    libm::exp(x)
}

/// The natural logarithm, within 1 step.
#[inline]
pub fn ln_f64(x: f64) -> f64 {
    libm::log(x)
}

/// The sine, within 2 steps.
#[inline]
pub fn sin_f64(x: f64) -> f64 {
    libm::sin(x)
}

/// The cosine, within 2 steps.
#[inline]
pub fn cos_f64(x: f64) -> f64 {
    libm::cos(x)
}

/// `1 / sqrt(x)`, within 2 steps.
#[inline]
pub fn rsqrt_f64(x: f64) -> f64 {
    1.0 / libm::sqrt(x)
}

/// The hyperbolic tangent, within 3 steps.
#[inline]
pub fn tanh_f64(x: f64) -> f64 {
    libm::tanh(x)
}

/// `1 / (1 + e^-x)`, within 3 steps.
#[inline]
pub fn sigmoid_f64(x: f64) -> f64 {
    // `e^-x` overflows where the result is denormal, so negative arguments use `e^x / (1 + e^x)`.
    let small = libm::exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

/// The error function, within 3 steps.
#[inline]
pub fn erf_f64(x: f64) -> f64 {
    libm::erf(x)
}

/// `2^x`, within 2 steps, and exact where `x` is whole.
#[inline]
pub fn exp2_f64(x: f64) -> f64 {
    libm::exp2(x)
}

/// `e^x - 1`, within 2 steps.
#[inline]
pub fn exp_m1_f64(x: f64) -> f64 {
    libm::expm1(x)
}

/// The logarithm to base 2, within 2 steps, and exact for powers of two.
#[inline]
pub fn log2_f64(x: f64) -> f64 {
    libm::log2(x)
}

/// The logarithm to base 10, within 2 steps.
#[inline]
pub fn log10_f64(x: f64) -> f64 {
    libm::log10(x)
}

/// `ln(1 + x)`, within 2 steps.
#[inline]
pub fn ln_1p_f64(x: f64) -> f64 {
    libm::log1p(x)
}

/// The arctangent, within 2 steps.
#[inline]
pub fn atan_f64(x: f64) -> f64 {
    libm::atan(x)
}

/// `x^y`, within 2 steps.
#[inline]
pub fn powf_f64(x: f64, y: f64) -> f64 {
    libm::pow(x, y)
}

/// The angle of the point `(x, y)`, within 2 steps.
#[inline]
pub fn atan2_f64(y: f64, x: f64) -> f64 {
    libm::atan2(y, x)
}

/// `sqrt(x^2 + y^2)`, within 2 steps.
#[inline]
pub fn hypot_f64(x: f64, y: f64) -> f64 {
    libm::hypot(x, y)
}
