//! Compiles one map.

use super::moves::{self, Moved};
use super::{channels, constant_rows};
use crate::ir::Program;
use crate::machine::{self, Schedule, TooWide};
use crate::phases::{Access, Map};
use crate::{estimate, passes};

/// The loops of one map.
pub struct Code {
    /// As lowered, before any pass.
    pub reference: Map,
    pub optimised: Program,
    pub exact: Result<Schedule, TooWide>,
    /// A cheaper formula that knows when it might differ.
    pub estimate: Option<Schedule>,
    /// The same map with some inputs as params, for rows along which those are constant.
    pub constant_rows: Option<Schedule>,
    pub treats_channels_alike: bool,
    /// The source of each byte of a result, if it only moves them. Else empty.
    pub moves: Vec<Moved>,
}

impl Code {
    pub fn new(reference: Map) -> Self {
        let optimised = reference.with_program(passes::optimise(&reference.program));
        let exact = machine::compile(&optimised);
        let mut estimate = None;
        let mut constant_rows = None;
        if let Ok(exact) = &exact {
            estimate = cheaper_estimate(&reference, exact);
            constant_rows = constant_rows::alternative(&optimised);
        }
        Self {
            treats_channels_alike: channels::are_alike(&reference),
            moves: moves::of(&optimised).unwrap_or_default(),
            reference,
            optimised: optimised.program,
            exact,
            estimate,
            constant_rows,
        }
    }

    /// Whether the runtime could run something in place of the exact loop.
    pub fn has_shortcut(&self) -> bool {
        self.exact.as_ref().is_ok_and(loads_one_byte)
            || self.estimate.is_some()
            || !self.moves.is_empty()
    }
}

/// Whether the runtime may make a table of a map.
pub fn loads_one_byte(schedule: &Schedule) -> bool {
    let loads = schedule
        .links
        .iter()
        .filter(|link| link.access == Access::Load);
    loads
        .map(|link| link.bytes as usize * link.channels)
        .sum::<usize>()
        == 1
}

fn cheaper_estimate(reference: &Map, exact: &Schedule) -> Option<Schedule> {
    let program = estimate::estimate(&reference.program)?;
    let estimate = machine::compile(&reference.with_program(program)).ok()?;
    // The exact loop redoes the steps in doubt, so it must take the same steps. Listing them and
    // redoing them eats a small gain.
    let cost_with_doubts = estimate.cost * 17 / 16 + 12;
    (estimate.unit == exact.unit && cost_with_doubts < exact.cost).then_some(estimate)
}
