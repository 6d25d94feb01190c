//! Random specs, interpreted: every value lies in its inferred range, and neither a pass nor the choice of
//! instructions changes a stored bit.

use qkernel_random_specs::{Random, RandomSpec, seeds};

use super::interpreter::{operands, run_and_store, show, stored};
use super::{lanes, variants};
use crate::compile::Variant;
use crate::dtype::DType;
use crate::ir::{Program, Range};
use crate::passes::PIPELINE;

const ELEMENTS: usize = 48;

#[test]
fn every_stage_keeps_ranges_and_results() {
    let seeds = seeds(0..2000);
    let (mut failures, mut vectorised) = (Vec::new(), 0);
    for seed in seeds.clone() {
        let RandomSpec {
            attribute,
            function,
        } = RandomSpec::new(seed);
        for (variant, dtype) in variants(&attribute, &function) {
            vectorised += usize::from(variant.vector.is_ok());
            if let Err(problem) = check(&variant, dtype, &mut Random(seed)) {
                failures.push(format!("#[qkernel({attribute})]\n{function}\n{problem}"));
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
        "only {vectorised} variants of {specs} specs have vector code"
    );
}

fn check(variant: &Variant, dtype: DType, random: &mut Random) -> Result<(), String> {
    let next = |program: &mut Program, pass: &fn(&Program) -> Program| {
        *program = pass(program);
        Some(program.clone())
    };
    let stages: Vec<Program> = PIPELINE
        .iter()
        .scan(variant.reference.clone(), next)
        .collect();
    for _ in 0..ELEMENTS {
        let operands = operands(&variant.reference, random);
        let context = |problem: String| {
            let shown: Vec<_> = operands
                .iter()
                .map(|(origin, &value)| format!("{origin:?} = {}", show(value)))
                .collect();
            format!("for {}: {problem}", shown.join(", "))
        };
        let expected = run_and_store(&variant.reference, &operands, dtype)
            .map_err(|problem| context(format!("{problem}, as lowered:\n{}", variant.reference)))?;
        for (index, program) in stages.iter().enumerate() {
            let actual = run_and_store(program, &operands, dtype);
            if actual != Ok(expected) {
                return Err(context(format!(
                    "{actual:x?}, not {expected:x?}, after pass {index}:\n{program}"
                )));
            }
        }
        for schedule in variant.vector.iter().chain(&variant.estimate) {
            if let Some(actual) =
                lanes::run(schedule, &operands).filter(|&actual| stored(dtype, actual) != expected)
            {
                return Err(context(format!(
                    "{actual:x}, not {expected:x?}, from\n{}{schedule}",
                    variant.optimised
                )));
            }
        }
    }
    Ok(())
}

#[test]
fn a_false_range_or_a_wrong_instruction_is_found() {
    let compiled =
        |body: &str| variants("", &format!("fn k(a: u8, b: u8) -> u8 {{ {body} }}")).remove(0);

    let (mut sum, dtype) = compiled("a + b");
    sum.vector = compiled("(a + b).min(254)").0.vector;
    assert!(
        check(&sum, dtype, &mut Random(0))
            .unwrap_err()
            .contains("fe, not Some(ff)")
    );

    let (mut sum, dtype) = compiled("a + b");
    sum.reference
        .graph
        .bounded(sum.reference.results[0], Range::new(0, 254));
    assert!(
        check(&sum, dtype, &mut Random(0))
            .unwrap_err()
            .contains("is 255, outside")
    );
}
