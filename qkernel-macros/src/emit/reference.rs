//! The scalar reference: the IR before any pass, as plain Rust.

use super::line::{Hole, Line, Storage, Variable};
use super::roll::{self, Budget};
use super::text::{Constants, commas, slice};
use crate::ir::{Constant, Graph, Id, Int, Lane, Node, Op, Origin, Range, Type, snake_case};
use crate::phases::{Map, Written};

/// The body of `Reference::element`. It reads all that it needs before it writes anything.
pub fn body(map: &Map, budget: Budget, constants: &mut Constants) -> String {
    let graph = &map.program.graph;
    let variable = |id: Id| Variable {
        value: id,
        part: 0,
        ty: storage(graph, id),
    };
    let mut lines = Vec::new();
    for (id, node) in graph.nodes().iter().enumerate() {
        let mut line = Line::default();
        let expression = match node.op {
            Op::Constant(value) => constant(value, storage(graph, id), &mut line),
            Op::Read { origin, lane, .. } => read(graph, id, origin, lane, &mut line),
            _ => {
                let hole = |&arg: &Id| line.hole(Hole::Reads(variable(arg)));
                let args: Vec<String> = node.args.iter().map(hole).collect();
                expression(graph, id, &args, constants)
            }
        };
        let result = line.hole(Hole::Defines(variable(id)));
        line.template = format!("let {result}: {} = {expression};", rust_type(graph, id));
        // Scalar statements are lighter than vector ones, and are compiled for one CPU only.
        line.weight = node_cost(node).div_ceil(4).max(1);
        lines.push(line);
    }
    for Written { link, channel, id } in map.written() {
        let mut line = Line::default();
        let mut value = line.hole(Hole::Reads(variable(id)));
        if graph[id].ty == Type::Int {
            value += &format!(" as u{}", map.links[link].bytes * 8);
        }
        line.template = format!("__at.write({link}, {channel}, {value});");
        lines.push(line);
    }
    roll::body(&lines, budget)
}

/// Roughly the instructions that the reference spends on one element.
pub fn cost(map: &Map) -> u32 {
    let stores = map.program.results.len() as u32;
    stores + map.program.graph.nodes().iter().map(node_cost).sum::<u32>()
}

fn node_cost(node: &Node) -> u32 {
    match node.op {
        Op::Constant(_) => 0,
        Op::Div | Op::Sqrt | Op::Min | Op::Max | Op::Clamp(_) => 4,
        Op::MulAdd | Op::Round(_) | Op::RoundBy | Op::Decode(_) => 10,
        Op::ToInt(..) => 20,
        Op::Quotient(_) | Op::Rem | Op::Encode { .. } => 30,
        // Its multiply-adds are done in software.
        Op::Math(function) => function.cost * 4,
        _ => 1,
    }
}

/// `i64` where it will do, since it is much faster than the 128-bit types.
fn integer_storage(range: Range) -> Option<Storage> {
    if range.fits(Lane::I64) {
        Some(Storage::I64)
    } else if range.within(Range::of_bits(128, true)) {
        Some(Storage::I128)
    } else {
        range
            .within(Range::of_bits(128, false))
            .then_some(Storage::U128)
    }
}

fn integer_type(range: Range) -> Option<&'static str> {
    integer_storage(range).map(Storage::name)
}

fn storage(graph: &Graph, id: Id) -> Storage {
    match graph[id].ty {
        Type::Bool => Storage::Bool,
        Type::Int => integer_storage(graph.range(id)).expect("lowering refuses wider integers"),
        Type::F32 => Storage::F32,
        Type::F64 => Storage::F64,
    }
}

fn rust_type(graph: &Graph, id: Id) -> &'static str {
    storage(graph, id).name()
}

fn constant(value: Constant, storage: Storage, line: &mut Line) -> String {
    let mut bits = |ty: Type| line.hole(Hole::Literal(value.bits(ty)));
    match storage {
        Storage::I64 => format!("{} as i64", bits(Type::Int)),
        Storage::F32 => format!("f32::from_bits({} as u32)", bits(Type::F32)),
        Storage::F64 => format!("f64::from_bits({})", bits(Type::F64)),
        _ => literal(value, Type::Int),
    }
}

fn read(graph: &Graph, id: Id, origin: Origin, lane: Lane, line: &mut Line) -> String {
    match origin {
        Origin::Port { port, channel: 0 } => read_link(graph, id, lane, port, "0"),
        Origin::Port { port, channel } => {
            let channel = line.hole(Hole::Literal(channel as u64)) + " as usize";
            read_link(graph, id, lane, port, &channel)
        }
        Origin::Outer(index) => format!("__OUTER{index} as {}", rust_type(graph, id)),
        _ => unreachable!("a map reads {origin} through a link"),
    }
}

fn read_link(graph: &Graph, id: Id, lane: Lane, link: usize, channel: &str) -> String {
    match graph[id].ty {
        Type::Int => format!(
            "__at.read::<{lane}>({link}, {channel}) as {}",
            rust_type(graph, id)
        ),
        _ => format!("__at.read({link}, {channel})"),
    }
}

fn literal(value: Constant, ty: Type) -> String {
    match value {
        Constant::Bool(value) => value.to_string(),
        Constant::Int(value) => value.to_string(),
        Constant::Float(_) if ty == Type::F32 => format!("f32::from_bits({:#x})", value.bits(ty)),
        Constant::Float(bits) => format!("f64::from_bits({bits:#x})"),
    }
}

fn expression(graph: &Graph, id: Id, args: &[String], constants: &mut Constants) -> String {
    let node = &graph[id];
    let ty = rust_type(graph, id);
    let operand_type = node.args.last().map(|&arg| graph[arg].ty);
    match (&node.op, args) {
        (
            &Op::Gather {
                port, len, lane, ..
            },
            [index],
        ) => {
            // The index is in range. The minimum keeps memory safety from resting on that analysis.
            let entry = format!("::core::cmp::min({index} as usize, {})", len - 1);
            read_link(graph, id, lane, port, &entry)
        }
        (Op::Lookup(table), [index]) => {
            let entries = slice(table.iter().map(|&entry| literal(entry, node.ty)));
            let table = constants.name(&format!("&[{ty}]"), &entries);
            format!("{table}[{index} as usize]")
        }
        (Op::Select, [condition, a, b]) if node.ty == Type::Int => {
            format!("__qk::scalar::select({condition}, {a} as {ty}, {b} as {ty})")
        }
        (Op::Select, [condition, a, b]) => format!("__qk::scalar::select({condition}, {a}, {b})"),
        (Op::Convert, [a]) if operand_type == Some(Type::Bool) => format!("{a} as u8 as {ty}"),
        (Op::Convert, [a]) => format!("{a} as {ty}"),
        (Op::Bits(_), [a]) => format!("{a}.to_bits() as {ty}"),
        (Op::FromBits(_), [a]) => format!("{ty}::from_bits({a} as u{})", node.ty.bytes() * 8),
        (Op::Decode(dtype), [code]) => {
            let dtype = dtype.variant;
            format!("__qk::minifloat::decode(__qk::DType::{dtype}, {code} as u16)")
        }
        (Op::Encode { dtype, saturate }, [a]) => {
            let dtype = dtype.variant;
            let (function, conversion) = match operand_type {
                Some(Type::Int) => ("scalar::encode", ".into()"),
                _ => ("minifloat::encode", " as f64"),
            };
            format!("__qk::{function}(__qk::DType::{dtype}, {a}{conversion}, {saturate}) as {ty}")
        }
        (Op::RoundBy, [rounding, a]) => {
            format!("__qk::scalar::round_{ty}({a}, __qk::rounding::policy({rounding} as u32))")
        }
        (Op::Not, [a]) => format!("!{a}"),
        _ if operand_type == Some(Type::Int) => integer(graph, id, args, ty),
        (op @ (Op::And | Op::Or | Op::Xor), [a, b]) => format!("{a} {} {b}", operator(op)),
        (op, _) => float(op, args, rust_type(graph, node.args[0]), ty),
    }
}

fn operator(op: &Op) -> &'static str {
    match op {
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::Div => "/",
        Op::And => "&",
        Op::Or => "|",
        Op::Xor => "^",
        Op::Eq => "==",
        Op::Le => "<=",
        Op::Lt | Op::Min => "<",
        Op::Max => ">",
        _ => unreachable!("{op:?} is no operator"),
    }
}

/// The result's type holds the result, so arithmetic may wrap in it whatever the operands' types.
fn integer(graph: &Graph, id: Id, args: &[String], ty: &str) -> String {
    let node = &graph[id];
    let compare = |a: &str, b: &str| {
        let both = graph.range(node.args[0]).union(graph.range(node.args[1]));
        let operator = operator(&node.op);
        match integer_type(both) {
            Some(common) => format!("({a} as {common}) {operator} ({b} as {common})"),
            None => {
                format!("__qk::scalar::Wide::from({a}) {operator} __qk::scalar::Wide::from({b})")
            }
        }
    };
    match (&node.op, args) {
        (Op::Add, [a, b]) => format!("({a} as {ty}).wrapping_add({b} as {ty})"),
        (Op::Sub, [a, b]) => format!("({a} as {ty}).wrapping_sub({b} as {ty})"),
        (Op::Mul, [a, b]) => format!("({a} as {ty}).wrapping_mul({b} as {ty})"),
        (op @ (Op::And | Op::Or | Op::Xor), [a, b]) => {
            format!("({a} as {ty}) {} ({b} as {ty})", operator(op))
        }
        (Op::Neg, [a]) => format!("({a} as {ty}).wrapping_neg()"),
        (Op::Abs, [a]) => format!("{a}.abs_diff(0) as {ty}"),
        (Op::Shl, [a, b]) => format!("({a} as {ty}).unbounded_shl({b} as u32)"),
        (Op::Shr, [a, b]) => format!("{a}.unbounded_shr({b} as u32) as {ty}"),
        (Op::Eq | Op::Lt | Op::Le, [a, b]) => compare(a, b),
        (Op::Min | Op::Max, [a, b]) => {
            let condition = compare(a, b);
            format!("__qk::scalar::select({condition}, {a} as {ty}, {b} as {ty})")
        }
        (Op::Quotient(round), [a, b]) => {
            let round = format!("__qk::Round::{round:?}");
            format!("__qk::scalar::quotient({a}.into(), {b}.into(), {round}) as {ty}")
        }
        (Op::Rem, [a, b]) => format!("__qk::scalar::remainder({a}.into(), {b}.into()) as {ty}"),
        (&Op::Wrap { bits, signed }, [a]) => {
            let wide = if signed { "i128" } else { "u128" };
            let spare = 128 - bits;
            format!("(({a} as {wide}) << {spare} >> {spare}) as {ty}")
        }
        (Op::Clamp(bounds), [a]) => clamp(a, rust_type(graph, node.args[0]), *bounds, ty),
        (op, _) => unreachable!("lowering makes no integer {op:?}"),
    }
}

/// Clamps `value`, of the type `from`. A bound that the type cannot pass is not tested.
fn clamp(value: &str, from: &str, bounds: Range, ty: &str) -> String {
    let limits = Range::of_bits(if from == "i64" { 64 } else { 128 }, from != "u128");
    let Some(Range { lo, hi }) = limits.intersect(bounds) else {
        return limits.clamped(bounds).lo.to_string();
    };
    format!("::core::cmp::Ord::clamp({value}, {lo}_{from}, {hi}_{from}) as {ty}")
}

fn float(op: &Op, args: &[String], from: &str, ty: &str) -> String {
    let list = commas(args);
    let rounded = |round| format!("__qk::scalar::round_{from}({list}, __qk::Round::{round:?})");
    match (op, args) {
        (Op::Add | Op::Sub | Op::Mul | Op::Div, [a, b]) => format!("{a} {} {b}", operator(op)),
        (Op::Eq | Op::Lt | Op::Le, [a, b]) => {
            format!("__qk::scalar::compared({a} {} {b})", operator(op))
        }
        (Op::Neg, [a]) => format!("-{a}"),
        (Op::Abs, [a]) => format!("{a}.abs()"),
        (Op::Round(round), _) => rounded(round),
        (Op::ToInt(round, bounds), _) => {
            // Rust's cast saturates, and gives 0 for NaN.
            let whole = integer_type(bounds.union(Range::single(Int::ZERO))).unwrap_or("i128");
            let value = format!("{} as {whole}", rounded(round));
            clamp(&value, whole, *bounds, ty)
        }
        (Op::Math(function), _) if from == "f32" => {
            let bits = commas(args.iter().map(|arg| format!("{arg}.to_bits()")));
            let name = function.name;
            format!("f32::from_bits(__qk::math::{name}_f32(__qk::Single, {bits}))")
        }
        (Op::Math(function), _) => format!("__qk::math::{}_f64({list})", function.name),
        (Op::Rem, _) => format!("__qk::scalar::remainder_{from}({list})"),
        _ => format!("__qk::scalar::{}_{from}({list})", snake_case(op)),
    }
}
