//! A map: an elementwise program, with the places that it reads and writes.

use std::hash::{Hash, Hasher};

use crate::ir::{Id, Lane, Level, Op, Origin, Program};
use crate::spec::{Port, PortRole};

/// The program has no reduction, and its ports are the links.
#[derive(Clone)]
pub struct Map {
    pub links: Vec<Link>,
    pub program: Program,
    /// The length that its rows are expected to have, if that is short.
    pub short_row: Option<u32>,
}

/// One place that a map reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub access: Access,
    pub bytes: u32,
    pub channels: usize,
    /// Whether it is a tensor of the caller's, which may be broadcast, or be an output too.
    pub is_input: bool,
}

/// As the runtime's `Access`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Load,
    Param,
    Table,
    Store,
}

/// One result, and where it goes.
#[derive(Clone, Copy)]
pub struct Written {
    pub link: usize,
    pub channel: usize,
    pub id: Id,
}

impl Link {
    /// The first of some links that is stored.
    pub fn first_store(links: &[Self]) -> Option<usize> {
        links.iter().position(|link| link.access == Access::Store)
    }

    pub fn to_port(port: Port) -> Self {
        let access = match port.role {
            PortRole::Input => Access::Load,
            PortRole::Output | PortRole::Reduced => Access::Store,
            PortRole::Table => Access::Table,
            _ => Access::Param,
        };
        Self {
            access,
            bytes: port.lane().bytes,
            channels: port.channels(),
            is_input: access == Access::Load,
        }
    }

    /// A link to values that the runtime holds.
    pub fn to_buffer(access: Access, lane: Lane) -> Self {
        Self {
            access,
            bytes: lane.bytes,
            channels: 1,
            is_input: false,
        }
    }

    /// Whether vector code takes all its channels at once, so that they may be interleaved.
    pub fn interleaves(self) -> bool {
        matches!(self.access, Access::Load | Access::Store) && matches!(self.channels, 2..=4 | 6)
    }

    pub fn has_shape_of(self, other: Self) -> bool {
        self.bytes == other.bytes && self.channels == other.channels
    }
}

impl Map {
    pub fn written(&self) -> impl Iterator<Item = Written> {
        let links = self.links.iter().enumerate();
        let stored = links.filter(|(_, link)| link.access == Access::Store);
        let places = stored.flat_map(|(index, link)| (0..link.channels).map(move |c| (index, c)));
        let results = places.zip(&self.program.results);
        results.map(|((link, channel), &id)| Written { link, channel, id })
    }

    pub fn with_program(&self, program: Program) -> Self {
        Self {
            links: self.links.clone(),
            program,
            short_row: self.short_row,
        }
    }

    /// The same map, taking the `constant` links as params.
    pub fn with_params(&self, constant: &[usize]) -> Self {
        let mut links = self.links.clone();
        for &link in constant {
            links[link].access = Access::Param;
        }
        let program = self.program.rewrite(|graph, id| {
            let mut op = graph[id].op.clone();
            let Op::Read {
                origin: Origin::Port { port, .. },
                level,
                ..
            } = &mut op
            else {
                return None;
            };
            if constant.contains(port) {
                *level = Level::Param;
            }
            Some(graph.add(op, graph[id].ty, &[]))
        });
        Self {
            links,
            program,
            short_row: self.short_row,
        }
    }
}

/// Maps are equal if their code would be, which depends on what is known of their values too.
impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        let ours = &self.program.graph;
        let theirs = &other.program.graph;
        self.links == other.links
            && self.short_row == other.short_row
            && self.program.results == other.program.results
            && ours.nodes() == theirs.nodes()
            && (0..ours.nodes().len()).all(|id| ours.facts(id) == theirs.facts(id))
    }
}

impl Eq for Map {}

impl Hash for Map {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.links.hash(state);
        self.program.graph.nodes().hash(state);
    }
}
