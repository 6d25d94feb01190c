//! A graph with the values that it stores, and how passes rebuild one.

use super::graph::Graph;
use super::op::Id;

/// One element's work.
#[derive(Clone)]
pub struct Program {
    pub graph: Graph,
    /// What is stored in each channel of each written port, in its stored representation.
    pub results: Vec<Id>,
}

impl Program {
    /// Rebuilds the program, putting what `rule` returns in the place of each node.
    ///
    /// The rule sees the node already added to the new graph, with its known facts.
    pub fn rewrite(&self, mut rule: impl FnMut(&mut Graph, Id) -> Option<Id>) -> Self {
        let mut leaves_unused = false;
        let rewritten = self.copy(|graph, id| {
            let nodes = graph.nodes().len();
            let replacement = rule(graph, id).unwrap_or(id);
            leaves_unused |= replacement != id || graph.nodes().len() != nodes;
            graph.assume(replacement, graph.facts(id));
            replacement
        });
        if leaves_unused {
            rewritten.pruned()
        } else {
            rewritten
        }
    }

    /// Drops the nodes that no result depends on.
    pub fn pruned(&self) -> Self {
        self.copy(|_, id| id)
    }

    fn copy(&self, mut replace: impl FnMut(&mut Graph, Id) -> Id) -> Self {
        let mut live = vec![false; self.graph.nodes().len()];
        self.results.iter().for_each(|&result| live[result] = true);
        for id in (0..live.len()).rev() {
            if live[id] {
                self.graph[id].args.iter().for_each(|&arg| live[arg] = true);
            }
        }
        let mut graph = Graph::default();
        let mut moved = vec![0; live.len()];
        for id in (0..live.len()).filter(|&id| live[id]) {
            let node = &self.graph[id];
            let args: Vec<Id> = node.args.iter().map(|&arg| moved[arg]).collect();
            let copy = graph.add(node.op.clone(), node.ty, &args);
            graph.assume(copy, self.graph.facts(id));
            moved[id] = replace(&mut graph, copy);
        }
        Self {
            graph,
            results: self.results.iter().map(|&result| moved[result]).collect(),
        }
    }
}
