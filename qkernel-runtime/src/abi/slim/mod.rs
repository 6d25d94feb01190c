//! A light program's loop for short rows, whose steps take one register of the widest tensor, or a
//! part of one.
//!
//! Such a step is the program's own, on copies that are padded with zeros. The copies stay in
//! registers, and the optimiser drops the work on the padding. A row's last step is computed first
//! and stored last, so that it may overlap the one before even in place.

mod row;
mod rows;
mod rules;
mod step;

use super::frame::Frame;
use super::program::Program;
use crate::isa::Isa;
use crate::simd::Backend;

/// The slim loop for one width of step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slim {
    pub(crate) isa: Isa,
    /// Elements per step, a power of two.
    pub(crate) step: usize,
    /// A step's bytes of the widest tensor.
    pub(crate) bytes: usize,
    /// Whether it takes the steps of cached rows in pairs, if those are whole pairs.
    pub(crate) takes_pairs: bool,
    /// Whether inputs' columns may also run backwards.
    pub(crate) mirrors: bool,
    /// Whether one input may also have a single value for a row, if none runs backwards.
    pub(crate) repeats: bool,
    /// Whether params' columns may also be adjacent values.
    pub(crate) varies: bool,
    /// # Safety
    /// As for a uniform [`Loop`](super::frame::Loop), except that every tensor's columns are
    /// adjacent values, and that links may lie as the fields above allow. Any number of columns
    /// from a step on may be read in place. It streams nothing, and takes no hoisted values.
    pub(crate) run: unsafe fn(&Frame),
}

impl Slim {
    /// The loop of `P` whose steps take so many `BYTES` of a register, if it has one.
    pub(super) const fn new<
        B: Backend,
        P: Program,
        const LINKS: usize,
        const HELD: usize,
        const BYTES: usize,
    >() -> Option<Self> {
        let interface = &P::INTERFACE;
        if P::HAS_LEAD || !rules::has_loop(interface, BYTES) {
            return None;
        }
        Some(Self {
            isa: B::ISA,
            step: rules::step(interface, BYTES),
            bytes: BYTES,
            takes_pairs: rules::takes_pairs(interface, BYTES),
            mirrors: rules::mirrors(interface, BYTES),
            repeats: rules::repeats(interface, BYTES),
            varies: rules::varies(interface, BYTES),
            run: rows::run::<B, P, LINKS, HELD, BYTES>,
        })
    }
}
