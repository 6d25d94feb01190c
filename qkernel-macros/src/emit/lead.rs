//! Cuts the start off a step whose chain of work is long, so that a loop can run it a step ahead.
//!
//! A CPU looks only so far past the instructions that wait. With their operands ready, those of a
//! math function wait less, and leave room for the next step's.

use super::line::{Hole, Line, Variable};
use crate::machine::{Kind, Schedule, Statement, Task};

/// More registers than these would be carried through memory.
const MOST_CARRIED: usize = 12;
/// A longer step is not limited by its latency, and may have to be rolled up.
const MOST_LINES: usize = 200;

/// The step's first call of a math function, if nothing is stored or put in doubt before it.
///
/// Only an estimate has one, since its rows are long enough to repay the lead that each wastes.
pub fn end(schedule: &Schedule, statements: &[Statement]) -> Option<usize> {
    let mut instructions = schedule.instructions.iter();
    instructions.find(|each| each.kind == Kind::Doubt)?;
    for (index, statement) in statements.iter().enumerate() {
        let Task::Define(value) = statement.task else {
            return None;
        };
        match schedule.instructions[value].kind {
            Kind::Math(_) if schedule.step.contains(&value) => return Some(index),
            Kind::Doubt => return None,
            _ => {}
        }
    }
    None
}

/// Takes the lines before `cut` from a step, as a lead that holds what the rest reads, from slot
/// `first` on. Returns the lead and the count of those slots, or `None` if the step does not suit.
pub fn split(step: &mut Vec<Line>, cut: usize, first: usize) -> Option<(Vec<Line>, usize)> {
    if step.len() > MOST_LINES {
        return None;
    }
    let is_read_later = |variable: &Variable| {
        let mut holes = step[cut..].iter().flat_map(|line| &line.holes);
        holes.any(|hole| matches!(hole, Hole::Reads(read) if read == variable))
    };
    let holes = step[..cut].iter().flat_map(|line| &line.holes);
    let defined = holes.filter_map(|hole| match *hole {
        Hole::Defines(variable) => Some(variable),
        _ => None,
    });
    let carried: Vec<Variable> = defined.filter(is_read_later).collect();
    if carried.len() > MOST_CARRIED {
        return None;
    }
    let slots = || (first..).zip(carried.iter().copied());
    let taken = slots().map(|(slot, variable)| {
        line(
            format!("let $a = __at.held({slot});"),
            Hole::Defines(variable),
        )
    });
    let mut lead: Vec<Line> = step.splice(..cut, taken).collect();
    lead.extend(
        slots().map(|(slot, variable)| {
            line(format!("__at.carry({slot}, $a);"), Hole::Reads(variable))
        }),
    );
    Some((lead, carried.len()))
}

fn line(template: String, hole: Hole) -> Line {
    Line {
        template,
        holes: vec![hole],
        weight: 1,
    }
}
