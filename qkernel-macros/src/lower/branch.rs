//! `if`, `match`, `&&`, `||` and `return`: every arm is computed, and a select picks the result.

use quote::ToTokens;
use syn::{Expr, ExprIf, ExprMatch, ExprReturn};

use super::Lowering;
use super::scope::Writes;
use super::value::{ENTRIES_PER_STEP, Scalar, Value};
use crate::ir::{Constant, Id, Op, Type};

/// What an arm gave, and what it assigned.
type Outcome = (Option<Value>, Writes);

impl<'a> Lowering<'a, '_> {
    pub(super) fn if_else(&mut self, source: &'a ExprIf) -> Option<Value> {
        let condition = self.condition(&source.cond);
        let then = self.arm(condition, |this| this.block(&source.then_branch));
        let negated = condition.map(|condition| self.graph.op(Op::Not, &[condition]));
        let otherwise = self.arm(negated, |this| match &source.else_branch {
            Some((_, otherwise)) => this.expr(otherwise),
            None => Some(Value::Unit),
        });
        self.join(condition, then, otherwise, source)
    }

    /// `left && right` or `left || right`. Assignments on the right happen only if it is reached.
    pub(super) fn short_circuit(&mut self, op: Op, source: &'a syn::ExprBinary) -> Option<Value> {
        let left = self.condition(&source.left);
        let reached = if op == Op::And {
            left
        } else {
            left.map(|left| self.graph.op(Op::Not, &[left]))
        };
        let right = self.condition_if(reached, &source.right);
        // As with a select, a constant settles it, so that `i > 0 && TABLE[i - 1] > x` rules out its arm.
        let settled =
            left.filter(|&left| self.graph.constant(left) == Some(Constant::Bool(op == Op::Or)));
        let both = self.graph.op(op, &[left?, right?]);
        Some(settled.unwrap_or(both).into())
    }

    /// A condition that is evaluated only where `reached` holds.
    fn condition_if(&mut self, reached: Option<Id>, source: &'a Expr) -> Option<Id> {
        let mut condition = None;
        let outcome = self.arm(reached, |this| {
            condition = this.condition(source);
            Some(Value::Unit)
        });
        self.join(reached, outcome, (Some(Value::Unit), Writes::new()), source);
        condition
    }

    pub(super) fn match_arms(&mut self, source: &'a ExprMatch) -> Option<Value> {
        let subject = self
            .scalar(&source.expr)
            .and_then(|subject| match self.ty(subject) {
                Type::Bool | Type::Int => Some(subject),
                _ => self.fail(
                    &*source.expr,
                    "`match` works on integers; compare floats with `if`",
                ),
            });
        let (mut arms, mut covered) = (Vec::new(), Some(Vec::new()));
        let outer_path = self.frame.path;
        for arm in &source.arms {
            let start = self.frame.checkpoint();
            let matched = self.pattern(&arm.pat, subject);
            let mut condition = matched
                .as_ref()
                .zip(subject)
                .map(|(ranges, subject)| self.is_in(subject.id, ranges));
            if let Some((_, guard)) = &arm.guard {
                let guard = self.condition_if(condition, guard);
                condition = condition
                    .zip(guard)
                    .map(|(matches, guard)| self.graph.op(Op::And, &[matches, guard]));
            } else {
                covered = covered
                    .zip(matched)
                    .map(|(covered, matched)| [covered, matched].concat());
            }
            let (value, mut writes) = self.arm(condition, |this| this.expr(&arm.body));
            self.frame.close(&start);
            // The names that the pattern bound end with the arm.
            writes.retain(|&index, _| start.has(index));
            arms.push((condition, (value, writes)));
            self.frame.path = condition
                .map(|taken| self.graph.op(Op::Not, &[taken]))
                .map(|rest| self.and_path(rest));
        }
        self.frame.path = outer_path;
        let complete = subject
            .zip(covered)
            .and_then(|(subject, covered)| self.check_covered(subject, covered, source));
        // The match is exhaustive, so the last arm needs no test.
        let (_, mut outcome) = arms.pop()?;
        while let Some((condition, arm)) = arms.pop() {
            let start = self.frame.checkpoint();
            outcome = (
                self.join(condition, arm, outcome, source),
                self.frame.undo(&start),
            );
        }
        outcome
            .1
            .into_iter()
            .for_each(|(index, value)| self.frame.assign(index, value));
        complete.and(outcome.0)
    }

    pub(super) fn early_return(&mut self, source: &'a ExprReturn) -> Option<Value> {
        let value = match source.expr.as_deref() {
            Some(expr) => self.returned_value(expr),
            None => self.fail(source, "expected the value to return"),
        };
        self.frame.returns.push((self.frame.path, value));
        Some(Value::Never)
    }

    fn returned_value(&mut self, expr: &'a Expr) -> Option<Value> {
        let value = self.expr(expr)?;
        if self.active.is_empty() {
            let scalar = self.expect_scalar(&value, expr)?;
            self.check_stored(scalar, expr)?;
        }
        Some(value)
    }

    fn and_path(&mut self, condition: Id) -> Id {
        self.frame
            .path
            .map_or(condition, |path| self.graph.op(Op::And, &[path, condition]))
    }

    fn arm(
        &mut self,
        condition: Option<Id>,
        lower: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Outcome {
        let (start, outside) = (self.frame.checkpoint(), (self.frame.path, self.unreachable));
        if let Some(condition) = condition {
            let path = self.and_path(condition);
            self.frame.path = Some(path);
            self.unreachable |= [condition, path]
                .iter()
                .any(|&id| self.graph.constant(id) == Some(Constant::Bool(false)));
        }
        let value = lower(self);
        (self.frame.path, self.unreachable) = outside;
        (value, self.frame.undo(&start))
    }

    /// Merges the values and assignments of two arms.
    fn join(
        &mut self,
        condition: Option<Id>,
        then: Outcome,
        otherwise: Outcome,
        source: &impl ToTokens,
    ) -> Option<Value> {
        let assigned: std::collections::BTreeSet<usize> =
            then.1.keys().chain(otherwise.1.keys()).copied().collect();
        for index in assigned {
            let before = &self.frame.variable(index).value;
            let [a, b] =
                [&then.1, &otherwise.1].map(|writes| writes.get(&index).unwrap_or(before).clone());
            let unassigned = |value: &Option<Value>, arm: &Outcome| {
                matches!(value, Some(Value::Never)) && !matches!(arm.0, Some(Value::Never))
            };
            let merged = if unassigned(&a, &then) || unassigned(&b, &otherwise) {
                Some(Value::Never)
            } else {
                condition.and_then(|condition| self.merge(condition, a, b, source))
            };
            self.frame.assign(index, merged);
        }
        self.merge(condition?, then.0, otherwise.0, source)
    }

    pub(super) fn merge(
        &mut self,
        condition: Id,
        then: Option<Value>,
        otherwise: Option<Value>,
        source: &impl ToTokens,
    ) -> Option<Value> {
        match (then?, otherwise?) {
            (Value::Never, other) | (other, Value::Never) => Some(other),
            (Value::Unit, Value::Unit) => Some(Value::Unit),
            (Value::Scalar(a), Value::Scalar(b)) => {
                let merged = self.meet([a, b], Type::Bool, source, |graph, _, [a, b]| graph.select(condition, a, b))?;
                Some(Value::Scalar(Scalar { is_quotient: a.is_quotient || b.is_quotient, ..merged }))
            }
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                self.steps += a.len() / ENTRIES_PER_STEP;
                let pairs = a.iter().cloned().zip(b.iter().cloned());
                let parts = pairs.map(|(a, b)| self.merge(condition, Some(a), Some(b), source));
                parts.collect::<Option<_>>().map(Value::Array)
            }
            _ => self
                .fail(source, "every path must give a value of the same kind; is an `else` missing, or a `;` extra?"),
        }
    }
}
