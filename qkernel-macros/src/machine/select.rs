//! Instruction selection: the walk over the IR, and masks.

use super::instruction::Value;
use super::listing::Listing;
use super::method::{FloatMethod, Method, Sign};
use super::selector::{Selector, TooWide};
use super::widths::demands;
use crate::ir::{Id, Op, Program, Type};

/// Returns the instructions, some perhaps unused, and the one to store.
pub fn select(program: &Program, stored_bytes: u32) -> Result<(Listing, Value), TooWide> {
    let graph = &program.graph;
    let mut selector = Selector {
        graph,
        demands: demands(program, stored_bytes),
        code: Listing::default(),
        values: Vec::new(),
    };
    for id in 0..graph.nodes().len() {
        let value = match graph[id].op {
            Op::Constant(_) => None,
            _ => Some(selector.node(id)?),
        };
        selector.values.push(value);
    }
    let result = selector.fetch(program.results[0], stored_bytes);
    Ok((selector.code, result))
}

impl Selector<'_> {
    fn node(&mut self, id: Id) -> Result<Value, TooWide> {
        let node = &self.graph[id];
        match (&node.op, node.ty) {
            (
                &Op::Read {
                    origin,
                    lane,
                    level,
                    ..
                },
                ty,
            ) => Ok(self.read(origin, level, ty.is_float(), lane.bytes.min(8))),
            (Op::Lookup(table), _) => self.lookup(id, table),
            (Op::Convert, Type::F32 | Type::F64) => {
                self.convert_to_float(node.args[0], node.ty.bytes())
            }
            (&Op::ToInt(round, bounds), _) => self.convert_to_integer(id, round, bounds),
            (Op::Eq | Op::Lt | Op::Le, _) => self.compare(id),
            (_, Type::Bool) => Ok(self.logic(id)),
            (_, Type::Int) => self.integer(id),
            _ => Ok(self.float(id)),
        }
    }

    fn compare(&mut self, id: Id) -> Result<Value, TooWide> {
        let node = &self.graph[id];
        let compared = self.graph[node.args[0]].ty;
        if compared.is_float() {
            let method = match node.op {
                Op::Eq => FloatMethod::Eq,
                Op::Lt => FloatMethod::Lt,
                _ => FloatMethod::Le,
            };
            let args = self.fetch_args(id, compared.bytes());
            return Ok(self.code.float(method, &args));
        }
        let lane = self.whole_lane(id)?;
        let args = self.fetch_args(id, lane.bytes);
        let less = Method::Lt(Sign::of(lane));
        Ok(match node.op {
            Op::Eq => self.code.call(Method::Eq, &args),
            Op::Lt => self.code.call(less, &args),
            _ => {
                let greater = self.code.call(less, &[args[1], args[0]]);
                self.code.not(greater)
            }
        })
    }

    /// Masks meet at the width nearest to their users' that one of them has already.
    fn logic(&mut self, id: Id) -> Value {
        let widths = self.varying_widths(id);
        let sink = self.demands.sink[id];
        let narrowest = widths.iter().copied().min().unwrap_or(sink);
        let widest = widths.iter().copied().max().unwrap_or(sink);
        let bytes = sink.clamp(narrowest, widest);

        let op = &self.graph[id].op;
        if *op == Op::Select {
            return self.choose(id, bytes);
        }
        let args = self.fetch_args(id, bytes);
        match op {
            Op::Not => self.code.not(args[0]),
            Op::And => self.code.call(Method::And, &args),
            Op::Or => self.code.call(Method::Or, &args),
            Op::Xor => self.code.call(Method::Xor, &args),
            _ => unreachable!("no mask comes from {op:?}"),
        }
    }
}
