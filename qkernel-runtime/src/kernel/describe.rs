//! What a kernel's `_kernel()` function returns.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::signature::{Definition, Signature};
use crate::abi::code::{Code, Loops};
use crate::abi::routine::Routine;
use crate::dtype::DType;
use crate::error::Error;
use crate::isa::Isa;
use crate::options::Options;
use crate::plan::shortcut::Lookup;

/// A description of a kernel and of the code generated for it. The kernel `k` has one from `k_kernel()`.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// #[qkernel(input = [u8, i16])]
/// fn average(a: Input, b: Input) -> Input {
///     (a + b + 1) >> 1
/// }
///
/// let kernel = average_kernel();
/// let dtypes: Vec<_> = kernel.combinations().map(|combination| combination.dtype("Input")).collect();
/// assert_eq!(dtypes, [Some(DType::U8), Some(DType::I16)]);
/// assert!(kernel.explain().contains("avg_u8"));
/// ```
#[derive(Clone, Copy)]
pub struct Kernel {
    pub(super) signature: &'static Signature,
    pub(super) routines: &'static [&'static [&'static Routine]],
    notes: &'static [&'static str],
}

/// One of a kernel's declared choices of dtypes. It prints as `Input = u8, Output = f32`.
#[derive(Clone, Copy)]
pub struct Combination {
    signature: &'static Signature,
    pub(super) dtypes: &'static [DType],
    pub(super) routines: &'static [&'static Routine],
}

/// Describes the kernel `K`. This compiles all of its combinations.
pub const fn describe<K: Definition>() -> Kernel {
    Kernel {
        signature: K::SIGNATURE,
        routines: K::ROUTINES,
        notes: K::NOTES,
    }
}

impl Kernel {
    /// The name of the kernel's function.
    pub const fn name(&self) -> &'static str {
        self.signature.name
    }

    /// The declared combinations. A kernel without type variables has one.
    pub fn combinations(&self) -> impl ExactSizeIterator<Item = Combination> + use<> {
        let signature = self.signature;
        signature
            .combinations
            .iter()
            .zip(self.routines)
            .map(move |(dtypes, routines)| Combination {
                signature,
                dtypes,
                routines,
            })
    }

    /// What was generated for each combination and policy, and why: the optimised IR with its ranges, the vector
    /// instructions and their lanes, the vector widths, tables, and whatever runs lane by lane.
    ///
    /// The text is for people, and may change between releases.
    pub fn explain(&self) -> String {
        let mut text = String::new();
        for combination in self.combinations() {
            let choices = self.signature.policy_choices().zip(combination.routines);
            for ((round, clamp, scaling), routine) in choices {
                let note = self.notes[routine.number];
                let name = self.name();
                let clamp = self.signature.clamp_name(clamp);
                let widths: String = routine.codes().map(widths).collect();
                text += &format!(
                    "{name}({combination}), round = {round}, clamp = {clamp}, scaling = {scaling}\n"
                );
                text.extend(
                    widths
                        .lines()
                        .chain(note.lines())
                        .map(|line| format!("  {line}\n")),
                );
                text.push('\n');
            }
        }
        text
    }
}

/// A line for each instruction set that this target has code for.
fn widths(code: &Code) -> String {
    let lookup = Lookup::new(&code.interface, |_| DType::U8);
    let mut text = String::new();
    for loops in code
        .loops_within(u32::MAX)
        .filter(|loops| loops.isa != Isa::Scalar)
    {
        let Loops { isa, step, .. } = *loops;
        text += &format!(
            "{isa}: {}-bit vectors, {step} elements a step",
            isa.vector_bits()
        );
        if let Some(elements) = lookup.and_then(|lookup| lookup.threshold(&code.interface, isa)) {
            text += &format!(
                "; a table of all codes, looked up by shuffles, once {elements} elements share their params"
            );
        }
        text.push('\n');
    }
    if text.is_empty() {
        "scalar code only\n".into()
    } else {
        text
    }
}

impl Combination {
    /// Each type variable's name and dtype, in the order declared.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = (&'static str, DType)> + use<> {
        self.signature
            .variables
            .iter()
            .copied()
            .zip(self.dtypes.iter().copied())
    }

    /// The dtype of the type variable `name`, such as `"Input"`.
    pub fn dtype(&self, name: &str) -> Option<DType> {
        self.variables()
            .find(|(variable, _)| *variable == name)
            .map(|(_, dtype)| dtype)
    }

    /// The instruction set that a call with `options` runs on, unless its operands suit [a narrower one](Options::isa).
    ///
    /// # Errors
    /// Those that such a call would give for its instruction set and policies.
    pub fn isa(&self, options: &Options<'_>) -> Result<Isa, Error> {
        let routine = self.routines[self.signature.policy_index(options)?];
        let widest = options.widest_isa()?;
        let of_maps = routine
            .codes()
            .map(|code| code.loops(widest.vector_bits()).isa);
        // Folds have code for every instruction set.
        Ok(of_maps
            .max_by_key(|isa| isa.vector_bits())
            .unwrap_or(widest))
    }
}

impl fmt::Display for Combination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            &self
                .variables()
                .map(|(name, dtype)| format!("{name} = {dtype}"))
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}

impl fmt::Debug for Combination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({self})")
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let combinations: Vec<Combination> = self.combinations().collect();
        f.debug_struct("Kernel")
            .field("name", &self.name())
            .field("combinations", &combinations)
            .finish()
    }
}
