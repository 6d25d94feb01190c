//! Attributes inside a spec. The macro sees them before they are applied, and applies none.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::{Attribute, ItemFn, Meta, Token};

use crate::errors::Errors;

/// Attributes, and the tools with attributes, that leave the meaning of code alone.
const INERT: &str = "allow warn deny forbid expect doc inline cold must_use deprecated \
                     track_caller target_feature rustfmt clippy diagnostic rust_analyzer";

const CFG: &str =
    "`cfg` has no effect inside a kernel; put it on the kernel, or on an outer constant";
const OTHER: &str = "this attribute has no effect inside a kernel; remove it";

/// The predicate and the attributes of a `cfg_attr`.
fn conditional_parts(meta: &Meta) -> Option<(TokenStream, Vec<Meta>)> {
    let list = meta.require_list().ok()?;
    if !list.path.is_ident("cfg_attr") {
        return None;
    }
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
    let mut tokens = list.tokens.clone().into_iter();
    let predicate = tokens
        .by_ref()
        .take_while(|token| !is_comma(token))
        .collect();
    let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
    let attributes = syn::parse::Parser::parse2(parser, tokens.collect()).ok()?;
    Some((predicate, attributes.into_iter().collect()))
}

/// Whether `test` holds of the attribute, or of all those that it may turn into.
fn always(meta: &Meta, test: fn(&Meta) -> bool) -> bool {
    match conditional_parts(meta) {
        Some((_, attributes)) => attributes.iter().all(|inner| always(inner, test)),
        None => test(meta),
    }
}

fn is_inert(meta: &Meta) -> bool {
    let first = meta.path().segments.first();
    first.is_some_and(|first| INERT.split_whitespace().any(|name| first.ident == name))
}

fn is_cfg(meta: &Meta) -> bool {
    meta.path().is_ident("cfg")
}

/// Whether an item with these attributes may be left out of a build.
pub fn is_conditional(attributes: &[Attribute]) -> bool {
    let is_kept = |attribute: &Attribute| always(&attribute.meta, |meta| !is_cfg(meta));
    !attributes.iter().all(is_kept)
}

/// Whether no attribute makes more of an item than it says, as `#[test]` does.
pub fn are_plain(attributes: &[Attribute]) -> bool {
    let is_plain = |meta: &Meta| is_inert(meta) || is_cfg(meta);
    attributes.iter().all(|outer| always(&outer.meta, is_plain))
}

/// Refuses the attributes that would change the function's arguments or body.
pub fn check_function(function: &ItemFn, errors: &mut Errors) {
    let inputs = &function.sig.inputs;
    let statements = &function.block.stmts;
    check(quote!(#inputs), false, errors);
    check(quote!(#(#statements)*), true, errors);
}

/// Refuses a `cfg` on a helper, since its kernels could not follow it.
pub fn check_helper(function: &ItemFn, errors: &mut Errors) {
    for attribute in &function.attrs {
        if is_conditional(std::slice::from_ref(attribute)) {
            let message = "`cfg` has no effect on a helper; put it on the kernels or the module";
            errors.add(attribute, message);
        }
    }
    check_function(function, errors);
}

fn check(tokens: TokenStream, is_body: bool, errors: &mut Errors) {
    let mut marks = String::new();
    for token in tokens {
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == '#' => marks = "#".to_owned(),
            TokenTree::Punct(punct) if punct.as_char() == '!' => marks.push('!'),
            TokenTree::Group(group)
                if group.delimiter() == Delimiter::Bracket && marks.starts_with('#') =>
            {
                match syn::parse2::<Meta>(group.stream()) {
                    Ok(meta) if is_cfg(&meta) && is_body && marks == "#" => errors.add(group, CFG),
                    Ok(meta) => check_attribute(&meta, &[], group.span(), errors),
                    Err(_) => errors.add(group, OTHER),
                }
                marks.clear();
            }
            TokenTree::Group(group) => {
                check(group.stream(), is_body, errors);
                marks.clear();
            }
            _ => marks.clear(),
        }
    }
}

/// Only `rustc` can evaluate a predicate, so it is given an error that exists in just those builds
/// where the attribute would have an effect.
fn check_attribute(meta: &Meta, predicates: &[TokenStream], span: Span, errors: &mut Errors) {
    if let Some((predicate, attributes)) = conditional_parts(meta) {
        let predicates = [predicates, &[predicate]].concat();
        for inner in &attributes {
            check_attribute(inner, &predicates, span, errors);
        }
        return;
    }
    let (also, message) = match meta {
        _ if is_inert(meta) => return,
        Meta::List(list) if is_cfg(meta) => {
            let predicate = &list.tokens;
            (quote!(not(all(#predicate))), CFG)
        }
        _ => (TokenStream::new(), OTHER),
    };
    let error = quote_spanned!(span=> ::core::compile_error! { #message });
    errors.add_check(quote!(#[cfg(all(#(#predicates,)* #also))] #error));
}
