//! Runs the IR on one element, and checks each value against what the compiler claims to know of
//! it.

use std::collections::HashMap;

use qkernel_random_specs::Random;

use crate::dtype::{Format, Specials, power_of_two};
use crate::ir::{
    Constant, Facts, Function, Graph, Id, Int, Op, Origin, Program, Range, Type, evaluate,
};
use crate::phases::Map;

pub type Operands = HashMap<Origin, Constant>;

/// Edge or random values for all that `program` reads.
pub fn operands(program: &Program, random: &mut Random) -> Operands {
    let mut operands = Operands::new();
    for (id, node) in program.graph.nodes().iter().enumerate() {
        let mut draw = || any_value(&program.graph, id, random);
        match node.op {
            Op::Read { origin, .. } => drop(operands.insert(origin, draw())),
            Op::Gather { port, len, .. } => {
                operands.extend((0..len).map(|channel| (Origin::Port { port, channel }, draw())));
            }
            _ => {}
        }
    }
    operands
}

/// A value that `id` is known to be able to have.
fn any_value(graph: &Graph, id: Id, random: &mut Random) -> Constant {
    let Facts::Float(known) = graph.facts(id) else {
        return Constant::Int(integer(graph.range(id), random));
    };
    let value = float(graph[id].ty, random);
    Constant::from_float(match value.is_nan() && !known.nan {
        true => known.lo,
        false => value.clamp(known.lo, known.hi),
    })
}

fn integer(range: Range, random: &mut Random) -> Int {
    let bits = range.hi.significant_bits().clamp(1, 127) as usize;
    let noise = u128::from(random.bits()) << 64 | u128::from(random.bits());
    let magnitude = match random.below(6) {
        0 => return random.pick(&[range.lo, range.hi]),
        1 => random.below(5) as u128,
        2 => (1 << random.below(bits + 1)) + random.below(3) as u128 - 1,
        3 => noise >> (127 - random.below(bits)),
        _ => noise >> (128 - bits),
    };
    Int::new(range.has_negatives() && random.one_in(2), magnitude).clamp(range.lo, range.hi)
}

fn float(ty: Type, random: &mut Random) -> f64 {
    let magnitude = match random.below(6) {
        0 => random.pick(&[
            0.0,
            0.0,
            1.0,
            1e-40,
            448.0,
            464.0,
            65520.0,
            f32::MAX.into(),
            f64::INFINITY,
            f64::NAN,
        ]),
        1 => random.below(600) as f64 / 2.0,
        2 => random.below(4000) as f64 / 1000.0,
        3 => {
            power_of_two(random.below(96) as i32 - 30)
                * random.pick(&[1.0, 1.0 - 6e-8, 1.0 + 1e-15, 1.0625, 1.7])
        }
        4 => (random.bits() >> random.below(64)) as f64 / 4.0,
        _ if ty == Type::F64 => f64::from_bits(random.bits()),
        _ => f32::from_bits(random.bits() as u32).into(),
    };
    ty.round(if random.one_in(2) {
        -magnitude
    } else {
        magnitude
    })
}

/// The values stored, or which claim is false.
pub fn run(program: &Program, operands: &Operands) -> Result<Vec<Constant>, String> {
    let mut values: Vec<Constant> = Vec::new();
    for (id, node) in program.graph.nodes().iter().enumerate() {
        let args: Vec<Constant> = node.args.iter().map(|&arg| values[arg]).collect();
        values.push(value_of(&program.graph, id, &args, operands)?);
    }
    Ok(program.results.iter().map(|&id| values[id]).collect())
}

/// The value of a node that is no reduction.
pub fn value_of(
    graph: &Graph,
    id: Id,
    args: &[Constant],
    operands: &Operands,
) -> Result<Constant, String> {
    let node = &graph[id];
    let value = match (&node.op, args) {
        (Op::Constant(value), _) => *value,
        (Op::Read { origin, .. }, _) => operands[origin],
        (&Op::Gather { port, .. }, &[index]) => {
            let channel = index.bits(Type::Int) as usize;
            operands[&Origin::Port { port, channel }]
        }
        (Op::Math(function), _) => {
            let args: Vec<f64> = args.iter().map(|&arg| number(arg)).collect();
            Constant::from_float(node.ty.round(stand_in(function, &args)))
        }
        (Op::Bits(ty), &[x]) => Constant::Int(i128::from(x.bits(*ty)).into()),
        (Op::FromBits(Type::F32), &[x]) => {
            Constant::from_float(f32::from_bits(x.bits(Type::Int) as u32).into())
        }
        (Op::FromBits(_), &[x]) => Constant::Float(x.bits(Type::Int)),
        (Op::Encode { dtype, saturate }, &[x]) => {
            Constant::Int(i128::from(encode(dtype.format(), number(x), *saturate)).into())
        }
        (op, _) => {
            evaluate(op, node.ty, args).ok_or_else(|| format!("%{id} has no value for {args:?}"))?
        }
    };
    let facts = graph.facts(id);
    let holds = match (facts, value) {
        (Facts::Int(range), Constant::Int(value)) => range.contains(value),
        (Facts::Float(known), Constant::Float(_)) if number(value).is_nan() => known.nan,
        (Facts::Float(known), Constant::Float(_)) => (known.lo..=known.hi).contains(&number(value)),
        _ => matches!((facts, value), (Facts::Bool, Constant::Bool(_))),
    };
    if !holds {
        return Err(format!("%{id} is {}, outside {facts:?}", show(value)));
    }
    Ok(value)
}

pub fn show(value: Constant) -> String {
    value
        .int()
        .map_or_else(|| format!("{:?}", value.float()), |value| value.to_string())
}

/// Has the bounds that the compiler assumes of the runtime's `function`.
pub fn stand_in(function: &Function, args: &[f64]) -> f64 {
    match (function.arity, function.bounded) {
        (1, true) => args[0].sin(),
        (1, false) => args[0].ln() * 1e3,
        _ => args[0].ln() * 1e3 - args[1],
    }
}

/// An integer is rounded to odd, so that rounding it again to a narrow format is as good as
/// rounding once.
fn number(value: Constant) -> f64 {
    let Constant::Int(value) = value else {
        return value.float().expect("a number");
    };
    let dropped = value.abs().significant_bits().saturating_sub(53);
    let sticky = u128::from(value.magnitude().trailing_zeros() < dropped);
    Int::new(
        value.is_negative(),
        (value.magnitude() >> dropped | sticky) << dropped,
    )
    .to_float(false)
}

pub fn encode(format: Format, value: f64, saturate: bool) -> u32 {
    let last = format.max_code();
    let sign = u32::from(value < 0.0) << format.magnitude_bits();
    let halfway = f64::midpoint(format.max(), format.magnitude(last + 1));
    let overflows = value.abs() > halfway || (value.abs() == halfway && last % 2 == 1);
    format
        .encode_finite(value)
        .unwrap_or(match format.specials {
            Specials::None if value.is_nan() => 0,
            Specials::Ieee if value.is_nan() => last + 2,
            _ if value.is_nan() => last + 1,
            _ if saturate || !overflows || format.specials == Specials::None => sign | last,
            _ => sign | (last + 1),
        })
}

/// What a map as lowered stores for these results, with `None` for any NaN.
pub fn stored(map: &Map, results: impl IntoIterator<Item = u64>) -> Vec<Option<u64>> {
    let mut stored = Vec::new();
    for (written, bits) in map.written().zip(results) {
        let width = map.links[written.link].bytes.min(8) * 8;
        let bits = bits & (u64::MAX >> (64 - width));
        let node = &map.program.graph[written.id];
        let is_nan = match (&node.op, node.ty) {
            (_, Type::F32) => f32::from_bits(bits as u32).is_nan(),
            (_, Type::F64) => f64::from_bits(bits).is_nan(),
            (Op::Encode { dtype, .. }, _) => dtype.format().decode(bits as u32).is_nan(),
            _ => false,
        };
        stored.push((!is_nan).then_some(bits));
    }
    stored
}
