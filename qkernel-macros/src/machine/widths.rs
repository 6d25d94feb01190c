//! Works back from the stores to find how many bytes of each integer matter, and how wide its users
//! are.

use crate::ir::{Graph, Id, Op, Range, Type};
use crate::phases::Map;

/// More bytes than any integer has: the whole value matters.
const EXACT: u32 = 32;

pub struct Demands {
    /// How many low bytes of the value some user looks at.
    pub needed: Vec<u32>,
    /// The narrowest lanes in which a user works. Going below them would only have to be undone.
    pub sink: Vec<u32>,
    /// Whether the value is an integer sum whose one use is as a term of another.
    pub is_partial_sum: Vec<bool>,
}

/// Whether the low bits of the result depend only on the low bits of the values combined.
pub fn is_modular(graph: &Graph, id: Id) -> bool {
    use Op::{Add, And, Convert, Mul, Neg, Or, Select, Shl, Sub, Wrap, Xor};

    let keeps_low_bits = matches!(
        graph[id].op,
        Add | Sub | Mul | Neg | And | Or | Xor | Shl | Select | Convert | Wrap { .. }
    );
    graph[id].ty == Type::Int && keeps_low_bits
}

/// The lanes that hold `id` and its integer arguments whole.
pub fn whole_bytes(graph: &Graph, id: Id) -> u32 {
    let node = &graph[id];
    // A count is below 128, so it fits any lane, and the results of these fit their argument's.
    if matches!(node.op, Op::Shr | Op::Abs) {
        return graph.range(node.args[0]).bytes();
    }
    let values = node.args.iter().copied().chain([id]);
    let integers = values.filter(|&value| graph[value].ty == Type::Int);
    let ranges = integers.map(|value| graph.range(value));
    ranges.reduce(Range::union).map_or(1, Range::bytes)
}

/// No user is taken to work in lanes of under `least_bytes`.
pub fn demands(map: &Map, least_bytes: u32) -> Demands {
    let graph = &map.program.graph;
    let mut demands = Demands {
        needed: vec![0; graph.nodes().len()],
        sink: vec![8; graph.nodes().len()],
        is_partial_sum: partial_sums(map),
    };
    for written in map.written() {
        let bytes = map.links[written.link].bytes;
        demands.add(written.id, bytes, bytes.max(least_bytes));
    }
    for (id, node) in graph.nodes().iter().enumerate().rev() {
        if node.args.is_empty() {
            continue;
        }
        let (needed, sink) = demands.on_arguments(graph, id);
        for (position, &arg) in node.args.iter().enumerate() {
            let is_count = node.op == Op::Shl && position == 1;
            let needed = if is_count { EXACT } else { needed };
            demands.add(arg, needed, sink.max(least_bytes));
        }
    }
    demands
}

fn is_sum(graph: &Graph, id: Id) -> bool {
    graph[id].ty == Type::Int && matches!(graph[id].op, Op::Add | Op::Sub)
}

fn partial_sums(map: &Map) -> Vec<bool> {
    let graph = &map.program.graph;
    let mut is_used = vec![false; graph.nodes().len()];
    let mut is_partial = is_used.clone();
    for (id, node) in graph.nodes().iter().enumerate() {
        for &arg in &node.args {
            is_partial[arg] = !is_used[arg] && is_sum(graph, id) && is_sum(graph, arg);
            is_used[arg] = true;
        }
    }
    for &result in &map.program.results {
        is_partial[result] = false;
    }
    is_partial
}

impl Demands {
    /// Whether `id` ends a sum that needs 32 bits, so that each of its terms has that many right.
    pub fn is_whole_32_bit_sum(&self, graph: &Graph, id: Id) -> bool {
        let bytes = graph.range(id).bytes().min(self.needed[id]);
        is_sum(graph, id) && !self.is_partial_sum[id] && bytes == 4
    }

    fn add(&mut self, id: Id, needed: u32, sink: u32) {
        self.needed[id] = self.needed[id].max(needed);
        self.sink[id] = self.sink[id].min(sink);
    }

    /// How many bytes of its arguments a node needs, and the lanes that it works in.
    fn on_arguments(&self, graph: &Graph, id: Id) -> (u32, u32) {
        let node = &graph[id];
        let sink = self.sink[id];
        let result_bytes = graph.range(id).bytes().max(sink);
        match &node.op {
            _ if is_modular(graph, id) => {
                let bytes = self.needed[id].min(result_bytes);
                (bytes, bytes)
            }
            Op::FromBits(ty) => (ty.bytes(), ty.bytes()),
            Op::Decode(_) => (2, 2),
            Op::Fused(_, lane) => (EXACT, lane.bytes),
            Op::Clamp(_) => (EXACT, result_bytes),
            Op::Lookup(_) if node.ty == Type::Int && result_bytes <= 2 => (EXACT, 1),
            Op::Gather { .. } if node.ty == Type::Int && result_bytes == 1 => (EXACT, 1),
            Op::Lookup(_) | Op::Gather { .. } | Op::Convert => (EXACT, 4),
            _ if node.ty.is_float() => (EXACT, node.ty.bytes()),
            _ => (EXACT, whole_bytes(graph, id).max(sink)),
        }
    }
}
