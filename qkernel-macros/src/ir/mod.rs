//! The typed IR: a graph of pure operations on one element, with what is known of each value.

mod eval;
mod facts;
mod graph;
mod int;
mod print;
mod range;

use std::rc::Rc;

#[cfg(test)]
pub use eval::evaluate;
pub use facts::{Facts, Interval};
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

/// A function that the runtime's `math` module implements.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: &'static str,
    /// Roughly how many vector instructions it takes.
    pub cost: u32,
    /// Whether every result but NaN is within `-1..=1`.
    pub bounded: bool,
}

pub const FUNCTIONS: &[Function] = &[
    Function {
        name: "exp",
        cost: 14,
        bounded: false,
    },
    Function {
        name: "ln",
        cost: 18,
        bounded: false,
    },
    Function {
        name: "sin",
        cost: 18,
        bounded: true,
    },
    Function {
        name: "cos",
        cost: 18,
        bounded: true,
    },
    Function {
        name: "rsqrt",
        cost: 16,
        bounded: false,
    },
    Function {
        name: "tanh",
        cost: 24,
        bounded: true,
    },
    Function {
        name: "sigmoid",
        cost: 24,
        bounded: true,
    },
    Function {
        name: "erf",
        cost: 24,
        bounded: true,
    },
];

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The nth tensor.
    Input(usize),
    /// The nth param, which the runtime widens to 32 bits or more.
    Param(usize),
    /// The nth constant from outside the kernel.
    Outer(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(Constant),
    /// An operand held in `lane`; an integer one has a `range`.
    Read {
        origin: Origin,
        lane: Lane,
        range: Option<Range>,
    },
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

    // Only passes make the rest.
    /// The bits of an `f32`.
    Bits,
    /// The `f32` with an integer's low 32 bits.
    FromBits,
    /// `if a < b { a } else { b }`.
    Lesser,
    /// `if a > b { a } else { b }`.
    Greater,
    /// The whole part of a float that is 65536 times too large. It is in doubt if the rest is below the second argument.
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

/// One element's work: `result` is the value stored, already in the output's representation.
#[derive(Clone)]
pub struct Program {
    pub graph: Graph,
    pub result: Id,
}

impl Program {
    /// Rebuilds the program, putting what `rule` returns in the place of each node.
    ///
    /// The rule sees the node already added to the new graph, with its known facts.
    pub fn rewrite(&self, mut rule: impl FnMut(&mut Graph, Id) -> Option<Id>) -> Self {
        let rewritten = self.copy(|graph, id| {
            let replacement = rule(graph, id).unwrap_or(id);
            graph.assume(replacement, graph.facts(id));
            replacement
        });
        rewritten.pruned()
    }

    /// Drops the nodes that the result does not depend on.
    pub fn pruned(&self) -> Self {
        self.copy(|_, id| id)
    }

    fn copy(&self, mut replace: impl FnMut(&mut Graph, Id) -> Id) -> Self {
        let mut live = vec![false; self.result + 1];
        live[self.result] = true;
        for id in (0..=self.result).rev() {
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
            result: moved[self.result],
        }
    }
}
