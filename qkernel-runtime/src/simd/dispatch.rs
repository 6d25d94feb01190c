//! From an instruction set chosen at run time to code compiled for it.

use super::backend::Backend;
use super::target::{Vector128, Vector256, Vector512};
use crate::isa::Isa;

/// Whether this target has a 128-bit back end. If not, `Vector128` names one that must not be run.
pub const HAS_128: bool = Vector128::ISA.vector_bits() == 128;
/// Whether this target has a 256-bit back end. If not, `Vector256` is `Vector128`.
pub const HAS_256: bool = Vector256::ISA.vector_bits() == 256;
/// Whether this target has a 512-bit back end. If not, `Vector512` is `Vector128`.
pub const HAS_512: bool = Vector512::ISA.vector_bits() == 512;

/// A loop of the runtime's own, written once for all back ends.
pub(crate) trait VectorTask {
    type Output;

    /// Must be `#[inline(always)]`, to be compiled for the back end.
    fn run<S: Backend>(self, simd: S) -> Self::Output;

    fn run_scalar(self) -> Self::Output;
}

/// Runs a task with `isa`, or as scalar code if the CPU lacks it.
#[inline]
pub(crate) fn dispatch<T: VectorTask>(isa: Isa, task: T) -> T::Output {
    if HAS_512 && isa == Vector512::ISA {
        run_if_supported::<Vector512, T>(task)
    } else if HAS_256 && isa == Vector256::ISA {
        run_if_supported::<Vector256, T>(task)
    } else if HAS_128 && isa == Vector128::ISA {
        run_if_supported::<Vector128, T>(task)
    } else {
        task.run_scalar()
    }
}

#[inline]
fn run_if_supported<B: Backend, T: VectorTask>(task: T) -> T::Output {
    if B::ISA == Isa::Scalar || !B::ISA.is_supported() {
        return task.run_scalar();
    }
    // SAFETY: checked just above.
    let simd = unsafe { B::assume() };
    simd.vectorize(
        #[inline(always)]
        || task.run(simd),
    )
}
