//! A routine, as a constant of the runtime's.

use super::text::{Constants, slice};
use crate::phases::{Body, Fold, Pass, Passes, PortShape, Routine, Rule, Search, Source, Tied};

/// Defines the associated constant `ROUTINE{index}`.
pub fn routine(index: usize, routine: &Routine, constants: &mut Constants) -> String {
    let ports = constants.name("&[__qk::Port]", &slice(routine.ports.iter().map(port)));
    let body = match &routine.body {
        Body::Elementwise(map) => format!("Elementwise(__Exact{map}::CODE)"),
        Body::Grouped(grouped) => format!("Grouped(&{})", passes(grouped)),
    };
    format!(
        "const ROUTINE{index}: &'static __qk::Routine =
            &__qk::Routine {{ ports: {ports}, number: {index}, body: __qk::Body::{body} }};"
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
            passes: {}, terms: &{:?}, totals: &{:?}, term_starts: &{:?}, total_starts: &{:?},
            longest_group: {}, takes_empty_groups: {}, group_params: {},
            delivered: ::core::option::Option::{},
            folded_ports: {}, has_index: {}, most_links: {},
        }}",
        slice(passes.passes.iter().map(pass)),
        passes.terms,
        passes.totals,
        starts(&passes.terms),
        starts(&passes.totals),
        passes.longest_group,
        passes.takes_empty_groups,
        passes.group_params,
        delivered(passes.delivered),
        passes.folded_ports(),
        passes
            .maps()
            .any(|map| map.sources.contains(&Source::Index)),
        passes
            .maps()
            .map(|map| map.sources.len())
            .max()
            .unwrap_or(0),
    )
}

fn delivered(copy: Option<(usize, usize)>) -> String {
    match copy {
        Some((total, port)) => format!("Some(__qk::Delivered {{ total: {total}, port: {port} }})"),
        None => "None".into(),
    }
}

/// The sum of the sizes before each, and last of all of them.
fn starts(sizes: &[u32]) -> Vec<u32> {
    let before = |count: usize| sizes[..count].iter().sum();
    (0..=sizes.len()).map(before).collect()
}

fn pass(pass: &Pass) -> String {
    format!(
        "__qk::Pass {{ groups: {}, again: {}, elements: {}, folds: {}, searches: {} }}",
        slice(pass.groups.iter().map(map)),
        slice(pass.again.iter().map(map)),
        slice(pass.elements.iter().map(map)),
        slice(pass.folds.iter().map(|own| fold(own, pass))),
        slice(pass.searches.iter().map(search)),
    )
}

fn map(tied: &Tied) -> String {
    let sources = tied.sources.iter();
    let sources = slice(sources.map(|source| format!("__qk::Source::{source:?}")));
    format!(
        "__qk::Map {{ code: __Exact{}::CODE, sources: {sources} }}",
        tied.map
    )
}

fn fold(fold: &Fold, pass: &Pass) -> String {
    let term = fold.term_type;
    let total = fold.total_type;
    let folder = match fold.rule {
        Rule::Sum => format!("sum::<{term}, {total}>"),
        Rule::SumOfSquares => format!("sum_of_squares::<{term}, {total}>"),
        Rule::SumOfProducts => format!("sum_of_products::<{term}, {total}>"),
        Rule::SumOfSquaredDifferences => format!("sum_of_squared_differences::<{term}, {total}>"),
        Rule::SumOfDistances => format!("sum_of_distances::<{total}>"),
        Rule::Min => format!("min::<{term}>"),
        Rule::Max => format!("max::<{term}>"),
        Rule::MaxMagnitude => format!("max_magnitude::<{term}>"),
    };
    format!(
        "__qk::Fold {{
            folder: __qk::fold::Folder::{folder}(),
            terms: __qk::Values::{:?}, factors: __qk::Values::{:?}, total: {},
            pairing: __qk::Pairing::{},
        }}",
        fold.terms,
        fold.factors,
        fold.total,
        pairing(fold, pass),
    )
}

/// Pairs the first minimum of some terms with their first maximum, and a sum with its map.
fn pairing(fold: &Fold, pass: &Pass) -> String {
    if pass.sum_of_first_result() == Some(fold) {
        return "Map".into();
    }
    let term = fold.term_type;
    let first = |rule: Rule| {
        let mut folds = pass.folds.iter();
        folds.find(|other| {
            other.rule == rule && other.terms == fold.terms && other.term_type == term
        })
    };
    match (first(Rule::Min), first(Rule::Max)) {
        (Some(least), Some(greatest)) if least == fold => {
            let total = greatest.total;
            format!("Minimum(__qk::fold::RangeFolder::new::<{term}>(), {total})")
        }
        (Some(_), Some(greatest)) if greatest == fold => "Maximum".into(),
        _ => "Alone".into(),
    }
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
