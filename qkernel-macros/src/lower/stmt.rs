//! Blocks and `let`.

use syn::{Block, Expr, Item, Local, Pat, Stmt};

use super::expr::NO_MACROS;
use super::state::Lowering;
use super::value::{Value, Written};

impl<'a> Lowering<'a> {
    pub fn block(&mut self, block: &'a Block) -> Option<Value> {
        let start = self.frame.checkpoint();
        let outer_items = self.items.clone();
        self.enter_items(block);
        let mut value = Some(Value::Unit);
        let mut has_returned = false;
        for stmt in &block.stmts {
            value = self.statement(stmt);
            has_returned |= matches!(value, Some(Value::Never));
        }
        self.frame.close(&start);
        self.items = outer_items;
        if has_returned {
            Some(Value::Never)
        } else {
            value
        }
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Option<Value> {
        match stmt {
            Stmt::Local(local) => self.local(local),
            // A constant is checked even if nothing uses it.
            Stmt::Item(Item::Const(constant)) => {
                self.constant_item(constant, self.items.clone()?, &constant.ident);
            }
            Stmt::Item(_) => {}
            Stmt::Expr(expr, None) => return self.expr(expr),
            Stmt::Expr(expr, Some(_)) => {
                if let Value::Never = self.expr(expr)? {
                    return Some(Value::Never);
                }
            }
            Stmt::Macro(_) => return self.fail(stmt, NO_MACROS),
        }
        Some(Value::Unit)
    }

    fn local(&mut self, local: &'a Local) {
        match &local.init {
            Some(init) if init.diverge.is_some() => {
                let message = "`let .. else` is not supported; use `match`";
                self.errors.blame(local, message);
            }
            Some(init) => {
                let value = self.expr(&init.expr);
                self.bind_typed(&local.pat, value, &init.expr);
            }
            None => {
                let (pattern, ty) = self.split_type(&local.pat);
                self.bind(pattern, ty.map(Value::Unassigned));
            }
        }
    }

    /// Declares the names of a pattern that may have a type, as in `(a, b): (u8, f32)`.
    pub fn bind_typed(&mut self, pattern: &'a Pat, value: Option<Value>, source: &Expr) {
        let (pattern, ty) = self.split_type(pattern);
        let value = value.zip(ty);
        let value = value.and_then(|(value, ty)| self.annotate(value, &ty, source));
        self.bind(pattern, value);
    }

    fn split_type(&mut self, pattern: &'a Pat) -> (&'a Pat, Option<Written>) {
        match pattern {
            Pat::Type(typed) => (&typed.pat, self.written(&typed.ty)),
            _ => (pattern, Some(Written::Any)),
        }
    }
}
