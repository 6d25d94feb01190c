//! Tests of the compiler that need no `rustc`, and what they share.

mod forms;
mod groups;
mod instructions;
pub mod interpreter;
mod lanes;
mod random_specs;
mod robustness;

use proc_macro2::TokenStream;

use crate::compile::{self, Code, Kernel};
use crate::errors::Errors;
use crate::spec::Spec;

fn tokens(text: &str) -> TokenStream {
    text.parse().expect("the test's source is made of tokens")
}

/// Runs a stage of the compiler on a spec that must be valid.
fn with_spec<T>(
    attribute: &str,
    function: &str,
    stage: impl FnOnce(&Spec, &mut Errors) -> Option<T>,
) -> T {
    let item = syn::parse_str(function).expect("a function");
    let mut errors = Errors::default();
    let spec = Spec::parse(tokens(attribute), &item, &mut errors);
    match stage(&spec, &mut errors) {
        Some(result) if errors.is_empty() => result,
        _ => panic!(
            "{}\n#[qkernel({attribute})]\n{function}",
            errors.into_tokens()
        ),
    }
}

pub fn kernel(attribute: &str, function: &str) -> Kernel {
    with_spec(attribute, function, compile::kernel)
}

/// The code of a spec that has one map.
pub fn code(attribute: &str, function: &str) -> Code {
    kernel(attribute, function).maps.remove(0)
}
