//! The numeric methods as operations of the IR. Their arguments have been brought to one type.

use crate::ir::{FUNCTIONS, Facts, Graph, Id, Int, Interval, Op, Range, Round, Type};

pub fn apply(graph: &mut Graph, name: &str, args: &[Id]) -> Id {
    let x = args[0];
    let is_integer = graph[x].ty == Type::Int;
    let op = match name {
        "abs" => Op::Abs,
        "min" => Op::Min,
        "max" => Op::Max,
        "floor" => Op::Round(Round::Down),
        "ceil" => Op::Round(Round::Up),
        "trunc" => Op::Round(Round::TowardZero),
        "round" => Op::Round(Round::NearestAway),
        "round_ties_even" => Op::Round(Round::NearestEven),
        "sqrt" => Op::Sqrt,
        "copysign" => Op::CopySign,
        "mul_add" => Op::MulAdd,
        "div_ceil" => Op::Quotient(Round::Up),
        "signum" if is_integer => Op::Clamp(Range::new(-1, 1)),
        "signum" => return float_signum(graph, x),
        "recip" => return float_power(graph, x, -1),
        "fract" => return fract(graph, x),
        "abs_diff" => return abs_diff(graph, x, args[1]),
        "clamp" if is_integer => return integer_clamp(graph, x, args[1], args[2]),
        "clamp" => return float_clamp(graph, x, args[1], args[2]),
        "div_euclid" if is_integer => return integer_div_euclid(graph, x, args[1]),
        "div_euclid" => return float_div_euclid(graph, x, args[1]),
        "rem_euclid" if is_integer => return integer_rem_euclid(graph, x, args[1]),
        "rem_euclid" => return float_rem_euclid(graph, x, args[1]),
        _ if name.starts_with("is_") => return classify(graph, name, x),
        _ => {
            let function = FUNCTIONS.iter().find(|function| function.name == name);
            Op::Math(function.expect("every other method is a math function"))
        }
    };
    graph.op(op, args)
}

/// A float constant of the type of `like`.
fn float(graph: &mut Graph, like: Id, value: f64) -> Id {
    graph.float(graph[like].ty, value)
}

fn is_negative(graph: &mut Graph, x: Id) -> Id {
    let zero = graph.int(0);
    let zero = graph.convert(zero, graph[x].ty);
    graph.op(Op::Lt, &[x, zero])
}

fn classify(graph: &mut Graph, name: &str, x: Id) -> Id {
    match name {
        "is_nan" => {
            let is_ordered = graph.op(Op::Eq, &[x, x]);
            graph.op(Op::Not, &[is_ordered])
        }
        "is_finite" | "is_infinite" => {
            let magnitude = graph.op(Op::Abs, &[x]);
            let infinity = float(graph, x, f64::INFINITY);
            let op = if name == "is_finite" { Op::Lt } else { Op::Eq };
            graph.op(op, &[magnitude, infinity])
        }
        _ => {
            let one = float(graph, x, 1.0);
            let sign = graph.op(Op::CopySign, &[one, x]);
            let op = if name == "is_sign_negative" {
                Op::Lt
            } else {
                Op::Eq
            };
            graph.op(op, &[sign, one])
        }
    }
}

fn float_signum(graph: &mut Graph, x: Id) -> Id {
    let is_ordered = graph.op(Op::Eq, &[x, x]);
    let one = float(graph, x, 1.0);
    let sign = graph.op(Op::CopySign, &[one, x]);
    let nan = float(graph, x, f64::NAN);
    let result = graph.select(is_ordered, sign, nan);
    let bounds = Interval {
        lo: -1.0,
        hi: 1.0,
        nan: graph.interval(x).nan,
    };
    graph.assume(result, Facts::Float(bounds));
    result
}

fn fract(graph: &mut Graph, x: Id) -> Id {
    let whole = graph.op(Op::Round(Round::TowardZero), &[x]);
    graph.op(Op::Sub, &[x, whole])
}

fn abs_diff(graph: &mut Graph, a: Id, b: Id) -> Id {
    if graph[a].ty.is_float() {
        let difference = graph.op(Op::Sub, &[a, b]);
        return graph.op(Op::Abs, &[difference]);
    }
    // The larger less the smaller stays in the operands' lanes, where `a - b` needs a sign bit.
    let larger = graph.op(Op::Max, &[a, b]);
    let smaller = graph.op(Op::Min, &[a, b]);
    let distance = graph.op(Op::Sub, &[larger, smaller]);
    let up = graph.range(a).hi.checked_add(-graph.range(b).lo);
    let down = graph.range(b).hi.checked_add(-graph.range(a).lo);
    let Some(hi) = up.zip(down).map(|(up, down)| up.max(down)) else {
        return distance;
    };
    graph.bounded(distance, Range { lo: Int::ZERO, hi })
}

pub fn float_power(graph: &mut Graph, x: Id, exponent: i32) -> Id {
    let one = float(graph, x, 1.0);
    let start = if exponent == 0 { one } else { x };
    let product = (1..exponent.abs()).fold(start, |product, _| graph.op(Op::Mul, &[product, x]));
    if exponent < 0 {
        graph.op(Op::Div, &[one, product])
    } else {
        product
    }
}

/// By squaring. Each step is given its true range, which grows with the exponent, so the result
/// fits 128 bits only if every step does.
pub fn integer_power(graph: &mut Graph, x: Id, exponent: u32) -> Id {
    let product = match exponent {
        0 => return graph.int(1),
        1 => return x,
        _ if exponent.is_multiple_of(2) => {
            let root = integer_power(graph, x, exponent / 2);
            graph.op(Op::Mul, &[root, root])
        }
        _ => {
            let even = integer_power(graph, x, exponent - 1);
            graph.op(Op::Mul, &[even, x])
        }
    };
    let Range { lo, hi } = graph.range(x);
    let raise = |base: Int| (0..exponent).try_fold(Int::ONE, |power, _| power.checked_mul(base));
    let extremes = [lo, hi, Int::ZERO.clamp(lo, hi)].map(raise);
    let extremes: Option<Vec<Int>> = extremes.into_iter().collect();
    match extremes.and_then(Range::hull) {
        Some(range) => graph.bounded(product, range),
        None => product,
    }
}

fn integer_clamp(graph: &mut Graph, x: Id, lo: Id, hi: Id) -> Id {
    let lows = graph.range(lo);
    let highs = graph.range(hi);
    let capped = graph.op(Op::Min, &[x, hi]);
    if lows.hi <= highs.lo {
        return graph.op(Op::Max, &[capped, lo]);
    }
    let is_below = graph.op(Op::Lt, &[x, lo]);
    let result = graph.select(is_below, lo, capped);
    graph.bounded(result, lows.union(highs))
}

fn float_clamp(graph: &mut Graph, x: Id, lo: Id, hi: Id) -> Id {
    let is_below = graph.op(Op::Lt, &[x, lo]);
    let is_above = graph.op(Op::Lt, &[hi, x]);
    let capped = graph.select(is_above, hi, x);
    let result = graph.select(is_below, lo, capped);
    let lows = graph.interval(lo);
    let highs = graph.interval(hi);
    if !lows.nan && !highs.nan {
        let bounds = Interval {
            lo: lows.lo.min(highs.lo),
            hi: lows.hi.max(highs.hi),
            nan: true,
        };
        graph.assume(result, Facts::Float(bounds));
    }
    result
}

/// The remainder is never negative, so the quotient rounds down for a positive divisor, else up.
fn integer_div_euclid(graph: &mut Graph, a: Id, b: Id) -> Id {
    let divisors = graph.range(b);
    let mut quotient = |round| graph.op(Op::Quotient(round), &[a, b]);
    if !divisors.has_negatives() {
        return quotient(Round::Down);
    }
    let up = quotient(Round::Up);
    if divisors.hi <= Int::ZERO {
        return up;
    }
    let down = quotient(Round::Down);
    let rounds_up = is_negative(graph, b);
    graph.select(rounds_up, up, down)
}

fn integer_rem_euclid(graph: &mut Graph, a: Id, b: Id) -> Id {
    let greatest = Int::new(false, graph.range(b).magnitude().saturating_sub(1));
    if graph.int_constant(b).and_then(|b| b.abs().log2()).is_some() {
        let mask = graph.int(greatest);
        return graph.op(Op::And, &[a, mask]);
    }
    let remainder = graph.op(Op::Rem, &[a, b]);
    if !graph.range(remainder).has_negatives() {
        return remainder;
    }
    let is_short = is_negative(graph, remainder);
    let modulus = graph.op(Op::Abs, &[b]);
    let zero = graph.int(0);
    let correction = graph.select(is_short, modulus, zero);
    let result = graph.op(Op::Add, &[remainder, correction]);
    let range = Range {
        lo: Int::ZERO,
        hi: greatest,
    };
    graph.bounded(result, range)
}

fn float_div_euclid(graph: &mut Graph, a: Id, b: Id) -> Id {
    let quotient = graph.op(Op::Div, &[a, b]);
    let whole = graph.op(Op::Round(Round::TowardZero), &[quotient]);
    let remainder = graph.op(Op::Rem, &[a, b]);
    let is_short = is_negative(graph, remainder);
    let one = float(graph, a, 1.0);
    let step = graph.op(Op::CopySign, &[one, b]);
    let corrected = graph.op(Op::Sub, &[whole, step]);
    graph.select(is_short, corrected, whole)
}

fn float_rem_euclid(graph: &mut Graph, a: Id, b: Id) -> Id {
    let remainder = graph.op(Op::Rem, &[a, b]);
    let is_short = is_negative(graph, remainder);
    let modulus = graph.op(Op::Abs, &[b]);
    let corrected = graph.op(Op::Add, &[remainder, modulus]);
    graph.select(is_short, corrected, remainder)
}
