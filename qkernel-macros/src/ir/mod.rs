//! The typed IR: a graph of pure operations on one element, with what is known of each value.

mod dtypes;
mod eval;
mod facts;
mod function;
mod graph;
mod int;
mod op;
mod print;
mod program;
mod range;
mod round;
mod types;

#[cfg(test)]
pub use eval::evaluate;
pub use facts::{Facts, Interval};
pub use function::{FUNCTIONS, Function};
pub use graph::Graph;
pub use int::Int;
pub use op::{Fused, Id, Level, Node, Op, Origin, Reduction};
pub use print::snake_case;
pub use program::Program;
pub use range::{Lane, Range};
pub use round::Round;
pub use types::{Constant, Type};
