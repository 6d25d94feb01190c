//! Prints a schedule, one instruction a line.

use std::fmt;

use super::instruction::{Instruction, Kind, PerLane, Place, Value};
use super::method::Immediate;
use super::schedule::Schedule;
use crate::ir::{Origin, snake_case};

impl Schedule {
    /// What an instruction does, without its arguments.
    pub fn mnemonic(&self, value: Value) -> String {
        let instruction = &self.instructions[value];
        let Instruction { kind, args, bytes } = instruction;
        match kind {
            Kind::Load(place, load) => format!("{} {place}", load.name(*bytes)),
            Kind::Param(place) => place.to_string(),
            Kind::Outer { index, .. } => format!("outer {index}"),
            Kind::Splat(bits) => format!("{bits:#x}"),
            Kind::Call(method) => {
                let name = method.name(self.instructions[args[0]].bytes);
                match method.constant() {
                    Some(Immediate::Count(count)) => format!("{name}<{count}>"),
                    Some(Immediate::Round(round)) => format!("{name}<{}>", snake_case(&round)),
                    None => name,
                }
            }
            Kind::Table(entries) => {
                let method = instruction.table_method(entries.len());
                format!("{method}<table of {}>", entries.len())
            }
            Kind::Gather(link, gather) => format!("{}<port {link}>", gather.name()),
            Kind::Math(function) => format!("{}_f32", function.name),
            Kind::ByRounding(rounded) => rounded.name(*bytes),
            Kind::Doubt => "doubt_near_tie".to_owned(),
            Kind::PerLane(operation) => format!("<lane by lane: {}>", reason(*operation)),
        }
    }

    /// A constant is shown where it is used.
    fn operand(&self, value: Value) -> String {
        match self.instructions[value].kind {
            Kind::Splat(_) => self.mnemonic(value),
            _ => format!("v{value}"),
        }
    }

    fn write_section(
        &self,
        f: &mut fmt::Formatter<'_>,
        heading: &str,
        values: &[Value],
    ) -> fmt::Result {
        if !values.is_empty() {
            writeln!(f, "{heading}:")?;
        }
        for &value in values {
            let Instruction { kind, args, bytes } = &self.instructions[value];
            if matches!(kind, Kind::Splat(_)) {
                continue;
            }
            let args: Vec<String> = args.iter().map(|&arg| self.operand(arg)).collect();
            let call = format!("{} {}", self.mnemonic(value), args.join(", "));
            writeln!(
                f,
                "  v{value}: {}-bit lanes = {}",
                bytes * 8,
                call.trim_end()
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_section(f, "ahead of the loop", &self.prepare)?;
        self.write_section(f, "in the loop", &self.step)?;
        let results = self.stores.iter().flat_map(|store| &store.values);
        let results: Vec<String> = results.map(|&value| self.operand(value)).collect();
        writeln!(f, "  store {}", results.join(", "))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            link: port,
            channel,
        } = *self;
        Origin::Port { port, channel }.fmt(f)
    }
}

fn reason(operation: PerLane) -> String {
    match operation {
        PerLane::Math(function) => format!("`{}` has no vector form in f64", function.name),
        PerLane::FloatRemainder => "no vector has a float `%`".to_owned(),
        PerLane::Quotient(..) | PerLane::Remainder(_) => {
            "no vector divides integers of over 52 bits".to_owned()
        }
    }
}
