//! One name over several kernels, for callers that are generic over their operands.

use super::call::Selection;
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
    selections: [Selection; K],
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
        let mut selections = [Selection::nothing(kernels[0].signature); K];
        let mut is_declared = false;
        let mut index = 0;
        while index < K {
            let kernel = &kernels[index];
            check_kinds(kernel.signature, passed);
            let is_settled = is_declared && !has_options && Known::are_all_static(known);
            selections[index] = if is_settled {
                Selection::nothing(kernel.signature)
            } else {
                Selection::of(kernel.signature, kernel.routines, known)
            };
            if !has_options {
                selections[index] = selections[index].for_default_policies();
            }
            is_declared |= !selections[index].is_empty();
            index += 1;
        }
        if !is_declared {
            refuse(name, &kernels);
        }
        Self { name, selections }
    }

    /// Runs the first kernel that takes the arguments, which were passed as `new` was told.
    #[inline(always)]
    pub fn call<const N: usize>(
        &self,
        options: &Options,
        arguments: [Argument; N],
    ) -> Result<(), Error> {
        let may_run = |selection: &&Selection| {
            !selection.is_empty() && selection.signature.policy_position(options).is_some()
        };
        if let Some(first) = self.selections.iter().find(may_run)
            && first.run_short(options, arguments)
        {
            return Ok(());
        }
        // Only this copy has to be in memory.
        let arguments: [Argument; N] = core::array::from_fn(|index| arguments[index]);
        call_in_full(self.name, &self.selections, options, &arguments)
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

fn call_in_full(
    name: &'static str,
    selections: &[Selection],
    options: &Options,
    arguments: &[Argument],
) -> Result<(), Error> {
    let mut lacks_policy = None;
    for selection in selections {
        let signature = selection.signature;
        let Some(routines) = selection.routines(arguments) else {
            continue;
        };
        match signature.policy_position(options) {
            // SAFETY: the routine is for the arguments' dtypes, and the results came through
            // `Output`, which lends its memory exclusively.
            Some(index) => return unsafe { signature.run(routines[index], options, arguments) },
            None => lacks_policy = Some(signature),
        }
    }
    Err(match lacks_policy {
        // The last kernel is taken for the most general.
        Some(signature) => signature.undeclared_policy(name, options),
        None => undeclared_types(name, selections, arguments),
    })
}

#[cold]
fn undeclared_types(name: &'static str, selections: &[Selection], arguments: &[Argument]) -> Error {
    let signatures = selections.iter().map(|selection| selection.signature);
    let first = selections[0].signature;
    let declared = forms::of_all(&signatures.collect::<alloc::vec::Vec<_>>());
    undeclared(name, first.names, arguments, first.first_result(), declared)
}
