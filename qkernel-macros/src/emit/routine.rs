//! A routine, as a constant of the runtime's.

use super::text::{Constants, slice};
use crate::phases::{Body, Fold, Pass, Passes, PortShape, Routine, Rule, Search, Tied};

/// Defines `__ROUTINE{index}`.
pub fn routine(index: usize, routine: &Routine, constants: &mut Constants) -> String {
    let ports = constants.name("&[__qk::Port]", &slice(routine.ports.iter().map(port)));
    let body = match &routine.body {
        Body::Elementwise(map) => format!("Elementwise(__CODE{map})"),
        Body::Grouped(grouped) => format!("Grouped(&{})", passes(grouped)),
    };
    format!(
        "const __ROUTINE{index}: &__qk::Routine =
            &__qk::Routine {{ ports: {ports}, body: __qk::Body::{body} }};"
    )
}

fn port(port: &PortShape) -> String {
    format!(
        "__qk::Port {{
            role: __qk::Role::{:?}, operand: {}, bytes: {}, width: {},
            is_staged: {},
        }}",
        port.role,
        port.operand,
        port.bytes,
        port.width.unwrap_or(0),
        port.is_staged,
    )
}

fn passes(passes: &Passes) -> String {
    format!(
        "__qk::Passes {{
            passes: {}, terms: &{:?}, totals: &{:?}, takes_empty_groups: {}, group_params: {},
        }}",
        slice(passes.passes.iter().map(pass)),
        passes.terms,
        passes.totals,
        passes.takes_empty_groups,
        passes.group_params,
    )
}

fn pass(pass: &Pass) -> String {
    format!(
        "__qk::Pass {{ groups: {}, again: {}, elements: {}, folds: {}, searches: {} }}",
        slice(pass.groups.iter().map(map)),
        slice(pass.again.iter().map(map)),
        slice(pass.elements.iter().map(map)),
        slice(pass.folds.iter().map(fold)),
        slice(pass.searches.iter().map(search)),
    )
}

fn map(tied: &Tied) -> String {
    let sources = tied.sources.iter();
    let sources = slice(sources.map(|source| format!("__qk::Source::{source:?}")));
    format!(
        "__qk::Map {{ code: __CODE{}, sources: {sources} }}",
        tied.map
    )
}

fn fold(fold: &Fold) -> String {
    let term = fold.term_type;
    let total = fold.total_type;
    let folder = match fold.rule {
        Rule::Sum => format!("sum::<{term}, {total}>"),
        Rule::SumOfSquares => format!("sum_of_squares::<{term}, {total}>"),
        Rule::SumOfProducts => format!("sum_of_products::<{term}, {total}>"),
        Rule::Min => format!("min::<{term}>"),
        Rule::Max => format!("max::<{term}>"),
        Rule::MaxMagnitude => format!("max_magnitude::<{term}>"),
    };
    format!(
        "__qk::Fold {{
            folder: __qk::fold::Folder::{folder}(),
            terms: __qk::Values::{:?}, factors: __qk::Values::{:?}, total: {},
        }}",
        fold.terms, fold.factors, fold.total,
    )
}

fn search(search: &Search) -> String {
    let picks = search.picks.iter();
    let picks = slice(picks.map(|(values, total)| format!("(__qk::Values::{values:?}, {total})")));
    format!(
        "__qk::Search {{
            finder: __qk::fold::Finder::new::<{}>(),
            keys: __qk::Values::{:?}, extreme: {}, position: {}, picks: {picks},
        }}",
        search.key_type, search.keys, search.extreme, search.position,
    )
}
