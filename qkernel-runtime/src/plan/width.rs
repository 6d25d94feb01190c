//! Chooses between 512 and 256 bits, for loops that wait for the second-level cache.

use super::cost::{LONG_ROW, PREFETCHING_FROM_BYTES, is_within, waits_for_caches};
use super::order::{JUST_BEHIND, is_behind};
use super::space::Space;
use super::track::Track;
use crate::abi::code::Code;
use crate::abi::interface::{Access, Interface, Link};
use crate::isa::Isa;
use crate::isa::cpu::{self, Family};
use crate::simd::{CACHE_LINE, FIRST_LEVEL_BYTES};

/// With at most so many instructions for each register that it moves, a loop waits for stores that
/// straddle cache lines.
const LIGHT_BESIDE_SPLITS: usize = 4;
/// A step of values of so many bytes takes several registers. It gains more by 256 bits than others.
const WIDE: u8 = 4;
/// In shorter rows of 32-bit values, the greater number of narrow steps costs more than they save.
const LEAST_SPLIT_COLUMNS: usize = 32;

/// How a map goes through memory.
#[derive(Clone, Copy)]
pub(crate) struct Traffic<'a> {
    pub(crate) elements: usize,
    pub(crate) columns: usize,
    /// The bytes from one row of the first store to the next, or 0 if there is one row.
    pub(crate) store_pitch: usize,
    /// The address of a link that moves forwards along a row, and on from row to row.
    pub(crate) start_of: &'a dyn Fn(usize) -> Option<usize>,
}

/// The instruction set for a map, up to `isa`.
#[inline]
pub(crate) fn best_isa(code: &Code, isa: Isa, traffic: &Traffic) -> Isa {
    let bytes = traffic
        .elements
        .saturating_mul(code.interface.streamed_bytes);
    let is_second_level = (FIRST_LEVEL_BYTES..PREFETCHING_FROM_BYTES).contains(&bytes);
    let may_gain = isa == Isa::Avx512 && !cpu::is_known_to_be_amd();
    let is_light = is_within(&code.interface, LIGHT_BESIDE_SPLITS);
    if may_gain && is_second_level && is_light && gains_by_256_bits(code, traffic) {
        return Isa::Avx2;
    }
    isa
}

/// The same, over a simplified space.
#[inline]
pub(crate) fn best_isa_over(code: &Code, isa: Isa, space: &Space) -> Isa {
    let start_of = |link: usize| {
        let track = &space.tracks[link];
        let moves_on = track.strides[0] > 0 && track.strides[space.rank - 1] != 0;
        moves_on.then(|| track.address(track.offset).addr())
    };
    let store = &space.tracks[code.interface.first_store];
    let is_joined = space.has_blocks() || has_pattern(space, &code.interface);
    let has_rows = space.rank > 1 && !is_joined;
    let row_stride = if has_rows { store.strides[1] } else { 0 };
    let traffic = Traffic {
        elements: space.elements(),
        columns: space.lens[0],
        store_pitch: row_stride.unsigned_abs().wrapping_mul(store.bytes()),
        start_of: &start_of,
    };
    best_isa(code, isa, &traffic)
}

/// Whether some link is a small pattern that repeats. Rows are then joined, with it laid out once.
#[inline]
fn has_pattern(space: &Space, interface: &Interface) -> bool {
    let repeats = |(track, link): (&Track, &Link)| match space.rank {
        2 => space.lens[0] < LONG_ROW && track.strides[0] != 0 && track.strides[1] == 0,
        _ => space.rank > 2 && link.access == Access::Load && track.strides[2] == 0,
    };
    space.tracks.iter().zip(interface.links).any(repeats)
}

fn gains_by_256_bits(code: &Code, traffic: &Traffic) -> bool {
    let interface = &code.interface;
    let is_very_light = waits_for_caches(interface);
    let has_256_bits = code.loops_within(256).any(|loops| loops.isa == Isa::Avx2);
    if !has_256_bits || shuffles(interface) {
        return false;
    }
    match cpu::family() {
        // The loop is a fifth faster at the higher clock, but has twice as many loads to hold up.
        Family::Skylake => {
            is_very_light && !converts(interface) && traffic.loads_just_behind(interface) < 2
        }
        Family::IceLake => {
            traffic.splits_rows(interface) || (is_very_light && traffic.splits_inputs(interface))
        }
        Family::Zen | Family::Zen5 | Family::Other => false,
    }
}

/// Shuffling takes instructions that the cost leaves out.
fn shuffles(interface: &Interface) -> bool {
    tensors(interface).any(|link| link.interleaves()) && !interface.treats_channels_alike
}

/// So does converting between widths.
fn converts(interface: &Interface) -> bool {
    let stored_bytes = interface.links[interface.first_store].bytes;
    tensors(interface).any(|link| link.bytes != stored_bytes)
}

fn tensors(interface: &Interface) -> impl Iterator<Item = &Link> {
    let links = interface.links.iter();
    links.filter(|link| matches!(link.access, Access::Load | Access::Store))
}

impl Traffic<'_> {
    /// How many inputs pass a `test`, which gets an input's link, its start, and the first store's.
    #[inline(never)]
    fn count_loads(
        &self,
        interface: &Interface,
        test: &dyn Fn(&Link, usize, usize) -> bool,
    ) -> usize {
        let Some(store) = (self.start_of)(interface.first_store) else {
            return 0;
        };
        let passes = |&(index, link): &(usize, &Link)| {
            let is_load = link.access == Access::Load;
            is_load && (self.start_of)(index).is_some_and(|load| test(link, load, store))
        };
        interface.links.iter().enumerate().filter(passes).count()
    }

    fn loads_just_behind(&self, interface: &Interface) -> usize {
        self.count_loads(interface, &|_, load, store| {
            is_behind(load, store, JUST_BEHIND)
        })
    }

    /// Whether most rows start within a cache line. Every 512-bit access of such a row takes two
    /// lines, and at most every other 256-bit one does.
    fn splits_rows(&self, interface: &Interface) -> bool {
        interface.links[interface.first_store].bytes >= WIDE
            && self.columns >= LEAST_SPLIT_COLUMNS
            && !self.store_pitch.is_multiple_of(CACHE_LINE)
            && self.count_loads(interface, &|_, load, store| load != store) > 0
    }

    /// Whether the same holds for enough inputs once the results are aligned. Allocators align to
    /// 16 bytes, so it often does.
    fn splits_inputs(&self, interface: &Interface) -> bool {
        let bytes = interface.links[interface.first_store].bytes;
        let splits = |link: &Link, load: usize, store: usize| {
            link.bytes == bytes && !(load ^ store).is_multiple_of(CACHE_LINE)
        };
        let least = if bytes >= WIDE { 1 } else { 2 };
        self.columns >= LEAST_SPLIT_COLUMNS && self.count_loads(interface, &splits) >= least
    }
}
