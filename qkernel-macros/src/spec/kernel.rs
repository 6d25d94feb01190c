//! A kernel's whole declaration.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::{Item, ItemFn, ReturnType, Type, Visibility};

use super::combinations::Combination;
use super::keys::Keys;
use super::operand::Operand;
use super::syntax::bare_type;
use super::{attribute, combinations, conditions, signature};
use crate::errors::Errors;

pub struct Spec<'a> {
    pub function: &'a ItemFn,
    /// The items of the `#[qkernel] mod` around it.
    pub module: &'a [Item],
    pub attribute: TokenStream,
    pub keys: Keys,
    /// The arguments, then the results.
    pub operands: Vec<Operand>,
    pub combinations: Vec<Combination>,
}

impl<'a> Spec<'a> {
    /// Goes on after an error wherever it can, so that the body's errors are found too.
    pub fn parse(attribute: TokenStream, function: &'a ItemFn, errors: &mut Errors) -> Self {
        let keys = attribute::parse(attribute.clone(), errors);
        let operands = signature::parse(function, &keys, errors);
        let combinations = combinations::enumerate(&keys, &operands, &function.sig.ident, errors);
        Self {
            function,
            module: &[],
            attribute,
            keys,
            operands,
            combinations,
        }
    }

    pub fn name(&self) -> String {
        self.function.sig.ident.unraw().to_string()
    }

    pub fn has_exceptions(&self) -> bool {
        !self.keys.exceptions.is_empty()
    }

    /// The variables that have more than one dtype to choose from.
    pub fn chosen_variables(&self) -> impl Iterator<Item = usize> {
        (0..self.keys.variables.len()).filter(|&index| self.keys.variables[index].dtypes.len() > 1)
    }

    /// The variables that the body or its module may name. A longer word that holds a name counts.
    pub fn variables_in_body(&self) -> Vec<usize> {
        if self.combinations.len() == 1 {
            return Vec::new();
        }
        let block = &self.function.block;
        let module = self
            .module
            .iter()
            .filter(|item| !matches!(item, Item::Fn(function) if !is_helper(function)));
        let text = quote::quote!(#block #(#module)*).to_string();
        let variables = &self.keys.variables;
        (0..variables.len())
            .filter(|&index| text.contains(&variables[index].name))
            .collect()
    }

    pub fn inputs(&self) -> &[Operand] {
        &self.operands[..self.function.sig.inputs.len()]
    }

    /// Empty if the function declares no result, which is an error.
    pub fn results(&self) -> &[Operand] {
        &self.operands[self.function.sig.inputs.len()..]
    }

    /// Whether a call passes its outputs as a tuple, which may have one part.
    pub fn returns_tuple(&self) -> bool {
        match &self.function.sig.output {
            ReturnType::Type(_, ty) => matches!(bare_type(ty), Type::Tuple(_)),
            ReturnType::Default => false,
        }
    }
}

/// Whether a function of a `#[qkernel] mod` is there for its kernels to read, and is not emitted.
pub fn is_helper(function: &ItemFn) -> bool {
    let signature = &function.sig;
    matches!(function.vis, Visibility::Inherited)
        && signature.constness.is_none()
        && signature.asyncness.is_none()
        && signature.unsafety.is_none()
        && signature.abi.is_none()
        && signature.generics.params.is_empty()
        && conditions::are_plain(&function.attrs)
}
