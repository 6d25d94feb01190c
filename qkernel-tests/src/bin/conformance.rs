//! Runs case files through the built-in ops, on every instruction set that the CPU has.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use qkernel_runtime::Isa;
use qkernel_tests::cases::Report;

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if paths.is_empty() {
        eprintln!(
            "usage: conformance FILE...\nEach line of a file is one case; see qkernel-tests/cases/README.md."
        );
        return ExitCode::from(2);
    }
    let mut report = Report::default();
    for path in &paths {
        match std::fs::read_to_string(path) {
            Ok(text) => report.run(&path.display().to_string(), &text),
            Err(error) => report
                .failures
                .push(format!("{}: cannot be read: {error}", path.display())),
        }
    }
    let isas: Vec<_> = Isa::available()
        .unwrap_or_default()
        .into_iter()
        .map(Isa::name)
        .collect();
    let printed = writeln!(
        std::io::stdout(),
        "instruction sets: {}\n{report}",
        isas.join(", ")
    );
    if printed.is_ok() && report.failures.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
