//! Decides which values of the elements go through buffers, and in which passes.
//!
//! What a fold reads is a term unless it is an input. A later pass that needs a value again either
//! computes it again, or reads a term that is kept for it.

use super::reductions::Operand;
use crate::ir::{Graph, Id, Op};

/// Reading a term saves nothing on a load and one operation, and ties up its buffer.
const WORTH_READING: u32 = 3;
/// The work that also pays for storing a term, and for the shorter groups that then fit a buffer.
const WORTH_KEEPING: u32 = 12;
/// The bytes of each element that are kept beyond their own pass.
const KEPT_BYTES: u32 = 64;

pub struct Term {
    pub operand: Operand,
    /// The pass whose map stores it.
    pub written_in: usize,
    /// The passes whose maps read it.
    pub mapped_in: Vec<usize>,
    /// The passes whose folds or searches read it.
    pub folded_in: Vec<usize>,
}

pub struct Terms<'a> {
    graph: &'a Graph,
    pub list: Vec<Term>,
    /// Roughly the instructions that each value takes for an element, with all that it depends on.
    work: Vec<u32>,
    /// The latest pass whose map computes each value.
    computed_in: Vec<Option<usize>>,
    kept_bytes: u32,
}

impl<'a> Terms<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut work: Vec<u32> = Vec::new();
        for (id, node) in graph.nodes().iter().enumerate() {
            let args = node.args.iter().map(|&arg| work[arg]);
            let total = args.fold(own_work(&node.op), u32::saturating_add);
            work.push(if graph.is_varying(id) { total } else { 0 });
        }
        Self {
            graph,
            list: Vec::new(),
            work,
            computed_in: vec![None; graph.nodes().len()],
            kept_bytes: 0,
        }
    }

    /// Makes `operand` a term that the folds of `pass` can read. Passes come in order.
    pub fn fold(&mut self, operand: Operand, pass: usize) {
        let term = match self.latest(|term| term.operand == operand) {
            Some(term) if self.list[term].folded_in.contains(&pass) => return,
            Some(term) if self.take_room(operand) => term,
            _ => match self.keep(operand) {
                Some(term) => term,
                None => self.add(operand, pass),
            },
        };
        self.list[term].folded_in.push(pass);
    }

    /// Decides what the map of `pass` reads, to compute its terms and these `results`.
    pub fn map(&mut self, results: &[Id], pass: usize) {
        let graph = self.graph;
        let mut needed = vec![false; graph.nodes().len()];
        let stored = self.list.iter().filter(|term| term.written_in == pass);
        for id in stored
            .map(|term| term.operand.id)
            .chain(results.iter().copied())
        {
            needed[id] = true;
        }
        for id in (0..needed.len()).rev() {
            if !needed[id] || !graph.is_varying(id) {
                continue;
            }
            if let Some(term) = self.earlier(id, pass) {
                self.list[term].mapped_in.push(pass);
                continue;
            }
            self.computed_in[id] = Some(pass);
            for &arg in &graph[id].args {
                needed[arg] = true;
            }
        }
    }

    /// The term that the folds of `pass` read for `operand`.
    pub fn folded(&self, operand: Operand, pass: usize) -> usize {
        let found = self.latest(|term| term.operand == operand && term.folded_in.contains(&pass));
        found.expect("every operand of a fold was made a term")
    }

    /// The earlier passes whose maps write what `pass` reads, directly or through each other.
    pub fn writers_for(&self, pass: usize) -> Vec<usize> {
        let mut readers = vec![pass];
        for writer in (0..pass).rev() {
            let is_read = |term: &Term| {
                let is_mapped = term.mapped_in.iter().any(|pass| readers.contains(pass));
                term.written_in == writer && (is_mapped || term.folded_in.contains(&pass))
            };
            if self.list.iter().any(is_read) {
                readers.push(writer);
            }
        }
        readers[1..].iter().rev().copied().collect()
    }

    /// The buffer of each term, and the bytes of each buffer. A buffer is free again in the pass
    /// after its term's last. Maps that run again do so in their first order, with some left out,
    /// so each still finds what it found then.
    pub fn allocate(&self) -> (Vec<usize>, Vec<u32>) {
        let mut order: Vec<usize> = (0..self.list.len()).collect();
        order.sort_by_key(|&term| self.list[term].written_in);
        let mut buffer_of = vec![0; self.list.len()];
        let mut sizes: Vec<u32> = Vec::new();
        let mut busy_until: Vec<usize> = Vec::new();
        for index in order {
            let term = &self.list[index];
            let bytes = term.operand.number.bytes();
            let is_free =
                |&buffer: &usize| sizes[buffer] == bytes && busy_until[buffer] < term.written_in;
            let buffer = (0..sizes.len()).find(is_free).unwrap_or(sizes.len());
            if buffer == sizes.len() {
                sizes.push(bytes);
                busy_until.push(0);
            }
            let readers = term.mapped_in.iter().chain(&term.folded_in);
            busy_until[buffer] = readers.copied().max().unwrap_or(term.written_in);
            buffer_of[index] = buffer;
        }
        (buffer_of, sizes)
    }

    /// A term of an earlier pass that is worth reading in place of computing `id`.
    fn earlier(&mut self, id: Id, pass: usize) -> Option<usize> {
        if self.work[id] < WORTH_READING {
            return None;
        }
        let operand = Operand::narrowest(self.graph, id);
        // No vector could load it, though one may compute the low bits that matter.
        if operand.number.bytes() > 8 {
            return None;
        }
        match self.latest(|term| term.operand.id == id && term.written_in < pass) {
            Some(term) => self.take_room(self.list[term].operand).then_some(term),
            None => self.keep(operand),
        }
    }

    /// Has the earlier map that computes a costly value store it too.
    fn keep(&mut self, operand: Operand) -> Option<usize> {
        let pass = self.computed_in[operand.id]?;
        let pays = self.work[operand.id] >= WORTH_KEEPING && self.take_room(operand);
        pays.then(|| self.add(operand, pass))
    }

    fn take_room(&mut self, operand: Operand) -> bool {
        let bytes = self.kept_bytes + operand.number.bytes();
        if bytes <= KEPT_BYTES {
            self.kept_bytes = bytes;
        }
        bytes <= KEPT_BYTES
    }

    fn latest(&self, matches: impl Fn(&Term) -> bool) -> Option<usize> {
        self.list.iter().rposition(matches)
    }

    fn add(&mut self, operand: Operand, pass: usize) -> usize {
        self.list.push(Term {
            operand,
            written_in: pass,
            mapped_in: Vec::new(),
            folded_in: Vec::new(),
        });
        self.list.len() - 1
    }
}

fn own_work(op: &Op) -> u32 {
    match op {
        Op::Math(function) => function.cost,
        Op::Div | Op::Sqrt | Op::Quotient(_) | Op::Rem | Op::Lookup(_) | Op::Gather { .. } => 8,
        _ => 1,
    }
}
