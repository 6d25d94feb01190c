//! The optimiser. Each pass is a function from IR to IR that keeps every stored bit.

mod corners;
mod divide;
mod idioms;
mod minifloat;
mod simplify;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use simplify::run as simplify;

use crate::ir::{Node, Op, Program, Type};

pub struct Pass {
    pub run: fn(&Program) -> Program,
    /// Whether it may change a node. A pass that would change none is skipped, to save build time.
    concerns: fn(&Node) -> bool,
}

pub const PIPELINE: &[Pass] = &[
    Pass {
        run: corners::run,
        concerns: |node| node.ty == Type::Int && matches!(node.op, Op::Add | Op::Sub),
    },
    Pass {
        run: simplify::run,
        concerns: |_| true,
    },
    Pass {
        run: divide::run,
        concerns: |node| matches!(node.op, Op::Quotient(_) | Op::Rem),
    },
    Pass {
        run: minifloat::run,
        concerns: |node| matches!(node.op, Op::Encode { .. } | Op::Decode(_)),
    },
    Pass {
        run: simplify::run,
        concerns: |node| !node.args.is_empty(),
    },
    Pass {
        run: idioms::run,
        concerns: |node| {
            matches!(
                node.op,
                Op::Clamp(_) | Op::Shr | Op::ToInt(..) | Op::Abs | Op::Convert
            )
        },
    },
];

pub fn optimise(program: &Program) -> Program {
    let mut program = Cow::Borrowed(program);
    for pass in PIPELINE {
        if program.graph.nodes().iter().any(pass.concerns) {
            program = Cow::Owned((pass.run)(&program));
        }
    }
    program.into_owned()
}
