//! How a program that may be tabled reaches the code that does it. Only such a program names that
//! code, so others do not link it.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::frame::{Frame, Loop, Strip};
use super::interface::Interface;
use crate::dtype::DType;
use crate::isa::Isa;

/// The code that builds a program's table, and looks a frame's codes up in it.
#[derive(Debug)]
pub struct Tabler {
    /// # Safety
    /// The request's part is at least a register of codes wide, of a frame that is valid for the
    /// uniform loop. Unless the request is the first, the memory has served this program.
    pub(crate) run: unsafe fn(&mut TableMemory, TableRequest),
}

/// Room for a table, which lasts from frame to frame. It has no other field, since setting one
/// would have the optimiser fill it all.
#[repr(C, align(64))]
pub(crate) struct TableMemory(pub(crate) MaybeUninit<[u8; 2304]>);

/// Some rows and columns of a frame to look up.
pub(crate) struct TableRequest<'a> {
    pub(crate) interface: &'a Interface,
    pub(crate) isa: Isa,
    /// The uniform loop.
    pub(crate) exact: Loop,
    pub(crate) lookup: Lookup,
    /// Whether the memory holds no table yet.
    pub(crate) is_first: bool,
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) rows: Range<usize>,
    pub(crate) columns: Range<usize>,
    /// Room for the frame's strips.
    pub(crate) spare: &'a mut [Strip],
}

/// A table's links, and how it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lookup {
    pub(crate) input: u8,
    pub(crate) output: u8,
    /// The dtype of the codes.
    pub(crate) dtype: DType,
    /// Whether to try fitting a line.
    pub(crate) fits_line: bool,
}
