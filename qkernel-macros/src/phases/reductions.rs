//! Gives each reduction a pass, and chooses the fold that needs the least work ahead of it.

use super::number::Number;
use super::routine::{MAX_FOLDS, Rule, Values};
use crate::ir::{Graph, Id, Lane, Op, Origin, Program, Reduction, Type};
use crate::spec::{Port, PortRole};

/// The terms of one pass, for each element. It leaves tiles of a few hundred elements in the
/// runtime's buffers, and most of the room for terms to other passes.
const PASS_BYTES: u32 = 128;

/// A value of each element, in the type that a fold or a search reads.
#[derive(Clone, Copy, PartialEq)]
pub struct Operand {
    pub id: Id,
    pub number: Number,
}

/// How a `Reduce` is computed.
pub struct Choice {
    pub rule: Rule,
    pub terms: Operand,
    /// The same as `terms`, unless it is a sum of products or of differences.
    pub factors: Operand,
}

pub fn is_reduction(op: &Op) -> bool {
    matches!(op, Op::Reduce(_) | Op::Find | Op::Pick)
}

/// Squares the magnitude of an integer in place of the integer, where a sum of those then reads
/// narrower terms. The difference of two bytes is one such.
pub fn narrow_squares(program: &Program) -> Program {
    program.rewrite(|graph, id| {
        let [square] = graph.args_of(id, &Op::Reduce(Reduction::Sum))?;
        let [value, factor] = graph.args_of(square, &Op::Mul)?;
        if value != factor || graph[value].ty != Type::Int {
            return None;
        }
        let magnitude = graph.op(Op::Abs, &[value]);
        let bytes = graph.range(magnitude).bytes();
        if bytes > 2 || bytes == graph.range(value).bytes() {
            return None;
        }
        let square = graph.op(Op::Mul, &[magnitude, magnitude]);
        let sum = graph.op(Op::Reduce(Reduction::Sum), &[square]);
        Some(graph.bounded(sum, graph.range(id)))
    })
}

/// The reductions of each pass. Each is in the first that follows those it depends on and has room.
pub fn by_pass(graph: &Graph) -> Vec<Vec<Id>> {
    let mut passes: Vec<Vec<Id>> = Vec::new();
    let bytes_of = |&reduction: &Id| -> u32 {
        // The second argument of a search is a total.
        let varying = graph[reduction].args.iter().step_by(2);
        varying
            .map(|&arg| Number::holding(graph, arg).bytes())
            .sum()
    };
    // The first pass in which each value is known.
    let mut known_in: Vec<usize> = Vec::new();
    for (id, node) in graph.nodes().iter().enumerate() {
        let mut pass = node
            .args
            .iter()
            .map(|&arg| known_in[arg])
            .max()
            .unwrap_or(0);
        if is_reduction(&node.op) {
            let is_full = |taken: &Vec<Id>| {
                let bytes: u32 = taken.iter().chain([&id]).map(bytes_of).sum();
                taken.len() == MAX_FOLDS || bytes > PASS_BYTES
            };
            while passes.get(pass).is_some_and(is_full) {
                pass += 1;
            }
            if pass == passes.len() {
                passes.push(Vec::new());
            }
            passes[pass].push(id);
            pass += 1;
        }
        known_in.push(pass);
    }
    passes
}

impl Operand {
    pub fn narrowest(graph: &Graph, id: Id) -> Self {
        let number = Number::holding(graph, id);
        Self { id, number }
    }

    /// The channel of an input, if that holds the values just as they are wanted.
    pub fn channel(self, graph: &Graph, ports: &[Port]) -> Option<Values> {
        let Op::Read {
            origin: Origin::Port { port, channel },
            lane,
            ..
        } = graph[self.id].op
        else {
            return None;
        };
        let own = ports[port];
        let is_in_memory = own.role == PortRole::Input && !own.dtype.is_packed() && !own.is_staged;
        // Pixels are mostly interleaved. A map splits them once, where each fold would pick its
        // channel out again.
        let is_pixel = matches!(own.width, Some(3 | 4));
        let is_direct = is_in_memory && !is_pixel && lane == self.number.lane();
        is_direct.then_some(Values::Channel { port, channel })
    }
}

pub fn choose(graph: &Graph, ports: &[Port], reduction: Reduction, value: Id) -> Choice {
    let single = |rule, id| {
        let terms = Operand::narrowest(graph, id);
        Choice {
            rule,
            terms,
            factors: terms,
        }
    };
    let magnitude = graph.args_of(value, &Op::Abs);
    match (reduction, magnitude) {
        (Reduction::Sum, _) => differences(graph, ports, value)
            .or_else(|| products(graph, ports, value))
            .unwrap_or(single(Rule::Sum, value)),
        (Reduction::Min, _) => single(Rule::Min, value),
        (Reduction::Max, Some([signed])) if graph[value].ty.is_float() => {
            single(Rule::MaxMagnitude, signed)
        }
        (Reduction::Max, _) => single(Rule::Max, value),
    }
}

/// Leaves all of `(a - b)²`, or of `|a - b|` on bytes, to the fold, if it can read both where they lie.
fn differences(graph: &Graph, ports: &[Port], term: Id) -> Option<Choice> {
    const BYTE: Lane = Lane {
        bytes: 1,
        signed: false,
    };
    let (rule, value) = match graph.args_of(term, &Op::Mul) {
        Some([value, factor]) if value == factor => (Rule::SumOfSquaredDifferences, value),
        _ => (Rule::SumOfDistances, term),
    };
    let [signed] = graph.args_of(value, &Op::Abs).unwrap_or([value]);
    let mut pair = graph.args_of(signed, &Op::Sub)?;
    let mut is_magnitude = signed != value;
    // This is how the `abs_diff` of integers is lowered.
    if let Some(both) = graph.args_of(pair[0], &Op::Max)
        && graph.args_of(pair[1], &Op::Min) == Some(both)
        && graph[signed].ty == Type::Int
    {
        pair = both;
        is_magnitude = true;
    }
    let is_squared = rule == Rule::SumOfSquaredDifferences;
    let [terms, factors] = pair.map(|id| Operand::narrowest(graph, id));
    let suits = |operand: Operand| {
        let has_fold = match graph[signed].ty {
            Type::Int => operand.number == Number::Int(BYTE) && (is_squared || is_magnitude),
            _ => is_squared,
        };
        has_fold && operand.channel(graph, ports).is_some()
    };
    (suits(terms) && suits(factors)).then_some(Choice {
        rule,
        terms,
        factors,
    })
}

/// Leaves the multiplication to the fold, unless its factors take more room than the product.
fn products(graph: &Graph, ports: &[Port], product: Id) -> Option<Choice> {
    let [a, b] = graph.args_of(product, &Op::Mul)?;
    let number = match graph[product].ty {
        Type::Int => {
            let lane = graph.range(a).union(graph.range(b)).lane();
            // The runtime has no products of wider integers.
            Number::Int(lane.filter(|lane| lane.bytes <= 2)?)
        }
        _ => Number::holding(graph, product),
    };
    let terms = Operand { id: a, number };
    let factors = Operand { id: b, number };
    let room = |operand: Operand| match operand.channel(graph, ports) {
        Some(_) => 0,
        None => number.bytes(),
    };
    let (rule, bytes) = if a == b {
        (Rule::SumOfSquares, room(terms))
    } else {
        (Rule::SumOfProducts, room(terms) + room(factors))
    };
    let both_vary = graph.is_varying(a) && graph.is_varying(b);
    (both_vary && bytes <= Number::holding(graph, product).bytes()).then_some(Choice {
        rule,
        terms,
        factors,
    })
}
