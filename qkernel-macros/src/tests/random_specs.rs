//! Random specs, interpreted: every value lies in its inferred range, and neither a pass nor the
//! choice of instructions changes a stored bit.

use qkernel_random_specs::{Random, RandomSpec, seeds};

use super::interpreter::{Operands, operands, run, show, stored};
use super::{code, kernel, lanes};
use crate::compile::Code;
use crate::ir::{Program, Range};
use crate::passes::PIPELINE;

const ELEMENTS: usize = 48;

#[test]
fn every_stage_keeps_ranges_and_results() {
    let seeds = seeds(0..2000);
    let mut failures = Vec::new();
    let mut vectorised = 0;
    for seed in seeds.clone() {
        let spec = RandomSpec::new(seed);
        for map in kernel(&spec.attribute, &spec.function).maps {
            vectorised += usize::from(map.exact.is_ok());
            if let Err(problem) = check(&map, &mut Random(seed)) {
                let source = format!("#[qkernel({})]\n{}", spec.attribute, spec.function);
                failures.push(format!("{source}\n{problem}"));
            }
        }
    }
    failures.sort_by_key(String::len);
    assert!(
        failures.is_empty(),
        "{} fail. The shortest:\n{}",
        failures.len(),
        failures[..failures.len().min(4)].join("\n")
    );
    let specs = seeds.count();
    assert!(
        specs < 100 || vectorised > specs,
        "only {vectorised} maps of {specs} specs have vector code"
    );
}

/// Checks every pass and every schedule of a map against its reference.
pub fn check(code: &Code, random: &mut Random) -> Result<(), String> {
    let mut stages = vec![code.reference.program.clone()];
    for pass in PIPELINE {
        stages.push((pass.run)(&stages[stages.len() - 1]));
    }
    for _ in 0..ELEMENTS {
        let operands = operands(&code.reference.program, random);
        check_element(code, &stages, &operands).map_err(|problem| {
            let shown = |(origin, &value)| format!("{origin} = {}", show(value));
            let shown: Vec<String> = operands.iter().map(shown).collect();
            format!("for {}: {problem}", shown.join(", "))
        })?;
    }
    Ok(())
}

fn check_element(code: &Code, stages: &[Program], operands: &Operands) -> Result<(), String> {
    let interpret = |program: &Program| -> Result<_, String> {
        let values =
            run(program, operands).map_err(|problem| format!("{problem} in\n{program}"))?;
        let types = program.results.iter().map(|&id| program.graph[id].ty);
        let bits = values.iter().zip(types).map(|(value, ty)| value.bits(ty));
        Ok(stored(&code.reference, bits))
    };
    let expected = interpret(&stages[0])?;
    for (pass, program) in stages[1..].iter().enumerate() {
        let actual = interpret(program)?;
        if actual != expected {
            return Err(format!(
                "{actual:x?}, not {expected:x?}, after pass {pass}:\n{program}"
            ));
        }
    }
    let alternatives = code.estimate.iter().chain(&code.constant_rows);
    for schedule in code.exact.iter().chain(alternatives) {
        let actual = lanes::run(schedule, operands).map(|bits| stored(&code.reference, bits));
        if let Some(actual) = actual.filter(|actual| *actual != expected) {
            let program = &code.optimised;
            return Err(format!(
                "{actual:x?}, not {expected:x?}, from\n{program}{schedule}"
            ));
        }
    }
    Ok(())
}

#[test]
fn a_false_range_or_a_wrong_instruction_is_found() {
    let compiled = |body: &str| code("", &format!("fn k(a: u8, b: u8) -> u8 {{ {body} }}"));
    let problem = |code: &Code| check(code, &mut Random(0)).unwrap_err();

    let mut sum = compiled("a + b");
    sum.exact = compiled("(a + b).min(254)").exact;
    assert!(problem(&sum).contains("[Some(fe)], not [Some(ff)]"));

    let mut sum = compiled("a + b");
    let program = &mut sum.reference.program;
    program
        .graph
        .bounded(program.results[0], Range::new(0, 254));
    assert!(problem(&sum).contains("is 255, outside"));
}
