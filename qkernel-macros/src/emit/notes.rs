//! What `explain` prints for a routine.

use super::text::{commas, put};
use crate::compile::Code;
use crate::ir::snake_case;
use crate::machine::{Schedule, TooWide};
use crate::phases::{Access, Body, Fold, Pass, Routine, Rule, Search, Source, Tied, Values};
use crate::spec::{PortRole, Spec};

pub fn note(spec: &Spec, routine: &Routine, maps: &[Code]) -> String {
    let notes = Notes {
        spec,
        routine,
        maps,
    };
    match &routine.body {
        Body::Elementwise(map) => notes.map(&Tied {
            map: *map,
            sources: (0..routine.ports.len()).map(Source::Port).collect(),
        }),
        Body::Grouped(grouped) => {
            let mut text = String::new();
            for (index, pass) in grouped.passes.iter().enumerate() {
                let heading = format!("pass {} of {}", index + 1, grouped.passes.len());
                section(&mut text, &heading, &notes.pass(pass));
            }
            text
        }
    }
}

fn section(text: &mut String, heading: &str, body: &str) {
    put!(*text, "{heading}:\n");
    for line in body.lines() {
        put!(*text, "  {line}\n");
    }
}

struct Notes<'a> {
    spec: &'a Spec<'a>,
    routine: &'a Routine,
    maps: &'a [Code],
}

impl Notes<'_> {
    fn pass(&self, pass: &Pass) -> String {
        let mut text = String::new();
        for map in &pass.groups {
            section(&mut text, "for each group", &self.map(map));
        }
        if !pass.again.is_empty() {
            text += "reads terms of an earlier pass, which a long group computes again\n";
        }
        if let Some(map) = &pass.elements {
            section(&mut text, "for each element", &self.map(map));
        }
        text.extend(pass.folds.iter().map(|fold| self.fold(fold)));
        text.extend(pass.searches.iter().map(|search| self.search(search)));
        text
    }

    fn fold(&self, fold: &Fold) -> String {
        let mut operands = self.values(fold.terms);
        if fold.rule == Rule::SumOfProducts {
            put!(operands, ", {}", self.values(fold.factors));
        }
        let rule = snake_case(&fold.rule);
        format!(
            "total {}: {} = {rule} {operands}\n",
            fold.total, fold.total_type
        )
    }

    fn search(&self, search: &Search) -> String {
        let Search {
            position, extreme, ..
        } = search;
        let keys = self.values(search.keys);
        let mut text = format!("total {position} = where {keys} first equals total {extreme}\n");
        for &(values, total) in &search.picks {
            put!(text, "total {total} = {} there\n", self.values(values));
        }
        text
    }

    fn map(&self, tied: &Tied) -> String {
        let code = &self.maps[tied.map];
        let names: Vec<String> = tied.sources.iter().map(|&each| self.source(each)).collect();
        let legend = names.iter().enumerate();
        let legend = commas(legend.map(|(link, name)| format!("{link} = {name}")));
        let mut text = format!("ports: {legend}\n");
        section(&mut text, "optimised IR", &code.optimised.to_string());
        match &code.exact {
            Ok(schedule) => put!(text, "{schedule}"),
            Err(TooWide(range)) => put!(
                text,
                "runs lane by lane: an integer spans {range}, and no lane has over 64 bits\n"
            ),
        }
        if let Some(estimate) = &code.estimate {
            let heading = "with fused multiply-add, long rows try this first, \
                           and the loop above redoes steps near a tie";
            section(&mut text, heading, &estimate.to_string());
        }
        if let Some(schedule) = &code.constant_rows {
            let inputs = commas(constant_inputs(schedule).map(|link| &names[link]));
            let heading = format!("along rows of constant {inputs}");
            section(&mut text, &heading, &schedule.to_string());
        }
        text
    }

    fn source(&self, source: Source) -> String {
        match source {
            Source::Port(port) => self.port(port),
            Source::Term(term) => format!("term {term}"),
            Source::Total(total) => format!("total {total}"),
            Source::Index => "group_index()".to_owned(),
            Source::Length => "group_len()".to_owned(),
        }
    }

    fn values(&self, values: Values) -> String {
        match values {
            Values::Term(term) => self.source(Source::Term(term)),
            Values::Channel { port, channel } => match self.routine.ports[port].width {
                Some(_) => format!("{}[{channel}]", self.port(port)),
                None => self.port(port),
            },
        }
    }

    fn port(&self, index: usize) -> String {
        let port = &self.routine.ports[index];
        let name = &self.spec.operands[port.operand].name;
        match port.role {
            PortRole::Scale => format!("scale of {name}"),
            PortRole::ZeroPoint => format!("zero point of {name}"),
            PortRole::Round => "rounding".to_owned(),
            PortRole::Min => format!("least {name}"),
            PortRole::Max => format!("greatest {name}"),
            _ if port.is_staged => format!("{name}, widened in a buffer"),
            _ => name.clone(),
        }
    }
}

/// The links to inputs that a schedule takes as params.
fn constant_inputs(schedule: &Schedule) -> impl Iterator<Item = usize> {
    let links = schedule.links.iter().enumerate();
    let constant = links.filter(|(_, link)| link.is_input && link.access == Access::Param);
    constant.map(|(index, _)| index)
}
