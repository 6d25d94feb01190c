//! The three functions that users call.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::names::Names;
use super::{bounds, docs};
use crate::spec::{Role, Spec};

pub fn functions(spec: &Spec, names: &Names) -> TokenStream {
    let Names {
        definition,
        plain,
        with,
        kernel,
        cfgs,
        vis,
        types,
        ..
    } = names;
    let runtime = &spec.keys.runtime;
    let private = quote!(#runtime::__private);
    let (parameters, arguments) = parameters_and_arguments(spec, names);
    let known = known_types(spec, names);
    let bounds = bounds::bounds(spec, names);
    let [plain_docs, with_docs, kernel_docs] = docs::attributes(spec);
    let result = quote!(::core::result::Result<(), #runtime::Error>);
    quote! {
        #(#cfgs)*
        #plain_docs
        #[inline]
        #vis fn #plain<#(#types),*>(#parameters) -> #result where #bounds {
            #private::call(
                const { &#private::Selection::with_default_policies::<#definition>(#known) },
                const { &#runtime::Options::new() },
                #arguments,
            )
        }

        #(#cfgs)*
        #with_docs
        #[inline]
        #vis fn #with<#(#types),*>(options: &#runtime::Options<'_>, #parameters) -> #result
        where
            #bounds
        {
            #private::call(
                const { &#private::Selection::new::<#definition>(#known) },
                options,
                #arguments,
            )
        }

        #(#cfgs)*
        #kernel_docs
        #[inline]
        #[must_use]
        #vis const fn #kernel() -> #runtime::Kernel {
            #private::describe::<#definition>()
        }
    }
}

/// A function's parameters, and the array that hands them to the runtime.
fn parameters_and_arguments(spec: &Spec, names: &Names) -> (TokenStream, TokenStream) {
    let inputs = &names.inputs;
    let input_types = names.input_types();
    let result_types = names.result_types();
    let (output_type, outputs) = if spec.returns_tuple() {
        let fields = (0..result_types.len()).map(syn::Index::from);
        let outputs = fields.map(|field| quote!(output.#field)).collect();
        (quote!((#(#result_types,)*)), outputs)
    } else {
        (quote!(O), vec![quote!(output)])
    };
    let parameters = quote!(#(#inputs: #input_types,)* mut output: #output_type);
    let arguments = quote! {[
        #(#input_types::__argument(&#inputs),)*
        #(#result_types::__argument(&mut #outputs)?,)*
    ]};
    (parameters, arguments)
}

/// What each operand's type says of its dtypes and its layout.
fn known_types(spec: &Spec, names: &Names) -> TokenStream {
    let runtime = &spec.keys.runtime;
    let known = spec.operands.iter().zip(&names.types).map(|(operand, ty)| {
        let scale = match operand.role {
            Role::Param | Role::Table => quote!(#runtime::operand::Unquantized),
            _ => quote!(#ty::Scale),
        };
        quote!(#runtime::__private::Known::of::<#ty::Element, #scale>(#ty::__FORM))
    });
    quote!(&[#(#known),*])
}

/// Stands in for a kernel that has errors and accepts any call, so that they are the only errors.
pub fn stub(spec: &Spec) -> TokenStream {
    let names = Names::new(spec);
    let Names {
        plain,
        with,
        kernel,
        cfgs,
        vis,
        ..
    } = &names;
    let runtime = &spec.keys.runtime;
    let mut types = names.input_types().to_vec();
    types.push(format_ident!("O"));
    let result = quote!(::core::result::Result<(), #runtime::Error>);
    let options = quote!(_: &#runtime::Options<'_>);
    let mentions = docs::mention_types(spec);
    quote! {
        #(#cfgs)*
        #vis fn #plain<#(#types),*>(#(_: #types),*) -> #result { loop {} }
        #(#cfgs)*
        #vis fn #with<#(#types),*>(#options, #(_: #types),*) -> #result { loop {} }
        #(#cfgs)*
        #vis const fn #kernel() -> #runtime::Kernel { loop {} }
        const _: () = { #mentions };
    }
}
