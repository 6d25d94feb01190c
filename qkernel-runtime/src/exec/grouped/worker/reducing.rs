//! Hands a stretch of a tile to its folds and searches.

use core::ops::Range;

use super::Worker;
use crate::abi::routine::{Pass, Search, Values};
use crate::exec::grouped::folding::Folding;
use crate::exec::grouped::searching::Searching;
use crate::fold::{self, Terms};
use crate::moves::{self, Axis, MAX_AXES};
use crate::plan::groups::GroupTile;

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
            is_large: self.job.large,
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

    /// Searches a stretch, and returns whether every group's key has been found.
    ///
    /// # Safety
    /// The stretch's terms have been written, and the stretches before it searched.
    pub(super) unsafe fn search(
        &self,
        search: &Search,
        tile: &GroupTile,
        stretch: &Range<usize>,
    ) -> bool {
        let searching = Searching {
            isa: self.job.isa,
            arrangement: self.plan.arrangement,
            groups: tile.groups,
            total: &|total| self.total(total),
            total_bytes: self.passes.totals,
        };
        // SAFETY: the stretch is within the space, and each staging buffer holds it until reused.
        unsafe {
            let values = |values, spare| self.values(values, spare, tile, stretch);
            searching.run(search, stretch, &values)
        }
    }
}
