//! Writes an `f32` expression as a sum of varying factors times invariant coefficients, as if it
//! were exact.

use crate::ir::{Graph, Id, Op, Type};

/// An expression of more terms, or deeper than this, is taken as it is.
const MAX_TERMS: usize = 6;
const MAX_DEPTH: u32 = 8;
/// The integers that an `f32` holds exactly.
const EXACT: u128 = 1 << 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Factor {
    One,
    /// An integer that converts exactly.
    Integer(Id),
    /// A value that is computed as written.
    Float(Id),
}

#[derive(Clone, Copy)]
pub struct Term {
    pub factor: Factor,
    pub coefficient: Id,
    /// The roundings that the term goes through as written, and those of its coefficient.
    pub roundings: u32,
    /// How many invariant values the coefficient is made of.
    pub scalings: u32,
}

/// An invariant value that the expression uses.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub value: Id,
    pub multiplies: bool,
    pub divides: bool,
}

pub struct Expansion {
    /// All are bounded, unless only one varies.
    pub terms: Vec<Term>,
    pub leaves: Vec<Leaf>,
}

impl Factor {
    /// The greatest magnitude; infinite for a float, which may be anything.
    pub fn bound(self, graph: &Graph) -> f64 {
        match self {
            Self::One => 1.0,
            Self::Integer(value) => graph.range(value).magnitude() as f64,
            Self::Float(_) => f64::INFINITY,
        }
    }
}

impl Expansion {
    pub fn varying_terms(&self) -> usize {
        self.terms
            .iter()
            .filter(|term| term.factor != Factor::One)
            .count()
    }

    fn is_usable(&self) -> bool {
        let has_float = self
            .terms
            .iter()
            .any(|term| matches!(term.factor, Factor::Float(_)));
        self.terms.len() <= MAX_TERMS && (!has_float || self.varying_terms() == 1)
    }
}

pub fn expand(graph: &mut Graph, value: Id) -> Expansion {
    expand_within(graph, value, MAX_DEPTH)
}

fn expand_within(graph: &mut Graph, value: Id, depth: u32) -> Expansion {
    if !graph.is_varying(value) {
        let term = Term {
            factor: Factor::One,
            coefficient: value,
            roundings: 0,
            scalings: 1,
        };
        return Expansion {
            terms: vec![term],
            leaves: vec![Leaf {
                value,
                multiplies: false,
                divides: false,
            }],
        };
    }
    let opened = depth
        .checked_sub(1)
        .and_then(|depth| open(graph, value, depth));
    opened.filter(Expansion::is_usable).unwrap_or_else(|| {
        let is_exact = |&[source]: &[Id; 1]| {
            graph[source].ty == Type::Int && graph.range(source).magnitude() <= EXACT
        };
        let integer = graph.args_of(value, &Op::Convert).filter(is_exact);
        let factor = integer.map_or(Factor::Float(value), |[source]| Factor::Integer(source));
        let term = Term {
            factor,
            coefficient: graph.float(Type::F32, 1.0),
            roundings: 0,
            scalings: 0,
        };
        Expansion {
            terms: vec![term],
            leaves: Vec::new(),
        }
    })
}

fn open(graph: &mut Graph, value: Id, depth: u32) -> Option<Expansion> {
    let op = graph[value].op.clone();
    let [a, b] = graph
        .args_of(value, &op)
        .filter(|_| matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div))?;
    if op == Op::Div && graph.is_varying(b) {
        return None;
    }
    let mut left = expand_within(graph, a, depth);
    let mut right = expand_within(graph, b, depth);
    let terms = if matches!(op, Op::Add | Op::Sub) {
        for term in right.terms.iter_mut().filter(|_| op == Op::Sub) {
            term.coefficient = graph.op(Op::Neg, &[term.coefficient]);
        }
        left.terms
            .iter()
            .chain(&right.terms)
            .map(|&term| Term {
                roundings: term.roundings + 1,
                ..term
            })
            .collect()
    } else {
        for (side, operand) in [(&mut left, a), (&mut right, b)] {
            for leaf in side
                .leaves
                .iter_mut()
                .filter(|_| !graph.is_varying(operand))
            {
                leaf.multiplies = op == Op::Mul;
                leaf.divides = op == Op::Div;
            }
        }
        let pairs = left
            .terms
            .iter()
            .flat_map(|left| right.terms.iter().map(move |right| (left, right)));
        pairs
            .map(|(left, right)| combine(graph, &op, left, right))
            .collect::<Option<_>>()?
    };
    Some(Expansion {
        terms,
        leaves: [left.leaves, right.leaves].concat(),
    })
}

/// The product of two terms, or their quotient if the second is invariant.
fn combine(graph: &mut Graph, op: &Op, left: &Term, right: &Term) -> Option<Term> {
    let factor = match (left.factor, right.factor) {
        (factor, Factor::One) | (Factor::One, factor) => factor,
        (Factor::Integer(a), Factor::Integer(b)) => {
            let product = graph.op(Op::Mul, &[a, b]);
            (graph.range(product).magnitude() <= EXACT).then_some(Factor::Integer(product))?
        }
        _ => return None,
    };
    let coefficient = graph.op(op.clone(), &[left.coefficient, right.coefficient]);
    let is_exact = *op == Op::Mul && (left.scalings == 0 || right.scalings == 0);
    let roundings = left.roundings + right.roundings + 1 + u32::from(!is_exact);
    Some(Term {
        factor,
        coefficient,
        roundings,
        scalings: left.scalings + right.scalings,
    })
}
