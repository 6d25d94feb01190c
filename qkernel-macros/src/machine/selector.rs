//! The state of instruction selection, which the files beside this one add their rules to.

use super::instruction::{Kind, Load, Value};
use super::listing::Listing;
use super::method::Method;
use super::widths::Demands;
use crate::ir::{Graph, Id, Level, Origin, Range};

/// An integer that needs more than 64 bits, which no vector has.
pub struct TooWide(pub Range);

pub struct Selector<'a> {
    pub graph: &'a Graph,
    pub demands: Demands,
    pub code: Listing,
    /// Each node's value, in the lanes it was computed in. Constants have none: they are made at
    /// any width.
    pub values: Vec<Option<Value>>,
}

impl Selector<'_> {
    /// Reads an operand as it is, into lanes of `bytes`.
    pub fn read(&mut self, origin: Origin, level: Level, is_float: bool, bytes: u32) -> Value {
        let kind = match origin {
            Origin::Outer(index) => Kind::Outer { index, is_float },
            _ if level == Level::Element => Kind::Load(origin, Load::Plain),
            _ => Kind::Param(origin),
        };
        self.code.push(kind, &[], bytes)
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
