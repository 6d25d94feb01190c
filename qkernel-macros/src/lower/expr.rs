//! Expressions: the dispatch on their kind, and literals and names.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Expr, ExprPath, Item, Lit};

use super::inference::Site;
use super::state::Lowering;
use super::value::{Scalar, Undecided, Value};
use crate::dtype::DType;
use crate::ir::{Int, Range, Type};
use crate::limits;

pub const NO_MACROS: &str =
    "a macro cannot be expanded inside a kernel; write a nested `fn` instead";

impl<'a> Lowering<'a> {
    pub fn expr(&mut self, expr: &'a Expr) -> Option<Value> {
        self.spend(1, expr)?;
        self.nested(expr, |this| this.expr_by_kind(expr))
    }

    /// Runs `lower` one level deeper, within the limit that protects the stack.
    pub fn nested<T>(
        &mut self,
        source: &impl ToTokens,
        lower: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if self.depth >= limits::DEPTH {
            let limit = limits::DEPTH;
            let message = format!(
                "arrays or expressions nest more than {limit} deep; name the parts with `let`"
            );
            self.errors.over_a_limit(source, message);
            return None;
        }
        self.depth += 1;
        let value = lower(self);
        self.depth -= 1;
        value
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
            Expr::MethodCall(call) => self.method_call(call, expr),
            Expr::Call(call) => self.call(call, expr),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Index(_) | Expr::Field(_) => self.read_part(expr),
            Expr::Array(array) => self.array(array),
            Expr::Tuple(tuple) => self.tuple(tuple),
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
                self.assign(&assign.left, value, &assign.right)
            }
            other => self.fail(other, unsupported(other)),
        }
    }

    pub fn literal(&mut self, literal: &Lit) -> Option<Value> {
        match literal {
            Lit::Bool(value) => Some(self.graph.bool(value.value).into()),
            Lit::Byte(byte) => Some(self.graph.int(i128::from(byte.value())).into()),
            Lit::Int(int) if int.suffix().starts_with('f') => {
                self.float_literal(int.base10_digits(), literal)
            }
            Lit::Int(int) => self.integer_literal(int.base10_digits(), literal),
            Lit::Float(float) => self.float_literal(float.base10_digits(), literal),
            _ => self.fail(literal, "expected a number or a `bool`"),
        }
    }

    fn float_literal(&mut self, digits: &str, source: &Lit) -> Option<Value> {
        let single = digits.parse().unwrap_or(f32::NAN);
        let single = self.graph.float(Type::F32, single.into());
        let double = digits.parse().unwrap_or(f64::NAN);
        let double = self.graph.float(Type::F64, double);
        let site = Site::of(source);
        match (source.suffix(), self.known.literals.get(&site)) {
            ("f32", _) | ("", Some(Type::F32)) => Some(single.into()),
            ("f64", _) | ("", Some(_)) => Some(double.into()),
            ("", None) => Some(Value::Scalar(Scalar {
                undecided: Some(Undecided {
                    as_f64: double,
                    literal: self.evidence.literal(site),
                }),
                ..single.into()
            })),
            _ => self.fail(
                source,
                "expected the suffix `f32` or `f64`; round to other formats with `as`",
            ),
        }
    }

    fn integer_literal(&mut self, digits: &str, source: &Lit) -> Option<Value> {
        let Ok(magnitude) = digits.trim_start_matches('-').parse() else {
            let message = "this integer fits neither `i128` nor `u128`; write it as a float";
            return self.fail(source, message);
        };
        // A sign may still follow, so only the magnitude is checked.
        let suffix = source.suffix();
        let limit = DType::named_in_body(suffix)
            .and_then(DType::range)
            .map(Range::magnitude);
        if !suffix.is_empty() && limit.is_none_or(|limit| magnitude > limit) {
            let message = format!("this is not a value of the type `{suffix}`; remove the suffix");
            return self.fail(source, message);
        }
        let value = Int::new(digits.starts_with('-'), magnitude);
        Some(self.graph.int(value).into())
    }

    pub fn path(&mut self, source: &'a ExprPath) -> Option<Value> {
        let Some(ident) = source.path.get_ident() else {
            return self.associated_constant(source);
        };
        let name = ident.unraw().to_string();
        if let Some(index) = self.frame.find(&name) {
            return match self.frame.variable(index).value.clone()? {
                Value::Never | Value::Unassigned(_) => {
                    let message = format!("`{name}` may not have a value yet; assign it first");
                    self.fail(source, message)
                }
                value => Some(value),
            };
        }
        match self.find_item(&name) {
            Some((Item::Const(constant), items)) => self.constant_item(constant, items, source),
            Some(_) => self.fail(source, format!("`{name}` is a function; call it")),
            None => self.unknown_name(&name, source),
        }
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
        Expr::Macro(_) => NO_MACROS,
        Expr::Let(_) => "`if let` is not supported; use `match`",
        Expr::Range(_) => {
            "a range can only be looped over or summed; take a part of an array with a pattern, \
             as in `let [a, b, ..] = p`, or with `core::array::from_fn`"
        }
        _ => {
            "this is not supported in a kernel; a body may use `let`, `if`, `match`, `for`, \
             operators, `as`, numeric methods, arrays, closures, and nested `fn` and `const` items"
        }
    }
}
