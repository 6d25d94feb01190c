//! Compiles every combination and policy of a spec, and shares the code of those that lower alike.

mod channels;
mod code;
mod constant_rows;
mod moves;

use std::collections::HashMap;

pub use code::{Code, loads_one_byte};
pub use moves::Moved;

use crate::dtype::{DType, F32};
use crate::errors::Errors;
use crate::interner::Interner;
use crate::ir::Program;
use crate::limits::KERNEL_OPERATIONS;
use crate::lower::{self, Body, OuterConstant};
use crate::phases::{self, Map, Routine};
use crate::spec::{Combination, Port, PortRole, Spec};

pub struct Kernel {
    /// The code of each map that the routines name.
    pub maps: Vec<Code>,
    pub routines: Vec<Routine>,
    /// A row has the index of the routine for each choice of policies.
    pub rows: Vec<Vec<usize>>,
    /// For each combination, the index of its row.
    pub table: Vec<usize>,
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

/// All that lowering sees of a combination. Those with the same are lowered once.
#[derive(PartialEq, Eq, Hash)]
struct Essence {
    ports: Vec<Port>,
    /// The dtypes of the variables that the body names.
    named: Vec<DType>,
}

impl Essence {
    fn of(spec: &Spec, combination: &Combination, named: &[usize]) -> Self {
        let mut ports = spec.ports(combination);
        for port in &mut ports {
            if port.role == PortRole::Scale && port.lane() == F32.lane() {
                port.dtype = F32;
            }
        }
        let named = named.iter().map(|&index| combination.0[index]).collect();
        Self { ports, named }
    }
}

/// `None` if the spec has an error.
pub fn kernel(spec: &Spec, errors: &mut Errors) -> Option<Kernel> {
    check_ranges(spec, errors);
    let mut collected = Collected::default();
    let mut rows = Vec::new();
    let mut table = Vec::new();
    let named = spec.variables_in_body();
    let mut row_of = HashMap::new();
    // After an error the other bodies are still lowered, for their own errors.
    for combination in &spec.combinations {
        let row = row_of
            .entry(Essence::of(spec, combination, &named))
            .or_insert_with(|| {
                rows.push(collected.routines_of(spec, combination, errors)?);
                Some(rows.len() - 1)
            });
        table.extend(*row);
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
        rows,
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
        let mut policies = Vec::new();
        let mut lowered: Option<Body> = None;
        for policy in spec.keys.policies.choices() {
            let serves = |body: &Body| body.rounding.is_none_or(|round| round == policy.round);
            if !lowered.as_ref().is_some_and(serves) {
                lowered = lower::body(spec, combination, policy.round, &mut self.outers, errors);
            }
            let body = lowered.as_ref().filter(|_| errors.is_empty())?;
            let policy = body.essence(policy);
            let routine = match policies.iter().position(|&earlier| earlier == policy) {
                Some(earlier) => Ok(row[earlier]),
                None => self.add_routine(body.stored(policy)?, &body.ports_under(policy), body),
            };
            match routine {
                Ok(routine) => row.push(routine),
                Err(message) => {
                    errors.over_a_limit(&spec.function.sig.ident, message);
                    return None;
                }
            }
            policies.push(policy);
        }
        Some(row)
    }

    /// The number of the routine, or which limit the kernel is over.
    fn add_routine(
        &mut self,
        program: Program,
        ports: &[Port],
        body: &Body,
    ) -> Result<usize, String> {
        let operations = program.graph.operations();
        let known_maps = self.maps.len();
        let routine = phases::cut(program, ports, body.grouping, &mut self.maps);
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
