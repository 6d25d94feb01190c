//! Expands `dispatch!` and `dispatch_with!`.
//!
//! A call picks its code in a constant, which needs names for the operands' types. So the operands
//! go through a generic function of their own, as a kernel's do.

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Token};

use crate::spec::ungrouped;

const USAGE: &str = "expected a name, a list of kernels, the inputs and the output, as in \
                     `dispatch!(\"add\", [plain_kernel(), quantized_kernel()], a, b, output)`; \
                     `dispatch_with!` takes options before the inputs";

struct Call {
    runtime: TokenTree,
    name: Expr,
    kernels: Vec<Expr>,
    options: Option<Expr>,
    operands: Vec<(Passed, Expr)>,
}

/// As the runtime's `Passed`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Passed {
    Input,
    Param,
    Result,
}

/// The tokens are the runtime's path, whether there are options, and then the caller's.
pub fn expand(tokens: TokenStream) -> TokenStream {
    match parse.parse2(tokens) {
        Ok(call) => emit(&call),
        Err(error) => error.into_compile_error(),
    }
}

fn parse(input: ParseStream) -> syn::Result<Call> {
    let runtime = input.parse()?;
    let has_options = input.parse::<syn::LitBool>()?.value;
    let mut rest = Punctuated::<Expr, Token![,]>::parse_terminated(input)?.into_iter();
    let missing = || input.error(USAGE);

    let name = rest.next().ok_or_else(missing)?;
    let kernels = match ungrouped(&rest.next().ok_or_else(missing)?) {
        Expr::Array(list) if !list.elems.is_empty() => list.elems.iter().cloned().collect(),
        other => return Err(syn::Error::new_spanned(other, USAGE)),
    };
    let options = has_options.then(|| rest.next().ok_or_else(missing));
    let output = rest.next_back().ok_or_else(missing)?;
    let results = match ungrouped(&output) {
        Expr::Tuple(tuple) if !tuple.elems.is_empty() => tuple.elems.iter().cloned().collect(),
        _ => vec![output],
    };
    let results = results.into_iter().map(|result| (Passed::Result, result));
    Ok(Call {
        runtime,
        name,
        kernels,
        options: options.transpose()?,
        operands: rest.map(input_or_param).chain(results).collect(),
    })
}

fn input_or_param(operand: Expr) -> (Passed, Expr) {
    if let Expr::Call(call) = ungrouped(&operand)
        && matches!(&*call.func, Expr::Path(function) if function.path.is_ident("Param"))
        && call.args.len() == 1
    {
        return (Passed::Param, call.args[0].clone());
    }
    (Passed::Input, operand)
}

fn emit(call: &Call) -> TokenStream {
    let Call {
        runtime,
        name,
        kernels,
        operands,
        ..
    } = call;
    let private = quote!(#runtime::__private);
    let is_input = |(passed, _): &&(Passed, Expr)| *passed != Passed::Result;
    let first_result = format_ident!("__T{}", operands.iter().filter(is_input).count());

    let mut generics = Vec::new();
    let mut parameters = Vec::new();
    let mut known = Vec::new();
    let mut arguments = Vec::new();
    for (index, (passed, _)) in operands.iter().enumerate() {
        let ty = format_ident!("__T{index}");
        let operand = format_ident!("__operand{index}");
        let (bound, scale) = match passed {
            Passed::Input => (quote!(Input<#first_result::Element>), quote!(#ty::Scale)),
            Passed::Param => (quote!(Parameter), quote!(#runtime::operand::Unquantized)),
            Passed::Result => (quote!(Output), quote!(#ty::Scale)),
        };
        generics.push(quote!(#ty: #runtime::operand::#bound));
        known.push(quote!(#private::Known::of::<#ty::Element, #scale>(#ty::__FORM)));
        if *passed == Passed::Result {
            parameters.push(quote!(mut #operand: #ty));
            arguments.push(quote!(#ty::__argument(&mut #operand)?));
        } else {
            parameters.push(quote!(#operand: #ty));
            arguments.push(quote!(#ty::__argument(&#operand)));
        }
    }

    let passed = operands.iter().map(|(how, _)| format_ident!("{how:?}"));
    let values = operands.iter().map(|(_, value)| value);
    let has_options = call.options.is_some();
    let options = match &call.options {
        Some(options) => quote!(#options),
        None => quote!(const { &#runtime::Options::new() }),
    };
    quote! {({
        #[inline]
        fn __dispatch<#(#generics),*>(
            __options: &#runtime::Options<'_>,
            #(#parameters),*
        ) -> ::core::result::Result<(), #runtime::Error> {
            let __choice = const {
                &#private::Choice::new(
                    #name,
                    [#(#kernels),*],
                    &[#(#private::Passed::#passed),*],
                    &[#(#known),*],
                    #has_options,
                )
            };
            __choice.call(__options, [#(#arguments),*])
        }
        __dispatch
    })(#options, #(#values),*)}
}
