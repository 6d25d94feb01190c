//! The usual kinds of frame, and which of them get a copy of a program's loop.
//!
//! In a copy some of the frame's fields are constants, so that the jumps on those are gone and the
//! rest fits the registers. Each copy takes time to compile, so only light programs have any.

use super::frame::{Frame, Strip};
use super::interface::{Access, Interface};

/// Nothing is known.
pub(super) const ANY: u8 = 0;
/// Every tensor's columns are adjacent elements, interleaved if the link interleaves.
pub(super) const DENSE: u8 = 1;
/// Every tensor's columns are adjacent values, and a row is a block with params of its own.
pub(super) const BLOCKS: u8 = 2;
/// The same, and no input is fetched ahead and no result streamed.
pub(super) const CACHED_BLOCKS: u8 = 3;
/// The same, with rows of any length.
pub(super) const CACHED: u8 = 4;
/// As [`CACHED`], except that the first link has one value for a row.
pub(super) const FIRST_REPEATS: u8 = 5;
/// The same, of the second link.
pub(super) const SECOND_REPEATS: u8 = 6;

/// A step of up to this cost takes so little time that the loop's jumps show.
pub(super) const LIGHT: u32 = 24;
/// Up to this cost even counting the steps does, so they are taken in pairs.
pub(super) const VERY_LIGHT: u32 = 12;
/// With 256 bits, the jumps compete for the vector ports, and take a twentieth up to this cost.
const LIGHT_IN_256_BITS: u32 = 48;
/// Splitting and merging channels takes several jumps, which show up to this cost.
const LIGHT_PIXEL: u32 = 96;
/// A row that is a step or two has more jumps, which show up to so many instructions a step.
const LIGHT_BLOCK: u32 = 64;
/// The elements that most often share a scale.
const USUAL_BLOCK: usize = 32;

/// As the bytes between a link's columns: any.
const ANY_SPACING: isize = -1;

pub(super) const fn is_cached(kind: u8) -> bool {
    matches!(
        kind,
        CACHED_BLOCKS | CACHED | FIRST_REPEATS | SECOND_REPEATS
    )
}

pub(super) const fn has_blocks(kind: u8) -> bool {
    matches!(kind, BLOCKS | CACHED_BLOCKS)
}

pub(super) const fn may_repeat(kind: u8) -> bool {
    matches!(kind, ANY | FIRST_REPEATS | SECOND_REPEATS)
}

pub(super) const fn repeats(kind: u8, link: usize) -> bool {
    matches!((kind, link), (FIRST_REPEATS, 0) | (SECOND_REPEATS, 1))
}

pub(super) const fn takes_pairs(kind: u8, interface: &Interface) -> bool {
    is_cached(kind) && interface.cost <= VERY_LIGHT
}

/// Whether a copy's twin that fetches its results ahead can also align the steps of each row.
pub(super) const fn can_align_steps(kind: u8) -> bool {
    is_cached(kind) && !has_blocks(kind)
}

/// Whether a program has such a twin for rows of any length.
pub(crate) const fn has_aligning_twin(interface: &Interface) -> bool {
    has_exact_twin(CACHED, interface) && !interface.interleaves()
}

/// The param whose values a copy of a varying loop takes to be adjacent. The first is nearly always
/// one that varies, and its address then takes no multiply.
pub(super) const fn adjacent_param(
    kind: u8,
    interface: &Interface,
    is_varying: bool,
) -> Option<usize> {
    match is_varying && kind != ANY {
        true => interface.first(Access::Param),
        false => None,
    }
}

/// The length of the rows that count as blocks.
pub(super) const fn block_len(interface: &Interface, register_bytes: usize) -> usize {
    let step = register_bytes / interface.unit;
    let len = match interface.short_row {
        0 => USUAL_BLOCK,
        len => len,
    };
    if len < step { step } else { len }
}

/// Whether a program's exact loop has a copy for `kind`. It `holds` params or tables.
pub(super) const fn has_exact_copy(
    kind: u8,
    interface: &Interface,
    register_bytes: usize,
    holds: bool,
    is_varying: bool,
) -> bool {
    let cost = interface.cost;
    let interleaves = interface.interleaves();
    match kind {
        DENSE => interleaves && !is_varying && cost <= LIGHT_PIXEL && interface.short_row == 0,
        BLOCKS | CACHED_BLOCKS => {
            let most_cost = match interface.short_row {
                0 => LIGHT,
                _ => LIGHT_BLOCK * interface.unit as u32,
            };
            holds && !is_varying && cost <= most_cost
        }
        CACHED if register_bytes == 32 && !is_varying => !interleaves && cost <= LIGHT_IN_256_BITS,
        CACHED => !interleaves && cost <= LIGHT,
        _ => is_light_operator(interface),
    }
}

/// Whether it is a light operator on two tensors, either of which is often broadcast.
pub(crate) const fn is_light_operator(interface: &Interface) -> bool {
    let is_binary = interface.plain_input_bytes(0) > 0
        && interface.plain_input_bytes(1) > 0
        && interface.links.len() == 3;
    is_binary && !interface.interleaves() && interface.cost <= VERY_LIGHT
}

/// Whether an estimate's loop has a copy for `kind`. It keeps so much in registers that it would
/// read its flags from memory at every step.
pub(super) const fn has_estimate_copy(kind: u8, interface: &Interface, is_varying: bool) -> bool {
    kind == CACHED && !is_varying && !interface.interleaves()
}

/// Whether an exact loop's copy has a twin that fetches its results ahead. A heavier loop does not
/// wait for them.
pub(super) const fn has_exact_twin(kind: u8, interface: &Interface) -> bool {
    is_cached(kind) && interface.cost <= LIGHT
}

/// What tells a frame of one kind, for a program of so many `LINKS`.
pub(super) struct Pattern<const LINKS: usize> {
    /// The bytes between each link's columns.
    spacings: [isize; LINKS],
    /// The length of a row, or 0 for any.
    columns: usize,
    is_cached: bool,
    /// A copy for blocks redoes the work on params for each row, whether they move or not.
    needs_moving_params: bool,
}

impl<const LINKS: usize> Pattern<LINKS> {
    pub(super) const fn new(
        kind: u8,
        interface: &Interface,
        register_bytes: usize,
        is_varying: bool,
    ) -> Self {
        let mut spacings = [ANY_SPACING; LINKS];
        let mut index = 0;
        while index < LINKS {
            let link = interface.links[index];
            spacings[index] = match link.access {
                Access::Param | Access::Table => ANY_SPACING,
                _ if repeats(kind, index) => 0,
                _ if kind == DENSE => link.dense_bytes() as isize,
                _ => link.bytes as isize,
            };
            index += 1;
        }
        if let Some(param) = adjacent_param(kind, interface, is_varying) {
            spacings[param] = interface.links[param].bytes as isize;
        }
        Self {
            spacings,
            columns: match has_blocks(kind) {
                true => block_len(interface, register_bytes),
                false => 0,
            },
            is_cached: is_cached(kind),
            needs_moving_params: has_blocks(kind) && interface.hoisted_cost > interface.cost,
        }
    }

    #[inline]
    pub(super) fn matches(&self, frame: &Frame, strips: &[Strip; LINKS]) -> bool {
        let mut matches = frame.is_cached() || !self.is_cached;
        matches &= self.columns == 0 || self.columns == frame.columns;
        matches &= frame.params_move || !self.needs_moving_params;
        let mut index = 0;
        while index < LINKS {
            let spacing = self.spacings[index];
            matches &= spacing == ANY_SPACING || spacing == strips[index].column;
            index += 1;
        }
        matches
    }
}
