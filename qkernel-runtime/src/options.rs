//! How one call runs.

use crate::error::Error;
use crate::isa::Isa;
use crate::operand::granularity::Granularity;
use crate::operand::parts::Copier;
use crate::policy::{Clamp, Round, Scaling};
use crate::threads::{Crew, Threads};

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
    pub(crate) threads: Crew<'a>,
    pub(crate) isa: Option<Isa>,
    pub(crate) round: Option<Round>,
    pub(crate) clamp: Option<Clamp>,
    pub(crate) scaling: Option<Scaling>,
    pub(crate) group: Option<Granularity>,
    pub(crate) forced: Option<Strategy>,
}

/// A way to run a call, which a test can ask for in place of the planner's choice. One that does not
/// apply to a call changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// The widest exact loop along the innermost dimension, padded if that is short.
    SingleRows,
    /// Short rows are joined into long ones.
    JoinedRows,
    /// Every operand goes through a small buffer.
    Buffered,
    /// The work on params is done for many rows at once.
    PreparedRows,
    /// Inputs that are constant along a row are taken as params.
    ConstantRows,
    /// The results of all codes are looked up.
    Table,
    /// A line is fitted to that table.
    Line,
    /// A cheaper formula runs first.
    Estimate,
    /// Channels are moved by one shuffle.
    Shuffle,
    /// A step spans several short rows, and its inputs are put in order in registers.
    Permuted,
    /// A step takes one register or less, and may overlap the one before even in place.
    Slim,
    /// Inputs are fetched ahead, and outputs stored past the caches.
    Streaming,
    /// The same, with the steps of a long row taken from last to first.
    Backward,
    /// The same, with several rows or parts of one taking turns.
    Woven,
    /// The work is cut as it is for threads.
    Pieces,
    /// A group's positions are adjacent in the buffers.
    Lines,
    /// Groups are side by side in the buffers.
    Lanes,
    /// A group is taken a few positions at a time, and its terms are computed again in each pass.
    Stretches,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: [Self; 18] = [
        Self::SingleRows,
        Self::JoinedRows,
        Self::Buffered,
        Self::PreparedRows,
        Self::ConstantRows,
        Self::Table,
        Self::Line,
        Self::Estimate,
        Self::Shuffle,
        Self::Permuted,
        Self::Slim,
        Self::Streaming,
        Self::Backward,
        Self::Woven,
        Self::Pieces,
        Self::Lines,
        Self::Lanes,
        Self::Stretches,
    ];
}

/// The options, with a strategy in place of the planner's choice.
pub const fn forcing(options: Options<'_>, strategy: Strategy) -> Options<'_> {
    Options {
        forced: Some(strategy),
        ..options
    }
}

impl<'a> Options<'a> {
    /// The defaults, with which a plain call runs.
    pub const fn new() -> Self {
        Self {
            threads: Crew::CALLER,
            isa: None,
            round: None,
            clamp: None,
            scaling: None,
            group: None,
            forced: None,
        }
    }

    /// Lets the call use more threads. It does so only where there is enough work to gain by it.
    #[inline]
    pub const fn threads(self, threads: Threads<'a>) -> Self {
        Self {
            threads: Crew::new(threads),
            ..self
        }
    }

    /// Runs with `isa`. The call is an [`Error::UnsupportedIsa`] if the CPU lacks it.
    ///
    /// A narrower one runs if `QKERNEL_ISA` caps it, if the kernel's `simd` key leaves its width out, or where
    /// narrower code suits the operands' layout better.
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

    /// Says which elements make a group, for a kernel that reduces. By default it is each line along
    /// the last axis. Other kernels ignore it.
    ///
    /// The call is an [`Error::UndeclaredPolicy`] if the kernel's `group` key fixes another.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// #[qkernel]
    /// fn total(x: u8) -> Reduced<u64> {
    ///     x.reduce_sum()
    /// }
    ///
    /// let columns = Options::new().group(Granularity::PerLine { axis: 0 });
    /// let mut sums = [0_u64; 3];
    /// total_with(&columns, View::new(&[1_u8, 2, 3, 10, 20, 30], &[2, 3])?, &mut sums)?;
    /// assert_eq!(sums, [11, 22, 33]);
    /// # Ok::<(), Error>(())
    /// ```
    pub const fn group(self, group: Granularity) -> Self {
        Self {
            group: Some(group),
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

    #[inline(always)]
    pub(crate) const fn names_a_policy(&self) -> bool {
        self.round.is_some() || self.clamp.is_some() || self.scaling.is_some()
    }

    /// [`Self::widest_isa`], if that takes no work.
    #[inline(always)]
    pub(crate) fn widest_isa_if_known(&self) -> Option<Isa> {
        Isa::best_if_known().filter(|&best| self.isa.is_none_or(|isa| isa == best))
    }

    #[inline(always)]
    pub(crate) fn copier(&self) -> Result<Copier<'_>, Error> {
        Ok(Copier {
            isa: self.widest_isa()?,
            threads: &self.threads,
        })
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
