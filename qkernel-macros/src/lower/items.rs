//! Nested `fn` and `const` items.

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use syn::ext::IdentExt;
use syn::{Block, Expr, FnArg, Ident, Item, ItemConst, ItemFn, ReturnType, Stmt};

use super::Lowering;
use super::value::Value;
use crate::errors::wrong_arity;

/// The items of a block. As in Rust they are visible all through it, and inside each other.
pub struct Items<'a> {
    named: HashMap<String, &'a Item>,
    outer: Option<Rc<Items<'a>>>,
}

/// An item and the items that it sees.
pub type Found<'a> = (&'a Item, Rc<Items<'a>>);

impl<'a> Lowering<'a, '_> {
    pub(super) fn enter_items(&mut self, block: &'a Block) {
        let mut named = HashMap::new();
        for stmt in &block.stmts {
            let Stmt::Item(item) = stmt else { continue };
            let name = match item {
                Item::Fn(function) => &function.sig.ident,
                Item::Const(constant) => &constant.ident,
                _ => {
                    self.errors.blame(
                        item,
                        "only `fn` and `const` items may be nested in a kernel; move this outside",
                    );
                    continue;
                }
            };
            if named.insert(name.unraw().to_string(), item).is_some() {
                self.errors.blame(
                    name,
                    format!("`{name}` is defined twice in this block; rename one"),
                );
            }
        }
        if !named.is_empty() {
            self.items = Some(Rc::new(Items {
                named,
                outer: self.items.take(),
            }));
        }
    }

    fn visible_items(&self) -> impl Iterator<Item = &Rc<Items<'a>>> {
        std::iter::successors(self.items.as_ref(), |items| items.outer.as_ref())
    }

    pub(super) fn find_item(&self, name: &str) -> Option<Found<'a>> {
        self.visible_items()
            .find_map(|items| Some((*items.named.get(name)?, items.clone())))
    }

    pub(super) fn item_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self
            .visible_items()
            .flat_map(|items| items.named.keys())
            .map(|n| &**n)
            .collect();
        names.sort_unstable();
        names
    }

    /// Runs `lower` with no variables in scope, as the inside of the item `name`.
    fn inside(
        &mut self,
        name: &'a Ident,
        items: Rc<Items<'a>>,
        lower: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        if self.active.iter().any(|active| std::ptr::eq(*active, name)) {
            return self.fail(
                name,
                format!("`{name}` is recursive; use `for` over a constant range instead"),
            );
        }
        self.active.push(name);
        let outside = (mem::take(&mut self.frame), self.items.replace(items));
        let value = lower(self);
        (self.frame, self.items) = outside;
        self.active.pop();
        value
    }

    pub(super) fn constant_item(
        &mut self,
        constant: &'a ItemConst,
        items: Rc<Items<'a>>,
    ) -> Option<Value> {
        if let Some(value) = self.constants.get(&std::ptr::from_ref(constant)) {
            return value.clone();
        }
        let unreachable = mem::take(&mut self.unreachable);
        let value = self.inside(&constant.ident, items, |this| {
            let value = this.expr(&constant.expr)?;
            this.annotate(value, &constant.ty, &*constant.expr)
        });
        self.unreachable = unreachable;
        self.constants.insert(constant, value.clone());
        value
    }

    pub(super) fn call_item(
        &mut self,
        function: &'a ItemFn,
        items: Rc<Items<'a>>,
        call: &'a syn::ExprCall,
    ) -> Option<Value> {
        let signature = &function.sig;
        let arguments: Vec<(Option<Value>, &Expr)> =
            call.args.iter().map(|arg| (self.expr(arg), arg)).collect();
        if !signature.generics.params.is_empty() {
            return self.fail(
                &signature.generics,
                "a nested `fn` has no generics; use the kernel's type variables",
            );
        }
        if arguments.len() != signature.inputs.len() {
            return self.fail(
                call,
                wrong_arity(&signature.ident, signature.inputs.len(), arguments.len()),
            );
        }
        let ReturnType::Type(_, result_type) = &signature.output else {
            return self.fail(
                &signature.ident,
                "a nested `fn` returns a value; add its type, such as `-> f32`",
            );
        };
        self.inside(&signature.ident, items, |this| {
            for (parameter, (value, source)) in signature.inputs.iter().zip(arguments) {
                let FnArg::Typed(parameter) = parameter else {
                    return this.fail(parameter, "a nested `fn` is a free function; remove `self`");
                };
                let value = value.and_then(|value| this.annotate(value, &parameter.ty, source));
                this.bind(&parameter.pat, value);
            }
            let result = this.function_body(&function.block)?;
            this.annotate(result, result_type, &**result_type)
        })
    }

    /// The value of a function: that of the first `return` taken, else of its last expression.
    pub(super) fn function_body(&mut self, block: &'a Block) -> Option<Value> {
        let mut result = self.block(block);
        for (condition, value) in mem::take(&mut self.frame.returns).into_iter().rev() {
            result = match condition {
                Some(condition) => self.merge(condition, value, result, block),
                None => value,
            };
        }
        result
    }
}
