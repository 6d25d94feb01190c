//! Arrays and tuples. They exist only while lowering: an index becomes a table look-up or selects.

use std::rc::Rc;

use quote::ToTokens;
use syn::{Expr, ExprField, ExprIndex, ExprRepeat, Member};

use super::Lowering;
use super::value::{ENTRIES_PER_STEP, Scalar, Value};
use crate::ir::{Constant, Id, Op, Range, Type};
use crate::limits;

impl<'a> Lowering<'a, '_> {
    pub(super) fn array(
        &mut self,
        elements: impl Iterator<Item = &'a Expr>,
        source: &Expr,
    ) -> Option<Value> {
        let values: Vec<Option<Value>> = elements.map(|element| self.expr(element)).collect();
        self.sized(values.into_iter().collect::<Option<_>>()?, source)
    }

    pub(super) fn repeat(&mut self, source: &'a ExprRepeat) -> Option<Value> {
        let (value, length) = (self.expr(&source.expr), self.constant_integer(&source.len)?);
        let Ok(length) = usize::try_from(length) else {
            return self.fail(&*source.len, "expected a length of 0 or more");
        };
        self.sized(
            vec![value?; length.min(limits::TABLE_ENTRIES + 1)].into(),
            source,
        )
    }

    fn sized(&mut self, entries: Rc<[Value]>, source: &impl ToTokens) -> Option<Value> {
        let (array, limit) = (Value::Array(entries), limits::TABLE_ENTRIES);
        let size = array.size(limit + 1) - 1;
        self.steps += size / ENTRIES_PER_STEP;
        if size > limit {
            return self.fail(
                source,
                format!("an array holds at most {limit} entries, nested ones included"),
            );
        }
        Some(array)
    }

    pub(super) fn field(&mut self, source: &'a ExprField) -> Option<Value> {
        match (self.expr(&source.base)?, &source.member) {
            (Value::Array(parts), Member::Unnamed(part)) => {
                parts.get(part.index as usize).cloned().or_else(|| {
                    self.fail(
                        part,
                        format!("this tuple has {} parts, counted from 0", parts.len()),
                    )
                })
            }
            _ => self.fail(
                source,
                "a kernel's values have no fields; a `Quantized` operand is already its real value",
            ),
        }
    }

    pub(super) fn index(&mut self, source: &'a ExprIndex) -> Option<Value> {
        let (array, index) = (self.expr(&source.expr), self.integer(&source.index));
        let Value::Array(entries) = array? else {
            let message =
                "only an array can be indexed; a body handles one element of each operand";
            return self.fail(&*source.expr, message);
        };
        let (index, length) = (index?, entries.len());
        let range = self.graph.range(index);
        if !range.within(Range::new(0, length as i128 - 1)) {
            let problem = format!("this index spans {range}, but the array has {length} entries");
            let harmless = entries.first().cloned().unwrap_or(Value::Unit);
            return self.fail_range(
                &*source.index,
                &problem,
                "bound it with `min`, `clamp`, `&` or `%`",
                harmless,
            );
        }
        let (first, last) = (range.lo.magnitude() as usize, range.hi.magnitude() as usize);
        if first == last {
            return Some(entries[last].clone());
        }
        self.steps += last / ENTRIES_PER_STEP;
        let constant = |entry: &Value| match entry {
            Value::Scalar(scalar) => self.graph.constant(scalar.id).map(|_| *scalar),
            _ => None,
        };
        if let Some(constants) = entries[..=last]
            .iter()
            .map(constant)
            .collect::<Option<Vec<_>>>()
        {
            return self.lookup(&constants, index, source);
        }
        // Rows, and values that only the running kernel knows, are chosen one by one.
        (first..last).try_fold(entries[last].clone(), |others, position| {
            self.spend(&source.index)?;
            let chosen = self.graph.with(Op::Eq, index, position as i128);
            self.merge(
                chosen,
                Some(entries[position].clone()),
                Some(others),
                source,
            )
        })
    }

    fn lookup(&mut self, entries: &[Scalar], index: Id, source: &ExprIndex) -> Option<Value> {
        let ty = entries
            .iter()
            .fold(Type::Bool, |ty, &entry| ty.max(self.ty(entry)));
        let id = self.table(entries, ty.max(Type::Int), index)?;
        let id = self.check_fits_128_bits(id.into(), source)?.id;
        let id = if ty == Type::Bool {
            self.graph.is_nonzero(id)
        } else {
            id
        };
        let undecided = entries.iter().all(|entry| entry.as_f64.is_some());
        let as_f64 = if undecided {
            self.table(entries, Type::F64, index)
        } else {
            None
        };
        Some(Value::Scalar(Scalar {
            as_f64,
            ..id.into()
        }))
    }

    fn table(&mut self, entries: &[Scalar], ty: Type, index: Id) -> Option<Id> {
        let constant = |entry: &Scalar| {
            let id = entry.convert(&mut self.graph, ty);
            self.graph.constant(id)
        };
        let table = entries
            .iter()
            .map(constant)
            .collect::<Option<Rc<[Constant]>>>()?;
        Some(self.graph.add(Op::Lookup(table), ty, &[index]))
    }
}
