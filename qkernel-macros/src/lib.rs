//! The compiler behind `#[qkernel]`. Depend on `qkernel-runtime`, which re-exports and documents
//! the macro.
//!
//! It reads in order: `spec` parses and checks the declaration, `lower` turns the body into the
//! `ir`, `passes` optimise that, `machine` picks lanes and instructions, and `emit` writes Rust.
//! `compile` drives them.

mod compile;
mod dispatch;
mod dtype;
mod emit;
mod errors;
mod estimate;
mod hash;
mod interner;
mod ir;
mod limits;
mod lower;
mod machine;
mod manual;
mod module;
mod passes;
mod phases;
mod spec;
#[cfg(test)]
mod tests;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use syn::{Item, ItemFn};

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

/// Defines the macro `dtype_table!`, so that the runtime has its dtypes from the compiler's table.
#[doc(hidden)]
#[proc_macro]
pub fn define_dtype_table(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    dtype::TABLE.parse().expect("the table is Rust")
}

/// What the runtime's `dispatch!` and `dispatch_with!` expand to.
#[doc(hidden)]
#[proc_macro]
pub fn expand_dispatch(call: proc_macro::TokenStream) -> proc_macro::TokenStream {
    dispatch::expand(call.into()).into()
}

/// The text of a page of the runtime's manual, for rustdoc.
#[doc(hidden)]
#[proc_macro]
pub fn manual_page(name: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let text = manual::page(&name.to_string());
    quote!(#text).into()
}

fn expand(keys: TokenStream, item: TokenStream) -> TokenStream {
    match parse(&keys, item.clone()) {
        Ok(Item::Fn(function)) => expand_kernel(keys, &function, &[]),
        Ok(Item::Mod(module)) => module::expand(keys, &module, expand_kernel),
        Ok(other) => {
            let message = "`#[qkernel]` goes on a free function with a body, or on a module";
            syn::Error::new_spanned(other, message).into_compile_error()
        }
        Err(error) => TokenStream::from_iter([error.into_compile_error(), bare_stub(keys, item)]),
    }
}

fn parse(keys: &TokenStream, item: TokenStream) -> syn::Result<Item> {
    limits::check_nesting(keys.clone())?;
    limits::check_nesting(item.clone())?;
    syn::parse2(item)
}

/// `module` has the items of the `#[qkernel] mod` around the function, if there is one.
fn expand_kernel(keys: TokenStream, function: &ItemFn, module: &[Item]) -> TokenStream {
    let mut errors = Errors::default();
    let mut spec = Spec::parse(keys, function, &mut errors);
    spec.module = module;
    let code = match compile::kernel(&spec, &mut errors) {
        Some(kernel) if errors.is_empty() => emit::kernel(&spec, &kernel),
        _ => emit::stub(&spec),
    };
    let errors = errors.into_tokens();
    if errors.is_empty() {
        return code;
    }
    // In a module, a kernel is seen even where its `cfg` leaves it out.
    let cfgs = function.attrs.iter().filter(|a| a.path().is_ident("cfg"));
    quote!(#(#cfgs)* const _: () = { #errors }; #code)
}

/// The stub of a function whose body cannot be parsed, if its signature can.
fn bare_stub(keys: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = item.into_iter().collect();
    tokens.pop();
    tokens.push(Group::new(Delimiter::Brace, TokenStream::new()).into());
    match parse(&keys, tokens.into_iter().collect()) {
        Ok(Item::Fn(function)) => emit::stub(&Spec::parse(keys, &function, &mut Errors::default())),
        _ => TokenStream::new(),
    }
}
