//! Moves elements between layouts. Nothing here is generic, so it is compiled once.
//!
//! No function writes a byte that is not an element of its destination, or reads one that is not
//! an element of its source: the gaps of a view may be another thread's.
//!
//! | File | Does |
//! |---|---|
//! | `copy` | merges the axes, picks a kernel for three of them (a `Volume`), and walks the rest |
//! | `rows` | any volume, a unit at a time |
//! | `repeat` | one unit many times |
//! | `flip` | a run, backwards |
//! | `windows` | short items by one permutation: repeats, flips, and with masks also gaps |
//! | `channels` | two to four interleaved channels |
//! | `transpose`, `tiles` | any other transposition |
//! | `stream` | a run, past the caches |
//! | `packed`, `widen` | changes of width |
//! | `mover`, `kit` | list those that a program links |
//! | `prefetch` | fetches scattered runs ahead of a move |

mod axis;
mod channels;
mod copy;
mod flip;
mod kit;
mod mover;
mod packed;
mod prefetch;
mod registers;
mod repeat;
mod rows;
mod stream;
#[cfg(test)]
mod tests;
mod tiles;
mod transpose;
mod volume;
mod widen;
mod windows;

pub(crate) use axis::{Axis, MAX_AXES};
pub(crate) use copy::copy;
pub(crate) use mover::Mover;
pub(crate) use packed::{pack, unpack};
pub(crate) use prefetch::prefetch;
pub(crate) use repeat::fill;
pub(crate) use stream::stream;
pub(crate) use widen::{widen, widen_one};
pub(crate) use windows::{permutes_repeats, scatters};
