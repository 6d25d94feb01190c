//! What runs over a range or an array: `for`, `.sum()`, `.map(..)` and `from_fn`.
//!
//! A closure cannot assign, so it makes no difference that an iterator's items are made at once.

use std::rc::Rc;

use syn::{Expr, ExprForLoop, ExprMethodCall, ExprRange, GenericArgument, RangeLimits};

use super::call::Argument;
use super::inference::Site;
use super::state::Lowering;
use super::value::{Scalar, Value, Written};
use crate::errors::wrong_arity;
use crate::ir::{Graph, Id, Op, Type};
use crate::limits;
use crate::spec::ungrouped;

/// The methods that give an iterator, which only `for` and `sum` can take.
pub const ADAPTERS: &[&str] = &[
    "iter",
    "into_iter",
    "copied",
    "cloned",
    "rev",
    "step_by",
    "enumerate",
    "zip",
];

const EXPECTED: &str = "expected a constant range, such as `0..4`, `(0..=8).rev()` or \
                        `(0..8).step_by(2)`, or an array; a sum over a group is `.reduce_sum()`";

/// An item of an iterator. A range's integers enter the graph only if they are reached.
enum Item {
    Value(Value),
    Integer(i128),
}

impl<'a> Lowering<'a> {
    pub fn for_loop(&mut self, source: &'a ExprForLoop) -> Option<Value> {
        // After an error the body is still lowered once, for its own errors.
        let items = self.sequence(&source.expr);
        for item in items.unwrap_or_else(|| vec![Item::Value(Value::Broken)]) {
            let start = self.frame.checkpoint();
            let value = self.item_value(item);
            self.bind(&source.pat, Some(value));
            self.block(&source.body);
            self.frame.close(&start);
            self.spend(1, &*source.expr)?;
        }
        Some(Value::Unit)
    }

    fn item_value(&mut self, item: Item) -> Value {
        match item {
            Item::Value(value) => value,
            Item::Integer(value) => self.graph.int(value).into(),
        }
    }

    fn sequence(&mut self, expr: &'a Expr) -> Option<Vec<Item>> {
        let items = match ungrouped(expr) {
            Expr::Range(range) => self.range(range, expr)?,
            Expr::MethodCall(call)
                if call.method == "map" || ADAPTERS.iter().any(|name| call.method == name) =>
            {
                let items = self.nested(expr, |this| this.sequence(&call.receiver))?;
                self.adapt(items, call, expr)?
            }
            _ => {
                let array = self
                    .array_operand(expr)
                    .filter(|array| !array.is_unknown())?;
                if self.length(&array).is_none() {
                    return self.fail(expr, EXPECTED);
                }
                let entries = self.entries(&array, expr)?;
                return Some(entries.iter().cloned().map(Item::Value).collect());
            }
        };
        self.visit(items.len(), expr)?;
        Some(items)
    }

    fn range(&mut self, range: &'a ExprRange, source: &Expr) -> Option<Vec<Item>> {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return self.fail(source, EXPECTED);
        };
        let start = self.constant_integer(start);
        let end = self.constant_integer(end)?;
        let end = end + i128::from(matches!(range.limits, RangeLimits::Closed(_)));
        if end.saturating_sub(start?) > limits::STEPS as i128 {
            self.spend(usize::MAX, source)?;
        }
        Some((start?..end).map(Item::Integer).collect())
    }

    fn adapt(
        &mut self,
        mut items: Vec<Item>,
        call: &'a ExprMethodCall,
        source: &'a Expr,
    ) -> Option<Vec<Item>> {
        let name = call.method.to_string();
        let arity = usize::from(["step_by", "zip", "map"].contains(&name.as_str()));
        if call.args.len() != arity {
            return self.fail(&call.method, wrong_arity(name, arity, call.args.len()));
        }
        match name.as_str() {
            "rev" => items.reverse(),
            "step_by" => {
                let Ok(step @ 1..) = usize::try_from(self.constant_integer(&call.args[0])?) else {
                    return self.fail(&call.args[0], "expected a step of 1 or more");
                };
                items = items.into_iter().step_by(step).collect();
            }
            "enumerate" => {
                let positions = (0..items.len() as i128).map(Item::Integer).collect();
                items = self.zip(positions, items, source)?;
            }
            "zip" => {
                let others = self.nested(source, |this| this.sequence(&call.args[0]))?;
                items = self.zip(items, others, source)?;
            }
            "map" => {
                let values = self.apply_to_each(&call.args[0], items, source)?;
                items = values.into_iter().map(Item::Value).collect();
            }
            _ => {}
        }
        Some(items)
    }

    fn zip(&mut self, left: Vec<Item>, right: Vec<Item>, source: &Expr) -> Option<Vec<Item>> {
        let pair = |(a, b)| {
            let parts = [self.item_value(a), self.item_value(b)];
            self.gathered(Rc::new(parts), source).map(Item::Value)
        };
        left.into_iter().zip(right).map(pair).collect()
    }

    fn apply_to_each(
        &mut self,
        function: &'a Expr,
        items: Vec<Item>,
        source: &'a Expr,
    ) -> Option<Vec<Value>> {
        let callee = self.callee(function)?;
        let mut results = Vec::new();
        for item in items {
            self.spend(1, source)?;
            let argument = Argument {
                value: Some(self.item_value(item)),
                source: function,
            };
            let result = self.invoke(&callee, vec![argument], function);
            results.push(result.unwrap_or(Value::Broken));
        }
        Some(results)
    }

    /// `array.map(f)`.
    pub fn map(&mut self, call: &'a ExprMethodCall, source: &'a Expr) -> Option<Value> {
        if call.args.len() != 1 {
            return self.fail(&call.method, wrong_arity("map", 1, call.args.len()));
        }
        let array = self.array_operand(&call.receiver)?;
        // The result has the receiver's length, so what settles the one settles the other.
        if array.is_unknown() {
            return Some(array);
        }
        if self.length(&array).is_none() {
            let message = "only an array has `map`; a body already runs on each element";
            return self.fail(&call.method, message);
        }
        let entries = self.entries(&array, source)?;
        let items = entries.iter().cloned().map(Item::Value).collect();
        let results = self.apply_to_each(&call.args[0], items, source)?;
        self.gathered(results.into(), source)
    }

    /// `from_fn(function)`. `length` is the one in `from_fn::<T, N, _>`.
    pub fn array_from_fn(
        &mut self,
        function: &'a Expr,
        length: Option<usize>,
        source: &'a Expr,
    ) -> Option<Value> {
        let site = Site::of(source);
        let Some(length) = length.or(self.known.lengths.get(&site).copied()) else {
            self.evidence.unsized_calls.push(source);
            return Some(Value::Unsized(site));
        };
        let positions = (0..length as i128).map(Item::Integer).collect();
        let results = self.apply_to_each(function, positions, source)?;
        self.gathered(results.into(), source)
    }

    /// Reports a call of `from_fn` that nothing has given a length. Another error may be the cause,
    /// and one such call may hide the lengths of others.
    pub fn report_unknown_lengths(&mut self) {
        if let Some(&call) = self.evidence.unsized_calls.first()
            && self.errors.is_empty()
        {
            let message = "nothing says how long this array is; write its type, as in \
                           `let p: [f32; 3] = core::array::from_fn(..)`";
            self.errors.blame(call, message);
        }
    }

    /// `items.sum()` or `items.sum::<T>()`, from left to right.
    pub fn sum(&mut self, call: &'a ExprMethodCall) -> Option<Value> {
        if !call.args.is_empty() {
            return self.fail(&call.method, wrong_arity("sum", 0, call.args.len()));
        }
        let items = self.sequence(&call.receiver);
        let ty = match call.turbofish.as_ref().and_then(|list| list.args.first()) {
            Some(GenericArgument::Type(ty)) => self.written(ty)?,
            _ => Written::Any,
        };
        let mut total: Option<Scalar> = None;
        for item in items? {
            self.spend(1, call)?;
            let term = self.item_value(item);
            let term = self.annotate(term, &ty, call)?;
            let term = self.expect_scalar(&term, &*call.receiver)?;
            // Rust starts from -0, which changes no term.
            let terms: Vec<Scalar> = total.into_iter().chain([term]).collect();
            total = Some(self.meet(&terms, Type::Int, call, add_all)?);
        }
        let total = total.unwrap_or_else(|| self.empty_sum(&ty));
        self.annotate(Value::Scalar(total), &ty, call)
    }

    fn empty_sum(&mut self, ty: &Written) -> Scalar {
        match ty {
            Written::Scalar(dtype) if dtype.is_float() => self.graph.float(Type::F32, -0.0).into(),
            _ => self.graph.int(0).into(),
        }
    }
}

fn add_all(graph: &mut Graph, terms: &[Id]) -> Id {
    match terms {
        [only] => *only,
        _ => graph.op(Op::Add, terms),
    }
}
