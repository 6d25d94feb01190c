//! Compiles every combination and policy of a spec, and shares the code of those that lower alike.

use std::collections::HashMap;

use crate::errors::Errors;
use crate::ir::{Lane, Node, Op, Program, Range};
use crate::lower::{self, Body, OuterConstant};
use crate::machine::{self, Schedule, TooWide};
use crate::spec::{Port, PortRole, Spec};
use crate::{estimate, passes};

pub struct Kernel {
    pub variants: Vec<Variant>,
    /// For each combination and each choice of policies, the index of its variant.
    pub table: Vec<Vec<usize>>,
    pub outers: Vec<OuterConstant>,
}

/// The loops of one or more combinations.
pub struct Variant {
    pub interface: Interface,
    /// As lowered, before any pass.
    pub reference: Program,
    pub optimised: Program,
    pub vector: Result<Schedule, TooWide>,
    /// A cheaper formula that knows when it might differ.
    pub estimate: Option<Schedule>,
}

/// How the loops see their operands in memory.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Interface {
    pub input_bytes: Vec<u32>,
    pub param_bytes: Vec<u32>,
    /// Where each port stands among the inputs, or among the params.
    pub positions: Vec<usize>,
    pub output: Lane,
}

pub fn kernel(spec: &Spec, errors: &mut Errors) -> Option<Kernel> {
    check_ranges(spec, errors);
    let mut kernel = Kernel {
        variants: Vec::new(),
        table: Vec::new(),
        outers: Vec::new(),
    };
    let mut known: HashMap<(Interface, Vec<Node>), usize> = HashMap::new();
    for combination in &spec.combinations {
        let (mut row, mut body) = (Vec::new(), None::<Body>);
        for policy in spec.keys.policies.choices() {
            if body
                .as_ref()
                .is_none_or(|body| body.rounding.is_some_and(|round| round != policy.round))
            {
                body = lower::body(spec, combination, policy.round, &mut kernel.outers, errors);
            }
            // After an error the other bodies are still lowered, for their errors, but nothing is compiled.
            let Some(body) = body.as_ref().filter(|_| errors.is_empty()) else {
                break;
            };
            let reference = body.stored(policy)?;
            let interface = interface(&body.ports)?;
            if !is_supported(spec, body, &reference) {
                let message = "this kernel uses a form for which no code can be generated yet";
                errors.add(&spec.function.sig.ident, message);
                return None;
            }
            row.push(
                *known
                    .entry((interface.clone(), reference.graph.nodes().to_vec()))
                    .or_insert_with(|| {
                        kernel.variants.push(Variant::new(interface, reference));
                        kernel.variants.len() - 1
                    }),
            );
        }
        if errors.is_over_a_limit() {
            return None;
        }
        kernel.table.push(row);
    }
    Some(kernel)
}

impl Variant {
    pub fn new(interface: Interface, reference: Program) -> Self {
        let optimised = passes::optimise(&reference);
        let schedule = |program: &Program| {
            machine::select(program, interface.output.bytes)
                .map(|(code, result)| machine::schedule(code, result))
        };
        let vector = schedule(&optimised);
        // The exact loop redoes the steps in doubt, so it must take the same steps, and that eats a small gain.
        let pays = |estimate: &Schedule| {
            vector.as_ref().is_ok_and(|exact| {
                estimate.unit == exact.unit && estimate.cost * 17 / 16 + 12 < exact.cost
            })
        };
        let estimate = estimate::estimate(&reference)
            .and_then(|estimate| schedule(&estimate).ok())
            .filter(pays);
        Self {
            interface,
            reference,
            optimised,
            vector,
            estimate,
        }
    }
}

fn interface(ports: &[Port]) -> Option<Interface> {
    let mut interface = Interface {
        input_bytes: Vec::new(),
        param_bytes: Vec::new(),
        positions: Vec::new(),
        output: ports.iter().find(|port| port.is_written())?.lane(),
    };
    for port in ports {
        let list = if port.is_widened() {
            &mut interface.param_bytes
        } else {
            &mut interface.input_bytes
        };
        interface.positions.push(list.len());
        if !port.is_written() {
            list.push(port.lane().bytes);
        }
    }
    Some(interface)
}

/// Whether the loops can be written for this program.
fn is_supported(spec: &Spec, body: &Body, program: &Program) -> bool {
    let is_plain = |port: &Port| port.width.is_none() && port.role != PortRole::Reduced;
    let released = ["exp", "ln", "sin", "cos", "rsqrt", "tanh", "sigmoid", "erf"];
    let has_code = |node: &Node| match node.op {
        Op::Bits(_) | Op::FromBits(_) => false,
        Op::Math(function) => released.contains(&function.name),
        _ => true,
    };
    !spec.returns_tuple()
        && body.grouping.is_none()
        && body.ports.iter().all(is_plain)
        && program.graph.nodes().iter().all(has_code)
}

/// A `clamp` range must leave each integer output a value to store.
fn check_ranges(spec: &Spec, errors: &mut Errors) {
    let Some(output) = spec.results().first().and_then(|output| output.dtype) else {
        return;
    };
    for (range, source) in &spec.keys.policies.ranges {
        for dtype in spec
            .combinations
            .iter()
            .map(|combination| combination.dtype(output))
        {
            if let Some(limits) = dtype
                .range()
                .filter(|limits: &Range| limits.intersect(*range).is_none())
            {
                errors.blame(
                    source,
                    format!(
                        "no `{}` is in this range; choose one that meets `{limits}`",
                        dtype.name
                    ),
                );
            }
        }
    }
}
