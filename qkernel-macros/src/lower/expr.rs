//! Expressions: the dispatch on their kind, and literals, names, arrays and calls.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Expr, ExprCall, ExprPath, Item, Lit};

use super::Lowering;
use super::value::{Scalar, Value};
use crate::dtype::DType;
use crate::errors::nearest;
use crate::ir::{Int, Range, Type};
use crate::limits;
use crate::spec::ungrouped;

pub const NO_MACROS: &str =
    "a macro cannot be expanded inside a kernel; write a nested `fn` instead";

impl<'a> Lowering<'a, '_> {
    pub(super) fn expr(&mut self, expr: &'a Expr) -> Option<Value> {
        self.spend(expr)?;
        if self.depth >= limits::DEPTH {
            let message = format!(
                "expressions nest more than {} deep; name the parts with `let`",
                limits::DEPTH
            );
            self.errors.over_a_limit(expr, message);
            return None;
        }
        self.depth += 1;
        let value = self.expr_by_kind(expr);
        self.depth -= 1;
        value
    }

    /// Counts one step of unrolling against the limits.
    pub(super) fn spend(&mut self, source: &Expr) -> Option<()> {
        self.steps += 1;
        if self.steps > limits::STEPS || self.graph.operations() > limits::OPERATIONS {
            return self.exhaust(source);
        }
        (!self.errors.is_over_a_limit()).then_some(())
    }

    pub(super) fn exhaust<T>(&mut self, source: &Expr) -> Option<T> {
        let (operations, steps) = (limits::OPERATIONS, limits::STEPS);
        let problem = format!(
            "unrolled, the body is over the limit of {operations} operations or {steps} expressions"
        );
        self.errors.over_a_limit(
            source,
            format!("{problem}; shorten its loops, or split the kernel"),
        );
        None
    }

    fn expr_by_kind(&mut self, expr: &'a Expr) -> Option<Value> {
        match expr {
            Expr::Paren(inner) => self.expr(&inner.expr),
            Expr::Group(inner) => self.expr(&inner.expr),
            Expr::Lit(literal) => self.literal(&literal.lit),
            Expr::Path(path) => self.path(path),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Cast(cast) => self.cast(cast),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Call(call) => self.call(call),
            Expr::Index(index) => self.index(index),
            Expr::Array(array) => self.array(array.elems.iter(), expr),
            Expr::Tuple(tuple) if tuple.elems.is_empty() => Some(Value::Unit),
            Expr::Tuple(tuple) => self.array(tuple.elems.iter(), expr),
            Expr::Field(field) => self.field(field),
            Expr::Repeat(repeat) => self.repeat(repeat),
            Expr::Reference(reference) if reference.mutability.is_none() => {
                self.expr(&reference.expr)
            }
            Expr::Block(block) => self.block(&block.block),
            Expr::If(branch) => self.if_else(branch),
            Expr::Match(choice) => self.match_arms(choice),
            Expr::Return(early) => self.early_return(early),
            Expr::ForLoop(source) => self.for_loop(source),
            Expr::Assign(assign) => {
                let value = self.expr(&assign.right);
                self.assign(&assign.left, value)
            }
            other => self.fail(other, unsupported(other)),
        }
    }

    pub(super) fn literal(&mut self, literal: &Lit) -> Option<Value> {
        let (digits, suffix, float) = match literal {
            Lit::Bool(value) => return Some(self.graph.bool(value.value).into()),
            Lit::Byte(byte) => return Some(self.graph.int(i128::from(byte.value())).into()),
            Lit::Int(int) => (
                int.base10_digits(),
                int.suffix(),
                int.suffix().starts_with('f'),
            ),
            Lit::Float(float) => (float.base10_digits(), float.suffix(), true),
            _ => return self.fail(literal, "expected a number or a `bool`"),
        };
        if float {
            let single = self
                .graph
                .float(Type::F32, digits.parse::<f32>().unwrap_or(f32::NAN).into());
            let double = self
                .graph
                .float(Type::F64, digits.parse().unwrap_or(f64::NAN));
            return match suffix {
                "" => Some(Value::Scalar(Scalar {
                    as_f64: Some(double),
                    ..single.into()
                })),
                "f32" => Some(single.into()),
                "f64" => Some(double.into()),
                _ => self.fail(
                    literal,
                    "expected the suffix `f32` or `f64`; round to other formats with `as`",
                ),
            };
        }
        let Ok(magnitude) = digits.trim_start_matches('-').parse() else {
            return self.fail(
                literal,
                "this integer fits neither `i128` nor `u128`; write it as a float",
            );
        };
        // A sign may still follow, so only the magnitude is checked.
        let limit = DType::named_in_body(suffix)
            .and_then(DType::range)
            .map(Range::magnitude);
        if !suffix.is_empty() && limit.is_none_or(|limit| magnitude > limit) {
            return self.fail(
                literal,
                format!("this is not a value of the type `{suffix}`; remove the suffix"),
            );
        }
        Some(
            self.graph
                .int(Int::new(digits.starts_with('-'), magnitude))
                .into(),
        )
    }

    pub(super) fn path(&mut self, source: &'a ExprPath) -> Option<Value> {
        let Some(ident) = source.path.get_ident() else {
            return self.associated_constant(source);
        };
        let name = ident.unraw().to_string();
        if let Some(index) = self.frame.find(&name) {
            return match self.frame.variable(index).value.clone()? {
                Value::Never => self.fail(
                    source,
                    format!("`{name}` may not have a value yet; assign it first"),
                ),
                value => Some(value),
            };
        }
        match self.find_item(&name) {
            Some((Item::Const(constant), items)) => self.constant_item(constant, items),
            Some(_) => self.fail(source, format!("`{name}` is a function; call it")),
            None => match self.similar_name(&name) {
                Some(similar) => self.fail(
                    source,
                    format!("unknown name `{name}`; did you mean `{similar}`?"),
                ),
                None if name.starts_with(char::is_uppercase) => self.untyped_outer(source),
                None if self.active.is_empty() => self.fail(
                    source,
                    format!("unknown name `{name}`; declare it with `let`, or as an operand"),
                ),
                None => {
                    let remedy = "a nested item cannot see the variables around it, so pass them as arguments";
                    self.fail(source, format!("unknown name `{name}`; {remedy}"))
                }
            },
        }
    }

    /// A name in scope that `name` may be a slip for. Capitals mark an outer constant instead.
    pub(super) fn similar_name(&self, name: &str) -> Option<String> {
        let known = self.frame.names().chain(self.item_names());
        let same_case = |known: &&str| {
            known.starts_with(char::is_uppercase) == name.starts_with(char::is_uppercase)
        };
        nearest(name, known.filter(same_case)).map(str::to_owned)
    }

    pub(super) fn untyped_outer<T>(&mut self, source: &ExprPath) -> Option<T> {
        let name = source.to_token_stream().to_string().replace(' ', "");
        let remedy = format!("write an outer constant with its type, as in `{name} as f32`");
        self.fail(
            source,
            format!("`{name}` is not declared in this kernel; {remedy}, or declare it in the body"),
        )
    }

    fn call(&mut self, call: &'a ExprCall) -> Option<Value> {
        let Expr::Path(callee) = ungrouped(&call.func) else {
            return self.fail(&*call.func, "expected the name of a nested `fn`");
        };
        if let Some(ident) = callee.path.get_ident()
            && let Some((Item::Fn(function), items)) = self.find_item(&ident.unraw().to_string())
        {
            return self.call_item(function, items, call);
        }
        self.associated_call(callee, call)
    }
}

fn unsupported(expr: &Expr) -> &'static str {
    match expr {
        Expr::While(_) | Expr::Loop(_) => {
            "a kernel's loops are unrolled; use `for` over a constant range"
        }
        Expr::Break(_) | Expr::Continue(_) => {
            "a kernel's loops are unrolled and run to their end; use `if` instead"
        }
        Expr::Closure(_) => "a kernel has no closures; write a nested `fn`",
        Expr::Macro(_) => NO_MACROS,
        Expr::Let(_) => "`if let` is not supported; use `match`",
        _ => {
            "this is not supported in a kernel; a body may use `let`, `if`, `match`, `for`, operators, `as`, numeric \
             methods, and nested `fn` and `const` items"
        }
    }
}
