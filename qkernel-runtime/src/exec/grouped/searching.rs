//! One search's way through the stretches of a tile.

use core::ops::Range;

use crate::abi::routine::{Search, Values};
use crate::fold::{NOT_FOUND, Terms, Tile};
use crate::isa::Isa;
use crate::plan::groups::Arrangement;

/// A `u64` at any alignment, since positions may be kept in a result.
type Position = [u8; 8];

pub(super) struct Searching<'a> {
    pub(super) isa: Isa,
    pub(super) arrangement: Arrangement,
    pub(super) groups: usize,
    /// Gives a total's values, one for each group.
    pub(super) total: &'a dyn Fn(u16) -> *mut u8,
    pub(super) total_bytes: &'a [u8],
}

/// Notes that no group's key has been found.
///
/// # Safety
/// The search's total of positions has room for this many groups.
pub(super) unsafe fn start(positions: *mut u8, groups: usize) {
    for group in 0..groups {
        // SAFETY: there is room for this one.
        unsafe {
            positions
                .cast::<Position>()
                .add(group)
                .write(NOT_FOUND.to_ne_bytes())
        };
    }
}

impl Searching<'_> {
    /// Searches a stretch, picks what is wanted from where a key is found in it, and returns
    /// whether every group's key has been found.
    ///
    /// # Safety
    /// The search has been started, and has seen the stretches before this one. What `values` gives
    /// holds the stretch until it is next asked with the same second argument.
    pub(super) unsafe fn run(
        &self,
        search: &Search,
        stretch: &Range<usize>,
        values: &dyn Fn(Values, usize) -> Terms,
    ) -> bool {
        let isa = self.isa;
        let extremes = (self.total)(search.extreme);
        let positions = (self.total)(search.position);
        let first = stretch.start as u64;
        let keys = values(search.keys, 0);
        let keys = Tile {
            terms: keys,
            factors: keys,
            rows: self.arrangement.of_rows(stretch.len(), self.groups),
            columns: self.arrangement.of_rows(self.groups, stretch.len()),
            is_large: false,
        };
        // SAFETY: the keys and the extremes are the finder's terms, the positions were started, and
        // a position within the stretch has a value to pick, as wide as its total.
        unsafe {
            match self.arrangement {
                Arrangement::Lines => search.finder.across(isa, &keys, extremes, first, positions),
                Arrangement::Lanes => search.finder.down(isa, &keys, extremes, first, positions),
            }
            let positions = core::slice::from_raw_parts(positions.cast::<Position>(), self.groups);
            for &(picked, total) in search.picks {
                let picked = values(picked, 1);
                let to = (self.total)(total);
                match self.total_bytes[usize::from(total)] {
                    1 => self.pick::<1>(picked, positions, stretch, to),
                    2 => self.pick::<2>(picked, positions, stretch, to),
                    4 => self.pick::<4>(picked, positions, stretch, to),
                    8 => self.pick::<8>(picked, positions, stretch, to),
                    _ => self.pick::<16>(picked, positions, stretch, to),
                }
            }
            !positions.contains(&NOT_FOUND.to_ne_bytes())
        }
    }

    /// # Safety
    /// `values` hold the stretch for each of the positions' groups, and `to` has room for one each.
    unsafe fn pick<const BYTES: usize>(
        &self,
        values: Terms,
        positions: &[Position],
        stretch: &Range<usize>,
        to: *mut u8,
    ) {
        let arrangement = self.arrangement;
        let position_stride = arrangement.of_rows(values.pitch, BYTES as isize);
        let group_stride = arrangement.of_rows(BYTES as isize, values.pitch);
        for (group, &position) in positions.iter().enumerate() {
            let place = u64::from_ne_bytes(position).wrapping_sub(stretch.start as u64);
            if place < stretch.len() as u64 {
                let distance = place as isize * position_stride + group as isize * group_stride;
                // SAFETY: the place is within the stretch.
                unsafe {
                    to.add(group * BYTES)
                        .copy_from_nonoverlapping(values.ptr.offset(distance), BYTES)
                };
            }
        }
    }
}
