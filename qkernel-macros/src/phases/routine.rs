//! What one combination of a kernel runs. The runtime's types of the same names say what it means.

use std::fmt;

use super::number::Number;
use crate::spec::{Port, PortRole};

/// The runtime's limits, which let it run any routine in a fixed amount of stack.
pub const MAX_LINKS: usize = 128;
pub const MAX_TOTALS: usize = 256;
pub const MAX_TERM_BYTES: u32 = 512;
pub const MAX_FOLDS: usize = 32;
pub const MAX_PICKS: usize = 8;

#[derive(PartialEq, Eq, Hash)]
pub struct Routine {
    pub ports: Vec<PortShape>,
    pub body: Body,
}

/// A port without its dtype, so that combinations can share a routine.
#[derive(PartialEq, Eq, Hash)]
pub struct PortShape {
    pub role: PortRole,
    pub operand: usize,
    pub bytes: u32,
    pub width: Option<usize>,
    pub is_staged: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Body {
    /// The number of a map whose links are the ports.
    Elementwise(usize),
    Grouped(Passes),
}

#[derive(PartialEq, Eq, Hash)]
pub struct Passes {
    pub passes: Vec<Pass>,
    /// The bytes of each term.
    pub terms: Vec<u32>,
    /// The bytes of each total.
    pub totals: Vec<u32>,
    pub longest_group: u64,
    pub takes_empty_groups: bool,
    /// A bit for each port that a `Reduced` result depends on other than through a reduction.
    pub group_params: u128,
    /// A total and its port, if all that the last pass does is to copy it there.
    pub delivered: Option<(usize, usize)>,
}

impl Passes {
    /// Every map, once.
    pub fn maps(&self) -> impl Iterator<Item = &Tied> {
        let passes = self.passes.iter();
        passes.flat_map(|pass| pass.groups.iter().chain(&pass.elements))
    }

    /// A bit for each port that a fold or a search reads where it lies.
    pub fn folded_ports(&self) -> u128 {
        let mut read = Vec::new();
        for pass in &self.passes {
            read.extend(
                pass.folds
                    .iter()
                    .flat_map(|fold| [fold.terms, fold.factors]),
            );
            for search in &pass.searches {
                read.push(search.keys);
                read.extend(search.picks.iter().map(|&(values, _)| values));
            }
        }
        read.into_iter().fold(0, |bits, values| match values {
            Values::Channel { port, .. } => bits | 1 << port,
            Values::Term(_) => bits,
        })
    }
}

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Pass {
    pub groups: Vec<Tied>,
    pub again: Vec<Tied>,
    pub elements: Option<Tied>,
    /// The source of the first link that the map over the elements stores.
    pub first_result: Option<Source>,
    pub folds: Vec<Fold>,
    pub searches: Vec<Search>,
}

impl Pass {
    /// An `f32` sum of the map's first result, which the map may add up as it goes.
    pub fn sum_of_first_result(&self) -> Option<&Fold> {
        let Source::Term(term) = self.first_result? else {
            return None;
        };
        self.folds.iter().find(|fold| {
            let is_f32 = fold.term_type == Number::F32 && fold.total_type == Number::F32;
            fold.rule == Rule::Sum && is_f32 && fold.terms == Values::Term(term)
        })
    }
}

/// The number of a map, and what its links are tied to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Tied {
    pub map: usize,
    pub sources: Vec<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Port(usize),
    Term(usize),
    Total(usize),
    Index,
    Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Values {
    Channel { port: usize, channel: usize },
    Term(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    Sum,
    SumOfSquares,
    SumOfProducts,
    SumOfSquaredDifferences,
    SumOfDistances,
    Min,
    Max,
    MaxMagnitude,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Fold {
    pub rule: Rule,
    pub term_type: Number,
    pub total_type: Number,
    pub terms: Values,
    pub factors: Values,
    pub total: usize,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Search {
    pub key_type: Number,
    pub keys: Values,
    pub extreme: usize,
    pub position: usize,
    pub picks: Vec<(Values, usize)>,
}

/// A limit of the runtime's that a kernel is over.
#[derive(Debug)]
pub enum Excess {
    Links,
    Totals,
    Terms,
}

impl Body {
    /// Whether some pass has a sum that this map may add up.
    pub fn sums_in(&self, map: usize) -> bool {
        let Self::Grouped(Passes { passes, .. }) = self else {
            return false;
        };
        let summing = passes
            .iter()
            .filter(|pass| pass.sum_of_first_result().is_some());
        summing
            .flat_map(|pass| &pass.elements)
            .any(|tied| tied.map == map)
    }
}

impl PortShape {
    pub fn of(port: Port) -> Self {
        Self {
            role: port.role,
            operand: port.operand,
            bytes: port.lane().bytes,
            width: port.width,
            is_staged: port.is_staged,
        }
    }
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Links => write!(
                f,
                "one loop would use over {MAX_LINKS} operands and reductions"
            ),
            Self::Totals => write!(f, "a group would have over {MAX_TOTALS} reduced values"),
            Self::Terms => write!(
                f,
                "reductions would need over {MAX_TERM_BYTES} bytes an element"
            ),
        }?;
        f.write_str("; split this kernel into several, and pass on their `Reduced` results")
    }
}
