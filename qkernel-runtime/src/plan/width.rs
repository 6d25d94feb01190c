//! Chooses between 512 and 256 bits, on the CPUs whose clock falls with the wider.

use super::cost::PREFETCHING_FROM_BYTES;
use crate::abi::code::Code;
use crate::abi::interface::{Access, Link};
use crate::isa::Isa;
use crate::isa::cpu::{self, Family};

/// Operands of more bytes are not all in the first-level cache.
const FIRST_LEVEL_BYTES: usize = 32 << 10;
/// With at most so many instructions for each register that it moves, a loop waits for the next level.
const LIGHT: usize = 2;
const PAGE: usize = 4096;
/// A load that is less than this behind a store, within their pages, may wait for it.
const JUST_BEHIND: usize = 768;

/// The instruction set for a map that moves so many bytes. `start_of` gives the address of a link
/// that moves forwards along a row.
///
/// A light loop that waits for the second-level cache is a fifth faster at the higher clock, unless
/// it loads two streams just behind its stores, of which it then has twice as many.
#[inline]
pub(crate) fn best_isa(
    code: &Code,
    isa: Isa,
    bytes: usize,
    start_of: &dyn Fn(usize) -> Option<usize>,
) -> Isa {
    let is_second_level = (FIRST_LEVEL_BYTES..PREFETCHING_FROM_BYTES).contains(&bytes);
    if isa == Isa::Avx512 && is_second_level && gains_by_256_bits(code, start_of) {
        return Isa::Avx2;
    }
    isa
}

fn gains_by_256_bits(code: &Code, start_of: &dyn Fn(usize) -> Option<usize>) -> bool {
    let interface = &code.interface;
    let is_light = interface.cost as usize <= LIGHT * interface.streamed_bytes();
    if !is_light || cpu::family() != Family::Skylake || code.loops(256).isa != Isa::Avx2 {
        return false;
    }
    let store = interface.first_store();
    let is_behind = |link: usize| {
        let distance = start_of(store)?.wrapping_sub(start_of(link)?);
        Some(distance != 0 && distance % PAGE < JUST_BEHIND)
    };
    // Converting and shuffling take instructions that the cost leaves out.
    let is_plain = |link: &Link| {
        let shuffles = link.interleaves() && !interface.treats_channels_alike;
        link.bytes == interface.links[store].bytes && !shuffles
    };
    let mut behind = 0;
    for (index, link) in interface.links.iter().enumerate() {
        if matches!(link.access, Access::Load | Access::Store) && !is_plain(link) {
            return false;
        }
        behind += usize::from(link.access == Access::Load && is_behind(index) == Some(true));
    }
    behind < 2
}
