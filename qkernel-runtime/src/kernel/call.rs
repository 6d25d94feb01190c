//! From a call's types to its code.

use super::signature::{Definition, Signature};
use crate::abi::routine::Routine;
use crate::dtype::DType;
use crate::error::Error;
use crate::exec::sheet::MOST_ARGUMENTS;
use crate::moves::Mover;
use crate::operand::argument::Argument;
use crate::operand::checks::{Form, Known};
use crate::options::Options;
use crate::plan::direct::takes_slices_directly;

/// The part of a kernel that a call can reach. It is computed while compiling, so no other code is generated.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub(crate) signature: &'static Signature,
    reach: Reach,
    /// As [`Signature::lead`].
    lead: usize,
    /// Whether the types leave one routine, which no dtype or policy of a call can then miss.
    is_settled: bool,
    /// Whether the operands are slices and scalars, and each routine takes them with no plan.
    is_flat: bool,
    /// The form of [`Signature::run`] that links no more than the kernel needs.
    run: Run,
    mover: &'static Mover,
}

type Run = unsafe fn(
    &Signature,
    &Routine,
    &Options,
    &[Argument],
    bool,
    &'static Mover,
) -> Result<(), Error>;

/// How trying a call as a sheet went.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Attempt {
    Done,
    /// It is no sheet.
    Failed,
    /// Its types or options do not settle the routine.
    NotMade,
}

/// A call with a few `Dyn` operands seldom has more combinations, and each takes room in every call.
const FEW: usize = 12;

/// A combination, and its routine for each choice of policies.
type Row = (&'static [DType], &'static [&'static Routine]);

#[derive(Clone, Copy, Debug)]
#[allow(clippy::large_enum_variant, reason = "it is a constant")]
enum Reach {
    /// One combination, with the default policies.
    Default(&'static [DType], &'static Routine),
    /// These come first.
    Few([Option<Row>; FEW]),
    All(&'static [&'static [&'static Routine]]),
}

impl Selection {
    /// The combinations of `K` that operands of the `known` types may have.
    pub const fn new<K: Definition>(known: &[Known]) -> Self {
        Self::of(K::SIGNATURE, K::ROUTINES, known)
    }

    /// The same, for a call that chooses no policy.
    pub const fn with_default_policies<K: Definition>(known: &[Known]) -> Self {
        let mut selection = Self::new::<K>(known).for_default_policies();
        let has_routine = matches!(selection.reach, Reach::Default(..));
        selection.is_settled = has_routine && Known::are_all_static(known);
        if selection.is_settled && known.len() <= MOST_ARGUMENTS {
            // The call itself tries a sheet.
            selection.run = run_for::<false>(selection.signature, selection.is_flat);
        }
        selection
    }

    pub(super) const fn of(
        signature: &'static Signature,
        routines: &'static [&'static [&'static Routine]],
        known: &[Known],
    ) -> Self {
        let mut rows = [None; FEW];
        let mut count = 0;
        let mut is_flat = are_all_flat(signature, known);
        let mut index = 0;
        while index < routines.len() && count <= FEW {
            let combination = signature.combinations[index];
            if may_have(signature, combination, known) {
                if count < FEW {
                    rows[count] = Some((combination, routines[index]));
                }
                count += 1;
                is_flat &= takes_slices_directly(routines[index][0]);
            }
            index += 1;
        }
        let may_be_packed = Known::sizes(known).is_none();
        is_flat &= count <= FEW && !signature.reduces && !may_be_packed;
        Self {
            reach: if count <= FEW {
                Reach::Few(rows)
            } else {
                Reach::All(routines)
            },
            is_flat,
            run: run_for::<true>(signature, is_flat),
            mover: match Known::sizes(known) {
                // Terms and totals may be narrower than any operand.
                _ if signature.reduces => Mover::FOR_ANY_DTYPE,
                None => Mover::FOR_ANY_DTYPE,
                Some(_) if is_flat => Mover::NONE,
                Some(sizes) => Mover::for_sizes(sizes),
            },
            ..Self::nothing(signature)
        }
    }

    pub(super) const fn nothing(signature: &'static Signature) -> Self {
        Self {
            signature,
            reach: Reach::Few([None; FEW]),
            lead: signature.lead(),
            is_settled: false,
            is_flat: false,
            run: |_, _, _, _, _, _| unreachable!("an empty selection has no routine"),
            mover: Mover::NONE,
        }
    }

    pub(super) const fn for_default_policies(mut self) -> Self {
        if let Reach::Few([Some((combination, routines)), None, ..]) = self.reach {
            self.reach = Reach::Default(combination, routines[0]);
        }
        self
    }

    #[inline(always)]
    pub(super) const fn is_empty(&self) -> bool {
        matches!(self.reach, Reach::Few([None, ..]))
    }

    /// Runs the call if it is a valid sheet, and the types leave one combination. Otherwise does
    /// nothing. `policies` is their position among the kernel's choices.
    #[inline(always)]
    pub(super) fn run_short<const N: usize>(
        &self,
        policies: usize,
        options: &Options,
        arguments: [Argument; N],
    ) -> Attempt {
        if const { N > MOST_ARGUMENTS } {
            return Attempt::NotMade;
        }
        let signature = self.signature;
        let (combination, routine) = match self.reach {
            Reach::Default(combination, routine) => (combination, routine),
            Reach::Few([Some((combination, routines)), None, ..]) => {
                (combination, routines[policies])
            }
            _ => return Attempt::NotMade,
        };
        if signature.operands.len() != N {
            return Attempt::NotMade;
        }
        let small = signature.small(self.lead, routine, options);
        // SAFETY: the arguments are few, the routine is for this combination, and an `Output` lends
        // its memory exclusively.
        let done = unsafe {
            small.run_typed(
                arguments,
                signature.reduces,
                #[inline(always)]
                |index| signature.operands[index].dtypes(combination),
            )
        };
        done.map_or(Attempt::Failed, |()| Attempt::Done)
    }

    /// # Safety
    /// As for [`Signature::run`], with arguments of the types that the selection was made for.
    #[inline(always)]
    pub(super) unsafe fn run(
        &self,
        routine: &Routine,
        options: &Options,
        arguments: &[Argument],
        may_be_sheet: bool,
    ) -> Result<(), Error> {
        let Self {
            signature, mover, ..
        } = *self;
        // SAFETY: this function's preconditions are those of the other.
        unsafe { (self.run)(signature, routine, options, arguments, may_be_sheet, mover) }
    }

    /// The routine for each choice of policies, if the arguments have one of the combinations.
    #[inline]
    pub(super) fn routines(&self, arguments: &[Argument]) -> Option<&[&'static Routine]> {
        let signature = self.signature;
        let accepts = |combination| signature.accepts(combination, arguments);
        match &self.reach {
            Reach::Default(combination, routine) => {
                accepts(combination).then_some(core::slice::from_ref(routine))
            }
            Reach::Few(rows) => {
                let mut rows = rows.iter().map_while(|row| *row);
                rows.find_map(|(combination, routines)| accepts(combination).then_some(routines))
            }
            Reach::All(all) => signature.find(arguments).map(|index| all[index]),
        }
    }
}

const fn run_for<const OPEN: bool>(signature: &Signature, is_flat: bool) -> Run {
    match (signature.reduces, signature.has_params(), is_flat) {
        (true, ..) => Signature::run::<OPEN, true, true, true>,
        (false, true, false) => Signature::run::<OPEN, false, true, true>,
        (false, false, false) => Signature::run::<OPEN, false, false, true>,
        (false, true, true) => Signature::run::<OPEN, false, true, false>,
        (false, false, true) => Signature::run::<OPEN, false, false, false>,
    }
}

/// Whether operands of the `known` types have at most one axis, besides that of their arrays.
const fn are_all_flat(signature: &Signature, known: &[Known]) -> bool {
    let mut index = 0;
    while index < known.len() {
        match known[index].form {
            Form::Scalar | Form::Slice => {}
            Form::Arrays if signature.operands[index].width > 0 => {}
            Form::Arrays | Form::Shaped => return false,
        }
        index += 1;
    }
    true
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
    // With the default policies the routine is a constant, and the checks on its ports fold away.
    let attempt = match options.names_a_policy() {
        true => Attempt::NotMade,
        false => selection.run_short(0, options, arguments),
    };
    if attempt == Attempt::Done {
        return Ok(());
    }
    let run = match selection.is_settled {
        true => call_settled,
        false => call_in_full,
    };
    in_memory(&arguments, |arguments| {
        run(selection, options, arguments, attempt)
    })
}

/// Gives `run` the arguments as a slice. Few are copied for it, so that a sheet finds them in
/// registers. A second copy of many would take much of a small stack.
#[inline(always)]
pub(super) fn in_memory<const N: usize, R>(
    arguments: &[Argument; N],
    run: impl FnOnce(&[Argument]) -> R,
) -> R {
    if const { N > MOST_ARGUMENTS } {
        return run(arguments);
    }
    let copy: [Argument; N] = core::array::from_fn(|index| arguments[index]);
    run(&copy)
}

/// As [`call_in_full`], without the code that words the errors which a settled call cannot have.
fn call_settled(
    selection: &Selection,
    options: &Options,
    arguments: &[Argument],
    attempt: Attempt,
) -> Result<(), Error> {
    let routine = match selection.reach {
        Reach::Default(dtypes, routine) if selection.signature.accepts(dtypes, arguments) => {
            routine
        }
        _ => unreachable!("the operands have the dtypes of their types"),
    };
    let may_be_sheet = attempt == Attempt::NotMade;
    // SAFETY: the routine is for the arguments' dtypes, and an `Output` lends its memory
    // exclusively.
    unsafe { selection.run(routine, options, arguments, may_be_sheet) }
}

fn call_in_full(
    selection: &Selection,
    options: &Options,
    arguments: &[Argument],
    attempt: Attempt,
) -> Result<(), Error> {
    let signature = selection.signature;
    let routines = selection.routines(arguments);
    let routines = routines.ok_or_else(|| signature.undeclared(arguments))?;
    let routine = routines[signature.policy_index(options)?];
    // SAFETY: the routine is for the arguments' dtypes, and an `Output` lends its memory
    // exclusively.
    unsafe { selection.run(routine, options, arguments, attempt == Attempt::NotMade) }
}
