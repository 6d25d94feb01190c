//! Times named cases, and checks each result.

use std::process::ExitCode;

use qkernel_benches::case::{Case, Named};
use qkernel_benches::cases::{FAMILIES, Family};
use qkernel_benches::cli::{self, print};
use qkernel_benches::timing::{Time, Timer};
use qkernel_runtime::prelude::*;

const USAGE: &str = "\
usage: speed [CASE...] [--family F] [--elements N] [--threads T] [--seconds S]
             [--json] [--list] [--extra] [--mark]

Times are nanoseconds per output element (elementwise), per pixel (pixels) or per element of the
unpacked input (rows, blocks), with all of a call's work. `copy` moves as many bytes as the case
reads plus writes, on one thread. A result that differs from scalar arithmetic makes the exit
status 1.

  CASE          a name or a glob (default: every case of the family that the peers have too)
  --family F    elementwise, pixels, rows or blocks (default: the first, but a CASE may be of any)
  --elements N  a power of two, at least 4096 (default: 65536)
  --threads T   the most threads that a call may use (default: 1)
  --seconds S   the time to spend on each case (default: 1)
  --json        print one JSON object per case
  --list        print the names of the cases
  --extra       let every glob match the cases that the peers lack; without it, only one that
                matches no other does
  --mark        time and check nothing, but make one call between two lines on standard error, for
                an emulator to count its instructions";

struct Arguments {
    globs: Vec<String>,
    family: Option<&'static Family>,
    elements: usize,
    timer: Timer,
    json: bool,
    list: bool,
    extra: bool,
    mark: bool,
    help: bool,
}

impl Arguments {
    fn parse() -> Result<Self, String> {
        let mut parsed = Self {
            globs: Vec::new(),
            family: None,
            elements: 1 << 16,
            timer: Timer {
                seconds: 1.0,
                threads: 1,
            },
            json: false,
            list: false,
            extra: false,
            mark: false,
            help: false,
        };
        let mut words = std::env::args().skip(1);
        while let Some(word) = words.next() {
            match word.as_str() {
                "--elements" => {
                    let wanted = "a power of two, from 4096 to 2^31";
                    let accepts = |n: &usize| n.is_power_of_two() && (12..=31).contains(&n.ilog2());
                    parsed.elements = cli::value(&word, words.next(), wanted, accepts)?;
                }
                "--threads" => {
                    let wanted = "a count, at least 1";
                    parsed.timer.threads = cli::value(&word, words.next(), wanted, |&n| n > 0)?;
                }
                "--family" => parsed.family = Some(family(&words.next().unwrap_or_default())?),
                "--seconds" => parsed.timer.seconds = cli::seconds(words.next())?,
                "--json" => parsed.json = true,
                "--list" => parsed.list = true,
                "--extra" => parsed.extra = true,
                "--mark" => parsed.mark = true,
                "--help" | "-h" => parsed.help = true,
                flag if flag.starts_with('-') => {
                    return Err(format!("unknown option {flag}\n\n{USAGE}"));
                }
                _ => parsed.globs.push(word),
            }
        }
        if parsed.globs.is_empty() {
            parsed.globs.push("*".into());
            parsed.family = parsed.family.or(FAMILIES.first());
        }
        Ok(parsed)
    }

    /// A glob that the peer harness accepts chooses the same cases here, unless `extra` widens it.
    fn cases(&self) -> Result<Vec<Named>, String> {
        let families = self.family.map_or(FAMILIES, std::slice::from_ref);
        let mut cases: Vec<Named> = families
            .iter()
            .flat_map(|family| family.compared)
            .copied()
            .collect();
        let compared = cases.len();
        cases.extend(families.iter().flat_map(|family| family.extra));

        let mut chosen: Vec<Named> = Vec::new();
        for glob in &self.globs {
            let fits = |(name, _): &&Named| cli::fits(glob, name);
            let is_compared = cases[..compared].iter().any(|case| fits(&case));
            let end = if is_compared && !self.extra {
                compared
            } else {
                cases.len()
            };
            let found: Vec<_> = cases[..end].iter().filter(fits).collect();
            if found.is_empty() {
                return Err(format!(
                    "nothing matches `{glob}`; --list '*' prints the names"
                ));
            }
            for case in found {
                if chosen.iter().all(|(name, _)| *name != case.0) {
                    chosen.push(*case);
                }
            }
        }
        Ok(chosen)
    }
}

fn family(name: &str) -> Result<&'static Family, String> {
    FAMILIES
        .iter()
        .find(|family| family.name == name)
        .ok_or_else(|| {
            let names: Vec<_> = FAMILIES.iter().map(|family| family.name).collect();
            format!(
                "--family takes one of those that were built: {}",
                names.join(", ")
            )
        })
}

fn main() -> ExitCode {
    cli::exit(run())
}

fn run() -> Result<(), String> {
    let arguments = Arguments::parse()?;
    if arguments.help {
        return print(USAGE);
    }
    let cases = arguments.cases()?;
    if arguments.list {
        return cases.iter().try_for_each(|(name, _)| print(name));
    }

    let isa = Isa::best().map_err(|error| error.to_string())?;
    let mut options = Options::new();
    if arguments.timer.threads > 1 {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.timer.threads);
        pool.build_global().map_err(|error| error.to_string())?;
        options = options.threads(Threads::Rayon);
    }
    let mut failed = Vec::new();
    for (name, build) in cases {
        let mut case = build(arguments.elements);
        if arguments.mark {
            run_between_marks(name, &mut case, &options);
            continue;
        }
        if let Err(message) = case.verify(&options) {
            eprintln!("{name}: {message}");
            failed.push(name);
            continue;
        }
        let times = arguments.timer.with_limits(&mut case, &options);
        print(&line(&arguments, name, &case, times, isa))?;
    }
    if failed.is_empty() {
        Ok(())
    } else {
        Err(format!("wrong results from {}", failed.join(", ")))
    }
}

fn run_between_marks(name: &str, case: &mut Case, options: &Options) {
    // Each mark is written in one piece, so that no line of the emulator's comes inside it.
    let end = format!("end {name} {}\n", case.elements);
    eprintln!("begin");
    case.run(options);
    eprint!("{end}");
}

fn line(arguments: &Arguments, name: &str, case: &Case, times: [Time; 3], isa: Isa) -> String {
    let median = times[0].median;
    let [min, copy, fill] = times.map(|time| time.min);
    if arguments.json {
        let elements = case.elements;
        let threads = arguments.timer.threads;
        format!(
            "{{\"case\": \"{name}\", \"min\": {min:.6}, \"median\": {median:.6}, \
             \"copy\": {copy:.6}, \"fill\": {fill:.6}, \"elements\": {elements}, \
             \"threads\": {threads}, \"isa\": \"{isa}\"}}"
        )
    } else {
        let share = 100.0 * copy / min;
        format!(
            "{name:30} min {min:.4}  median {median:.4}  copy {copy:.4} ns/element \
             {share:4.0}% of copy  {isa}"
        )
    }
}
