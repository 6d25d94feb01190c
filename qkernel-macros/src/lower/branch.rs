//! `if`, `&&`, `||` and `return`: every arm is computed, and a select picks the result.

use std::collections::BTreeSet;

use quote::ToTokens;
use syn::{Expr, ExprBinary, ExprIf, ExprReturn};

use super::scope::{Checkpoint, Flow, Writes};
use super::state::Lowering;
use super::value::{Scalar, Value};
use crate::ir::{Constant, Graph, Id, Level, Op, Type};

/// What an arm gave, what it assigned, and how it ended.
pub struct Outcome {
    pub value: Option<Value>,
    pub writes: Writes,
    pub flow: Flow,
}

/// `And` or `Or` of two conditions. A constant settles it, so that `i > 0 && ..` rules out an arm.
pub fn combine(graph: &mut Graph, op: Op, a: Id, b: Id) -> Id {
    let decisive = Constant::Bool(op == Op::Or);
    match (graph.constant(a), graph.constant(b)) {
        (Some(value), _) if value == decisive => a,
        (_, Some(value)) if value == decisive => b,
        (Some(_), _) => b,
        (_, Some(_)) => a,
        (None, None) => graph.op(op, &[a, b]),
    }
}

impl<'a> Lowering<'a> {
    pub fn if_else(&mut self, source: &'a ExprIf) -> Option<Value> {
        let condition = self.condition(&source.cond);
        let then = self.arm(condition, |this| this.block(&source.then_branch));
        let negated = self.negate(condition);
        let otherwise = self.arm(negated, |this| match &source.else_branch {
            Some((_, otherwise)) => this.expr(otherwise),
            None => Some(Value::Unit),
        });
        self.join(condition, then, otherwise, source)
    }

    pub fn negate(&mut self, condition: Option<Id>) -> Option<Id> {
        Some(self.graph.op(Op::Not, &[condition?]))
    }

    /// `left && right` or `left || right`.
    pub fn short_circuit(&mut self, op: Op, source: &'a ExprBinary) -> Option<Value> {
        let left = self.condition(&source.left);
        let reached = if op == Op::And {
            left
        } else {
            self.negate(left)
        };
        let right = self.condition_if(reached, &source.right);
        Some(combine(&mut self.graph, op, left?, right?).into())
    }

    /// A condition whose assignments and returns happen only where `reached` holds.
    pub fn condition_if(&mut self, reached: Option<Id>, source: &'a Expr) -> Option<Id> {
        let mut condition = None;
        let evaluated = self.arm(reached, |this| {
            condition = this.condition(source);
            Some(Value::Unit)
        });
        let is_always_reached = reached.and_then(|id| self.graph.constant(id));
        let skipped = Outcome {
            value: Some(Value::Unit),
            writes: Writes::new(),
            flow: Flow {
                is_dead: self.flow.is_dead || is_always_reached == Some(Constant::Bool(true)),
                ..self.flow
            },
        };
        self.join(reached, evaluated, skipped, source);
        condition
    }

    pub fn early_return(&mut self, source: &'a ExprReturn) -> Option<Value> {
        let value = match source.expr.as_deref() {
            Some(expr) => self.expr(expr).and_then(|value| self.returned(value, expr)),
            None => self.fail(source, "expected the value to return"),
        };
        self.frame.returns.push((self.flow.path, value));
        let depends_on_element = |path| self.graph.level(path) == Level::Element;
        self.flow.has_left |= !self.flow.is_dead && self.flow.path.is_some_and(depends_on_element);
        self.flow.is_dead = true;
        Some(Value::Never)
    }

    /// The value of a function: that of the first `return` taken, else `tail`.
    pub fn with_returns(&mut self, tail: Option<Value>, source: &impl ToTokens) -> Option<Value> {
        let mut result = tail;
        for (condition, value) in std::mem::take(&mut self.frame.returns).into_iter().rev() {
            result = match condition {
                Some(condition) => self.merge(condition, value, result, source),
                None => value,
            };
        }
        result
    }

    /// Starts code that runs only where `condition` holds.
    pub fn enter(&mut self, condition: Option<Id>) {
        let Some(condition) = condition else { return };
        let path = match self.flow.path {
            Some(path) => combine(&mut self.graph, Op::And, path, condition),
            None => condition,
        };
        self.flow.path = Some(path);
        self.flow.is_dead |= self.graph.constant(path) == Some(Constant::Bool(false));
        self.flow.is_guarded |= self.graph.level(condition) == Level::Element;
    }

    /// Ends such code, undoing all that it did since `start`.
    pub fn leave(&mut self, value: Option<Value>, start: &Checkpoint, outside: Flow) -> Outcome {
        Outcome {
            value,
            writes: self.frame.undo(start),
            flow: std::mem::replace(&mut self.flow, outside),
        }
    }

    pub fn arm(
        &mut self,
        condition: Option<Id>,
        lower: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Outcome {
        let start = self.frame.checkpoint();
        let outside = self.flow;
        self.enter(condition);
        let value = lower(self);
        self.leave(value, &start, outside)
    }

    /// Merges the values and assignments of two arms.
    pub fn join(
        &mut self,
        condition: Option<Id>,
        then: Outcome,
        otherwise: Outcome,
        source: &impl ToTokens,
    ) -> Option<Value> {
        self.flow.is_dead = then.flow.is_dead && otherwise.flow.is_dead;
        self.flow.has_left = then.flow.has_left || otherwise.flow.has_left;
        let assigned = then.writes.keys().chain(otherwise.writes.keys());
        for index in assigned.copied().collect::<BTreeSet<usize>>() {
            let before = &self.frame.variable(index).value;
            let [a, b] = [&then, &otherwise].map(|arm| arm.writes.get(&index).unwrap_or(before));
            let merged = match (a.clone(), b.clone()) {
                (Some(Value::Unassigned(_)), other) if then.flow.is_dead => other,
                (other, Some(Value::Unassigned(_))) if otherwise.flow.is_dead => other,
                (none @ Some(Value::Unassigned(_)), _) | (_, none @ Some(Value::Unassigned(_))) => {
                    none
                }
                (a, b) => self.merge_if_known(condition, a, b, source),
            };
            self.frame.assign(index, merged);
        }
        self.merge_if_known(condition, then.value, otherwise.value, source)
    }

    fn merge_if_known(
        &mut self,
        condition: Option<Id>,
        then: Option<Value>,
        otherwise: Option<Value>,
        source: &impl ToTokens,
    ) -> Option<Value> {
        match condition {
            Some(condition) => self.merge(condition, then, otherwise, source),
            // The condition may only be waiting for the length that this array is about to get.
            None => then.into_iter().chain(otherwise).find(Value::is_unknown),
        }
    }

    pub fn merge(
        &mut self,
        condition: Id,
        then: Option<Value>,
        otherwise: Option<Value>,
        source: &impl ToTokens,
    ) -> Option<Value> {
        let then = then.unwrap_or(Value::Broken);
        let otherwise = otherwise.unwrap_or(Value::Broken);
        match (&then, &otherwise) {
            (Value::Never, other) | (other, Value::Never) => Some(other.clone()),
            (&Value::Scalar(a), &Value::Scalar(b)) => {
                let select =
                    |graph: &mut Graph, arms: &[Id]| graph.select(condition, arms[0], arms[1]);
                let merged = self.meet(&[a, b], Type::Bool, source, select)?;
                Some(Value::Scalar(Scalar {
                    is_quotient: a.is_quotient || b.is_quotient,
                    narrow: a.narrow.and(b.narrow),
                    ..merged
                }))
            }
            _ if then.is(&otherwise) => Some(then),
            (array @ Value::Unsized(_), other) | (other, array @ Value::Unsized(_)) => {
                self.relate(array, other, source);
                Some(array.clone())
            }
            (Value::Broken, _) | (_, Value::Broken) => None,
            _ if self.length(&then).is_some() && self.length(&then) == self.length(&otherwise) => {
                self.nested(source, |this| {
                    this.merge_entries(condition, &then, &otherwise, source)
                })
            }
            (Value::Closure(_), Value::Closure(_)) => {
                let message = "a condition cannot choose a closure; put the condition inside one";
                self.fail(source, message)
            }
            _ => self.fail(
                source,
                "every path must give a value of the same kind; is an `else` missing, or a `;` \
                 extra?",
            ),
        }
    }

    fn merge_entries(
        &mut self,
        condition: Id,
        then: &Value,
        otherwise: &Value,
        source: &impl ToTokens,
    ) -> Option<Value> {
        let left = self.entries(then, source)?;
        let right = self.entries(otherwise, source)?;
        let mut merged = Vec::new();
        for (a, b) in left.iter().zip(right.iter()) {
            let entry = self.merge(condition, Some(a.clone()), Some(b.clone()), source);
            merged.push(entry.unwrap_or(Value::Broken));
        }
        Some(Value::Array(merged.into()))
    }
}
