//! Reads the operands from the function's signature.

use syn::ext::IdentExt;
use syn::{
    FnArg, GenericArgument, ItemFn, Pat, PathArguments, ReturnType, Signature, Type, TypeArray,
};

use super::conditions;
use super::keys::{Keys, TypeRef};
use super::operand::{Operand, Role};
use super::syntax::{bare_type, integer_literal, last_segment, plain_name};
use crate::dtype::{self, Class, DType};
use crate::errors::{Errors, remedy};
use crate::limits;

/// The arguments, then the results.
pub fn parse(function: &ItemFn, keys: &Keys, errors: &mut Errors) -> Vec<Operand> {
    let signature = &function.sig;
    check_qualifiers(signature, errors);
    conditions::check_function(function, errors);
    if let Some(extra) = signature.inputs.iter().nth(limits::OPERANDS) {
        let limit = limits::OPERANDS;
        let message = format!("a kernel takes at most {limit} arguments; split it in two");
        errors.add(extra, message);
    }
    let mut reader = Reader { keys, errors };
    let mut operands: Vec<Operand> = Vec::new();
    for (index, argument) in signature.inputs.iter().enumerate() {
        operands.push(reader.argument(index, argument, &operands));
    }
    operands.extend(reader.results(signature));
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
        let message = "a kernel has no generics; declare type variables in the attribute, as in \
                       `types(T = [u8, i8])`";
        errors.add(quote::quote!(#generics #where_clause), message);
    }
}

/// An element's type and, if it is an array's, the length.
type Contents = (TypeRef, Option<usize>);

struct Reader<'r> {
    keys: &'r Keys,
    errors: &'r mut Errors,
}

impl Reader<'_> {
    fn argument(&mut self, index: usize, argument: &FnArg, earlier: &[Operand]) -> Operand {
        let unnamed = format!("input{index}");
        let FnArg::Typed(typed) = argument else {
            self.errors
                .add(argument, "a kernel is a free function; remove `self`");
            return Operand::broken(unnamed);
        };
        let name = match &*typed.pat {
            Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
            _ => unnamed,
        };
        if earlier.iter().any(|operand| operand.name == name) {
            let message = format!("two operands are named `{name}`; rename one");
            self.errors.add(&typed.pat, message);
        }
        if let Type::Tuple(_) = bare_type(&typed.ty) {
            let message = "only a result can be a tuple; pass each part as an argument of its own";
            self.errors.add(&typed.ty, message);
            return Operand::broken(name);
        }
        let operand = self.operand(name, &typed.ty);
        if operand.role == Role::Reduced {
            let message = "only a result can be `Reduced`; read one value for each group with \
                           `Param<T>`";
            self.errors.add(&typed.ty, message);
            return Operand::broken(operand.name);
        }
        operand
    }

    fn results(&mut self, signature: &Signature) -> Vec<Operand> {
        let missing = "a kernel returns the element to store; add a result, such as `-> f32`";
        let ReturnType::Type(_, ty) = &signature.output else {
            self.errors.add(&signature.ident, missing);
            return Vec::new();
        };
        let Type::Tuple(tuple) = bare_type(ty) else {
            return vec![self.result("output".to_owned(), ty)];
        };
        if tuple.elems.is_empty() {
            self.errors.add(ty, missing);
        }
        if let Some(extra) = tuple.elems.iter().nth(limits::RESULTS) {
            let limit = limits::RESULTS;
            let message = format!(
                "a kernel has at most {limit} results; gather some in an array, or split it in two"
            );
            self.errors.add(extra, message);
        }
        let parts = tuple.elems.iter().enumerate();
        parts
            .map(|(index, part)| self.result(format!("output.{index}"), part))
            .collect()
    }

    fn result(&mut self, name: String, ty: &Type) -> Operand {
        if let Type::Tuple(_) = bare_type(ty) {
            let message = "tuples of results do not nest; list all the parts in the outer one";
            self.errors.add(ty, message);
            return Operand::broken(name);
        }
        let result = self.operand(name, ty);
        if matches!(result.role, Role::Param | Role::Table) {
            let message =
                "a result cannot be a `Param`; return `T`, `Quantized<Q>` or `Reduced<T>`";
            self.errors.add(ty, message);
            return Operand::broken(result.name);
        }
        result
    }

    fn operand(&mut self, name: String, source: &Type) -> Operand {
        match self.role(source) {
            Some((role, (dtype, width))) => Operand {
                name,
                role,
                dtype: Some(dtype),
                width,
            },
            None => Operand::broken(name),
        }
    }

    fn role(&mut self, ty: &Type) -> Option<(Role, Contents)> {
        let wrapper = last_segment(ty)
            .map(|segment| segment.ident.to_string())
            .unwrap_or_default();
        let message = match (wrapper.as_str(), type_arguments(ty).as_slice()) {
            ("Param", [inner]) => return self.param(inner),
            ("Reduced", [inner]) => return Some((Role::Reduced, self.contents(inner)?)),
            ("Quantized", [code]) => return self.quantized(code, None),
            ("Quantized", [code, scale]) => return self.quantized(code, Some(scale)),
            ("Param", _) => "`Param` takes one dtype, as in `Param<f32>`".to_owned(),
            // A type variable may have this name.
            ("Reduced", _) if self.keys.resolve(&wrapper).is_err() => {
                "`Reduced` takes one dtype, as in `Reduced<f32>`".to_owned()
            }
            ("Quantized", _) => {
                "expected `Quantized<Q>` or `Quantized<Q, S>`, as in `Quantized<u8, f16>`"
                    .to_owned()
            }
            (_, []) => return Some((Role::Tensor, self.contents(ty)?)),
            (name, _) => format!(
                "unknown operand kind `{name}`; {}",
                remedy(name, &["Param", "Quantized", "Reduced"])
            ),
        };
        self.errors.add(ty, message);
        None
    }

    fn param(&mut self, ty: &Type) -> Option<(Role, Contents)> {
        let Type::Array(array) = bare_type(ty) else {
            return Some((Role::Param, (self.element(ty)?, None)));
        };
        let remedy = "split a longer table in two";
        let contents = self.array(array, limits::TABLE_ENTRIES, remedy)?;
        Some((Role::Table, contents))
    }

    /// What a tensor holds at each position of the call.
    fn contents(&mut self, ty: &Type) -> Option<Contents> {
        let Type::Array(array) = bare_type(ty) else {
            return Some((self.element(ty)?, None));
        };
        let remedy = "a longer row is a group, and a table is `Param<[T; N]>`";
        self.array(array, limits::CHANNELS, remedy)
    }

    fn array(&mut self, array: &TypeArray, longest: usize, remedy: &str) -> Option<Contents> {
        let length = integer_literal(&array.len)
            .and_then(|length| usize::try_from(length).ok())
            .filter(|length| (1..=longest).contains(length));
        if length.is_none() {
            let message = format!("expected a literal length from 1 to {longest}; {remedy}");
            self.errors.add(&array.len, message);
        }
        let has_whole_bytes = |dtype: DType| match dtype.class {
            Class::Int { bits, .. } => bits >= 8,
            Class::Mini(format) => format.bits() >= 8,
            _ => true,
        };
        let message = "is packed, so it cannot be in an array; take the bytes as `u8`, and shift";
        let element = self.element(&array.elem)?;
        let element = self.require(&array.elem, element, has_whole_bytes, message)?;
        Some((element, Some(length?)))
    }

    fn quantized(&mut self, code: &Type, scale: Option<&Type>) -> Option<(Role, Contents)> {
        let is_number = |dtype: DType| dtype.class != Class::Bool;
        let message = "cannot be quantised; use an integer or float dtype";
        let code = self
            .element(code)
            .and_then(|dtype| self.require(code, dtype, is_number, message));
        let scale = match scale {
            Some(ty) => {
                let dtype = self.element(ty)?;
                let message = "cannot be a scale; use a float dtype such as `f32`";
                self.require(ty, dtype, DType::is_float, message)?
            }
            None => TypeRef::Fixed(dtype::F32),
        };
        Some((Role::Quantized { scale }, (code?, None)))
    }

    fn element(&mut self, ty: &Type) -> Option<TypeRef> {
        let resolved = match plain_name(ty) {
            Some(name) => self.keys.resolve(&name),
            None => Err(Some(not_an_element(ty))),
        };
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
        let candidates = self.keys.candidates(ty);
        let Some(wrong) = candidates.into_iter().find(|&dtype| !valid(dtype)) else {
            return Some(ty);
        };
        self.errors
            .add(source, format!("`{}` {message}", wrong.name));
        None
    }
}

fn not_an_element(ty: &Type) -> String {
    let remedy = match bare_type(ty) {
        Type::Array(_) => {
            "an array holds plain dtypes, and cannot be quantised or nested, so flatten it or \
             take its scale as a `Param`"
        }
        Type::Path(_) => "operand kinds do not nest, so take a scale as a `Param` of its own",
        _ => "a body handles one element",
    };
    format!("expected a dtype or type variable, such as `f32` or `Input`; {remedy}")
}

fn type_arguments(ty: &Type) -> Vec<&Type> {
    let Some(PathArguments::AngleBracketed(list)) =
        last_segment(ty).map(|segment| &segment.arguments)
    else {
        return Vec::new();
    };
    list.args
        .iter()
        .filter_map(|argument| match argument {
            GenericArgument::Type(ty) => Some(ty),
            _ => None,
        })
        .collect()
}
