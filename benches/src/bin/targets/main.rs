//! Measures the speed targets that need no other library, and checks each result.

mod calls;
mod kernels;
mod loops;
mod scaling;
mod users;

use std::process::ExitCode;

use qkernel_benches::cli;

const USAGE: &str = "\
usage: targets [GROUP...] [--seconds S] [--list]

Prints each figure beside its target. A wrong result makes the exit status 1, and a missed target does not.

  GROUP        a name or a glob (default: all)
  --seconds S  the time to spend on each figure (default: 0.5)
  --list       print the names of the groups";

type Outcome = Result<(), Box<dyn std::error::Error>>;
/// Takes the seconds to spend on each figure.
type Group = fn(f64) -> Outcome;

const GROUPS: [(&str, Group); 5] = [
    ("calls", calls::measure),
    ("threads", scaling::threads),
    ("sizes", scaling::sizes),
    ("regions", scaling::regions),
    ("users", users::measure),
];

#[derive(Clone, Copy)]
enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Target {
    fn report(self, what: &str, figure: f64, unit: &str, detail: &str) {
        let (met, sign, bound) = match self {
            Self::AtMost(bound) => (figure <= bound, "<=", bound),
            Self::AtLeast(bound) => (figure >= bound, ">=", bound),
        };
        let verdict = if met { "met" } else { "MISSED" };
        let line = format!(
            "{what:52} {figure:7.2} {unit:2}  target {sign} {bound:<4} {verdict:6}  {detail}"
        );
        println!("{}", line.trim_end());
    }
}

fn main() -> ExitCode {
    cli::exit(run().map_err(|error| error.to_string()))
}

fn run() -> Outcome {
    let (mut globs, mut seconds, mut list) = (Vec::new(), 0.5, false);
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--seconds" => seconds = cli::seconds(arguments.next())?,
            "--list" => list = true,
            "--help" | "-h" => {
                println!("{USAGE}");
                return Ok(());
            }
            flag if flag.starts_with('-') => {
                return Err(format!("unknown option {flag}\n\n{USAGE}").into());
            }
            _ => globs.push(argument),
        }
    }
    if globs.is_empty() {
        globs.push("*".into());
    }
    let isa = qkernel_runtime::Isa::best()?;
    for index in cli::select(&globs, &GROUPS.map(|group| group.0))? {
        let (name, measure) = GROUPS[index];
        if list {
            println!("{name}");
        } else {
            println!("# {name} ({isa})");
            measure(seconds)?;
        }
    }
    Ok(())
}
