//! Tightens the ranges of sums that use a value twice.
//!
//! Interval arithmetic gives `a * w + b * (255 - w)` twice its true range, and so lanes twice as
//! wide. A polynomial with no squared variable has its extremes where each variable has one, so
//! trying those corners finds the truth.

use std::collections::HashMap;

use crate::ir::{Graph, Id, Int, Op, Program, Range, Type};

/// The corners double with each variable.
const MAX_VARIABLES: usize = 5;

/// A polynomial, as its value at each corner. Bit `n` of a corner's index says which end variable
/// `n` is at.
#[derive(Clone)]
struct Polynomial {
    variables: Vec<Id>,
    corners: Vec<Int>,
}

pub fn run(program: &Program) -> Program {
    let mut known: HashMap<Id, Polynomial> = HashMap::new();
    program.rewrite(|graph, id| {
        let node = &graph[id];
        let (Type::Int, &[a, b]) = (node.ty, &node.args[..]) else {
            return None;
        };
        let [left, right] = [a, b].map(|arg| {
            known
                .get(&arg)
                .cloned()
                .unwrap_or_else(|| Polynomial::of(graph, arg))
        });
        let polynomial = left.combine(&node.op, &right)?;
        graph.bounded(id, Range::hull(polynomial.corners.iter().copied())?);
        known.insert(id, polynomial);
        None
    })
}

impl Polynomial {
    /// A constant, or a variable of its own.
    fn of(graph: &Graph, id: Id) -> Self {
        match graph.range(id) {
            Range { lo, hi } if lo == hi => Self {
                variables: Vec::new(),
                corners: vec![lo],
            },
            Range { lo, hi } => Self {
                variables: vec![id],
                corners: vec![lo, hi],
            },
        }
    }

    fn combine(&self, op: &Op, other: &Self) -> Option<Self> {
        let mut variables = self.variables.clone();
        variables.extend(
            other
                .variables
                .iter()
                .filter(|variable| !self.variables.contains(variable)),
        );
        let shares_none = variables.len() == self.variables.len() + other.variables.len();
        let operation: fn(Int, Int) -> Option<Int> = match op {
            _ if variables.len() > MAX_VARIABLES => return None,
            Op::Add => Int::checked_add,
            Op::Sub => |a, b| a.checked_add(-b),
            Op::Mul if shares_none => Int::checked_mul,
            Op::Shl if other.variables.is_empty() => Int::checked_shl,
            _ => return None,
        };
        let value = |corner| operation(self.at(&variables, corner), other.at(&variables, corner));
        let corners = (0..1 << variables.len())
            .map(value)
            .collect::<Option<_>>()?;
        Some(Self { variables, corners })
    }

    /// The value at a corner of a larger set of variables.
    fn at(&self, all: &[Id], corner: usize) -> Int {
        let is_high = |variable: &Id| {
            all.iter()
                .position(|other| other == variable)
                .is_some_and(|n| corner >> n & 1 == 1)
        };
        self.corners[self.variables.iter().rev().fold(0, |index, variable| {
            2 * index + usize::from(is_high(variable))
        })]
    }
}
