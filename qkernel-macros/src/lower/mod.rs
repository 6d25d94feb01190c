//! Lowers a body to IR for one combination: loops are unrolled, calls inlined, and branches become
//! selects. Arrays, tuples and closures exist only here.
//!
//! A step that fails reports its error and returns `None`, which later steps pass on in silence.

mod access;
mod array;
mod bits;
mod branch;
mod call;
mod constants;
mod expr;
mod formulas;
mod group;
mod inference;
mod items;
mod matching;
mod meet;
mod methods;
mod operators;
mod pattern;
mod place;
mod results;
mod scope;
mod sequence;
mod state;
mod stmt;
#[cfg(test)]
mod tests;
mod types;
mod unknown;
mod value;

pub use access::OuterConstant;
pub use group::Grouping;

use inference::Conclusions;
use state::Lowering;
use value::Scalar;

use crate::errors::Errors;
use crate::ir::{Graph, Program, Round};
use crate::limits;
use crate::spec::{Clamp, Combination, Policy, Port, Spec};

/// A lowered body, before its results are stored.
pub struct Body {
    graph: Graph,
    /// One for each channel of each written port.
    results: Vec<Scalar>,
    pub ports: Vec<Port>,
    /// `None` if the kernel uses no group.
    pub grouping: Option<Grouping>,
    /// The `round` policy, if the body itself, and not only the store, depends on it.
    pub rounding: Option<Round>,
}

/// Lowers the body, reporting its mistakes. Outer constants that it names are added to `outers`.
///
/// Later code can settle what earlier code means, such as a literal's type. Lowering then starts
/// again with what it has learnt, and only the last attempt's errors count.
pub fn body(
    spec: &Spec,
    combination: &Combination,
    round: Round,
    outers: &mut Vec<OuterConstant>,
    errors: &mut Errors,
) -> Option<Body> {
    let mut known = Conclusions::default();
    let mut attempts = 0;
    loop {
        let earlier_outers = std::mem::take(outers);
        let mut lowering = Lowering::new(spec, combination, round, errors.clone());
        lowering.outers = earlier_outers;
        lowering.known = known;
        let results = lowering.kernel();
        *outers = std::mem::take(&mut lowering.outers);
        attempts += 1;

        let may_retry = attempts < limits::ATTEMPTS && !lowering.errors.is_over_a_limit();
        if may_retry && lowering.evidence.conclude(&mut lowering.known) {
            known = lowering.known;
            continue;
        }
        lowering.report_unknown_lengths();
        if results.is_none() && lowering.errors.is_empty() {
            let message = "this body gives no value; remove the code that can never run";
            lowering.errors.blame(&spec.function.sig.ident, message);
        }
        let grouping = lowering.grouping();
        *errors = lowering.errors;
        return Some(Body {
            graph: lowering.graph,
            results: results?,
            ports: lowering.ports,
            grouping,
            rounding: lowering.uses_round.then_some(round),
        });
    }
}

impl Body {
    /// The whole program: the body, and the stores under `policy`.
    pub fn stored(&self, mut policy: Policy) -> Option<Program> {
        let mut graph = self.graph.clone();
        let mut values = self.results.iter();
        let mut results = Vec::new();
        for (index, port) in self.ports.iter().enumerate() {
            if !port.is_written() {
                continue;
            }
            for &value in values.by_ref().take(port.channels()) {
                let stored = access::store(&mut graph, &self.ports, index, value, policy);
                results.push(stored?);
            }
            // A range applies only to the first result.
            if let Clamp::Range(..) = policy.clamp {
                policy.clamp = Clamp::Saturate;
            }
        }
        Some(Program { graph, results }.pruned())
    }
}
