//! Reads the operands from the function's signature.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{FnArg, GenericArgument, ItemFn, Pat, PathArguments, ReturnType, Signature, Type};

use super::{Keys, Operand, Role, TypeRef, last_segment, plain_name};
use crate::dtype::{self, Class, DType};
use crate::errors::{Errors, remedy};
use crate::limits;

pub fn parse(function: &ItemFn, keys: &Keys, errors: &mut Errors) -> Vec<Operand> {
    let signature = &function.sig;
    check_qualifiers(signature, errors);
    check_no_cfg(function.block.to_token_stream(), errors);
    if let Some(extra) = signature.inputs.iter().nth(limits::OPERANDS) {
        errors.add(
            extra,
            format!(
                "a kernel takes at most {} arguments; split it in two",
                limits::OPERANDS
            ),
        );
    }
    let mut reader = Reader { keys, errors };
    let mut operands: Vec<Operand> = Vec::new();
    for (index, argument) in signature.inputs.iter().enumerate() {
        operands.push(reader.argument(index, argument, &operands));
    }
    match &signature.output {
        ReturnType::Type(_, ty) => operands.push(reader.result(ty)),
        ReturnType::Default => {
            errors.add(
                &signature.ident,
                "a kernel returns the element to store; add a result, such as `-> f32`",
            );
        }
    }
    operands
}

fn check_qualifiers(signature: &Signature, errors: &mut Errors) {
    let Signature {
        constness,
        asyncness,
        unsafety,
        abi,
        generics,
        variadic,
        ..
    } = signature;
    let qualifiers = quote::quote!(#constness #asyncness #unsafety #abi #variadic);
    if !qualifiers.is_empty() {
        errors.add(qualifiers, "a kernel is a plain `fn`; remove this");
    }
    let where_clause = &generics.where_clause;
    if !generics.params.is_empty() || where_clause.is_some() {
        let message = "a kernel has no generics; declare type variables in the attribute, as in `types(T = [u8, i8])`";
        errors.add(quote::quote!(#generics #where_clause), message);
    }
}

/// The macro sees a body before `cfg` is applied to it, and would compile the code that it switches off.
fn check_no_cfg(tokens: TokenStream, errors: &mut Errors) {
    let mut after_hash = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let first = group.stream().into_iter().next();
            if after_hash && matches!(first, Some(TokenTree::Ident(word)) if word == "cfg") {
                errors.add(group, "`cfg` has no effect inside a kernel; put it on the kernel, or on an outer constant");
            }
            check_no_cfg(group.stream(), errors);
        }
        after_hash = matches!(token, TokenTree::Punct(punct) if punct.as_char() == '#');
    }
}

struct Reader<'r> {
    keys: &'r Keys,
    errors: &'r mut Errors,
}

impl Reader<'_> {
    fn argument(&mut self, index: usize, argument: &FnArg, earlier: &[Operand]) -> Operand {
        let unnamed = format!("input{index}");
        let typed = match argument {
            FnArg::Typed(typed) => typed,
            FnArg::Receiver(receiver) => {
                self.errors
                    .add(receiver, "a kernel is a free function; remove `self`");
                return Operand {
                    name: unnamed,
                    role: Role::Tensor,
                    dtype: None,
                };
            }
        };
        let name = match &*typed.pat {
            Pat::Ident(pattern) if pattern.by_ref.is_none() && pattern.subpat.is_none() => {
                pattern.ident.unraw().to_string()
            }
            Pat::Wild(_) => unnamed,
            other => {
                self.errors
                    .add(other, "expected a name for this operand, as in `x: f32`");
                unnamed
            }
        };
        if earlier.iter().any(|operand| operand.name == name) {
            self.errors.add(
                &typed.pat,
                format!("two operands are named `{name}`; rename one"),
            );
        }
        self.operand(name, &typed.ty)
    }

    fn result(&mut self, ty: &Type) -> Operand {
        let mut result = self.operand("output".to_owned(), ty);
        if result.role == Role::Param {
            self.errors.add(
                ty,
                "a result cannot be a `Param`; return `T` or `Quantized<Q>`",
            );
            result.dtype = None;
        }
        let message = "is read only, so it cannot be a result; return another float type";
        result.dtype = result
            .dtype
            .and_then(|dtype| self.require(ty, dtype, DType::is_writable, message));
        result
    }

    fn operand(&mut self, name: String, source: &Type) -> Operand {
        let (role, dtype) = self
            .role(source)
            .map_or((Role::Tensor, None), |(role, dtype)| (role, Some(dtype)));
        Operand { name, role, dtype }
    }

    fn role(&mut self, ty: &Type) -> Option<(Role, TypeRef)> {
        let wrapper = last_segment(ty)
            .map(|segment| segment.ident.to_string())
            .unwrap_or_default();
        let message = match (wrapper.as_str(), type_arguments(ty).as_slice()) {
            ("Param", [element]) => return Some((Role::Param, self.element(element)?)),
            ("Quantized", [code]) => return self.quantized(code, None),
            ("Quantized", [code, scale]) => return self.quantized(code, Some(scale)),
            ("Param", _) => "`Param` takes one dtype, as in `Param<f32>`".to_owned(),
            ("Quantized", _) => {
                "expected `Quantized<Q>` or `Quantized<Q, S>`, as in `Quantized<u8, f16>`"
                    .to_owned()
            }
            (_, []) => return Some((Role::Tensor, self.element(ty)?)),
            (name, _) => format!(
                "unknown operand kind `{name}`; {}",
                remedy(name, &["Param", "Quantized"])
            ),
        };
        self.errors.add(ty, message);
        None
    }

    fn quantized(&mut self, code: &Type, scale: Option<&Type>) -> Option<(Role, TypeRef)> {
        let is_number = |dtype: DType| dtype.class != Class::Bool;
        let message = "cannot be quantised; use an integer or float dtype";
        let code = self
            .element(code)
            .and_then(|dtype| self.require(code, dtype, is_number, message));
        let scale = match scale {
            Some(ty) => {
                let dtype = self.element(ty)?;
                self.require(
                    ty,
                    dtype,
                    DType::is_float,
                    "cannot be a scale; use a float dtype such as `f32`",
                )?
            }
            None => TypeRef::Fixed(dtype::F32),
        };
        Some((Role::Quantized { scale }, code?))
    }

    fn element(&mut self, ty: &Type) -> Option<TypeRef> {
        let malformed = "expected a dtype or type variable, such as `f32` or `Input`; a body handles one element";
        let resolved = plain_name(ty).map_or(Err(Some(malformed.to_owned())), |name| {
            self.keys.resolve(&name)
        });
        resolved
            .map_err(|message| message.map(|message| self.errors.add(ty, message)))
            .ok()
    }

    fn require(
        &mut self,
        source: &Type,
        ty: TypeRef,
        valid: fn(DType) -> bool,
        message: &str,
    ) -> Option<TypeRef> {
        let Some(wrong) = self
            .keys
            .candidates(ty)
            .into_iter()
            .find(|&dtype| !valid(dtype))
        else {
            return Some(ty);
        };
        self.errors
            .add(source, format!("`{}` {message}", wrong.name));
        None
    }
}

fn type_arguments(ty: &Type) -> Vec<&Type> {
    let Some(PathArguments::AngleBracketed(list)) =
        last_segment(ty).map(|segment| &segment.arguments)
    else {
        return Vec::new();
    };
    list.args
        .iter()
        .filter_map(|arg| {
            if let GenericArgument::Type(ty) = arg {
                Some(ty)
            } else {
                None
            }
        })
        .collect()
}
