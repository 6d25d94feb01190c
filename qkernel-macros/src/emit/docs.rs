//! Documentation and other attributes of the generated functions.

use std::collections::BTreeSet;
use std::fmt::Display;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{AttrStyle, Item, Meta};

use super::text::{commas, put};
use crate::dtype::DType;
use crate::ir::snake_case;
use crate::spec::{Role, Spec, TypeRef};

/// More combinations than this are described by their lists, not one by one.
const LISTED: usize = 64;

/// The attributes that stay with the user's function, or say nothing of the generated ones. An
/// expectation could not be met, since the body that it was written for is gone.
const NOT_SHARED: [&str; 3] = ["cfg", "inline", "expect"];

const ERRORS: &str = "\n# Errors\n\n\
    If the operands' shapes, params or run-time dtypes do not fit. Nothing is written then.";

/// The attributes of the plain function, the `_with` one and the `_kernel` one.
pub fn attributes(spec: &Spec) -> [TokenStream; 3] {
    let mut text = Vec::new();
    let mut shared = Vec::new();
    for attribute in &spec.function.attrs {
        let is = |name: &str| attribute.path().is_ident(name);
        match (&attribute.style, &attribute.meta) {
            (AttrStyle::Inner(_), _) => {}
            (_, Meta::NameValue(_)) if is("doc") => text.push(attribute),
            _ if NOT_SHARED.into_iter().any(is) => {}
            _ => shared.push(attribute),
        }
    }
    let own = |text: String| {
        // A leading space, as `///` gives, keeps the user's lines and these at one indentation.
        let lines = text.lines().map(|line| format!(" {line}"));
        quote!(#(#[doc = #lines])* #(#shared)*)
    };
    let name = spec.name();
    let plain = own(format!("\n{}{ERRORS}", combinations(spec)));
    let with = own(format!(
        "[`{name}()`] with a choice of threads, instruction set and policies.\n{ERRORS}"
    ));
    let kernel = own(format!(
        "Lists, explains and verifies the code generated for [`{name}()`]."
    ));
    [quote!(#(#text)* #plain), with, kernel]
}

/// The operands and their types in one line.
pub fn operands(spec: &Spec) -> String {
    let spell = |ty: TypeRef| match ty {
        TypeRef::Fixed(dtype) => dtype.name,
        TypeRef::Variable(index) => &spec.keys.variables[index].name,
    };
    commas(spec.operands.iter().filter_map(|operand| {
        let dtype = spell(operand.dtype?);
        let element = match operand.width {
            Some(width) => format!("[{dtype}; {width}]"),
            None => dtype.to_owned(),
        };
        let ty = match operand.role {
            Role::Tensor => element,
            Role::Reduced => format!("Reduced<{element}>"),
            Role::Param | Role::Table => format!("Param<{element}>"),
            Role::Quantized { scale } => format!("Quantized<{element}, {}>", spell(scale)),
        };
        Some(format!("`{}: {ty}`", operand.name))
    }))
}

fn combinations(spec: &Spec) -> String {
    let mut text = format!("A kernel over {}.\n\n# Combinations\n\n", operands(spec));
    if spec.combinations.len() > LISTED {
        text += &format!("{}.\n", declared(spec));
    } else if !spec.keys.variables.is_empty() {
        for combination in &spec.combinations {
            put!(text, "- `{}`\n", combination.describe(&spec.keys));
        }
    }
    let policies = &spec.keys.policies;
    let rounds = commas(policies.rounds.iter().map(snake_case));
    let clamps = commas(policies.clamp_names());
    let scalings = commas(policies.scalings.iter().map(snake_case));
    put!(
        text,
        "\nPolicies, the default first: \
         `round = [{rounds}]`, `clamp = [{clamps}]`, `scaling = [{scalings}]`.\n"
    );
    text
}

/// The declared types in one line.
pub fn declared(spec: &Spec) -> String {
    let choice = |name: &dyn Display, dtypes: &[DType]| {
        let dtypes: Vec<&str> = dtypes.iter().map(|dtype| dtype.name).collect();
        format!("{name} = {}", dtypes.join(" | "))
    };
    let mut parts = Vec::new();
    for variable in &spec.keys.variables {
        parts.push(format!("`{}`", choice(&variable.name, &variable.dtypes)));
    }
    for exception in &spec.keys.exceptions {
        let conditions = exception.conditions.iter();
        let conditions = commas(conditions.map(|(name, dtypes)| choice(name, dtypes)));
        parts.push(format!("except `({conditions})`"));
    }
    commas(parts)
}

/// Names in a spec are resolved by spelling. Mentioning them keeps the user's imports from being
/// called unused.
pub fn mention_types(spec: &Spec) -> TokenStream {
    let mut found = BTreeSet::new();
    find_imported(spec.function.to_token_stream(), &mut found);
    find_imported(spec.attribute.clone(), &mut found);
    for item in spec.module {
        if let Item::Fn(function) = item {
            find_imported(function.to_token_stream(), &mut found);
        }
    }
    let names = found.iter().map(|name| format_ident!("{name}"));
    let runtime = &spec.keys.runtime;
    if runtime.is_ident("crate") {
        // Inside the runtime its own macro is not exempt from lints, as this one is.
        return quote! {
            mod __mentions { use super::*; use crate::prelude::*; #(use self::#names as _;)* }
        };
    }
    quote!(#runtime::__private::mention! { #(#names)* })
}

/// Adds the runtime's items that `tokens` name without a path.
fn find_imported(tokens: TokenStream, found: &mut BTreeSet<String>) {
    let mut colons = 0;
    for token in tokens {
        match &token {
            TokenTree::Group(group) => find_imported(group.stream(), found),
            TokenTree::Ident(ident) if colons < 2 => {
                let name = ident.to_string();
                let is_dtype = DType::named(&name).is_some_and(|dtype| !dtype.is_primitive());
                if is_dtype || ["Quantized", "Param", "Reduced", "qkernel"].contains(&name.as_str())
                {
                    found.insert(name);
                }
            }
            _ => {}
        }
        let is_colon = matches!(token, TokenTree::Punct(punct) if punct.as_char() == ':');
        colons = if is_colon { colons + 1 } else { 0 };
    }
}
