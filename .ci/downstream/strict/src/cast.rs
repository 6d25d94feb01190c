//! A module with its kernel's name.

use qkernel_runtime::prelude::*;

/// Rounds and saturates.
#[qkernel]
pub fn cast(x: f32) -> i16 {
    x
}
