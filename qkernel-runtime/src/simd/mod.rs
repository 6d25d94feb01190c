//! The op layer: the vector operations that generated code may call.
//!
//! Registers are untyped; a method's name says how it reads the lanes. A mask is a register whose
//! lanes are all ones or all zeros. Lanes are in memory order unless the name says `loose`. Every
//! back end gives the same bits, but for the sign and payload of a NaN and for results documented
//! as unspecified or approximate.
//!
//! The operations call `core::arch` directly: each is then one inlining step from its instruction,
//! which matters when a program instantiates thousands of loops.

#[macro_use]
mod macros;

mod backend;
mod dispatch;
mod emulate;
mod gather;
mod hint;
mod horizontal;
mod lanes;
mod pair;
mod primitives;
mod shuffle;
mod single;
#[cfg(test)]
mod tests;
pub(crate) mod unaligned;
mod vector;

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

pub use backend::Backend;
pub(crate) use backend::lookup256_cost;
pub use dispatch::{HAS_128, HAS_256, HAS_512};
pub(crate) use dispatch::{VectorTask, dispatch};
pub(crate) use hint::rarely;
pub use lanes::Lanes;
pub use pair::Pair;
pub(crate) use primitives::Halves;
pub(crate) use shuffle::{BLOCK, Quarters, WORD};
pub use single::Single;
pub(crate) use single::opaque_condition;
pub use target::{Vector128, Vector256, Vector512};
pub use vector::Simd;

/// The bytes of a cache line on the CPUs that are tuned for.
pub(crate) const CACHE_LINE: usize = 64;
/// The bytes of the smallest first-level cache among them.
pub(crate) const FIRST_LEVEL_BYTES: usize = 32 << 10;

/// The bytes of the smallest page, within which a CPU tells addresses apart at first.
pub(crate) const PAGE: usize = 4096;
/// A streaming store's address is a multiple of this.
pub(crate) const STREAMING_ALIGNMENT: usize = 16;
/// The bytes of the widest back end's register.
pub(crate) const WIDEST: usize = 64;
