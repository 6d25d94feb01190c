//! Instruction selection: the walk over the IR, and masks.

use super::instruction::{Kind, Load, Place, Store, Value};
use super::listing::Listing;
use super::method::{FloatMethod, Method, Sign};
use super::schedule::Schedule;
use super::selector::{Selector, TooWide};
use super::widths::demands;
use crate::ir::{Id, Op, Origin, Type};
use crate::phases::{Access, Map, Written};

/// The vector code of an optimised map.
pub fn compile(map: &Map) -> Result<Schedule, TooWide> {
    let narrow = in_lanes_from(1, map)?;
    if narrow.short_row.is_none() || narrow.unit != 4 {
        return Ok(narrow);
    }
    // A step that is cut to one register of 32-bit lanes gains nothing by narrower ones.
    let wide = in_lanes_from(4, map)?;
    let is_better = wide.unit == narrow.unit && wide.cost_of_row() < narrow.cost_of_row();
    Ok(if is_better { wide } else { narrow })
}

fn in_lanes_from(least_bytes: u32, map: &Map) -> Result<Schedule, TooWide> {
    let graph = &map.program.graph;
    let mut selector = Selector {
        graph,
        links: &map.links,
        least_bytes,
        demands: demands(map, least_bytes),
        code: Listing::default(),
        values: Vec::new(),
    };
    for id in 0..graph.nodes().len() {
        let value = match graph[id].op {
            Op::Constant(_)
            | Op::Read {
                origin: Origin::Outer(_),
                ..
            } => None,
            _ => Some(selector.node(id)?),
        };
        selector.values.push(value);
    }
    let stores = selector.stores(map)?;
    let instructions = selector.code.into_instructions();
    Ok(Schedule::new(map, instructions, stores))
}

impl Selector<'_> {
    fn stores(&mut self, map: &Map) -> Result<Vec<Store>, TooWide> {
        let mut stores: Vec<Store> = Vec::new();
        for Written { link, channel, id } in map.written() {
            let value = self.fetch(id, self.link_bytes(link, id)?);
            match stores.last_mut() {
                Some(store) if channel > 0 && self.links[link].interleaves() => {
                    store.values.push(value);
                }
                _ => stores.push(Store {
                    link,
                    channel,
                    values: vec![value],
                }),
            }
        }
        Ok(stores)
    }

    /// The width of a link that holds the value `id`.
    fn link_bytes(&self, link: usize, id: Id) -> Result<u32, TooWide> {
        match self.links[link].bytes {
            bytes @ ..=8 => Ok(bytes),
            _ => Err(TooWide(self.graph.range(id))),
        }
    }

    fn read(&mut self, id: Id, origin: Origin) -> Result<Value, TooWide> {
        let Origin::Port {
            port: link,
            channel,
        } = origin
        else {
            unreachable!("a map reads {origin} through a link")
        };
        let place = Place { link, channel };
        let kind = match self.links[link].access {
            Access::Load => Kind::Load(place, Load::Plain),
            _ => Kind::Param(place),
        };
        Ok(self.code.push(kind, &[], self.link_bytes(link, id)?))
    }

    fn node(&mut self, id: Id) -> Result<Value, TooWide> {
        let node = &self.graph[id];
        match (&node.op, node.ty) {
            (&Op::Read { origin, .. }, _) => self.read(id, origin),
            (&Op::Gather { port, len, .. }, _) => Ok(self.gather(id, port, len)),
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
