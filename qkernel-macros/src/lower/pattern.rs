//! Patterns, as alternatives that each test some integers and bind some names.

use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprRange, Item, Pat, PatIdent, PatOr, RangeLimits, Token};

use super::scope::Binding;
use super::state::Lowering;
use super::value::{Value, Written};
use crate::ir::{Id, Int, Range, Type};

/// An integer must lie in a range.
#[derive(Clone, Copy)]
pub struct Test {
    pub id: Id,
    pub range: Range,
}

/// One way to match a pattern.
#[derive(Clone)]
pub struct Case<'a> {
    /// `None` after an error.
    pub tests: Option<Vec<Test>>,
    bindings: Vec<(&'a PatIdent, Value)>,
}

impl Case<'_> {
    /// The only case of a pattern that binds nothing.
    fn testing(tests: Option<Vec<Test>>) -> Vec<Self> {
        let bindings = Vec::new();
        vec![Self { tests, bindings }]
    }

    /// Matches where both do.
    fn and(&self, other: &Self) -> Self {
        let tests = self.tests.as_deref().zip(other.tests.as_deref());
        Self {
            tests: tests.map(|(first, second)| [first, second].concat()),
            bindings: [&self.bindings[..], &other.bindings[..]].concat(),
        }
    }

    pub fn binds_as(&self, other: &Self) -> bool {
        let mut pairs = self.bindings.iter().zip(&other.bindings);
        self.bindings.len() == other.bindings.len()
            && pairs.all(|(a, b)| a.0.ident == b.0.ident && a.1.is(&b.1))
    }

    /// Whether some value may match both.
    pub fn overlaps(&self, other: &Self) -> bool {
        let excludes = |a: &Test| {
            let mut tests = other.tests.iter().flatten();
            tests.any(|b| a.id == b.id && a.range.intersect(b.range).is_none())
        };
        !self.tests.iter().flatten().any(excludes)
    }
}

impl<'a> Lowering<'a> {
    /// Declares the names of a pattern that cannot fail.
    pub fn bind(&mut self, pattern: &'a Pat, value: Option<Value>) {
        let cases = self.cases(pattern, &value.unwrap_or(Value::Broken), false);
        self.declare_bindings(&cases[0]);
    }

    pub fn declare_bindings(&mut self, case: &Case) {
        for (name, value) in &case.bindings {
            let binding = match name.mutability {
                Some(_) => Binding::Mutable,
                None => Binding::Immutable,
            };
            let value = Some(value.clone()).filter(|value| !matches!(value, Value::Broken));
            self.frame
                .declare(name.ident.unraw().to_string(), value, binding);
        }
    }

    /// The ways for `value` to match, in the order that Rust tries them. There is at least one.
    pub fn cases(&mut self, pattern: &'a Pat, value: &Value, may_fail: bool) -> Vec<Case<'a>> {
        let message = match pattern {
            Pat::Wild(_) => return Case::testing(Some(Vec::new())),
            Pat::Paren(inner) => return self.cases(&inner.pat, value, may_fail),
            Pat::Reference(inner) => return self.cases(&inner.pat, value, may_fail),
            Pat::Ident(name) => return self.name(name, value, may_fail),
            Pat::Tuple(tuple) => return self.unpack(&tuple.elems, value, may_fail, pattern),
            Pat::Slice(slice) => return self.unpack(&slice.elems, value, may_fail, pattern),
            _ if !may_fail => "expected a name, as in `let y = ..`, or names in `(..)` or `[..]`",
            Pat::Or(choice) => return self.alternatives(choice, value),
            Pat::Range(range) => return Case::testing(self.range_test(range, value)),
            Pat::Lit(literal) => {
                let constant = self.literal(&literal.lit);
                return self.equality(constant, value, pattern);
            }
            Pat::Path(path) => {
                let constant = self.path(path);
                return self.equality(constant, value, pattern);
            }
            _ => "expected an integer, a range, `a | b`, a name, `_`, or such in `(..)` or `[..]`",
        };
        Case::testing(self.fail(pattern, message))
    }

    fn name(&mut self, pattern: &'a PatIdent, value: &Value, may_fail: bool) -> Vec<Case<'a>> {
        let name = pattern.ident.unraw().to_string();
        if may_fail {
            if let Some((Item::Const(constant), items)) = self.find_item(&name) {
                let constant = self.constant_item(constant, items, pattern);
                return self.equality(constant, value, pattern);
            }
            if name.starts_with(char::is_uppercase) {
                // It would bind, and match everything, where Rust would compare.
                let message = format!("`{name}` is not a `const` of this body; declare it inside");
                return Case::testing(self.fail(pattern, message));
            }
            self.check_not_outer_constant(pattern);
        }
        if pattern.by_ref.is_some() && pattern.mutability.is_some() {
            let message = "a kernel has no mutable references; assign to the variable itself";
            self.errors.blame(pattern, message);
        }
        let mut cases = match &pattern.subpat {
            Some((_, inner)) if !matches!(**inner, Pat::Rest(_)) => {
                self.cases(inner, value, may_fail)
            }
            _ => Case::testing(Some(Vec::new())),
        };
        for case in &mut cases {
            case.bindings.push((pattern, value.clone()));
        }
        cases
    }

    /// Only `rustc` knows the constants around the kernel. If this name is one, it refuses the
    /// `let` below, and shows the struct's name as the remedy.
    fn check_not_outer_constant(&mut self, pattern: &PatIdent) {
        let mut name = pattern.ident.clone();
        // Lints pass over the macro's own tokens.
        name.set_span(Span::call_site().located_at(name.span()));
        self.errors.check_once(pattern, || {
            quote! {
                const _: () = {
                    struct DeclareThisConstantInsideTheKernel;
                    let #name = DeclareThisConstantInsideTheKernel;
                };
            }
        });
    }

    fn alternatives(&mut self, choice: &'a PatOr, value: &Value) -> Vec<Case<'a>> {
        let mut cases = Vec::new();
        for alternative in &choice.cases {
            cases.extend(self.cases(alternative, value, true));
        }
        // All names stand for the one number, so the alternatives can share an arm.
        if value.scalar().is_some() {
            let all = cases.iter_mut().flat_map(|case| case.bindings.drain(..));
            let mut bindings: Vec<_> = all.collect();
            bindings.dedup_by(|a, b| a.0.ident == b.0.ident);
            for case in &mut cases {
                case.bindings.clone_from(&bindings);
            }
        }
        cases
    }

    fn unpack(
        &mut self,
        patterns: &'a Punctuated<Pat, Token![,]>,
        value: &Value,
        may_fail: bool,
        source: &Pat,
    ) -> Vec<Case<'a>> {
        let rest = patterns.iter().position(is_rest);
        let parts = self.parts_for(patterns.len(), rest, value, source);
        let mut cases = Case::testing(parts.as_ref().map(|_| Vec::new()));
        for (index, pattern) in patterns.iter().enumerate() {
            if matches!(pattern, Pat::Rest(_)) && rest == Some(index) {
                continue;
            }
            let part = parts.as_ref().map_or(&Value::Broken, |parts| &parts[index]);
            let mut more = self.cases(pattern, part, may_fail);
            let count = cases.len() * more.len();
            if count > 1 && self.spend(count * (index + 1), source).is_none() {
                cases.truncate(1);
                more.truncate(1);
            }
            let extended = |case: &Case<'a>| -> Vec<Case<'a>> {
                more.iter().map(|next| case.and(next)).collect()
            };
            cases = cases.iter().flat_map(extended).collect();
        }
        cases
    }

    /// A value for each of `count` patterns. The one at `rest` takes all that the others leave.
    fn parts_for(
        &mut self,
        count: usize,
        rest: Option<usize>,
        value: &Value,
        source: &Pat,
    ) -> Option<Vec<Value>> {
        let mismatch = match rest {
            Some(_) => format!("expected a value of {} or more parts to unpack", count - 1),
            None => format!("expected a value of {count} parts to unpack"),
        };
        match (value, rest) {
            (Value::Never, _) => Some(vec![Value::Never; count]),
            (Value::Unit, None) if count == 0 => Some(Vec::new()),
            (Value::Unassigned(Written::Any), _) => Some(vec![value.clone(); count]),
            (Value::Unassigned(ty), None) if ty.length() == Some(count) => {
                let part = |index| Value::Unassigned(ty.part(index).clone());
                Some((0..count).map(part).collect())
            }
            (_, None) => Some(self.parts(value, count, source, &mismatch)?.to_vec()),
            (_, Some(_)) if value.is_unknown() => None,
            (_, Some(rest)) => {
                let Some(length) = self.length(value).filter(|length| length + 1 >= count) else {
                    return self.fail(source, mismatch);
                };
                let mut parts = self.entries(value, source)?.to_vec();
                let middle = parts.drain(rest..rest + length + 1 - count).collect();
                parts.insert(rest, Value::Array(middle));
                Some(parts)
            }
        }
    }

    fn range_test(&mut self, range: &'a ExprRange, value: &Value) -> Option<Vec<Test>> {
        let lo = self.bound(range.start.as_deref(), Range::UNBOUNDED.lo);
        let mut hi = self.bound(range.end.as_deref(), Range::UNBOUNDED.hi)?;
        if range.end.is_some() && matches!(range.limits, RangeLimits::HalfOpen(_)) {
            hi = hi.checked_add(-Int::ONE)?;
        }
        let lo = lo?;
        if lo > hi {
            return self.fail(range, "this range is empty; write the lower bound first");
        }
        Some(vec![self.test(value, Range { lo, hi }, range)?])
    }

    fn bound(&mut self, expr: Option<&'a Expr>, default: Int) -> Option<Int> {
        let Some(expr) = expr else {
            return Some(default);
        };
        let id = self.integer(expr)?;
        let constant = self.graph.int_constant(id);
        constant.or_else(|| self.fail(expr, "expected a constant integer"))
    }

    fn equality(
        &mut self,
        constant: Option<Value>,
        value: &Value,
        source: &impl ToTokens,
    ) -> Vec<Case<'a>> {
        Case::testing(constant.and_then(|constant| self.equality_tests(&constant, value, source)))
    }

    fn equality_tests(
        &mut self,
        constant: &Value,
        value: &Value,
        source: &impl ToTokens,
    ) -> Option<Vec<Test>> {
        if let Value::Array(constants) = constant {
            let mismatch = "this constant has another shape than the value that is matched";
            let parts = self.parts(value, constants.len(), source, mismatch)?;
            let mut tests = Vec::new();
            for (constant, part) in constants.iter().zip(parts.iter()) {
                tests.extend(self.equality_tests(constant, part, source)?);
            }
            return Some(tests);
        }
        let constant = self.expect_scalar(constant, source)?;
        let is_integer = !self.ty(constant).is_float();
        let id = is_integer.then(|| self.graph.convert(constant.id, Type::Int));
        let Some(constant) = id.and_then(|id| self.graph.int_constant(id)) else {
            return self.fail(source, "expected a constant integer");
        };
        Some(vec![self.test(value, Range::single(constant), source)?])
    }

    fn test(&mut self, value: &Value, range: Range, source: &impl ToTokens) -> Option<Test> {
        let scalar = self.expect_scalar(value, source)?;
        if self.ty(scalar).is_float() {
            return self.fail(
                source,
                "`match` works on integers; compare floats with `if`",
            );
        }
        let id = self.graph.convert(scalar.id, Type::Int);
        Some(Test { id, range })
    }
}

/// `..` or `name @ ..`.
fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Rest(_) => true,
        Pat::Ident(name) => name
            .subpat
            .as_ref()
            .is_some_and(|(_, inner)| is_rest(inner)),
        _ => false,
    }
}
