//! Arrays, tuples and tables. An index that varies becomes a look-up, a gather or selects.

use std::rc::Rc;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Expr, ExprArray, ExprIndex, ExprRepeat, ExprTuple};

use super::access;
use super::state::Lowering;
use super::unknown::looks_constant;
use super::value::{Scalar, Undecided, Value};
use crate::ir::{Constant, Id, Op, Range, Type};
use crate::limits;
use crate::spec::ungrouped;

/// Up to this many rows, a select for each costs no more than a look-up for each column.
const ROWS_SELECTED: usize = 4;

impl<'a> Lowering<'a> {
    pub fn array(&mut self, source: &'a ExprArray) -> Option<Value> {
        let entries = self.each(source.elems.iter());
        let array = self.gathered(entries.clone(), source)?;
        for pair in entries.windows(2) {
            self.relate(&pair[0], &pair[1], source)?;
        }
        Some(array)
    }

    pub fn tuple(&mut self, source: &'a ExprTuple) -> Option<Value> {
        if source.elems.is_empty() {
            return Some(Value::Unit);
        }
        let parts = self.each(source.elems.iter());
        self.gathered(parts, source)
    }

    fn each(&mut self, exprs: impl Iterator<Item = &'a Expr>) -> Rc<[Value]> {
        exprs
            .map(|expr| self.expr(expr).unwrap_or(Value::Broken))
            .collect()
    }

    pub fn repeat(&mut self, source: &'a ExprRepeat) -> Option<Value> {
        let value = self.expr(&source.expr);
        let length = self.written_length(&source.len)?;
        self.gathered(vec![value?; length].into(), source)
    }

    /// The `N` of `[v; N]` or `[T; N]`.
    pub fn written_length(&mut self, source: &'a Expr) -> Option<usize> {
        match usize::try_from(self.constant_integer(source)?) {
            Ok(length) if length <= limits::TABLE_ENTRIES => Some(length),
            Ok(_) => self.fail(source, too_many_entries()),
            Err(_) => self.fail(source, "expected a length of 0 or more"),
        }
    }

    /// The array of `entries`, unless it is too large.
    pub fn gathered(&mut self, entries: Rc<[Value]>, source: &impl ToTokens) -> Option<Value> {
        let array = Value::Array(entries);
        let size = array.size(limits::TABLE_ENTRIES);
        if size > limits::TABLE_ENTRIES {
            self.errors.blame(source, too_many_entries());
        }
        self.visit(size, source)?;
        (size <= limits::TABLE_ENTRIES).then_some(array)
    }

    /// Lowers an expression where an array is expected, so that an outer name is taken for one.
    pub fn array_operand(&mut self, expr: &'a Expr) -> Option<Value> {
        let Expr::Path(source) = ungrouped(expr) else {
            return self.expr(expr);
        };
        let is_outer = match source.path.get_ident() {
            Some(ident) => {
                let name = ident.unraw().to_string();
                looks_constant(&name)
                    && !self.is_declared(&name)
                    && self.similar_name(&name).is_none()
            }
            None => self.owner(source).is_none(),
        };
        if is_outer {
            return self.outer_table(source);
        }
        self.expr(expr)
    }

    /// The number of entries, if the value is an array, a tuple or a table.
    pub fn length(&self, value: &Value) -> Option<usize> {
        match value {
            Value::Array(entries) => Some(entries.len()),
            Value::Table(port) => Some(self.ports[*port].channels()),
            _ => None,
        }
    }

    pub fn entry(&mut self, array: &Value, position: usize) -> Option<Value> {
        match *array {
            Value::Array(ref entries) => entries.get(position).cloned(),
            Value::Table(port) => {
                let entry = access::load(&mut self.graph, &self.ports, port, position);
                Some(Value::Scalar(entry))
            }
            _ => None,
        }
    }

    /// All the entries of a value that has a [`Self::length`], counted against the limits.
    pub fn entries(&mut self, array: &Value, source: &impl ToTokens) -> Option<Rc<[Value]>> {
        let length = self.length(array)?;
        self.visit(length, source)?;
        match array {
            Value::Array(entries) => Some(entries.clone()),
            _ => (0..length).map(|index| self.entry(array, index)).collect(),
        }
    }

    /// The entries of a value that must have `count`. An array with no length yet gets that one.
    pub fn parts(
        &mut self,
        value: &Value,
        count: usize,
        source: &impl ToTokens,
        mismatch: &str,
    ) -> Option<Rc<[Value]>> {
        match *value {
            Value::Broken => None,
            Value::Unsized(site) => {
                self.evidence.lengths.insert(site, count);
                None
            }
            _ if self.length(value) == Some(count) => self.entries(value, source),
            _ => self.fail(source, mismatch),
        }
    }

    /// The first and last position that `index` may name. Dead code may name none.
    pub fn positions(
        &mut self,
        array: &Value,
        index: Id,
        source: &ExprIndex,
    ) -> Option<Option<(usize, usize)>> {
        if array.is_unknown() {
            return None;
        }
        let Some(length) = self.length(array) else {
            let message = "only an array can be indexed, and a body handles one element of each \
                           operand; declare a pixel as `[T; N]`, or a table as `Param<[T; N]>`";
            return self.fail(&*source.expr, message);
        };
        let range = self.graph.range(index);
        if !range.within(Range::new(0, length as i128 - 1)) {
            let problem = format!("this index spans {range}, but the array has {length} entries");
            let remedy = "bound it with `min`, `clamp`, `&` or `%`";
            return self.fail_range(&*source.index, &problem, remedy, None);
        }
        let [first, last] = [range.lo, range.hi].map(|end| end.magnitude() as usize);
        Some(Some((first, last)))
    }

    pub fn index(&mut self, array: &Value, index: Id, source: &ExprIndex) -> Option<Value> {
        match (self.positions(array, index, source)?, array) {
            (None, _) => self.entry(array, 0).or(Some(Value::Unit)),
            (Some((first, last)), _) if first == last => self.entry(array, first),
            (_, &Value::Table(port)) => {
                let entry = access::gather(&mut self.graph, &self.ports, port, index);
                Some(Value::Scalar(entry))
            }
            (Some((first, last)), Value::Array(entries)) => {
                self.choose(&entries[..=last], first, index, source)
            }
            _ => None,
        }
    }

    /// The entry at `index`, which spans from `first` to the last entry.
    fn choose(
        &mut self,
        entries: &[Value],
        first: usize,
        index: Id,
        source: &ExprIndex,
    ) -> Option<Value> {
        self.visit(entries.len(), source)?;
        let is_constant = |scalar: &Scalar| self.graph.constant(scalar.id).is_some();
        let constants = entries
            .iter()
            .map(|entry| entry.scalar().filter(is_constant));
        if let Some(constants) = constants.collect::<Option<Vec<_>>>() {
            return self.lookup(&constants, index, source);
        }
        if let Some(width) = self.length(&entries[0])
            && entries.len() - first > ROWS_SELECTED
            && entries.iter().all(|row| self.length(row) == Some(width))
        {
            let columns = (0..width).map(|position| {
                let column = entries.iter().map(|row| self.entry(row, position));
                let column: Vec<Value> = column.collect::<Option<_>>()?;
                self.nested(source, |this| this.choose(&column, first, index, source))
            });
            return columns.collect::<Option<_>>().map(Value::Array);
        }
        let (last, others) = entries.split_last()?;
        let mut chosen = last.clone();
        for (position, entry) in others.iter().enumerate().skip(first) {
            self.spend(1, &*source.index)?;
            let is_here = self.graph.with(Op::Eq, index, position as i128);
            chosen = self.merge(is_here, Some(entry.clone()), Some(chosen), source)?;
        }
        Some(chosen)
    }

    fn lookup(&mut self, entries: &[Scalar], index: Id, source: &ExprIndex) -> Option<Value> {
        let ty = entries.iter().map(|&entry| self.ty(entry)).max()?;
        let id = self.constant_table(entries, ty.max(Type::Int), index)?;
        let mut result = self.check_fits_128_bits(id.into(), source)?;
        if ty == Type::Bool {
            result.id = self.graph.is_nonzero(result.id);
        }
        if let Some(literal) = self.note_meeting(entries) {
            let as_f64 = self.constant_table(entries, Type::F64, index)?;
            result.undecided = Some(Undecided { as_f64, literal });
        }
        if entries.iter().all(|entry| entry.narrow.is_some()) {
            result.narrow = entries[0].narrow;
        }
        Some(Value::Scalar(result))
    }

    fn constant_table(&mut self, entries: &[Scalar], ty: Type, index: Id) -> Option<Id> {
        let constant = |entry: &Scalar| {
            let id = entry.convert(&mut self.graph, ty);
            self.graph.constant(id)
        };
        let table: Rc<[Constant]> = entries.iter().map(constant).collect::<Option<_>>()?;
        Some(self.graph.add(Op::Lookup(table), ty, &[index]))
    }
}

fn too_many_entries() -> String {
    let limit = limits::TABLE_ENTRIES;
    format!("an array holds at most {limit} entries, nested ones included; split it")
}
