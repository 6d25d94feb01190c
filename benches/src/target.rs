//! Printing a figure beside its target.

use crate::cli::{Outcome, print};

/// What a figure should be.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// No greater than this.
    AtMost(f64),
    /// No less than this.
    AtLeast(f64),
}

impl Target {
    /// Prints a line that says whether `figure` meets the target.
    ///
    /// # Errors
    /// If the line cannot be written.
    pub fn report(self, what: &str, figure: f64, unit: &str, detail: &str) -> Outcome {
        let (is_met, sign, bound) = match self {
            Self::AtMost(bound) => (figure <= bound, "<=", bound),
            Self::AtLeast(bound) => (figure >= bound, ">=", bound),
        };
        let verdict = if is_met { "met" } else { "MISSED" };
        let target = format!("target {sign} {bound:<4}");
        let line = format!("{what:56} {figure:7.2} {unit:2}  {target} {verdict:6}  {detail}");
        Ok(print(line.trim_end())?)
    }
}
