//! Builds the passes of a kernel that uses groups.

use std::ops::Range;

use super::extract::{Held, Over, Target, extract};
use super::map::{Link, Map};
use super::number::Number;
use super::reductions::{self, Choice, Operand, is_reduction};
use super::routine::{
    Excess, Fold, MAX_LINKS, MAX_PICKS, MAX_TERM_BYTES, MAX_TOTALS, Pass, Passes, Search, Source,
    Tied, Values,
};
use super::terms::Terms;
use crate::interner::Interner;
use crate::ir::{Graph, Id, Lane, Level, Op, Origin, Program, Reduction, Type};
use crate::lower::Grouping;
use crate::spec::{Port, PortRole};

/// An integer divides in vectors only if it is below this, since it does so as an `f64`.
const VECTOR_DIVIDEND: u128 = 1 << 52;
/// Longer groups fill any step, and the runtime joins shorter ones into longer rows.
const SHORT_ROWS: Range<u64> = 16..64;

pub fn passes(
    program: &Program,
    ports: &[Port],
    grouping: Grouping,
    maps: &mut Interner<Map>,
) -> Result<Passes, Excess> {
    let program = &reductions::narrow_squares(program);
    let graph = &program.graph;
    let by_pass = reductions::by_pass(graph);
    let outputs = targets(program, ports, PortRole::Output);
    let terms = plan_terms(graph, ports, &by_pass, &outputs);
    let (buffer_of, term_bytes) = terms.allocate();

    let mut builder = Builder {
        graph,
        ports,
        maps,
        short_row: SHORT_ROWS
            .contains(&grouping.longest)
            .then_some(grouping.longest as u32),
        terms,
        buffer_of,
        once_a_group: once_a_group(graph),
        total_of: vec![None; graph.nodes().len()],
        totals: Vec::new(),
        passes: Vec::new(),
        copying_maps: Vec::new(),
    };
    for reductions in &by_pass {
        let mut pass = builder.start_pass(Vec::new())?;
        for &id in reductions {
            builder.reduce(id, &mut pass);
        }
        builder.passes.push(pass);
    }
    let mut last = builder.start_pass(outputs)?;
    let reduced = builder.group_maps(&targets(program, ports, PortRole::Reduced))?;
    let group_params = ports_read(&reduced, ports);
    last.groups.extend(reduced);
    let delivered = builder.only_copy(&last);
    builder.passes.push(last);

    if builder.totals.len() > MAX_TOTALS {
        return Err(Excess::Totals);
    }
    if term_bytes.iter().sum::<u32>() > MAX_TERM_BYTES {
        return Err(Excess::Terms);
    }
    Ok(Passes {
        passes: builder.passes,
        terms: term_bytes,
        totals: builder.totals.into_iter().map(Number::bytes).collect(),
        longest_group: grouping.longest,
        takes_empty_groups: grouping.allows_empty,
        group_params,
        delivered,
    })
}

/// The written ports that have `role`, with their results.
fn targets(program: &Program, ports: &[Port], role: PortRole) -> Vec<Target> {
    let mut results = program.results.iter().copied();
    let mut targets = Vec::new();
    for (index, &port) in ports
        .iter()
        .enumerate()
        .filter(|(_, port)| port.is_written())
    {
        let values = results.by_ref().take(port.channels()).collect();
        if port.role == role {
            targets.push(Target {
                source: Source::Port(index),
                link: Link::to_port(port),
                values,
            });
        }
    }
    targets
}

fn plan_terms<'a>(
    graph: &'a Graph,
    ports: &[Port],
    by_pass: &[Vec<Id>],
    outputs: &[Target],
) -> Terms<'a> {
    let mut terms = Terms::new(graph);
    for (pass, reductions) in by_pass.iter().enumerate() {
        for operand in reductions.iter().flat_map(|&id| operands(graph, ports, id)) {
            if operand.channel(graph, ports).is_none() {
                terms.fold(operand, pass);
            }
        }
        terms.map(&[], pass);
    }
    let results = outputs.iter().flat_map(|target| &target.values);
    terms.map(&results.copied().collect::<Vec<_>>(), by_pass.len());
    terms
}

/// What the runtime reads of each element for a reduction.
fn operands(graph: &Graph, ports: &[Port], id: Id) -> Vec<Operand> {
    let args = &graph[id].args;
    let narrowest = |position: usize| Operand::narrowest(graph, args[position]);
    match graph[id].op {
        Op::Reduce(reduction) => {
            let choice = reductions::choose(graph, ports, reduction, args[0]);
            vec![choice.terms, choice.factors]
        }
        Op::Find => vec![narrowest(0)],
        _ => vec![narrowest(0), narrowest(2)],
    }
}

/// The values that a map over groups computes for the maps over elements, since there they would
/// make all of the work scalar, or be repeated for each lane. A value that depends on a param is
/// not among them, since that may vary inside a group.
fn once_a_group(graph: &Graph) -> Vec<bool> {
    let is_wide = |id: Id| graph.range(id).bytes() > 8;
    let mut is_uniform: Vec<bool> = Vec::new();
    let mut chosen = Vec::new();
    for (id, node) in graph.nodes().iter().enumerate() {
        is_uniform.push(match node.op {
            Op::Read { origin, .. } => matches!(origin, Origin::Outer(_) | Origin::GroupLen),
            Op::Gather { .. } => false,
            _ => is_reduction(&node.op) || node.args.iter().all(|&arg| is_uniform[arg]),
        });
        let is_slow = || match (&node.op, node.ty) {
            (Op::Math(_), Type::F64) | (Op::Rem, Type::F32 | Type::F64) => true,
            (Op::Quotient(_) | Op::Rem, _) => {
                let is_large = |&arg: &Id| graph.range(arg).magnitude() >= VECTOR_DIVIDEND;
                node.args.iter().any(is_large)
            }
            _ => node.args.iter().any(|&arg| is_wide(arg)),
        };
        let is_of_group = is_uniform[id] && graph.level(id) == Level::Group;
        chosen.push(is_of_group && !is_wide(id) && is_slow());
    }
    chosen
}

/// A bit for each port that the maps read.
fn ports_read(maps: &[Tied], ports: &[Port]) -> u128 {
    let sources = maps.iter().flat_map(|map| &map.sources);
    sources.fold(0, |bits, source| match *source {
        Source::Port(port) if !ports[port].is_written() => bits | 1 << port,
        _ => bits,
    })
}

struct Builder<'a> {
    graph: &'a Graph,
    ports: &'a [Port],
    maps: &'a mut Interner<Map>,
    short_row: Option<u32>,
    terms: Terms<'a>,
    buffer_of: Vec<usize>,
    once_a_group: Vec<bool>,
    /// The total that holds a value, once a pass has written it.
    total_of: Vec<Option<usize>>,
    totals: Vec<Number>,
    passes: Vec<Pass>,
    /// The numbers of the maps that only copy one link to another.
    copying_maps: Vec<usize>,
}

fn only_copies(Map { links, program, .. }: &Map) -> bool {
    let is_read = |&result: &Id| matches!(program.graph[result].op, Op::Read { .. });
    matches!(links[..], [from, to] if from.has_shape_of(to)) && program.results.iter().all(is_read)
}

impl Builder<'_> {
    /// The total and the port, if all that the pass does is to copy one to the other.
    fn only_copy(&self, pass: &Pass) -> Option<(usize, usize)> {
        let ([tied], None) = (&pass.groups[..], &pass.elements) else {
            return None;
        };
        let [Source::Total(total), Source::Port(port)] = tied.sources[..] else {
            return None;
        };
        let copies = self.copying_maps.contains(&tied.map);
        copies.then_some((total, port))
    }

    /// The next pass with its maps, which store its terms and these `targets`.
    fn start_pass(&mut self, mut targets: Vec<Target>) -> Result<Pass, Excess> {
        let index = self.passes.len();
        let mut pass = Pass::default();
        for writer in self.terms.writers_for(index) {
            pass.again.extend(self.passes[writer].elements.clone());
        }

        let mut read_terms = vec![None; self.graph.nodes().len()];
        for (term, &buffer) in self.terms.list.iter().zip(&self.buffer_of) {
            let Operand { id, number } = term.operand;
            let source = Source::Term(buffer);
            if term.written_in == index {
                targets.push(Target::held(id, Held { source, number }));
            } else if term.mapped_in.contains(&index) {
                read_terms[id] = Some(Held { source, number });
            }
        }
        if targets.is_empty() {
            return Ok(pass);
        }

        let mut new_totals = Vec::new();
        let graph = self.graph;
        let (mut map, sources) = extract(graph, self.ports, Over::Elements, &targets, |id| {
            if self.once_a_group[id] && self.total_of[id].is_none() {
                let total = self.add_total(id, Number::holding(graph, id));
                new_totals.push(Target::held(id, self.held(total)));
            }
            read_terms[id].or(self.total_of[id].map(|total| self.held(total)))
        });
        map.short_row = self.short_row;
        pass.first_result = Link::first_store(&map.links).map(|link| sources[link]);
        pass.elements = Some(self.tie(map, sources)?);
        pass.groups = self.group_maps(&new_totals)?;
        Ok(pass)
    }

    /// Maps over groups that compute `targets` from the results of reductions: one, unless it would
    /// have too many links.
    fn group_maps(&mut self, targets: &[Target]) -> Result<Vec<Tied>, Excess> {
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        let (map, sources) = extract(self.graph, self.ports, Over::Groups, targets, |id| {
            let total = self.total_of[id].filter(|_| is_reduction(&self.graph[id].op));
            total.map(|total| self.held(total))
        });
        if sources.len() <= MAX_LINKS || targets.len() == 1 {
            return Ok(vec![self.tie(map, sources)?]);
        }
        let (first, second) = targets.split_at(targets.len() / 2);
        Ok([self.group_maps(first)?, self.group_maps(second)?].concat())
    }

    fn tie(&mut self, map: Map, sources: Vec<Source>) -> Result<Tied, Excess> {
        if sources.len() > MAX_LINKS {
            return Err(Excess::Links);
        }
        let copies = only_copies(&map);
        let map = self.maps.number(map);
        self.copying_maps.extend(copies.then_some(map));
        Ok(Tied { map, sources })
    }

    fn held(&self, total: usize) -> Held {
        Held {
            source: Source::Total(total),
            number: self.totals[total],
        }
    }

    fn add_total(&mut self, id: Id, number: Number) -> usize {
        self.total_of[id] = Some(self.totals.len());
        self.totals.push(number);
        self.totals.len() - 1
    }

    /// Where the pass that is being built finds an operand.
    fn values(&self, operand: Operand) -> Values {
        operand.channel(self.graph, self.ports).unwrap_or_else(|| {
            let term = self.terms.folded(operand, self.passes.len());
            Values::Term(self.buffer_of[term])
        })
    }

    fn reduce(&mut self, id: Id, pass: &mut Pass) {
        let node = &self.graph[id];
        match node.op {
            Op::Reduce(reduction) => pass.folds.push(self.fold(id, reduction)),
            Op::Find => self.total_of[id] = Some(self.search(id, &mut pass.searches).position),
            _ => {
                let picked = Operand::narrowest(self.graph, node.args[2]);
                let pick = (self.values(picked), self.add_total(id, picked.number));
                self.search(id, &mut pass.searches).picks.push(pick);
            }
        }
    }

    fn fold(&mut self, id: Id, reduction: Reduction) -> Fold {
        let value = self.graph[id].args[0];
        let Choice {
            rule,
            terms,
            factors,
        } = reductions::choose(self.graph, self.ports, reduction, value);
        let total_type = match reduction {
            Reduction::Sum => Number::holding_sum(self.graph, id),
            Reduction::Min | Reduction::Max => terms.number,
        };
        Fold {
            rule,
            term_type: terms.number,
            total_type,
            terms: self.values(terms),
            factors: self.values(factors),
            total: self.add_total(id, total_type),
        }
    }

    /// The search for a `Find` or a `Pick`, with room for one more pick. It is added if it is new.
    fn search<'s>(&mut self, id: Id, searches: &'s mut Vec<Search>) -> &'s mut Search {
        let args = &self.graph[id].args;
        let key = Operand::narrowest(self.graph, args[0]);
        let keys = self.values(key);
        let extreme = self.total_of[args[1]].expect("an extreme is a reduction of the key");
        let serves = |search: &Search| {
            search.keys == keys && search.extreme == extreme && search.picks.len() < MAX_PICKS
        };
        let index = searches.iter().position(serves).unwrap_or(searches.len());
        if index == searches.len() {
            self.totals.push(Number::Int(Lane::I64));
            searches.push(Search {
                key_type: key.number,
                keys,
                extreme,
                position: self.totals.len() - 1,
                picks: Vec::new(),
            });
        }
        &mut searches[index]
    }
}
