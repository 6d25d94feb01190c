//! What the runtime knows of a kernel: its operands, combinations and routines.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::names::Names;
use super::notes::note;
use super::text::{put, slice};
use crate::compile::Kernel;
use crate::dtype::{Class, DType};
use crate::lower::OuterConstant;
use crate::phases::Body;
use crate::spec::{Clamp, Combination, Group, Operand, Role, Spec, TypeRef};

pub fn outer_constant(index: usize, outer: &OuterConstant) -> TokenStream {
    let name = format_ident!("__OUTER{index}");
    let expr = &outer.expr;
    let ty = format_ident!("{}", outer.dtype.name);
    let lane = format_ident!("{}", outer.dtype.lane().to_string());
    match outer.dtype.class {
        Class::F32 | Class::F64 => quote!(const #name: #ty = #expr as #ty;),
        _ if outer.dtype.is_primitive() => quote!(const #name: #lane = #expr as #ty as #lane;),
        Class::Int { .. } => quote!(const #name: #lane = __qk::types::#ty::get(#expr);),
        _ => quote!(const #name: #lane = __qk::types::#ty::to_bits(#expr);),
    }
}

pub fn definition(spec: &Spec, kernel: &Kernel, names: &Names) -> String {
    let mut text = String::new();
    for (index, row) in kernel.rows.iter().enumerate() {
        let routines = slice(row.iter().map(|routine| format!("Self::ROUTINE{routine}")));
        put!(
            text,
            "const ROW{index}: &'static [&'static __qk::Routine] = {routines};"
        );
    }
    let rows = slice(kernel.table.iter().map(|row| format!("__Tables::ROW{row}")));
    let notes = kernel
        .routines
        .iter()
        .map(|routine| note(spec, routine, &kernel.maps));
    let notes = slice(notes.map(|note| format!("{note:?}")));
    let reduces = kernel
        .routines
        .iter()
        .any(|routine| matches!(routine.body, Body::Grouped(_)));
    format!(
        "impl __Tables {{ {text} }}
        impl __qk::Definition for {} {{
            const SIGNATURE: &'static __qk::Signature = &{};
            const ROUTINES: &'static [&'static [&'static __qk::Routine]] = {rows};
            const NOTES: &'static [&'static str] = {notes};
        }}",
        names.definition,
        signature(spec, reduces),
    )
}

fn signature(spec: &Spec, reduces: bool) -> String {
    let name = spec.name();
    let names = slice(spec.operands.iter().map(|each| format!("{:?}", each.name)));
    let operands = slice(spec.operands.iter().map(formal));
    let results = spec.results().len();
    let group = group(spec.keys.group);
    let variables = spec.keys.variables.iter();
    let variables = slice(variables.map(|each| format!("{:?}", each.name)));
    let combinations = slice(spec.combinations.iter().map(combination));

    let policies = &spec.keys.policies;
    let rounds = policies.rounds.iter();
    let rounds = slice(rounds.map(|round| format!("__qk::Round::{round:?}")));
    let clamps = slice(policies.clamps.iter().map(clamp));
    let takes_any_range = policies.takes_any_range;
    let scalings = policies.scalings.iter();
    let scalings = slice(scalings.map(|scaling| format!("__qk::Scaling::{scaling:?}")));
    format!(
        "__qk::Signature {{
            name: {name:?}, names: {names}, operands: {operands}, results: {results},
            reduces: {reduces},
            group: ::core::option::Option::{group}, variables: {variables},
            combinations: {combinations}, rounds: {rounds}, clamps: {clamps}, scalings: {scalings},
            takes_any_range: {takes_any_range},
        }}"
    )
}

fn formal(operand: &Operand) -> String {
    let kind = match operand.role {
        Role::Tensor => "Tensor".to_owned(),
        Role::Param => "Param".to_owned(),
        Role::Table => "Table".to_owned(),
        Role::Reduced => "Reduced".to_owned(),
        Role::Quantized { scale } => format!("Quantized({})", type_ref(scale)),
    };
    let dtype = operand.dtype.map(type_ref).unwrap_or_default();
    let width = operand.width.unwrap_or(0);
    format!("__qk::Formal {{ kind: __qk::Kind::{kind}, dtype: {dtype}, width: {width} }}")
}

fn group(group: Option<Group>) -> String {
    match group {
        None => "None".to_owned(),
        Some(Group::All) => "Some(__qk::Granularity::PerTensor)".to_owned(),
        Some(Group::Block(size)) => {
            format!("Some(__qk::Granularity::PerBlock {{ axis: -1, size: {size} }})")
        }
    }
}

fn combination(combination: &Combination) -> String {
    slice(combination.0.iter().copied().map(dtype))
}

fn clamp(clamp: &Clamp) -> String {
    match clamp {
        Clamp::Range(min, max) => format!("__qk::Clamp::Range {{ min: {min}, max: {max} }}"),
        named => format!("__qk::Clamp::{named:?}"),
    }
}

fn dtype(dtype: DType) -> String {
    format!("__qk::DType::{}", dtype.variant)
}

fn type_ref(ty: TypeRef) -> String {
    match ty {
        TypeRef::Fixed(fixed) => format!("__qk::TypeRef::Fixed({})", dtype(fixed)),
        TypeRef::Variable(index) => format!("__qk::TypeRef::Variable({index})"),
    }
}
