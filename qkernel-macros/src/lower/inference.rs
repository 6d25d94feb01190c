//! What later code says about earlier code: the types of float literals, and the lengths of arrays.
//!
//! Rust gives each unsuffixed literal one type, which it shares with all that it meets, through
//! variables too. Lowering computes such values in both `f32` and `f64`, and gathers the literals
//! into families. If a family meets one type only, but something took its value without saying in
//! which type, the body is lowered again with that type. A family that meets several types would
//! not be Rust, and each use keeps its own.

use std::collections::HashMap;

use crate::ir::Type;

/// A node of the spec's syntax tree, by its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site(usize);

impl Site {
    pub fn of<T>(node: &T) -> Self {
        Self(std::ptr::from_ref(node).addr())
    }
}

#[derive(Default)]
pub struct Conclusions {
    pub literals: HashMap<Site, Type>,
    /// The length that each call of `from_fn` gives.
    pub lengths: HashMap<Site, usize>,
    pub uses_group_index: bool,
}

#[derive(Default)]
pub struct Evidence<'a> {
    numbers: HashMap<Site, usize>,
    /// A forest over the literals, with one tree for each family.
    parents: Vec<usize>,
    /// Up to date at the roots.
    uses: Vec<Uses>,
    /// How often a value was taken in a type that nothing had chosen.
    pub guesses: usize,
    /// The calls of `from_fn` that have no length yet.
    pub unsized_calls: Vec<&'a syn::Expr>,
    pub lengths: HashMap<Site, usize>,
    pub uses_group_index: bool,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    meets_f32: bool,
    meets_f64: bool,
    /// It meets an integer or is stored as no Rust float, where it has always been an `f32`.
    meets_other: bool,
    is_guessed: bool,
}

impl Uses {
    fn conclusion(self) -> Option<Type> {
        match (self.meets_f32, self.meets_f64) {
            _ if !self.is_guessed => None,
            (true, false) => Some(Type::F32),
            (false, true) if !self.meets_other => Some(Type::F64),
            _ => None,
        }
    }
}

impl Evidence<'_> {
    /// The number of the literal at `site`.
    pub fn literal(&mut self, site: Site) -> usize {
        *self.numbers.entry(site).or_insert_with(|| {
            self.parents.push(self.parents.len());
            self.uses.push(Uses::default());
            self.parents.len() - 1
        })
    }

    fn root(&mut self, mut literal: usize) -> usize {
        while self.parents[literal] != literal {
            self.parents[literal] = self.parents[self.parents[literal]];
            literal = self.parents[literal];
        }
        literal
    }

    /// Records that two literals have one type.
    pub fn unite(&mut self, first: usize, second: usize) {
        let root = self.root(first);
        let other = self.root(second);
        self.parents[other] = root;
        let more = self.uses[other];
        let uses = &mut self.uses[root];
        uses.meets_f32 |= more.meets_f32;
        uses.meets_f64 |= more.meets_f64;
        uses.meets_other |= more.meets_other;
        uses.is_guessed |= more.is_guessed;
    }

    /// Records that a literal meets a value of the type `ty`.
    pub fn meets(&mut self, literal: usize, ty: Type) {
        let root = self.root(literal);
        match ty {
            Type::F32 => self.uses[root].meets_f32 = true,
            Type::F64 => self.uses[root].meets_f64 = true,
            Type::Bool | Type::Int => self.uses[root].meets_other = true,
        }
    }

    /// Records a use whose result depends on the literal's type, but does not choose it.
    pub fn guess(&mut self, literal: usize) {
        let root = self.root(literal);
        self.uses[root].is_guessed = true;
        self.guesses += 1;
    }

    /// Adds to `known`, and says whether that may change the body.
    pub fn conclude(&mut self, known: &mut Conclusions) -> bool {
        let shortens_groups = self.uses_group_index && !known.uses_group_index;
        known.uses_group_index |= self.uses_group_index;
        // Code that could not be lowered without these has not had its say on the literals.
        if shortens_groups || !self.lengths.is_empty() {
            known.lengths.extend(self.lengths.drain());
            return true;
        }
        let before = known.literals.len();
        for (site, literal) in std::mem::take(&mut self.numbers) {
            let root = self.root(literal);
            let conclusion = self.uses[root].conclusion();
            known.literals.extend(conclusion.map(|ty| (site, ty)));
        }
        known.literals.len() > before
    }
}
