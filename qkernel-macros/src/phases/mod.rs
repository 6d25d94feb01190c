//! Cuts a lowered program into the maps and folds that the runtime runs.
//!
//! A kernel that uses no group is one map. In any other, each reduction ends a pass over the
//! group's elements. A map writes **terms**, one for each element, a fold turns those into a
//! **total** for the group, and the maps of later passes read that as a param. The cut comes before
//! the optimiser, so each map has a scalar reference of its own.

mod extract;
mod map;
mod number;
mod passes;
mod reductions;
mod routine;
mod terms;

pub use map::{Access, Link, Map, Written};
pub use routine::{
    Body, Excess, Fold, Pass, Passes, PortShape, Routine, Rule, Search, Source, Tied, Values,
};

use crate::interner::Interner;
use crate::ir::Program;
use crate::lower::Grouping;
use crate::spec::Port;

/// The routine names its maps by their numbers in `maps`.
pub fn cut(
    program: Program,
    ports: &[Port],
    grouping: Option<Grouping>,
    maps: &mut Interner<Map>,
) -> Result<Routine, Excess> {
    let body = match grouping {
        Some(grouping) => Body::Grouped(passes::passes(&program, ports, grouping, maps)?),
        None => {
            let links = ports.iter().copied().map(Link::to_port).collect();
            Body::Elementwise(maps.number(Map {
                links,
                program,
                short_row: None,
            }))
        }
    };
    let ports = ports.iter().copied().map(PortShape::of).collect();
    Ok(Routine { ports, body })
}
