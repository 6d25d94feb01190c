//! Blocks, `let`, assignment and `for`.

use syn::ext::IdentExt;
use syn::{Block, Expr, ExprForLoop, Item, Local, Pat, RangeLimits, Stmt};

use super::Lowering;
use super::value::{ENTRIES_PER_STEP, Value};
use crate::limits;
use crate::spec::ungrouped;

/// The expression that gives a block its value.
pub fn tail(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        Stmt::Expr(expr, None) | Stmt::Expr(expr @ Expr::Return(_), Some(_)) => Some(expr),
        _ => None,
    }
}

/// The expressions whose value may be that of `expr`: the ends of its blocks and arms.
pub fn results(expr: &Expr) -> Vec<&Expr> {
    let (mut found, mut pending) = (Vec::new(), vec![expr]);
    while let Some(expr) = pending.pop() {
        match ungrouped(expr) {
            Expr::Block(block) => pending.extend(tail(&block.block)),
            Expr::If(branch) => {
                pending.extend(branch.else_branch.iter().map(|(_, otherwise)| &**otherwise));
                pending.extend(tail(&branch.then_branch));
            }
            Expr::Match(choice) => pending.extend(choice.arms.iter().rev().map(|arm| &*arm.body)),
            other => found.push(other),
        }
    }
    found
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn block(&mut self, block: &'a Block) -> Option<Value> {
        let (start, outer_items) = (self.frame.checkpoint(), self.items.clone());
        self.enter_items(block);
        let (mut value, mut returned) = (Some(Value::Unit), false);
        for stmt in &block.stmts {
            value = self.statement(stmt);
            returned |= matches!(value, Some(Value::Never));
        }
        self.frame.close(&start);
        self.items = outer_items;
        if returned { Some(Value::Never) } else { value }
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Option<Value> {
        match stmt {
            Stmt::Local(local) => self.local(local),
            // A constant is checked even if nothing uses it.
            Stmt::Item(Item::Const(constant)) => {
                drop(self.constant_item(constant, self.items.clone()?))
            }
            Stmt::Item(_) => {}
            Stmt::Expr(expr, None) => return self.expr(expr),
            Stmt::Expr(expr, Some(_)) => {
                return self.expr(expr).map(|value| {
                    if let Value::Never = value {
                        value
                    } else {
                        Value::Unit
                    }
                });
            }
            Stmt::Macro(_) => return self.fail(stmt, super::expr::NO_MACROS),
        }
        Some(Value::Unit)
    }

    fn local(&mut self, local: &'a Local) {
        let (pattern, annotation) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            pattern => (pattern, None),
        };
        let value = match &local.init {
            None => Some(Value::Never),
            Some(init) if init.diverge.is_some() => {
                return self
                    .errors
                    .blame(local, "`let .. else` is not supported; use `match`");
            }
            Some(init) => self.expr(&init.expr).and_then(|value| match annotation {
                Some(ty) => self.annotate(value, ty, &*init.expr),
                None => Some(value),
            }),
        };
        self.bind(pattern, value);
    }

    pub(super) fn bind(&mut self, pattern: &'a Pat, value: Option<Value>) {
        match pattern {
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                self.frame.declare(
                    name.ident.unraw().to_string(),
                    value,
                    name.mutability.is_some(),
                );
            }
            Pat::Wild(_) => {}
            Pat::Paren(inner) => self.bind(&inner.pat, value),
            Pat::Reference(inner) => self.bind(&inner.pat, value),
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
                let parts = match value {
                    Some(Value::Array(parts)) if parts.len() == elems.len() => Some(parts),
                    Some(Value::Never) => Some(vec![Value::Never; elems.len()].into()),
                    Some(_) => self.fail(
                        pattern,
                        format!("expected a value of {} parts to unpack", elems.len()),
                    ),
                    None => None,
                };
                for (index, element) in elems.iter().enumerate() {
                    self.bind(element, parts.as_ref().map(|parts| parts[index].clone()));
                }
            }
            _ => self
                .errors
                .blame(pattern, "expected a name, as in `let y = ..`"),
        }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Option<Value>) -> Option<Value> {
        if let Expr::Tuple(targets) = ungrouped(target)
            && let Some(Value::Array(parts)) = &value
            && parts.len() == targets.elems.len()
        {
            let mut pairs = targets.elems.iter().zip(parts.iter());
            return pairs.try_fold(Value::Unit, |_, (target, part)| {
                self.assign(target, Some(part.clone()))
            });
        }
        let name = if let Expr::Path(path) = ungrouped(target) {
            path.path.get_ident()
        } else {
            None
        };
        let Some(index) = name.and_then(|name| self.frame.find(&name.unraw().to_string())) else {
            return self.fail(
                target,
                "only a variable can be assigned; declare one with `let mut`",
            );
        };
        let variable = self.frame.variable(index);
        let allowed = variable.mutable || matches!(variable.value, Some(Value::Never) | None);
        self.frame.assign(index, value);
        if !allowed {
            return self.fail(
                target,
                "this variable cannot be assigned; declare it with `let mut`",
            );
        }
        Some(Value::Unit)
    }

    pub(super) fn for_loop(&mut self, source: &'a ExprForLoop) -> Option<Value> {
        // After an error the body is still lowered once, for its own errors.
        let items = self
            .sequence(&source.expr)
            .map_or(vec![None], |items| items.into_iter().map(Some).collect());
        for item in items {
            let start = self.frame.checkpoint();
            let value = item.map(|item| item.unwrap_or_else(|index| self.graph.int(index).into()));
            self.bind(&source.pat, value);
            self.block(&source.body);
            self.frame.close(&start);
            self.spend(&source.expr)?;
        }
        Some(Value::Unit)
    }

    /// What a loop runs over: an array's values, or integers not yet in the graph.
    fn sequence(&mut self, expr: &'a Expr) -> Option<Vec<Result<Value, i128>>> {
        let expected = "expected a constant range, such as `0..4`, `(0..=8).rev()` or `(0..8).step_by(2)`, or an array";
        match ungrouped(expr) {
            Expr::Range(syn::ExprRange {
                start: Some(start),
                limits,
                end: Some(end),
                ..
            }) => {
                let (start, end) = (self.constant_integer(start), self.constant_integer(end));
                let (start, end) = (
                    start?,
                    end? + i128::from(matches!(limits, RangeLimits::Closed(_))),
                );
                if end.saturating_sub(start) > limits::STEPS as i128 {
                    return self.exhaust(expr);
                }
                Some((start..end).map(Err).collect())
            }
            Expr::MethodCall(call) if call.method == "rev" && call.args.is_empty() => {
                Some(self.sequence(&call.receiver)?.into_iter().rev().collect())
            }
            Expr::MethodCall(call)
                if ["iter", "into_iter", "copied"]
                    .iter()
                    .any(|name| call.method == name) =>
            {
                self.sequence(&call.receiver)
            }
            Expr::MethodCall(call) if call.method == "step_by" && call.args.len() == 1 => {
                let items = self.sequence(&call.receiver)?;
                self.steps += items.len() / ENTRIES_PER_STEP;
                match usize::try_from(self.constant_integer(&call.args[0])?) {
                    Ok(step @ 1..) => Some(items.into_iter().step_by(step).collect()),
                    _ => self.fail(&call.args[0], "expected a step of 1 or more"),
                }
            }
            Expr::Range(_) | Expr::MethodCall(_) => self.fail(expr, expected),
            _ => match self.expr(expr)? {
                Value::Array(items) => Some(items.iter().cloned().map(Ok).collect()),
                _ => self.fail(expr, expected),
            },
        }
    }
}
