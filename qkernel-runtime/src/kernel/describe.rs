//! What a kernel's `_kernel()` function returns.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::code::Code;
use super::signature::{Definition, Signature};
use crate::{DType, Error, Isa, Options, schedule};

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
    pub(super) code: &'static [&'static [&'static Code]],
    notes: &'static [&'static [&'static str]],
}

/// One of a kernel's declared choices of dtypes. It prints as `Input = u8, Output = f32`.
#[derive(Clone, Copy)]
pub struct Combination {
    signature: &'static Signature,
    pub(super) dtypes: &'static [DType],
    pub(super) code: &'static [&'static Code],
}

/// Describes the kernel `K`. This compiles all of its combinations.
pub const fn describe<K: Definition>() -> Kernel {
    Kernel {
        signature: K::SIGNATURE,
        code: K::CODE,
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
            .zip(self.code)
            .map(move |(dtypes, code)| Combination {
                signature,
                dtypes,
                code,
            })
    }

    /// What was generated for each combination and policy, and why: the optimised IR with its ranges, the vector
    /// instructions and their lanes, the vector widths, tables, and whatever runs lane by lane.
    ///
    /// The text is for people, and may change between releases.
    pub fn explain(&self) -> String {
        let mut text = String::new();
        for (combination, notes) in self.combinations().zip(self.notes) {
            let choices = self
                .signature
                .policy_choices()
                .zip(combination.code)
                .zip(*notes);
            for (((round, clamp, scaling), code), note) in choices {
                let (name, widths) = (self.name(), widths(code));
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
    let emitted = [512, 256, 128]
        .into_iter()
        .map(|bits| (bits, code.loops(bits)));
    let lines = emitted.filter(|(bits, loops)| loops.isa.vector_bits() == *bits).map(|(bits, loops)| {
        let table = schedule::table_threshold(&code.interface, loops.isa, DType::U8).map(|elements| {
            format!("; a table of all codes, looked up by shuffles, once {elements} elements share their params")
        });
        format!("{}: {bits}-bit vectors, {} elements a step{}\n", loops.isa, loops.step, table.unwrap_or_default())
    });
    let text: String = lines.collect();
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
        Ok(self.code[self.signature.policy_index(options)?]
            .loops(options.widest_isa()?.vector_bits())
            .isa)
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
