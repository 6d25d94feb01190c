//! The `round`, `clamp` and `scaling` keys.

use std::fmt::{self, Debug};

use syn::{Expr, RangeLimits};

use super::syntax::word;
use super::syntax::{integer_literal, ungrouped};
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
    /// How many of them are listed by name. The rest are those that `any` stands for.
    named_rounds: usize,
    pub clamps: Vec<Clamp>,
    /// Whether `clamps` ends with a range that stands for any.
    pub takes_any_range: bool,
    /// Whether `saturate` is in `clamps` only as one such range.
    saturates_by_range: bool,
    pub scalings: Vec<Scaling>,
    /// The tokens of each range in `clamps`.
    pub ranges: Vec<(Range, Expr)>,
}

/// One choice from each list.
#[derive(Clone, Copy, PartialEq)]
pub struct Policy {
    pub round: Round,
    /// Whether stores to integers take the rounding at run time.
    pub round_is_param: bool,
    pub clamp: Clamp,
    pub bounds: Bounds,
    pub scaling: Scaling,
}

/// Where an integer first result that saturates gets its least and greatest value.
#[derive(Clone, Copy, PartialEq)]
pub enum Bounds {
    Fixed,
    /// Packing costs more than the bounds do, so such a result never needs code of its own.
    ParamsIfPacked,
    Params,
}

/// The range that `any_range` is listed as.
const ANY_RANGE: Clamp = Clamp::Range(i128::MIN, i128::MAX);

impl Default for Policies {
    fn default() -> Self {
        Self {
            rounds: vec![Round::NearestEven],
            named_rounds: 1,
            clamps: vec![Clamp::Saturate],
            takes_any_range: false,
            saturates_by_range: false,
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
        let mut choices = Vec::new();
        for (position, &round) in self.rounds.iter().enumerate() {
            for (clamp, bounds) in (0..self.clamps.len()).map(|index| self.clamp(index)) {
                choices.extend(self.scalings.iter().map(|&scaling| Policy {
                    round,
                    round_is_param: position >= self.named_rounds,
                    clamp,
                    bounds,
                    scaling,
                }));
            }
        }
        choices.into_iter()
    }

    /// The entries of `clamp`, as a spec spells them.
    pub fn clamp_names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.clamps.iter().map(Clamp::to_string).collect();
        if let Some(last) = names.last_mut().filter(|_| self.takes_any_range) {
            "any_range".clone_into(last);
        }
        names
    }

    fn clamp(&self, index: usize) -> (Clamp, Bounds) {
        match self.clamps[index] {
            clamp if !self.takes_any_range => (clamp, Bounds::Fixed),
            _ if index == self.clamps.len() - 1 => (Clamp::Saturate, Bounds::Params),
            range @ Clamp::Range(..) => (range, Bounds::Fixed),
            clamp if self.saturates_by_range => (clamp, Bounds::Params),
            clamp => (clamp, Bounds::ParamsIfPacked),
        }
    }

    fn parse_rounds(&mut self, items: &[Expr], errors: &mut Errors) {
        let takes_any = items.last().is_some_and(|item| word(item) == "any");
        if takes_any {
            self.rounds.clear();
        }
        let by_name = &items[..items.len() - usize::from(takes_any)];
        fill(&mut self.rounds, by_name, errors, |item| {
            named(
                item,
                "round",
                &Round::ALL,
                ". The last entry may also be `any`",
            )
        });
        self.named_rounds = self.rounds.len();
        for round in Round::ALL {
            if takes_any && !self.rounds.contains(&round) {
                self.rounds.push(round);
            }
        }
    }

    fn parse_clamps(&mut self, items: &[Expr], errors: &mut Errors) {
        fill(&mut self.clamps, items, errors, |item| {
            if word(item) == "any_range" {
                self.takes_any_range = true;
                return Ok(ANY_RANGE);
            }
            let Expr::Range(range) = ungrouped(item) else {
                let more = ". It may also be a range such as `-127..=127`, or `any_range`";
                return named(item, "clamp", &[Clamp::Saturate, Clamp::Wrap], more);
            };
            let (lo, hi) =
                bounds(range).map_err(|message| syn::Error::new_spanned(item, message))?;
            self.ranges.push((Range::new(lo, hi), item.clone()));
            Ok(Clamp::Range(lo, hi))
        });
        let position = self.clamps.iter().position(|&clamp| clamp == ANY_RANGE);
        let Some(position) = position.filter(|_| self.takes_any_range) else {
            return;
        };
        self.saturates_by_range = !self.clamps.contains(&Clamp::Saturate);
        if self.saturates_by_range {
            self.clamps[position] = Clamp::Saturate;
        } else {
            self.clamps.remove(position);
        }
        self.clamps.push(ANY_RANGE);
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
    match key {
        "round" => policies.parse_rounds(items, errors),
        "clamp" => policies.parse_clamps(items, errors),
        _ => fill(&mut policies.scalings, items, errors, |item| {
            named(item, key, &[Scaling::Divide, Scaling::Reciprocal], "")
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
