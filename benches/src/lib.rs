//! What the benchmarks share: cases with their data and expected results, and a way to time them.

pub mod array;
pub mod case;
pub mod cases;
pub mod cli;
pub mod contest;
#[cfg(target_os = "linux")]
mod linux;
pub mod scales;
pub mod target;
pub mod timing;
