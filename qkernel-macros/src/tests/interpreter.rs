//! Runs the IR on one element, and checks each value against what the compiler claims to know of it.

use std::collections::HashMap;

use qkernel_random_specs::Random;

use crate::dtype::{Class, DType, Format, Specials, power_of_two};
use crate::ir::{Constant, Facts, Function, Int, Op, Origin, Program, Range, Type, evaluate};

pub type Operands = HashMap<Origin, Constant>;

/// Edge or random values for all that `program` reads.
pub fn operands(program: &Program, random: &mut Random) -> Operands {
    let reads = program
        .graph
        .nodes()
        .iter()
        .filter_map(|node| match node.op {
            Op::Read {
                origin,
                range: Some(range),
                ..
            } => Some((origin, Constant::Int(integer(range, random)))),
            Op::Read { origin, .. } => Some((origin, Constant::from_float(float(node.ty, random)))),
            _ => None,
        });
    reads.collect()
}

fn integer(range: Range, random: &mut Random) -> Int {
    let bits = range.hi.significant_bits().max(1);
    let magnitude = match random.below(6) {
        0 => return random.pick(&[range.lo, range.hi]),
        1 => random.below(5) as u128,
        2 => (1 << random.below(bits as usize + 1)) + random.below(3) as u128 - 1,
        3 => u128::from(random.bits() >> (63 - random.below(bits as usize))),
        _ => u128::from(random.bits() >> (64 - bits)),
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

/// The value stored, or which claim is false.
pub fn run(program: &Program, operands: &Operands) -> Result<Constant, String> {
    let mut values: Vec<Constant> = Vec::new();
    for (id, node) in program.graph.nodes().iter().enumerate() {
        let args: Vec<Constant> = node.args.iter().map(|&arg| values[arg]).collect();
        let value = match (&node.op, &args[..]) {
            (Op::Constant(value), _) => *value,
            (Op::Read { origin, .. }, _) => operands[origin],
            (Op::Math(function), &[x]) => {
                Constant::from_float(node.ty.round(stand_in(function, number(x))))
            }
            (Op::Bits(ty), &[x]) => Constant::Int(i128::from(x.bits(*ty)).into()),
            (Op::FromBits(Type::F32), &[x]) => {
                Constant::from_float(f32::from_bits(x.bits(Type::Int) as u32).into())
            }
            (Op::FromBits(_), &[x]) => Constant::Float(x.bits(Type::Int)),
            (Op::Encode { dtype, saturate }, &[x]) => {
                Constant::Int(i128::from(encode(dtype.format(), number(x), *saturate)).into())
            }
            (op, _) => evaluate(op, node.ty, &args)
                .ok_or_else(|| format!("%{id} has no value for {args:?}"))?,
        };
        let holds = match (program.graph.facts(id), value) {
            (Facts::Int(range), Constant::Int(value)) => range.contains(value),
            (Facts::Float(known), Constant::Float(_)) if number(value).is_nan() => known.nan,
            (Facts::Float(known), Constant::Float(_)) => {
                (known.lo..=known.hi).contains(&number(value))
            }
            (facts, value) => matches!((facts, value), (Facts::Bool, Constant::Bool(_))),
        };
        if !holds {
            return Err(format!(
                "%{id} is {}, outside {:?}",
                show(value),
                program.graph.facts(id)
            ));
        }
        values.push(value);
    }
    Ok(values[program.results[0]])
}

pub fn show(value: Constant) -> String {
    value
        .int()
        .map_or_else(|| format!("{:?}", value.float()), |value| value.to_string())
}

/// Has the bounds that the compiler assumes of the runtime's `function`.
pub fn stand_in(function: &Function, x: f64) -> f64 {
    if function.bounded {
        x.sin()
    } else {
        x.ln() * 1e3
    }
}

/// An integer is rounded to odd, so that rounding it again to a narrow format is as good as rounding once.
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
    let (last, sign) = (
        format.max_code(),
        u32::from(value < 0.0) << format.magnitude_bits(),
    );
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

/// The stored bits of an element of `dtype`, or `None` for any NaN.
pub fn stored(dtype: DType, bits: u64) -> Option<u64> {
    let bits = bits & (u64::MAX >> (64 - dtype.lane().bits()));
    let is_nan = match dtype.class {
        Class::F32 => f32::from_bits(bits as u32).is_nan(),
        Class::F64 => f64::from_bits(bits).is_nan(),
        Class::Mini(format) => format.decode(bits as u32).is_nan(),
        _ => false,
    };
    (!is_nan).then_some(bits)
}

/// [`run`], and then [`stored`].
pub fn run_and_store(
    program: &Program,
    operands: &Operands,
    dtype: DType,
) -> Result<Option<u64>, String> {
    Ok(stored(
        dtype,
        run(program, operands)?.bits(program.graph[program.results[0]].ty),
    ))
}
