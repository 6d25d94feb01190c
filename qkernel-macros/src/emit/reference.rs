//! The scalar reference: the IR before any pass, as plain Rust.

use std::fmt::Write;

use crate::compile::Interface;
use crate::ir::{
    Constant, Graph, Id, Int, Lane, Level, Op, Origin, Program, Range, Type, snake_case,
};

/// The body of `Reference::element`.
pub fn body(program: &Program, interface: &Interface) -> String {
    let graph = &program.graph;
    let mut text = String::new();
    for id in 0..graph.nodes().len() {
        let _ = write!(
            text,
            "let __v{id}: {} = {};",
            rust_type(graph, id),
            expression(graph, id, interface)
        );
    }
    let result = program.results[0];
    let cast = if graph[result].ty == Type::Int {
        format!(" as {}", interface.output)
    } else {
        String::new()
    };
    text + &format!("__at.store(__v{result}{cast});")
}

/// `i64` where it will do, since it is much faster than the 128-bit types.
fn integer_type(range: Range) -> Option<&'static str> {
    let types = [("i64", 64, true), ("i128", 128, true), ("u128", 128, false)];
    types
        .into_iter()
        .find(|&(_, bits, signed)| range.within(Range::of_bits(bits, signed)))
        .map(|(name, ..)| name)
}

fn rust_type(graph: &Graph, id: Id) -> &'static str {
    match graph[id].ty {
        Type::Bool => "bool",
        Type::Int => integer_type(graph.range(id)).expect("lowering refuses wider integers"),
        Type::F32 => "f32",
        Type::F64 => "f64",
    }
}

fn literal(value: Constant, ty: Type) -> String {
    match value {
        Constant::Bool(value) => value.to_string(),
        Constant::Int(value) => value.to_string(),
        Constant::Float(_) => format!("{}::from_bits({:#x})", snake_case(&ty), value.bits(ty)),
    }
}

fn expression(graph: &Graph, id: Id, interface: &Interface) -> String {
    let (node, ty) = (&graph[id], rust_type(graph, id));
    let args: Vec<String> = node.args.iter().map(|arg| format!("__v{arg}")).collect();
    let operand_type = node.args.last().map(|&arg| graph[arg].ty);
    match (&node.op, &args[..]) {
        (Op::Constant(value), _) => literal(*value, node.ty),
        (
            &Op::Read {
                origin,
                lane,
                level,
                ..
            },
            _,
        ) => read(interface, origin, level, lane, node.ty, ty),
        (Op::Lookup(table), [index]) => {
            let entries: Vec<String> = table.iter().map(|&entry| literal(entry, node.ty)).collect();
            format!(
                "{{ const __TABLE: &[{ty}] = &[{}]; __TABLE[{index} as usize] }}",
                entries.join(",")
            )
        }
        (Op::Select, [condition, a, b]) if node.ty == Type::Int => {
            format!("if {condition} {{ {a} as {ty} }} else {{ {b} as {ty} }}")
        }
        (Op::Select, [condition, a, b]) => format!("__qk::scalar::select({condition}, {a}, {b})"),
        (Op::Convert, [a]) if operand_type == Some(Type::Bool) => format!("{a} as u8 as {ty}"),
        (Op::Convert, [a]) => format!("{a} as {ty}"),
        (Op::Decode(dtype), [code]) => {
            format!(
                "__qk::minifloat::decode(__qk::DType::{}, {code} as u16)",
                dtype.variant
            )
        }
        (Op::Encode { dtype, saturate }, [a]) => {
            let (function, value) = match operand_type {
                Some(Type::Int) => ("scalar::encode", format!("{a}.into()")),
                _ => ("minifloat::encode", format!("{a} as f64")),
            };
            format!(
                "__qk::{function}(__qk::DType::{}, {value}, {saturate}) as {ty}",
                dtype.variant
            )
        }
        (Op::Not, [a]) => format!("!{a}"),
        _ if operand_type == Some(Type::Int) => integer(graph, id, &args, ty),
        (op @ (Op::And | Op::Or | Op::Xor), [a, b]) => format!("{a} {} {b}", operator(op)),
        (op, _) => float(op, &args, rust_type(graph, node.args[0]), ty),
    }
}

fn read(
    interface: &Interface,
    origin: Origin,
    level: Level,
    lane: Lane,
    kind: Type,
    ty: &str,
) -> String {
    let stored = if kind.is_float() {
        ty.to_owned()
    } else {
        lane.to_string()
    };
    match origin {
        Origin::Port { port, .. } => {
            let method = if level == Level::Element {
                "input"
            } else {
                "param"
            };
            format!(
                "__at.{method}::<{stored}>({}) as {ty}",
                interface.positions[port]
            )
        }
        Origin::GroupIndex | Origin::GroupLen => unreachable!("a loop knows no groups"),
        Origin::Outer(index) => format!("__OUTER{index} as {ty}"),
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

/// The result's type holds the result, so arithmetic may wrap in it whatever the operands' types are.
fn integer(graph: &Graph, id: Id, args: &[String], ty: &str) -> String {
    let node = &graph[id];
    let compare = |a: &str, b: &str| {
        let (both, operator) = (
            graph.range(node.args[0]).union(graph.range(node.args[1])),
            operator(&node.op),
        );
        match integer_type(both) {
            Some(common) => format!("({a} as {common}) {operator} ({b} as {common})"),
            None => {
                format!("__qk::scalar::Wide::from({a}) {operator} __qk::scalar::Wide::from({b})")
            }
        }
    };
    match (&node.op, args) {
        (op @ (Op::Add | Op::Sub | Op::Mul), [a, b]) => {
            format!("({a} as {ty}).wrapping_{}({b} as {ty})", snake_case(op))
        }
        (op @ (Op::And | Op::Or | Op::Xor), [a, b]) => {
            format!("({a} as {ty}) {} ({b} as {ty})", operator(op))
        }
        (Op::Neg, [a]) => format!("({a} as {ty}).wrapping_neg()"),
        (Op::Abs, [a]) => format!("{a}.abs_diff(0) as {ty}"),
        (Op::Shl, [a, b]) => format!("({a} as {ty}).unbounded_shl({b} as u32)"),
        (Op::Shr, [a, b]) => format!("{a}.unbounded_shr({b} as u32) as {ty}"),
        (Op::Eq | Op::Lt | Op::Le, [a, b]) => compare(a, b),
        (Op::Min | Op::Max, [a, b]) => format!(
            "if {} {{ {a} as {ty} }} else {{ {b} as {ty} }}",
            compare(a, b)
        ),
        (Op::Quotient(round), [a, b]) => {
            format!(
                "__qk::scalar::quotient({a}.into(), {b}.into(), __qk::Round::{round:?}) as {ty}"
            )
        }
        (Op::Rem, [a, b]) => format!("__qk::scalar::remainder({a}.into(), {b}.into()) as {ty}"),
        (&Op::Wrap { bits, signed }, [a]) => {
            let (wide, spare) = (if signed { "i128" } else { "u128" }, 128 - bits);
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
    let list = args.join(", ");
    let rounded = |round| format!("__qk::scalar::round_{from}({list}, __qk::Round::{round:?})");
    match (op, args) {
        (Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Eq | Op::Lt | Op::Le, [a, b]) => {
            format!("{a} {} {b}", operator(op))
        }
        (Op::Neg, [a]) => format!("-{a}"),
        (Op::Abs, [a]) => format!("{a}.abs()"),
        (Op::Round(round), _) => rounded(round),
        (Op::ToInt(round, bounds), _) => {
            // Rust's cast saturates and gives 0 for NaN.
            let whole = integer_type(bounds.union(Range::single(Int::ZERO))).unwrap_or("i128");
            clamp(
                &format!("{} as {whole}", rounded(round)),
                whole,
                *bounds,
                ty,
            )
        }
        (Op::Math(function), [a]) if from == "f32" => {
            format!(
                "f32::from_bits(__qk::math::{}_f32(__qk::Single, {a}.to_bits()))",
                function.name
            )
        }
        (Op::Math(function), _) => format!("__qk::math::{}_f64({list})", function.name),
        (Op::Rem, _) => format!("__qk::scalar::remainder_{from}({list})"),
        _ => format!("__qk::scalar::{}_{from}({list})", snake_case(op)),
    }
}
