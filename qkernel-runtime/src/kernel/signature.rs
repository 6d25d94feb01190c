//! A kernel's declaration, as constant data.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Display;

use super::code::Code;
use crate::operand::argument::Argument;
use crate::{Clamp, DType, Error, Options, Round, Scaling};

/// Implemented by the macro for each kernel. Only the constants that a program uses are compiled.
pub trait Definition {
    /// The declaration.
    const SIGNATURE: &'static Signature;
    /// The code for each combination, and within it for each choice of policies.
    const CODE: &'static [&'static [&'static Code]];
    /// The compiler's account of each entry of `CODE`.
    const NOTES: &'static [&'static [&'static str]];
}

/// What a spec declares.
#[derive(Debug)]
pub struct Signature {
    /// The kernel's name.
    pub name: &'static str,
    /// The names of the arguments, then of the output.
    pub names: &'static [&'static str],
    /// Their types.
    pub operands: &'static [Formal],
    /// The names of the type variables.
    pub variables: &'static [&'static str],
    /// A dtype for each variable.
    pub combinations: &'static [&'static [DType]],
    /// The `round` policies. The default of each list is its first.
    pub rounds: &'static [Round],
    /// The `clamp` policies.
    pub clamps: &'static [Clamp],
    /// The `scaling` policies.
    pub scalings: &'static [Scaling],
}

/// An operand as declared.
#[derive(Debug)]
pub struct Formal {
    /// Its kind.
    pub role: Role,
    /// The type of its elements or codes.
    pub dtype: TypeRef,
}

/// The kind of an operand.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// `T`.
    Tensor,
    /// `Param<T>`.
    Param,
    /// `Quantized<T, S>`, with its `S`.
    Quantized(TypeRef),
}

/// A type in a spec.
#[derive(Clone, Copy, Debug)]
pub enum TypeRef {
    /// A dtype.
    Fixed(DType),
    /// The nth type variable.
    Variable(usize),
}

impl TypeRef {
    #[inline]
    pub(crate) const fn resolve(self, combination: &[DType]) -> DType {
        match self {
            Self::Fixed(dtype) => dtype,
            Self::Variable(index) => combination[index],
        }
    }
}

impl Formal {
    /// The dtype of the elements, and of the scale if there is one.
    #[inline]
    pub(crate) const fn dtypes(&self, combination: &[DType]) -> (DType, Option<DType>) {
        let scale = if let Role::Quantized(scale) = self.role {
            Some(scale.resolve(combination))
        } else {
            None
        };
        (self.dtype.resolve(combination), scale)
    }
}

impl Signature {
    /// Whether the arguments have the kinds and dtypes of `combination`.
    #[inline]
    pub(crate) fn accepts(&self, combination: &[DType], arguments: &[Argument]) -> bool {
        let mut pairs = self.operands.iter().zip(arguments);
        pairs.all(|(formal, argument)| formal.dtypes(combination) == argument.dtypes(arguments))
    }

    /// The index of the combination that the arguments have.
    pub(crate) fn find(&self, arguments: &[Argument]) -> Option<usize> {
        // One comparison rules out most combinations.
        let (first, dtype) = (self.operands[0].dtype, arguments[0].dtypes(arguments).0);
        let mut combinations = self.combinations.iter();
        combinations.position(|combination| {
            first.resolve(combination) == dtype && self.accepts(combination, arguments)
        })
    }

    /// The index of the chosen policies within a combination's code.
    #[inline]
    pub(crate) fn policy_index(&self, options: &Options) -> Result<usize, Error> {
        let round = self.position("round", self.rounds, options.round)?;
        let clamp = self.position("clamp", self.clamps, options.clamp)?;
        let scaling = self.position("scaling", self.scalings, options.scaling)?;
        Ok((round * self.clamps.len() + clamp) * self.scalings.len() + scaling)
    }

    #[inline]
    fn position<T: PartialEq + Display>(
        &self,
        key: &'static str,
        listed: &[T],
        chosen: Option<T>,
    ) -> Result<usize, Error> {
        let Some(chosen) = chosen else { return Ok(0) };
        listed
            .iter()
            .position(|policy| *policy == chosen)
            .ok_or_else(|| Error::UndeclaredPolicy {
                kernel: self.name,
                key,
                policy: chosen.to_string(),
                declared: listed.iter().map(T::to_string).collect(),
            })
    }

    /// Every choice of policies, in the order of [`Self::policy_index`].
    pub(crate) fn policy_choices(&self) -> impl Iterator<Item = (Round, Clamp, Scaling)> {
        self.rounds.iter().flat_map(move |&round| {
            let with_clamp = move |&clamp| {
                self.scalings
                    .iter()
                    .map(move |&scaling| (round, clamp, scaling))
            };
            self.clamps.iter().flat_map(with_clamp)
        })
    }

    /// The error for arguments that have none of the combinations.
    #[cold]
    pub(crate) fn undeclared(&self, arguments: &[Argument]) -> Error {
        let declared = self.combinations.iter().map(|combination| {
            let mut types: Vec<String> = self
                .operands
                .iter()
                .map(|formal| spell(formal.dtypes(combination)))
                .collect();
            let output = types.pop().unwrap_or_default();
            format!("({}) -> {output}", types.join(", "))
        });
        undeclared(self.name, self.names, arguments, declared.collect())
    }
}

/// Builds [`Error::UndeclaredCombination`].
pub(crate) fn undeclared(
    kernel: &'static str,
    names: &[&str],
    arguments: &[Argument],
    declared: Vec<String>,
) -> Error {
    let given = names
        .iter()
        .zip(arguments)
        .map(|(name, argument)| format!("{name}: {}", spell(argument.dtypes(arguments))));
    Error::UndeclaredCombination {
        kernel,
        given: given.collect::<Vec<_>>().join(", "),
        declared,
    }
}

/// An operand's type as a spec writes it.
fn spell((dtype, scale): (DType, Option<DType>)) -> String {
    scale.map_or_else(
        || dtype.to_string(),
        |scale| format!("Quantized<{dtype}, {scale}>"),
    )
}
