//! Vectors have no integer division: a constant divisor becomes a multiplication, and any other a
//! float division.

use crate::ir::{Graph, Id, Int, Op, Program, Range, Round, Type};

pub fn run(program: &Program) -> Program {
    program.rewrite(
        |graph, id| match (&graph[id].op, graph[id].ty, &graph[id].args[..]) {
            (&Op::Quotient(round), _, &[a, b]) => quotient(graph, a, b, round),
            (Op::Rem, Type::Int, &[a, b]) => remainder(graph, a, b, graph.range(id)),
            _ => None,
        },
    )
}

fn quotient(graph: &mut Graph, a: Id, b: Id, round: Round) -> Option<Id> {
    let plain = graph.op(Op::Quotient(round), &[a, b]);
    let range = graph.range(plain);
    let by_constant = graph
        .int_constant(b)
        .and_then(|divisor| by_constant(graph, a, divisor, round));
    let result = by_constant.or_else(|| through_floats(graph, a, b, round, range))?;
    Some(graph.bounded(result, range))
}

fn remainder(graph: &mut Graph, a: Id, b: Id, range: Range) -> Option<Id> {
    if let Some(shift) = graph
        .int_constant(b)
        .and_then(|divisor| divisor.abs().log2())
        && !graph.range(a).has_negatives()
    {
        let mask = graph.int(Int::new(false, (1 << shift) - 1));
        return Some(graph.op(Op::And, &[a, mask]));
    }
    let quotient = quotient(graph, a, b, Round::TowardZero)?;
    let product = graph.op(Op::Mul, &[quotient, b]);
    let product = graph.bounded(product, graph.range(a).union(Range::new(0, 0)));
    let difference = graph.op(Op::Sub, &[a, product]);
    let result = zero_for_zero_divisor(graph, b, difference);
    Some(graph.bounded(result, range))
}

fn zero_for_zero_divisor(graph: &mut Graph, divisor: Id, value: Id) -> Id {
    if !graph.range(divisor).contains(Int::ZERO) {
        return value;
    }
    let is_zero = graph.with(Op::Eq, divisor, 0);
    let zero = graph.int(0);
    graph.select(is_zero, zero, value)
}

/// A quotient that is no tie and no integer is at least `1 / 2b` from one, which the float's error
/// cannot bridge while `a` has a digit to spare.
fn through_floats(graph: &mut Graph, a: Id, b: Id, round: Round, range: Range) -> Option<Id> {
    let dividend = graph.range(a).magnitude();
    let divisor = graph.range(b).magnitude();
    let exact = |&(_, digits): &(Type, u32)| dividend < 1 << (digits - 1) && divisor <= 1 << digits;
    let (ty, _) = [(Type::F32, 24), (Type::F64, 53)].into_iter().find(exact)?;
    let floats = [graph.convert(a, ty), graph.convert(b, ty)];
    let ratio = graph.op(Op::Div, &floats);
    let rounded = graph.op(Op::ToInt(round, range.lane()?.range()), &[ratio]);
    Some(zero_for_zero_divisor(graph, b, rounded))
}

/// Every rounding is a floor division of the dividend plus a bias.
fn by_constant(graph: &mut Graph, a: Id, divisor: Int, round: Round) -> Option<Id> {
    let a = if divisor.is_negative() {
        graph.op(Op::Neg, &[a])
    } else {
        a
    };
    let magnitude = u64::try_from(divisor.magnitude()).ok();
    let d = i128::from(magnitude.filter(|&d| d != 0)?);
    let range = graph.range(a);
    let biased = match round {
        Round::Down => a,
        Round::Up => graph.with(Op::Add, a, d - 1),
        Round::TowardZero if !range.has_negatives() => a,
        Round::TowardZero => {
            let sign = sign_mask(graph, a);
            let bias = graph.with(Op::And, sign, d - 1);
            let sum = graph.op(Op::Add, &[a, bias]);
            graph.bounded(sum, range.union(Range::new(0, d - 1)))
        }
        _ if d % 2 == 1 => graph.with(Op::Add, a, d / 2),
        Round::NearestAway => {
            let sign = sign_mask(graph, a);
            let bias = graph.with(Op::Add, sign, d / 2);
            graph.op(Op::Add, &[a, bias])
        }
        Round::NearestEven => {
            let floor = floor_divide(graph, a, d)?;
            let odd = graph.with(Op::And, floor, 1);
            let bias = graph.with(Op::Add, odd, d / 2 - 1);
            graph.op(Op::Add, &[a, bias])
        }
    };
    floor_divide(graph, biased, d)
}

/// -1 for a negative value, else 0.
fn sign_mask(graph: &mut Graph, value: Id) -> Id {
    let range = graph.range(value);
    if range.has_negatives() {
        graph.with(Op::Shr, value, 127)
    } else {
        graph.int(0)
    }
}

fn floor_divide(graph: &mut Graph, n: Id, d: i128) -> Option<Id> {
    let range = graph.range(n);
    range.lane()?;
    if d.count_ones() == 1 {
        return Some(graph.with(Op::Shr, n, d.trailing_zeros()));
    }
    if !range.has_negatives() {
        return multiply_by_reciprocal(graph, n, d);
    }
    // For negative n, floor(n / d) = !(!n / d).
    let sign = sign_mask(graph, n);
    let folded = graph.op(Op::Xor, &[n, sign]);
    let folded = graph.bounded(
        folded,
        Range {
            lo: Int::ZERO,
            hi: range.hi.max(range.lo.abs().checked_add(-Int::ONE)?),
        },
    );
    let quotient = multiply_by_reciprocal(graph, folded, d)?;
    Some(graph.op(Op::Xor, &[quotient, sign]))
}

/// `n / d` as `n * ceil(2^shift / d) >> shift`, which is exact while the excess times `n` stays
/// below `2^shift`.
fn multiply_by_reciprocal(graph: &mut Graph, n: Id, d: i128) -> Option<Id> {
    let hi = i128::from(u32::try_from(graph.range(n).hi.magnitude()).ok()?);
    if d > hi {
        return Some(graph.int(0));
    }
    let factor = |shift: u32| ((1 << shift) + d - 1) / d;
    let least = (0..=64).find(|&shift| (factor(shift) * d - (1 << shift)) * hi < 1 << shift)?;
    let bits = if hi < 1 << 16 { 16 } else { 32 };
    // A product that outgrows the lane is shifted by at least the lane's width, to become a
    // multiply-high.
    let shift = if factor(least) * hi < 1 << bits {
        least
    } else {
        least.max(bits)
    };
    // With the factor rounded down, `n + 1` makes up for the shortfall while that times `n + 1` is
    // at most `2^bits`. The addition often joins a bias, and no shift follows the multiply-high.
    let rounds_down = hi + 1 < 1 << bits && (1 << bits) % d * (hi + 1) <= 1 << bits;
    let result = if shift > bits && rounds_down {
        let next = graph.with(Op::Add, n, 1);
        let product = graph.with(Op::Mul, next, (1_i128 << bits) / d);
        graph.with(Op::Shr, product, bits)
    } else if factor(shift) < 1 << bits {
        let product = graph.with(Op::Mul, n, factor(shift));
        graph.with(Op::Shr, product, shift)
    } else {
        // The factor has one bit too many: add its share of `n` by averaging, which cannot
        // overflow.
        let product = graph.with(Op::Mul, n, factor(shift) - (1 << bits));
        let high = graph.with(Op::Shr, product, bits);
        let rest = graph.op(Op::Sub, &[n, high]);
        let rest = graph.bounded(rest, Range::new(0, hi));
        let half = graph.with(Op::Shr, rest, 1);
        let mean = graph.op(Op::Add, &[half, high]);
        let mean = graph.bounded(mean, Range::new(0, hi));
        graph.with(Op::Shr, mean, shift - bits - 1)
    };
    Some(graph.bounded(result, Range::new(0, hi / d)))
}
