//! Collects every mistake in a spec, so that the user sees them all at once and each once.

use std::any::type_name;
use std::collections::HashSet;
use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Clone, Default)]
pub struct Errors {
    list: Vec<syn::Error>,
    /// A body is lowered once per combination and loop iteration; a syntax node is blamed only
    /// once.
    blamed: HashSet<(usize, &'static str)>,
    over_a_limit: bool,
    /// Items that fail to compile where the spec has a mistake that only `rustc` can see.
    checks: Vec<TokenStream>,
}

impl Errors {
    /// Reports `message` on tokens that are visited once.
    pub fn add(&mut self, tokens: impl ToTokens, message: impl Display) {
        if !self.over_a_limit {
            self.list.push(syn::Error::new_spanned(tokens, message));
        }
    }

    /// Reports `message` on a node of the spec's syntax tree, unless that node has an error
    /// already.
    pub fn blame<T: ToTokens>(&mut self, node: &T, message: impl Display) {
        if self.is_first_visit(node) {
            self.add(node, message);
        }
    }

    fn is_first_visit<T>(&mut self, node: &T) -> bool {
        let address = std::ptr::from_ref(node).addr();
        self.blamed.insert((address, type_name::<T>()))
    }

    /// Adds an item that checks tokens which are visited once.
    pub fn add_check(&mut self, item: TokenStream) {
        self.checks.push(item);
    }

    /// Adds an item that checks a node of the spec's syntax tree, unless that node has one already.
    pub fn check_once<T>(&mut self, node: &T, item: impl FnOnce() -> TokenStream) {
        if self.is_first_visit(node) {
            self.add_check(item());
        }
    }

    /// Reports a body that is too large. It ends the work, so nothing is reported after it.
    pub fn over_a_limit(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.add(tokens, message);
        self.over_a_limit = true;
    }

    pub fn is_over_a_limit(&self) -> bool {
        self.over_a_limit
    }

    /// Keeps the error of a failed step and lets the caller go on.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.list.push(error)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn into_tokens(self) -> TokenStream {
        self.list
            .into_iter()
            .map(syn::Error::into_compile_error)
            .chain(self.checks)
            .collect()
    }
}

/// The remedy for an unknown `name`: the nearest of `known` if it looks like a slip, and the full
/// list.
pub fn remedy(name: &str, known: &[&str]) -> String {
    let list = format!("expected one of: {}", known.join(", "));
    match nearest(name, known.iter().copied()) {
        Some(word) => format!("did you mean `{word}`? ({list})"),
        None => list,
    }
}

/// The message for a call with the wrong number of arguments.
pub fn wrong_arity(name: impl Display, expected: usize, given: usize) -> String {
    format!(
        "`{name}` takes {expected} argument{}, not {given}",
        if expected == 1 { "" } else { "s" }
    )
}

/// The word that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    nearest_within(name, known, name.len().div_ceil(3))
}

/// The same, among the words that at most `slips` turn into `name`.
pub fn nearest_within<'a>(
    name: &str,
    known: impl Iterator<Item = &'a str>,
    slips: usize,
) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distance = |word: &str| edit_distance(name.as_bytes(), word.to_lowercase().as_bytes());
    let closest = known.min_by_key(|word| distance(word))?;
    (distance(closest) <= slips).then_some(closest)
}

/// Insertions, deletions, substitutions and swaps of neighbours count one each.
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut table = vec![vec![0; b.len() + 1]; a.len() + 1];
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            table[i][j] = if i == 0 || j == 0 {
                i + j
            } else {
                let substitute = table[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]);
                let swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
                let swap = if swapped {
                    table[i - 2][j - 2] + 1
                } else {
                    usize::MAX
                };
                substitute
                    .min(swap)
                    .min(table[i - 1][j] + 1)
                    .min(table[i][j - 1] + 1)
            };
        }
    }
    table[a.len()][b.len()]
}
