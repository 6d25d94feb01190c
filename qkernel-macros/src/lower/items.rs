//! The `fn` and `const` items of a body, and of the module around it.

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Block, Ident, Item, ItemConst, Stmt};

use super::access;
use super::inference::Site;
use super::scope::{Binding, Items};
use super::state::Lowering;
use super::value::Value;
use crate::spec::is_conditional;

fn name_of(item: &Item) -> Option<&Ident> {
    match item {
        Item::Fn(function) => Some(&function.sig.ident),
        Item::Const(constant) => Some(&constant.ident),
        _ => None,
    }
}

impl<'a> Lowering<'a> {
    pub fn enter_module(&mut self) {
        let named = self.spec.module.iter().filter_map(|item| {
            let name = name_of(item)?.unraw().to_string();
            Some((name, item))
        });
        self.items = Some(Rc::new(Items {
            named: named.collect(),
            outer: None,
            is_module: true,
        }));
    }

    pub fn enter_items(&mut self, block: &'a Block) {
        let mut named = HashMap::new();
        for stmt in &block.stmts {
            let Stmt::Item(item) = stmt else { continue };
            let Some(ident) = name_of(item) else {
                let message =
                    "only `fn` and `const` items may be nested in a kernel; move this outside";
                self.errors.blame(item, message);
                continue;
            };
            let name = ident.unraw().to_string();
            self.frame.declare(name.clone(), None, Binding::Item);
            if named.insert(name, item).is_some() && ident != "_" {
                let message = format!("`{ident}` is defined twice in this block; rename one");
                self.errors.blame(ident, message);
            }
        }
        if !named.is_empty() {
            self.items = Some(Rc::new(Items {
                named,
                outer: self.items.take(),
                is_module: false,
            }));
        }
    }

    fn visible_items(&self) -> impl Iterator<Item = &Rc<Items<'a>>> {
        std::iter::successors(self.items.as_ref(), |items| items.outer.as_ref())
    }

    /// An item and the items that it sees.
    pub fn find_item(&self, name: &str) -> Option<(&'a Item, Rc<Items<'a>>)> {
        self.visible_items()
            .find_map(|items| Some((*items.named.get(name)?, items.clone())))
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.frame.find(name).is_some() || self.find_item(name).is_some()
    }

    pub fn item_names(&self) -> Vec<&str> {
        let names = self.visible_items().flat_map(|items| items.named.keys());
        let mut names: Vec<&str> = names.map(String::as_str).collect();
        names.sort_unstable();
        names
    }

    /// Runs `lower` as the inside of the item `name`.
    pub fn inside_item(
        &mut self,
        name: &'a Ident,
        items: Rc<Items<'a>>,
        lower: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        if self.active.iter().any(|active| std::ptr::eq(*active, name)) {
            let message = format!("`{name}` is recursive; use `for` over a constant range instead");
            return self.fail(name, message);
        }
        self.active.push(name);
        let value = self.in_new_frame(Some(items), lower);
        self.active.pop();
        value
    }

    /// The value of a constant that `source` names.
    pub fn constant_item(
        &mut self,
        constant: &'a ItemConst,
        items: Rc<Items<'a>>,
        source: &impl ToTokens,
    ) -> Option<Value> {
        let is_module = items.is_module;
        let value = self.try_constant(constant, items);
        if value.is_none() && is_module {
            let name = &constant.ident;
            let message = format!(
                "the value of `{name}` is known only to Rust; build it from what a body may use, \
                 cast a number, as in `{name} as f32`, or pass a table as `Param<[T; N]>`"
            );
            return self.fail(source, message);
        }
        value
    }

    /// Reports nothing for a module's constant, which is a Rust item in its own right.
    pub fn try_constant(&mut self, constant: &'a ItemConst, items: Rc<Items<'a>>) -> Option<Value> {
        if let Some(value) = self.constants.get(&Site::of(constant)) {
            return value.clone();
        }
        let flow = mem::take(&mut self.flow);
        let value = if items.is_module {
            self.module_constant(constant, items)
        } else {
            self.evaluate_constant(constant, items)
        };
        self.flow = flow;
        self.constants.insert(Site::of(constant), value.clone());
        value
    }

    fn evaluate_constant(
        &mut self,
        constant: &'a ItemConst,
        items: Rc<Items<'a>>,
    ) -> Option<Value> {
        self.inside_item(&constant.ident, items, |this| {
            let value = this.expr(&constant.expr);
            let ty = this.written(&constant.ty)?;
            this.annotate(value?, &ty, &*constant.expr)
        })
    }

    /// Evaluates the constant where a body's rules give what Rust's do. Otherwise a number is left
    /// for `rustc` to compute, as an outer constant.
    fn module_constant(&mut self, constant: &'a ItemConst, items: Rc<Items<'a>>) -> Option<Value> {
        let errors = mem::take(&mut self.errors);
        let guesses = self.evidence.guesses;
        let value = self.evaluate_constant(constant, items);
        let is_valid = mem::replace(&mut self.errors, errors).is_empty();
        let is_certain = mem::replace(&mut self.evidence.guesses, guesses) == guesses;
        self.visit(0, &constant.ident)?;
        if is_valid && is_certain && value.is_some() && !is_conditional(&constant.attrs) {
            return value;
        }
        let dtype = self.try_dtype(&constant.ty)?;
        let name = &constant.ident;
        let expr = syn::parse_quote!(#name);
        let outer = access::load_outer(&mut self.graph, &expr, dtype, &mut self.outers);
        Some(Value::Scalar(outer))
    }
}
