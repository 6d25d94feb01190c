//! The numeric methods, called as `x.max(y)` or `f32::max(x, y)`.

use quote::ToTokens;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, Ident};

use super::Lowering;
use super::value::{Scalar, Value};
use crate::errors::{remedy, wrong_arity};
use crate::ir::{FUNCTIONS, Facts, Graph, Id, Interval, Op, Range, Round, Type};
use crate::spec::ungrouped;

/// Each method but the tabled functions, and how many arguments follow the receiver.
const METHODS: &[(&str, usize)] = &[
    ("abs", 0),
    ("abs_diff", 1),
    ("signum", 0),
    ("copysign", 1),
    ("min", 1),
    ("max", 1),
    ("clamp", 2),
    ("floor", 0),
    ("ceil", 0),
    ("trunc", 0),
    ("round", 0),
    ("round_ties_even", 0),
    ("mul_add", 2),
    ("recip", 0),
    ("sqrt", 0),
    ("powi", 1),
    ("is_nan", 0),
    ("div_round", 1),
];

/// `powi` multiplies step by step, so its exponent counts against the size of a body.
const MAX_EXPONENT: u128 = 1024;

fn methods() -> impl Iterator<Item = (&'static str, usize)> {
    METHODS.iter().copied().chain(
        FUNCTIONS
            .iter()
            .filter(|function| function.arity == 1)
            .map(|function| (function.name, 0)),
    )
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn method_call(&mut self, call: &'a ExprMethodCall) -> Option<Value> {
        if call.method == "len" && call.args.is_empty() {
            return match self.expr(&call.receiver)? {
                Value::Array(entries) => Some(self.graph.int(entries.len() as i128).into()),
                _ => self.fail(
                    &call.method,
                    "only an array has a length; a body handles one element",
                ),
            };
        }
        if let Some(turbofish) = &call.turbofish {
            self.errors.blame(
                turbofish,
                "a kernel's methods take no type arguments; remove these",
            );
        }
        let arguments: Vec<&Expr> = [&*call.receiver].into_iter().chain(&call.args).collect();
        let values = arguments
            .iter()
            .map(|argument| self.scalar(argument))
            .collect();
        self.method(&call.method, values, &arguments, call)
    }

    pub(super) fn associated_call(
        &mut self,
        callee: &'a ExprPath,
        call: &'a ExprCall,
    ) -> Option<Value> {
        let arguments: Vec<&Expr> = call.args.iter().collect();
        let mut values: Vec<Option<Scalar>> = arguments
            .iter()
            .map(|argument| self.scalar(argument))
            .collect();
        let name = &callee.path.segments.last()?.ident;
        let Some(owner) = self.owner(callee).filter(|_| !values.is_empty()) else {
            let remedy = match self.similar_name(&name.to_string()) {
                Some(similar) => format!("did you mean `{similar}`?"),
                None if methods().any(|(method, _)| name == method) => {
                    format!("write it as a method: `x.{name}()`")
                }
                None => "a kernel can call only functions nested in its body, so move it inside"
                    .to_owned(),
            };
            return self.fail(callee, format!("unknown function `{name}`; {remedy}"));
        };
        if name == "from" && values.len() == 1 {
            let value = Scalar {
                is_quotient: false,
                ..values[0]?
            };
            return self.coerce(value, owner, call).map(Value::Scalar);
        }
        values[0] = values[0].and_then(|receiver| self.coerce(receiver, owner, arguments[0]));
        self.method(name, values, &arguments, call)
    }

    fn method(
        &mut self,
        ident: &Ident,
        values: Vec<Option<Scalar>>,
        arguments: &[&'a Expr],
        source: &impl ToTokens,
    ) -> Option<Value> {
        let name = ident.to_string();
        let Some((_, arity)) = methods().find(|(method, _)| *method == name) else {
            return self.fail(ident, unknown_method(&name));
        };
        if values.len() != arity + 1 {
            return self.fail(ident, wrong_arity(&name, arity, values.len() - 1));
        }
        let values: Vec<Scalar> = values.into_iter().collect::<Option<_>>()?;
        let integer_too = [
            "abs",
            "abs_diff",
            "signum",
            "min",
            "max",
            "clamp",
            "div_round",
        ]
        .contains(&&*name);
        let floor = if integer_too { Type::Int } else { Type::F32 };
        let round = self.round;
        let result = match (&*name, &values[..]) {
            ("powi", &[x, exponent]) => {
                let exponent = self.exponent(exponent, arguments[1])?;
                self.steps += exponent.unsigned_abs() as usize;
                self.meet([x], floor, source, |graph, ty, [x]| {
                    power(graph, ty, x, exponent)
                })
            }
            ("div_round", &[a, b]) => {
                self.rounds = true;
                let op = |ty: Type| {
                    if ty.is_float() {
                        Op::Div
                    } else {
                        Op::Quotient(round)
                    }
                };
                self.meet([a, b], floor, source, |graph, ty, args| {
                    graph.op(op(ty), &args)
                })
            }
            (_, &[x]) => self.meet([x], floor, source, |graph, ty, [x]| {
                unary(graph, ty, &name, x)
            }),
            (_, &[a, b]) => self.meet([a, b], floor, source, |graph, _, args| {
                binary(graph, &name, args)
            }),
            ("clamp", &[x, lo, hi]) => self.meet([x, lo, hi], floor, source, clamp),
            _ => self.meet(
                [values[0], values[1], values[2]],
                floor,
                source,
                |graph, _, args| graph.op(Op::MulAdd, &args),
            ),
        };
        result.map(Value::Scalar)
    }

    fn exponent(&mut self, exponent: Scalar, source: &Expr) -> Option<i128> {
        match self
            .graph
            .int_constant(exponent.id)
            .filter(|value| value.magnitude() <= MAX_EXPONENT)
        {
            Some(value) => Some(value.low_bits().cast_signed()),
            None => {
                let message = format!("`powi` takes an integer literal within ±{MAX_EXPONENT}");
                self.fail(
                    ungrouped(source),
                    format!("{message}; for other powers write `(y * x.ln()).exp()`"),
                )
            }
        }
    }
}

fn unknown_method(name: &str) -> String {
    let remedy = match name.split('_').next() {
        Some("saturating" | "wrapping" | "checked" | "overflowing") => {
            "a kernel's integers never overflow, so use the plain operator, and `clamp = saturate` or `wrap`".to_owned()
        }
        Some("log") => "did you mean `ln`?".to_owned(),
        Some("pow") => "multiply the integer by itself, or use `powi` for a float result".to_owned(),
        Some("powf") => "did you mean `powi`? For other powers write `(y * x.ln()).exp()`".to_owned(),
        _ if name.ends_with("_bits") => "a kernel sees numbers, not their bits; pass the bits as an integer".to_owned(),
        Some("unsigned") => "did you mean `abs`? A kernel's integers never overflow".to_owned(),
        Some("to" | "into") => "operands are loaded as numbers already; convert with `as`".to_owned(),
        _ => remedy(name, &methods().map(|(method, _)| method).collect::<Vec<_>>()),
    };
    format!("unknown method `{name}`; {remedy}")
}

fn unary(graph: &mut Graph, ty: Type, name: &str, x: Id) -> Id {
    let op = match name {
        "abs" => Op::Abs,
        "floor" => Op::Round(Round::Down),
        "ceil" => Op::Round(Round::Up),
        "trunc" => Op::Round(Round::TowardZero),
        "round" => Op::Round(Round::NearestAway),
        "round_ties_even" => Op::Round(Round::NearestEven),
        "sqrt" => Op::Sqrt,
        "recip" => return power(graph, ty, x, -1),
        "is_nan" => {
            let ordered = graph.op(Op::Eq, &[x, x]);
            return graph.op(Op::Not, &[ordered]);
        }
        "signum" if ty == Type::Int => Op::Clamp(Range::new(-1, 1)),
        "signum" => {
            let (ordered, one) = (graph.op(Op::Eq, &[x, x]), graph.float(ty, 1.0));
            let (sign, nan) = (graph.op(Op::CopySign, &[one, x]), graph.float(ty, f64::NAN));
            let result = graph.select(ordered, sign, nan);
            graph.assume(
                result,
                Facts::Float(Interval {
                    lo: -1.0,
                    hi: 1.0,
                    nan: graph.interval(x).nan,
                }),
            );
            return result;
        }
        _ => Op::Math(
            FUNCTIONS
                .iter()
                .find(|function| function.name == name)
                .expect("a listed method"),
        ),
    };
    graph.op(op, &[x])
}

fn binary(graph: &mut Graph, name: &str, args: [Id; 2]) -> Id {
    match name {
        "min" => graph.op(Op::Min, &args),
        "max" => graph.op(Op::Max, &args),
        "copysign" => graph.op(Op::CopySign, &args),
        _ if graph[args[0]].ty.is_float() => {
            let difference = graph.op(Op::Sub, &args);
            graph.op(Op::Abs, &[difference])
        }
        // The larger less the smaller stays in the operands' lanes, where `a - b` would need a sign bit more.
        _ => {
            let (a, b) = (graph.range(args[0]), graph.range(args[1]));
            let ordered = [graph.op(Op::Max, &args), graph.op(Op::Min, &args)];
            let distance = graph.op(Op::Sub, &ordered);
            let widest = [a.hi.checked_add(-b.lo), b.hi.checked_add(-a.lo)];
            let hi = widest[0].zip(widest[1]).map(|(up, down)| up.max(down));
            hi.map_or(distance, |hi| {
                graph.bounded(distance, Range { lo: 0.into(), hi })
            })
        }
    }
}

fn power(graph: &mut Graph, ty: Type, x: Id, exponent: i128) -> Id {
    let one = graph.float(ty, 1.0);
    let start = if exponent == 0 { one } else { x };
    let product = (1..exponent.abs()).fold(start, |product, _| graph.op(Op::Mul, &[product, x]));
    if exponent < 0 {
        graph.op(Op::Div, &[one, product])
    } else {
        product
    }
}

fn clamp(graph: &mut Graph, ty: Type, [x, lo, hi]: [Id; 3]) -> Id {
    let below = graph.op(Op::Lt, &[x, lo]);
    if ty == Type::Int {
        let (low, high, capped) = (
            graph.range(lo),
            graph.range(hi),
            graph.op(Op::Min, &[x, hi]),
        );
        if low.hi <= high.lo {
            return graph.op(Op::Max, &[capped, lo]);
        }
        let result = graph.select(below, lo, capped);
        return graph.bounded(result, low.union(high));
    }
    let above = graph.op(Op::Lt, &[hi, x]);
    let capped = graph.select(above, hi, x);
    let result = graph.select(below, lo, capped);
    let (low, high) = (graph.interval(lo), graph.interval(hi));
    if !low.nan && !high.nan {
        let bounds = Interval {
            lo: low.lo.min(high.lo),
            hi: low.hi.max(high.hi),
            nan: true,
        };
        graph.assume(result, Facts::Float(bounds));
    }
    result
}
