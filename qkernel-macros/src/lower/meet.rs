//! Takes values as the kinds that their uses need, and brings operands to one type.

use quote::ToTokens;
use syn::Expr;

use super::state::Lowering;
use super::value::{Scalar, Undecided, Value};
use crate::ir::{Graph, Id, Type};

impl<'a> Lowering<'a> {
    pub fn ty(&self, scalar: Scalar) -> Type {
        self.graph[scalar.id].ty
    }

    /// Lowers an expression that must be a single number or `bool`.
    pub fn scalar(&mut self, expr: &'a Expr) -> Option<Scalar> {
        let value = self.expr(expr)?;
        self.expect_scalar(&value, expr)
    }

    pub fn expect_scalar(&mut self, value: &Value, source: &impl ToTokens) -> Option<Scalar> {
        let message = match value {
            Value::Scalar(scalar) => return Some(*scalar),
            Value::Unsized(_) | Value::Broken => return None,
            Value::Array(_) | Value::Table(_) => {
                "expected a number, found an array; index it, as in `p[0]`, or use `.map(..)`"
            }
            Value::Closure(_) => "expected a number, found a closure; call it",
            Value::Unit | Value::Never | Value::Unassigned(_) => {
                "expected a number, but this has no value"
            }
        };
        self.fail(source, message)
    }

    pub fn condition(&mut self, expr: &'a Expr) -> Option<Id> {
        let scalar = self.scalar(expr)?;
        if self.ty(scalar) != Type::Bool {
            let message = "expected a `bool`; compare the number, as in `x != 0`";
            return self.fail(expr, message);
        }
        Some(scalar.id)
    }

    pub fn integer(&mut self, expr: &'a Expr) -> Option<Id> {
        let scalar = self.scalar(expr)?;
        self.expect_integer(scalar, expr)
    }

    pub fn expect_integer(&mut self, scalar: Scalar, source: &impl ToTokens) -> Option<Id> {
        if self.ty(scalar).is_float() {
            return self.fail(source, "expected an integer; convert the float with `as`");
        }
        Some(self.graph.convert(scalar.id, Type::Int))
    }

    /// An integer known while compiling.
    pub fn constant_integer(&mut self, expr: &'a Expr) -> Option<i128> {
        let id = self.integer(expr)?;
        match self.graph.int_constant(id) {
            Some(value) if value.significant_bits() < 127 => Some(value.low_bits().cast_signed()),
            _ => self.fail(
                expr,
                "expected a constant: a literal, a loop variable, or a `const` inside the body",
            ),
        }
    }

    pub fn check_not_quotient(&mut self, scalar: Scalar, source: &impl ToTokens) -> Option<()> {
        if !scalar.is_quotient {
            return Some(());
        }
        let message = "an integer `/` truncates, and its result becomes a float here; write \
                       `a as f32 / b` for the exact quotient, or `(a / b) as f32` to keep the \
                       truncation";
        self.fail(source, message)
    }

    /// Applies `operation` to operands brought to their highest type, and at least `floor`.
    pub fn meet(
        &mut self,
        operands: &[Scalar],
        floor: Type,
        source: &impl ToTokens,
        operation: impl Fn(&mut Graph, &[Id]) -> Id,
    ) -> Option<Scalar> {
        let types = operands.iter().map(|&operand| self.ty(operand));
        let ty = types.fold(floor, Type::max);
        if ty.is_float() {
            for &operand in operands {
                self.check_not_quotient(operand, source)?;
            }
        }
        let literal = self.note_meeting(operands);
        let apply = |graph: &mut Graph, ty| {
            let converted = operands.iter().map(|operand| operand.convert(graph, ty));
            let args: Vec<Id> = converted.collect();
            operation(graph, &args)
        };
        let mut result = Scalar::from(apply(&mut self.graph, ty));
        match literal {
            Some(literal) if self.ty(result) == Type::F32 => {
                let as_f64 = apply(&mut self.graph, Type::F64);
                result.undecided = Some(Undecided { as_f64, literal });
            }
            Some(literal) => self.evidence.guess(literal),
            None => {}
        }
        self.check_fits_128_bits(result, source)
    }

    /// Records what `operands` say of each other's types. If all are undecided, gives a literal.
    pub fn note_meeting(&mut self, operands: &[Scalar]) -> Option<usize> {
        let decided = operands.iter().filter(|scalar| scalar.undecided.is_none());
        let highest = decided.map(|&scalar| self.ty(scalar)).max();
        let mut undecided = operands.iter().filter_map(|scalar| scalar.undecided);
        let first = undecided.next()?.literal;
        for other in undecided {
            self.evidence.unite(first, other.literal);
        }
        let Some(ty) = highest else {
            return Some(first);
        };
        self.evidence.meets(first, ty);
        None
    }

    /// Records a use of `scalar` that does not choose the type of its literals.
    pub fn note_guess(&mut self, scalar: Scalar) {
        if let Some(undecided) = scalar.undecided {
            self.evidence.guess(undecided.literal);
        }
    }

    /// Records that Rust would give two values one type, though they do not meet.
    pub fn relate(&mut self, a: &Value, b: &Value, source: &impl ToTokens) -> Option<()> {
        match (a, b) {
            (&Value::Scalar(a), &Value::Scalar(b))
                if self.ty(a).is_float() && self.ty(b).is_float() =>
            {
                self.note_meeting(&[a, b]);
            }
            (Value::Array(left), Value::Array(right)) if !a.is(b) => {
                self.visit(left.len(), source)?;
                for (a, b) in left.iter().zip(right.iter()) {
                    self.nested(source, |this| this.relate(a, b, source))?;
                }
            }
            (&Value::Unsized(site), other) | (other, &Value::Unsized(site)) => {
                let length = self.length(other).map(|length| (site, length));
                self.evidence.lengths.extend(length);
            }
            _ => {}
        }
        Some(())
    }

    pub fn check_fits_128_bits(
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
