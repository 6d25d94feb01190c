//! The variables of one function call.

use std::collections::HashMap;

use super::value::Value;
use crate::ir::Id;

#[derive(Default)]
pub struct Frame {
    variables: Vec<Variable>,
    /// Each name's variables, the innermost last.
    names: HashMap<String, Vec<usize>>,
    /// Every assignment and the value it replaced, so that a branch can be undone.
    journal: Vec<(usize, Option<Value>)>,
    /// The condition under which the current code runs, if there is one.
    pub path: Option<Id>,
    /// Each `return` so far: its condition and value.
    pub returns: Vec<(Option<Id>, Option<Value>)>,
}

pub struct Variable {
    name: String,
    /// `None` after an error.
    pub value: Option<Value>,
    pub mutable: bool,
}

/// Where a branch began.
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
pub type Writes = std::collections::BTreeMap<usize, Option<Value>>;

impl Frame {
    pub fn declare(&mut self, name: String, value: Option<Value>, mutable: bool) {
        self.names
            .entry(name.clone())
            .or_default()
            .push(self.variables.len());
        self.variables.push(Variable {
            name,
            value,
            mutable,
        });
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.get(name)?.last().copied()
    }

    pub fn variable(&self, index: usize) -> &Variable {
        &self.variables[index]
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().map(|variable| variable.name.as_str())
    }

    pub fn assign(&mut self, index: usize, value: Option<Value>) {
        self.journal.push((
            index,
            std::mem::replace(&mut self.variables[index].value, value),
        ));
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
        let recent = self.journal.split_off(start.journal);
        self.journal.extend(
            recent
                .into_iter()
                .filter(|(index, _)| *index < start.variables),
        );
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
