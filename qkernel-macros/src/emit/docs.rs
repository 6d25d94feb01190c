//! Documentation and other attributes of the generated functions.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Meta};

use crate::dtype::DType;
use crate::ir::snake_case;
use crate::spec::{Role, Spec, TypeRef};

/// More combinations than this are described by their lists, not one by one.
const LISTED: usize = 64;

/// The attributes of the plain function, the `_with` one and the `_kernel` one.
pub fn attributes(spec: &Spec) -> [TokenStream; 3] {
    let name = spec.name();
    let is_text = |attribute: &&Attribute| matches!(&attribute.meta, Meta::NameValue(pair) if pair.path.is_ident("doc"));
    // An expectation could not be met, since the body that it was written for is gone.
    let is_shared = |attribute: &&Attribute| {
        !is_text(attribute)
            && !["cfg", "inline", "expect"]
                .iter()
                .any(|own| attribute.path().is_ident(own))
    };
    let attributes = spec
        .function
        .attrs
        .iter()
        .filter(|attribute| matches!(attribute.style, syn::AttrStyle::Outer));
    let (text, shared): (Vec<_>, Vec<_>) = (
        attributes.clone().filter(is_text).collect(),
        attributes.filter(is_shared).collect(),
    );
    let errors = "\n# Errors\n\nIf the operands' shapes, params or run-time dtypes do not fit. Nothing is written then.";
    let own = |text: String| {
        // A leading space, as `///` gives, keeps the user's lines and these at one indentation.
        let lines = text.lines().map(|line| format!(" {line}"));
        quote!(#(#[doc = #lines])* #(#shared)*)
    };
    let plain = own(format!("\n{}{errors}", combinations(spec)));
    [
        quote!(#(#text)* #plain),
        own(format!(
            "[`{name}()`] with a choice of threads, instruction set and policies.\n{errors}"
        )),
        own(format!(
            "Lists, explains and verifies the code generated for [`{name}()`]."
        )),
    ]
}

/// The operands and their types in one line.
pub fn operands(spec: &Spec) -> String {
    let spell = |ty: TypeRef| match ty {
        TypeRef::Fixed(dtype) => dtype.name,
        TypeRef::Variable(index) => &spec.keys.variables[index].name,
    };
    let operands = spec.operands.iter().filter_map(|operand| {
        let dtype = spell(operand.dtype?);
        Some(match operand.role {
            Role::Tensor | Role::Reduced => format!("`{}: {dtype}`", operand.name),
            Role::Param | Role::Table => format!("`{}: Param<{dtype}>`", operand.name),
            Role::Quantized { scale } => {
                format!("`{}: Quantized<{dtype}, {}>`", operand.name, spell(scale))
            }
        })
    });
    operands.collect::<Vec<_>>().join(", ")
}

fn combinations(spec: &Spec) -> String {
    let mut text = format!("A kernel over {}.\n\n# Combinations\n\n", operands(spec));
    if spec.combinations.len() > LISTED {
        text += &format!("{}.\n", declared(spec));
    } else if !spec.keys.variables.is_empty() {
        text.extend(
            spec.combinations
                .iter()
                .map(|combination| format!("- `{}`\n", combination.describe(&spec.keys))),
        );
    }
    let policies = &spec.keys.policies;
    let rounds: Vec<String> = policies.rounds.iter().map(snake_case).collect();
    let clamps: Vec<String> = policies.clamps.iter().map(ToString::to_string).collect();
    let scalings: Vec<String> = policies.scalings.iter().map(snake_case).collect();
    let [rounds, clamps, scalings] = [rounds, clamps, scalings].map(|list| list.join(", "));
    text + &format!(
        "\nPolicies, the default first: `round = [{rounds}]`, `clamp = [{clamps}]`, `scaling = [{scalings}]`.\n"
    )
}

/// The declared types in one line.
pub fn declared(spec: &Spec) -> String {
    let names = |dtypes: &[DType]| {
        dtypes
            .iter()
            .map(|dtype| dtype.name)
            .collect::<Vec<_>>()
            .join(" | ")
    };
    let lists = spec
        .keys
        .variables
        .iter()
        .map(|variable| format!("`{} = {}`", variable.name, names(&variable.dtypes)));
    let exceptions = spec.keys.exceptions.iter().map(|exception| {
        let conditions = exception
            .conditions
            .iter()
            .map(|(name, dtypes)| format!("{name} = {}", names(dtypes)));
        format!("except `({})`", conditions.collect::<Vec<_>>().join(", "))
    });
    lists.chain(exceptions).collect::<Vec<_>>().join(", ")
}

/// Names in a spec are resolved by spelling. Mentioning them keeps the user's imports from being called unused.
pub fn mention_types(spec: &Spec) -> TokenStream {
    let mut found = BTreeSet::new();
    let mut pending = vec![spec.function.to_token_stream(), spec.attribute.clone()];
    while let Some(tokens) = pending.pop() {
        let mut colons = 0;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => pending.push(group.stream()),
                // The end of a path needs no import.
                TokenTree::Ident(ident) if colons < 2 => drop(found.insert(ident.to_string())),
                _ => {}
            }
            colons = if matches!(token, TokenTree::Punct(punct) if punct.as_char() == ':') {
                colons + 1
            } else {
                0
            };
        }
    }
    let is_imported = |name: &&String| {
        ["Quantized", "Param"].contains(&name.as_str())
            || DType::named(name).is_some_and(|dtype| !dtype.is_primitive())
    };
    let (runtime, names) = (
        &spec.keys.runtime,
        found
            .iter()
            .filter(is_imported)
            .map(|name| format_ident!("{name}")),
    );
    if runtime.is_ident("crate") {
        // Inside the runtime its own macro is not exempt from lints, as this one is.
        return quote!(mod __mentions { use super::*; use crate::prelude::*; #(use self::#names as _;)* });
    }
    quote!(#runtime::__private::mention! { #(#names)* })
}
