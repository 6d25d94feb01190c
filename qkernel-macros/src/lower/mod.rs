//! Lowers a body to IR for one combination: loops are unrolled, calls inlined, and branches become
//! selects. Arrays, tuples and closures exist only here.
//!
//! A step that fails reports its error and returns `None`, which later steps pass on in silence.

mod access;
mod array;
mod bits;
mod body;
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
mod store;
#[cfg(test)]
mod tests;
mod types;
mod unknown;
mod value;

pub use access::OuterConstant;
pub use body::Body;
pub use group::Grouping;

use inference::Conclusions;
use state::Lowering;

use crate::errors::Errors;
use crate::ir::Round;
use crate::limits;
use crate::spec::{Combination, Spec};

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

        let waits_too_long = attempts >= limits::ATTEMPTS && !lowering.evidence.lengths.is_empty();
        let may_retry = !waits_too_long && !lowering.errors.is_over_a_limit();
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
            is_scaled: spec.keys.output_scale.is_some(),
            ports: lowering.ports,
            grouping,
            rounding: lowering.uses_round.then_some(round),
        });
    }
}
