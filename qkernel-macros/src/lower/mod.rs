//! Lowers a body to IR for one combination: loops are unrolled, calls inlined, and branches become selects.
//!
//! A step that fails reports its error and returns `None`, which later steps pass on in silence.

mod access;
mod array;
mod branch;
mod expr;
mod items;
mod methods;
mod operators;
mod pattern;
mod scope;
mod stmt;
mod types;
mod value;

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::rc::Rc;

use quote::ToTokens;
use syn::{Expr, FnArg};

pub use access::OuterConstant;
use items::Items;
use scope::Frame;
use value::{Scalar, Value};

use crate::dtype::DType;
use crate::errors::Errors;
use crate::ir::{Graph, Program, Round};
use crate::spec::{Combination, Policy, Port, Role, Spec};

/// A lowered body, before its result is stored.
pub struct Body {
    graph: Graph,
    result: Scalar,
    pub ports: Vec<Port>,
    /// `None` if the kernel uses no group.
    pub grouping: Option<Grouping>,
    /// The `round` policy, if the body itself, and not only the store, depends on it.
    pub rounding: Option<Round>,
}

/// The groups that a body can work on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grouping {
    /// The greatest length, from which the body's ranges follow.
    pub longest: u64,
    /// Whether each of its reductions has a value for an empty group.
    pub allows_empty: bool,
}

struct Lowering<'a, 'e> {
    spec: &'a Spec<'a>,
    combination: &'a Combination,
    round: Round,
    errors: &'e mut Errors,
    outers: &'e mut Vec<OuterConstant>,
    graph: Graph,
    frame: Frame,
    items: Option<Rc<Items<'a>>>,
    constants: HashMap<*const syn::ItemConst, Option<Value>>,
    /// The casts that only give an outer constant its type.
    outer_casts: HashSet<*const syn::ExprCast>,
    /// The functions and constants being lowered, outermost first.
    active: Vec<&'a syn::Ident>,
    depth: usize,
    steps: usize,
    /// Inside an arm that a constant condition rules out.
    unreachable: bool,
    rounds: bool,
}

/// Lowers the body, reporting its mistakes. Outer constants that it names are added to `outers`.
pub fn body(
    spec: &Spec,
    combination: &Combination,
    round: Round,
    outers: &mut Vec<OuterConstant>,
    errors: &mut Errors,
) -> Option<Body> {
    let mut lowering = Lowering {
        spec,
        combination,
        round,
        errors,
        outers,
        graph: Graph::default(),
        frame: Frame::default(),
        items: None,
        constants: HashMap::new(),
        outer_casts: HashSet::new(),
        active: Vec::new(),
        depth: 0,
        steps: 0,
        unreachable: false,
        rounds: false,
    };
    let ports = spec.ports(combination);
    lowering.bind_operands(&ports);
    let result = lowering.function_body(&spec.function.block)?;
    let result = lowering.check_result(result)?;
    Some(Body {
        graph: lowering.graph,
        result,
        ports,
        grouping: None,
        rounding: lowering.rounds.then_some(round),
    })
}

impl Body {
    /// The whole program: the body, and the stores under `policy`.
    pub fn stored(&self, policy: Policy) -> Option<Program> {
        let mut graph = self.graph.clone();
        let output = self.ports.iter().position(|port| port.is_written())?;
        let results = vec![access::store(
            &mut graph,
            &self.ports,
            output,
            self.result,
            policy,
        )?];
        Some(Program { graph, results }.pruned())
    }
}

impl<'a> Lowering<'a, '_> {
    /// Loads each operand into a variable.
    fn bind_operands(&mut self, ports: &[Port]) {
        for (operand, argument) in self.spec.function.sig.inputs.iter().enumerate() {
            let port = ports.iter().position(|port| port.operand == operand);
            let value = port.map(|port| access::load(&mut self.graph, ports, port, 0).into());
            if let FnArg::Typed(typed) = argument {
                self.bind(&typed.pat, value);
            }
        }
    }

    fn check_result(&mut self, result: Value) -> Option<Scalar> {
        let block = &self.spec.function.block;
        self.spec.results().first()?;
        let Value::Scalar(scalar) = result else {
            let message = "the body must end with the one value to store; is there a `;` too many?";
            return match block.stmts.last() {
                Some(last) => self.fail(last, message),
                None => self.fail(&**block, message),
            };
        };
        if let Some(tail) = stmt::tail(block).filter(|tail| !matches!(tail, Expr::Return(_))) {
            self.check_stored(scalar, tail)?;
        }
        Some(scalar)
    }

    /// Checks a value that the kernel returns.
    fn check_stored(&mut self, value: Scalar, source: &'a Expr) -> Option<()> {
        let output = self.spec.results().first()?;
        let dtype = self.combination.dtype(output.dtype?);
        if dtype.is_float() || output.role != Role::Tensor {
            return self.check_not_quotient(value, source);
        }
        if dtype.range().is_some() {
            self.check_no_final_cast(source, dtype);
        }
        Some(())
    }

    fn check_no_final_cast(&mut self, tail: &'a Expr, output: DType) {
        for result in stmt::results(tail) {
            if let Expr::Cast(cast) = result
                && self.try_dtype(&cast.ty) == Some(output)
                && !self.outer_casts.contains(&std::ptr::from_ref(cast))
            {
                let message = "this final `as` to the output type would bypass `round` and `clamp`; remove it \
                               (`round = toward_zero` and `clamp = wrap` give what `as` does)";
                self.errors.blame(result, message);
            }
        }
    }

    fn fail<T>(&mut self, node: &impl ToTokens, message: impl Display) -> Option<T> {
        self.errors.blame(node, message);
        None
    }

    /// Reports a value out of range, naming the combination. Code that never runs gets `harmless` instead.
    fn fail_range<T>(
        &mut self,
        node: &impl ToTokens,
        problem: &str,
        remedy: &str,
        harmless: T,
    ) -> Option<T> {
        if self.unreachable {
            return Some(harmless);
        }
        let combination = self.combination.describe(&self.spec.keys);
        let context = if combination.is_empty() {
            combination
        } else {
            format!(" (with {combination})")
        };
        self.fail(node, format!("{problem}{context}; {remedy}"))
    }
}
