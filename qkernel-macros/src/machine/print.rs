//! Prints a schedule, one instruction a line.

use std::fmt;

use super::hoist::Schedule;
use super::instruction::{Instruction, Kind, PerLane, Value};

impl Schedule {
    /// What an instruction does, without its arguments.
    pub fn mnemonic(&self, value: Value) -> String {
        let instruction = &self.instructions[value];
        let Instruction { kind, args, bytes } = instruction;
        match kind {
            Kind::Load(origin, load) => format!("{} {origin}", load.name(*bytes)),
            Kind::Param(origin) => origin.to_string(),
            Kind::Outer { index, .. } => format!("outer {index}"),
            Kind::Splat(bits) => format!("{bits:#x}"),
            Kind::Call(method) => {
                let name = method.name(self.instructions[args[0]].bytes);
                match method.count() {
                    Some(count) => format!("{name}<{count}>"),
                    None => name,
                }
            }
            Kind::Table(entries) => {
                let method = instruction.table_method(entries.len());
                format!("{method}<table of {}>", entries.len())
            }
            Kind::Math(function) => format!("{}_f32", function.name),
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
        let in_loop: Vec<Value> = self.in_loop().collect();
        self.write_section(f, "ahead of the loop", &self.prepare)?;
        self.write_section(f, "in the loop", &in_loop)?;
        writeln!(f, "  store {}", self.operand(self.result))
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
