//! The state of one attempt at lowering a body, its errors, and its budget.

use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;

use quote::ToTokens;

use super::access::OuterConstant;
use super::inference::{Conclusions, Evidence, Site};
use super::scope::{Closure, Flow, Frame, Items};
use super::value::Value;
use crate::errors::Errors;
use crate::ir::{Graph, Range, Round};
use crate::limits;
use crate::spec::{Combination, Port, Spec};

pub struct Lowering<'a> {
    pub spec: &'a Spec<'a>,
    pub combination: &'a Combination,
    pub ports: Vec<Port>,
    pub round: Round,
    pub errors: Errors,
    pub outers: Vec<OuterConstant>,
    pub graph: Graph,

    pub frame: Frame,
    pub flow: Flow,
    pub items: Option<Rc<Items<'a>>>,
    pub closures: Vec<Closure<'a>>,
    pub constants: HashMap<Site, Option<Value>>,
    /// The functions and constants being lowered, outermost first.
    pub active: Vec<&'a syn::Ident>,

    /// What earlier attempts found out.
    pub known: Conclusions,
    pub evidence: Evidence<'a>,
    /// The range of what each cast that runs has converted; that of a float is unbounded.
    pub casts: HashMap<Site, Range>,
    pub uses_round: bool,
    pub uses_group: bool,
    /// Whether some reduction has no value for an empty group.
    pub needs_an_element: bool,

    pub depth: usize,
    /// Entries of arrays visited so far; an expression counts for several.
    work: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(
        spec: &'a Spec<'a>,
        combination: &'a Combination,
        round: Round,
        errors: Errors,
    ) -> Self {
        Self {
            spec,
            combination,
            ports: spec.ports(combination),
            round,
            errors,
            outers: Vec::new(),
            graph: Graph::default(),
            frame: Frame::default(),
            flow: Flow::default(),
            items: None,
            closures: Vec::new(),
            constants: HashMap::new(),
            active: Vec::new(),
            known: Conclusions::default(),
            evidence: Evidence::default(),
            casts: HashMap::new(),
            uses_round: false,
            uses_group: false,
            needs_an_element: false,
            depth: 0,
            work: 0,
        }
    }

    pub fn fail<T>(&mut self, node: &impl ToTokens, message: impl Display) -> Option<T> {
        self.errors.blame(node, message);
        None
    }

    /// Reports a value out of range, naming the combination. Dead code gets `harmless` instead.
    pub fn fail_range<T>(
        &mut self,
        node: &impl ToTokens,
        problem: &str,
        remedy: &str,
        harmless: T,
    ) -> Option<T> {
        if self.flow.is_dead {
            return Some(harmless);
        }
        let combination = self.combination.describe(&self.spec.keys);
        if combination.is_empty() {
            self.fail(node, format!("{problem}; {remedy}"))
        } else {
            self.fail(node, format!("{problem} (with {combination}); {remedy}"))
        }
    }

    /// Counts steps of unrolling against the limits.
    pub fn spend(&mut self, steps: usize, source: &impl ToTokens) -> Option<()> {
        self.visit(steps.saturating_mul(limits::ENTRIES_PER_STEP), source)
    }

    /// Counts entries of an array against the limits.
    pub fn visit(&mut self, entries: usize, source: &impl ToTokens) -> Option<()> {
        self.work = self.work.saturating_add(entries);
        let steps = self.work / limits::ENTRIES_PER_STEP;
        if steps > limits::STEPS || self.graph.operations() > limits::OPERATIONS {
            let message = format!(
                "unrolled, the body is over the limit of {} operations or {} expressions; shorten \
                 its loops, or split the kernel",
                limits::OPERATIONS,
                limits::STEPS
            );
            self.errors.over_a_limit(source, message);
        }
        (!self.errors.is_over_a_limit()).then_some(())
    }
}
