//! Places: variables and their parts, as they are read and assigned.

use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprField, ExprIndex, Member, Token};

use super::scope::Binding;
use super::state::Lowering;
use super::value::Value;
use crate::ir::Id;
use crate::spec::ungrouped;

/// A variable, or a part of one, whose indices have been evaluated.
pub struct Place<'a> {
    source: &'a Expr,
    root: &'a Expr,
    variable: usize,
    steps: Vec<Step<'a>>,
}

/// One step from a value to a part of it.
#[derive(Clone, Copy)]
enum Step<'a> {
    Index(&'a ExprIndex, Id),
    Field(&'a ExprField),
}

/// The innermost value of `a[i].0[j]`, and the expressions that lead from it to the whole.
fn split(expr: &Expr) -> (&Expr, Vec<&Expr>) {
    let mut root = ungrouped(expr);
    let mut accessors = Vec::new();
    while let Expr::Index(ExprIndex { expr: base, .. }) | Expr::Field(ExprField { base, .. }) = root
    {
        accessors.push(root);
        root = ungrouped(base);
    }
    accessors.reverse();
    (root, accessors)
}

impl<'a> Lowering<'a> {
    fn steps(&mut self, accessors: &[&'a Expr]) -> Option<Vec<Step<'a>>> {
        let step = |accessor: &&'a Expr| match accessor {
            Expr::Index(index) => Some(Step::Index(index, self.integer(&index.index)?)),
            Expr::Field(field) => Some(Step::Field(field)),
            _ => None,
        };
        let steps: Vec<Option<Step>> = accessors.iter().map(step).collect();
        steps.into_iter().collect()
    }

    /// `a[i]` or `a.0`.
    pub fn read_part(&mut self, expr: &'a Expr) -> Option<Value> {
        let (root, accessors) = split(expr);
        // Rust reads a variable after its indices, which may assign to it.
        let temporary = (!matches!(root, Expr::Path(_))).then(|| self.expr(root));
        let steps = self.steps(&accessors);
        let whole = temporary.unwrap_or_else(|| self.array_operand(root))?;
        self.follow(whole, &steps?)
    }

    fn follow(&mut self, whole: Value, steps: &[Step]) -> Option<Value> {
        steps.iter().try_fold(whole, |value, step| match *step {
            Step::Index(source, index) => self.index(&value, index, source),
            Step::Field(source) => {
                let position = self.field_position(&value, source)?;
                self.entry(&value, position)
            }
        })
    }

    fn field_position(&mut self, tuple: &Value, source: &ExprField) -> Option<usize> {
        match (tuple, &source.member) {
            _ if tuple.is_unknown() => None,
            (Value::Array(parts), Member::Unnamed(part)) => {
                let count = parts.len();
                if (part.index as usize) < count {
                    return Some(part.index as usize);
                }
                self.fail(
                    part,
                    format!("this tuple has {count} parts, counted from 0"),
                )
            }
            _ => self.fail(
                source,
                "a kernel's values have no fields; a `Quantized` operand is already its real value",
            ),
        }
    }

    pub fn place(&mut self, source: &'a Expr) -> Option<Place<'a>> {
        let (root, accessors) = split(source);
        let steps = self.steps(&accessors);
        let name = match root {
            Expr::Path(path) => path.path.get_ident(),
            _ => None,
        };
        let variable = name.and_then(|name| self.frame.find(&name.unraw().to_string()));
        let Some(variable) = variable else {
            let message = "only a variable can be assigned; declare one with `let mut`";
            return self.fail(source, message);
        };
        Some(Place {
            source,
            root,
            variable,
            steps: steps?,
        })
    }

    pub fn read_place(&mut self, place: &Place<'a>) -> Option<Value> {
        let whole = self.expr(place.root)?;
        self.follow(whole, &place.steps)
    }

    /// `target = source`, where `value` is that of `source`.
    pub fn assign(
        &mut self,
        target: &'a Expr,
        value: Option<Value>,
        source: &Expr,
    ) -> Option<Value> {
        match ungrouped(target) {
            Expr::Infer(_) => Some(Value::Unit),
            Expr::Tuple(tuple) => self.assign_each(&tuple.elems, value, source),
            Expr::Array(array) => self.assign_each(&array.elems, value, source),
            _ => {
                let place = self.place(target)?;
                self.write_place(&place, value, source)
            }
        }
    }

    fn assign_each(
        &mut self,
        targets: &'a Punctuated<Expr, Token![,]>,
        value: Option<Value>,
        source: &Expr,
    ) -> Option<Value> {
        let mismatch = format!("expected a value of {} parts to unpack", targets.len());
        let parts = value.and_then(|value| self.parts(&value, targets.len(), source, &mismatch));
        for (index, target) in targets.iter().enumerate() {
            let part = parts.as_ref().map(|parts| parts[index].clone());
            self.assign(target, part, source);
        }
        Some(Value::Unit)
    }

    pub fn write_place(
        &mut self,
        place: &Place<'a>,
        value: Option<Value>,
        source: &Expr,
    ) -> Option<Value> {
        let variable = self.frame.variable(place.variable).clone();
        let is_first = matches!(variable.value, None | Some(Value::Unassigned(_)));
        let whole = match variable.value {
            _ if !place.steps.is_empty() => {
                let whole = self.expr(place.root)?;
                let part = value.unwrap_or(Value::Broken);
                Some(self.replaced(whole, &place.steps, part, source)?)
            }
            Some(Value::Unassigned(ty)) => {
                value.and_then(|value| self.annotate(value, &ty, source))
            }
            Some(earlier) => value.and_then(|part| self.replaced(earlier, &[], part, source)),
            None => value,
        };
        if is_first
            && let Some(value) = &whole
            && let Some(other) = self
                .frame
                .replace_first_value(place.variable, value.clone())
        {
            self.relate(&other, value, source);
        }
        self.frame.assign(place.variable, whole);
        match variable.binding {
            Binding::Captured => self.fail(
                place.source,
                "a closure cannot change what it captures; return the new value, or use `for`",
            ),
            Binding::Immutable if !is_first => self.fail(
                place.source,
                "this variable cannot be assigned; declare it with `let mut`",
            ),
            _ => Some(Value::Unit),
        }
    }

    /// `whole`, with `part` at the end of `steps`.
    fn replaced(
        &mut self,
        whole: Value,
        steps: &[Step],
        part: Value,
        source: &Expr,
    ) -> Option<Value> {
        let Some((step, deeper)) = steps.split_first() else {
            self.relate(&whole, &part, source)?;
            return Some(part);
        };
        let position = match *step {
            Step::Field(field) => self.field_position(&whole, field)?,
            Step::Index(at, index) => match self.positions(&whole, index, at)? {
                None => return Some(whole),
                Some((first, last)) if first == last => first,
                Some(_) => {
                    let message = "an assignment needs a constant index; loop over all of them, \
                                   as in `for i in 0..3 { if i == n { p[i] = v; } }`";
                    return self.fail(&*at.index, message);
                }
            },
        };
        let mut entries = self.entries(&whole, source)?.to_vec();
        entries[position] = self.replaced(entries[position].clone(), deeper, part, source)?;
        // Only an array can make the whole larger.
        if self.length(&entries[position]).is_some() {
            return self.gathered(entries.into(), source);
        }
        Some(Value::Array(entries.into()))
    }
}
