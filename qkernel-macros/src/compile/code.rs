//! Compiles one map.

use super::{channels, constant_rows};
use crate::ir::Program;
use crate::machine::{self, Schedule, TooWide};
use crate::phases::Map;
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
            reference,
            optimised: optimised.program,
            exact,
            estimate,
            constant_rows,
        }
    }
}

fn cheaper_estimate(reference: &Map, exact: &Schedule) -> Option<Schedule> {
    let program = estimate::estimate(&reference.program)?;
    let estimate = machine::compile(&reference.with_program(program)).ok()?;
    // The exact loop redoes the steps in doubt, so it must take the same steps. Listing them and
    // redoing them eats a small gain.
    let cost_with_doubts = estimate.cost * 17 / 16 + 12;
    (estimate.unit == exact.unit && cost_with_doubts < exact.cost).then_some(estimate)
}
