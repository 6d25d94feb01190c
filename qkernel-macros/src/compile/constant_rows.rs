//! Code for rows along which some inputs are constant, as a block's scale is along its codes.
//!
//! Only a call knows which inputs those are, and a guess is a set of loops to build, so there is
//! one at most. Specs name the data first and what describes it afterwards, so the guess is the
//! inputs from the first scale on, or for the opposite habit all but the last.

use crate::ir::{Op, Origin};
use crate::machine::{self, Schedule};
use crate::phases::Map;

/// More instructions than it takes to convert a factor, and to shift and scale it.
const UNPACKING_COST: usize = 6;

pub fn alternative(map: &Map) -> Option<Schedule> {
    let mut alternative = map.with_params(&guess(map)?);
    alternative.short_row = map.short_row.or(likely_row(map));
    machine::compile(&alternative).ok()
}

fn guess(map: &Map) -> Option<Vec<usize>> {
    let links = 0..map.links.len();
    let inputs: Vec<usize> = links.filter(|&link| map.links[link].is_input).collect();
    let (&first, after_first) = inputs.split_first().filter(|(_, rest)| !rest.is_empty())?;
    let (&last, before_last) = inputs.split_last()?;
    // Inputs of one shape are peers, like the factors of a product.
    let differ_from = |data: usize, others: &[usize]| {
        let differs = |&other: &usize| !map.links[other].has_shape_of(map.links[data]);
        others.iter().any(differs)
    };
    let decodes = |data: usize| map.links[data].bytes == 1 && !stores_bytes(map);

    let saving = Saving::of(map, after_first);
    if let Some(scale) = saving.first_scale {
        let from_scale = &inputs[inputs.binary_search(&scale).ok()?..];
        let are_headers = differ_from(first, from_scale) || saving.unpacks(from_scale.len());
        if are_headers && (decodes(first) || saving.is_a_quarter()) {
            return Some(from_scale.to_vec());
        }
    }
    let is_scaled = || Saving::of(map, before_last).first_scale.is_some();
    if decodes(last) && differ_from(last, before_last) && is_scaled() {
        return Some(before_last.to_vec());
    }
    saving.is_most().then(|| after_first.to_vec())
}

fn stores_bytes(map: &Map) -> bool {
    map.written().any(|each| map.links[each.link].bytes == 1)
}

/// Blocks have 32 elements, in rows of 16 where a code holds several. A short step costs little on
/// longer rows, unless it ends in bytes and so wastes most of each pack.
fn likely_row(map: &Map) -> Option<u32> {
    match map.program.results.len() {
        _ if stores_bytes(map) => None,
        1 => Some(32),
        _ => Some(16),
    }
}

/// What a guess does to the work on each element.
#[derive(Default)]
struct Saving {
    /// Roughly the instructions that stay in the loop.
    kept: u32,
    /// Those that leave it.
    hoisted: u32,
    hoists_a_function: bool,
    /// The first input behind a hoisted float that multiplies or divides one that is not hoisted.
    first_scale: Option<usize>,
}

impl Saving {
    fn of(map: &Map, constant: &[usize]) -> Self {
        let graph = &map.program.graph;
        let mut saving = Self::default();
        let mut still_varies: Vec<bool> = Vec::new();
        // For a value that is hoisted, the first of the constant inputs that it depends on.
        let mut first_input: Vec<Option<usize>> = Vec::new();
        for (id, node) in graph.nodes().iter().enumerate() {
            let mut varies = node.args.iter().any(|&arg| still_varies[arg]);
            let mut input = node.args.iter().filter_map(|&arg| first_input[arg]).min();
            let mut cost = u32::from(!node.args.is_empty());
            match node.op {
                Op::Read {
                    origin: Origin::Port { port, .. },
                    ..
                } => {
                    input = constant.contains(&port).then_some(port);
                    varies = graph.is_varying(id) && input.is_none();
                }
                Op::Math(function) => {
                    cost = function.cost;
                    saving.hoists_a_function |= !varies && input.is_some();
                }
                Op::Mul | Op::Div | Op::MulAdd if varies && node.ty.is_float() => {
                    saving.first_scale = saving.first_scale.into_iter().chain(input).min();
                }
                _ => {}
            }
            if varies {
                saving.kept += cost;
            } else if input.is_some() {
                saving.hoisted += cost;
            }
            still_varies.push(varies);
            first_input.push(input.filter(|_| !varies));
        }
        saving
    }

    /// Less is lost again in preparing each row.
    fn is_a_quarter(&self) -> bool {
        self.hoisted * 3 >= self.kept
    }

    /// Whether so many constant inputs are taken apart, and not just converted.
    fn unpacks(&self, inputs: usize) -> bool {
        self.hoisted as usize >= UNPACKING_COST * inputs
    }

    /// Enough to pay even among peers.
    fn is_most(&self) -> bool {
        self.hoists_a_function && self.hoisted >= self.kept
    }
}
