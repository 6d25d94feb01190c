//! A schedule as Rust, with one statement for each call to the op layer.

use std::collections::HashSet;
use std::ops::Range;

use super::text::{Constants, commas, put};
use crate::interner::Interner;
use crate::ir::{Function, Lane};
use crate::machine::{Gather, Instruction, Kind, PerLane, Place, Schedule, Statement, Task, Value};

/// The functions of a `Program`.
#[derive(Default)]
pub struct Functions {
    pub text: String,
    /// What they read through slots.
    pub slots: Vec<Place>,
}

pub fn functions(schedule: &Schedule, constants: &mut Constants) -> Functions {
    let mut writer = Writer {
        schedule,
        constants,
        text: String::new(),
        slots: Interner::default(),
        loaded: HashSet::new(),
    };
    if !schedule.hoisted.is_empty() {
        writer.prepare();
    }
    writer.step();
    Functions {
        text: writer.text,
        slots: writer.slots.into_items(),
    }
}

struct Writer<'a> {
    schedule: &'a Schedule,
    constants: &'a mut Constants,
    text: String,
    slots: Interner<Place>,
    /// The parts of links whose channels have been loaded together.
    loaded: HashSet<(usize, u32)>,
}

impl Writer<'_> {
    fn open(&mut self, name: &str, reference: &str) {
        put!(
            self.text,
            "#[inline(always)] fn {name}<__S: __qk::Simd, __M: __qk::Mode>(
                __s: __S, __at: {reference} __qk::Step<'_, __S, __M>,
            ) {{"
        );
    }

    fn prepare(&mut self) {
        self.open("prepare", "&mut");
        for statement in self.schedule.prepare_statements() {
            if let Task::Define(value) = statement.task {
                self.compute(value, &statement);
            }
        }
        for (position, &value) in self.schedule.hoisted.iter().enumerate() {
            for part in 0..self.schedule.parts(value) {
                put!(
                    self.text,
                    "__at.keep({position}, {part}, __v{value}_{part});"
                );
            }
        }
        self.text.push('}');
    }

    fn step(&mut self) {
        self.open("step", "&");
        for statement in self.schedule.step_statements() {
            match statement.task {
                Task::Store(store) => self.store(store, statement.parts),
                Task::Define(value) => match self.schedule.hoisted.binary_search(&value) {
                    Ok(position) => self.read_hoisted(value, position, statement.parts),
                    Err(_) => self.compute(value, &statement),
                },
            }
        }
        self.text.push('}');
    }

    fn register(&self, value: Value, part: u32) -> String {
        match self.schedule.instructions[value].kind {
            // One register serves all parts of a constant.
            Kind::Splat(_) | Kind::Outer { .. } => format!("__v{value}_0"),
            Kind::Load(Place { link, channel }, _) if self.schedule.links[link].interleaves() => {
                format!("__c{link}_{part}[{channel}]")
            }
            _ => format!("__v{value}_{part}"),
        }
    }

    fn registers(&self, value: Value, parts: Range<u32>) -> String {
        commas(parts.map(|part| self.register(value, part)))
    }

    fn read_hoisted(&mut self, value: Value, position: usize, parts: Range<u32>) {
        for part in parts {
            put!(
                self.text,
                "let __v{value}_{part} = __at.hoisted({position}, {part});"
            );
        }
    }

    fn store(&mut self, index: usize, parts: Range<u32>) {
        let store = &self.schedule.stores[index];
        let link = self.schedule.links[store.link];
        let values = store.values.iter();
        let registers = commas(values.map(|&value| self.registers(value, parts.clone())));
        let call = if link.interleaves() {
            let shape = format!("{}, {}", link.channels, link.bytes);
            format!("store_channels::<{shape}>({}, {}", store.link, parts.start)
        } else {
            format!("store({}, {}", store.link, store.channel)
        };
        put!(self.text, "__at.{call}, [{registers}]);");
    }

    fn load_channels(&mut self, index: usize, part: u32) {
        if self.loaded.insert((index, part)) {
            let link = self.schedule.links[index];
            let call = format!("load_channels::<{}, {}>", link.channels, link.bytes);
            put!(
                self.text,
                "let __c{index}_{part} = __at.{call}({index}, {part});"
            );
        }
    }

    fn compute(&mut self, value: Value, statement: &Statement) {
        let schedule = self.schedule;
        let instruction = &schedule.instructions[value];
        let Instruction { kind, args, bytes } = instruction;
        let bits = bytes * 8;
        let part = statement.parts.start;
        let operand = |&arg: &Value| self.registers(arg, schedule.parts_for(statement, arg));
        let operands = commas(args.iter().map(operand));

        let expression = match kind {
            Kind::Load(Place { link, .. }, _) if schedule.links[*link].interleaves() => {
                return self.load_channels(*link, part);
            }
            Kind::Load(Place { link, channel }, load) => {
                format!("__at.{}({link}, {channel}, {part})", load.name(*bytes))
            }
            Kind::Param(place) => format!("__at.slot({}, {part})", self.slots.number(*place)),
            Kind::Splat(constant) => format!("__s.splat_{bits}({constant:#x})"),
            Kind::Outer { index, is_float } if *is_float => {
                format!("__s.splat_{bits}(__OUTER{index}.to_bits())")
            }
            Kind::Outer { index, .. } => format!("__s.splat_{bits}(__OUTER{index} as u{bits})"),
            Kind::Call(method) => {
                let name = method.name(schedule.instructions[args[0]].bytes);
                match method.count() {
                    Some(count) => format!("__s.{name}({operands}, {count})"),
                    None => format!("__s.{name}({operands})"),
                }
            }
            Kind::Table(entries) => {
                let ty = format!("&[u{bits}; {}]", entries.len());
                let table = self.constants.name(&ty, &format!("&{entries:?}"));
                let method = instruction.table_method(entries.len());
                format!("__s.{method}({table}, {operands})")
            }
            Kind::Gather(link, gather) => {
                let as_array = match gather {
                    Gather::Shuffle16 | Gather::Shuffle256 => ".first_chunk().unwrap()",
                    _ => "",
                };
                let table = format!("__at.table({link}){as_array}");
                format!("__s.{}({table}, {operands})", gather.name())
            }
            Kind::PerLane(operation) => {
                format!("__s.map_{bits}({operands}, {})", closure(*operation, bits))
            }
            Kind::Math(function) => return self.math(function, value, statement.parts.clone()),
            Kind::Doubt => {
                let results = self.registers(value, statement.parts.clone());
                let fixed = operand(&args[0]);
                let window = self.register(args[1], 0);
                return put!(
                    self.text,
                    "let [{results}] = __at.doubt([{fixed}], {window});"
                );
            }
        };
        if statement.parts.len() == 1 || args.is_empty() {
            put!(self.text, "let __v{value}_{part} = {expression};");
        } else {
            let results = self.registers(value, statement.parts.clone());
            put!(self.text, "let ({results}) = {expression};");
        }
    }

    /// Calls a math function on several registers at once, as pairs of pairs.
    fn math(&mut self, function: &Function, value: Value, parts: Range<u32>) {
        let mut lanes = "__s".to_owned();
        for _ in 0..parts.len().ilog2() {
            lanes = format!("__qk::Pair({lanes})");
        }
        let args = self.schedule.instructions[value].args.iter();
        let operands = commas(args.map(|&arg| self.pairs(arg, parts.clone())));
        let results = self.pairs(value, parts);
        let name = function.name;
        put!(
            self.text,
            "let {results} = __qk::math::{name}_f32({lanes}, {operands});"
        );
    }

    fn pairs(&self, value: Value, parts: Range<u32>) -> String {
        if parts.len() == 1 {
            return self.register(value, parts.start);
        }
        let middle = parts.start.midpoint(parts.end);
        let first = self.pairs(value, parts.start..middle);
        let second = self.pairs(value, middle..parts.end);
        format!("({first}, {second})")
    }
}

/// A closure from the bits of two lanes to the bits of one.
fn closure(operation: PerLane, bits: u32) -> String {
    let floats = |count: usize| {
        let names = ["__a", "__b"].into_iter().take(count);
        commas(names.map(|name| format!("f{bits}::from_bits({name})")))
    };
    let integers = |[a, b]: [Lane; 2]| format!("(__a as {a}).into(), (__b as {b}).into()");
    let body = match operation {
        PerLane::Math(Function { name, arity, .. }) => {
            format!("math::{name}_f64({}).to_bits()", floats(*arity))
        }
        PerLane::FloatRemainder => format!("scalar::remainder_f{bits}({}).to_bits()", floats(2)),
        PerLane::Quotient(round, lanes) => {
            let operands = integers(lanes);
            format!("scalar::quotient({operands}, __qk::Round::{round:?}) as u64")
        }
        PerLane::Remainder(lanes) => format!("scalar::remainder({}) as u64", integers(lanes)),
    };
    format!("|__a, __b| __qk::{body}")
}
