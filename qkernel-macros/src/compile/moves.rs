//! Finds the maps that only move values within an element, which one shuffle of bytes can do.

use crate::ir::{Op, Origin};
use crate::phases::{Access, Map};

/// The bytes that one shuffle takes and gives.
const BLOCK: usize = 16;

/// Where a byte of the result comes from, as the runtime's `Moved`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moved {
    From(usize),
    Constant(u8),
}

/// The source of each byte of an element of the result, if the map is such a one.
pub fn of(map: &Map) -> Option<Vec<Moved>> {
    let &[input, output] = &map.links[..] else {
        return None;
    };
    let bytes = input.bytes as usize;
    let has_channels = input.interleaves() || output.interleaves();
    let fits = bytes * input.channels.max(output.channels) <= BLOCK;
    let is_plain = input.access == Access::Load && input.bytes == output.bytes;
    if !has_channels || !fits || !is_plain {
        return None;
    }
    let graph = &map.program.graph;
    let mut moves = Vec::new();
    for &result in &map.program.results {
        if let Op::Read {
            origin: Origin::Port { port: 0, channel },
            ..
        } = graph[result].op
        {
            moves.extend((0..bytes).map(|byte| Moved::From(channel * bytes + byte)));
        } else {
            let value = graph.int_constant(result)?.low_bits().to_le_bytes();
            moves.extend(value[..bytes].iter().copied().map(Moved::Constant));
        }
    }
    Some(moves)
}
