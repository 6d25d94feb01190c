//! The state of instruction selection, which the files beside this one add their rules to.

use super::instruction::{Place, Value};
use super::listing::Listing;
use super::method::Method;
use super::widths::Demands;
use crate::ir::{Graph, Id, Lane, Op, Origin, Range};
use crate::phases::{Access, Link};

/// An integer that needs more than 64 bits, which no vector has.
pub struct TooWide(pub Range);

pub struct Selector<'a> {
    pub graph: &'a Graph,
    pub links: &'a [Link],
    /// The narrowest lanes that are worth computing in.
    pub least_bytes: u32,
    pub demands: Demands,
    pub code: Listing,
    /// Each node's value, in the lanes it was computed in. Constants have none, nor do those from
    /// outside the kernel: they are made at any width.
    pub values: Vec<Option<Value>>,
}

impl Selector<'_> {
    /// The place that a node loads, if it is a load that can convert what it reads.
    pub fn convertible_load(&self, id: Id) -> Option<(Place, Lane)> {
        let Op::Read {
            origin: Origin::Port { port, channel },
            lane,
            ..
        } = self.graph[id].op
        else {
            return None;
        };
        let link = self.links[port];
        let place = Place {
            link: port,
            channel,
        };
        (link.access == Access::Load && !link.interleaves()).then_some((place, lane))
    }

    /// The width that a node was computed in.
    pub fn native(&self, id: Id) -> Option<u32> {
        self.values[id].map(|value| self.code.bytes(value))
    }

    /// The widths of the arguments that cost something to resize. The others are resized outside
    /// the loop.
    pub fn varying_widths(&self, id: Id) -> Vec<u32> {
        let args = self.graph[id].args.iter();
        let varying = args.filter(|&&arg| self.graph.is_varying(arg));
        varying.filter_map(|&arg| self.native(arg)).collect()
    }

    pub fn fetch_args(&mut self, id: Id, bytes: u32) -> Vec<Value> {
        let args = self.graph[id].args.iter();
        args.map(|&arg| self.fetch(arg, bytes)).collect()
    }

    /// A `Select` of any type.
    pub fn choose(&mut self, id: Id, bytes: u32) -> Value {
        let args = self.fetch_args(id, bytes);
        let zero = self.code.splat(0, bytes);
        match args[..] {
            [mask, then, otherwise] if otherwise == zero => {
                self.code.call(Method::And, &[mask, then])
            }
            [mask, then, otherwise] if then == zero => {
                self.code.call(Method::AndNot, &[otherwise, mask])
            }
            _ => self.code.call(Method::Select, &args),
        }
    }
}
