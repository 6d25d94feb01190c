//! Runs conformance cases: text in, report out. `cases/README.md` describes the format.

mod compare;
mod parse;

use std::fmt;

use qkernel_runtime::{Isa, Options};
use serde_json::Value;

use crate::data::Data;
use crate::dispatch::{Failure, call_on};
use parse::Case;

/// What the output holds before a call, so that an element left unwritten shows with one filling or the other.
const FILLINGS: [u8; 2] = [0x5a, 0xa5];

/// The results so far. It prints each failure, and then `N passed, N failed`.
#[derive(Debug, Default)]
pub struct Report {
    /// The cases that passed on every instruction set.
    pub passed: usize,
    /// One message for each other case, and for each file that could not be run.
    pub failures: Vec<String>,
}

impl Report {
    /// Runs each line of `text` on every available instruction set. `source` names the text in messages.
    pub fn run(&mut self, source: &str, text: &str) {
        let isas = match Isa::available() {
            Ok(isas) => isas,
            Err(error) => return self.failures.push(format!("{source}: {error}")),
        };
        if text.trim().is_empty() {
            self.failures.push(format!("{source}: holds no cases"));
        }
        for (index, line) in text
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.trim().is_empty())
        {
            match run_line(line, &isas) {
                Ok(()) => self.passed += 1,
                Err(reason) => self
                    .failures
                    .push(format!("{source}:{}: {reason}", index + 1)),
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failures
            .iter()
            .try_for_each(|failure| writeln!(f, "FAILED {failure}"))?;
        write!(f, "{} passed, {} failed", self.passed, self.failures.len())
    }
}

fn run_line(line: &str, isas: &[Isa]) -> Result<(), String> {
    let json: Value = serde_json::from_str(line).map_err(|error| format!("not JSON: {error}"))?;
    let case = parse::case(&json).map_err(|reason| format!("malformed case: {reason}"))?;
    let failure = |&isa: &Isa| {
        let reason = FILLINGS
            .iter()
            .find_map(|&filling| run_case(&case, isa, filling).err())?;
        Some(format!("on {isa}, {reason}"))
    };
    let failures: Vec<String> = isas.iter().filter_map(failure).collect();
    if failures.is_empty() {
        Ok(())
    } else {
        Err(format!("{}: {}", case.name, failures.join("; ")))
    }
}

fn run_case(case: &Case, isa: Isa, filling: u8) -> Result<(), String> {
    let computes_params = case.op.name == "dynamic_quantize_linear";
    let quantization = case
        .output
        .quantization
        .clone()
        .filter(|_| !computes_params);
    let mut output = Data {
        bytes: vec![filling; case.output.bytes.len()],
        quantization,
        ..case.output.clone()
    };
    let outcome = call_on(&case.op, Options::new().isa(isa), &case.inputs, &mut output);
    match (outcome, case.must_fail) {
        (Err(Failure::Refused(_)), true) if output.bytes.iter().all(|&byte| byte == filling) => {
            Ok(())
        }
        (Err(Failure::Refused(error)), true) => {
            Err(format!("the output was written before the error: {error}"))
        }
        (Err(failure), _) => Err(failure.to_string()),
        (Ok(_), true) => Err("an error was expected, but the call succeeded".into()),
        (Ok(params), false) => {
            params.map_or(Ok(()), |params| compare::params(&case.output, params))?;
            compare::elements(case, &output, filling)
        }
    }
}
