//! Builds graphs. Equal nodes are shared, and operations on constants are evaluated.

use std::ops::Index;

use super::facts::{Facts, Interval};
use super::int::Int;
use super::op::{Id, Level, Node, Op};
use super::range::Range;
use super::types::{Constant, Type};
use super::{eval, facts};
use crate::hash::HashMap;

#[derive(Clone, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    facts: Vec<Facts>,
    levels: Vec<Level>,
    ids: HashMap<Node, Id>,
    operations: usize,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// How many nodes compute something.
    pub fn operations(&self) -> usize {
        self.operations
    }

    pub fn add(&mut self, op: Op, ty: Type, args: &[Id]) -> Id {
        let constants: Option<Vec<Constant>> = args.iter().map(|&arg| self.constant(arg)).collect();
        let node = match constants.and_then(|constants| eval::evaluate(&op, ty, &constants)) {
            Some(value) => Node {
                op: Op::Constant(value),
                ty,
                args: Vec::new(),
            },
            None => Node {
                op,
                ty,
                args: args.to_vec(),
            },
        };
        if let Some(&id) = self.ids.get(&node) {
            return id;
        }
        let arg_facts: Vec<Facts> = node.args.iter().map(|&arg| self.facts[arg]).collect();
        self.facts.push(facts::infer(&node.op, ty, &arg_facts));
        self.levels.push(self.level_of(&node));
        self.operations += usize::from(!node.args.is_empty());
        self.ids.insert(node.clone(), self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn level_of(&self, node: &Node) -> Level {
        let least = match node.op {
            Op::Reduce(_) | Op::Find | Op::Pick => return Level::Group,
            Op::Read { level, .. } => level,
            Op::Gather { .. } => Level::Param,
            _ => Level::Constant,
        };
        let levels = node.args.iter().map(|&arg| self.levels[arg]);
        levels.fold(least, Level::max)
    }

    /// Adds an operation whose type follows from its arguments.
    pub fn op(&mut self, op: Op, args: &[Id]) -> Id {
        let ty = match op {
            Op::Eq | Op::Lt | Op::Le => Type::Bool,
            Op::ToInt(..) | Op::Encode { .. } | Op::Bits(_) | Op::Find => Type::Int,
            Op::Decode(_) => Type::F32,
            Op::FromBits(ty) => ty,
            _ => self[args[args.len() - 1]].ty,
        };
        self.add(op, ty, args)
    }

    /// Adds an integer operation with a constant on the right.
    pub fn with(&mut self, op: Op, left: Id, right: impl Into<i128>) -> Id {
        let right = self.int(right.into());
        self.op(op, &[left, right])
    }

    pub fn int(&mut self, value: impl Into<Int>) -> Id {
        self.add(Op::Constant(Constant::Int(value.into())), Type::Int, &[])
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Id {
        self.add(Op::Constant(Constant::from_float(ty.round(value))), ty, &[])
    }

    pub fn bool(&mut self, value: bool) -> Id {
        self.add(Op::Constant(Constant::Bool(value)), Type::Bool, &[])
    }

    pub fn convert(&mut self, id: Id, ty: Type) -> Id {
        if self[id].ty == ty {
            id
        } else {
            self.add(Op::Convert, ty, &[id])
        }
    }

    /// A constant condition picks its arm, so that unrolled loops and `const` items see one value.
    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        match self.constant(condition) {
            Some(Constant::Bool(false)) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None => self.op(Op::Select, &[condition, then, otherwise]),
        }
    }

    /// `id != 0`.
    pub fn is_nonzero(&mut self, id: Id) -> Id {
        if self[id].ty == Type::Bool {
            return id;
        }
        let zero = self.int(0);
        let zero = self.convert(zero, self[id].ty);
        let equal = self.op(Op::Eq, &[id, zero]);
        self.op(Op::Not, &[equal])
    }

    /// Records something that holds for `id` on every input, though inference does not see it.
    pub fn assume(&mut self, id: Id, known: Facts) {
        self.facts[id] = self.facts[id].intersect(known);
    }

    /// [`Self::assume`] for an integer.
    pub fn bounded(&mut self, id: Id, range: Range) -> Id {
        self.assume(id, Facts::Int(range));
        id
    }

    pub fn facts(&self, id: Id) -> Facts {
        self.facts[id]
    }

    pub fn range(&self, id: Id) -> Range {
        self.facts[id].range()
    }

    pub fn interval(&self, id: Id) -> Interval {
        self.facts[id].interval()
    }

    pub fn level(&self, id: Id) -> Level {
        self.levels[id]
    }

    /// Whether the value may differ between the elements of a group that share their params.
    pub fn is_varying(&self, id: Id) -> bool {
        self.level(id) == Level::Element
    }

    pub fn constant(&self, id: Id) -> Option<Constant> {
        if let Op::Constant(value) = self[id].op {
            Some(value)
        } else {
            None
        }
    }

    pub fn int_constant(&self, id: Id) -> Option<Int> {
        self.constant(id)?.int()
    }

    pub fn float_constant(&self, id: Id) -> Option<f64> {
        self.constant(id)?.float()
    }

    /// The arguments of `id`, if it is the operation `op`.
    pub fn args_of<const N: usize>(&self, id: Id, op: &Op) -> Option<[Id; N]> {
        (self[id].op == *op).then(|| self[id].args.as_slice().try_into().ok())?
    }

    /// The left argument and the constant on the right, if `id` is the integer operation `op` on
    /// such.
    pub fn with_constant(&self, id: Id, op: &Op) -> Option<(Id, Int)> {
        let [left, right] = self.args_of(id, op)?;
        Some((left, self.int_constant(right)?))
    }
}
