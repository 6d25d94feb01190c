//! Splits the instructions into work on params alone, done ahead of the loop, and the loop's own step.

use std::fmt;

use super::{Instruction, Kind, Listing, Value};

/// Each hoisted value needs a register or a buffer. Past this many, the step computes them itself.
const MAX_HOISTED: usize = 24;
/// A step cheaper than this takes several registers, to spread the cost of the loop and to overlap their latencies.
const UNROLL_BELOW: u32 = 160;

pub struct Schedule {
    pub instructions: Vec<Instruction>,
    /// What runs ahead of the loop, in order.
    pub prepare: Vec<Value>,
    /// The results of `prepare` that the step reads.
    pub hoisted: Vec<Value>,
    /// What runs in the loop, in order, the reads of `hoisted` included.
    pub step: Vec<Value>,
    pub result: Value,
    /// A step takes as many elements as one register has lanes of this many bytes.
    pub unit: u32,
    /// Roughly the instructions spent on as many elements as a register has bytes.
    pub cost: u32,
}

pub fn schedule(listing: Listing, result: Value) -> Schedule {
    let instructions = listing.instructions;
    let mut invariant: Vec<bool> = Vec::new();
    // The order of loosely packed lanes depends on where a step starts, so they cannot be kept in a buffer.
    let mut loose: Vec<bool> = Vec::new();
    for instruction in &instructions {
        let is_per_step = matches!(instruction.kind, Kind::Load { .. } | Kind::Doubt);
        let is_loose_pack = matches!(&instruction.kind, Kind::Call(method) if method.contains("loose") && instruction.bytes == 2);
        let restores_order =
            matches!(&instruction.kind, Kind::Call(method) if method.starts_with("pack_loose_i16"));
        invariant.push(!is_per_step && instruction.args.iter().all(|&arg| invariant[arg]));
        loose.push(
            is_loose_pack || (!restores_order && instruction.args.iter().any(|&arg| loose[arg])),
        );
    }

    let mut hoisted = Vec::new();
    let step = reachable(&instructions, &[result], |value| {
        let is_computed = !instructions[value].args.is_empty();
        let hoist = is_computed && invariant[value] && !loose[value] && hoisted.len() < MAX_HOISTED;
        hoisted.extend(hoist.then_some(value));
        !hoist
    });
    hoisted.reverse();
    let prepare = reachable(&instructions, &hoisted, |_| true);

    let computed = step
        .iter()
        .filter(|value| !hoisted.contains(value))
        .map(|&value| &instructions[value]);
    let cost = computed
        .map(|instruction| instruction.kind.cost() * instruction.bytes)
        .sum();
    let widths = || {
        step.iter()
            .chain(&prepare)
            .map(|&value| instructions[value].bytes)
    };
    let (narrowest, widest) = (widths().min().unwrap_or(1), widths().max().unwrap_or(1));
    let has_math = step
        .iter()
        .any(|&value| matches!(instructions[value].kind, Kind::Math(_)));
    let least_registers = if cost >= UNROLL_BELOW {
        1
    } else if has_math {
        4
    } else {
        2
    };
    let unit = narrowest.min(widest.div_ceil(least_registers));
    Schedule {
        instructions,
        prepare,
        hoisted,
        step,
        result,
        unit,
        cost,
    }
}

/// The instructions that `roots` need, in order, without looking behind those that `follow` refuses.
fn reachable(
    instructions: &[Instruction],
    roots: &[Value],
    mut follow: impl FnMut(Value) -> bool,
) -> Vec<Value> {
    let mut live = vec![false; instructions.len()];
    roots.iter().for_each(|&root| live[root] = true);
    for value in (0..instructions.len()).rev() {
        if live[value] && follow(value) {
            instructions[value]
                .args
                .iter()
                .for_each(|&arg| live[arg] = true);
        }
    }
    (0..instructions.len())
        .filter(|&value| live[value])
        .collect()
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_splat = |value: Value| matches!(self.instructions[value].kind, Kind::Splat(_));
        let name = |value: Value| {
            if is_splat(value) {
                self.instructions[value].kind.to_string()
            } else {
                format!("v{value}")
            }
        };
        let in_loop = self
            .step
            .iter()
            .filter(|value| !self.hoisted.contains(value))
            .copied()
            .collect();
        for (heading, values) in [
            ("ahead of the loop", &self.prepare),
            ("in the loop", &in_loop),
        ] {
            if !values.is_empty() {
                writeln!(f, "{heading}:")?;
            }
            for &value in values.iter().filter(|&&value| !is_splat(value)) {
                let Instruction { kind, args, bytes } = &self.instructions[value];
                let args: Vec<String> = args.iter().map(|&arg| name(arg)).collect();
                writeln!(
                    f,
                    "  {}",
                    format!(
                        "v{value}: {}-bit lanes = {kind} {}",
                        bytes * 8,
                        args.join(", ")
                    )
                    .trim_end()
                )?;
            }
        }
        writeln!(f, "  store {}", name(self.result))
    }
}
