//! A kernel's declaration, as constant data.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Display;

use crate::abi::routine::{Body, Routine};
use crate::dtype::DType;
use crate::error::Error;
use crate::exec;
use crate::exec::sheet::Small;
use crate::moves::Mover;
use crate::operand::argument::Argument;
use crate::operand::granularity::Granularity;
use crate::options::Options;
use crate::plan::bind::Operands;
use crate::policy::{Clamp, Round, Scaling};

/// Implemented by the macro for each kernel. Only the constants that a program uses are compiled.
pub trait Definition {
    /// The declaration.
    const SIGNATURE: &'static Signature;
    /// The routine for each combination, and within it for each choice of policies.
    const ROUTINES: &'static [&'static [&'static Routine]];
    /// The compiler's account of each routine, by its number.
    const NOTES: &'static [&'static str];
}

/// What a spec declares.
#[derive(Debug)]
pub struct Signature {
    /// The kernel's name.
    pub name: &'static str,
    /// The names of the arguments, then of the results.
    pub names: &'static [&'static str],
    /// Their types.
    pub operands: &'static [Formal],
    /// How many of them, at the end, are results.
    pub results: usize,
    /// Whether any combination uses groups.
    pub reduces: bool,
    /// The groups, if the spec fixes them.
    pub group: Option<Granularity>,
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
    /// Whether the last of `clamps` stands for any range.
    pub takes_any_range: bool,
}

/// An operand as declared.
#[derive(Debug)]
pub struct Formal {
    /// Its kind.
    pub kind: Kind,
    /// The type of its elements or codes.
    pub dtype: TypeRef,
    /// The length of an array or a table, or 0 if it is neither.
    pub width: u32,
}

/// The kind of an operand.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// `T` or `[T; N]`.
    Tensor,
    /// `Param<T>`.
    Param,
    /// `Quantized<T, S>`, with its `S`.
    Quantized(TypeRef),
    /// `Param<[T; N]>`.
    Table,
    /// `Reduced<T>` or `Reduced<[T; N]>`.
    Reduced,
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
    #[inline(always)]
    pub(crate) const fn resolve(self, combination: &[DType]) -> DType {
        match self {
            Self::Fixed(dtype) => dtype,
            Self::Variable(index) => combination[index],
        }
    }
}

impl Formal {
    /// The dtype of the elements, and of the scale if there is one.
    #[inline(always)]
    pub(crate) const fn dtypes(&self, combination: &[DType]) -> (DType, Option<DType>) {
        let scale = if let Kind::Quantized(scale) = self.kind {
            Some(scale.resolve(combination))
        } else {
            None
        };
        (self.dtype.resolve(combination), scale)
    }
}

impl Signature {
    /// The position of the first result among the operands.
    #[inline(always)]
    pub(crate) const fn first_result(&self) -> usize {
        self.operands.len() - self.results
    }

    /// Whether any operand is more than a plain tensor.
    pub(crate) const fn has_params(&self) -> bool {
        let mut operands = self.operands;
        while let [first, rest @ ..] = operands {
            if !matches!(first.kind, Kind::Tensor) {
                return true;
            }
            operands = rest;
        }
        false
    }

    /// Whether the arguments have the kinds and dtypes of `combination`.
    #[inline]
    pub(crate) fn accepts(&self, combination: &[DType], arguments: &[Argument]) -> bool {
        let result = &arguments[self.first_result()];
        let mut pairs = self.operands.iter().zip(arguments);
        pairs.all(|(formal, argument)| formal.dtypes(combination) == argument.dtypes_or(result))
    }

    /// The index of the combination that the arguments have.
    pub(crate) fn find(&self, arguments: &[Argument]) -> Option<usize> {
        // One comparison rules out most combinations.
        let first = self.operands[0].dtype;
        let dtype = arguments[0].data_or(&arguments[self.first_result()]).dtype;
        self.combinations.iter().position(|combination| {
            first.resolve(combination) == dtype && self.accepts(combination, arguments)
        })
    }

    /// Checks the arguments against each other, and runs one of the kernel's routines on them.
    /// Without `may_be_sheet` that way is not tried.
    ///
    /// Each constant that is false leaves some code out of the program. A call that is not `OPEN` has
    /// no options and has tried a sheet itself, so it needs none for threads or sheets. The others
    /// stand for groups, for params, and for operands that are not slices or scalars.
    ///
    /// # Safety
    /// The arguments have the dtypes of the routine's combination, and the results are borrowed
    /// exclusively. `SHAPES` is true unless they are as [`exec::call::run`] asks without it.
    pub(crate) unsafe fn run<
        const OPEN: bool,
        const REDUCES: bool,
        const PARAMS: bool,
        const SHAPES: bool,
    >(
        &self,
        routine: &Routine,
        options: &Options,
        arguments: &[Argument],
        may_be_sheet: bool,
        mover: &'static Mover,
    ) -> Result<(), Error> {
        if OPEN && may_be_sheet {
            let small = self.small(self.lead(), routine, options);
            // SAFETY: the routine was compiled for the arguments' dtypes.
            if unsafe { small.run::<REDUCES>(arguments) }.is_some() {
                return Ok(());
            }
        }
        let operands = Operands {
            ports: routine.ports,
            names: self.names,
            arguments,
            first_result: self.first_result(),
            group: self.group.or(options.group),
            options,
        };
        if REDUCES
            && let (Some(fixed), Some(chosen), Body::Grouped(_)) =
                (self.group, options.group, &routine.body)
        {
            self.check_group(fixed, chosen, &operands)?;
        }
        // SAFETY: the ports are the routine's, which was compiled for the arguments' dtypes.
        unsafe { exec::call::run::<OPEN, REDUCES, PARAMS, SHAPES>(&routine.body, &operands, mover) }
    }

    /// The operand that gives a call its shape: the first result with a value for each element, or
    /// else the first input.
    #[inline]
    pub(crate) const fn lead(&self) -> usize {
        let mut position = self.first_result();
        while position < self.operands.len() {
            if !matches!(self.operands[position].kind, Kind::Reduced) {
                return position;
            }
            position += 1;
        }
        position = 0;
        while matches!(self.operands[position].kind, Kind::Param | Kind::Table) {
            position += 1;
        }
        position
    }

    /// What a sheet needs to know of a routine, given the [`lead`](Self::lead).
    #[inline(always)]
    pub(crate) fn small<'a>(
        &self,
        lead: usize,
        routine: &'a Routine,
        options: &'a Options,
    ) -> Small<'a> {
        Small {
            routine,
            options,
            lead,
            width: self.operands[lead].width,
            leads_results: lead == self.first_result(),
            group: self.group,
        }
    }

    /// The options may name the groups that the spec fixes, by any axis that means the same.
    fn check_group(
        &self,
        fixed: Granularity,
        chosen: Granularity,
        operands: &Operands,
    ) -> Result<(), Error> {
        let rank = operands.shape::<true>()?.rank;
        let resolve = |granularity: Granularity| granularity.resolve("group", rank).ok();
        if chosen == fixed || (resolve(chosen).is_some() && resolve(chosen) == resolve(fixed)) {
            return Ok(());
        }
        Err(Error::UndeclaredPolicy {
            kernel: self.name,
            key: "group",
            policy: format!("{chosen:?}"),
            declared: alloc::vec![format!("{fixed:?}")],
        })
    }

    /// The index of the chosen policies among a combination's routines.
    #[inline]
    pub(crate) fn policy_index(&self, options: &Options) -> Result<usize, Error> {
        let position = self.policy_position(options);
        position.ok_or_else(|| self.undeclared_policy(self.name, options))
    }

    /// The same, or `None` if one of them is not declared.
    #[inline(always)]
    pub(super) fn policy_position(&self, options: &Options) -> Option<usize> {
        let round = position(self.rounds, options.round)?;
        let clamp = self.clamp_position(options)?;
        let scaling = position(self.scalings, options.scaling)?;
        Some((round * self.clamps.len() + clamp) * self.scalings.len() + scaling)
    }

    #[inline(always)]
    fn clamp_position(&self, options: &Options) -> Option<usize> {
        let is_any = self.takes_any_range && matches!(options.clamp, Some(Clamp::Range { .. }));
        position(self.clamps, options.clamp).or(is_any.then(|| self.clamps.len() - 1))
    }

    /// The error for options that have no [`Self::policy_position`].
    #[cold]
    pub(super) fn undeclared_policy(&self, kernel: &'static str, options: &Options) -> Error {
        if position(self.rounds, options.round).is_none() {
            undeclared_policy(kernel, "round", self.rounds, options.round)
        } else if self.clamp_position(options).is_none() {
            let names: Vec<String> = self
                .clamps
                .iter()
                .map(|&own| self.clamp_name(own))
                .collect();
            undeclared_policy(
                kernel,
                "clamp",
                &names,
                options.clamp.map(|own| own.to_string()),
            )
        } else {
            undeclared_policy(kernel, "scaling", self.scalings, options.scaling)
        }
    }

    /// Whether `clamp` is the entry that stands for any range.
    pub(super) fn is_any_range(&self, clamp: Clamp) -> bool {
        self.takes_any_range && self.clamps.last() == Some(&clamp)
    }

    /// One of `clamps`, as the spec spells it.
    pub(super) fn clamp_name(&self, clamp: Clamp) -> String {
        match self.is_any_range(clamp) {
            true => "any_range".into(),
            false => clamp.to_string(),
        }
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
            let spelt = |formal: &Formal| spell(formal.dtypes(combination));
            let types: Vec<String> = self.operands.iter().map(spelt).collect();
            let (inputs, results) = types.split_at(self.first_result());
            match results {
                [result] => format!("({}) -> {result}", inputs.join(", ")),
                _ => format!("({}) -> ({})", inputs.join(", "), results.join(", ")),
            }
        });
        undeclared(
            self.name,
            self.names,
            arguments,
            self.first_result(),
            declared.collect(),
        )
    }
}

/// Where a policy is in its list. The default is the first.
#[inline(always)]
fn position<T: PartialEq>(listed: &[T], chosen: Option<T>) -> Option<usize> {
    match chosen {
        None => Some(0),
        Some(chosen) => listed.iter().position(|policy| *policy == chosen),
    }
}

fn undeclared_policy<T: Display + Default>(
    kernel: &'static str,
    key: &'static str,
    listed: &[T],
    chosen: Option<T>,
) -> Error {
    Error::UndeclaredPolicy {
        kernel,
        key,
        policy: chosen.unwrap_or_default().to_string(),
        declared: listed.iter().map(T::to_string).collect(),
    }
}

/// Builds [`Error::UndeclaredCombination`].
pub(crate) fn undeclared(
    kernel: &'static str,
    names: &[&str],
    arguments: &[Argument],
    first_result: usize,
    declared: Vec<String>,
) -> Error {
    let given = names.iter().zip(arguments).map(|(name, argument)| {
        format!(
            "{name}: {}",
            spell(argument.dtypes_or(&arguments[first_result]))
        )
    });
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
