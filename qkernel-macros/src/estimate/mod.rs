//! Check, then go fast: a cheaper formula for a result that is rounded to a byte.
//!
//! The exact formula and the cheap one both stay within a known distance of the same real number.
//! Unless that is near a tie they round alike, so the loop reports the steps that come near one,
//! and the exact loop redoes those. The cheap formula gathers all work on params into coefficients,
//! and adds each term with one `mul_add`, in 16.16 fixed point. That saves the division by the
//! scale, the zero points, and the handling of NaN and overflow.

mod terms;

use terms::{Expansion, Factor, Term};

use crate::dtype::power_of_two;
use crate::ir::{Graph, Id, Node, Op, Program, Range, Round, Type};
use crate::passes;

/// One, in the fixed point.
const ONE: f64 = 65536.0;
/// The error of one `f32` rounding, relative to its result, in fixed-point steps. The slack covers
/// products of errors, and the roundings of the bound itself.
const ROUNDING: f64 = 1.01 * ONE / (1 << 24) as f64;
/// With a wider margin too many steps would be in doubt anyway.
const MAX_MARGIN: f64 = 1024.0;
/// Params may scale a term by this power of two in all. With integers of 24 bits, nothing overflows
/// before the end.
const MAX_SCALING_EXPONENT: i32 = 90;

/// The optimised program with an estimate for each result that has the shape for one, if any has.
pub fn estimate(program: &Program) -> Option<Program> {
    let is_code = |graph: &Graph, id: Id| graph[id].ty == Type::Int && graph.range(id).bytes() == 1;
    let rounds = |node: &Node| matches!(node.op, Op::ToInt(..));
    let has_codes = program
        .results
        .iter()
        .any(|&id| is_code(&program.graph, id));
    if !has_codes || !program.graph.nodes().iter().any(rounds) {
        return None;
    }
    let mut program = passes::simplify(program);
    let mut has_estimate = false;
    for result in &mut program.results {
        if is_code(&program.graph, *result)
            && let Some(estimate) = estimate_code(&mut program.graph, *result)
        {
            *result = estimate;
            has_estimate = true;
        }
    }
    has_estimate.then(|| passes::optimise(&program))
}

fn estimate_code(graph: &mut Graph, result: Id) -> Option<Id> {
    if let (Op::Min | Op::Max, &[a, b]) = (&graph[result].op, &graph[result].args[..]) {
        // A bound that is a param applies to the estimate as it does to the exact code.
        let op = graph[result].op.clone();
        let (code, bound) = if graph.is_varying(a) { (a, b) } else { (b, a) };
        if graph.is_varying(bound) || graph.range(code).bytes() != 1 {
            return None;
        }
        let estimate = estimate_code(graph, code)?;
        return Some(graph.op(op, &[estimate, bound]));
    }
    let (real, zero_point) = rounded_value(graph, result)?;
    let codes = graph.range(result);
    let expansion = terms::expand(graph, real);
    let zero_point = graph.convert(zero_point, Type::F32);

    let margin = margin(graph, &expansion, codes, zero_point);
    let trusted = is_trusted(graph, &expansion, margin);
    // With all coefficients zero the fixed-point value is 0 or NaN, and either is in doubt.
    let in_fixed_point = |graph: &mut Graph, value: Id| {
        let scaled = with(graph, Op::Mul, value, ONE);
        let zero = graph.float(Type::F32, 0.0);
        graph.select(trusted, scaled, zero)
    };

    // Adding a half makes the floor round to nearest; adding the margin puts both sides of a tie
    // just above a whole.
    let margin_as_real = with(graph, Op::Mul, margin, 1.0 / ONE);
    let bias = with(graph, Op::Add, margin_as_real, 0.5);
    let mut constant = graph.op(Op::Add, &[zero_point, bias]);
    let mut products = Vec::new();
    for term in &expansion.terms {
        let (variable, offset) = split_offset(graph, term);
        constant = offset.map_or(constant, |offset| {
            graph.op(Op::MulAdd, &[offset, term.coefficient, constant])
        });
        products
            .extend(variable.map(|variable| (variable, in_fixed_point(graph, term.coefficient))));
    }
    let start = in_fixed_point(graph, constant);
    let sum = products.iter().fold(start, |sum, &(variable, factor)| {
        graph.op(Op::MulAdd, &[variable, factor, sum])
    });

    let window = with(graph, Op::Mul, margin, 2.0);
    let window = graph.op(
        Op::ToInt(Round::TowardZero, Range::new(1, 2 * MAX_MARGIN as i128)),
        &[window],
    );
    let whole = graph.add(Op::Estimate, Type::Int, &[sum, window]);
    (!products.is_empty()).then(|| graph.op(Op::Clamp(codes), &[whole]))
}

fn with(graph: &mut Graph, op: Op, left: Id, right: f64) -> Id {
    let right = graph.float(Type::F32, right);
    graph.op(op, &[left, right])
}

/// The `f32` and the zero point, if `result` is the one rounded to nearest, plus the other,
/// saturated.
fn rounded_value(graph: &mut Graph, result: Id) -> Option<(Id, Id)> {
    let codes = graph.range(result);
    let (rounded, zero_point) = match graph[result].op {
        Op::Clamp(_) => graph
            .args_of(graph[result].args[0], &Op::Add)
            .map(|[rounded, zero]| (rounded, zero))?,
        _ => (result, graph.int(0)),
    };
    let Op::ToInt(Round::NearestEven | Round::NearestAway, reach) = graph[rounded].op else {
        return None;
    };
    let real = graph[rounded].args[0];
    let zeros = graph.range(zero_point);
    let only_saturates =
        reach.lo.checked_add(zeros.hi)? <= codes.lo && reach.hi.checked_add(zeros.lo)? >= codes.hi;
    let fits = graph[real].ty == Type::F32 && !graph.is_varying(zero_point) && zeros.bytes() == 1;
    let is_nearest = graph[real].op != Op::RoundBy;
    (only_saturates && fits && is_nearest).then_some((real, zero_point))
}

/// A term's factor as a varying float plus an invariant one. A zero point goes into the second.
fn split_offset(graph: &mut Graph, term: &Term) -> (Option<Id>, Option<Id>) {
    match term.factor {
        Factor::One => (None, Some(graph.float(Type::F32, 1.0))),
        Factor::Float(value) => (Some(value), None),
        Factor::Integer(value) => match graph.args_of(value, &Op::Sub) {
            // Neither part may be larger than the difference can be, which is what the margin
            // reckons with.
            Some([code, offset])
                if !graph.is_varying(offset)
                    && graph.range(code).union(graph.range(offset)).magnitude()
                        <= graph.range(value).magnitude() =>
            {
                let offset = graph.convert(offset, Type::F32);
                (
                    Some(graph.convert(code, Type::F32)),
                    Some(graph.op(Op::Neg, &[offset])),
                )
            }
            _ => (Some(graph.convert(value, Type::F32)), None),
        },
    }
}

/// A whole number of fixed-point steps, greater than the distance between the two formulas.
fn margin(graph: &mut Graph, expansion: &Expansion, codes: Range, zero_point: Id) -> Id {
    let mut magnitude = graph.float(Type::F32, 0.0);
    let mut offsets = graph.float(Type::F32, 0.0);
    let is_lone = expansion.varying_terms() == 1;
    for term in &expansion.terms {
        let size = graph.op(Op::Abs, &[term.coefficient]);
        if is_lone && term.factor != Factor::One {
            if let Some(offset) = split_offset(graph, term).1 {
                let offset = graph.op(Op::Abs, &[offset]);
                offsets = graph.op(Op::Mul, &[size, offset]);
            }
        } else {
            let bound = graph.float(Type::F32, term.factor.bound(graph));
            magnitude = graph.op(Op::MulAdd, &[size, bound, magnitude]);
        }
    }
    if is_lone {
        // Where the result does not saturate, the one varying term is within the codes' reach and
        // the other terms.
        let distances = [codes.lo, codes.hi].map(|end| {
            let distance = with(graph, Op::Sub, zero_point, end.to_float(true));
            graph.op(Op::Abs, &[distance])
        });
        let reach = graph.op(Op::Greater, &distances);
        let reach = with(graph, Op::Add, reach, 1.0);
        let two = graph.float(Type::F32, 2.0);
        magnitude = graph.op(Op::MulAdd, &[magnitude, two, reach]);
    }
    let zero_point = graph.op(Op::Abs, &[zero_point]);
    let added = graph.op(Op::Add, &[zero_point, offsets]);
    let added = with(graph, Op::Add, added, 1.0);
    let partial_sums = graph.op(Op::Add, &[magnitude, added]);

    let term_roundings = expansion
        .terms
        .iter()
        .map(|term| term.roundings)
        .max()
        .unwrap_or(0);
    let has_offset = |term: &&Term| split_offset(graph, term).1.is_some();
    let sum_roundings =
        1 + expansion.varying_terms() + expansion.terms.iter().filter(has_offset).count();
    // The conversion to an integer adds half a step, and underflow next to nothing.
    let mut margin = graph.float(Type::F32, 0.6);
    for (size, roundings) in [
        (magnitude, term_roundings as usize),
        (partial_sums, sum_roundings),
    ] {
        let error = graph.float(Type::F32, roundings as f64 * ROUNDING);
        margin = graph.op(Op::MulAdd, &[size, error, margin]);
    }
    graph.op(Op::Round(Round::Up), &[margin])
}

/// Whether the params are such that the margin holds: none so large, or small, that a formula
/// overflows on the way.
fn is_trusted(graph: &mut Graph, expansion: &Expansion, margin: Id) -> Id {
    let scalings = expansion
        .terms
        .iter()
        .map(|term| term.scalings)
        .max()
        .unwrap_or(0)
        .max(1);
    let limit = power_of_two(MAX_SCALING_EXPONENT / scalings as i32);
    let unbounded = expansion
        .terms
        .iter()
        .any(|term| term.factor.bound(graph).is_infinite());
    let mut trusted = with(graph, Op::Le, margin, MAX_MARGIN);
    for leaf in &expansion.leaves {
        let size = graph.op(Op::Abs, &[leaf.value]);
        let not_large = with(graph, Op::Le, size, limit);
        trusted = graph.op(Op::And, &[trusted, not_large]);
        // A tiny multiplier of a bounded term only makes it vanish, in both formulas.
        if leaf.divides || (leaf.multiplies && unbounded) {
            let least = graph.float(Type::F32, 1.0 / limit);
            let not_small = graph.op(Op::Le, &[least, size]);
            trusted = graph.op(Op::And, &[trusted, not_small]);
        }
    }
    trusted
}
