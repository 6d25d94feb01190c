//! Finds the maps that treat all channels alike. Interleaved elements then need no shuffles.

use crate::interner::Interner;
use crate::ir::{Op, Origin};
use crate::phases::{Access, Map};

/// The channels of the inputs that a value depends on.
#[derive(Clone, Copy, PartialEq)]
enum Channels {
    None,
    One(usize),
    Several,
}

impl Channels {
    fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, only) | (only, Self::None) => only,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

/// Whether all tensors have as many channels, which interleave, and each channel of a result is one
/// formula of that same channel of the inputs.
pub fn are_alike(map: &Map) -> bool {
    let is_tensor = |access| matches!(access, Access::Load | Access::Store);
    let mut tensors = map.links.iter().filter(|link| is_tensor(link.access));
    let Some(first) = tensors.next().filter(|link| link.interleaves()) else {
        return false;
    };
    if tensors.any(|link| link.channels != first.channels) {
        return false;
    }

    // Two values have one formula if they differ only in the channels that they load.
    let mut formulas = Interner::default();
    let mut formula_of: Vec<usize> = Vec::new();
    let mut channels_of: Vec<Channels> = Vec::new();
    for node in map.program.graph.nodes() {
        let of_args = node.args.iter().map(|&arg| channels_of[arg]);
        let mut channels = of_args.fold(Channels::None, Channels::union);
        let mut formula = node.clone();
        for arg in &mut formula.args {
            *arg = formula_of[*arg];
        }
        if let Op::Read {
            origin: Origin::Port { port, channel },
            ..
        } = &mut formula.op
            && is_tensor(map.links[*port].access)
        {
            channels = Channels::One(std::mem::take(channel));
        }
        formula_of.push(formulas.number(formula));
        channels_of.push(channels);
    }
    let results = &map.program.results;
    map.written().enumerate().all(|(position, written)| {
        let first_channel = results[position - written.channel];
        let own_channel = Channels::One(written.channel);
        formula_of[written.id] == formula_of[first_channel]
            && channels_of[written.id].union(own_channel) == own_channel
    })
}
