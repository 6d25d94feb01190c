//! What ties a set of operations to the CPU that can run them.

use super::vector::Simd;
use crate::isa::Isa;
use crate::isa::cpu::{self, Level};

/// A token whose existence proves that the CPU has an instruction set.
pub trait Backend: Simd {
    /// The instruction set.
    const ISA: Isa;

    /// Makes the token.
    ///
    /// # Safety
    /// `Self::ISA` must be a vector instruction set for which [`Isa::is_supported`] holds.
    unsafe fn assume() -> Self;

    /// Calls `f` from a function compiled for the instruction set.
    ///
    /// Only code inlined there benefits, so mark the closure and all that it calls
    /// `#[inline(always)]`.
    #[inline(always)]
    fn vectorize<R>(self, f: impl FnOnce() -> R) -> R {
        self.vectorize_over(
            &(),
            #[inline(always)]
            |()| f(),
        )
    }

    /// [`vectorize`](Self::vectorize), with a reference that is an argument of that function. The
    /// optimiser then knows that no store changes it, and keeps what is read from it in registers.
    fn vectorize_over<T, R>(self, shared: &T, f: impl FnOnce(&T) -> R) -> R;
}

/// What [`Simd::lookup256_8`] costs for one register on this CPU, counted in simple instructions.
/// In scalar code it is one load.
#[inline]
pub(crate) fn lookup256_cost(isa: Isa) -> u32 {
    match isa {
        Isa::Scalar => 1,
        Isa::Avx512 if cpu::has(Level::Avx512Vbmi) => 5,
        Isa::Avx512 => 21,
        Isa::Neon => 12,
        Isa::Sse4 | Isa::Avx2 | Isa::Simd128 => 48,
    }
}
