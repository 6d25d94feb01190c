//! Numbers things in the order they come, so that equal ones share a number.

use std::hash::Hash;

use crate::hash::HashMap;

pub struct Interner<T> {
    numbers: HashMap<T, usize>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            numbers: HashMap::default(),
        }
    }
}

impl<T: Eq + Hash> Interner<T> {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn number(&mut self, item: T) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(item).or_insert(next)
    }

    /// The items, by their numbers.
    pub fn into_items(self) -> Vec<T> {
        let mut items: Vec<(T, usize)> = self.numbers.into_iter().collect();
        items.sort_unstable_by_key(|&(_, number)| number);
        items.into_iter().map(|(item, _)| item).collect()
    }
}
