//! Picks the loops for strips that are taken as they lie, where weighing the ways would not pay.

use super::cost;
use crate::abi::code::{Code, Loops};
use crate::abi::frame::Strip;
use crate::abi::interface::{Access, Link};
use crate::isa::Isa;

/// More links than these are rare, and would only make every call's frame larger.
pub(crate) const MOST_LINKS: usize = 24;
/// Scalar code of fewer instructions is done before a vector loop has set itself up.
const FEW_INSTRUCTIONS: usize = 60;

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
