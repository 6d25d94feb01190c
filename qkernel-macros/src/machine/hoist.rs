//! Splits the instructions into work on params alone, done ahead of the loop, and the loop's step.

use super::instruction::{Instruction, Kind, Value};
use super::listing::Listing;
use super::method::Method;

/// Each hoisted value needs a register or a buffer. Past this many, the step computes them itself.
const MAX_HOISTED: usize = 24;
/// A step cheaper than this takes several registers, to spread the cost of the loop and to overlap
/// their latencies.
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
    let instructions = listing.into_instructions();
    let hoistable = hoistable(&instructions);
    let mut hoisted = Vec::new();
    let step = reachable(&instructions, &[result], |value| {
        let hoists = hoistable[value] && hoisted.len() < MAX_HOISTED;
        if hoists {
            hoisted.push(value);
        }
        !hoists
    });
    hoisted.reverse();
    let prepare = reachable(&instructions, &hoisted, |_| true);

    let mut schedule = Schedule {
        instructions,
        prepare,
        hoisted,
        step,
        result,
        unit: 1,
        cost: 0,
    };
    schedule.cost = schedule.step_cost();
    schedule.unit = schedule.best_unit();
    schedule
}

impl Schedule {
    /// What the step computes itself.
    pub fn in_loop(&self) -> impl Iterator<Item = Value> {
        let step = self.step.iter().copied();
        step.filter(|value| !self.hoisted.contains(value))
    }

    fn step_cost(&self) -> u32 {
        let computed = self.in_loop().map(|value| &self.instructions[value]);
        computed.map(|each| each.cost() * each.bytes).sum()
    }

    /// The narrowest value fills a register at least, and the widest several if the step is cheap.
    fn best_unit(&self) -> u32 {
        let used = self.step.iter().chain(&self.prepare);
        let widths = used.map(|&value| self.instructions[value].bytes);
        let narrowest = widths.clone().min().unwrap_or(1);
        let widest = widths.max().unwrap_or(1);
        let is_math = |&value: &Value| matches!(self.instructions[value].kind, Kind::Math(_));
        let least_registers = if self.cost >= UNROLL_BELOW {
            1
        } else if self.step.iter().any(is_math) {
            // A math function is one long chain, which only its twins can overlap.
            4
        } else {
            2
        };
        narrowest.min(widest.div_ceil(least_registers))
    }
}

/// Which instructions compute something that is the same at every step, and can be kept.
fn hoistable(instructions: &[Instruction]) -> Vec<bool> {
    let mut invariant: Vec<bool> = Vec::new();
    // The order of loosely packed lanes depends on where a step starts, so no buffer can hold them.
    let mut loose: Vec<bool> = Vec::new();
    for Instruction { kind, args, .. } in instructions {
        invariant.push(match kind {
            Kind::Load(..) | Kind::Doubt => false,
            _ => args.iter().all(|&arg| invariant[arg]),
        });
        loose.push(match kind {
            Kind::Call(Method::PackLoose | Method::HighLoose) => true,
            Kind::Call(Method::FinishLoose(_)) => false,
            _ => args.iter().any(|&arg| loose[arg]),
        });
    }
    let is_computed = |value: Value| !instructions[value].args.is_empty();
    (0..instructions.len())
        .map(|value| is_computed(value) && invariant[value] && !loose[value])
        .collect()
}

/// The instructions that `roots` need, in order, without looking behind those that `follow` refuses.
fn reachable(
    instructions: &[Instruction],
    roots: &[Value],
    mut follow: impl FnMut(Value) -> bool,
) -> Vec<Value> {
    let mut live = vec![false; instructions.len()];
    for &root in roots {
        live[root] = true;
    }
    for value in (0..instructions.len()).rev() {
        if live[value] && follow(value) {
            for &arg in &instructions[value].args {
                live[arg] = true;
            }
        }
    }
    (0..live.len()).filter(|&value| live[value]).collect()
}
