//! `match`: a chain of `if` and `else`, whose arms must cover the subject's range.

use syn::{Arm, Expr, ExprMatch};

use super::branch::{Outcome, combine};
use super::pattern::{Case, Test};
use super::scope::{Checkpoint, Flow};
use super::state::Lowering;
use super::value::Value;
use crate::ir::{Graph, Id, Int, Op, Range};

/// One `if` of the chain, and where its `else` begins.
struct Link {
    condition: Option<Id>,
    then: Outcome,
    start: Checkpoint,
    outside: Flow,
}

impl<'a> Lowering<'a> {
    pub fn match_arms(&mut self, source: &'a ExprMatch) -> Option<Value> {
        let subject = self.subject(&source.expr);
        let mut chain = Vec::new();
        let mut covered = Some(Vec::new());
        for arm in &source.arms {
            let cases = self.cases(&arm.pat, &subject, true);
            for alternatives in runs(&cases, arm.guard.is_some()) {
                chain.push(self.link(arm, alternatives));
            }
            for case in cases {
                match (case.tests, &mut covered) {
                    (None, _) => covered = None,
                    (Some(tests), Some(covered)) if arm.guard.is_none() => covered.push(tests),
                    _ => {}
                }
            }
        }
        let value = self.close_chain(chain, source);
        if let Some(covered) = covered.filter(|_| !subject.is_unknown()) {
            self.check_covered(&subject, covered, &source.expr)?;
        }
        value
    }

    fn subject(&mut self, source: &'a Expr) -> Value {
        let value = match self.expr(source) {
            Some(Value::Scalar(scalar)) if self.ty(scalar).is_float() => self.fail(
                source,
                "`match` works on integers; compare floats with `if`",
            ),
            Some(none @ (Value::Unit | Value::Never | Value::Closure(_))) => {
                self.expect_scalar(&none, source).map(Value::Scalar)
            }
            other => other,
        };
        value.unwrap_or(Value::Broken)
    }

    /// Lowers an arm for some alternatives of its pattern, and enters the `else` that follows.
    fn link(&mut self, arm: &'a Arm, alternatives: &[Case<'a>]) -> Link {
        let scope = self.frame.checkpoint();
        self.declare_bindings(&alternatives[0]);
        let mut condition = matches_any(&mut self.graph, alternatives);
        if let Some((_, guard)) = &arm.guard {
            let guard = self.condition_if(condition, guard);
            condition = condition
                .zip(guard)
                .map(|(matches, guard)| combine(&mut self.graph, Op::And, matches, guard));
        }
        let mut then = self.arm(condition, |this| this.expr(&arm.body));
        self.frame.close(&scope);
        then.writes.retain(|&index, _| scope.has(index));
        let link = Link {
            condition,
            then,
            start: self.frame.checkpoint(),
            outside: self.flow,
        };
        let negated = self.negate(condition);
        self.enter(negated);
        link
    }

    fn close_chain(&mut self, mut chain: Vec<Link>, source: &ExprMatch) -> Option<Value> {
        // The match is exhaustive, so the last arm needs no test.
        let last = chain.pop()?;
        self.flow = Flow {
            is_dead: last.then.flow.is_dead,
            has_left: last.then.flow.has_left,
            ..last.outside
        };
        for (index, value) in last.then.writes {
            self.frame.assign(index, value);
        }
        let mut value = last.then.value;
        for link in chain.into_iter().rev() {
            let otherwise = self.leave(value, &link.start, link.outside);
            value = self.join(link.condition, link.then, otherwise, source);
        }
        value
    }

    fn check_covered(
        &mut self,
        subject: &Value,
        rows: Vec<Vec<Test>>,
        source: &Expr,
    ) -> Option<()> {
        let Some(missing) = self.nested(source, |this| this.uncovered(&rows, source))? else {
            return Some(());
        };
        let problem = match (subject, missing.first()) {
            (Value::Scalar(scalar), Some(value)) => {
                let possible = self.graph.range(scalar.id);
                format!("this value spans {possible}, and no arm matches {value}")
            }
            _ => "some values match no arm".to_owned(),
        };
        self.fail_range(source, &problem, "add a `_` arm", ())
    }

    /// Values of the tested integers that pass no row of tests, if there are any.
    ///
    /// One integer's range is cut wherever a test of it starts or ends. Within a piece each such
    /// test has one outcome, so the piece's first value stands for all of it.
    fn uncovered(&mut self, rows: &[Vec<Test>], source: &Expr) -> Option<Option<Vec<Int>>> {
        if rows.iter().any(Vec::is_empty) {
            return Some(None);
        }
        let Some(tested) = rows.first().map(|row| row[0].id) else {
            return Some(Some(Vec::new()));
        };
        let possible = self.graph.range(tested);
        let tests = rows.iter().flatten().filter(|test| test.id == tested);
        let cuts =
            tests.flat_map(|test| [Some(test.range.lo), test.range.hi.checked_add(Int::ONE)]);
        let mut starts: Vec<Int> = cuts.flatten().chain([possible.lo]).collect();
        starts.retain(|&start| possible.contains(start));
        starts.sort_unstable();
        starts.dedup();

        for start in starts {
            let passes = |test: &Test| test.id != tested || test.range.contains(start);
            let mut remaining: Vec<Vec<Test>> = Vec::new();
            for row in rows.iter().filter(|row| row.iter().all(passes)) {
                let others = row.iter().filter(|test| test.id != tested);
                remaining.push(others.copied().collect());
            }
            if remaining.iter().any(Vec::is_empty) {
                continue;
            }
            self.visit(rows.len(), source)?;
            if let Some(rest) = self.nested(source, |this| this.uncovered(&remaining, source))? {
                return Some(Some([vec![start], rest].concat()));
            }
        }
        Some(None)
    }
}

/// Splits a pattern's alternatives into runs that can share one copy of the arm.
///
/// They must bind the same values. Rust also tries a guard again for each one that matches.
fn runs<'c, 'a>(cases: &'c [Case<'a>], has_guard: bool) -> Vec<&'c [Case<'a>]> {
    let mut runs = Vec::new();
    let mut start = 0;
    for (index, case) in cases.iter().enumerate() {
        let run = &cases[start..index];
        let repeats_guard = has_guard && run.iter().any(|earlier| earlier.overlaps(case));
        if repeats_guard || !case.binds_as(&cases[start]) && !run.is_empty() {
            runs.push(run);
            start = index;
        }
    }
    runs.push(&cases[start..]);
    runs
}

fn matches_any(graph: &mut Graph, cases: &[Case]) -> Option<Id> {
    let mut any = graph.bool(false);
    for case in cases {
        let mut all = graph.bool(true);
        for test in case.tests.as_ref()? {
            let inside = is_in(graph, test.id, test.range);
            all = combine(graph, Op::And, all, inside);
        }
        any = combine(graph, Op::Or, any, all);
    }
    Some(any)
}

fn is_in(graph: &mut Graph, subject: Id, range: Range) -> Id {
    let possible = graph.range(subject);
    let Some(range) = range.intersect(possible) else {
        return graph.bool(false);
    };
    if range == possible {
        return graph.bool(true);
    }
    let lo = graph.int(range.lo);
    let hi = graph.int(range.hi);
    if lo == hi {
        return graph.op(Op::Eq, &[subject, lo]);
    }
    let above = graph.op(Op::Le, &[lo, subject]);
    let below = graph.op(Op::Le, &[subject, hi]);
    graph.op(Op::And, &[above, below])
}
