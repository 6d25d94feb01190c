//! The typed IR: a graph of pure operations on one element, with what is known of each value.

mod dtypes;
mod eval;
mod facts;
mod function;
mod graph;
mod int;
mod print;
mod range;

use std::rc::Rc;

#[cfg(test)]
pub use eval::evaluate;
pub use facts::{Facts, Interval};
pub use function::{FUNCTIONS, Function};
pub use graph::Graph;
pub use int::Int;
pub use print::snake_case;
pub use range::{Lane, Range};

use crate::dtype::DType;

/// A node's position in its graph. Arguments come before their users.
pub type Id = usize;

/// Ordered as operands meet: at the higher of the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Bool,
    Int,
    F32,
    F64,
}

impl Type {
    pub fn is_float(self) -> bool {
        self >= Self::F32
    }

    /// Rounds `value` to this float type.
    pub fn round(self, value: f64) -> f64 {
        if self == Self::F32 {
            f64::from(value as f32)
        } else {
            value
        }
    }

    /// The size of a float.
    pub fn bytes(self) -> u32 {
        if self == Self::F64 { 8 } else { 4 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Round {
    NearestEven,
    NearestAway,
    TowardZero,
    Down,
    Up,
}

impl Round {
    /// In the order of the runtime's.
    pub const ALL: [Self; 5] = [
        Self::NearestEven,
        Self::NearestAway,
        Self::TowardZero,
        Self::Down,
        Self::Up,
    ];

    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::NearestAway => value.round(),
            Self::TowardZero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Bool(bool),
    Int(Int),
    /// The bits of an `f64`, which holds every `f32` exactly.
    Float(u64),
}

impl Constant {
    pub fn from_float(value: f64) -> Self {
        Self::Float(value.to_bits())
    }

    pub fn int(self) -> Option<Int> {
        if let Self::Int(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub fn float(self) -> Option<f64> {
        if let Self::Float(bits) = self {
            Some(f64::from_bits(bits))
        } else {
            None
        }
    }

    /// The bits that a lane holds for this constant; a true mask is all ones.
    pub fn bits(self, ty: Type) -> u64 {
        match self {
            Self::Bool(value) => u64::from(value).wrapping_neg(),
            Self::Int(value) => value.low_bits() as u64,
            Self::Float(bits) if ty == Type::F32 => (f64::from_bits(bits) as f32).to_bits().into(),
            Self::Float(bits) => bits,
        }
    }
}

/// What a value varies with. An operation has the greatest level of its arguments, but a reduction
/// has `Group`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Literals, and constants from outside the kernel.
    Constant,
    Param,
    Group,
    Element,
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// One channel of a port, or one entry of a table.
    Port {
        port: usize,
        channel: usize,
    },
    /// The nth constant from outside the kernel.
    Outer(usize),
    /// The element's position in its group.
    GroupIndex,
    GroupLen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(Constant),
    /// An operand held in `lane`; an integer one has a `range`.
    Read {
        origin: Origin,
        lane: Lane,
        range: Option<Range>,
        level: Level,
    },
    /// The entry of a table of `len` entries at an index within it, in the form that `Read` gives.
    Gather {
        port: usize,
        len: usize,
        lane: Lane,
        range: Option<Range>,
    },
    /// The sum or extreme of an integer or float over its group.
    Reduce(Reduction),
    /// Of `[key, extreme]`: the first position in the group where they are equal, or else 0.
    Find,
    /// Of `[key, extreme, value]`: the integer or float `value` at the position that `Find` gives.
    Pick,
    Add,
    Sub,
    Mul,
    /// Float division.
    Div,
    /// Integer division; 0 for a zero divisor.
    Quotient(Round),
    Rem,
    Neg,
    Abs,
    Min,
    Max,
    And,
    Or,
    Xor,
    Not,
    Shl,
    Shr,
    Eq,
    Lt,
    Le,
    Select,
    MulAdd,
    Sqrt,
    /// The first argument with the sign of the second, a NaN's counting as positive.
    CopySign,
    /// A float rounded to a whole float.
    Round(Round),
    /// Of `[rounding, value]`: the same, by the policy that has this position in [`Round::ALL`].
    RoundBy,
    Math(&'static Function),
    Lookup(Rc<[Constant]>),
    /// To a higher type, or from `f64` to `f32`, rounding to nearest even.
    Convert,
    /// A float, with NaN as 0, rounded and saturated to a range.
    ToInt(Round, Range),
    /// An integer saturated to a range.
    Clamp(Range),
    /// The low bits of an integer.
    Wrap {
        bits: u32,
        signed: bool,
    },
    /// The code of a number in a narrow float format.
    Encode {
        dtype: DType,
        saturate: bool,
    },
    Decode(DType),
    /// The bits of a float of this type, as an unsigned integer.
    Bits(Type),
    /// The float of this type with an integer's low bits.
    FromBits(Type),

    // Only passes make the rest.
    /// `if a < b { a } else { b }`.
    Lesser,
    /// `if a > b { a } else { b }`.
    Greater,
    /// The whole part of a float that is 65536 times too large. It is in doubt if the rest is below
    /// the second argument.
    Estimate,
    /// One instruction on operands that fit the lane.
    Fused(Fused, Lane),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fused {
    AddSaturating,
    SubSaturating,
    MulSaturating,
    /// The high half of the product.
    MulHigh,
    /// `(a * b + 2^14) >> 15`.
    MulRound,
    /// `(a + b + 1) >> 1`.
    Average,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub args: Vec<Id>,
}

/// One element's work.
#[derive(Clone)]
pub struct Program {
    pub graph: Graph,
    /// What is stored in each channel of each written port, in its stored representation.
    pub results: Vec<Id>,
}

impl Program {
    /// Rebuilds the program, putting what `rule` returns in the place of each node.
    ///
    /// The rule sees the node already added to the new graph, with its known facts.
    pub fn rewrite(&self, mut rule: impl FnMut(&mut Graph, Id) -> Option<Id>) -> Self {
        let mut leaves_unused = false;
        let rewritten = self.copy(|graph, id| {
            let nodes = graph.nodes().len();
            let replacement = rule(graph, id).unwrap_or(id);
            leaves_unused |= replacement != id || graph.nodes().len() != nodes;
            graph.assume(replacement, graph.facts(id));
            replacement
        });
        if leaves_unused {
            rewritten.pruned()
        } else {
            rewritten
        }
    }

    /// Drops the nodes that no result depends on.
    pub fn pruned(&self) -> Self {
        self.copy(|_, id| id)
    }

    fn copy(&self, mut replace: impl FnMut(&mut Graph, Id) -> Id) -> Self {
        let mut live = vec![false; self.graph.nodes().len()];
        self.results.iter().for_each(|&result| live[result] = true);
        for id in (0..live.len()).rev() {
            if live[id] {
                self.graph[id].args.iter().for_each(|&arg| live[arg] = true);
            }
        }
        let mut graph = Graph::default();
        let mut moved = vec![0; live.len()];
        for id in (0..live.len()).filter(|&id| live[id]) {
            let node = &self.graph[id];
            let args: Vec<Id> = node.args.iter().map(|&arg| moved[arg]).collect();
            let copy = graph.add(node.op.clone(), node.ty, &args);
            graph.assume(copy, self.graph.facts(id));
            moved[id] = replace(&mut graph, copy);
        }
        Self {
            graph,
            results: self.results.iter().map(|&result| moved[result]).collect(),
        }
    }
}
