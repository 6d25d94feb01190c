//! Instruction selection: the walk over the IR, and masks.

use super::widths::{Demands, demands};
use super::{Kind, Listing, Value};
use crate::ir::{Graph, Id, Op, Program, Range, Type};

/// An integer that needs more than 64 bits, which no vector has.
pub struct TooWide(pub Range);

pub(super) struct Selector<'a> {
    pub graph: &'a Graph,
    pub demands: Demands,
    pub code: Listing,
    /// Each node's value, in the lanes it was computed in. Constants have none: they are made at any width.
    pub values: Vec<Option<Value>>,
}

/// Returns the instructions, some perhaps unused, and the one to store.
pub fn select(program: &Program, stored_bytes: u32) -> Result<(Listing, Value), TooWide> {
    let graph = &program.graph;
    let demands = demands(program, stored_bytes);
    let mut selector = Selector {
        graph,
        demands,
        code: Listing::default(),
        values: Vec::new(),
    };
    for id in 0..graph.nodes().len() {
        let value = selector.node(id)?;
        selector.values.push(value);
    }
    let result = selector.fetch(program.results[0], stored_bytes);
    Ok((selector.code, result))
}

impl Selector<'_> {
    fn node(&mut self, id: Id) -> Result<Option<Value>, TooWide> {
        let node = &self.graph[id];
        Ok(Some(match (&node.op, node.ty) {
            (Op::Constant(_), _) => return Ok(None),
            (
                &Op::Read {
                    origin,
                    lane,
                    level,
                    ..
                },
                ty,
            ) => self.code.push(
                Kind::read(origin, level, ty.is_float()),
                &[],
                lane.bytes.min(8),
            ),
            (Op::Lookup(table), _) => self.lookup(id, table)?,
            (Op::Convert, Type::F32 | Type::F64) => {
                self.convert_to_float(node.args[0], node.ty.bytes())?
            }
            (&Op::ToInt(round, bounds), _) => self.convert_to_integer(id, round, bounds)?,
            (Op::Eq | Op::Lt | Op::Le, _) => self.compare(id)?,
            (_, Type::Bool) => self.logic(id),
            (_, Type::Int) => self.integer(id)?,
            _ => self.float(id),
        }))
    }

    /// The width that a node was computed in.
    pub(super) fn native(&self, id: Id) -> Option<u32> {
        self.values[id].map(|value| self.code.bytes(value))
    }

    /// The widths of the arguments that cost something to resize. The others are resized outside the loop.
    pub(super) fn varying_widths(&self, id: Id) -> Vec<u32> {
        let varying = self.graph[id]
            .args
            .iter()
            .filter(|&&arg| self.graph.is_varying(arg));
        varying.filter_map(|&arg| self.native(arg)).collect()
    }

    pub(super) fn fetch_args(&mut self, id: Id, bytes: u32) -> Vec<Value> {
        self.graph[id]
            .args
            .iter()
            .map(|&arg| self.fetch(arg, bytes))
            .collect()
    }

    fn compare(&mut self, id: Id) -> Result<Value, TooWide> {
        let node = &self.graph[id];
        let method = crate::ir::snake_case(&node.op);
        let ty = self.graph[node.args[0]].ty;
        if ty.is_float() {
            let args = self.fetch_args(id, ty.bytes());
            return Ok(self.code.float(&method, &args));
        }
        let lane = self.whole_lane(id)?;
        let args = self.fetch_args(id, lane.bytes);
        Ok(match node.op {
            Op::Eq => self.code.sized("eq", &args),
            Op::Lt => self.code.call(format!("lt_{lane}"), &args),
            _ => {
                let greater = self.code.call(format!("lt_{lane}"), &[args[1], args[0]]);
                self.not(greater)
            }
        })
    }

    fn logic(&mut self, id: Id) -> Value {
        let (widths, sink) = (self.varying_widths(id), self.demands.sink[id]);
        let bytes = widths
            .iter()
            .min()
            .zip(widths.iter().max())
            .map_or(sink, |(&min, &max)| sink.clamp(min, max));
        if self.graph[id].op == Op::Select {
            return self.choose(id, bytes);
        }
        let args = self.fetch_args(id, bytes);
        match &self.graph[id].op {
            Op::Not => self.not(args[0]),
            op => self.code.call(crate::ir::snake_case(op), &args),
        }
    }

    pub(super) fn not(&mut self, mask: Value) -> Value {
        let ones = self.code.splat(u64::MAX, self.code.bytes(mask));
        self.code.call("xor", &[mask, ones])
    }

    /// A `Select` of any type.
    pub(super) fn choose(&mut self, id: Id, bytes: u32) -> Value {
        let args = self.fetch_args(id, bytes);
        let zero = self.code.splat(0, bytes);
        match args[..] {
            [mask, then, otherwise] if otherwise == zero => self.code.call("and", &[mask, then]),
            [mask, then, otherwise] if then == zero => {
                self.code.call("and_not", &[otherwise, mask])
            }
            _ => self.code.sized("select", &args),
        }
    }
}
