//! The values of expressions, and how operands of different types meet.

use std::rc::Rc;

use quote::ToTokens;
use syn::Expr;

use super::Lowering;
use crate::ir::{Graph, Id, Type};

/// Going through this many entries of an array counts as one step against the limits.
pub const ENTRIES_PER_STEP: usize = 16;

#[derive(Clone)]
pub enum Value {
    Scalar(Scalar),
    Array(Rc<[Value]>),
    Unit,
    /// The expression returns from the function; also a variable not yet assigned.
    Never,
}

#[derive(Clone, Copy)]
pub struct Scalar {
    pub id: Id,
    /// For a value made only of unsuffixed float literals, the same computed in `f64`.
    pub as_f64: Option<Id>,
    /// The direct result of an integer `/`.
    pub is_quotient: bool,
}

impl From<Id> for Scalar {
    fn from(id: Id) -> Self {
        Self {
            id,
            as_f64: None,
            is_quotient: false,
        }
    }
}

impl From<Id> for Value {
    fn from(id: Id) -> Self {
        Self::Scalar(id.into())
    }
}

impl Value {
    /// How many values this holds, itself included. Counting stops soon after `most`.
    pub fn size(&self, most: usize) -> usize {
        let (mut size, mut pending) = (1, vec![self]);
        while let Some(value) = pending.pop().filter(|_| size <= most) {
            if let Self::Array(entries) = value {
                size += entries.len();
                pending.extend(entries.iter());
            }
        }
        size
    }
}

impl Scalar {
    pub fn convert(self, graph: &mut Graph, ty: Type) -> Id {
        self.as_f64
            .filter(|_| ty == Type::F64)
            .unwrap_or_else(|| graph.convert(self.id, ty))
    }
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn ty(&self, scalar: Scalar) -> Type {
        self.graph[scalar.id].ty
    }

    /// Lowers an expression that must be a single number or `bool`.
    pub(super) fn scalar(&mut self, expr: &'a Expr) -> Option<Scalar> {
        let value = self.expr(expr)?;
        self.expect_scalar(&value, expr)
    }

    pub(super) fn expect_scalar(
        &mut self,
        value: &Value,
        source: &impl ToTokens,
    ) -> Option<Scalar> {
        match value {
            Value::Scalar(scalar) => Some(*scalar),
            Value::Array(_) => self.fail(
                source,
                "expected a number, found an array; index it, as in `TABLE[i]`",
            ),
            Value::Unit | Value::Never => {
                self.fail(source, "expected a number, but this has no value")
            }
        }
    }

    pub(super) fn condition(&mut self, expr: &'a Expr) -> Option<Id> {
        let scalar = self.scalar(expr)?;
        if self.ty(scalar) != Type::Bool {
            return self.fail(
                expr,
                "expected a `bool`; compare the number, as in `x != 0`",
            );
        }
        Some(scalar.id)
    }

    pub(super) fn integer(&mut self, expr: &'a Expr) -> Option<Id> {
        let scalar = self.scalar(expr)?;
        if self.ty(scalar).is_float() {
            return self.fail(expr, "expected an integer; convert the float with `as`");
        }
        Some(self.graph.convert(scalar.id, Type::Int))
    }

    /// An integer known while compiling.
    pub(super) fn constant_integer(&mut self, expr: &'a Expr) -> Option<i128> {
        let id = self.integer(expr)?;
        match self
            .graph
            .int_constant(id)
            .filter(|value| value.significant_bits() < 127)
        {
            Some(value) => Some(value.low_bits().cast_signed()),
            None => self.fail(
                expr,
                "expected a constant: a literal, a loop variable, or a `const` inside the body",
            ),
        }
    }

    pub(super) fn check_not_quotient(
        &mut self,
        scalar: Scalar,
        source: &impl ToTokens,
    ) -> Option<()> {
        if !scalar.is_quotient {
            return Some(());
        }
        let message = "an integer `/` truncates, and its result becomes a float here; write `a as f32 / b` for the \
                       exact quotient, or `(a / b) as f32` to keep the truncation";
        self.fail(source, message)
    }

    /// Applies `operation` to operands brought to their highest type, and at least `floor`.
    pub(super) fn meet<const N: usize>(
        &mut self,
        operands: [Scalar; N],
        floor: Type,
        source: &impl ToTokens,
        operation: impl Fn(&mut Graph, Type, [Id; N]) -> Id,
    ) -> Option<Scalar> {
        let ty = operands
            .iter()
            .fold(floor, |ty, &operand| ty.max(self.ty(operand)));
        if ty.is_float() {
            operands
                .iter()
                .try_for_each(|&operand| self.check_not_quotient(operand, source))?;
        }
        let mut apply = |ty| {
            let ids = operands.map(|operand| operand.convert(&mut self.graph, ty));
            let id = operation(&mut self.graph, ty, ids);
            (id, self.graph[id].ty)
        };
        let (id, result) = apply(ty);
        let undecided =
            result == Type::F32 && operands.iter().all(|operand| operand.as_f64.is_some());
        let as_f64 = undecided.then(|| apply(Type::F64).0);
        self.check_fits_128_bits(
            Scalar {
                id,
                as_f64,
                is_quotient: false,
            },
            source,
        )
    }

    pub(super) fn check_fits_128_bits(
        &mut self,
        scalar: Scalar,
        source: &impl ToTokens,
    ) -> Option<Scalar> {
        if self.graph.range(scalar.id).lane().is_some() {
            return Some(scalar);
        }
        let problem = "this integer may fit neither `i128` nor `u128`";
        let remedy =
            "narrow an operand with `min`, `clamp`, `&`, `%` or `as`, or compute in floats";
        let harmless = self.graph.int(0).into();
        self.fail_range(source, problem, remedy, harmless)
    }
}
