//! How a program reaches the runtime's code that may run in place of its vector loops. Only a
//! program that can use such code names it, so others do not link it.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::frame::{Frame, Loop, Strip};
use super::interface::Interface;
use super::order::Order;
use crate::dtype::DType;
use crate::isa::Isa;

/// What may run in place of a program's vector loops.
#[derive(Debug)]
pub struct StandIn {
    /// For a program that loads only a byte.
    pub(crate) table: Option<Tabler>,
    /// For a program that only moves bytes.
    pub(crate) shuffle: Option<Shuffler>,
}

impl StandIn {
    pub(crate) const NONE: Self = Self {
        table: None,
        shuffle: None,
    };
}

/// Builds a program's table, and looks a frame's codes up in it.
///
/// # Safety
/// The request's part is at least a register of codes wide, of a frame that is valid for the
/// uniform loop. Unless the request is the first, the memory has served this program.
pub(crate) type Tabler = unsafe fn(&mut TableMemory, TableRequest);

/// Follows a program's `moves` for what it can of each row, and returns those columns. Unless it is
/// told that the output is read too, the next few may be written to.
///
/// # Safety
/// The frame is valid for the program's loop.
pub(crate) type Shuffler = unsafe fn(&Interface, &Frame, Isa, bool) -> Range<usize>;

/// Room for a table, which lasts from frame to frame. It has no other field, since setting one
/// would have the optimiser fill it all.
#[repr(C, align(64))]
pub(crate) struct TableMemory(pub(crate) MaybeUninit<[u8; 2304]>);

/// Some rows and columns of one layer of a frame to look up.
pub(crate) struct TableRequest<'a> {
    pub(crate) interface: &'a Interface,
    pub(crate) isa: Isa,
    /// The uniform loop.
    pub(crate) exact: Loop,
    pub(crate) lookup: Lookup,
    /// Whether the memory holds no table yet.
    pub(crate) is_first: bool,
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) layer: usize,
    pub(crate) rows: Range<usize>,
    pub(crate) columns: Range<usize>,
    /// In any order but forward, it is one row of whole registers.
    pub(crate) order: Order,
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
