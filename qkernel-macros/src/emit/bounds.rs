//! The traits and bounds that turn an operand of a wrong kind or dtype into a compile error.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::docs;
use super::names::Names;
use super::text::put;
use crate::dtype::DType;
use crate::spec::{Role, Spec, TypeRef};

/// The hidden items that the kernel's functions name.
pub fn declarations(spec: &Spec, names: &Names) -> TokenStream {
    let Names {
        definition,
        declares,
        needs,
        cfgs,
        vis,
        ..
    } = names;
    let runtime = &spec.keys.runtime;
    let name = spec.name();
    let undeclared = format!("`{name}` is not declared for `{{Self}}`");
    let mismatch = format!("this operand has `{{Self}}`, where `{name}` needs `{{T}}`");
    let mut note = format!("it is declared for {}", docs::operands(spec));
    if !spec.keys.variables.is_empty() {
        put!(note, ", with {}", docs::declared(spec));
    }
    let details = quote!(label = "undeclared combination", note = #note);
    quote! {
        #(#cfgs)*
        #[doc(hidden)]
        #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::marker::Copy)]
        #vis enum #definition {}

        #(#cfgs)*
        #[doc(hidden)]
        #[diagnostic::on_unimplemented(message = #undeclared, #details)]
        #vis trait #declares<const VARIABLE: usize> {
            type Checked: #runtime::ElementType;
        }

        #(#cfgs)*
        #[doc(hidden)]
        #[diagnostic::on_unimplemented(message = #mismatch, #details)]
        #vis trait #needs<T> {}

        #(#cfgs)*
        #[diagnostic::do_not_recommend]
        impl<T, U: #runtime::__private::Matches<T>> #needs<T> for U {}
    }
}

/// Implements the hidden trait for each variable's dtypes and, after the variables, for each whole
/// combination.
pub fn declared_types(spec: &Spec, names: &Names) -> String {
    const DYN: &str = "__qk::types::Dyn";
    let variables = &spec.keys.variables;
    let declares = &names.declares;
    let path = |dtype: &DType| format!("__qk::types::{}", dtype.name);

    let mut text = String::new();
    let mut implement = |index: usize, ty: &str, checked: &str| {
        put!(
            text,
            "#[diagnostic::do_not_recommend]
            impl {declares}<{index}> for {ty} {{ type Checked = {checked}; }}"
        );
    };
    for index in 0..=variables.len() {
        implement(index, DYN, DYN);
    }
    for (index, variable) in variables.iter().enumerate() {
        for ty in variable.dtypes.iter().map(path) {
            implement(index, &ty, &ty);
        }
    }
    if spec.has_exceptions() {
        for combination in &spec.combinations {
            let dtypes = spec.chosen_variables().map(|index| &combination.0[index]);
            let types: String = dtypes.map(|dtype| path(dtype) + ",").collect();
            implement(variables.len(), &format!("({types})"), DYN);
        }
    }
    text
}

/// The `where` clause of a function.
pub fn bounds(spec: &Spec, names: &Names) -> TokenStream {
    let mut bounds = kinds(spec, names);
    let runtime = &spec.keys.runtime;
    let declares = &names.declares;
    let needs = &names.needs;

    // The type that each variable is read off. Its other uses must match that.
    let mut anchors: Vec<Option<TokenStream>> = vec![None; spec.keys.variables.len()];
    for (actual, declared) in dtypes(spec, names) {
        bounds.push(match (declared, &spec.keys.candidates(declared)[..]) {
            (TypeRef::Variable(index), [_, _, ..]) => match &anchors[index] {
                Some(anchor) => quote!(#actual: #needs<#anchor>),
                None => {
                    anchors[index] = Some(actual.clone());
                    quote!(#actual: #declares<#index>)
                }
            },
            (_, only) => {
                let dtype = format_ident!("{}", only[0].name);
                quote!(#actual: #needs<#runtime::__private::types::#dtype>)
            }
        });
    }
    if spec.has_exceptions() {
        bounds.push(whole_combination(spec, names, &anchors));
    }
    quote!(#(#bounds),*)
}

/// The bounds on what each operand is.
fn kinds(spec: &Spec, names: &Names) -> Vec<TokenStream> {
    let runtime = &spec.keys.runtime;
    let first_result = &names.result_types()[0];
    let mut bounds = Vec::new();
    for (index, (operand, ty)) in spec.operands.iter().zip(&names.types).enumerate() {
        bounds.push(match operand.role {
            Role::Param | Role::Table => quote!(#ty: #runtime::operand::Parameter),
            _ if index >= spec.inputs().len() => quote!(#ty: #runtime::operand::Output),
            _ => quote!(#ty: #runtime::operand::Input<#first_result::Element>),
        });
        if matches!(operand.role, Role::Tensor | Role::Reduced) {
            bounds.push(quote!(#ty::Scale: #runtime::__private::IsPlain));
        }
    }
    bounds
}

/// The type of each element and scale of a call, with what the spec declares there. Params come
/// last, so that a literal takes its type from a tensor.
fn dtypes(spec: &Spec, names: &Names) -> Vec<(TokenStream, TypeRef)> {
    let mut operands: Vec<_> = spec.operands.iter().zip(&names.types).collect();
    operands.sort_by_key(|(operand, _)| matches!(operand.role, Role::Param | Role::Table));
    let mut dtypes = Vec::new();
    for (operand, ty) in operands {
        let actual = [quote!(#ty::Element), quote!(#ty::Scale)];
        dtypes.extend(actual.into_iter().zip(operand.types()));
    }
    dtypes
}

/// The bound that refuses what `except` leaves out.
fn whole_combination(spec: &Spec, names: &Names, anchors: &[Option<TokenStream>]) -> TokenStream {
    let runtime = &spec.keys.runtime;
    let declares = &names.declares;
    // Going through `Checked` keeps a dtype that no list has from being reported a second time.
    let mut chosen = Vec::new();
    for (index, anchor) in anchors.iter().enumerate() {
        if let Some(anchor) = anchor {
            chosen.push(quote!(<#anchor as #declares<#index>>::Checked));
        }
    }
    let or_dyn = |inner, anchor| quote!(<#anchor as #runtime::ElementType>::__OrDyn<#inner>);
    let combination = chosen.iter().fold(quote!((#(#chosen,)*)), or_dyn);
    let after_variables = anchors.len();
    quote!(#combination: #declares<#after_variables>)
}
