//! Finds the patterns that the hardware does in narrower lanes than their intermediate values need.

use crate::dtype::F16;
use crate::ir::{Fused, Graph, Id, Int, Lane, Op, Program, Range, Round, Type};

pub fn run(program: &Program) -> Program {
    program.rewrite(idiom)
}

fn idiom(graph: &mut Graph, id: Id) -> Option<Id> {
    let node = &graph[id];
    match (&node.op, node.ty, &node.args[..]) {
        (&Op::Clamp(bounds), _, &[value]) => {
            let fused = add_zero_point(graph, value, bounds)
                .or_else(|| saturating(graph, value, graph.range(id)))?;
            if graph.range(fused).within(bounds) {
                return Some(fused);
            }
            Some(graph.op(Op::Clamp(bounds), &[fused]))
        }
        (Op::Shr, _, &[value, count]) => {
            let count = graph.int_constant(count)?.magnitude() as u32;
            multiply_high(graph, value, count)
                .or_else(|| fixed_point_product(graph, value, count))
                .or_else(|| rounding_shift(graph, value, count))
        }
        (&Op::ToInt(round, bounds), _, &[value]) => {
            let quotient = half_precision_quotient(graph, value, round, bounds)?;
            Some(graph.op(Op::ToInt(round, bounds), &[quotient]))
        }
        (Op::Abs, Type::Int, &[value]) => absolute_difference(graph, value),
        (Op::Convert, Type::F32, &[value]) if graph[value].ty == Type::Int => {
            convert_wide_sum(graph, value)
        }
        _ => None,
    }
}

/// The narrowest lane that holds both operands and `result`, if `wide` needs a wider one.
fn narrower_lane(graph: &Graph, operands: [Id; 2], result: Range, wide: Id) -> Option<Lane> {
    let all = graph
        .range(operands[0])
        .union(graph.range(operands[1]))
        .union(result);
    Lane::all().find(|&lane| all.fits(lane) && lane.bytes < graph.range(wide).bytes())
}

/// A rounded float plus a zero point, saturated: the float need only saturate to `i16`, which a
/// pack does for free.
fn add_zero_point(graph: &mut Graph, sum: Id, bounds: Range) -> Option<Id> {
    let [rounded, zero] = graph.args_of(sum, &Op::Add)?;
    let Op::ToInt(round, reach) = graph[rounded].op else {
        return None;
    };
    let zeros = graph.range(zero);
    let saturates = reach.lo.checked_add(zeros.hi)? <= bounds.lo
        && reach.hi.checked_add(zeros.lo)? >= bounds.hi;
    if !saturates || !reach.union(zeros).union(bounds).fits(Lane::I16) {
        return None;
    }
    let rounded = graph.op(
        Op::ToInt(round, Lane::I16.range()),
        &[graph[rounded].args[0]],
    );
    Some(graph.op(Op::Fused(Fused::AddSaturating, Lane::I16), &[rounded, zero]))
}

fn saturating(graph: &mut Graph, value: Id, result: Range) -> Option<Id> {
    let operands: [Id; 2] = graph[value].args.as_slice().try_into().ok()?;
    let fused = match graph[value].op {
        Op::Add => Fused::AddSaturating,
        Op::Sub => Fused::SubSaturating,
        Op::Mul => Fused::MulSaturating,
        _ => return None,
    };
    let lane = narrower_lane(graph, operands, result, value)?;
    // Where the other lanes overflow is no cheaper to find than the wide product.
    (fused != Fused::MulSaturating || lane == Lane::U16)
        .then(|| graph.op(Op::Fused(fused, lane), &operands))
}

fn multiply_high(graph: &mut Graph, product: Id, count: u32) -> Option<Id> {
    let factors = graph.args_of(product, &Op::Mul)?;
    let lane = narrower_lane(graph, factors, Range::new(0, 0), product)?;
    if !matches!(lane.bytes, 2 | 4) || count < lane.bits() {
        return None;
    }
    let high = graph.op(Op::Fused(Fused::MulHigh, lane), &factors);
    Some(shift_right(graph, high, count - lane.bits()))
}

/// `(a * b + c) >> count` in 16-bit lanes. Scaling the factors moves the point to where one
/// instruction has it, and the whole part of `c` is added afterwards. Its fraction must be none,
/// or a half.
fn fixed_point_product(graph: &mut Graph, sum: Id, count: u32) -> Option<Id> {
    let (product, addend) = graph
        .with_constant(sum, &Op::Add)
        .unwrap_or((sum, Int::ZERO));
    let factors = graph.args_of(product, &Op::Mul)?;
    if graph.range(sum).bytes() <= 2 || !(1..=16).contains(&count) {
        return None;
    }
    let (fused, point, lanes): (_, u32, &[Lane]) = match addend.wrap(count, false) {
        Int::ZERO => (Fused::MulHigh, 16, &[Lane::I16, Lane::U16]),
        half if half.log2() == Some(count - 1) => (Fused::MulRound, 15, &[Lane::I16]),
        _ => return None,
    };
    let scaling = point.checked_sub(count)?;
    let mut scaled = lanes
        .iter()
        .map(|&lane| (lane, scaled_up(graph, factors, scaling, lane)));
    let (lane, factors) = scaled.find_map(|(lane, factors)| Some((lane, factors?)))?;
    let high = graph.op(Op::Fused(fused, lane), &factors);
    // Rounding overflows if both factors are the least that there is.
    if !graph.range(high).fits(lane) {
        return None;
    }
    match addend.checked_shr(i128::from(count).into())? {
        Int::ZERO => Some(high),
        whole => {
            let whole = graph.int(whole);
            Some(graph.op(Op::Add, &[high, whole]))
        }
    }
}

/// Factors that fit `lane`, with `2^bits` times the product. The second is scaled first, since it
/// is the one that may be a constant.
fn scaled_up(graph: &mut Graph, factors: [Id; 2], bits: u32, lane: Lane) -> Option<[Id; 2]> {
    let [first_room, second_room] = factors.map(|factor| {
        let Range { lo, hi } = graph.range(factor);
        let used = lo.significant_bits().max(hi.significant_bits()) + u32::from(lane.signed);
        graph.range(factor).fits(lane).then(|| lane.bits() - used)
    });
    let second_bits = bits.min(second_room?);
    let first_bits = bits - second_bits;
    let mut scale = |factor: Id, bits: u32| match bits {
        0 => factor,
        _ => graph.with(Op::Shl, factor, bits),
    };
    (first_bits <= first_room?).then(|| {
        [
            scale(factors[0], first_bits),
            scale(factors[1], second_bits),
        ]
    })
}

fn shift_right(graph: &mut Graph, value: Id, count: u32) -> Id {
    if count == 0 {
        value
    } else {
        graph.with(Op::Shr, value, count)
    }
}

/// `(x + 2^(count - 1)) >> count`.
fn rounding_shift(graph: &mut Graph, sum: Id, count: u32) -> Option<Id> {
    let (x, half) = graph.with_constant(sum, &Op::Add)?;
    if half.log2()? + 1 != count {
        return None;
    }
    if let Some(terms) = graph.args_of(x, &Op::Add).filter(|_| count == 1)
        && let Some(
            lane @ Lane {
                bytes: 1 | 2,
                signed: false,
            },
        ) = narrower_lane(graph, terms, Range::new(0, 0), sum)
    {
        return Some(graph.op(Op::Fused(Fused::Average, lane), &terms));
    }
    if graph.range(sum).bytes() <= graph.range(x).bytes() {
        return None;
    }
    // The sum would need wider lanes, so add the highest dropped bit afterwards.
    let floor = shift_right(graph, x, count);
    let dropped = shift_right(graph, x, count - 1);
    let carry = graph.with(Op::And, dropped, 1);
    Some(graph.op(Op::Add, &[floor, carry]))
}

fn absolute_difference(graph: &mut Graph, difference: Id) -> Option<Id> {
    let operands = graph.args_of(difference, &Op::Sub)?;
    narrower_lane(graph, operands, graph.range(operands[0]), difference)?;
    let ordered = [graph.op(Op::Max, &operands), graph.op(Op::Min, &operands)];
    Some(graph.op(Op::Sub, &ordered))
}

/// A 33-bit sum, such as an accumulator plus its bias, as `f32` without 64-bit lanes. The high
/// parts and the low parts each add exactly, so the last addition is the only rounding.
fn convert_wide_sum(graph: &mut Graph, sum: Id) -> Option<Id> {
    const LOW_BITS: i128 = (1 << 9) - 1;
    let op = graph[sum].op.clone();
    let terms: [Id; 2] = graph
        .args_of(sum, &op)
        .filter(|_| matches!(op, Op::Add | Op::Sub))?;
    if graph.range(sum).bytes() != 8 || !terms.iter().all(|&term| graph.range(term).fits(Lane::I32))
    {
        return None;
    }
    let highs = terms.map(|term| {
        let high = graph.with(Op::And, term, !LOW_BITS);
        graph.convert(high, Type::F32)
    });
    let lows = terms.map(|term| graph.with(Op::And, term, LOW_BITS));
    let low = graph.op(op.clone(), &lows);
    let parts = [graph.op(op, &highs), graph.convert(low, Type::F32)];
    Some(graph.op(Op::Add, &parts))
}

/// `(x / scale) as f16` of two `f16` values, on its way to an integer, without the division or the
/// conversions.
///
/// Such a quotient is never a tie between two normal `f16`, and differs from one by more than 2^-23
/// of it. The product with the reciprocal is closer than that, so it rounds alike, by any rule for
/// ties. Where `f16` would overflow or be denormal, the integer saturates or is 0 either way.
fn half_precision_quotient(
    graph: &mut Graph,
    value: Id,
    round: Round,
    bounds: Range,
) -> Option<Id> {
    const DROPPED: i128 = 1 << 13;
    let [code] = graph.args_of(value, &Op::Decode(F16))?;
    let [quotient] = graph.args_of(
        code,
        &Op::Encode {
            dtype: F16,
            saturate: false,
        },
    )?;
    let [x, scale] = graph.args_of(quotient, &Op::Div)?;
    let are_halves = [x, scale]
        .iter()
        .all(|&operand| graph[operand].op == Op::Decode(F16));
    let ignores_extremes = !matches!(round, Round::Down | Round::Up)
        && bounds.magnitude() <= F16.format().max() as u128;
    if !are_halves || !ignores_extremes || graph.is_varying(scale) {
        return None;
    }
    let one = graph.float(Type::F32, 1.0);
    let reciprocal = graph.op(Op::Div, &[one, scale]);
    let product = graph.op(Op::Mul, &[x, reciprocal]);
    // A NaN here came from an `f16` or from the product, so its dropped bits are 0 and nothing
    // carries.
    let bits = graph.op(Op::Bits(Type::F32), &[product]);
    let biased = graph.with(Op::Add, bits, DROPPED / 2);
    let rounded = graph.with(Op::And, biased, (1 << 32) - DROPPED);
    Some(graph.op(Op::FromBits(Type::F32), &[rounded]))
}
