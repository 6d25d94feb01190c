//! Splits the instructions into work on params alone, done ahead of the loop, and the loop's step.

use super::instruction::{Instruction, Kind, Load, Store, Value};
use super::method::Method;
use crate::phases::{Access, Link, Map};

/// Each hoisted value needs a register or a buffer. Past this many, the step computes them itself.
const MAX_HOISTED: usize = 24;
/// A step cheaper than this takes several registers, to spread the cost of the loop and to overlap
/// their latencies.
const UNROLL_BELOW: u32 = 160;
/// The least unit ahead of the loop, as the runtime has it.
const PREPARE_UNIT: u32 = 4;
/// In bytes.
const WIDEST_REGISTER: u32 = 64;

pub struct Schedule {
    pub links: Vec<Link>,
    pub instructions: Vec<Instruction>,
    /// What runs ahead of the loop, in order.
    pub prepare: Vec<Value>,
    /// The results of `prepare` that the step reads.
    pub hoisted: Vec<Value>,
    /// What the step computes itself, in order.
    pub step: Vec<Value>,
    pub stores: Vec<Store>,
    /// A step takes as many elements as one register has lanes of this many bytes.
    pub unit: u32,
    /// As for the map.
    pub short_row: Option<u32>,
    /// Roughly the instructions that a step spends on as many elements as a register has bytes.
    pub cost: u32,
}

impl Schedule {
    pub fn new(map: &Map, instructions: Vec<Instruction>, stores: Vec<Store>) -> Self {
        let results = stores.iter().flat_map(|store| &store.values);
        let results: Vec<Value> = results.copied().collect();
        let hoistable = hoistable(&instructions);
        let mut hoisted = Vec::new();
        let step = reachable(&instructions, &results, |value| {
            let hoists = hoistable[value] && hoisted.len() < MAX_HOISTED;
            if hoists {
                hoisted.push(value);
            }
            !hoists
        });
        hoisted.reverse();
        let prepare = reachable(&instructions, &hoisted, |_| true);

        let mut schedule = Self {
            links: map.links.clone(),
            instructions,
            prepare,
            hoisted,
            step,
            stores,
            unit: 1,
            short_row: map.short_row,
            cost: 0,
        };
        schedule.cost = schedule.cost_of(&schedule.step);
        schedule.unit = schedule.best_unit();
        schedule
    }

    /// The work ahead of the loop, as a step of its own that stores nothing.
    pub fn preparation(&self) -> Self {
        Self {
            links: self.links.clone(),
            instructions: self.instructions.clone(),
            prepare: Vec::new(),
            hoisted: Vec::new(),
            step: self.prepare.clone(),
            stores: Vec::new(),
            unit: self.unit.max(PREPARE_UNIT),
            short_row: None,
            cost: self.cost_of(&self.prepare),
        }
    }

    /// How many registers hold a step's worth of a value.
    pub fn parts(&self, value: Value) -> u32 {
        self.instructions[value].bytes.div_ceil(self.unit)
    }

    /// Whether a value is the same in every lane of every step, so that one register serves.
    pub fn is_splat(&self, value: Value) -> bool {
        match self.instructions[value].kind {
            Kind::Splat(_) | Kind::Outer { .. } => true,
            Kind::Param(place) => self.links[place.link].access == Access::Table,
            _ => false,
        }
    }

    /// Roughly the instructions spent on as many elements as a register has bytes.
    pub fn cost_of(&self, values: &[Value]) -> u32 {
        let instructions = values.iter().map(|&value| &self.instructions[value]);
        instructions.map(|each| each.cost() * each.bytes).sum()
    }

    /// Roughly the instructions in a row of one step, where a part of a register costs as much as
    /// a whole one.
    pub fn cost_of_row(&self) -> u32 {
        let cost = |&value: &Value| match &self.instructions[value] {
            // Two permutes come before the first register.
            each if each.kind == Kind::Call(Method::SpreadBytes) => 2 + self.parts(value),
            each => each.cost() * self.parts(value),
        };
        self.prepare.iter().chain(&self.step).map(cost).sum()
    }

    /// Whether the step may keep wide lanes out of memory order: it loads and stores only bytes,
    /// and changes widths only by methods that agree on one such order.
    pub fn is_blockwise(&self) -> bool {
        let agrees = |&value: &Value| {
            let Instruction { kind, args, bytes } = &self.instructions[value];
            let from = args
                .first()
                .map_or(*bytes, |&arg| self.instructions[arg].bytes);
            match kind {
                Kind::Load(_, load) => *load == Load::Plain && *bytes == 1,
                Kind::Call(Method::PackLoose | Method::HighLoose) => true,
                Kind::Call(method) => from == *bytes || method.has_blockwise_form(from),
                _ => from == *bytes,
            }
        };
        let stores_bytes = |store: &Store| self.links[store.link].bytes == 1;
        self.unit == 1 && self.stores.iter().all(stores_bytes) && self.step.iter().all(agrees)
    }

    /// The narrowest value fills a register at least, and the widest several if the step is cheap.
    /// But a step must fit a short row.
    fn best_unit(&self) -> u32 {
        let bytes = |&value: &Value| self.instructions[value].bytes;
        let widths = self.step.iter().chain(&self.hoisted).map(bytes);
        let widest = widths.clone().max().unwrap_or(1);
        let narrowest = widths.min().unwrap_or(1);
        let is_math = |&value: &Value| matches!(self.instructions[value].kind, Kind::Math(_));
        let least_registers = if self.cost >= UNROLL_BELOW {
            1
        } else if self.step.iter().any(is_math) {
            // A math function is one long chain, which only its twins can overlap.
            4
        } else {
            2
        };
        let unit = narrowest.min(widest.div_ceil(least_registers));
        match self.short_row {
            // Work in wide lanes is better done in wide registers, though narrow lanes go unused.
            Some(row) if widest >= 4 => unit.max(WIDEST_REGISTER >> row.ilog2()),
            _ => unit,
        }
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

/// The instructions that `roots` need, in order, but for those that `take` refuses and whatever
/// only they need.
fn reachable(
    instructions: &[Instruction],
    roots: &[Value],
    mut take: impl FnMut(Value) -> bool,
) -> Vec<Value> {
    let mut needed = vec![false; instructions.len()];
    for &root in roots {
        needed[root] = true;
    }
    let mut taken = Vec::new();
    for value in (0..instructions.len()).rev() {
        if needed[value] && take(value) {
            taken.push(value);
            for &arg in &instructions[value].args {
                needed[arg] = true;
            }
        }
    }
    taken.reverse();
    taken
}
