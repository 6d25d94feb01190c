//! The load and store rules, and `as`, which is a store followed by a load.

use quote::ToTokens;
use syn::Expr;

use super::bits;
use super::value::Scalar;
use crate::dtype::{Class, DType};
use crate::ir::{Graph, Id, Level, Op, Origin, Range, Round, Type};
use crate::spec::{Clamp, Policy, Port, PortRole, Scaling};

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
fn read(graph: &mut Graph, ports: &[Port], index: usize, channel: usize) -> Id {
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
fn quantization(graph: &mut Graph, ports: &[Port], index: usize) -> Option<(Id, Option<Id>)> {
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

/// The codes that a saturating store may give. `None` if the policy's range misses the dtype.
fn allowed_codes(dtype: DType, clamp: Clamp) -> Option<Range> {
    match clamp {
        Clamp::Range(lo, hi) => dtype.range()?.intersect(Range::new(lo, hi)),
        Clamp::Saturate | Clamp::Wrap => dtype.range(),
    }
}

fn store_plain(graph: &mut Graph, value: Scalar, dtype: DType, policy: Policy) -> Option<Id> {
    Some(match dtype.class {
        Class::Bool => {
            let truth = graph.is_nonzero(value.id);
            graph.convert(truth, Type::Int)
        }
        Class::Int { .. } if graph[value.id].ty.is_float() => graph.op(
            Op::ToInt(policy.round, allowed_codes(dtype, policy.clamp)?),
            &[value.id],
        ),
        Class::Int { .. } => {
            let integer = graph.convert(value.id, Type::Int);
            let codes = allowed_codes(dtype, policy.clamp)?;
            match policy.clamp {
                _ if graph.range(integer).within(codes) => integer,
                Clamp::Wrap => cast(graph, value, dtype),
                _ => graph.op(Op::Clamp(codes), &[integer]),
            }
        }
        Class::F32 | Class::F64 => cast(graph, value, dtype),
        Class::Mini(_) => {
            let saturate = policy.clamp != Clamp::Wrap;
            bits::encode(graph, value.id, dtype, policy.round, saturate)
        }
    })
}

/// What the written port at `index` stores for `value`. `None` if the policy's range misses it.
pub fn store(
    graph: &mut Graph,
    ports: &[Port],
    index: usize,
    value: Scalar,
    policy: Policy,
) -> Option<Id> {
    let dtype = ports[index].dtype;
    let Some((scale, zero)) = quantization(graph, ports, index) else {
        return store_plain(graph, value, dtype, policy);
    };
    let value = value.id;
    let (op, factor) = match policy.scaling {
        Scaling::Divide => (Op::Div, scale),
        Scaling::Reciprocal => {
            let one = graph.float(Type::F32, 1.0);
            (Op::Mul, graph.op(Op::Div, &[one, scale]))
        }
    };
    let ty = graph[value].ty.max(Type::F32);
    let operands = [graph.convert(value, ty), graph.convert(factor, ty)];
    let scaled = graph.op(op, &operands);
    let Some(zero) = zero else {
        return store_plain(graph, scaled.into(), dtype, policy);
    };

    // Past this reach the sum saturates whatever the zero point is.
    let codes = allowed_codes(dtype, policy.clamp)?;
    let zeros = graph.range(zero);
    let reach = Range {
        lo: codes.lo.checked_add(-zeros.hi)?,
        hi: codes.hi.checked_add(-zeros.lo)?,
    };
    let rounded = graph.op(Op::ToInt(policy.round, reach), &[scaled]);
    let sum = graph.op(Op::Add, &[rounded, zero]);
    Some(graph.op(Op::Clamp(codes), &[sum]))
}
