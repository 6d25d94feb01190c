//! Kernels against the plain loops that give the same results.

use std::cell::RefCell;
use std::hint::black_box;

use qkernel_runtime::Unpacked;
use qkernel_runtime::prelude::*;

use crate::array::noise;
use crate::cli::{Figures, Outcome, print};
use crate::target::Target;

/// The least share of its plain loop's speed that a kernel should have.
pub const FLOOR: f64 = 0.9;

/// A call of qkernel that fills an output.
pub type Kernel<'a, O> = &'a dyn Fn(&mut [O]) -> Result<(), Error>;

/// The times of a kernel and of its plain loop, in nanoseconds per element.
pub struct Score {
    /// What was timed.
    pub name: String,
    kernel: f64,
    plain_loop: f64,
}

impl Score {
    /// How many times as fast as the loop the kernel is.
    pub fn speed_up(&self) -> f64 {
        self.plain_loop / self.kernel
    }

    /// Prints the speed-up.
    ///
    /// # Errors
    /// If the line cannot be written.
    pub fn report(&self) -> Outcome {
        let times = format!(
            "{:.4} against {:.4} ns/element",
            self.kernel, self.plain_loop
        );
        Target::AtLeast(FLOOR).report(&self.name, self.speed_up(), "x", &times)
    }
}

/// The geometric mean of the speed-ups.
pub fn mean_speed_up(scores: &[Score]) -> f64 {
    let logarithms = scores.iter().map(|score| score.speed_up().ln());
    (logarithms.sum::<f64>() / scores.len() as f64).exp()
}

/// Says which instructions the plain loops may use.
///
/// # Errors
/// If the line cannot be written.
pub fn describe_build() -> Outcome {
    let loops = if cfg!(target_feature = "avx512bw") {
        "for AVX-512"
    } else if cfg!(target_feature = "avx2") {
        "for AVX2"
    } else {
        "without AVX2; the targets assume -C target-cpu=native"
    };
    let isa = Isa::best()?;
    Ok(print(&format!(
        "qkernel runs {isa}; the plain loops were built {loops}"
    ))?)
}

/// Checks and times the kernels that the command line chose.
pub struct Contest<'a> {
    figures: &'a Figures,
    /// What every name starts with.
    group: String,
    /// The results so far.
    pub scores: Vec<Score>,
}

impl<'a> Contest<'a> {
    /// A contest with no scores yet.
    pub fn new(figures: &'a Figures, group: &str) -> Self {
        Self {
            figures,
            group: group.into(),
            scores: Vec::new(),
        }
    }

    /// Scores a kernel that handles `elements`, and whose output buffer has `output_len`.
    ///
    /// The buffer starts with random values, which a call in place reads and a margin must keep.
    ///
    /// # Errors
    /// If the call is refused, or its result is not the loop's.
    pub fn run<O: Unpacked>(
        &mut self,
        name: &str,
        [elements, output_len]: [usize; 2],
        kernel: Kernel<O>,
        plain_loop: &dyn Fn(&mut [O]),
    ) -> Outcome {
        self.run_judged(name, [elements, output_len], kernel, plain_loop, |a, b| {
            a == b
        })
    }

    /// [`Self::run`], where `agree` says whether two results are close enough.
    ///
    /// # Errors
    /// If the call is refused, or its result does not agree with the loop's.
    pub fn run_judged<O: Unpacked>(
        &mut self,
        name: &str,
        [elements, output_len]: [usize; 2],
        kernel: Kernel<O>,
        plain_loop: &dyn Fn(&mut [O]),
        agree: fn(O, O) -> bool,
    ) -> Outcome {
        let name = format!("{}: {name}", self.group);
        if !self.figures.includes(&name) {
            return Ok(());
        }
        let mut output = noise::<O>(output_len, 9);
        let mut expected = output.to_vec()?;
        let output = output.as_mut_slice()?;
        kernel(output).map_err(|error| format!("{name}: {error}"))?;
        plain_loop(&mut expected);
        if let Some(at) = (0..output_len).find(|&at| !agree(output[at], expected[at])) {
            let difference = format!("{:?}, but the loop gives {:?}", output[at], expected[at]);
            return Err(format!("{name}: element {at} is {difference}").into());
        }

        // Both write the same buffer, so that neither has the luckier address.
        let output = RefCell::new(output);
        let mut ours = || kernel(black_box(&mut output.borrow_mut())).expect("it was accepted");
        let mut theirs = || plain_loop(black_box(&mut output.borrow_mut()));
        let [ours, theirs] = self
            .figures
            .timer()
            .race(elements, [&mut ours, &mut theirs]);
        self.scores.push(Score {
            name,
            kernel: ours.min,
            plain_loop: theirs.min,
        });
        Ok(())
    }
}
