//! The three functions that users call.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::Attribute;

use super::docs;
use crate::spec::{Role, Spec, TypeRef};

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
    plain: Ident,
    with: Ident,
    kernel: Ident,
    /// The name and type parameter of each argument, then of the output.
    arguments: Vec<(Ident, Ident)>,
}

impl<'a> Names<'a> {
    pub fn new(spec: &Spec<'a>) -> Self {
        let (function, name) = (spec.function, spec.name());
        // Lints pass over the macro's own names, so a caller of one function is not told that the others are unused.
        let span = Span::call_site().located_at(function.sig.ident.span());
        let mut plain = function.sig.ident.clone();
        plain.set_span(span);
        let as_own = |mut token: TokenTree| {
            token.set_span(Span::call_site().located_at(token.span()));
            token
        };
        let inputs = spec.inputs().iter().enumerate().map(|(index, operand)| {
            let letter = LETTERS
                .get(index..=index)
                .map_or_else(|| format!("T{index}"), str::to_owned);
            (
                argument_name(spec, &operand.name, index),
                format_ident!("{letter}"),
            )
        });
        Self {
            definition: format_ident!("__qkernel_{name}"),
            declares: format_ident!("__qkernel_declares_{name}"),
            needs: format_ident!("__qkernel_needs_{name}"),
            cfgs: function
                .attrs
                .iter()
                .filter(|attribute| attribute.path().is_ident("cfg"))
                .collect(),
            vis: function
                .vis
                .to_token_stream()
                .into_iter()
                .map(as_own)
                .collect(),
            plain,
            with: format_ident!("{name}_with", span = span),
            kernel: format_ident!("{name}_kernel", span = span),
            arguments: inputs
                .chain([(format_ident!("output"), format_ident!("O"))])
                .collect(),
        }
    }
}

/// The user's name for an argument, unless the generated functions need it.
fn argument_name(spec: &Spec, name: &str, index: usize) -> Ident {
    let taken = ["options", "output", &format!("{}_with", spec.name())].contains(&name);
    let parsed = syn::parse_str(name).ok().filter(|_| !taken);
    parsed.unwrap_or_else(|| format_ident!("{name}_{index}"))
}

pub fn functions(spec: &Spec, names: &Names) -> TokenStream {
    let Names {
        definition,
        plain,
        with,
        kernel,
        cfgs,
        vis,
        ..
    } = names;
    let runtime = &spec.keys.runtime;
    let (arguments, types): (Vec<_>, Vec<_>) = names.arguments.iter().cloned().unzip();
    let (inputs, input_types) = (&arguments[..arguments.len() - 1], &types[..types.len() - 1]);
    let bounds = bounds(spec, names);
    let known = spec.operands.iter().zip(&types).map(|(operand, ty)| match operand.role {
        Role::Param => quote!(#runtime::__private::Known::of::<#ty::Element, #runtime::operand::Unquantized>()),
        _ => quote!(#runtime::__private::Known::of::<#ty::Element, #ty::Scale>()),
    });
    let [plain_docs, with_docs, kernel_docs] = docs::attributes(spec);
    let result = quote!(::core::result::Result<(), #runtime::Error>);
    quote! {
        #(#cfgs)*
        #plain_docs
        #[inline]
        #vis fn #plain<#(#types),*>(#(#arguments: #types),*) -> #result where #bounds {
            #with(const { &#runtime::Options::new() }, #(#arguments),*)
        }

        #(#cfgs)*
        #with_docs
        #[inline]
        #vis fn #with<#(#types),*>(
            options: &#runtime::Options<'_>,
            #(#inputs: #input_types,)*
            mut output: O,
        ) -> #result where #bounds {
            #runtime::__private::call(
                const { &#runtime::__private::Selection::new::<#definition>(&[#(#known),*]) },
                options,
                [#(#input_types::__argument(&#inputs),)* O::__argument(&mut output)?],
            )
        }

        #(#cfgs)*
        #kernel_docs
        #[inline]
        #[must_use]
        #vis fn #kernel() -> #runtime::Kernel {
            #runtime::__private::describe::<#definition>()
        }
    }
}

/// The `where` clause that turns a wrong kind or dtype into a compile error.
fn bounds(spec: &Spec, names: &Names) -> TokenStream {
    let (
        runtime,
        Names {
            declares, needs, ..
        },
    ) = (&spec.keys.runtime, names);
    let mut bounds = Vec::new();
    let mut positions: Vec<(TokenStream, TypeRef, Role)> = Vec::new();
    for (index, (operand, (_, ty))) in spec.operands.iter().zip(&names.arguments).enumerate() {
        bounds.push(match operand.role {
            Role::Param => quote!(#ty: #runtime::operand::Parameter),
            _ if index == spec.inputs().len() => quote!(#ty: #runtime::operand::Output),
            _ => quote!(#ty: #runtime::operand::Input<O::Element>),
        });
        if operand.role == Role::Tensor {
            bounds.push(quote!(#ty::Scale: #runtime::__private::IsPlain));
        }
        let projections = [quote!(#ty::Element), quote!(#ty::Scale)];
        positions.extend(
            projections
                .into_iter()
                .zip(operand.types())
                .map(|(path, ty)| (path, ty, operand.role)),
        );
    }
    // A variable is read off a tensor if it can be, so that a literal param takes its type from there.
    positions.sort_by_key(|(.., role)| *role == Role::Param);
    let mut anchors: Vec<Option<TokenStream>> = vec![None; spec.keys.variables.len()];
    for (path, ty, _) in positions {
        bounds.push(match (ty, &spec.keys.candidates(ty)[..]) {
            (TypeRef::Variable(index), [_, _, ..]) => match &anchors[index] {
                Some(anchor) => quote!(#path: #needs<#anchor>),
                None => {
                    anchors[index] = Some(path.clone());
                    quote!(#path: #declares<#index>)
                }
            },
            (_, only) => {
                let dtype = format_ident!("{}", only[0].name);
                quote!(#path: #needs<#runtime::__private::types::#dtype>)
            }
        });
    }
    if spec.has_exceptions() {
        // Going through `Checked` keeps a dtype that no list has from being reported again, as a combination.
        let checked = |(index, anchor): (usize, &Option<TokenStream>)| {
            anchor
                .as_ref()
                .map(|anchor| quote!(<#anchor as #declares<#index>>::Checked))
        };
        let (chosen, whole): (Vec<_>, _) = (
            anchors.iter().enumerate().filter_map(checked).collect(),
            anchors.len(),
        );
        let or_dyn = |inner, anchor| quote!(<#anchor as #runtime::ElementType>::__OrDyn<#inner>);
        let combination = chosen.iter().fold(quote!((#(#chosen,)*)), or_dyn);
        bounds.push(quote!(#combination: #declares<#whole>));
    }
    quote!(#(#bounds),*)
}

/// Stands in for a kernel that has errors and accepts any call, so that they are the only errors.
pub fn stub(spec: &Spec) -> TokenStream {
    let Names {
        plain,
        with,
        kernel,
        cfgs,
        vis,
        arguments,
        ..
    } = Names::new(spec);
    let runtime = &spec.keys.runtime;
    let types: Vec<Ident> = arguments.into_iter().map(|(_, ty)| ty).collect();
    let result = quote!(::core::result::Result<(), #runtime::Error>);
    let mentions = docs::mention_types(spec);
    quote! {
        #(#cfgs)*
        #vis fn #plain<#(#types),*>(#(_: #types),*) -> #result { loop {} }
        #(#cfgs)*
        #vis fn #with<#(#types),*>(_: &#runtime::Options<'_>, #(_: #types),*) -> #result { loop {} }
        #(#cfgs)*
        #vis fn #kernel() -> #runtime::Kernel { loop {} }
        const _: () = { #mentions };
    }
}
