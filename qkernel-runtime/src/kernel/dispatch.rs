//! One name over several kernels, for callers that are generic over their operands.

use super::call::{Attempt, Selection, in_memory};
use super::describe::Kernel;
use super::forms::{self, Text};
use super::signature::{Kind, Signature, undeclared};
use crate::error::Error;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::options::Options;

/// Calls the first of several kernels that declares the operands' dtypes.
///
/// It takes a name for errors, the kernels, the inputs, and the output or a tuple of outputs.
/// `Param(..)` marks an operand that the kernels declare as a `Param`. The name and the kernels are
/// constants, and the kernels have the same number of inputs, params and results.
///
/// Unlike a kernel's own function, it needs no bounds but [`Input`](crate::operand::Input),
/// [`Parameter`](crate::operand::Parameter) and [`Output`](crate::operand::Output), so it serves
/// code that is generic over the dtype.
///
/// ```
/// use qkernel_runtime::operand::{Input, Output};
/// use qkernel_runtime::{dispatch, prelude::*};
///
/// #[qkernel(input = [f32, f16])]
/// fn plain(x: Input, slope: Param<f32>) -> Input {
///     if x < 0.0 { x * slope } else { x }
/// }
///
/// #[qkernel(input = [u8, i8])]
/// fn quantized(x: Quantized<Input>, slope: Param<f32>) -> Quantized<Input> {
///     if x < 0.0 { x * slope } else { x }
/// }
///
/// fn leaky<O: Output>(x: impl Input<O::Element>, slope: f32, output: O) -> Result<(), Error> {
///     dispatch!("leaky", [plain_kernel(), quantized_kernel()], x, Param(slope), output)
/// }
///
/// let mut floats = [-8.0_f32, 8.0];
/// leaky(InPlace, 0.25, &mut floats)?;
/// assert_eq!(floats, [-2.0, 8.0]);
///
/// let mut codes = [0_i8; 2];
/// let x = Quantized::symmetric(&[-8_i8, 8], 1.0_f32);
/// leaky(x, 0.25, Quantized::symmetric(&mut codes, 0.5_f32))?;
/// assert_eq!(codes, [-4, 16]);
/// # Ok::<(), Error>(())
/// ```
///
/// Only the code that the operands' types can reach is compiled. Types that no kernel declares stop
/// the build, though not `cargo check`; with [`Dyn`](crate::Dyn) they are an [`Error`].
///
/// ```compile_fail,E0080
/// # use qkernel_runtime::{dispatch, prelude::*};
/// #[qkernel]
/// fn halve(x: f32) -> f32 {
///     x * 0.5
/// }
///
/// dispatch!("halve", [halve_kernel()], &[2_u8], &mut [0_u8]).unwrap();
/// ```
#[macro_export]
macro_rules! dispatch {
    ($($call:tt)*) => {
        $crate::__private::expand_dispatch!($crate false $($call)*)
    };
}

/// [`dispatch!`] with [`Options`], which come before the inputs.
///
/// It calls the first kernel that declares the named policies as well as the dtypes. So a kernel
/// for the usual cases can stand before a general one.
///
/// ```
/// use qkernel_runtime::{dispatch_with, prelude::*};
///
/// #[qkernel]
/// fn usual(x: f32) -> u8 {
///     x
/// }
///
/// #[qkernel(round = [down, up])]
/// fn rare(x: f32) -> u8 {
///     x
/// }
///
/// let options = Options::new().round(Round::Up);
/// let mut out = [0_u8];
/// dispatch_with!("to_byte", [usual_kernel(), rare_kernel()], &options, &[1.25_f32], &mut out)?;
/// assert_eq!(out, [2]);
/// # Ok::<(), Error>(())
/// ```
#[macro_export]
macro_rules! dispatch_with {
    ($($call:tt)*) => {
        $crate::__private::expand_dispatch!($crate true $($call)*)
    };
}

/// The trait through which an operand was passed.
#[derive(Clone, Copy, Debug)]
pub enum Passed {
    /// `Input`.
    Input,
    /// `Parameter`.
    Param,
    /// `Output`.
    Result,
}

/// The parts of `K` kernels that one call can reach. It is computed while compiling.
#[derive(Debug)]
pub struct Choice<const K: usize> {
    name: &'static str,
    signatures: [&'static Signature; K],
    /// Only the first `reached` are not empty.
    selections: [Selection; K],
    reached: usize,
}

impl<const K: usize> Choice<K> {
    /// For operands of the `known` types.
    ///
    /// # Panics
    /// If a kernel has operands of other kinds, or none declares these types. That stops the build.
    pub const fn new(
        name: &'static str,
        kernels: [Kernel; K],
        passed: &[Passed],
        known: &[Known],
        has_options: bool,
    ) -> Self {
        let mut choice = Self {
            name,
            signatures: [kernels[0].signature; K],
            selections: [Selection::nothing(kernels[0].signature); K],
            reached: 0,
        };
        let first_suffices = !has_options && Known::are_all_static(known);
        let mut index = 0;
        while index < K {
            let kernel = &kernels[index];
            check_kinds(kernel.signature, passed);
            choice.signatures[index] = kernel.signature;
            if choice.reached == 0 || !first_suffices {
                let selection = Selection::of(kernel.signature, kernel.routines, known);
                choice.selections[choice.reached] = match has_options {
                    true => selection,
                    false => selection.for_default_policies(),
                };
                choice.reached += !selection.is_empty() as usize;
            }
            index += 1;
        }
        if choice.reached == 0 {
            refuse(name, &kernels);
        }
        choice
    }

    /// Runs the first kernel that takes the arguments, which were passed as `new` was told.
    #[inline(always)]
    pub fn call<const N: usize>(
        &self,
        options: &Options,
        arguments: [Argument; N],
    ) -> Result<(), Error> {
        let mut selections = &self.selections[..self.reached];
        let mut attempt = Attempt::NotMade;
        // Where the policies are constants, this leaves one routine while compiling.
        while let [first, later @ ..] = selections {
            if let Some(policies) = first.signature.policy_position(options) {
                attempt = first.run_short(policies, options, arguments);
                break;
            }
            selections = later;
        }
        if attempt == Attempt::Done {
            return Ok(());
        }
        in_memory(&arguments, |arguments| {
            run_first(selections, options, arguments, attempt)
                .unwrap_or_else(|| Err(refusal(self.name, &self.signatures, options, arguments)))
        })
    }
}

const fn check_kinds(signature: &Signature, passed: &[Passed]) {
    let mut fits = signature.operands.len() == passed.len();
    let mut index = 0;
    while fits && index < passed.len() {
        let is_result = index >= signature.first_result();
        let is_param = matches!(signature.operands[index].kind, Kind::Param | Kind::Table);
        fits = match passed[index] {
            Passed::Input => !is_result && !is_param,
            Passed::Param => is_param,
            Passed::Result => is_result,
        };
        index += 1;
    }
    if !fits {
        let mut text = Text::EMPTY;
        text.push("`");
        text.push(signature.name);
        text.push("` has other operands than this call; pass its inputs, each param as ");
        text.push("`Param(..)`, and then its output or a tuple of its outputs");
        panic!("{}", text.as_str());
    }
}

const fn refuse(name: &str, kernels: &[Kernel]) -> ! {
    let mut text = Text::EMPTY;
    text.push("`");
    text.push(name);
    text.push("` is not declared for these operands; it is declared for");
    let mut index = 0;
    while index < kernels.len() {
        forms::list(kernels[index].signature, &mut text);
        index += 1;
    }
    panic!("{}", text.as_str());
}

/// `None` if no kernel declares both the dtypes and the policies. The attempt was with the first.
fn run_first(
    selections: &[Selection],
    options: &Options,
    arguments: &[Argument],
    attempt: Attempt,
) -> Option<Result<(), Error>> {
    selections
        .iter()
        .enumerate()
        .find_map(|(position, selection)| {
            let may_be_sheet = position > 0 || attempt == Attempt::NotMade;
            let routines = selection.routines(arguments)?;
            let routine = routines[selection.signature.policy_position(options)?];
            // SAFETY: the routine is for the arguments' dtypes, and the results came through `Output`,
            // which lends its memory exclusively.
            Some(unsafe { selection.run(routine, options, arguments, may_be_sheet) })
        })
}

#[cold]
fn refusal(
    name: &'static str,
    signatures: &[&Signature],
    options: &Options,
    arguments: &[Argument],
) -> Error {
    // The last kernel that has the dtypes is taken for the most general.
    match signatures
        .iter()
        .rfind(|signature| signature.find(arguments).is_some())
    {
        Some(signature) => signature.undeclared_policy(name, options),
        None => {
            let first = signatures[0];
            undeclared(
                name,
                first.names,
                arguments,
                first.first_result(),
                forms::of_all(signatures),
            )
        }
    }
}
