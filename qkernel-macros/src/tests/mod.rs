//! Tests of the compiler that need no `rustc`, and what they share.

mod instructions;
pub mod interpreter;
mod lanes;
mod random_specs;
mod robustness;

use proc_macro2::TokenStream;

use crate::compile::{self, Variant};
use crate::dtype::DType;
use crate::errors::Errors;
use crate::spec::Spec;

fn tokens(text: &str) -> TokenStream {
    text.parse().expect("the test's source is made of tokens")
}

/// Each variant of a valid spec, with the dtype that it stores.
pub fn variants(attribute: &str, function: &str) -> Vec<(Variant, DType)> {
    let (item, mut errors) = (
        syn::parse_str(function).expect("a function"),
        Errors::default(),
    );
    let spec = Spec::parse(tokens(attribute), &item, &mut errors);
    let kernel = compile::kernel(&spec, &mut errors).filter(|_| errors.is_empty());
    let kernel = kernel.unwrap_or_else(|| {
        panic!(
            "{}\n#[qkernel({attribute})]\n{function}",
            errors.into_tokens()
        )
    });
    let output = spec
        .results()
        .first()
        .and_then(|output| output.dtype)
        .expect("a valid spec has a result");
    let stored = |index| {
        let combination = kernel
            .table
            .iter()
            .position(|row| row.contains(&index))
            .expect("a variant is used");
        spec.combinations[combination].dtype(output)
    };
    kernel
        .variants
        .into_iter()
        .enumerate()
        .map(|(index, variant)| (variant, stored(index)))
        .collect()
}

/// The variant of a spec that has one.
pub fn variant(attribute: &str, function: &str) -> Variant {
    variants(attribute, function).remove(0).0
}
