//! Times named cases, and checks each result.

use std::io::Write;
use std::process::ExitCode;

use qkernel_benches::cases::{COMPARED, EXTRA};
use qkernel_benches::cli;
use qkernel_benches::timing::Timer;
use qkernel_runtime::prelude::*;

const USAGE: &str = "\
usage: speed [CASE...] [--elements N] [--threads T] [--seconds S] [--json] [--list] [--extra]

Times are nanoseconds per output element, with all of a call's work. `copy` moves as many bytes as the case reads
plus writes, on one thread. A result that differs from scalar arithmetic makes the exit status 1.

  CASE          a name or a glob (default: every case that the peers have too)
  --elements N  a power of two, at least 4096 (default: 65536)
  --threads T   the most threads that a call may use (default: 1)
  --seconds S   the time to spend on each case (default: 1)
  --json        print one JSON object per case
  --list        print the names of the cases
  --extra       let every glob match the cases that the peers lack; without it, only one that matches no other does";

fn main() -> ExitCode {
    cli::exit(run())
}

fn run() -> Result<(), String> {
    let (mut globs, mut elements, mut timer) = (
        Vec::new(),
        1 << 16,
        Timer {
            seconds: 1.0,
            threads: 1,
        },
    );
    let (mut json, mut list, mut extra) = (false, false, false);
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--elements" => {
                let accepts = |n: &usize| n.is_power_of_two() && (1 << 12..=1 << 31).contains(n);
                elements = cli::value(
                    &argument,
                    arguments.next(),
                    "a power of two, from 4096 to 2^31",
                    accepts,
                )?;
            }
            "--threads" => {
                timer.threads =
                    cli::value(&argument, arguments.next(), "a count, at least 1", |n| {
                        *n > 0
                    })?
            }
            "--seconds" => timer.seconds = cli::seconds(arguments.next())?,
            "--json" => json = true,
            "--list" => list = true,
            "--extra" => extra = true,
            "--help" | "-h" => return print(USAGE),
            flag if flag.starts_with('-') => {
                return Err(format!("unknown option {flag}\n\n{USAGE}"));
            }
            _ => globs.push(argument),
        }
    }
    if globs.is_empty() {
        globs.push("*".into());
    }
    let cases = [COMPARED, EXTRA].concat();
    let chosen = choose(
        &globs,
        &cases.iter().map(|case| case.0).collect::<Vec<_>>(),
        extra,
    )?;
    if list {
        return chosen.iter().try_for_each(|&index| print(cases[index].0));
    }

    let isa = Isa::best().map_err(|error| error.to_string())?;
    let mut options = Options::new();
    if timer.threads > 1 {
        rayon::ThreadPoolBuilder::new()
            .num_threads(timer.threads)
            .build_global()
            .map_err(|error| error.to_string())?;
        options = options.threads(Threads::Rayon);
    }
    let mut failed = Vec::new();
    for (name, build) in chosen.into_iter().map(|index| cases[index]) {
        let mut case = build(elements);
        if let Err(message) = case.verify(&options) {
            eprintln!("{name}: {message}");
            failed.push(name);
            continue;
        }
        let [time, copy, fill] = timer.with_limits(&mut case, &options);
        let (min, median, copy, fill, elements, threads) = (
            time.min,
            time.median,
            copy.min,
            fill.min,
            case.elements,
            timer.threads,
        );
        print(&if json {
            format!(
                "{{\"case\": \"{name}\", \"min\": {min:.6}, \"median\": {median:.6}, \"copy\": {copy:.6}, \
                 \"fill\": {fill:.6}, \"elements\": {elements}, \"threads\": {threads}, \"isa\": \"{isa}\"}}"
            )
        } else {
            let share = 100.0 * copy / min;
            format!(
                "{name:30} min {min:.4}  median {median:.4}  copy {copy:.4} ns/element {share:4.0}% of copy  {isa}"
            )
        })?;
    }
    if failed.is_empty() {
        Ok(())
    } else {
        Err(format!("wrong results from {}", failed.join(", ")))
    }
}

/// A glob that the peer harness accepts chooses the same cases here, unless `extra` widens it.
fn choose(globs: &[String], names: &[&str], extra: bool) -> Result<Vec<usize>, String> {
    let mut chosen = cli::select(globs, names)?;
    if !extra {
        let compared = |glob: &String| {
            cli::select(std::slice::from_ref(glob), &names[..COMPARED.len()]).is_ok()
        };
        let others: Vec<_> = globs
            .iter()
            .filter(|glob| !compared(glob))
            .cloned()
            .collect();
        let named = cli::select(&others, names)?;
        chosen.retain(|index| *index < COMPARED.len() || named.contains(index));
    }
    Ok(chosen)
}

/// Unlike `println!`, does not panic when a pipe is closed.
fn print(line: &str) -> Result<(), String> {
    writeln!(std::io::stdout(), "{line}").map_err(|error| error.to_string())
}
