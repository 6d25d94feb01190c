//! The loops that reduce: they fold a tile of terms into totals, or find an extreme in it.
//!
//! A rule (`sums`, `extremes`) says what a fold computes. `across`, `down` and `merge` are the
//! vector loops for every rule, and `plain` is their reference. Generated code only names a
//! [`Folder`], a [`RangeFolder`] or a [`Finder`]; the executor cuts a call into tiles and drives them.

mod across;
mod columns;
mod down;
mod extremes;
mod finder;
mod folder;
mod merge;
mod number;
mod plain;
mod range;
mod rule;
mod sums;
#[cfg(test)]
mod tests;
mod tile;

pub use finder::Finder;
pub(crate) use finder::NOT_FOUND;
pub use folder::Folder;
pub use range::RangeFolder;
pub(crate) use tile::{MAX_TERMS, PARTIALS, RUN, Terms, Tile};
