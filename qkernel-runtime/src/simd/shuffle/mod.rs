//! Moves lanes between registers: interleaved channels, and registers made of several pieces.
//!
//! Most shuffle instructions work within each **block** of 16 bytes. `blocks.rs` has the
//! algorithms that need no more, and a wider back end adds a step that puts the blocks in order.

#[macro_use]
mod blocks;
mod operations;
mod spread;
#[cfg(test)]
mod tests;

#[cfg(all(
    any(target_arch = "x86", target_arch = "x86_64"),
    target_feature = "sse2"
))]
#[path = "x86/mod.rs"]
mod target;

#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
#[path = "neon.rs"]
mod target;

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[path = "wasm.rs"]
mod target;

#[cfg(not(any(
    all(
        any(target_arch = "x86", target_arch = "x86_64"),
        target_feature = "sse2"
    ),
    all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    ),
    all(target_arch = "wasm32", target_feature = "simd128")
)))]
#[path = "absent.rs"]
mod target;

pub(crate) use blocks::{BLOCK, WORD};
pub use operations::Shuffle;
pub(crate) use spread::Quarters;
