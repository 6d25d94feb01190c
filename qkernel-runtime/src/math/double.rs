//! The `f64` functions, one value at a time. They use `libm` because `std` calls the platform's library, whose bits
//! differ between targets.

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
