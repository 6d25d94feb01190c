//! From a call's types to its code.

use super::signature::{Definition, Signature};
use crate::abi::routine::{Body, Routine};
use crate::dtype::DType;
use crate::error::Error;
use crate::exec::short;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::options::Options;

/// The part of a kernel that a call can reach. It is computed while compiling, so no other code is generated.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub(crate) signature: &'static Signature,
    reach: Reach,
}

#[derive(Clone, Copy, Debug)]
enum Reach {
    Nothing,
    /// One combination, with the default policies.
    Default(&'static [DType], &'static Routine),
    One(&'static [DType], &'static [&'static Routine]),
    All(&'static [&'static [&'static Routine]]),
}

impl Selection {
    /// The combinations of `K` that operands of the `known` types may have.
    pub const fn new<K: Definition>(known: &[Known]) -> Self {
        let (mut selection, mut index) = (Self::none::<K>(), 0);
        while index < K::ROUTINES.len() {
            if may_have(K::SIGNATURE, K::SIGNATURE.combinations[index], known) {
                selection = selection.with::<K>(index);
            }
            index += 1;
        }
        selection
    }

    /// The same, for a call that chooses no policy.
    pub const fn with_default_policies<K: Definition>(known: &[Known]) -> Self {
        let mut selection = Self::new::<K>(known);
        if let Reach::One(combination, routines) = selection.reach {
            selection.reach = Reach::Default(combination, routines[0]);
        }
        selection
    }

    /// The combinations of `K` whose first variables may be `known`, where `None` is any dtype.
    pub(crate) const fn by_variables<K: Definition>(known: &[Option<DType>]) -> Self {
        let (mut selection, mut index) = (Self::none::<K>(), 0);
        while index < K::ROUTINES.len() {
            let mut variable = 0;
            while variable < known.len()
                && allows(known[variable], K::SIGNATURE.combinations[index][variable])
            {
                variable += 1;
            }
            if variable == known.len() {
                selection = selection.with::<K>(index);
            }
            index += 1;
        }
        selection
    }

    const fn none<K: Definition>() -> Self {
        Self {
            signature: K::SIGNATURE,
            reach: Reach::Nothing,
        }
    }

    const fn with<K: Definition>(self, index: usize) -> Self {
        let reach = match self.reach {
            Reach::Nothing => Reach::One(K::SIGNATURE.combinations[index], K::ROUTINES[index]),
            _ => Reach::All(K::ROUTINES),
        };
        Self { reach, ..self }
    }

    /// Drops all the code, unless it is `used`.
    pub(crate) const fn only_if(self, used: bool) -> Self {
        if used {
            self
        } else {
            Self {
                reach: Reach::Nothing,
                ..self
            }
        }
    }

    /// The code for these `dtypes` of the variables, for each choice of policies.
    #[inline]
    pub(crate) fn for_dtypes(&self, dtypes: &[DType]) -> Option<&'static [&'static Routine]> {
        let same = |combination: &[DType]| combination.iter().zip(dtypes).all(|(a, b)| a == b);
        match self.reach {
            Reach::Nothing | Reach::Default(..) => None,
            Reach::One(combination, code) => same(combination).then_some(code),
            Reach::All(code) => self
                .signature
                .combinations
                .iter()
                .position(|c| same(c))
                .map(|index| code[index]),
        }
    }

    /// Runs a short call with the default policies here, if the types leave one combination. Any other goes to `full`.
    #[inline(always)]
    pub(crate) fn run_short_or<'a, const N: usize>(
        &self,
        options: &Options,
        arguments: [Argument<'a>; N],
        full: impl FnOnce(&[Argument<'a>; N]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let signature = self.signature;
        let has_defaults =
            options.round.is_none() && options.clamp.is_none() && options.scaling.is_none();
        if let Some((combination, routine)) = self.only_default()
            && let Body::Elementwise(code) = routine.body
            && has_defaults
            && signature.operands.len() == N
        {
            let first_result = signature.first_result();
            let result = arguments[first_result];
            let is_declared = |index: usize| {
                signature.operands[index].dtypes(combination) == arguments[index].dtypes_or(&result)
            };
            // SAFETY: the code is the routine's, which is for the dtypes that are checked, and an
            // `Output` lends its memory exclusively.
            if unsafe {
                short::run(
                    code,
                    routine.ports,
                    options,
                    arguments,
                    first_result,
                    is_declared,
                )
            } {
                return Ok(());
            }
        }
        // Only this copy has to be in memory.
        full(&core::array::from_fn(|index| arguments[index]))
    }

    /// The routine for the default policies, if the types leave one combination.
    #[inline(always)]
    const fn only_default(&self) -> Option<(&'static [DType], &'static Routine)> {
        match self.reach {
            Reach::Default(combination, routine) => Some((combination, routine)),
            Reach::One(combination, routines) => Some((combination, routines[0])),
            Reach::Nothing | Reach::All(_) => None,
        }
    }

    /// The routine for the arguments' dtypes and the chosen policies.
    #[inline]
    fn routine(
        &self,
        options: &Options,
        arguments: &[Argument],
    ) -> Result<&'static Routine, Error> {
        let signature = self.signature;
        let accepts = |combination| signature.accepts(combination, arguments);
        let routines = match self.reach {
            Reach::Default(combination, routine) if accepts(combination) => return Ok(routine),
            Reach::One(combination, routines) if accepts(combination) => Some(routines),
            Reach::All(all) => signature.find(arguments).map(|index| all[index]),
            _ => None,
        };
        let routines = routines.ok_or_else(|| signature.undeclared(arguments))?;
        Ok(routines[signature.policy_index(options)?])
    }
}

const fn allows(known: Option<DType>, dtype: DType) -> bool {
    !matches!(known, Some(known) if known as u8 != dtype as u8)
}

const fn may_have(signature: &Signature, combination: &[DType], known: &[Known]) -> bool {
    let mut index = 0;
    while index < known.len() {
        let (dtype, scale) = signature.operands[index].dtypes(combination);
        let scale_fits = match (known[index].scale, scale) {
            (Some(known), Some(scale)) => allows(known, scale),
            (known, scale) => known.is_none() && scale.is_none(),
        };
        if !scale_fits || !allows(known[index].element, dtype) {
            return false;
        }
        index += 1;
    }
    true
}

/// Runs a kernel. The results are the last arguments.
#[inline(always)]
pub fn call<const N: usize>(
    selection: &Selection,
    options: &Options,
    arguments: [Argument; N],
) -> Result<(), Error> {
    selection.run_short_or(options, arguments, |arguments| {
        call_in_full(selection, options, arguments)
    })
}

fn call_in_full(
    selection: &Selection,
    options: &Options,
    arguments: &[Argument],
) -> Result<(), Error> {
    let routine = selection.routine(options, arguments)?;
    // SAFETY: the routine is for the arguments' dtypes, and an `Output` lends its memory exclusively.
    unsafe { selection.signature.run(routine, options, arguments) }
}
