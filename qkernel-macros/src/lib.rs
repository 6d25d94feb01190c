//! The compiler behind `#[qkernel]`. Depend on `qkernel-runtime`, which re-exports and documents the macro.
//!
//! It reads in order: `spec` parses and checks the declaration, `lower` turns the body into the `ir`, `passes`
//! optimise that, `vector` picks lanes and instructions, and `emit` writes Rust. `compile` drives them.

mod compile;
mod dtype;
mod emit;
mod errors;
mod ir;
mod limits;
mod lower;
mod passes;
mod spec;
mod vector;

use proc_macro2::TokenStream;

use crate::errors::Errors;
use crate::spec::Spec;

/// Compiles a scalar function into vectorised kernels.
#[proc_macro_attribute]
pub fn qkernel(attribute: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(attribute.into(), item.into()).into()
}

fn expand(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Some(function) = errors.keep(parse_function(&attribute, item)) else { return errors.into_tokens() };
    let spec = Spec::parse(attribute, &function, &mut errors);
    match compile::kernel(&spec, &mut errors) {
        Some(kernel) if errors.is_empty() => emit::kernel(&spec, &kernel),
        _ => [errors.into_tokens(), emit::stub(&spec)].into_iter().collect(),
    }
}

fn parse_function(attribute: &TokenStream, item: TokenStream) -> syn::Result<syn::ItemFn> {
    limits::check_nesting(attribute.clone())?;
    limits::check_nesting(item.clone())?;
    match syn::parse2(item)? {
        syn::Item::Fn(function) => Ok(function),
        other => Err(syn::Error::new_spanned(other, "`#[qkernel]` goes on a free function with a body")),
    }
}
