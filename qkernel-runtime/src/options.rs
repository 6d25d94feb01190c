//! How one call runs.

use crate::{Clamp, Error, Isa, Round, Scaling, Threads};

/// The threads, instruction set and policies of a call to a kernel's `_with` function.
///
/// By default a call runs on the calling thread, with the widest instruction set and the first of each of the
/// kernel's policies. Threads and instruction set never change the bits stored.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// #[qkernel(round = [nearest_even, down])]
/// fn halve(x: u8) -> u8 {
///     x.div_round(2)
/// }
///
/// let mut out = [0_u8; 3];
/// halve_with(&Options::new().round(Round::Down).isa(Isa::Scalar), &[1_u8, 3, 5], &mut out)?;
/// assert_eq!(out, [0, 1, 2]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct Options<'a> {
    pub(crate) threads: Threads<'a>,
    pub(crate) isa: Option<Isa>,
    pub(crate) round: Option<Round>,
    pub(crate) clamp: Option<Clamp>,
    pub(crate) scaling: Option<Scaling>,
}

impl<'a> Options<'a> {
    /// The defaults, with which a plain call runs.
    pub const fn new() -> Self {
        Self {
            threads: Threads::Caller,
            isa: None,
            round: None,
            clamp: None,
            scaling: None,
        }
    }

    /// Lets the call use more threads. It does so only where there is enough work to gain by it.
    pub const fn threads(self, threads: Threads<'a>) -> Self {
        Self { threads, ..self }
    }

    /// Runs with `isa`. The call is an [`Error::UnsupportedIsa`] if the CPU lacks it.
    ///
    /// A narrower one runs if `QKERNEL_ISA` caps it, if the kernel's `simd` key leaves its width out, or where
    /// 256-bit code suits the operands' layout better than 512-bit code.
    pub const fn isa(self, isa: Isa) -> Self {
        Self {
            isa: Some(isa),
            ..self
        }
    }

    /// Picks one of the kernel's `round` policies. The call is an [`Error::UndeclaredPolicy`] if it is not listed.
    pub const fn round(self, round: Round) -> Self {
        Self {
            round: Some(round),
            ..self
        }
    }

    /// Picks one of the kernel's `clamp` policies. The call is an [`Error::UndeclaredPolicy`] if it is not listed.
    pub const fn clamp(self, clamp: Clamp) -> Self {
        Self {
            clamp: Some(clamp),
            ..self
        }
    }

    /// Picks one of the kernel's `scaling` policies. The call is an [`Error::UndeclaredPolicy`] if it is not listed.
    pub const fn scaling(self, scaling: Scaling) -> Self {
        Self {
            scaling: Some(scaling),
            ..self
        }
    }

    /// The same threads and instruction set, for a step that has policies of its own.
    pub(crate) const fn without_policies(self) -> Self {
        Self {
            round: None,
            clamp: None,
            scaling: None,
            ..self
        }
    }

    /// [`Self::widest_isa`], if that takes no work.
    #[inline(always)]
    pub(crate) fn widest_isa_if_known(&self) -> Option<Isa> {
        Isa::best_if_known().filter(|&best| self.isa.is_none_or(|isa| isa == best))
    }

    /// The widest instruction set that the call may use. The CPU has it.
    #[inline]
    pub(crate) fn widest_isa(&self) -> Result<Isa, Error> {
        let best = Isa::best()?;
        match self.isa {
            None => Ok(best),
            Some(isa) if !isa.is_supported() => Err(Error::UnsupportedIsa { isa }),
            Some(isa) => Ok(if isa.vector_bits() < best.vector_bits() {
                isa
            } else {
                best
            }),
        }
    }
}
