//! The compiler behind `#[qkernel]`. Depend on `qkernel-runtime`, which re-exports and documents the macro.
//!
//! It reads in order: `spec` parses and checks the declaration, `lower` turns the body into the `ir`, `passes`
//! optimise that, `machine` picks lanes and instructions, and `emit` writes Rust. `compile` drives them.

mod compile;
mod dtype;
mod emit;
mod errors;
mod estimate;
mod ir;
mod limits;
mod lower;
mod machine;
mod passes;
mod spec;
#[cfg(test)]
mod tests;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use crate::errors::Errors;
use crate::spec::Spec;

/// The macro compiles the function once for each declared combination and instruction set.
#[proc_macro_attribute]
pub fn qkernel(
    attribute: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    expand(attribute.into(), item.into()).into()
}

fn expand(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let parsed =
        limits::check_nesting(attribute.clone()).and_then(|()| parse_function(item.clone()));
    let Some(function) = errors.keep(parsed) else {
        return errors
            .into_tokens()
            .into_iter()
            .chain(bare_stub(attribute, item))
            .collect();
    };
    let spec = Spec::parse(attribute, &function, &mut errors);
    match compile::kernel(&spec, &mut errors) {
        Some(kernel) if errors.is_empty() => emit::kernel(&spec, &kernel),
        _ => [errors.into_tokens(), emit::stub(&spec)]
            .into_iter()
            .collect(),
    }
}

fn parse_function(item: TokenStream) -> syn::Result<syn::ItemFn> {
    limits::check_nesting(item.clone())?;
    match syn::parse2(item)? {
        syn::Item::Fn(function) => Ok(function),
        other => Err(syn::Error::new_spanned(
            other,
            "`#[qkernel]` goes on a free function with a body",
        )),
    }
}

/// The stub of a function whose body cannot be parsed, if its signature can.
fn bare_stub(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = item.into_iter().collect();
    tokens.pop();
    tokens.push(Group::new(Delimiter::Brace, TokenStream::new()).into());
    let parsed = limits::check_nesting(attribute.clone())
        .and_then(|()| parse_function(tokens.into_iter().collect()));
    parsed
        .map(|function| emit::stub(&Spec::parse(attribute, &function, &mut Errors::default())))
        .unwrap_or_default()
}
