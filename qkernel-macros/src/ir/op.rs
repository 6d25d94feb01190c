//! The operations, and the nodes that apply them.

use std::rc::Rc;

use super::function::Function;
use super::range::{Lane, Range};
use super::round::Round;
use super::types::{Constant, Type};
use crate::dtype::DType;

/// A node's position in its graph. Arguments come before their users.
pub type Id = usize;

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
