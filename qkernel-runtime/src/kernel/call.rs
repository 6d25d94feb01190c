//! From a call's types to its code.

use super::code::Code;
use super::signature::{Definition, Signature};
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::schedule::{self, Stages};
use crate::{DType, Error, Options};

/// The part of a kernel that a call can reach. It is computed while compiling, so no other code is generated.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub(crate) signature: &'static Signature,
    reach: Reach,
}

#[derive(Clone, Copy, Debug)]
enum Reach {
    Nothing,
    One(&'static [DType], &'static [&'static Code]),
    All(&'static [&'static [&'static Code]]),
}

impl Selection {
    /// The combinations of `K` that operands of the `known` types may have.
    pub const fn new<K: Definition>(known: &[Known]) -> Self {
        let (mut selection, mut index) = (Self::none::<K>(), 0);
        while index < K::CODE.len() {
            if may_have(K::SIGNATURE, K::SIGNATURE.combinations[index], known) {
                selection = selection.with::<K>(index);
            }
            index += 1;
        }
        selection
    }

    /// The combinations of `K` whose first variables may be `known`, where `None` is any dtype.
    pub(crate) const fn by_variables<K: Definition>(known: &[Option<DType>]) -> Self {
        let (mut selection, mut index) = (Self::none::<K>(), 0);
        while index < K::CODE.len() {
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
            Reach::Nothing => Reach::One(K::SIGNATURE.combinations[index], K::CODE[index]),
            _ => Reach::All(K::CODE),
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
    pub(crate) fn for_dtypes(&self, dtypes: &[DType]) -> Option<&'static [&'static Code]> {
        let same = |combination: &[DType]| combination.iter().zip(dtypes).all(|(a, b)| a == b);
        match self.reach {
            Reach::Nothing => None,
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
        let (operands, has_defaults) = (
            self.signature.operands,
            matches!(
                (options.round, options.clamp, options.scaling),
                (None, None, None)
            ),
        );
        if let Reach::One(combination, code) = self.reach
            && has_defaults
            && operands.len() == N
            && schedule::run_short(code[0], options, arguments, |index| {
                operands[index].dtypes(combination)
            })
        {
            return Ok(());
        }
        // Only this copy has to be in memory.
        full(&core::array::from_fn(|index| arguments[index]))
    }

    #[inline]
    fn for_arguments(&self, arguments: &[Argument]) -> Option<&'static [&'static Code]> {
        match self.reach {
            Reach::Nothing => None,
            Reach::One(combination, code) => self
                .signature
                .accepts(combination, arguments)
                .then_some(code),
            Reach::All(code) => self.signature.find(arguments).map(|index| code[index]),
        }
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

/// Runs a kernel. The last argument is the output.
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
    let signature = selection.signature;
    let code = selection
        .for_arguments(arguments)
        .ok_or_else(|| signature.undeclared(arguments))?;
    schedule::run(
        &Stages::only(code[signature.policy_index(options)?]),
        signature.names,
        options,
        arguments,
    )
}
