//! Reductions, `group_index()` and `group_len()`.

use syn::{Expr, Ident};

use super::state::Lowering;
use super::value::Scalar;
use crate::ir::{Graph, Id, Int, Lane, Level, Op, Origin, Range, Reduction, Type};
use crate::limits;
use crate::spec::{Group, PortRole};

/// The groups that a body can work on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grouping {
    /// The greatest length, from which the body's ranges follow.
    pub longest: u64,
    /// Whether each of its reductions has a value for an empty group.
    pub allows_empty: bool,
}

impl Lowering<'_> {
    pub fn grouping(&self) -> Option<Grouping> {
        let has_reduced = self.ports.iter().any(|port| port.role == PortRole::Reduced);
        (self.uses_group || has_reduced).then_some(Grouping {
            longest: self.longest_group(),
            allows_empty: !self.needs_an_element,
        })
    }

    fn longest_group(&self) -> u64 {
        match self.spec.keys.group {
            Some(Group::Block(size)) => size.into(),
            _ if self.known.uses_group_index || self.evidence.uses_group_index => {
                limits::INDEXED_GROUP
            }
            _ => limits::GROUP,
        }
    }

    fn group_positions(&self) -> Range {
        Range::new(0, i128::from(self.longest_group()) - 1)
    }

    /// `group_index()` or `group_len()`.
    pub fn of_group(&mut self, origin: Origin) -> Id {
        self.uses_group = true;
        let is_blocked = matches!(self.spec.keys.group, Some(Group::Block(_)));
        let (lane, level, range) = if origin == Origin::GroupIndex {
            self.evidence.uses_group_index |= !is_blocked;
            (Lane::I32, Level::Element, self.group_positions())
        } else {
            // An empty axis has no blocks, so none is empty.
            let lengths = Range::new(is_blocked.into(), self.longest_group().into());
            (Lane::I64, Level::Group, lengths)
        };
        let op = Op::Read {
            origin,
            lane,
            range: Some(range),
            level,
        };
        self.graph.add(op, Type::Int, &[])
    }

    /// The method `ident` of the receiver and, for the forms that take one, the key in `values`.
    pub fn reduction(&mut self, ident: &Ident, values: &[Scalar], source: &Expr) -> Option<Scalar> {
        let name = ident.to_string();
        if (self.flow.is_guarded || self.flow.has_left) && !self.flow.is_dead {
            let message = format!(
                "`{name}` takes in the whole group, but this condition or an earlier `return` \
                 lets only some elements reach it; reduce before the condition, or put that \
                 inside, as in `(if c {{ v }} else {{ 0.0 }}).reduce_sum()`"
            );
            return self.fail(ident, message);
        }
        self.uses_group = true;
        let value = values[0];
        let kind = if name.contains("min") {
            Reduction::Min
        } else {
            Reduction::Max
        };
        let is_plain = ["reduce_mean", "reduce_min", "reduce_max"].contains(&name.as_str());
        let may_be_nan = is_plain && self.ty(value).is_float();
        self.needs_an_element |= name != "reduce_sum" && !may_be_nan;
        match name.as_str() {
            "reduce_sum" => self.group_sum(value, source),
            "reduce_mean" => {
                let sum = self.group_sum(value, source)?;
                let length = self.of_group(Origin::GroupLen);
                self.meet(&[sum], Type::F32, source, |graph, args| {
                    let length = graph.convert(length, graph[args[0]].ty);
                    graph.op(Op::Div, &[args[0], length])
                })
            }
            "argmin" | "argmax" => {
                let search = self.search(value, kind);
                let position = self.graph.op(Op::Find, &search);
                Some(self.graph.bounded(position, self.group_positions()).into())
            }
            "reduce_min" | "reduce_max" => self.one_of_group(value, source, |graph, value| {
                graph.op(Op::Reduce(kind), &[value])
            }),
            _ => {
                let [key, extreme] = self.search(values[1], kind);
                self.one_of_group(value, source, |graph, value| {
                    graph.op(Op::Pick, &[key, extreme, value])
                })
            }
        }
    }

    fn group_sum(&mut self, value: Scalar, source: &Expr) -> Option<Scalar> {
        let longest = Int::from(i128::from(self.longest_group()));
        self.meet(&[value], Type::Int, source, |graph, args| {
            let sum = graph.op(Op::Reduce(Reduction::Sum), args);
            if graph[sum].ty.is_float() {
                return sum;
            }
            let terms = graph.range(args[0]).union(Range::new(0, 0));
            match (terms.lo.checked_mul(longest), terms.hi.checked_mul(longest)) {
                (Some(lo), Some(hi)) => graph.bounded(sum, Range { lo, hi }),
                _ => sum,
            }
        })
    }

    /// `key` as a number, and its extreme.
    fn search(&mut self, key: Scalar, kind: Reduction) -> [Id; 2] {
        self.note_guess(key);
        let key = self.graph.convert(key.id, self.ty(key).max(Type::Int));
        [key, self.graph.op(Op::Reduce(kind), &[key])]
    }

    /// Applies a reduction that gives one of the group's own values, so a `bool` stays one.
    fn one_of_group(
        &mut self,
        value: Scalar,
        source: &Expr,
        reduce: impl Fn(&mut Graph, Id) -> Id,
    ) -> Option<Scalar> {
        let apply = |graph: &mut Graph, args: &[Id]| reduce(graph, args[0]);
        let mut result = self.meet(&[value], Type::Int, source, apply)?;
        if self.ty(value) == Type::Bool {
            result.id = self.graph.is_nonzero(result.id);
        }
        Some(result)
    }
}
