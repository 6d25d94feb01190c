//! One map's code: a type for each of its programs, and the constant that makes loops of them.

use super::roll::Budget;
use super::text::{Constants, put, slice};
use super::{reference, vector};
use crate::compile::{Code, Moved, loads_one_byte};
use crate::machine::Schedule;
use crate::phases::{Access, Link};

/// The cost that stands for having no vector code.
const SCALAR_ONLY_COST: u32 = 1000;

/// The uses of a map that give it more loops.
#[derive(Clone, Copy)]
pub struct Uses {
    /// It is the whole of some routine.
    pub is_elementwise: bool,
    /// Its first result is the terms of an `f32` sum.
    pub is_summed: bool,
}

/// Defines `__Exact{index}::CODE`. `widths` are those of the vectors to write code for, in bits.
pub fn code(
    index: usize,
    code: &Code,
    uses: Uses,
    widths: &[u32],
    budget: Budget,
    constants: &mut Constants,
) -> String {
    let mut programs = Programs {
        text: String::new(),
        constants,
        widths,
        budget,
        scalar_cost: reference::cost(&code.reference),
        treats_channels_alike: code.treats_channels_alike,
        moves: &code.moves,
        has_shortcut: code.has_shortcut(),
    };
    let name = format!("__Exact{index}");
    let exact = code.exact.as_ref().ok().filter(|_| !widths.is_empty());
    let arguments = programs.define(&name, &code.reference.links, exact);
    let mut value = format!("__qk::Code::new::<{arguments}>()");

    if let Some(exact) = exact {
        value += match code.moves.is_empty() {
            true => with_table(exact),
            false => ".with_stand_in(__qk::SHUFFLE)",
        };
        if uses.is_summed {
            put!(value, ".with_summing_loops::<{arguments}>()");
        }
        if uses.is_elementwise {
            put!(value, ".with_short_row_loops::<{arguments}>()");
        }
        if let Some(estimate) = &code.estimate {
            let name = format!("__Estimate{index}");
            let arguments = programs.define(&name, &estimate.links, Some(estimate));
            put!(value, ".with_estimate::<{arguments}>()");
        }
        if let Some(schedule) = &code.constant_rows {
            // The channels of what it takes as params no longer lie among the others.
            programs.treats_channels_alike = false;
            let name = format!("__Rows{index}");
            let arguments = programs.define(&name, &schedule.links, Some(schedule));
            let table = with_table(schedule);
            let rows = format!("&const {{ __qk::Code::constant_rows::<{arguments}>(){table} }}");
            put!(value, ".with_constant_rows({rows})");
        }
    }

    let element = reference::body(&code.reference, budget, programs.constants);
    let mut text = programs.text;
    put!(
        text,
        "unsafe impl __qk::Reference for {name} {{
            #[inline(always)] fn element(__at: &__qk::Position<'_>) {{ {element} }}
        }}
        impl {name} {{ const CODE: &'static __qk::Code = &{value}; }}"
    );
    text
}

fn with_table(schedule: &Schedule) -> &'static str {
    if loads_one_byte(schedule) {
        ".with_stand_in(__qk::TABLE)"
    } else {
        ""
    }
}

struct Programs<'a> {
    text: String,
    constants: &'a mut Constants,
    widths: &'a [u32],
    budget: Budget,
    scalar_cost: u32,
    treats_channels_alike: bool,
    moves: &'a [Moved],
    has_shortcut: bool,
}

impl Programs<'_> {
    /// Defines the type `name`, and returns the generic arguments that make loops of it.
    fn define(&mut self, name: &str, links: &[Link], schedule: Option<&Schedule>) -> String {
        let mut hoisted = Vec::new();
        let mut written = vector::Functions::default();
        if let Some(schedule) = schedule {
            let bytes = |&value: &usize| schedule.instructions[value].bytes;
            hoisted.extend(schedule.hoisted.iter().map(bytes));
            written = vector::functions(schedule, self.budget, self.constants);
        }
        let listed = slice(links.iter().map(link));
        let listed = self.constants.name("&[__qk::Link]", &listed);

        let unit = schedule.map_or(1, |schedule| schedule.unit);
        let short_row = schedule
            .and_then(|schedule| schedule.short_row)
            .unwrap_or(0);
        let cost = schedule.map_or(SCALAR_ONLY_COST, |schedule| schedule.cost);
        let hoisted_cost = schedule.map_or(0, |schedule| schedule.cost_of(&schedule.prepare));
        let scalar_cost = self.scalar_cost;
        let is_alike = self.treats_channels_alike;
        let moves = self.moves.iter();
        let moves = slice(moves.map(|moved| format!("__qk::Moved::{moved:?}")));
        let has_shortcut = self.has_shortcut;
        let heaviest = heaviest(links);
        let first_store = Link::first_store(links).unwrap_or(0);
        let streamed_bytes: usize = links.iter().map(streamed_bytes).sum();
        let widths = [128, 256, 512].map(|bits| schedule.is_some() && self.widths.contains(&bits));
        put!(
            self.text,
            "enum {name} {{}}
            unsafe impl __qk::Program for {name} {{
                const INTERFACE: __qk::Interface = __qk::Interface {{
                    links: {listed}, hoisted: &{hoisted:?}, unit: {unit}, short_row: {short_row},
                    cost: {cost}, hoisted_cost: {hoisted_cost}, scalar_cost: {scalar_cost},
                    treats_channels_alike: {is_alike}, moves: {moves},
                    heaviest: {heaviest}, first_store: {first_store},
                    streamed_bytes: {streamed_bytes}, has_shortcut: {has_shortcut},
                    widths: {widths:?},
                }};
                {}
            }}",
            written.text
        );
        format!("{name}, {}, {}", links.len(), written.held)
    }
}

/// What a link loads or stores for each element.
fn streamed_bytes(link: &Link) -> usize {
    match link.access {
        Access::Load | Access::Store => link.bytes as usize * link.channels,
        Access::Param | Access::Table => 0,
    }
}

/// A store that crosses cache lines costs about twice what a load does.
fn heaviest(links: &[Link]) -> usize {
    let weight = |&index: &usize| match links[index].access {
        Access::Store => 2 * streamed_bytes(&links[index]),
        _ => streamed_bytes(&links[index]),
    };
    (0..links.len()).max_by_key(weight).unwrap_or(0)
}

fn link(link: &Link) -> String {
    format!(
        "__qk::Link {{ access: __qk::Access::{:?}, bytes: {}, channels: {} }}",
        link.access, link.bytes, link.channels
    )
}
