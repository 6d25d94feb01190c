//! Works back from the store to find how many bytes of each integer matter, and how wide its users are.

use crate::ir::{Graph, Id, Op, Program, Type};

/// More bytes than any integer has: the whole value matters.
const EXACT: u32 = 32;

pub struct Demands {
    /// How many low bytes of the value some user looks at.
    pub needed: Vec<u32>,
    /// The narrowest lanes in which a user works. Going below them would only have to be undone.
    pub sink: Vec<u32>,
}

/// Whether the low bits of the result depend only on the low bits of the values combined.
pub fn is_modular(graph: &Graph, id: Id) -> bool {
    use Op::{Add, And, Convert, Mul, Neg, Or, Select, Shl, Sub, Wrap, Xor};
    let op = &graph[id].op;
    graph[id].ty == Type::Int
        && matches!(
            op,
            Add | Sub | Mul | Neg | And | Or | Xor | Shl | Select | Convert | Wrap { .. }
        )
}

/// The lanes that hold `id` and its integer arguments whole.
pub fn whole_bytes(graph: &Graph, id: Id) -> u32 {
    let node = &graph[id];
    // A count is below 128, so it fits any lane, and the results of these fit their argument's.
    let values = if matches!(node.op, Op::Shr | Op::Abs) {
        &node.args[..1]
    } else {
        &node.args
    };
    let result = (node.ty == Type::Int && node.op != Op::Abs).then_some(&id);
    let ranges = values
        .iter()
        .chain(result)
        .filter(|&&value| graph[value].ty == Type::Int)
        .map(|&v| graph.range(v));
    ranges
        .reduce(crate::ir::Range::union)
        .map_or(1, crate::ir::Range::bytes)
}

pub fn demands(program: &Program, stored_bytes: u32) -> Demands {
    let graph = &program.graph;
    let mut demands = Demands {
        needed: vec![0; graph.nodes().len()],
        sink: vec![8; graph.nodes().len()],
    };
    demands.add(program.results[0], stored_bytes, stored_bytes);
    for (id, node) in graph.nodes().iter().enumerate().rev() {
        let (needed, sink) = (demands.needed[id], demands.sink[id]);
        let own_bytes = graph.range(id).bytes();
        let (needed, sink) = match &node.op {
            _ if is_modular(graph, id) => {
                let widest = needed.min(own_bytes.max(sink));
                (widest, widest)
            }
            Op::FromBits(_) => (4, 4),
            Op::Decode(_) => (2, 2),
            Op::Fused(_, lane) => (EXACT, lane.bytes),
            Op::Clamp(_) => (EXACT, own_bytes.max(sink)),
            Op::Lookup(_) if node.ty == Type::Int && own_bytes.max(sink) <= 2 => (EXACT, 1),
            Op::Lookup(_) | Op::Convert => (EXACT, 4),
            _ if node.ty.is_float() => (EXACT, node.ty.bytes()),
            _ => (EXACT, whole_bytes(graph, id).max(sink)),
        };
        for (position, &arg) in node.args.iter().enumerate() {
            let is_count = node.op == Op::Shl && position == 1;
            demands.add(arg, if is_count { EXACT } else { needed }, sink);
        }
    }
    demands
}

impl Demands {
    fn add(&mut self, id: Id, needed: u32, sink: u32) {
        self.needed[id] = self.needed[id].max(needed);
        self.sink[id] = self.sink[id].min(sink);
    }
}
