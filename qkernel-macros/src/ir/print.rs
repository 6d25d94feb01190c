//! Prints a program, one operation a line.

use std::fmt;

use super::op::{Id, Op, Origin};
use super::program::Program;
use super::types::{Constant, Type};

/// Longer tables are cut short.
const ENTRIES_SHOWN: usize = 16;

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graph = &self.graph;
        let name = |id: Id| {
            graph
                .constant(id)
                .map_or_else(|| format!("%{id}"), |value| literal(value, graph[id].ty))
        };
        for (id, node) in graph
            .nodes()
            .iter()
            .enumerate()
            .filter(|(id, _)| graph.constant(*id).is_none())
        {
            let ty = match node.ty {
                Type::Int => graph.range(id).to_string(),
                other => snake_case(&other),
            };
            let args: Vec<String> = node.args.iter().map(|&arg| name(arg)).collect();
            let line = format!(
                "%{id}: {ty} = {} {}",
                mnemonic(&node.op, node.ty),
                args.join(", ")
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        let results: Vec<String> = self.results.iter().map(|&id| name(id)).collect();
        writeln!(f, "store {}", results.join(", "))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Port { port, channel: 0 } => write!(f, "port {port}"),
            Self::Port { port, channel } => write!(f, "port {port}[{channel}]"),
            Self::Outer(index) => write!(f, "outer {index}"),
            other => f.write_str(&snake_case(other)),
        }
    }
}

fn literal(value: Constant, ty: Type) -> String {
    match value {
        Constant::Bool(value) => value.to_string(),
        Constant::Int(value) => value.to_string(),
        Constant::Float(bits) if ty == Type::F32 => format!("{:?}", f64::from_bits(bits) as f32),
        Constant::Float(bits) => format!("{:?}", f64::from_bits(bits)),
    }
}

fn mnemonic(op: &Op, ty: Type) -> String {
    match op {
        Op::Read { origin, .. } => origin.to_string(),
        Op::Gather { port, .. } => format!("gather<port {port}>"),
        Op::Reduce(reduction) => format!("reduce_{}", snake_case(reduction)),
        Op::Bits(_) => "bits".to_owned(),
        Op::FromBits(_) => "from_bits".to_owned(),
        Op::Quotient(round) => format!("quotient<{}>", snake_case(round)),
        Op::Round(round) => format!("round<{}>", snake_case(round)),
        Op::Math(function) => function.name.to_owned(),
        Op::Lookup(table) => {
            let entries: Vec<String> = table
                .iter()
                .take(ENTRIES_SHOWN)
                .map(|&entry| literal(entry, ty))
                .collect();
            format!(
                "lookup<{}{}>",
                entries.join(", "),
                if table.len() > ENTRIES_SHOWN {
                    ", .."
                } else {
                    ""
                }
            )
        }
        Op::ToInt(round, range) => format!("to_int<{}, {range}>", snake_case(round)),
        Op::Clamp(range) => format!("clamp<{range}>"),
        Op::Wrap { bits, signed } => format!("wrap<{}{bits}>", if *signed { 'i' } else { 'u' }),
        Op::Encode { dtype, saturate } => {
            format!(
                "encode<{}{}>",
                dtype.name,
                if *saturate { ", saturate" } else { "" }
            )
        }
        Op::Decode(dtype) => format!("decode<{}>", dtype.name),
        Op::Fused(fused, lane) => format!("{}<{lane}>", snake_case(fused)),
        other => snake_case(other),
    }
}

/// A variant's name as a spec spells it.
pub fn snake_case(variant: &impl fmt::Debug) -> String {
    let mut text = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && !text.is_empty() {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}
