//! Types written in a body: casts and annotations.

use std::rc::Rc;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Expr, ExprCast, ExprPath, Item, UnOp};

use super::access;
use super::bits::is_exponent_only;
use super::inference::Site;
use super::state::Lowering;
use super::unknown::looks_constant;
use super::value::{Scalar, Value, Written};
use crate::dtype::DType;
use crate::ir::{Range, Type};
use crate::spec::{bare_type, plain_name, ungrouped};

/// The name of the type in `T::NAME`, `<T>::NAME` or `T::consts::NAME`.
pub fn owner_name(source: &ExprPath) -> Option<String> {
    if let Some(qself) = &source.qself {
        return plain_name(&qself.ty);
    }
    let owners = source.path.segments.iter().rev().skip(1);
    owners
        .map(|segment| segment.ident.to_string())
        .find(|name| name != "consts")
}

impl<'a> Lowering<'a> {
    /// The error is `None` if it has been reported already.
    pub fn dtype_named(&self, name: &str) -> Result<DType, Option<String>> {
        match DType::named_in_body(name) {
            Some(dtype) => Ok(dtype),
            None => Ok(self.combination.dtype(self.spec.keys.resolve(name)?)),
        }
    }

    pub fn try_dtype(&self, ty: &syn::Type) -> Option<DType> {
        self.dtype_named(&plain_name(ty)?).ok()
    }

    fn dtype(&mut self, ty: &syn::Type) -> Option<DType> {
        let Some(name) = plain_name(ty) else {
            let message = "expected a dtype or type variable, such as `f32` or `Input`";
            return self.fail(ty, message);
        };
        match self.dtype_named(&name) {
            Ok(dtype) => Some(dtype),
            Err(message) => self.fail(ty, message?),
        }
    }

    pub fn owner(&self, source: &ExprPath) -> Option<DType> {
        self.dtype_named(&owner_name(source)?).ok()
    }

    pub fn written(&mut self, ty: &'a syn::Type) -> Option<Written> {
        Some(match bare_type(ty) {
            syn::Type::Infer(_) => Written::Any,
            syn::Type::Reference(reference) => self.written(&reference.elem)?,
            syn::Type::Slice(slice) => Written::Array(Rc::new(self.written(&slice.elem)?), None),
            syn::Type::Array(array) => {
                let entry = self.written(&array.elem);
                let length = match &array.len {
                    Expr::Infer(_) => None,
                    length => Some(self.written_length(length)?),
                };
                Written::Array(Rc::new(entry?), length)
            }
            syn::Type::Tuple(tuple) => {
                let parts: Vec<_> = tuple.elems.iter().map(|part| self.written(part)).collect();
                Written::Tuple(parts.into_iter().collect::<Option<_>>()?)
            }
            _ => Written::Scalar(self.dtype(ty)?),
        })
    }

    pub fn cast(&mut self, source: &'a ExprCast) -> Option<Value> {
        if self.is_outer_cast(source) {
            let dtype = self.dtype(&source.ty)?;
            let outer = access::load_outer(&mut self.graph, &source.expr, dtype, &mut self.outers);
            return Some(Value::Scalar(outer));
        }
        let value = self.scalar(&source.expr);
        let dtype = self.dtype(&source.ty)?;
        let value = value?;
        self.note_guess(value);
        if !self.flow.is_dead {
            let range = if self.ty(value).is_float() {
                Range::UNBOUNDED
            } else {
                self.graph.range(value.id)
            };
            let all = self.casts.entry(Site::of(source)).or_insert(range);
            *all = all.union(range);
        }
        let id = access::cast(&mut self.graph, value, dtype);
        Some(Value::Scalar(Scalar::of(id, dtype)))
    }

    /// Whether this is a constant that only `rustc` can compute, written with its type.
    fn is_outer_cast(&mut self, source: &ExprCast) -> bool {
        let operand = match ungrouped(&source.expr) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => ungrouped(&unary.expr),
            other => other,
        };
        let Expr::Path(path) = operand else {
            return false;
        };
        let Some(ident) = path.path.get_ident() else {
            let is_no_dtype = |owner: String| matches!(self.dtype_named(&owner), Err(Some(_)));
            return owner_name(path).is_none_or(is_no_dtype);
        };
        let name = ident.unraw().to_string();
        if self.frame.find(&name).is_some() {
            return false;
        }
        match self.find_item(&name) {
            Some((Item::Const(constant), items)) if items.is_module => {
                self.try_constant(constant, items).is_none()
            }
            Some(_) => false,
            None => looks_constant(&name) || self.similar_name(&name).is_none(),
        }
    }

    /// Checks `value` against a written type, and converts it.
    pub fn annotate(
        &mut self,
        value: Value,
        ty: &Written,
        source: &impl ToTokens,
    ) -> Option<Value> {
        match (ty, &value) {
            (Written::Any, _) | (_, Value::Never) => return Some(value),
            (Written::Scalar(dtype), _) => {
                let scalar = self.expect_scalar(&value, source)?;
                return self.coerce(scalar, *dtype, source).map(Value::Scalar);
            }
            (Written::Tuple(parts), Value::Unit) if parts.is_empty() => return Some(value),
            _ if value.is_unknown() && ty.length().is_none() => return Some(value),
            _ if self.is_table_of(&value, ty) => return Some(value),
            _ => {}
        }
        let found = self.length(&value);
        let count = ty.length().or(found).unwrap_or_default();
        let mismatch = match found {
            Some(found) => {
                format!("this has {found} entries, and its type {count}; make them agree")
            }
            None => "expected an array or a tuple, as the written type says".to_owned(),
        };
        let entries = self.parts(&value, count, source, &mismatch)?;
        let checked = entries.iter().enumerate().map(|(index, entry)| {
            let entry = self.annotate(entry.clone(), ty.part(index), source);
            entry.unwrap_or(Value::Broken)
        });
        Some(Value::Array(checked.collect()))
    }

    /// Whether `value` is a table that has the type `ty` as it is, and so need not be read.
    fn is_table_of(&self, value: &Value, ty: &Written) -> bool {
        let (&Value::Table(port), Written::Array(entry, length)) = (value, ty) else {
            return false;
        };
        let port = self.ports[port];
        let holds = |dtype: DType| match (port.dtype.range(), dtype.range()) {
            (Some(range), Some(limits)) => range.within(limits),
            _ => dtype == port.dtype,
        };
        let entries_agree = match **entry {
            Written::Any => true,
            Written::Scalar(dtype) => holds(dtype),
            _ => false,
        };
        entries_agree && length.is_none_or(|length| length == port.channels())
    }

    /// Raises `value` to `dtype` as operands meet. Going down needs `as`.
    pub fn coerce(
        &mut self,
        value: Scalar,
        dtype: DType,
        source: &impl ToTokens,
    ) -> Option<Scalar> {
        let name = dtype.name;
        let target = access::loaded_type(dtype);
        if self.ty(value) > target {
            let found = ["`bool`", "an integer", "`f32`", "`f64`"][self.ty(value) as usize];
            let message = format!("expected `{name}`, found {found}; convert it with `as {name}`");
            return self.fail(source, message);
        }
        if let Some(limits) = dtype.range() {
            let value = Scalar {
                id: self.graph.convert(value.id, Type::Int),
                ..value
            };
            let range = self.graph.range(value.id);
            if range.within(limits) {
                return Some(value);
            }
            let problem = format!("this value spans {range}, which does not fit `{name}`");
            let remedy =
                "write a wider type, bound the value with `clamp`, or keep its low bits with `as`";
            return self.fail_range(source, &problem, remedy, value);
        }
        if target.is_float() {
            self.check_not_quotient(value, source)?;
        }
        self.note_taken_as(value, dtype);
        // Only `as` rounds to a power of two.
        if is_exponent_only(dtype) {
            return Some(Scalar::of(value.id, dtype));
        }
        let id = access::cast(&mut self.graph, value, dtype);
        Some(Scalar::of(id, dtype))
    }

    /// Records that `value` is annotated or stored as `dtype`.
    pub fn note_taken_as(&mut self, value: Scalar, dtype: DType) {
        if let Some(undecided) = value.undecided {
            let is_rust_float = dtype.is_float() && dtype.is_primitive();
            let ty = is_rust_float.then(|| access::loaded_type(dtype));
            self.evidence
                .meets(undecided.literal, ty.unwrap_or(Type::Int));
        }
    }
}
