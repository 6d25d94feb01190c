//! Drops operations that ranges show to be idle, and puts the rest in the forms that later passes
//! match.

use crate::dtype::Specials;
use crate::ir::{Constant, Graph, Id, Int, Op, Program, Range, Type};

/// How often one node is simplified before moving on. No chain of the rules below is longer.
const ROUNDS: usize = 4;

pub fn run(program: &Program) -> Program {
    program.rewrite(|graph, id| {
        let simpler = std::iter::successors(Some(id), |&id| simplify(graph, id));
        simpler.take(ROUNDS + 1).last()
    })
}

fn simplify(graph: &mut Graph, id: Id) -> Option<Id> {
    let node = graph[id].clone();
    let commutes = matches!(
        node.op,
        Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max | Op::Eq
    );
    match (node.ty, &node.args[..]) {
        (_, []) => None,
        (Type::Int, _) if graph.range(id).lo == graph.range(id).hi => {
            Some(graph.int(graph.range(id).lo))
        }
        (_, &[a, b]) if commutes && graph.constant(a).is_some() && graph.constant(b).is_none() => {
            Some(graph.op(node.op, &[b, a]))
        }
        (_, &[condition, a, b]) if node.op == Op::Select => select(graph, condition, a, b),
        (Type::Bool, args) => logic(graph, &node.op, args),
        (Type::Int, &[a]) => integer_unary(graph, id, &node.op, a),
        (Type::Int, &[a, b]) => integer_binary(graph, id, &node.op, a, b),
        (ty, args) => float(graph, ty, &node.op, args),
    }
}

fn select(graph: &mut Graph, condition: Id, a: Id, b: Id) -> Option<Id> {
    if graph.constant(condition).is_some() || a == b {
        return Some(graph.select(condition, a, b));
    }
    if let Some([opposite]) = graph.args_of(condition, &Op::Not) {
        return Some(graph.select(opposite, b, a));
    }
    let [left, right] = graph.args_of(condition, &Op::Lt)?;
    let integer = graph[a].ty == Type::Int;
    if [left, right] == [a, b] {
        return Some(graph.op(if integer { Op::Min } else { Op::Lesser }, &[a, b]));
    }
    if [left, right] == [b, a] {
        return Some(graph.op(if integer { Op::Max } else { Op::Greater }, &[a, b]));
    }
    // The outer half of a float `clamp`: with ordered bounds, the capped value is below `lo` only
    // if `x` is.
    let [hi, x] = graph.args_of(b, &Op::Lesser)?;
    let ordered = graph.interval(a).hi <= graph.interval(hi).lo;
    ([left, right] == [x, a] && ordered).then(|| graph.op(Op::Greater, &[a, b]))
}

fn logic(graph: &mut Graph, op: &Op, args: &[Id]) -> Option<Id> {
    let &[a, b] = args else {
        return graph
            .args_of(args[0], &Op::Not)
            .map(|[twice_negated]| twice_negated);
    };
    match (graph[a].ty, op, graph.constant(b)) {
        (_, Op::And, Some(Constant::Bool(keep))) => Some(if keep { a } else { b }),
        (_, Op::Or, Some(Constant::Bool(decides))) => Some(if decides { b } else { a }),
        (Type::Int, Op::Le, _) => {
            let greater = graph.op(Op::Lt, &[b, a]);
            let greater = simplify(graph, greater).unwrap_or(greater);
            Some(graph.op(Op::Not, &[greater]))
        }
        (Type::Int, Op::Lt, _) if graph.range(a).hi < graph.range(b).lo => Some(graph.bool(true)),
        (Type::Int, Op::Lt, _) if graph.range(a).lo >= graph.range(b).hi => Some(graph.bool(false)),
        (Type::Int, Op::Eq, _) if graph.range(a).intersect(graph.range(b)).is_none() => {
            Some(graph.bool(false))
        }
        (Type::Int, Op::Eq, Some(Constant::Int(Int::ZERO))) => {
            let [truth] = graph.args_of(a, &Op::Convert)?;
            Some(graph.op(Op::Not, &[truth]))
        }
        (Type::F32 | Type::F64, Op::Eq, _) if a == b && !graph.interval(a).nan => {
            Some(graph.bool(true))
        }
        _ => None,
    }
}

fn integer_unary(graph: &mut Graph, id: Id, op: &Op, a: Id) -> Option<Id> {
    let inner = graph[a].clone();
    match (op, &inner.op) {
        (Op::Abs, _) if !graph.range(a).has_negatives() => Some(a),
        (Op::Neg, _) => {
            let zero = graph.int(0);
            Some(graph.op(Op::Sub, &[zero, a]))
        }
        (&Op::Wrap { bits, signed }, _) if graph.range(a).within(Range::of_bits(bits, signed)) => {
            Some(a)
        }
        (
            &Op::Wrap {
                bits,
                signed: false,
            },
            _,
        ) => {
            let mask = graph.int(Range::of_bits(bits, false).hi);
            Some(graph.op(Op::And, &[a, mask]))
        }
        (Op::Clamp(bounds), _) if graph.range(a).within(*bounds) => Some(a),
        (Op::Clamp(outer), Op::Clamp(bounds)) => {
            Some(graph.op(Op::Clamp(bounds.clamped(*outer)), &inner.args))
        }
        (Op::Clamp(outer), Op::ToInt(round, bounds)) => {
            Some(graph.op(Op::ToInt(*round, bounds.clamped(*outer)), &inner.args))
        }
        (Op::Clamp(bounds), _) if *bounds != graph.range(id) => {
            Some(graph.op(Op::Clamp(graph.range(id)), &[a]))
        }
        (Op::ToInt(_, bounds), Op::Round(round)) => {
            Some(graph.op(Op::ToInt(*round, *bounds), &inner.args))
        }
        (Op::ToInt(_, bounds), Op::Convert) => {
            let source = inner.args[0];
            let digits = if inner.ty == Type::F32 { 24 } else { 53 };
            let exact =
                graph[source].ty == Type::Int && graph.range(source).magnitude() <= 1 << digits;
            exact.then(|| graph.op(Op::Clamp(*bounds), &[source]))
        }
        (Op::Encode { dtype, saturate }, Op::Decode(source)) if dtype == source => {
            let loses_infinity = *saturate && dtype.format().specials == Specials::Ieee;
            (!loses_infinity).then_some(inner.args[0])
        }
        _ => None,
    }
}

fn integer_binary(graph: &mut Graph, id: Id, op: &Op, a: Id, b: Id) -> Option<Id> {
    let left = graph.range(a);
    let right = graph.range(b);
    match (op, graph.int_constant(b)) {
        (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr, Some(Int::ZERO)) => Some(a),
        (Op::Add, Some(second)) => {
            let (term, first) = graph.with_constant(a, &Op::Add)?;
            let both = graph.int(first.checked_add(second)?);
            Some(graph.op(Op::Add, &[term, both]))
        }
        (Op::Mul, Some(factor)) => Some(graph.with(Op::Shl, a, factor.log2()?)),
        (Op::And, Some(mask)) => {
            let low_ones = mask.checked_add(Int::ONE)?.log2().is_some();
            (low_ones
                && left.within(Range {
                    lo: Int::ZERO,
                    hi: mask,
                }))
            .then_some(a)
        }
        (Op::Min, _) if left.hi <= right.lo => Some(a),
        (Op::Min, _) if right.hi <= left.lo => Some(b),
        (Op::Max, _) if left.lo >= right.hi => Some(a),
        (Op::Max, _) if right.lo >= left.hi => Some(b),
        (Op::Min | Op::Max, Some(_)) => Some(graph.op(Op::Clamp(graph.range(id)), &[a])),
        _ => None,
    }
}

fn float(graph: &mut Graph, ty: Type, op: &Op, args: &[Id]) -> Option<Id> {
    if let (Op::Convert, &[a]) = (op, args) {
        let [source] = graph.args_of(a, &Op::Convert)?;
        return (ty == Type::F32 && graph[source].ty == ty).then_some(source);
    }
    let &[a, b] = args else { return None };
    let constant = graph.float_constant(b).filter(|value| !value.is_nan())?;
    let is_zero_of_sign =
        |negative: bool| constant == 0.0 && constant.is_sign_negative() == negative;
    match op {
        Op::Mul | Op::Div if constant == 1.0 => Some(a),
        Op::Div => {
            let reciprocal = 1.0 / constant;
            let power_of_two = constant.is_normal() && constant.to_bits().trailing_zeros() >= 52;
            (power_of_two && ty.round(reciprocal) == reciprocal).then(|| {
                let reciprocal = graph.float(ty, reciprocal);
                graph.op(Op::Mul, &[a, reciprocal])
            })
        }
        // The cheaper forms give `b` for a NaN, as wanted, but also for the other zero.
        Op::Min if !is_zero_of_sign(false) => Some(graph.op(Op::Lesser, args)),
        Op::Max if !is_zero_of_sign(true) => Some(graph.op(Op::Greater, args)),
        _ => None,
    }
}
