//! Code for rows along which some inputs are constant, as a block's scale is along its codes.
//!
//! Only a call knows which inputs those are, and each guess is a set of loops to build. Specs name
//! the data first and what describes it afterwards, so the guesses are the inputs from some point
//! on, and for the opposite habit all but the last.

use crate::ir::{Op, Origin};
use crate::machine::{self, Schedule};
use crate::phases::Map;

/// Enough for a block format with two planes of codes, and scales at two levels.
const MAX_ALTERNATIVES: usize = 3;
/// Fewer operations than this hide behind a loop's loads and stores.
const NOTICEABLE_OPERATIONS: usize = 4;

/// The alternatives that are worth building, those that hoist the most first.
pub fn alternatives(map: &Map) -> Vec<Schedule> {
    let links = 0..map.links.len();
    let inputs: Vec<usize> = links.filter(|&link| map.links[link].is_input).collect();
    let Some((&last, all_but_last)) = inputs.split_last() else {
        return Vec::new();
    };
    // Inputs of one shape are usually peers, like the terms of a sum.
    let differ_from = |data: usize, others: &[usize]| {
        let differs = |&other: &usize| !map.links[other].has_shape_of(map.links[data]);
        others.iter().any(differs)
    };

    let mut guesses: Vec<&[usize]> = Vec::new();
    let mut saved_before = usize::MAX;
    for first in 1..inputs.len() {
        let constant = &inputs[first..];
        let saving = Saving::of(map, constant);
        let describes_data = saving.hoisted > 0 && differ_from(inputs[0], constant);
        // Two guesses that save the same are one: the later asks less of a call.
        if saving.hoisted == saved_before {
            guesses.pop();
        }
        if saving.is_large() || describes_data {
            guesses.push(constant);
            saved_before = saving.hoisted;
        } else {
            break;
        }
    }
    if differ_from(last, all_but_last) && Saving::of(map, all_but_last).is_large() {
        guesses.push(all_but_last);
    }
    guesses.truncate(MAX_ALTERNATIVES);
    let compile = |constant: &&[usize]| machine::compile(&map.with_params(constant)).ok();
    guesses.iter().filter_map(compile).collect()
}

/// A count of the operations on each element.
struct Saving {
    all: usize,
    /// Those that would leave the loop.
    hoisted: usize,
}

impl Saving {
    fn of(map: &Map, constant: &[usize]) -> Self {
        let graph = &map.program.graph;
        let mut saving = Self { all: 0, hoisted: 0 };
        let mut still_varies = Vec::new();
        for (id, node) in graph.nodes().iter().enumerate() {
            let varies = match node.op {
                Op::Read {
                    origin: Origin::Port { port, .. },
                    ..
                } => graph.is_varying(id) && !constant.contains(&port),
                _ => node.args.iter().any(|&arg| still_varies[arg]),
            };
            still_varies.push(varies);
            if graph.is_varying(id) && !node.args.is_empty() {
                saving.all += 1;
                saving.hoisted += usize::from(!varies);
            }
        }
        saving
    }

    /// A quarter of the work, since less is lost again in preparing each row.
    fn is_large(&self) -> bool {
        self.hoisted >= NOTICEABLE_OPERATIONS && self.hoisted * 4 >= self.all
    }
}
