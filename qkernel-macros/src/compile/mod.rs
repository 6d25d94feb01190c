//! Compiles every combination and policy of a spec, and shares the code of those that lower alike.

mod channels;
mod code;
mod constant_rows;

pub use code::Code;

use crate::errors::Errors;
use crate::interner::Interner;
use crate::ir::Program;
use crate::limits::KERNEL_OPERATIONS;
use crate::lower::{self, Body, OuterConstant};
use crate::phases::{self, Map, Routine};
use crate::spec::{Combination, Spec};

pub struct Kernel {
    /// The code of each map that the routines name.
    pub maps: Vec<Code>,
    pub routines: Vec<Routine>,
    /// For each combination and each choice of policies, the index of its routine.
    pub table: Vec<Vec<usize>>,
    pub outers: Vec<OuterConstant>,
}

#[derive(Default)]
struct Collected {
    maps: Interner<Map>,
    routines: Interner<Routine>,
    outers: Vec<OuterConstant>,
    /// In the programs of all the routines.
    operations: usize,
}

/// `None` if the spec has an error.
pub fn kernel(spec: &Spec, errors: &mut Errors) -> Option<Kernel> {
    check_ranges(spec, errors);
    let mut collected = Collected::default();
    let mut table = Vec::new();
    // After an error the other bodies are still lowered, for their own errors.
    for combination in &spec.combinations {
        table.extend(collected.routines_of(spec, combination, errors));
        if errors.is_over_a_limit() {
            break;
        }
    }
    if !errors.is_empty() || table.len() < spec.combinations.len() {
        return None;
    }
    let maps = collected.maps.into_items();
    Some(Kernel {
        maps: maps.into_iter().map(Code::new).collect(),
        routines: collected.routines.into_items(),
        table,
        outers: collected.outers,
    })
}

impl Collected {
    /// The routine for each choice of policies.
    fn routines_of(
        &mut self,
        spec: &Spec,
        combination: &Combination,
        errors: &mut Errors,
    ) -> Option<Vec<usize>> {
        let mut row = Vec::new();
        let mut lowered: Option<Body> = None;
        for policy in spec.keys.policies.choices() {
            let serves = |body: &Body| body.rounding.is_none_or(|round| round == policy.round);
            if !lowered.as_ref().is_some_and(serves) {
                lowered = lower::body(spec, combination, policy.round, &mut self.outers, errors);
            }
            let body = lowered.as_ref().filter(|_| errors.is_empty())?;
            let program = body.stored(policy)?;
            match self.add_routine(program, body) {
                Ok(routine) => row.push(routine),
                Err(message) => {
                    errors.over_a_limit(&spec.function.sig.ident, message);
                    return None;
                }
            }
        }
        Some(row)
    }

    /// The number of the routine, or which limit the kernel is over.
    fn add_routine(&mut self, program: Program, body: &Body) -> Result<usize, String> {
        let operations = program.graph.operations();
        let known_maps = self.maps.len();
        let routine = phases::cut(program, &body.ports, body.grouping, &mut self.maps);
        let routine = routine.map_err(|excess| excess.to_string())?;
        if self.maps.len() > known_maps {
            self.operations += operations;
        }
        if self.operations > KERNEL_OPERATIONS {
            return Err(format!(
                "all the combinations and policies together have over {KERNEL_OPERATIONS} \
                 operations, which would take minutes to build; list fewer, or shorten the body"
            ));
        }
        Ok(self.routines.number(routine))
    }
}

/// A `clamp` range must leave each integer output a value to store.
fn check_ranges(spec: &Spec, errors: &mut Errors) {
    let Some(output) = spec.results().first().and_then(|output| output.dtype) else {
        return;
    };
    for (range, source) in &spec.keys.policies.ranges {
        for combination in &spec.combinations {
            let dtype = combination.dtype(output);
            if let Some(limits) = dtype.range()
                && limits.intersect(*range).is_none()
            {
                let name = dtype.name;
                let message =
                    format!("no `{name}` is in this range; choose one that meets `{limits}`");
                errors.blame(source, message);
            }
        }
    }
}
