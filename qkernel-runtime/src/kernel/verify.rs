//! Runs a kernel's vector code against its scalar reference.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::describe::Kernel;
use super::samples::Samples;
use super::setups::setups;
use super::trial::Trial;
use crate::abi::routine::Routine;
use crate::error::Error;
use crate::isa::Isa;
use crate::options::Options;
use crate::policy::Clamp;

/// What `any_range` is tried with. It meets every integer dtype, and cuts most at both ends.
const SOME_RANGE: Clamp = Clamp::Range { min: 1, max: 100 };

type Check<'a> = dyn FnMut(&Trial, &Routine, &Options) -> Result<Option<String>, Error> + 'a;

impl Kernel {
    /// Checks that every combination and policy stores the same bits on every
    /// [available](Isa::available) instruction set as the scalar reference, which is compiled from
    /// the body without any optimisation pass.
    ///
    /// The operands are fixed: all codes of 8-bit inputs (and all pairs for the first two), ties,
    /// integer limits, denormals, infinities, quiet and signalling NaN and random values, with
    /// realistic and extreme params per tensor, per row and per column. Inputs are broadcast,
    /// arrays are interleaved and planar, groups are short and long, and each way in which the
    /// runtime may run the kernel is forced in turn. Any NaN equals any NaN. It is a test, not a
    /// proof, and compiles all of the kernel's combinations.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// #[qkernel(round = [nearest_even, down])]
    /// fn relu6(x: Quantized<i8>) -> Quantized<u8> {
    ///     x.clamp(0.0, 6.0)
    /// }
    ///
    /// relu6_kernel().verify()?;
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::VerificationFailed`] gives the first element that differs. Also if `QKERNEL_ISA` is
    /// not valid, or an allocation fails.
    pub fn verify(&self) -> Result<(), Error> {
        let isas: Vec<Isa> = Isa::available()?;
        self.for_each_trial(&mut |trial, routine, options| {
            trial.first_difference(routine, options, &isas)
        })
    }

    /// Tries every combination, setup and policy, until `check` describes a difference.
    fn for_each_trial(&self, check: &mut Check) -> Result<(), Error> {
        for combination in self.combinations() {
            let mut samples = Samples::new();
            for setup in setups(self.signature, &combination) {
                let trial = Trial::new(self.signature, combination.dtypes, setup, &mut samples)?;
                let choices = self.signature.policy_choices().zip(combination.routines);
                for ((round, clamp, scaling), routine) in choices {
                    let clamp = match self.signature.is_any_range(clamp) {
                        true => SOME_RANGE,
                        false => clamp,
                    };
                    let options = Options::new().round(round).clamp(clamp);
                    let Some(difference) = check(&trial, routine, &options)? else {
                        continue;
                    };
                    let policies = format!("round = {round}, clamp = {clamp}, scaling = {scaling}");
                    return Err(Error::VerificationFailed {
                        kernel: self.name(),
                        report: format!("with {combination:?}, {policies}, {difference}"),
                    });
                }
            }
        }
        Ok(())
    }
}

/// A hash of all that the reference stores for the operands of [`Kernel::verify`]. It is the same on
/// every architecture, which shows what `verify` cannot: a reference that is itself miscompiled.
pub fn checksum(kernel: &Kernel) -> Result<u64, Error> {
    let mut hash = 0_u64;
    kernel.for_each_trial(&mut |trial, routine, options| {
        trial.for_each_expected(routine, options, &mut |bits| {
            // The rotation brings high bits down, where the next product spreads them.
            hash = (hash.rotate_left(23) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        })?;
        Ok(None)
    })?;
    Ok(hash)
}
