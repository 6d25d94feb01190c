//! A lowered body, and the program that it becomes under each choice of policies.

use super::bits::is_exponent_only;
use super::group::Grouping;
use super::store::Store;
use super::value::Scalar;
use crate::dtype::{Class, DType};
use crate::ir::{Graph, Program, Round};
use crate::spec::{Bounds, Clamp, Policy, Port, PortRole};

/// A lowered body, before its results are stored.
pub struct Body {
    pub(super) graph: Graph,
    /// One for each channel of each written port.
    pub(super) results: Vec<Scalar>,
    /// Whether the body has divided its first result by the scale itself.
    pub(super) is_scaled: bool,
    /// Those of the operands.
    pub ports: Vec<Port>,
    /// `None` if the kernel uses no group.
    pub grouping: Option<Grouping>,
    /// The `round` policy, if the body itself, and not only the store, depends on it.
    pub rounding: Option<Round>,
}

impl Body {
    /// The whole program: the body, and the stores under `policy`.
    pub fn stored(&self, policy: Policy) -> Option<Program> {
        let ports = self.ports_under(policy);
        let mut graph = self.graph.clone();
        let mut results = Vec::new();
        for (position, (port, values)) in self.written().enumerate() {
            let is_first = position == 0;
            let store = Store {
                ports: &ports,
                port,
                round: policy.round,
                clamp: match policy.clamp {
                    Clamp::Range(..) if !is_first => Clamp::Saturate,
                    clamp => clamp,
                },
                scaling: (!(is_first && self.is_scaled)).then_some(policy.scaling),
            };
            for &value in values {
                results.push(store.of(&mut graph, value)?);
            }
        }
        Some(Program { graph, results }.pruned())
    }

    /// `policy` without what only the run time needs to know, so that equal ones give one program.
    pub fn essence(&self, mut policy: Policy) -> Policy {
        let heeds_round = |port: &Port| port.is_written() && is_exponent_only(port.dtype);
        if policy.round_is_param && self.rounding.is_none() && !self.ports.iter().any(heeds_round) {
            policy.round = Round::NearestEven;
        }
        policy
    }

    /// The ports of the operands, and then of the policies that the stores take at run time.
    pub fn ports_under(&self, policy: Policy) -> Vec<Port> {
        let mut ports = self.ports.clone();
        let Some((first, values)) = self.written().next() else {
            return ports;
        };
        let result = ports[first];
        let policy_port = |role, dtype| Port {
            role,
            dtype,
            width: None,
            ..result
        };

        let rounds = |(port, values): (usize, &[Scalar])| {
            is_integer(ports[port]) && values.iter().any(|&value| self.rounds(port, value))
        };
        if policy.round_is_param && self.written().any(rounds) {
            ports.push(policy_port(PortRole::Round, DType::integer(8, false)));
        }

        let takes_bounds = match policy.bounds {
            Bounds::Fixed => false,
            Bounds::ParamsIfPacked => result.dtype.is_packed(),
            Bounds::Params => true,
        };
        let Some(codes) = result
            .dtype
            .range()
            .filter(|_| takes_bounds && is_integer(result))
        else {
            return ports;
        };
        let saturates =
            |&value: &Scalar| self.rounds(first, value) || self.graph.range(value.id).within(codes);
        let wraps = |value: &Scalar| policy.clamp == Clamp::Wrap && !saturates(value);
        if values.iter().any(wraps) && values.iter().any(saturates) {
            return ports;
        }
        // A packed dtype shares the code of a byte: the bounds keep it in range, and to wrap,
        // packing takes the low bits.
        let lane = result.dtype.lane();
        let whole = DType::integer(lane.bits(), codes.has_negatives());
        for port in &mut ports {
            let holds_codes = port.is_written() || port.role == PortRole::ZeroPoint;
            if port.operand == result.operand && holds_codes {
                port.dtype = whole;
            }
        }
        if !values.iter().any(wraps) {
            ports.extend([PortRole::Min, PortRole::Max].map(|role| policy_port(role, whole)));
        }
        ports
    }

    /// Each written port, with the value of each of its channels.
    fn written(&self) -> impl Iterator<Item = (usize, &[Scalar])> {
        let mut rest = &self.results[..];
        let ports = self.ports.iter().enumerate();
        ports
            .filter(|(_, port)| port.is_written())
            .map(move |(index, port)| {
                let (own, later) = rest.split_at(port.channels());
                rest = later;
                (index, own)
            })
    }

    /// Whether `value` is a float by the time that `port` stores it.
    fn rounds(&self, port: usize, value: Scalar) -> bool {
        let next = self.ports.get(port + 1);
        let is_quantized = next.is_some_and(|next| next.role == PortRole::Scale);
        is_quantized || self.graph[value.id].ty.is_float()
    }
}

fn is_integer(port: Port) -> bool {
    matches!(port.dtype.class, Class::Int { .. })
}
