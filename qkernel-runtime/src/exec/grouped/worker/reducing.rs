//! Hands a stretch of a tile to its folds and searches.

use core::ops::Range;

use super::Worker;
use crate::abi::routine::{Pass, Search, Values};
use crate::exec::grouped::folding::Folding;
use crate::fold::{self, NOT_FOUND, Terms};
use crate::moves::{self, Axis, MAX_AXES};
use crate::plan::groups::{Arrangement, GroupTile};

impl Worker<'_> {
    /// A stretch of values as folds take them, copied to staging buffer `spare` if need be.
    ///
    /// # Safety
    /// The stretch and the tile are within the space and the plan's limits.
    unsafe fn values(
        &self,
        values: Values,
        spare: usize,
        tile: &GroupTile,
        stretch: &Range<usize>,
    ) -> Terms {
        let (position_stride, group_stride) = self.term_strides(tile);
        let buffered = |ptr: *mut u8, bytes: usize| Terms {
            ptr,
            pitch: (self.plan.arrangement.of_rows(position_stride, group_stride) * bytes) as isize,
        };
        let (port, channel) = match values {
            Values::Channel { port, channel } => (port, isize::from(channel)),
            Values::Term(term) => {
                let term = usize::from(term);
                return buffered(self.terms[term], self.passes.terms[term].into());
            }
        };
        let whole = &self.space.tracks[usize::from(port)];
        let bytes = whole.bytes();
        let origin = tile.origin[..self.space.rank].iter().copied();
        let first = whole.offset_at(origin) + channel * whole.channel;
        if self.plan.reads_in_place(whole) {
            let pitch = self
                .plan
                .arrangement
                .of_rows(whole.strides[0], whole.strides[self.plan.dim]);
            return Terms {
                ptr: whole.address(first + stretch.start as isize * whole.strides[0]),
                pitch: pitch.wrapping_mul(bytes as isize),
            };
        }
        self.for_each_box(stretch, |positions, before| {
            let staged =
                self.along_positions(self.staged[spare], bytes as u8, position_stride, before);
            let mut axes = arrayvec::ArrayVec::<Axis, MAX_AXES>::new();
            let mut offset = first;
            for dim in 0..self.plan.grouped.position_dims {
                offset += whole.strides[dim] * positions.origin[dim] as isize;
                axes.push(Axis {
                    len: positions.lens[dim],
                    from: whole.strides[dim],
                    to: staged.strides[dim],
                });
            }
            axes.push(Axis {
                len: tile.groups,
                from: whole.strides[self.plan.dim],
                to: group_stride as isize,
            });
            let to = staged.address(staged.offset);
            // SAFETY: the axes cover the box in the operand, and its place in the buffer.
            unsafe { moves::copy(self.job.isa, bytes, whole.address(offset), to, &mut axes) };
        });
        buffered(self.staged[spare], bytes)
    }

    fn tile_of(
        &self,
        terms: Terms,
        factors: Terms,
        tile: &GroupTile,
        stretch: &Range<usize>,
    ) -> fold::Tile {
        let arrangement = self.plan.arrangement;
        fold::Tile {
            terms,
            factors,
            rows: arrangement.of_rows(stretch.len(), tile.groups),
            columns: arrangement.of_rows(tile.groups, stretch.len()),
        }
    }

    /// Adds a stretch of `positions` to each fold of the pass.
    ///
    /// # Safety
    /// The stretch's terms have been written, and the stretches before it added.
    pub(super) unsafe fn fold(
        &self,
        tile: &GroupTile,
        pass: &Pass,
        stretch: &Range<usize>,
        positions: &Range<usize>,
    ) {
        let mut partials = self.partials;
        for fold in pass.folds {
            let folding = Folding {
                isa: self.job.isa,
                folder: &fold.folder,
                arrangement: self.plan.arrangement,
                groups: tile.groups,
                levels: self.total(fold.total),
                level_bytes: self.plan.groups * fold.folder.total_bytes,
                partials,
                width: self.plan.partials(fold),
            };
            partials = partials.wrapping_add(folding.width * folding.level_bytes);
            // SAFETY: the values are the folder's terms, and the buffers are as the plan sized them.
            unsafe {
                let terms = self.values(fold.terms, 0, tile, stretch);
                let factors = if fold.factors == fold.terms {
                    terms
                } else {
                    self.values(fold.factors, 1, tile, stretch)
                };
                let before = stretch.start - positions.start;
                let is_last = stretch.end == positions.end;
                folding.add(
                    &self.tile_of(terms, factors, tile, stretch),
                    before,
                    is_last,
                );
            }
        }
    }

    /// Searches a stretch, picks what is wanted from where a key is found in it, and returns
    /// whether every group's key has been found.
    ///
    /// # Safety
    /// The stretch's terms have been written, and the stretches before it searched.
    pub(super) unsafe fn search(
        &self,
        search: &Search,
        tile: &GroupTile,
        stretch: &Range<usize>,
    ) -> bool {
        let isa = self.job.isa;
        let extremes = self.total(search.extreme);
        let positions = self.total(search.position).cast::<u64>();
        let first = stretch.start as u64;
        // SAFETY: the keys and the extremes are the finder's terms, the positions were started, and
        // a position within the stretch has a value to pick, as wide as its total.
        unsafe {
            let keys = self.values(search.keys, 0, tile, stretch);
            let keys = self.tile_of(keys, keys, tile, stretch);
            match self.plan.arrangement {
                Arrangement::Lines => search.finder.across(isa, &keys, extremes, first, positions),
                Arrangement::Lanes => search.finder.down(isa, &keys, extremes, first, positions),
            }
            let positions = core::slice::from_raw_parts(positions, tile.groups);
            for &(values, total) in search.picks {
                let values = self.values(values, 1, tile, stretch);
                let to = self.total(total);
                match self.passes.totals[usize::from(total)] {
                    1 => self.pick::<1>(values, positions, stretch, to),
                    2 => self.pick::<2>(values, positions, stretch, to),
                    4 => self.pick::<4>(values, positions, stretch, to),
                    8 => self.pick::<8>(values, positions, stretch, to),
                    _ => self.pick::<16>(values, positions, stretch, to),
                }
            }
            !positions.contains(&NOT_FOUND)
        }
    }

    /// # Safety
    /// `values` hold the stretch for each of the positions' groups, and `to` has room for one each.
    unsafe fn pick<const BYTES: usize>(
        &self,
        values: Terms,
        positions: &[u64],
        stretch: &Range<usize>,
        to: *mut u8,
    ) {
        let arrangement = self.plan.arrangement;
        let position_stride = arrangement.of_rows(values.pitch, BYTES as isize);
        let group_stride = arrangement.of_rows(BYTES as isize, values.pitch);
        for (group, position) in positions.iter().enumerate() {
            let place = position.wrapping_sub(stretch.start as u64);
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
