//! The types in which terms and totals are held.

use std::fmt;

use crate::ir::{Graph, Id, Lane, Range, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Int(Lane),
    F32,
    F64,
}

impl Number {
    /// The narrowest type that holds a value. A `bool` is 0 or 1.
    pub fn holding(graph: &Graph, id: Id) -> Self {
        match graph[id].ty {
            Type::Bool | Type::Int => Self::for_range(graph.range(id)),
            Type::F32 => Self::F32,
            Type::F64 => Self::F64,
        }
    }

    pub fn for_range(range: Range) -> Self {
        Self::Int(range.lane().expect("lowering refuses wider integers"))
    }

    /// The narrowest type in which the runtime adds that holds the sum `id`.
    pub fn holding_sum(graph: &Graph, id: Id) -> Self {
        let mut signed = [Lane::I32, Lane::I64].into_iter();
        let narrow = signed.find(|&lane| graph.range(id).fits(lane));
        match graph[id].ty {
            Type::Int => Self::Int(narrow.unwrap_or(Lane {
                bytes: 16,
                signed: graph.range(id).within(Range::of_bits(128, true)),
            })),
            _ => Self::holding(graph, id),
        }
    }

    pub fn lane(self) -> Lane {
        let unsigned = |bytes| Lane {
            bytes,
            signed: false,
        };
        match self {
            Self::Int(lane) => lane,
            Self::F32 => unsigned(4),
            Self::F64 => unsigned(8),
        }
    }

    pub fn bytes(self) -> u32 {
        self.lane().bytes
    }
}

/// Rust's name.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(lane) => lane.fmt(f),
            Self::F32 => f.write_str("f32"),
            Self::F64 => f.write_str("f64"),
        }
    }
}
