//! What a place in a body can see: variables and items, and the conditions under which it runs.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use syn::{ExprClosure, Item};

use super::value::Value;
use crate::ir::Id;

/// The variables of one call of a function or closure.
#[derive(Default)]
pub struct Frame {
    variables: Vec<Variable>,
    /// Each name's variables, the innermost last.
    names: HashMap<String, Vec<usize>>,
    /// Every assignment and the value it replaced, so that a branch can be undone.
    journal: Vec<(usize, Option<Value>)>,
    /// Each `return` so far: its condition and value.
    pub returns: Vec<(Option<Id>, Option<Value>)>,
    /// Whether a `return` gives the kernel's results.
    pub is_kernel: bool,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// `None` after an error.
    pub value: Option<Value>,
    pub binding: Binding,
    /// Its first value in the arm that last gave it one. Rust gives all such values one type.
    first_value: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Immutable,
    Mutable,
    /// A closure's copy of a variable around it.
    Captured,
    /// No variable: an item of an inner block, which hides the variables of its name.
    Item,
}

/// The conditions under which the current code runs.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    /// The condition of the arms around it in its function, if there are any.
    pub path: Option<Id>,
    /// A constant condition or a `return` rules it out.
    pub is_dead: bool,
    /// An arm around it, in its function or a caller, depends on an element.
    pub is_guarded: bool,
    /// Some elements may have returned before it, and others not.
    pub has_left: bool,
}

/// The items of a block or module. They are visible all through it, and inside each other.
pub struct Items<'a> {
    pub named: HashMap<String, &'a Item>,
    pub outer: Option<Rc<Items<'a>>>,
    pub is_module: bool,
}

#[derive(Clone)]
pub struct Closure<'a> {
    pub source: &'a ExprClosure,
    pub captured: Rc<[Variable]>,
    pub items: Option<Rc<Items<'a>>>,
    /// Those of the first_value call. All calls' arguments have the same types in Rust.
    pub arguments: Vec<Option<Value>>,
}

/// Where a scope or branch began.
pub struct Checkpoint {
    variables: usize,
    journal: usize,
}

impl Checkpoint {
    /// Whether the variable was declared before this point.
    pub fn has(&self, variable: usize) -> bool {
        variable < self.variables
    }
}

/// The values that a branch left in outer variables.
pub type Writes = BTreeMap<usize, Option<Value>>;

impl Frame {
    pub fn declare(&mut self, name: String, value: Option<Value>, binding: Binding) {
        let indices = self.names.entry(name.clone()).or_default();
        indices.push(self.variables.len());
        self.variables.push(Variable {
            name,
            value,
            binding,
            first_value: None,
        });
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let index = *self.names.get(name)?.last()?;
        (self.variables[index].binding != Binding::Item).then_some(index)
    }

    pub fn variable(&self, index: usize) -> &Variable {
        &self.variables[index]
    }

    /// The variables that nothing hides, in the order of their declarations.
    pub fn visible(&self) -> impl Iterator<Item = &Variable> {
        let all = self.variables.iter().enumerate();
        all.filter(|(index, variable)| self.find(&variable.name) == Some(*index))
            .map(|(_, variable)| variable)
    }

    pub fn assign(&mut self, index: usize, value: Option<Value>) {
        let earlier = std::mem::replace(&mut self.variables[index].value, value);
        self.journal.push((index, earlier));
    }

    /// Records a first value of the variable, and gives the one that another arm assigned.
    pub fn replace_first_value(&mut self, index: usize, value: Value) -> Option<Value> {
        self.variables[index].first_value.replace(value)
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            variables: self.variables.len(),
            journal: self.journal.len(),
        }
    }

    /// Ends the scope of the variables declared since `start`.
    pub fn close(&mut self, start: &Checkpoint) {
        for variable in self.variables.drain(start.variables..) {
            self.names.get_mut(&variable.name).and_then(Vec::pop);
        }
        let mut recent = self.journal.split_off(start.journal);
        recent.retain(|(index, _)| start.has(*index));
        self.journal.append(&mut recent);
    }

    /// Closes the scope, undoes its assignments, and returns them.
    pub fn undo(&mut self, start: &Checkpoint) -> Writes {
        self.close(start);
        let mut writes = Writes::new();
        for (index, earlier) in self.journal.drain(start.journal..).rev() {
            let later = std::mem::replace(&mut self.variables[index].value, earlier);
            writes.entry(index).or_insert(later);
        }
        writes
    }
}
