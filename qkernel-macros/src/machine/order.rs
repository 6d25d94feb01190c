//! Puts a step's statements in an order that keeps few registers live.
//!
//! The order of the source comes first, with all parts of a value side by side, which overlaps
//! their latencies. Where that would run out of registers, two more are tried: depth first from
//! each store, so that no value waits for long, and the step's elements a slice at a time.

use std::ops::Range;

use super::instruction::{Kind, Value};
use super::schedule::Schedule;

/// SSE4 and AVX2 have 16 registers, and constants need some of them.
const FREE_REGISTERS: usize = 12;
/// How many registers go through a math function side by side.
const MATH_REGISTERS: u32 = 4;
/// The most parts that a value has.
const SLICES: u32 = 8;
/// A longer step keeps the order of the source, in which the rounds of a loop can be found again.
const REORDERED_INSTRUCTIONS: usize = 1000;

#[derive(Clone, Copy)]
pub enum Task {
    /// Computes a value, or reads one that was hoisted.
    Define(Value),
    /// The nth store.
    Store(usize),
}

/// One call: a task, on the parts that it takes at once.
#[derive(Clone)]
pub struct Statement {
    pub task: Task,
    pub parts: Range<u32>,
}

impl Schedule {
    /// The statements of a step that has no stores.
    pub fn statements_as_listed(&self) -> Vec<Statement> {
        let tasks = self.step.iter().map(|&value| Task::Define(value));
        tasks.flat_map(|task| self.statements(task)).collect()
    }

    pub fn step_statements(&self) -> Vec<Statement> {
        let side_by_side = |roots: Vec<Task>| -> Vec<Statement> {
            let tasks = self.with_operands(roots).into_iter();
            tasks.flat_map(|task| self.statements(task)).collect()
        };
        let as_written = side_by_side(self.in_source_order());
        if self.step.len() > REORDERED_INSTRUCTIONS || self.most_live(&as_written) <= FREE_REGISTERS
        {
            return as_written;
        }
        let depth_first = side_by_side((0..self.stores.len()).map(Task::Store).collect());
        let by_slices = [&as_written, &depth_first].map(|order| self.by_slices(order));
        let orders = [as_written, depth_first].into_iter().chain(by_slices);
        let best = orders.min_by_key(|order| self.most_live(order).max(FREE_REGISTERS));
        best.expect("there are four")
    }

    /// The parts of `value` that hold the same elements as a statement's.
    pub fn parts_for(&self, statement: &Statement, value: Value) -> Range<u32> {
        let ours = self.task_parts(statement.task);
        let theirs = self.parts(value);
        let Range { start, end } = statement.parts;
        start * theirs / ours..(end * theirs).div_ceil(ours)
    }

    fn task_parts(&self, task: Task) -> u32 {
        match task {
            Task::Define(value) => self.parts(value),
            Task::Store(store) => self.parts(self.stores[store].values[0]),
        }
    }

    fn statements(&self, task: Task) -> impl Iterator<Item = Statement> + use<> {
        let parts = self.task_parts(task);
        let at_once = match task {
            Task::Store(store) if self.is_stored_by_parts(store) => 1,
            Task::Store(_) => parts,
            Task::Define(value) => {
                let instruction = &self.instructions[value];
                match instruction.kind {
                    Kind::Load(place, _) if self.links[place.link].interleaves() => 1,
                    _ if self.operands(task).is_empty() => parts,
                    Kind::Doubt | Kind::ByRounding(_) => parts,
                    Kind::Math(_) => parts.min(MATH_REGISTERS),
                    // A widening gives several registers for one.
                    Kind::Call(_) => parts.div_ceil(self.parts(instruction.args[0])),
                    _ => 1,
                }
            }
        };
        (0..parts / at_once).map(move |call| Statement {
            task,
            parts: call * at_once..(call + 1) * at_once,
        })
    }

    /// Channels that interleave are stored a part at a time, which frees their registers soonest.
    /// But four parts of each would then go out far from the order of memory.
    fn is_stored_by_parts(&self, store: usize) -> bool {
        let link = self.links[self.stores[store].link];
        let parts = self.task_parts(Task::Store(store)) as usize;
        link.interleaves() && (parts < 4 || link.channels * parts > FREE_REGISTERS)
    }

    /// The values that a task of the step takes.
    fn operands(&self, task: Task) -> &[Value] {
        match task {
            Task::Define(value) if self.hoisted.binary_search(&value).is_ok() => &[],
            Task::Define(value) => &self.instructions[value].args,
            Task::Store(store) => &self.stores[store].values,
        }
    }

    /// The loads that a task must follow, since in a call that works in place it overwrites them.
    fn overwritten(&self, task: Task) -> Vec<Value> {
        let Task::Store(store) = task else {
            return Vec::new();
        };
        let store = &self.stores[store];
        let channels = store.channel..store.channel + store.values.len();
        let may_alias = |&value: &Value| match self.instructions[value].kind {
            Kind::Load(place, _) => {
                let link = self.links[place.link];
                link.has_shape_of(self.links[store.link]) && channels.contains(&place.channel)
            }
            _ => false,
        };
        self.step.iter().copied().filter(may_alias).collect()
    }

    /// What is computed, and then what is stored. Reads wait for their first use.
    fn in_source_order(&self) -> Vec<Task> {
        let computed = self.step.iter().map(|&value| Task::Define(value));
        let computed = computed.filter(|&task| !self.operands(task).is_empty());
        computed
            .chain((0..self.stores.len()).map(Task::Store))
            .collect()
    }

    /// The `roots` in order, each after what it still needs. The longest chain of that comes first.
    fn with_operands(&self, roots: Vec<Task>) -> Vec<Task> {
        let mut heights = vec![0; self.instructions.len()];
        for &value in &self.step {
            let args = self.instructions[value].args.iter();
            heights[value] = 1 + args.map(|&arg| heights[arg]).max().unwrap_or(0);
        }
        let mut done = vec![false; self.instructions.len()];
        let mut tasks = Vec::new();
        for root in roots {
            let mut pending = self.overwritten(root);
            match root {
                Task::Define(value) => pending.push(value),
                Task::Store(_) => pending.extend(self.operands(root).iter().rev()),
            }
            while let Some(&value) = pending.last() {
                let operands = self.operands(Task::Define(value)).iter().rev();
                let missing = operands.filter(|&&operand| !done[operand]);
                if let Some(&operand) = missing.max_by_key(|&&operand| heights[operand]) {
                    pending.push(operand);
                    continue;
                }
                pending.pop();
                if !done[value] {
                    done[value] = true;
                    tasks.push(Task::Define(value));
                }
            }
            if let Task::Store(_) = root {
                tasks.push(root);
            }
        }
        tasks
    }

    /// Delays each statement to its first slice, or to the last slice that it waits for. The sort
    /// is stable, so within a slice every statement still follows those.
    fn by_slices(&self, statements: &[Statement]) -> Vec<Statement> {
        let mut defined_at = vec![[0; SLICES as usize]; self.instructions.len()];
        let mut timed = Vec::new();
        for statement in statements {
            let task = statement.task;
            let mut slice = statement.parts.start * SLICES / self.task_parts(task);
            for &value in self.operands(task).iter().chain(&self.overwritten(task)) {
                for part in self.parts_for(statement, value) {
                    slice = slice.max(defined_at[value][part as usize]);
                }
            }
            if let Task::Define(value) = task {
                for part in statement.parts.clone() {
                    defined_at[value][part as usize] = slice;
                }
            }
            timed.push((slice, statement.clone()));
        }
        timed.sort_by_key(|&(slice, _)| slice);
        timed.into_iter().map(|(_, statement)| statement).collect()
    }

    /// The most registers that hold values of the elements at any point.
    fn most_live(&self, statements: &[Statement]) -> usize {
        let mut is_live = vec![[false; SLICES as usize]; self.instructions.len()];
        let mut live = 0;
        let mut most = 0;
        for statement in statements.iter().rev() {
            if let Task::Define(value) = statement.task {
                let parts = statement.parts.clone();
                live -= parts.filter(|&part| is_live[value][part as usize]).count();
            }
            for &value in self.operands(statement.task) {
                if !self.takes_registers(value) {
                    continue;
                }
                for part in self.parts_for(statement, value) {
                    live += usize::from(!is_live[value][part as usize]);
                    is_live[value][part as usize] = true;
                }
            }
            most = most.max(live);
        }
        most
    }

    /// Constants and params can be operands in memory.
    fn takes_registers(&self, value: Value) -> bool {
        let is_load = matches!(self.instructions[value].kind, Kind::Load(..));
        is_load || !self.operands(Task::Define(value)).is_empty()
    }
}
