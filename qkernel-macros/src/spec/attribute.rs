//! Parses the keys of `#[qkernel(...)]`.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, Path, Token};

use super::keys::{Exception, Group, Keys, Variable};
use super::policies;
use super::policies::Policies;
use super::syntax::{integer_literal, ungrouped, word};
use crate::dtype::{DTYPES, DType};
use crate::errors::{Errors, nearest, remedy};
use crate::limits;

const KEYS: &[&str] = &[
    "input",
    "scale",
    "output",
    "types",
    "except",
    "round",
    "clamp",
    "scaling",
    "output_scale",
    "widen",
    "group",
    "simd",
    "crate",
];
const WIDTHS: [u32; 3] = [128, 256, 512];

pub fn parse(tokens: TokenStream, errors: &mut Errors) -> Keys {
    let mut keys = Keys {
        variables: Vec::new(),
        broken: Vec::new(),
        exceptions: Vec::new(),
        policies: Policies::default(),
        output_scale: None,
        widened: Vec::new(),
        group: None,
        widths: WIDTHS.to_vec(),
        runtime: syn::parse_quote!(::qkernel_runtime),
    };
    let mut seen = Vec::new();
    for (key, rest) in entries(tokens, errors) {
        let name = key.to_string();
        if seen.contains(&name) {
            errors.add(
                &key,
                format!("`{name}` is given twice; merge the two into one list"),
            );
            continue;
        }
        match name.as_str() {
            "input" | "scale" | "output" => {
                declare(&mut keys, variable_of(&name), key, rest, errors)
            }
            "types" => declare_more(&mut keys, &key, rest, errors),
            "group" => keys.group = errors.keep(group(&key, rest)),
            "output_scale" => keys.output_scale = errors.keep(output_scale(&key, rest)),
            "crate" => {
                let path = after_equals(&key, rest).and_then(|value| {
                    let message =
                        "expected the path of the runtime crate, as in `crate = ::qkernel_runtime`";
                    Path::parse_mod_style
                        .parse2(value.clone())
                        .map_err(|_| syn::Error::new_spanned(value, message))
                });
                keys.runtime = errors.keep(path).unwrap_or(keys.runtime);
            }
            "except" | "round" | "clamp" | "scaling" | "widen" | "simd" => {
                let Some(items) = errors.keep(list(&key, rest)) else {
                    continue;
                };
                match name.as_str() {
                    "except" => {
                        keys.exceptions = items
                            .into_iter()
                            .filter_map(|item| exception(item, errors))
                            .collect()
                    }
                    "widen" => keys.widened = widened(&items, errors),
                    "simd" => keys.widths = widths(&items, errors),
                    _ => policies::parse(&mut keys.policies, &name, &items, errors),
                }
            }
            _ => {
                errors.add(
                    &key,
                    format!("unknown key `{name}`; {}", remedy(&name, KEYS)),
                );
                keys.broken
                    .extend(nearest(&name, KEYS[..3].iter().copied()).map(variable_of));
                keys.broken.extend(declared_names(rest));
                continue;
            }
        }
        seen.push(name);
    }
    keys
}

/// `Input` for `input`.
fn variable_of(key: &str) -> String {
    key[..1].to_uppercase() + &key[1..]
}

/// The names in what may be a misspelt `types(..)`.
fn declared_names(rest: TokenStream) -> Vec<String> {
    let Some(TokenTree::Group(group)) = rest.into_iter().next() else {
        return Vec::new();
    };
    entries(group.stream(), &mut Errors::default())
        .iter()
        .map(|(name, _)| name.to_string())
        .collect()
}

/// Splits at commas, so that a mistake in one entry does not hide the others.
fn entries(tokens: TokenStream, errors: &mut Errors) -> Vec<(Ident, TokenStream)> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let pieces =
        tokens.split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','));
    let key_and_rest = |input: ParseStream| Ok((Ident::parse_any(input)?, input.parse()?));
    let entry = |piece: &[TokenTree]| {
        let piece: TokenStream = piece.iter().cloned().collect();
        let malformed =
            |_| syn::Error::new_spanned(&piece, "expected `key = value`, as in `input = [u8, i8]`");
        errors.keep(key_and_rest.parse2(piece.clone()).map_err(malformed))
    };
    pieces
        .filter(|piece| !piece.is_empty())
        .filter_map(entry)
        .collect()
}

fn after_equals(key: &Ident, rest: TokenStream) -> syn::Result<TokenStream> {
    let parser = |input: ParseStream| {
        input
            .parse::<Token![=]>()
            .and_then(|_| input.parse::<TokenStream>())
    };
    let value = parser.parse2(rest).ok().filter(|value| !value.is_empty());
    value.ok_or_else(|| {
        syn::Error::new_spanned(
            key,
            format!("expected a value: `{key} = ..`; a list goes in `[..]`"),
        )
    })
}

/// `= item` or `= [item, ..]`.
fn list(key: &Ident, rest: TokenStream) -> syn::Result<Vec<Expr>> {
    let value = after_equals(key, rest)?;
    let message = format!(
        "expected one value for `{key}`, or a list in `[..]`; keys are separated by commas"
    );
    let expr: Expr =
        syn::parse2(value.clone()).map_err(|_| syn::Error::new_spanned(&value, message))?;
    let items = items(&expr);
    if items.is_empty() && key != "except" {
        return Err(syn::Error::new_spanned(
            value,
            format!("`{key}` needs at least one entry"),
        ));
    }
    Ok(items)
}

fn items(expr: &Expr) -> Vec<Expr> {
    match ungrouped(expr) {
        Expr::Array(array) => array.elems.iter().cloned().collect(),
        _ => vec![expr.clone()],
    }
}

fn dtypes(items: &[Expr], errors: &mut Errors) -> Vec<DType> {
    let mut dtypes = Vec::new();
    for item in items {
        let name = word(item);
        match DType::named(&name) {
            Some(dtype) if dtypes.contains(&dtype) => {
                errors.add(item, format!("`{name}` is listed twice; remove one"))
            }
            Some(dtype) => dtypes.push(dtype),
            None => {
                let known: Vec<&str> = DTYPES.iter().map(|dtype| dtype.name).collect();
                errors.add(
                    item,
                    format!("unknown dtype `{name}`; {}", remedy(&name, &known)),
                );
            }
        }
    }
    dtypes
}

fn declare(
    keys: &mut Keys,
    name: String,
    declaration: Ident,
    rest: TokenStream,
    errors: &mut Errors,
) {
    if keys.resolve(&name).is_ok()
        || DType::named_in_body(&name).is_some()
        || name == "Param"
        || name == "Quantized"
    {
        return errors.add(
            declaration,
            format!("`{name}` already names a type; choose another name"),
        );
    }
    let items = errors.keep(list(&declaration, rest.clone()));
    if items.is_none() {
        // A missing comma hides the keys that follow.
        let words = rest.into_iter().map(|token| token.to_string());
        keys.broken.extend(
            words
                .filter(|word| KEYS[..3].contains(&word.as_str()))
                .map(|key| variable_of(&key)),
        );
    }
    let dtypes = items.map_or_else(Vec::new, |items| dtypes(&items, errors));
    if dtypes.is_empty() {
        keys.broken.push(name);
    } else {
        keys.variables.push(Variable {
            name,
            declaration,
            dtypes,
        });
    }
}

fn declare_more(keys: &mut Keys, key: &Ident, rest: TokenStream, errors: &mut Errors) {
    match rest.into_iter().collect::<Vec<_>>().as_slice() {
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::Parenthesis => {
            for (name, rest) in entries(group.stream(), errors) {
                declare(keys, name.to_string(), name, rest, errors);
            }
        }
        other => {
            errors.add(key, "expected `types(Name = [..], ..)`");
            keys.broken
                .extend(declared_names(other.last().into_token_stream()));
        }
    }
}

fn exception(source: Expr, errors: &mut Errors) -> Option<Exception> {
    let parts = match ungrouped(&source) {
        Expr::Tuple(tuple) if !tuple.elems.is_empty() => tuple.elems.iter().collect(),
        single => vec![single],
    };
    let mut conditions = Vec::new();
    for part in parts {
        if let Expr::Assign(assign) = ungrouped(part)
            && let Expr::Path(left) = ungrouped(&assign.left)
            && let Some(name) = left.path.get_ident()
        {
            let items = items(&assign.right);
            let dtypes = dtypes(&items, errors);
            conditions.push((
                name.clone(),
                (dtypes.len() == items.len()).then_some(dtypes)?,
            ));
        } else {
            errors.add(
                part,
                "expected a combination such as `(Input = i32, Output = f16)`",
            );
            return None;
        }
    }
    Some(Exception { source, conditions })
}

fn group(key: &Ident, rest: TokenStream) -> syn::Result<Group> {
    let value = after_equals(key, rest)?;
    if let Ok(expr) = syn::parse2::<Expr>(value.clone()) {
        if word(&expr) == "all" {
            return Ok(Group::All);
        }
        let size = integer_literal(&expr).and_then(|size| u32::try_from(size).ok());
        if let Some(size @ 1..=limits::BLOCK) = size {
            return Ok(Group::Block(size));
        }
    }
    let message = format!(
        "expected `all`, or a literal from 1 to {}; choose other groups with `Options::group`",
        limits::BLOCK
    );
    Err(syn::Error::new_spanned(value, message))
}

fn output_scale(key: &Ident, rest: TokenStream) -> syn::Result<syn::Pat> {
    let value = after_equals(key, rest)?;
    let message = "expected a name for the body to use, as in `output_scale = scale`";
    let name: Ident =
        syn::parse2(value.clone()).map_err(|_| syn::Error::new_spanned(value, message))?;
    Ok(syn::parse_quote!(#name))
}

fn widened(items: &[Expr], errors: &mut Errors) -> Vec<DType> {
    for item in items {
        if DType::named(&word(item)).is_some_and(|dtype| dtype.lane().bytes >= 4) {
            errors.add(
                item,
                "only a dtype of under 32 bits can be widened; remove this one",
            );
        }
    }
    dtypes(items, errors)
}

fn widths(items: &[Expr], errors: &mut Errors) -> Vec<u32> {
    let mut widths = Vec::new();
    for item in items {
        let bits = integer_literal(item).and_then(|bits| u32::try_from(bits).ok());
        match (word(item).as_str(), bits) {
            ("auto", _) if items.len() == 1 => widths.extend(WIDTHS),
            ("scalar", _) if items.len() == 1 => {}
            (_, Some(bits)) if WIDTHS.contains(&bits) => widths.push(bits),
            _ => errors.add(
                item,
                "expected `auto`, `scalar`, or widths in bits from 128, 256 and 512",
            ),
        }
    }
    widths
}
