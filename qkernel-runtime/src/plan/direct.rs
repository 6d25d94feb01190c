//! Picks the loops for strips that are taken as they lie, where weighing the ways would not pay.

use super::cost;
use crate::abi::code::{Code, Loops};
use crate::abi::frame::Strip;
use crate::abi::interface::{Access, Interface, Link};
use crate::abi::routine::{Body, Routine};
use crate::isa::Isa;

/// More links than these are rare, and would only make every call's frame larger.
pub(crate) const MOST_LINKS: usize = 24;
/// In a longer row, the work on its params is too small a share to be worth a pass of its own.
pub(super) const PREPARED_UP_TO_COLUMNS: usize = 128;
/// No loop that does that work takes more rows in a step.
pub(crate) const PREPARED_STEP: usize = 16;
/// It reads a step of copies of each param that is the same for all rows. So many have room.
pub(crate) const MOST_CONSTANT_PARAMS: usize = 4;
/// Scalar code of fewer instructions is done before a vector loop has set itself up.
const FEW_INSTRUCTIONS: usize = 60;
/// The routines for other policies may have so many more ports.
const POLICY_PORTS: usize = 3;
/// Beyond this scalar cost, a row that is shorter than any step is better padded in buffers.
const MOST_UNPADDED_COST: u32 = 256;

/// Whether a uniform vector loop can take a strip.
#[inline]
pub(crate) fn lies_for_vectors(strip: &Strip, link: Link) -> bool {
    let bytes = isize::from(link.bytes);
    let is_interleaved = || {
        link.interleaves()
            && strip.channel == bytes
            && strip.column == link.element_bytes() as isize
    };
    match link.access {
        Access::Param | Access::Table => strip.column == 0,
        Access::Load if strip.column == 0 => true,
        Access::Load | Access::Store => strip.column == bytes || is_interleaved(),
    }
}

/// Whether a program's uniform vector loops can take all of its strips.
#[inline(always)]
pub(crate) fn all_lie_for_vectors(interface: &Interface, strips: &[Strip]) -> bool {
    let mut links = strips.iter().zip(interface.links);
    links.all(|(strip, &link)| lies_for_vectors(strip, link))
}

/// Whether so many rows and columns gain by having the work on their params done for many rows at
/// once, and those lie so that it can be.
#[inline]
pub(crate) fn prepares_rows(
    interface: &Interface,
    loops: &Loops,
    [rows, columns]: [usize; 2],
    strips: &[Strip],
) -> bool {
    if rows < 2 * PREPARED_STEP || columns > PREPARED_UP_TO_COLUMNS || loops.prepare.is_none() {
        return false;
    }
    let mut moving = 0;
    let mut constant = 0;
    for (strip, link) in strips.iter().zip(interface.links) {
        match link.access {
            Access::Param if link.channels > 1 => return false,
            Access::Param if strip.row == 0 => constant += 1,
            Access::Param if strip.row == isize::from(link.bytes) => moving += 1,
            Access::Param => return false,
            _ => {}
        }
    }
    moving > 0 && constant <= MOST_CONSTANT_PARAMS && interface.gains_by_preparing(|_| false)
}

/// Whether a routine can run on slices with no buffer, and so with no plan.
pub(crate) const fn takes_slices_directly(routine: &Routine) -> bool {
    let Body::Elementwise(code) = routine.body else {
        return false;
    };
    let mut ports = routine.ports;
    while let [port, rest @ ..] = ports {
        let is_split = port.width > 1 && !Link::shuffles(port.width as usize);
        if port.is_staged || (is_split && port.role.is_tensor()) {
            return false;
        }
        ports = rest;
    }
    routine.ports.len() + POLICY_PORTS <= MOST_LINKS
        && code.interface.scalar_cost <= MOST_UNPADDED_COST
}

/// The widest loops within `isa` whose step fits the columns, unless scalar code would be sooner done.
#[inline(always)]
pub(crate) fn fitting_loops(
    code: &'static Code,
    isa: Isa,
    rows: usize,
    columns: usize,
) -> &'static Loops {
    let scalar = (rows * columns).saturating_mul(code.interface.scalar_cost as usize);
    if scalar > FEW_INSTRUCTIONS {
        for loops in code.vector_loops().iter().flatten() {
            if loops.step <= columns
                && loops.isa.vector_bits() <= isa.vector_bits()
                && (loops.isa == isa || !cost::emulates(&code.interface, loops))
            {
                return loops;
            }
        }
    }
    code.loops(0)
}

/// The code and its loops for one row of strips that lie as vector loops need.
#[inline]
pub(crate) fn code_for_one_row(
    code: &'static Code,
    isa: Isa,
    strips: &[Strip],
    columns: usize,
    rereads: bool,
) -> (&'static Code, &'static Loops) {
    // Only the usual code has the scalar loop that may end a row in place.
    let suits = |other: &&Code| !rereads && all_lie_for_vectors(&other.interface, strips);
    let for_constant_rows = code.for_constant_rows.filter(suits);
    for code in for_constant_rows.into_iter().chain([code]) {
        let widest = code.loops_within(isa.vector_bits()).next();
        if let Some(loops) = widest.filter(|loops| loops.step <= columns) {
            return (code, loops);
        }
    }
    (code, fitting_loops(code, isa, 1, columns))
}
