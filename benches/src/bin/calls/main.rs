//! Measures the fixed cost of a call.

mod clock;
mod groups;
mod shapes;

use std::process::ExitCode;

use qkernel_benches::cli::{Figures, Outcome};

use crate::clock::Clock;

const ABOUT: &str = "\
Times small calls, each as a multiple of a flat `add` of 64 `f32`s that is timed in turn with it.
Views are made outside the timed call unless its name says otherwise.";

fn main() -> ExitCode {
    Figures::main(ABOUT, 0.02, measure)
}

fn measure(figures: &Figures) -> Outcome {
    let mut clock = Clock::new(figures);
    shapes::measure(&mut clock)?;
    groups::measure(&mut clock)?;
    clock.finish()
}
