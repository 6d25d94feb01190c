//! `#[qkernel] mod`: kernels that share helpers and constants.

use std::collections::HashSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{AttrStyle, Attribute, Item, ItemFn, ItemMod, Meta};

use crate::errors::Errors;
use crate::spec::{check_helper, is_helper};

/// Expands one kernel, given its keys and the items of its module.
pub type ExpandKernel = fn(TokenStream, &ItemFn, &[Item]) -> TokenStream;

/// The module with its kernels expanded and its helpers removed.
pub fn expand(keys: TokenStream, module: &ItemMod, expand_kernel: ExpandKernel) -> TokenStream {
    let mut errors = Errors::default();
    if !keys.is_empty() {
        let message = "a module takes no keys; put them on each of its kernels";
        errors.add(keys, message);
    }
    let Some((_, items)) = &module.content else {
        let message = "the macro cannot read a module in another file; write `mod name { .. }`";
        errors.add(module, message);
        return errors.into_tokens();
    };

    let mut output = TokenStream::new();
    let mut helpers = HashSet::new();
    let mut mentioned = HashSet::new();
    for item in items {
        match item {
            Item::Fn(function) if is_helper(function) => {
                let name = &function.sig.ident;
                if !helpers.insert(name.unraw()) && errors.is_empty() {
                    errors.add(name, format!("`{name}` is defined twice; rename one"));
                }
                check_helper(function, &mut errors);
                collect_words(item.to_token_stream(), &mut mentioned);
            }
            Item::Fn(function) if function.attrs.iter().any(is_kernel_attribute) => {
                let (keys, kernel) = split_keys(function, &mut errors);
                output.extend(expand_kernel(keys, &kernel, items));
                collect_words(item.to_token_stream(), &mut mentioned);
            }
            _ => item.to_tokens(&mut output),
        }
    }
    output.extend(use_constants(items, &mentioned));

    let ItemMod { vis, ident, .. } = module;
    let is_outer = |attribute: &&Attribute| matches!(attribute.style, AttrStyle::Outer);
    let (outer, inner): (Vec<_>, Vec<_>) = module.attrs.iter().partition(is_outer);
    let keyword = module.mod_token;
    let errors = errors.into_tokens();
    quote! {
        #(#outer)*
        #vis #keyword #ident { #(#inner)* #errors #output }
    }
}

fn is_kernel_attribute(attribute: &Attribute) -> bool {
    let last = attribute.path().segments.last();
    last.is_some_and(|last| last.ident == "qkernel")
}

/// The keys of a function's `#[qkernel]`, and the function without it.
fn split_keys(function: &ItemFn, errors: &mut Errors) -> (TokenStream, ItemFn) {
    let mut kernel = function.clone();
    let own = kernel
        .attrs
        .extract_if(.., |other| is_kernel_attribute(other));
    let mut keys = TokenStream::new();
    for (index, attribute) in own.enumerate() {
        match &attribute.meta {
            _ if index > 0 => errors.add(attribute, "a kernel has one `#[qkernel]`; merge the two"),
            Meta::Path(_) => {}
            Meta::List(list) => keys = list.tokens.clone(),
            Meta::NameValue(_) => errors.add(attribute, "expected `#[qkernel(key = value, ..)]`"),
        }
    }
    (keys, kernel)
}

fn collect_words(tokens: TokenStream, words: &mut HashSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => collect_words(group.stream(), words),
            TokenTree::Ident(ident) => drop(words.insert(ident.unraw().to_string())),
            _ => {}
        }
    }
}

/// Names the constants that the kernels mention, so that none is reported as unused.
fn use_constants(items: &[Item], mentioned: &HashSet<String>) -> TokenStream {
    let mut output = TokenStream::new();
    for item in items {
        if let Item::Const(constant) = item
            && constant.ident != "_"
            && mentioned.contains(&constant.ident.unraw().to_string())
        {
            let name = &constant.ident;
            let cfgs = constant.attrs.iter().filter(|a| a.path().is_ident("cfg"));
            output.extend(quote!(#(#cfgs)* const _: () = { let _ = &#name; };));
        }
    }
    output
}
