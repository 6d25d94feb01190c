//! The patterns of `match`, as sets of integer ranges.

use syn::ext::IdentExt;
use syn::{Expr, ExprMatch, Pat, RangeLimits};

use super::Lowering;
use super::value::{Scalar, Value};
use crate::ir::{Id, Int, Op, Range, Type};

impl<'a> Lowering<'a, '_> {
    /// The values that `pattern` matches. Names in it are bound to `subject`.
    pub(super) fn pattern(
        &mut self,
        pattern: &'a Pat,
        subject: Option<Scalar>,
    ) -> Option<Vec<Range>> {
        let value = match pattern {
            Pat::Wild(_) => return Some(vec![Range::UNBOUNDED]),
            Pat::Paren(inner) => return self.pattern(&inner.pat, subject),
            Pat::Or(choice) => {
                let cases: Vec<_> = choice
                    .cases
                    .iter()
                    .map(|case| self.pattern(case, subject))
                    .collect();
                return Some(cases.into_iter().collect::<Option<Vec<_>>>()?.concat());
            }
            Pat::Range(range) => {
                let lo = range
                    .start
                    .as_ref()
                    .map_or(Some(Range::UNBOUNDED.lo), |start| self.bound(start));
                let hi = range
                    .end
                    .as_ref()
                    .map_or(Some(Range::UNBOUNDED.hi), |end| self.bound(end));
                let open = range.end.is_some() && matches!(range.limits, RangeLimits::HalfOpen(_));
                let (lo, hi) = (lo?, hi?.checked_add(-Int::from(i128::from(open)))?);
                if lo > hi {
                    return self.fail(pattern, "this range is empty; write the lower bound first");
                }
                return Some(vec![Range { lo, hi }]);
            }
            Pat::Ident(binding) => {
                let name = binding.ident.unraw().to_string();
                if let Some((syn::Item::Const(constant), items)) = self.find_item(&name) {
                    self.constant_item(constant, items)?
                } else if name.starts_with(char::is_uppercase) {
                    // It would bind, and match everything, where Rust would compare.
                    return self.fail(
                        pattern,
                        format!("`{name}` is not a `const` of this body; declare it inside"),
                    );
                } else {
                    self.frame.declare(
                        name,
                        subject.map(Value::Scalar),
                        binding.mutability.is_some(),
                    );
                    let inner = binding.subpat.as_ref();
                    return inner.map_or(Some(vec![Range::UNBOUNDED]), |(_, inner)| {
                        self.pattern(inner, subject)
                    });
                }
            }
            Pat::Lit(literal) => self.literal(&literal.lit)?,
            Pat::Path(path) => self.path(path)?,
            _ => {
                return self.fail(
                    pattern,
                    "expected an integer, a range, `a | b`, a name or `_`",
                );
            }
        };
        let id = self.expect_scalar(&value, pattern)?.id;
        let integer = (!self.graph[id].ty.is_float()).then(|| self.graph.convert(id, Type::Int));
        match integer.and_then(|id| self.graph.int_constant(id)) {
            Some(value) => Some(vec![Range::single(value)]),
            None => self.fail(pattern, "expected a constant integer"),
        }
    }

    fn bound(&mut self, expr: &'a Expr) -> Option<Int> {
        let id = self.integer(expr)?;
        self.graph
            .int_constant(id)
            .or_else(|| self.fail(expr, "expected a constant integer"))
    }

    /// Whether `subject` lies in one of `ranges`.
    pub(super) fn is_in(&mut self, subject: Id, ranges: &[Range]) -> Id {
        let graph = &mut self.graph;
        let subject = graph.convert(subject, Type::Int);
        let possible = graph.range(subject);
        let mut any = graph.bool(false);
        for range in ranges.iter().filter_map(|range| range.intersect(possible)) {
            let (lo, hi) = (graph.int(range.lo), graph.int(range.hi));
            let inside = if range == possible {
                graph.bool(true)
            } else if lo == hi {
                graph.op(Op::Eq, &[subject, lo])
            } else {
                let tests = [
                    graph.op(Op::Le, &[lo, subject]),
                    graph.op(Op::Le, &[subject, hi]),
                ];
                graph.op(Op::And, &tests)
            };
            any = graph.op(Op::Or, &[any, inside]);
        }
        any
    }

    pub(super) fn check_covered(
        &mut self,
        subject: Scalar,
        mut covered: Vec<Range>,
        source: &ExprMatch,
    ) -> Option<()> {
        let possible = self.graph.range(subject.id);
        let mut first_missing = possible.lo;
        covered.sort_by_key(|range| range.lo);
        for range in covered {
            if range.contains(first_missing) {
                if range.hi >= possible.hi {
                    return Some(());
                }
                first_missing = range.hi.checked_add(Int::ONE)?;
            }
        }
        let problem = format!("this value spans {possible}, and no arm matches {first_missing}");
        self.fail_range(&*source.expr, &problem, "add a `_` arm", ())
    }
}
