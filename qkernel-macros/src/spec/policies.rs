//! The `round`, `clamp` and `scaling` keys.

use std::fmt::{self, Debug};

use syn::{Expr, RangeLimits};

use super::attribute::word;
use super::{integer_literal, ungrouped};
use crate::errors::{Errors, remedy};
use crate::ir::{Range, Round, snake_case};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clamp {
    Saturate,
    Wrap,
    Range(i128, i128),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    Divide,
    Reciprocal,
}

/// The entries of each list; the first is the default.
pub struct Policies {
    pub rounds: Vec<Round>,
    pub clamps: Vec<Clamp>,
    pub scalings: Vec<Scaling>,
    /// The tokens of each range in `clamps`.
    pub ranges: Vec<(Range, Expr)>,
}

/// One choice from each list.
#[derive(Clone, Copy)]
pub struct Policy {
    pub round: Round,
    pub clamp: Clamp,
    pub scaling: Scaling,
}

impl Default for Policies {
    fn default() -> Self {
        Self {
            rounds: vec![Round::NearestEven],
            clamps: vec![Clamp::Saturate],
            scalings: vec![Scaling::Divide],
            ranges: Vec::new(),
        }
    }
}

impl Policies {
    pub fn count(&self) -> usize {
        self.rounds.len() * self.clamps.len() * self.scalings.len()
    }

    /// Every choice, in the order that the runtime indexes them: `scaling` varies fastest.
    pub fn choices(&self) -> impl Iterator<Item = Policy> {
        self.rounds.iter().flat_map(move |&round| {
            let with_clamp = move |&clamp| {
                self.scalings.iter().map(move |&scaling| Policy {
                    round,
                    clamp,
                    scaling,
                })
            };
            self.clamps.iter().flat_map(with_clamp)
        })
    }
}

impl fmt::Display for Clamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Range(lo, hi) => write!(f, "{lo}..={hi}"),
            named => f.write_str(&snake_case(named)),
        }
    }
}

pub fn parse(policies: &mut Policies, key: &str, items: &[Expr], errors: &mut Errors) {
    use Round::{Down, NearestAway, NearestEven, TowardZero, Up};
    match key {
        "round" => {
            let all = [NearestEven, NearestAway, TowardZero, Down, Up];
            fill(&mut policies.rounds, items, errors, |item| {
                named(item, key, &all, "")
            });
        }
        "scaling" => {
            let all = [Scaling::Divide, Scaling::Reciprocal];
            fill(&mut policies.scalings, items, errors, |item| {
                named(item, key, &all, "")
            });
        }
        _ => fill(&mut policies.clamps, items, errors, |item| {
            let Expr::Range(range) = ungrouped(item) else {
                return named(
                    item,
                    key,
                    &[Clamp::Saturate, Clamp::Wrap],
                    ". It may also be a range such as `-127..=127`",
                );
            };
            let (lo, hi) =
                bounds(range).map_err(|message| syn::Error::new_spanned(item, message))?;
            policies.ranges.push((Range::new(lo, hi), item.clone()));
            Ok(Clamp::Range(lo, hi))
        }),
    }
}

/// Replaces the default with the valid entries, if there are any.
fn fill<T: PartialEq>(
    list: &mut Vec<T>,
    items: &[Expr],
    errors: &mut Errors,
    mut parse: impl FnMut(&Expr) -> syn::Result<T>,
) {
    let mut entries = Vec::new();
    for item in items {
        match errors.keep(parse(item)) {
            Some(entry) if entries.contains(&entry) => {
                errors.add(item, "this policy is listed twice; remove one")
            }
            entry => entries.extend(entry),
        }
    }
    if !entries.is_empty() {
        *list = entries;
    }
}

fn named<T: Copy + Debug>(item: &Expr, key: &str, all: &[T], more: &str) -> syn::Result<T> {
    let name = word(item);
    let names = all.iter().map(snake_case).collect::<Vec<_>>();
    names
        .iter()
        .position(|known| *known == name)
        .map(|index| all[index])
        .ok_or_else(|| {
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            syn::Error::new_spanned(
                item,
                format!(
                    "unknown `{key}` policy `{name}`; {}{more}",
                    remedy(&name, &names)
                ),
            )
        })
}

fn bounds(range: &syn::ExprRange) -> Result<(i128, i128), &'static str> {
    let end = |end: &Option<Box<Expr>>| integer_literal(end.as_deref()?);
    match (end(&range.start), &range.limits, end(&range.end)) {
        (Some(lo), RangeLimits::Closed(_), Some(hi)) if lo <= hi => Ok((lo, hi)),
        (Some(_), RangeLimits::Closed(_), Some(_)) => {
            Err("this range is empty; write the lower bound first")
        }
        _ => Err("expected an inclusive range of integer literals, such as `-127..=127`"),
    }
}
