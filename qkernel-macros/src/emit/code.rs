//! One map's code: a type for each of its programs, and the constant that makes loops of them.

use super::roll::Budget;
use super::text::{Constants, put, slice};
use super::{reference, vector};
use crate::compile::Code;
use crate::machine::Schedule;
use crate::phases::Link;

/// The cost that stands for having no vector code.
const SCALAR_ONLY_COST: u32 = 1000;

/// Defines `__CODE{index}`. `widths` are those of the vectors to write code for, in bits.
pub fn code(
    index: usize,
    code: &Code,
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
    };
    let name = format!("__Exact{index}");
    let exact = code.exact.as_ref().ok().filter(|_| !widths.is_empty());
    let arguments = programs.define(&name, &code.reference.links, exact);
    let mut value = format!("__qk::Code::new::<{arguments}>()");

    if exact.is_some() {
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
            let rows = format!("&const {{ __qk::Code::constant_rows::<{arguments}>() }}");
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
        const __CODE{index}: &__qk::Code = &{value};"
    );
    text
}

struct Programs<'a> {
    text: String,
    constants: &'a mut Constants,
    widths: &'a [u32],
    budget: Budget,
    scalar_cost: u32,
    treats_channels_alike: bool,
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
        let cost = schedule.map_or(SCALAR_ONLY_COST, |schedule| schedule.cost);
        let hoisted_cost = schedule.map_or(0, |schedule| schedule.cost_of(&schedule.prepare));
        let scalar_cost = self.scalar_cost;
        let is_alike = self.treats_channels_alike;
        let widths = [128, 256, 512].map(|bits| schedule.is_some() && self.widths.contains(&bits));
        put!(
            self.text,
            "enum {name} {{}}
            unsafe impl __qk::Program for {name} {{
                const INTERFACE: __qk::Interface = __qk::Interface {{
                    links: {listed}, hoisted: &{hoisted:?}, unit: {unit},
                    cost: {cost}, hoisted_cost: {hoisted_cost}, scalar_cost: {scalar_cost},
                    treats_channels_alike: {is_alike}, widths: {widths:?},
                }};
                {}
            }}",
            written.text
        );
        format!("{name}, {}, {}", links.len(), written.held)
    }
}

fn link(link: &Link) -> String {
    format!(
        "__qk::Link {{ access: __qk::Access::{:?}, bytes: {}, channels: {} }}",
        link.access, link.bytes, link.channels
    )
}
