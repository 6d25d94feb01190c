//! Measures the speed targets that need no other library, and checks each result.

#[cfg(feature = "elementwise")]
mod elementwise;
#[cfg(feature = "elementwise")]
mod ops;
#[cfg(feature = "pixels")]
mod pixels;
#[cfg(feature = "rows")]
mod rows;
#[cfg(feature = "elementwise")]
mod scaling;

use std::process::ExitCode;

use qkernel_benches::cli::{Figures, Outcome};
use qkernel_benches::contest::{Contest, describe_build, mean_speed_up};
use qkernel_benches::target::Target;

const ABOUT: &str = "\
Prints each figure beside its target. A name starts with its group:
`elementwise`, `pixels` and `rows` time users' kernels against plain loops,
`ops` times the built-in ops against one-line specs, and
`threads`, `sizes`, `regions` and `masks` show how time changes with those.";

/// Kernels of one kind: their name, the mean speed-up that they should reach, and what enters them.
type Kind = (&'static str, f64, fn(&mut Contest) -> Outcome);

const KINDS: &[Kind] = &[
    #[cfg(feature = "elementwise")]
    ("elementwise", 2.0, elementwise::enter),
    #[cfg(feature = "pixels")]
    ("pixels", 1.5, pixels::enter),
    #[cfg(feature = "rows")]
    ("rows", 1.5, rows::enter),
];

fn main() -> ExitCode {
    Figures::main(ABOUT, 0.2, measure)
}

fn measure(figures: &Figures) -> Outcome {
    describe_build()?;
    for &(name, least_mean, enter) in KINDS {
        let mut contest = Contest::new(figures, name);
        enter(&mut contest)?;
        for score in &contest.scores {
            score.report()?;
        }
        if contest.scores.len() > 1 {
            let what = format!("{name}: geometric mean");
            Target::AtLeast(least_mean).report(&what, mean_speed_up(&contest.scores), "x", "")?;
        }
    }
    #[cfg(feature = "elementwise")]
    scaling::measure(figures)?;
    #[cfg(feature = "elementwise")]
    ops::measure(figures)?;
    Ok(())
}
