//! Copies part of a kernel's graph into a map of its own.

use super::map::{Access, Link, Map};
use super::number::Number;
use super::routine::Source;
use crate::ir::{Graph, Id, Level, Op, Origin, Program, Type};
use crate::spec::Port;

/// A term or a total that holds a value.
#[derive(Clone, Copy)]
pub struct Held {
    pub source: Source,
    pub number: Number,
}

/// What one link of a map stores.
pub struct Target {
    pub source: Source,
    pub link: Link,
    /// The value for each channel.
    pub values: Vec<Id>,
}

/// What a map takes as its elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Over {
    Elements,
    Groups,
}

impl Target {
    pub fn held(id: Id, held: Held) -> Self {
        Self {
            source: held.source,
            link: Link::to_buffer(Access::Store, held.number.lane()),
            values: vec![id],
        }
    }
}

/// The map that stores `targets`, and the source of each of its links. It reads the values that
/// `held` finds, and computes the rest.
pub fn extract(
    whole: &Graph,
    ports: &[Port],
    over: Over,
    targets: &[Target],
    mut held: impl FnMut(Id) -> Option<Held>,
) -> (Map, Vec<Source>) {
    let roots = || targets.iter().flat_map(|target| &target.values);
    let mut is_needed = vec![false; whole.nodes().len()];
    roots().for_each(|&root| is_needed[root] = true);
    let mut needed = Vec::new();
    for id in (0..is_needed.len()).rev() {
        if is_needed[id] {
            let found = held(id);
            if found.is_none() {
                whole[id].args.iter().for_each(|&arg| is_needed[arg] = true);
            }
            needed.push((id, found));
        }
    }

    let mut part = Part {
        whole,
        ports,
        over,
        graph: Graph::default(),
        links: Vec::new(),
        sources: Vec::new(),
        moved: vec![0; whole.nodes().len()],
    };
    for (id, found) in needed.into_iter().rev() {
        part.moved[id] = match found {
            Some(held) => part.read_held(id, held),
            None => part.copy(id),
        };
        part.graph.assume(part.moved[id], whole.facts(id));
    }
    let results = roots().map(|&root| part.stored(root)).collect();
    for target in targets {
        part.links.push(target.link);
        part.sources.push(target.source);
    }
    let graph = part.graph;
    let map = Map {
        links: part.links,
        program: Program { graph, results },
        short_row: None,
    };
    (map, part.sources)
}

struct Part<'a> {
    whole: &'a Graph,
    ports: &'a [Port],
    over: Over,
    graph: Graph,
    links: Vec<Link>,
    sources: Vec<Source>,
    /// Where each value of the whole graph is in this one.
    moved: Vec<Id>,
}

impl Part<'_> {
    /// The position of the link to `source`, which is added if it is new.
    fn link(&mut self, source: Source, link: Link) -> usize {
        let known = self.sources.iter().position(|&known| known == source);
        known.unwrap_or_else(|| {
            self.sources.push(source);
            self.links.push(link);
            self.links.len() - 1
        })
    }

    fn copy(&mut self, id: Id) -> Id {
        let node = &self.whole[id];
        let mut op = node.op.clone();
        match &mut op {
            Op::Read {
                origin: Origin::Port { port, .. },
                ..
            }
            | Op::Gather { port, .. } => {
                *port = self.link(Source::Port(*port), Link::to_port(self.ports[*port]));
            }
            Op::Read { origin, lane, .. } if !matches!(origin, Origin::Outer(_)) => {
                let source = match origin {
                    Origin::GroupIndex => Source::Index,
                    _ => Source::Length,
                };
                let number = Number::Int(*lane);
                return self.read_held(id, Held { source, number });
            }
            _ => {}
        }
        let args: Vec<Id> = node.args.iter().map(|&arg| self.moved[arg]).collect();
        self.graph.add(op, node.ty, &args)
    }

    fn read_held(&mut self, id: Id, held: Held) -> Id {
        let (access, level) = match (held.source, self.over) {
            (Source::Length, _) | (Source::Total(_), Over::Elements) => {
                (Access::Param, Level::Param)
            }
            _ => (Access::Load, Level::Element),
        };
        let lane = held.number.lane();
        let port = self.link(held.source, Link::to_buffer(access, lane));
        let ty = self.whole[id].ty;
        let read = Op::Read {
            origin: Origin::Port { port, channel: 0 },
            lane,
            range: (!ty.is_float()).then(|| self.whole.range(id)),
            level,
        };
        let value = self.graph.add(read, ty.max(Type::Int), &[]);
        if ty == Type::Bool {
            self.graph.is_nonzero(value)
        } else {
            value
        }
    }

    /// A value of the whole graph as it is stored: a `bool` as 0 or 1.
    fn stored(&mut self, id: Id) -> Id {
        let ty = self.whole[id].ty.max(Type::Int);
        self.graph.convert(self.moved[id], ty)
    }
}
