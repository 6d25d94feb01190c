//! Lowers a spec's text, and evaluates the program on the elements of one group.

use qkernel_random_specs::Random;
use syn::Item;

use crate::errors::Errors;
use crate::ir::{Constant, Facts, Int, Node, Op, Origin, Program, Reduction, Type, evaluate};
use crate::lower::{self, Body};
use crate::spec::{Policy, Spec};

/// A program, and where each of its ports starts among an element's values.
pub struct Lowered {
    program: Program,
    offsets: Vec<usize>,
}

/// The body of the last function in `source`, whose other items stand for its module.
pub fn lower(keys: &str, source: &str) -> Result<(Body, Policy), String> {
    let items = syn::parse_file(source).expect("items").items;
    let Some((Item::Fn(function), module)) = items.split_last() else {
        panic!("the last item is the kernel")
    };
    let mut errors = Errors::default();
    let mut spec = Spec::parse(keys.parse().expect("tokens"), function, &mut errors);
    spec.module = module;
    let policy = spec.keys.policies.choices().next().expect("a default");
    let combination = &spec.combinations[0];
    match lower::body(
        &spec,
        combination,
        policy.round,
        &mut Vec::new(),
        &mut errors,
    ) {
        Some(body) if errors.is_empty() => Ok((body, policy)),
        _ => Err(errors.into_tokens().to_string()),
    }
}

#[track_caller]
pub fn program(keys: &str, source: &str) -> Lowered {
    let (body, policy) = lower(keys, source).unwrap();
    let mut offsets = vec![0];
    for port in &body.ports {
        let count = if port.is_written() {
            0
        } else {
            port.channels()
        };
        offsets.push(offsets[offsets.len() - 1] + count);
    }
    let program = body.stored(policy).expect("a store");
    Lowered { program, offsets }
}

/// Each element has a value for each channel of each port that is read.
#[track_caller]
pub fn assert_gives(lowered: &Lowered, elements: &[Vec<Constant>], expected: &[impl Flat]) {
    let Lowered { program, .. } = lowered;
    let mut columns: Vec<Vec<Constant>> = Vec::new();
    for (id, node) in program.graph.nodes().iter().enumerate() {
        let at = |position| value(lowered, node, &columns, elements, position);
        let column: Vec<Constant> = (0..elements.len()).map(at).collect();
        let facts = program.graph.facts(id);
        let holds = column.iter().all(|&value| obeys(value, facts));
        assert!(holds, "%{id} is {column:?}, outside {facts:?}:\n{program}");
        columns.push(column);
    }
    assert_eq!(elements.len(), expected.len());
    for (position, expected) in expected.iter().enumerate() {
        let actual = program.results.iter().map(|&id| columns[id][position]);
        let operands = show(elements[position].clone());
        assert_eq!(
            show(actual),
            show(expected.flat()),
            "for {operands}:\n{program}"
        );
    }
}

/// Tells all values apart but the NaNs.
fn show(values: impl IntoIterator<Item = Constant>) -> String {
    let one = |value: Constant| match value.int() {
        Some(integer) => format!("{integer} "),
        None => format!("{:?} ", value.float().expect("a number")),
    };
    values.into_iter().map(one).collect()
}

fn obeys(value: Constant, facts: Facts) -> bool {
    match (facts, value, value.float()) {
        (Facts::Int(range), Constant::Int(value), _) => range.contains(value),
        (Facts::Float(known), _, Some(value)) if value.is_nan() => known.nan,
        (Facts::Float(known), _, Some(value)) => (known.lo..=known.hi).contains(&value),
        (facts, value, _) => matches!((facts, value), (Facts::Bool, Constant::Bool(_))),
    }
}

fn value(
    lowered: &Lowered,
    node: &Node,
    columns: &[Vec<Constant>],
    elements: &[Vec<Constant>],
    position: usize,
) -> Constant {
    let integer = |value: usize| Constant::Int(Int::from(value as i128));
    let read = |port: usize, channel: usize| elements[position][lowered.offsets[port] + channel];
    let args: Vec<Constant> = node.args.iter().map(|&id| columns[id][position]).collect();
    let column = |arg: usize| columns[node.args[arg]].iter().copied();
    let found = || {
        let is_extreme = |key| evaluate(&Op::Eq, Type::Bool, &[key, args[1]]);
        let position = column(0).position(|key| is_extreme(key) == Some(Constant::Bool(true)));
        position.unwrap_or(0)
    };
    match node.op {
        Op::Constant(value) => value,
        Op::Read { origin, .. } => match origin {
            Origin::Port { port, channel } => read(port, channel),
            Origin::GroupIndex => integer(position),
            Origin::GroupLen => integer(elements.len()),
            Origin::Outer(_) => panic!("only rustc knows an outer constant"),
        },
        Op::Gather { port, .. } => read(port, args[0].bits(Type::Int) as usize),
        // The tests' sums are exact, so their order does not matter.
        Op::Reduce(reduction) => {
            let op = match reduction {
                Reduction::Sum => Op::Add,
                Reduction::Min => Op::Min,
                Reduction::Max => Op::Max,
            };
            let fold = |a, b| evaluate(&op, node.ty, &[a, b]).expect("a number");
            column(0).reduce(fold).expect("an element")
        }
        Op::Find => integer(found()),
        Op::Pick => columns[node.args[2]][found()],
        // Neither keeps the payload of a NaN, and nothing may depend on it.
        Op::Bits(_) | Op::Encode { .. } => evaluate(&node.op, node.ty, &args).unwrap_or(integer(1)),
        Op::FromBits(_) => {
            evaluate(&node.op, node.ty, &args).unwrap_or(Constant::from_float(f64::NAN))
        }
        _ => evaluate(&node.op, node.ty, &args).expect("a value"),
    }
}

/// A Rust value as the numbers that ports hold.
pub trait Flat {
    fn flat(&self) -> Vec<Constant>;
}

pub trait Sample {
    /// An edge of the type, a small value or random bits.
    fn sample(random: &mut Random) -> Self;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Flat for $ty {
            fn flat(&self) -> Vec<Constant> {
                vec![Constant::Int(i128::from(*self).into())]
            }
        }

        impl Sample for $ty {
            fn sample(random: &mut Random) -> Self {
                let power = (1_u64 << random.below(Self::BITS as usize)) + random.below(3) as u64;
                let small = random.below(9) as i64 - 2;
                let any = random.bits() as Self;
                random.pick(&[Self::MIN, Self::MAX, (power - 1) as Self, small as Self, any, any])
            }
        }
    )*};
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64);

macro_rules! floats {
    ($($ty:ty)*) => {$(
        impl Flat for $ty {
            fn flat(&self) -> Vec<Constant> {
                vec![Constant::from_float(f64::from(*self))]
            }
        }

        impl Sample for $ty {
            fn sample(random: &mut Random) -> Self {
                let edge = random.pick(&[0.0, 1.0, 1e-40, Self::MAX, Self::INFINITY, Self::NAN]);
                let small = random.below(64) as Self / 4.0;
                let any = Self::from_bits(random.bits() as _);
                random.pick(&[edge, small, small * 1.37, any]) * random.pick(&[1.0, -1.0])
            }
        }
    )*};
}

floats!(f32 f64);

impl Flat for bool {
    fn flat(&self) -> Vec<Constant> {
        u8::from(*self).flat()
    }
}

impl<T: Flat, const N: usize> Flat for [T; N] {
    fn flat(&self) -> Vec<Constant> {
        self.iter().flat_map(T::flat).collect()
    }
}

impl<T: Sample, const N: usize> Sample for [T; N] {
    fn sample(random: &mut Random) -> Self {
        std::array::from_fn(|_| T::sample(random))
    }
}

impl<A: Flat, B: Flat> Flat for (A, B) {
    fn flat(&self) -> Vec<Constant> {
        [self.0.flat(), self.1.flat()].concat()
    }
}

/// Checks a kernel on one group. An element's operands are one Rust value, and so are its results.
#[track_caller]
pub fn assert_kernel(keys: &str, source: &str, elements: &[impl Flat], expected: &[impl Flat]) {
    let elements: Vec<_> = elements.iter().map(Flat::flat).collect();
    assert_gives(&program(keys, source), &elements, expected);
}
