//! The optimiser. Each pass is a function from IR to IR that keeps every stored bit.

mod corners;
mod divide;
mod idioms;
mod minifloat;
mod simplify;
#[cfg(test)]
mod tests;

pub use simplify::run as simplify;

use crate::ir::Program;

pub const PIPELINE: &[fn(&Program) -> Program] = &[
    corners::run,
    simplify::run,
    divide::run,
    minifloat::run,
    simplify::run,
    idioms::run,
];

pub fn optimise(program: &Program) -> Program {
    PIPELINE
        .iter()
        .fold(program.clone(), |program, pass| pass(&program))
}
