//! The names of what is generated beside the user's own items.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::Attribute;

use crate::spec::Spec;

/// Type parameters for the arguments, in order. `O` is the output's.
const LETTERS: &str = "ABCDEFGHIJKLMNPQ";

pub struct Names<'a> {
    /// The hidden type that holds the descriptor.
    pub definition: Ident,
    /// The hidden trait of the declared types.
    pub declares: Ident,
    /// The hidden trait of a type that must be a given one.
    pub needs: Ident,
    pub cfgs: Vec<&'a Attribute>,
    pub vis: TokenStream,
    pub plain: Ident,
    pub with: Ident,
    pub kernel: Ident,
    pub inputs: Vec<Ident>,
    /// The type parameter of each input, and then of each result.
    pub types: Vec<Ident>,
}

impl<'a> Names<'a> {
    pub fn new(spec: &Spec<'a>) -> Self {
        let function = spec.function;
        let name = spec.name();
        // Lints pass over the macro's own names, so a caller of one function is not told that the
        // others are unused.
        let span = Span::call_site().located_at(function.sig.ident.span());
        let mut plain = function.sig.ident.clone();
        plain.set_span(span);
        let as_own = |mut token: TokenTree| {
            token.set_span(Span::call_site().located_at(token.span()));
            token
        };
        let vis = function.vis.to_token_stream().into_iter().map(as_own);
        let is_cfg = |attribute: &&Attribute| attribute.path().is_ident("cfg");
        let inputs = 0..spec.inputs().len();
        Self {
            definition: format_ident!("__qkernel_{name}"),
            declares: format_ident!("__qkernel_declares_{name}"),
            needs: format_ident!("__qkernel_needs_{name}"),
            cfgs: function.attrs.iter().filter(is_cfg).collect(),
            vis: vis.collect(),
            plain,
            with: format_ident!("{name}_with", span = span),
            kernel: format_ident!("{name}_kernel", span = span),
            inputs: inputs
                .clone()
                .map(|index| input_name(spec, index))
                .collect(),
            types: inputs.map(input_type).chain(result_types(spec)).collect(),
        }
    }

    pub fn input_types(&self) -> &[Ident] {
        &self.types[..self.inputs.len()]
    }

    pub fn result_types(&self) -> &[Ident] {
        &self.types[self.inputs.len()..]
    }
}

/// The user's name for an argument, unless the generated functions need it.
fn input_name(spec: &Spec, index: usize) -> Ident {
    let name = spec.inputs()[index].name.as_str();
    let is_taken = ["options", "output"].contains(&name);
    let parsed = syn::parse_str(name).ok().filter(|_| !is_taken);
    parsed.unwrap_or_else(|| format_ident!("{name}_{index}"))
}

fn input_type(index: usize) -> Ident {
    match LETTERS.get(index..=index) {
        Some(letter) => format_ident!("{letter}"),
        None => format_ident!("T{index}"),
    }
}

fn result_types(spec: &Spec) -> Vec<Ident> {
    if !spec.returns_tuple() {
        return vec![format_ident!("O")];
    }
    let results = 0..spec.results().len();
    results.map(|index| format_ident!("O{index}")).collect()
}
