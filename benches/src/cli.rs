//! What the command lines of the programs share.

use std::io::Write;
use std::process::ExitCode;
use std::str::FromStr;

use crate::timing::Timer;

/// How a benchmark ends.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The command line of a program that prints many named figures.
pub struct Figures {
    /// Globs, one of which must fit some part of a figure's name.
    filters: Vec<String>,
    /// The time to spend on each figure.
    pub seconds: f64,
}

impl Figures {
    /// Reads the command line and calls `measure`. `about` says what the program does.
    pub fn main(about: &str, seconds: f64, measure: fn(&Self) -> Outcome) -> ExitCode {
        let usage = format!(
            "arguments: [FILTER...] [--seconds S]\n\n{about}\n\
             A wrong result makes the exit status 1, and a missed target does not.\n\n  \
             FILTER       a part of the names to measure, in which * is any text (default: all)\n  \
             --seconds S  the time to spend on each figure (default: {seconds})"
        );
        let mut figures = Self {
            filters: Vec::new(),
            seconds,
        };
        let mut arguments = std::env::args().skip(1);
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--seconds" => match self::seconds(arguments.next()) {
                    Ok(seconds) => figures.seconds = seconds,
                    Err(message) => return exit(Err(message)),
                },
                "--help" | "-h" => return exit(print(&usage)),
                flag if flag.starts_with('-') => {
                    return exit(Err(format!("unknown option {flag}\n\n{usage}")));
                }
                filter => figures.filters.push(format!("*{filter}*")),
            }
        }
        exit(measure(&figures).map_err(|error| error.to_string()))
    }

    /// Whether the figure of this name is to be measured.
    pub fn includes(&self, name: &str) -> bool {
        let matches = |filter: &String| fits(filter, name);
        self.filters.is_empty() || self.filters.iter().any(matches)
    }

    /// Times calls on one thread.
    pub fn timer(&self) -> Timer {
        Timer {
            seconds: self.seconds,
            threads: 1,
        }
    }
}

/// Prints a line.
///
/// # Errors
/// If a pipe is closed, where `println!` would panic.
pub fn print(line: &str) -> Result<(), String> {
    writeln!(std::io::stdout(), "{line}").map_err(|error| error.to_string())
}

/// Whether `name` fits `glob`, in which `*` stands for any text and `?` for one character.
pub fn fits(glob: &str, name: &str) -> bool {
    fits_bytes(glob.as_bytes(), name.as_bytes())
}

fn fits_bytes(glob: &[u8], name: &[u8]) -> bool {
    match (glob, name) {
        ([b'*', rest @ ..], _) => (0..=name.len()).any(|skip| fits_bytes(rest, &name[skip..])),
        ([wanted, glob @ ..], [found, name @ ..]) => {
            (wanted == found || *wanted == b'?') && fits_bytes(glob, name)
        }
        _ => glob.is_empty() && name.is_empty(),
    }
}

/// Reads the value that follows `flag`.
///
/// # Errors
/// If it is missing, or is not what `accepts` tests for and `wanted` describes.
pub fn value<T: FromStr>(
    flag: &str,
    text: Option<String>,
    wanted: &str,
    accepts: fn(&T) -> bool,
) -> Result<T, String> {
    text.and_then(|text| text.parse().ok())
        .filter(accepts)
        .ok_or_else(|| format!("{flag} takes {wanted}"))
}

/// Reads the value of `--seconds`.
///
/// # Errors
/// If it is no length of time.
pub fn seconds(text: Option<String>) -> Result<f64, String> {
    value(
        "--seconds",
        text,
        "a number, at least 0",
        |seconds: &f64| (0.0..f64::INFINITY).contains(seconds),
    )
}

/// Prints an error, and gives the program's exit status.
pub fn exit(result: Result<(), String>) -> ExitCode {
    result
        .inspect_err(|message| eprintln!("error: {message}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_must_fit_the_whole_name() {
        let chosen = |glob| ["dq_u8", "q_u8", "q_i8"].map(|name| fits(glob, name));
        assert_eq!(chosen("q_?8"), [false, true, true]);
        assert_eq!(chosen("*u8"), [true, true, false]);
        assert_eq!(chosen("q_"), [false; 3]);
    }
}
