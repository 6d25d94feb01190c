//! The load and store rules, and `as`, which is a store followed by a load.

use quote::ToTokens;
use syn::Expr;

use super::value::Scalar;
use crate::dtype::{Class, DType};
use crate::ir::{Graph, Id, Op, Origin, Range, Round, Type};
use crate::spec::{Clamp, Combination, Policy, Role, Scaling, TypeRef};

/// A constant from outside the kernel. Only the compiler that follows knows its value.
pub struct OuterConstant {
    pub expr: Expr,
    pub dtype: DType,
}

/// How many tensors and params the operands so far have taken.
#[derive(Default)]
pub struct Cursor {
    inputs: usize,
    pub params: usize,
}

impl Cursor {
    fn input(&mut self, graph: &mut Graph, dtype: DType) -> Id {
        self.inputs += 1;
        read(graph, Origin::Input(self.inputs - 1), dtype)
    }

    fn param(&mut self, graph: &mut Graph, dtype: DType) -> Id {
        let origin = Origin::Param(self.params);
        self.params += 1;
        let lane = dtype.param_lane();
        if dtype.is_float() {
            return graph.add(
                Op::Read {
                    origin,
                    lane,
                    range: None,
                },
                loaded_type(dtype),
                &[],
            );
        }
        let range = dtype.range().or(Some(Range::new(0, 1)));
        let id = graph.add(
            Op::Read {
                origin,
                lane,
                range,
            },
            Type::Int,
            &[],
        );
        if dtype.class == Class::Bool {
            graph.is_nonzero(id)
        } else {
            id
        }
    }

    /// A scale as `f32`, and the zero point if the codes are integers.
    fn quantization(&mut self, graph: &mut Graph, code: DType, scale: DType) -> (Id, Option<Id>) {
        let scale = self.param(graph, scale);
        (
            graph.convert(scale, Type::F32),
            code.range().map(|_| self.param(graph, code)),
        )
    }
}

pub fn loaded_type(dtype: DType) -> Type {
    match dtype.class {
        Class::Bool => Type::Bool,
        Class::Int { .. } => Type::Int,
        Class::F32 | Class::Mini(_) => Type::F32,
        Class::F64 => Type::F64,
    }
}

/// Reads the stored form of `dtype` and loads it.
fn read(graph: &mut Graph, origin: Origin, dtype: DType) -> Id {
    let lane = dtype.lane();
    let mut read = |ty, range| {
        graph.add(
            Op::Read {
                origin,
                lane,
                range,
            },
            ty,
            &[],
        )
    };
    match dtype.class {
        Class::F32 | Class::F64 => read(loaded_type(dtype), None),
        Class::Int { .. } => read(Type::Int, dtype.range()),
        Class::Bool => {
            let byte = read(Type::Int, Some(lane.range()));
            graph.is_nonzero(byte)
        }
        Class::Mini(format) => {
            let code = read(Type::Int, Some(Range::of_bits(format.bits(), false)));
            graph.op(Op::Decode(dtype), &[code])
        }
    }
}

pub fn load(
    graph: &mut Graph,
    role: Role,
    dtype: TypeRef,
    combination: &Combination,
    next: &mut Cursor,
) -> Id {
    let dtype = combination.dtype(dtype);
    match role {
        Role::Tensor => next.input(graph, dtype),
        Role::Param => next.param(graph, dtype),
        Role::Quantized { scale } => {
            let code = next.input(graph, dtype);
            let (scale, zero) = next.quantization(graph, dtype, combination.dtype(scale));
            let centred = zero.map_or(code, |zero| graph.op(Op::Sub, &[code, zero]));
            let centred = graph.convert(centred, Type::F32);
            graph.op(Op::Mul, &[centred, scale])
        }
    }
}

pub fn load_outer(
    graph: &mut Graph,
    expr: &Expr,
    dtype: DType,
    outers: &mut Vec<OuterConstant>,
) -> Id {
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
    read(graph, Origin::Outer(index), dtype)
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
            let code = encode(graph, value.id, dtype, false);
            graph.op(Op::Decode(dtype), &[code])
        }
    }
}

fn encode(graph: &mut Graph, value: Id, dtype: DType, saturate: bool) -> Id {
    let value = graph.convert(value, graph[value].ty.max(Type::Int));
    // Only fp8 has a choice. Leaving the flag off elsewhere lets the other formats share loops between policies.
    graph.op(
        Op::Encode {
            dtype,
            saturate: saturate && dtype.format().bits() == 8,
        },
        &[value],
    )
}

/// The codes that a saturating store may give. `None` if the policy's range misses the dtype.
fn allowed_codes(dtype: DType, clamp: Clamp) -> Option<Range> {
    match clamp {
        Clamp::Range(lo, hi) => dtype.range()?.intersect(Range::new(lo, hi)),
        Clamp::Saturate | Clamp::Wrap => dtype.range(),
    }
}

pub fn store(graph: &mut Graph, value: Scalar, dtype: DType, policy: Policy) -> Option<Id> {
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
            let (integer, codes) = (
                graph.convert(value.id, Type::Int),
                allowed_codes(dtype, policy.clamp)?,
            );
            match policy.clamp {
                _ if graph.range(integer).within(codes) => integer,
                Clamp::Wrap => cast(graph, value, dtype),
                _ => graph.op(Op::Clamp(codes), &[integer]),
            }
        }
        Class::F32 | Class::F64 => cast(graph, value, dtype),
        Class::Mini(_) => encode(graph, value.id, dtype, policy.clamp != Clamp::Wrap),
    })
}

/// `params` is the index of the output's scale.
pub fn store_quantized(
    graph: &mut Graph,
    value: Id,
    types: [DType; 2],
    params: usize,
    policy: Policy,
) -> Option<Id> {
    let [dtype, scale] = types;
    let (scale, zero) = Cursor { inputs: 0, params }.quantization(graph, dtype, scale);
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
        return store(graph, scaled.into(), dtype, policy);
    };

    // Past this reach the sum saturates whatever the zero point is.
    let (codes, zeros) = (allowed_codes(dtype, policy.clamp)?, graph.range(zero));
    let reach = Range {
        lo: codes.lo.checked_add(-zeros.hi)?,
        hi: codes.hi.checked_add(-zeros.lo)?,
    };
    let rounded = graph.op(Op::ToInt(policy.round, reach), &[scaled]);
    let sum = graph.op(Op::Add, &[rounded, zero]);
    Some(graph.op(Op::Clamp(codes), &[sum]))
}
