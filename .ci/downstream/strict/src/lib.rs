//! Kernels in the places where users put them, under the strictest lints.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs)]

mod cast;
mod imports;
mod nested;
mod shadowed;

pub use cast::cast;
use qkernel_runtime::qkernel;

/// Halves the distance between two signals.
#[qkernel(input = [u8, i16], output = [f32, i32])]
pub fn documented(a: Input, b: Input) -> Output {
    (a - b) >> 1
}

/// Doubles.
#[qkernel]
#[cfg(feature = "double")]
pub fn gated(x: i16) -> i16 {
    x * 2
}

/// Triples.
#[qkernel]
#[cfg(not(feature = "double"))]
pub fn gated(x: i16) -> i16 {
    x * 3
}

#[qkernel]
pub(crate) fn internal(x: u8) -> u8 {
    x / 3
}

/// Runs each private kernel.
///
/// # Panics
/// If a result is wrong.
pub fn check() {
    let mut out = [0_u8; 2];
    internal(&[10_u8, 255], &mut out).unwrap();
    assert_eq!(out, [3, 85]);
    imports::check();
    nested::check();
    shadowed::check();
}
