//! The load rules, and `as`, which is a store followed by a load.

use quote::ToTokens;
use syn::Expr;

use super::bits;
use super::value::Scalar;
use crate::dtype::{Class, DType};
use crate::ir::{Graph, Id, Level, Op, Origin, Range, Round, Type};
use crate::spec::{Port, PortRole};

/// A constant from outside the kernel. Only the compiler that follows knows its value.
pub struct OuterConstant {
    pub expr: Expr,
    pub dtype: DType,
}

pub fn loaded_type(dtype: DType) -> Type {
    match dtype.class {
        Class::Bool => Type::Bool,
        Class::Int { .. } => Type::Int,
        Class::F32 | Class::Mini(_) => Type::F32,
        Class::F64 => Type::F64,
    }
}

/// The type in which `dtype` is stored and, if that is an integer, its range.
fn stored_form(dtype: DType) -> (Type, Option<Range>) {
    match dtype.class {
        Class::F32 | Class::F64 => (loaded_type(dtype), None),
        Class::Int { .. } => (Type::Int, dtype.range()),
        Class::Bool => (Type::Int, Some(dtype.lane().range())),
        Class::Mini(format) => (Type::Int, Some(Range::of_bits(format.bits(), false))),
    }
}

/// The same for a param, which the runtime has decoded.
fn widened_form(dtype: DType) -> (Type, Option<Range>) {
    match dtype.class {
        Class::Bool => (Type::Int, Some(Range::new(0, 1))),
        _ => (loaded_type(dtype), dtype.range()),
    }
}

/// The value of what was read as `dtype`.
fn decode(graph: &mut Graph, raw: Id, dtype: DType) -> Id {
    match dtype.class {
        Class::Bool => graph.is_nonzero(raw),
        Class::Mini(_) if graph[raw].ty == Type::Int => graph.op(Op::Decode(dtype), &[raw]),
        _ => raw,
    }
}

/// The value in one channel of the port at `index`.
pub fn read(graph: &mut Graph, ports: &[Port], index: usize, channel: usize) -> Id {
    let port = ports[index];
    let (ty, range) = if port.is_widened() {
        widened_form(port.dtype)
    } else {
        stored_form(port.dtype)
    };
    let op = Op::Read {
        origin: Origin::Port {
            port: index,
            channel,
        },
        lane: port.lane(),
        range,
        level: port.level(),
    };
    let raw = graph.add(op, ty, &[]);
    decode(graph, raw, port.dtype)
}

/// The scale as `f32` and the zero point, of a port that has a scale.
pub fn quantization(graph: &mut Graph, ports: &[Port], index: usize) -> Option<(Id, Option<Id>)> {
    let find = |role| {
        let is_it = |port: &Port| port.operand == ports[index].operand && port.role == role;
        ports.iter().position(is_it)
    };
    let scale = read(graph, ports, find(PortRole::Scale)?, 0);
    let scale = graph.convert(scale, Type::F32);
    let zero = find(PortRole::ZeroPoint).map(|zero| read(graph, ports, zero, 0));
    Some((scale, zero))
}

/// Loads one channel of the operand whose first port is at `index`.
pub fn load(graph: &mut Graph, ports: &[Port], index: usize, channel: usize) -> Scalar {
    let code = read(graph, ports, index, channel);
    let Some((scale, zero)) = quantization(graph, ports, index) else {
        return Scalar::of(code, ports[index].dtype);
    };
    let centred = zero.map_or(code, |zero| graph.op(Op::Sub, &[code, zero]));
    let centred = graph.convert(centred, Type::F32);
    graph.op(Op::Mul, &[centred, scale]).into()
}

/// Loads the entry at `position` of the table at `index`.
pub fn gather(graph: &mut Graph, ports: &[Port], index: usize, position: Id) -> Scalar {
    let port = ports[index];
    let (ty, range) = stored_form(port.dtype);
    let op = Op::Gather {
        port: index,
        len: port.channels(),
        lane: port.lane(),
        range,
    };
    let raw = graph.add(op, ty, &[position]);
    Scalar::of(decode(graph, raw, port.dtype), port.dtype)
}

pub fn load_outer(
    graph: &mut Graph,
    expr: &Expr,
    dtype: DType,
    outers: &mut Vec<OuterConstant>,
) -> Scalar {
    let spelling = expr.to_token_stream().to_string();
    let same = |outer: &OuterConstant| {
        outer.dtype == dtype && outer.expr.to_token_stream().to_string() == spelling
    };
    let index = outers.iter().position(same).unwrap_or_else(|| {
        outers.push(OuterConstant {
            expr: expr.clone(),
            dtype,
        });
        outers.len() - 1
    });
    let (ty, range) = stored_form(dtype);
    let op = Op::Read {
        origin: Origin::Outer(index),
        lane: dtype.lane(),
        range,
        level: Level::Constant,
    };
    let raw = graph.add(op, ty, &[]);
    Scalar::of(decode(graph, raw, dtype), dtype)
}

pub fn cast(graph: &mut Graph, value: Scalar, dtype: DType) -> Id {
    match dtype.class {
        Class::Bool => graph.is_nonzero(value.id),
        Class::Int { bits, signed } if graph[value.id].ty.is_float() => graph.op(
            Op::ToInt(Round::TowardZero, Range::of_bits(bits, signed)),
            &[value.id],
        ),
        Class::Int { bits, signed } => {
            let integer = graph.convert(value.id, Type::Int);
            graph.op(Op::Wrap { bits, signed }, &[integer])
        }
        Class::F32 | Class::F64 => value.convert(graph, loaded_type(dtype)),
        Class::Mini(_) => {
            let code = bits::cast_to_code(graph, value.id, dtype);
            graph.op(Op::Decode(dtype), &[code])
        }
    }
}
