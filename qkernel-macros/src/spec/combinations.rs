//! The product of the type variables, less the exceptions.

use syn::Ident;

use super::keys::{Exception, Keys, TypeRef};
use super::operand::Operand;
use crate::dtype::DType;
use crate::errors::{Errors, remedy};
use crate::limits;

/// A dtype for each type variable.
pub struct Combination(pub Vec<DType>);

impl Combination {
    pub fn dtype(&self, ty: TypeRef) -> DType {
        match ty {
            TypeRef::Fixed(dtype) => dtype,
            TypeRef::Variable(index) => self.0[index],
        }
    }

    /// `Input = u8, Output = f32`.
    pub fn describe(&self, keys: &Keys) -> String {
        let pairs = keys.variables.iter().zip(&self.0);
        pairs
            .map(|(variable, dtype)| format!("{} = {}", variable.name, dtype.name))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

pub fn enumerate(
    keys: &Keys,
    operands: &[Operand],
    kernel: &Ident,
    errors: &mut Errors,
) -> Vec<Combination> {
    check_inferable(keys, operands, errors);
    let sizes = keys.variables.iter().map(|variable| variable.dtypes.len());
    let count = sizes.fold(keys.policies.count(), usize::saturating_mul);
    if count > limits::COMBINATIONS {
        let limit = limits::COMBINATIONS;
        let message =
            format!("{count} combinations of dtypes and policies are over the limit of {limit}");
        errors.add(
            kernel,
            format!("{message}; shorten the lists, or split the kernel"),
        );
        return Vec::new();
    }
    let mut product = vec![Vec::new()];
    for variable in &keys.variables {
        let extend = |start: Vec<DType>| {
            variable
                .dtypes
                .iter()
                .map(move |&dtype| [&start[..], &[dtype]].concat())
        };
        product = product.into_iter().flat_map(extend).collect();
    }
    for exception in &keys.exceptions {
        let Some(conditions) = resolve(exception, keys, errors) else {
            continue;
        };
        let left_out = |types: &Vec<DType>| {
            conditions
                .iter()
                .all(|(index, dtypes)| dtypes.contains(&types[*index]))
        };
        if product.iter().all(left_out) {
            errors.add(
                &exception.source,
                "this leaves no combination; remove it, or declare more dtypes",
            );
        } else {
            product.retain(|types| !left_out(types));
        }
    }
    product.into_iter().map(Combination).collect()
}

/// A call picks its combination by its operands' dtypes, so every choice must show in one.
fn check_inferable(keys: &Keys, operands: &[Operand], errors: &mut Errors) {
    if operands.iter().any(|operand| operand.dtype.is_none()) || !errors.is_empty() {
        return;
    }
    for (index, variable) in keys.variables.iter().enumerate() {
        let used = operands
            .iter()
            .flat_map(Operand::types)
            .any(|ty| ty == TypeRef::Variable(index));
        if !used && variable.dtypes.len() > 1 {
            let message = format!(
                "no operand has the type `{}`, so a call could not choose it",
                variable.name
            );
            errors.add(
                &variable.declaration,
                format!("{message}; use it in the signature, or remove it"),
            );
        }
    }
}

fn resolve<'a>(
    exception: &'a Exception,
    keys: &Keys,
    errors: &mut Errors,
) -> Option<Vec<(usize, &'a [DType])>> {
    let mut conditions: Vec<(usize, &[DType])> = Vec::new();
    for (ident, dtypes) in &exception.conditions {
        let name = ident.to_string();
        let message = match keys.resolve(&name) {
            Ok(TypeRef::Variable(index))
                if conditions.iter().any(|(earlier, _)| *earlier == index) =>
            {
                format!("`{name}` is given twice; write one entry of `except` for each dtype")
            }
            Ok(TypeRef::Variable(index)) => {
                let declared = &keys.variables[index].dtypes;
                let Some(missing) = dtypes.iter().find(|dtype| !declared.contains(dtype)) else {
                    conditions.push((index, dtypes));
                    continue;
                };
                let names: Vec<&str> = declared.iter().map(|dtype| dtype.name).collect();
                format!(
                    "`{name}` is never `{}`; expected one of: {}",
                    missing.name,
                    names.join(", ")
                )
            }
            Err(None) => return None,
            _ if keys.variables.is_empty() => {
                format!("`{name}` is not declared, and there is nothing to leave out")
            }
            _ => {
                let names: Vec<&str> = keys
                    .variables
                    .iter()
                    .map(|variable| variable.name.as_str())
                    .collect();
                format!("unknown type variable `{name}`; {}", remedy(&name, &names))
            }
        };
        errors.add(ident, message);
        return None;
    }
    Some(conditions)
}
