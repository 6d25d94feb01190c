//! Sweeps the layouts of operands, to find where a kernel is slower than the obvious loop.

mod loops;
mod params;
mod sample;
mod views;

use std::error::Error;
use std::process::ExitCode;

use qkernel_benches::cli::{Figures, Outcome, print};
use qkernel_benches::contest::{Contest, FLOOR, Score, describe_build, mean_speed_up};

use crate::sample::Sample;

const ABOUT: &str = "\
Times simple kernels on many layouts against plain loops, and prints the speed-ups, the worst last.
In a `fixed` case the loop knows the short length when it is compiled.";

fn main() -> ExitCode {
    Figures::main(ABOUT, 0.004, sweep)
}

fn scores_of<T: Sample>(figures: &Figures) -> Result<Vec<Score>, Box<dyn Error>> {
    let mut contest = Contest::new(figures, &T::DTYPE.to_string());
    views::sweep::<T>(&mut contest)?;
    params::sweep::<T>(&mut contest)?;
    Ok(contest.scores)
}

fn sweep(figures: &Figures) -> Outcome {
    describe_build()?;
    let mut scores = scores_of::<u8>(figures)?;
    scores.extend(scores_of::<f32>(figures)?);
    if scores.is_empty() {
        return Err("no name matches".into());
    }
    scores.sort_by(|a, b| b.speed_up().total_cmp(&a.speed_up()));
    for score in &scores {
        score.report()?;
    }
    let missed = scores.iter().filter(|score| score.speed_up() < FLOOR);
    Ok(print(&format!(
        "{} of {} are under {FLOOR}; the geometric mean is {:.2}",
        missed.count(),
        scores.len(),
        mean_speed_up(&scores)
    ))?)
}
