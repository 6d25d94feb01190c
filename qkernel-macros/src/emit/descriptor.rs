//! What the runtime and the type checker know of a kernel: its operands, combinations and code.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::docs;
use super::functions::Names;
use crate::compile::{Kernel, Variant};
use crate::dtype::{Class, DType};
use crate::lower::OuterConstant;
use crate::machine::TooWide;
use crate::spec::{Clamp, Role, Spec, TypeRef};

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
    let message = format!("`{}` is not declared for `{{Self}}`", spec.name());
    let mismatch = format!(
        "this operand has `{{Self}}`, where `{}` needs `{{T}}`",
        spec.name()
    );
    let lists = if spec.keys.variables.is_empty() {
        String::new()
    } else {
        format!(", with {}", docs::declared(spec))
    };
    let note = format!("it is declared for {}{lists}", docs::operands(spec));
    quote! {
        #(#cfgs)*
        #[doc(hidden)]
        #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::marker::Copy)]
        #vis enum #definition {}

        #(#cfgs)*
        #[doc(hidden)]
        #[diagnostic::on_unimplemented(message = #message, label = "undeclared combination", note = #note)]
        #vis trait #declares<const VARIABLE: usize> {
            type Checked: #runtime::ElementType;
        }

        #(#cfgs)*
        #[doc(hidden)]
        #[diagnostic::on_unimplemented(message = #mismatch, label = "undeclared combination", note = #note)]
        #vis trait #needs<T> {}

        #(#cfgs)*
        #[diagnostic::do_not_recommend]
        impl<T, U: #runtime::__private::Matches<T>> #needs<T> for U {}
    }
}

pub fn outer_constant(index: usize, outer: &OuterConstant) -> TokenStream {
    let (name, expr) = (format_ident!("__OUTER{index}"), &outer.expr);
    let ty = Ident::new(outer.dtype.name, Span::call_site());
    let lane = Ident::new(&outer.dtype.lane().to_string(), Span::call_site());
    match outer.dtype.class {
        Class::F32 | Class::F64 => quote!(const #name: #ty = #expr as #ty;),
        _ if outer.dtype.is_primitive() => quote!(const #name: #lane = #expr as #ty as #lane;),
        Class::Int { .. } => quote!(const #name: #lane = __qk::types::#ty::get(#expr);),
        _ => quote!(const #name: #lane = __qk::types::#ty::to_bits(#expr);),
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    format!(
        "&[{}]",
        items.into_iter().map(write).collect::<Vec<_>>().join(", ")
    )
}

fn dtype(dtype: &DType) -> String {
    format!("__qk::DType::{}", dtype.variant)
}

fn type_ref(ty: TypeRef) -> String {
    match ty {
        TypeRef::Fixed(fixed) => format!("__qk::TypeRef::Fixed({})", dtype(&fixed)),
        TypeRef::Variable(index) => format!("__qk::TypeRef::Variable({index})"),
    }
}

pub fn definition(spec: &Spec, kernel: &Kernel, names: &Names) -> String {
    let policies = &spec.keys.policies;
    let operands = list(&spec.operands, |operand| {
        let role = match operand.role {
            Role::Tensor | Role::Reduced => "Tensor".to_owned(),
            Role::Param | Role::Table => "Param".to_owned(),
            Role::Quantized { scale } => format!("Quantized({})", type_ref(scale)),
        };
        let dtype = operand.dtype.map(type_ref).unwrap_or_default();
        format!("__qk::Formal {{ role: __qk::Role::{role}, dtype: {dtype} }}")
    });
    let clamps = list(&policies.clamps, |clamp| match clamp {
        Clamp::Range(min, max) => format!("__qk::Clamp::Range {{ min: {min}, max: {max} }}"),
        named => format!("__qk::Clamp::{named:?}"),
    });
    let notes = kernel.variants.iter().enumerate();
    let notes: String = notes
        .map(|(index, variant)| format!("const __NOTE{index}: &str = {:?};", note(variant)))
        .collect();
    format!(
        "{notes}
        impl __qk::Definition for {} {{
            const SIGNATURE: &'static __qk::Signature = &__qk::Signature {{
                name: {:?}, names: {}, operands: {operands}, variables: {}, combinations: {},
                rounds: {}, clamps: {clamps}, scalings: {},
            }};
            const CODE: &'static [&'static [&'static __qk::Code]] = {};
            const NOTES: &'static [&'static [&'static str]] = {};
        }}
        {}",
        names.definition,
        spec.name(),
        list(&spec.operands, |operand| format!("{:?}", operand.name)),
        list(&spec.keys.variables, |variable| format!(
            "{:?}",
            variable.name
        )),
        list(&spec.combinations, |combination| list(
            &combination.0,
            dtype
        )),
        list(&policies.rounds, |round| format!("__qk::Round::{round:?}")),
        list(&policies.scalings, |scaling| format!(
            "__qk::Scaling::{scaling:?}"
        )),
        list(&kernel.table, |row| list(row, |index| format!(
            "__CODE{index}"
        ))),
        list(&kernel.table, |row| list(row, |index| format!(
            "__NOTE{index}"
        ))),
        declared_types(spec, names),
    )
}

/// Implements the hidden trait for each variable's dtypes and, after the variables, for each whole combination.
fn declared_types(spec: &Spec, names: &Names) -> String {
    let variables = &spec.keys.variables;
    let implement = |index: usize, ty: &str| {
        let checked = if index < variables.len() {
            ty
        } else {
            "__qk::types::Dyn"
        };
        format!(
            "#[diagnostic::do_not_recommend] impl {}<{index}> for {ty} {{ type Checked = {checked}; }}",
            names.declares
        )
    };
    let path = |dtype: &DType| format!("__qk::types::{}", dtype.name);
    let mut text: String = (0..=variables.len())
        .map(|index| implement(index, "__qk::types::Dyn"))
        .collect();
    for (index, variable) in variables.iter().enumerate() {
        text.extend(
            variable
                .dtypes
                .iter()
                .map(|dtype| implement(index, &path(dtype))),
        );
    }
    for combination in spec.combinations.iter().filter(|_| spec.has_exceptions()) {
        let types: String = spec
            .chosen_variables()
            .map(|index| path(&combination.0[index]) + ",")
            .collect();
        text += &implement(variables.len(), &format!("({types})"));
    }
    text
}

/// What `explain` prints for a variant.
fn note(variant: &Variant) -> String {
    let ir: String = variant
        .optimised
        .to_string()
        .lines()
        .map(|line| format!("  {line}\n"))
        .collect();
    let vector = match &variant.vector {
        Ok(schedule) => schedule.to_string(),
        Err(TooWide(range)) => {
            format!("runs lane by lane: an integer spans {range}, and no lane has over 64 bits\n")
        }
    };
    let estimate = variant.estimate.as_ref().map_or_else(String::new, |estimate| {
        let lines: String = estimate.to_string().lines().map(|line| format!("  {line}\n")).collect();
        format!(
            "with fused multiply-add, long rows try this first, and the loop above redoes steps near a tie:\n{lines}"
        )
    });
    format!("optimised IR:\n{ir}{vector}{estimate}")
}
