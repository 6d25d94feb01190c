//! Types written in a body: casts, annotations, and the constants that belong to a type.

use std::f64::consts;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Expr, ExprCast, ExprPath, UnOp};

use super::value::{ENTRIES_PER_STEP, Scalar, Value};
use super::{Lowering, access};
use crate::dtype::{Class, DType, power_of_two};
use crate::errors::remedy;
use crate::ir::Type;
use crate::spec::{plain_name, ungrouped};

const MATH_CONSTANTS: &[(&str, f64)] = &[
    ("PI", consts::PI),
    ("TAU", consts::TAU),
    ("E", consts::E),
    ("SQRT_2", consts::SQRT_2),
    ("LN_2", consts::LN_2),
    ("LN_10", consts::LN_10),
    ("LOG2_E", consts::LOG2_E),
    ("LOG2_10", consts::LOG2_10),
    ("LOG10_E", consts::LOG10_E),
    ("LOG10_2", consts::LOG10_2),
    ("FRAC_1_PI", consts::FRAC_1_PI),
    ("FRAC_2_PI", consts::FRAC_2_PI),
    ("FRAC_1_SQRT_2", consts::FRAC_1_SQRT_2),
    ("FRAC_2_SQRT_PI", consts::FRAC_2_SQRT_PI),
    ("FRAC_PI_2", consts::FRAC_PI_2),
    ("FRAC_PI_3", consts::FRAC_PI_3),
    ("FRAC_PI_4", consts::FRAC_PI_4),
    ("FRAC_PI_6", consts::FRAC_PI_6),
    ("FRAC_PI_8", consts::FRAC_PI_8),
    ("EULER_GAMMA", consts::EULER_GAMMA),
    ("GOLDEN_RATIO", consts::GOLDEN_RATIO),
];

impl<'a> Lowering<'a, '_> {
    fn dtype_named(&self, name: &str) -> Result<DType, Option<String>> {
        let declared = || {
            self.spec
                .keys
                .resolve(name)
                .map(|ty| self.combination.dtype(ty))
        };
        DType::named_in_body(name).map_or_else(declared, Ok)
    }

    pub(super) fn try_dtype(&self, ty: &syn::Type) -> Option<DType> {
        self.dtype_named(&plain_name(ty)?).ok()
    }

    fn dtype(&mut self, ty: &syn::Type) -> Option<DType> {
        let malformed = Err(Some(
            "expected a dtype or type variable, such as `f32` or `Input`".to_owned(),
        ));
        match plain_name(ty).map_or(malformed, |name| self.dtype_named(&name)) {
            Ok(dtype) => Some(dtype),
            Err(message) => self.fail(ty, message?),
        }
    }

    /// The type in `T::NAME`, `<T>::NAME` or `T::consts::NAME`.
    pub(super) fn owner(&self, source: &ExprPath) -> Option<DType> {
        self.dtype_named(&owner_name(source)?).ok()
    }

    pub(super) fn cast(&mut self, source: &'a ExprCast) -> Option<Value> {
        if self.is_outer_cast(source) {
            self.outer_casts.insert(source);
            let dtype = self.dtype(&source.ty)?;
            return Some(
                access::load_outer(&mut self.graph, &source.expr, dtype, self.outers).into(),
            );
        }
        let (value, dtype) = (self.scalar(&source.expr), self.dtype(&source.ty)?);
        if !dtype.is_writable() {
            return self.fail(
                &*source.ty,
                format!("`{}` is read only; cast to another float type", dtype.name),
            );
        }
        Some(access::cast(&mut self.graph, value?, dtype).into())
    }

    /// Whether this is a constant from outside the kernel, written with its type.
    fn is_outer_cast(&self, source: &ExprCast) -> bool {
        let operand = match ungrouped(&source.expr) {
            Expr::Unary(syn::ExprUnary {
                op: UnOp::Neg(_),
                expr,
                ..
            }) => ungrouped(expr),
            other => other,
        };
        let Expr::Path(path) = operand else {
            return false;
        };
        let Some(ident) = path.path.get_ident() else {
            return owner_name(path)
                .is_none_or(|owner| matches!(self.dtype_named(&owner), Err(Some(_))));
        };
        let name = ident.unraw().to_string();
        let misspelt = !name.starts_with(char::is_uppercase) && self.similar_name(&name).is_some();
        self.frame.find(&name).is_none() && self.find_item(&name).is_none() && !misspelt
    }

    /// Checks `value` against the type written on a `let`, a `const` or a nested `fn`.
    pub(super) fn annotate(
        &mut self,
        value: Value,
        ty: &'a syn::Type,
        source: &impl ToTokens,
    ) -> Option<Value> {
        let element_types: Vec<&syn::Type> = match (ty, &value) {
            (syn::Type::Infer(_), _) | (_, Value::Never) => return Some(value),
            (syn::Type::Group(group), _) => return self.annotate(value, &group.elem, source),
            (syn::Type::Reference(reference), _) => {
                return self.annotate(value, &reference.elem, source);
            }
            (syn::Type::Slice(slice), Value::Array(entries)) => vec![&slice.elem; entries.len()],
            (syn::Type::Tuple(tuple), Value::Array(parts)) if tuple.elems.len() == parts.len() => {
                tuple.elems.iter().collect()
            }
            (syn::Type::Array(array), Value::Array(entries)) => {
                if !matches!(array.len, Expr::Infer(_))
                    && self.constant_integer(&array.len)? != entries.len() as i128
                {
                    return self.fail(
                        &array.len,
                        format!("the array has {} entries; write that here", entries.len()),
                    );
                }
                vec![&array.elem; entries.len()]
            }
            _ => {
                let (dtype, scalar) = (self.dtype(ty)?, self.expect_scalar(&value, source)?);
                return self.coerce(scalar, dtype, source).map(Value::Scalar);
            }
        };
        let Value::Array(entries) = value else {
            return Some(value);
        };
        self.steps += entries.len() / ENTRIES_PER_STEP;
        let checked = entries
            .iter()
            .zip(element_types)
            .map(|(entry, ty)| self.annotate(entry.clone(), ty, source));
        checked.collect::<Option<_>>().map(Value::Array)
    }

    /// Raises `value` to `dtype` as operands meet. Going down needs `as`.
    pub(super) fn coerce(
        &mut self,
        value: Scalar,
        dtype: DType,
        source: &impl ToTokens,
    ) -> Option<Scalar> {
        let name = dtype.name;
        let target = access::loaded_type(dtype);
        if self.ty(value) > target {
            let found = ["`bool`", "an integer", "`f32`", "`f64`"][self.ty(value) as usize];
            return self.fail(
                source,
                format!("expected `{name}`, found {found}; convert it with `as {name}`"),
            );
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
        Some(
            if dtype.is_writable() {
                access::cast(&mut self.graph, value, dtype)
            } else {
                value.id
            }
            .into(),
        )
    }

    pub(super) fn associated_constant(&mut self, source: &ExprPath) -> Option<Value> {
        let Some(owner) = self.owner(source) else {
            let reported =
                owner_name(source).is_some_and(|owner| self.dtype_named(&owner) == Err(None));
            return if reported {
                None
            } else {
                self.untyped_outer(source)
            };
        };
        let name = source.path.segments.last()?.ident.to_string();
        let known: Vec<(&str, usize)> = match (owner.class, owner.range()) {
            (Class::Int { bits, .. }, Some(range)) => {
                let values = [
                    ("MIN", range.lo),
                    ("MAX", range.hi),
                    ("BITS", i128::from(bits).into()),
                ];
                values
                    .map(|(name, value)| (name, self.graph.int(value)))
                    .to_vec()
            }
            (Class::Bool, _) => vec![
                ("MIN", self.graph.bool(false)),
                ("MAX", self.graph.bool(true)),
            ],
            _ => {
                let all = float_constants(owner);
                let Some(&(_, value)) = all.iter().find(|(known, _)| *known == name) else {
                    return self.unknown_constant(source, &name, owner, &all);
                };
                let value = self.graph.float(Type::F64, value);
                let exact = !owner.is_writable()
                    || self
                        .graph
                        .float_constant(value)
                        .is_some_and(|v| !v.is_finite());
                let ty = access::loaded_type(owner);
                let id = if exact {
                    self.graph.convert(value, ty)
                } else {
                    access::cast(&mut self.graph, value.into(), owner)
                };
                return Some(id.into());
            }
        };
        match known.iter().find(|(known, _)| *known == name) {
            Some(&(_, id)) => Some(id.into()),
            None => self.unknown_constant(source, &name, owner, &known),
        }
    }

    fn unknown_constant<T>(
        &mut self,
        source: &ExprPath,
        name: &str,
        owner: DType,
        known: &[(&str, T)],
    ) -> Option<Value> {
        let names: Vec<&str> = known.iter().map(|(name, _)| *name).collect();
        self.fail(
            source,
            format!(
                "`{}` has no constant `{name}`; {}",
                owner.name,
                remedy(name, &names)
            ),
        )
    }
}

fn owner_name(source: &ExprPath) -> Option<String> {
    if let Some(qself) = &source.qself {
        return plain_name(&qself.ty);
    }
    let mut owners = source
        .path
        .segments
        .iter()
        .rev()
        .skip(1)
        .map(|segment| segment.ident.to_string());
    owners.find(|name| name != "consts")
}

fn float_constants(dtype: DType) -> Vec<(&'static str, f64)> {
    let (min, max, mantissa_bits, least_exponent) = match dtype.class {
        Class::Mini(format) => (
            format.min(),
            format.max(),
            format.mantissa_bits as i32,
            1 - format.bias,
        ),
        Class::F32 => (f32::MIN.into(), f32::MAX.into(), 23, -126),
        _ => (f64::MIN, f64::MAX, 52, -1022),
    };
    let limits = [
        ("MIN", min),
        ("MAX", max),
        ("EPSILON", power_of_two(-mantissa_bits)),
        ("MIN_POSITIVE", power_of_two(least_exponent)),
        ("INFINITY", f64::INFINITY),
        ("NEG_INFINITY", f64::NEG_INFINITY),
        ("NAN", f64::NAN),
    ];
    [&limits, MATH_CONSTANTS].concat()
}
