//! How a program that only moves bytes reaches the code that shuffles them. Only such a program
//! names that code, so others do not link it.

use core::ops::Range;

use super::frame::Frame;
use super::interface::Interface;
use crate::isa::Isa;

/// The code that stands in for a program's loop by following its `moves`.
#[derive(Debug)]
pub struct Shuffler {
    /// Runs what it can of each row, and returns those columns. Unless it is told that the output
    /// is read too, the next few may be written to.
    ///
    /// # Safety
    /// The frame is valid for the program's loop.
    pub(crate) run: unsafe fn(&Interface, &Frame, Isa, bool) -> Range<usize>,
}
