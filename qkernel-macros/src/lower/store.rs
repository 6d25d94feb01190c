//! The store rules.
//!
//! A policy that is only known at run time reaches a store as ports of its own, after those of the
//! operands. A store that finds them takes its rounding or its range from there.

use super::access::{cast, quantization, read};
use super::bits;
use super::value::Scalar;
use crate::dtype::{Class, DType};
use crate::ir::{Graph, Id, Op, Range, Round, Type};
use crate::spec::{Clamp, Port, PortRole, Scaling};

/// How one written port is stored.
pub struct Store<'a> {
    pub ports: &'a [Port],
    pub port: usize,
    pub round: Round,
    pub clamp: Clamp,
    /// `None` if the body has divided by the scale itself.
    pub scaling: Option<Scaling>,
}

impl Store<'_> {
    /// What is stored for `value`. `None` if the policy's range misses the dtype.
    pub fn of(&self, graph: &mut Graph, value: Scalar) -> Option<Id> {
        let mut stored = match quantization(graph, self.ports, self.port) {
            Some((scale, zero)) => self.quantized(graph, value.id, scale, zero)?,
            None => self.plain(graph, value)?,
        };
        for (role, op) in [(PortRole::Min, Op::Max), (PortRole::Max, Op::Min)] {
            let operand = self.ports[self.port].operand;
            let is_bound = |port: &Port| port.role == role && port.operand == operand;
            if let Some(bound) = self.ports.iter().position(is_bound) {
                let bound = read(graph, self.ports, bound, 0);
                stored = graph.op(op, &[stored, bound]);
            }
        }
        Some(stored)
    }

    fn dtype(&self) -> DType {
        self.ports[self.port].dtype
    }

    /// The codes that a saturating store may give. `None` if the policy's range misses the dtype.
    fn allowed_codes(&self) -> Option<Range> {
        let all = self.dtype().range()?;
        match self.clamp {
            Clamp::Range(lo, hi) => all.intersect(Range::new(lo, hi)),
            Clamp::Saturate | Clamp::Wrap => Some(all),
        }
    }

    /// A float, rounded and saturated to `bounds`.
    fn integer(&self, graph: &mut Graph, value: Id, bounds: Range) -> Id {
        let is_rounding = |port: &Port| port.role == PortRole::Round;
        let Some(rounding) = self.ports.iter().position(is_rounding) else {
            return graph.op(Op::ToInt(self.round, bounds), &[value]);
        };
        let rounding = read(graph, self.ports, rounding, 0);
        let whole = graph.op(Op::RoundBy, &[rounding, value]);
        graph.op(Op::ToInt(Round::NearestEven, bounds), &[whole])
    }

    fn plain(&self, graph: &mut Graph, value: Scalar) -> Option<Id> {
        let dtype = self.dtype();
        Some(match dtype.class {
            Class::Bool => {
                let truth = graph.is_nonzero(value.id);
                graph.convert(truth, Type::Int)
            }
            Class::Int { .. } if graph[value.id].ty.is_float() => {
                self.integer(graph, value.id, self.allowed_codes()?)
            }
            Class::Int { .. } => {
                let integer = graph.convert(value.id, Type::Int);
                let codes = self.allowed_codes()?;
                match self.clamp {
                    _ if graph.range(integer).within(codes) => integer,
                    Clamp::Wrap => cast(graph, value, dtype),
                    _ => graph.op(Op::Clamp(codes), &[integer]),
                }
            }
            Class::F32 | Class::F64 => cast(graph, value, dtype),
            Class::Mini(_) => {
                let saturate = self.clamp != Clamp::Wrap;
                bits::encode(graph, value.id, dtype, self.round, saturate)
            }
        })
    }

    fn quantized(&self, graph: &mut Graph, value: Id, scale: Id, zero: Option<Id>) -> Option<Id> {
        let scaled = self.scaled(graph, value, scale);
        let Some(zero) = zero else {
            return self.plain(graph, scaled.into());
        };

        // Past this reach the sum saturates whatever the zero point is.
        let codes = self.allowed_codes()?;
        let zeros = graph.range(zero);
        let reach = Range {
            lo: codes.lo.checked_add(-zeros.hi)?,
            hi: codes.hi.checked_add(-zeros.lo)?,
        };
        let rounded = self.integer(graph, scaled, reach);
        let sum = graph.op(Op::Add, &[rounded, zero]);
        Some(graph.op(Op::Clamp(codes), &[sum]))
    }

    fn scaled(&self, graph: &mut Graph, value: Id, scale: Id) -> Id {
        let ty = graph[value].ty.max(Type::F32);
        let value = graph.convert(value, ty);
        let (op, factor) = match self.scaling {
            None => return value,
            Some(Scaling::Divide) => (Op::Div, scale),
            Some(Scaling::Reciprocal) => {
                let one = graph.float(Type::F32, 1.0);
                (Op::Mul, graph.op(Op::Div, &[one, scale]))
            }
        };
        let factor = graph.convert(factor, ty);
        graph.op(op, &[value, factor])
    }
}
