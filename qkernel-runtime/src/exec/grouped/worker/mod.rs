//! One thread's buffers, and the passes over a tile of groups.

mod extent;
mod reducing;

use core::ops::Range;

use super::maps::Maps;
use super::searching;
use crate::abi::routine::{Map, Pass, Passes};
use crate::exec::job::Job;
use crate::exec::scratch::Scratch;
use crate::fold;
use crate::plan::groups::{Arrangement, GroupPlan, GroupTile, PositionBox, visits_elements};
use crate::plan::space::Space;
use crate::plan::track::Track;

/// The least that maps get for their own buffers: a few steps of several links.
const LEAST_MAP_BUFFERS: usize = 2 << 10;
/// What they get if the stack has it, which is enough for their overhead not to show.
const AMPLE_MAP_BUFFERS: usize = 8 << 10;

pub(super) struct Worker<'a> {
    job: &'a Job<'a>,
    passes: &'static Passes,
    space: &'a Space<'a>,
    plan: &'a GroupPlan,
    /// A stretch of each of the tile's groups, for each term.
    terms: &'a [*mut u8],
    /// The plan's levels of a value for each group, for each total. The first holds the total.
    totals: &'a [*mut u8],
    partials: *mut u8,
    /// Room for two channels, laid out as terms are.
    staged: [*mut u8; 2],
    /// The positions of a stretch, and which those are.
    index: *mut u32,
    indexed: Range<usize>,
}

impl Worker<'_> {
    /// The least scratch that the maps need.
    pub(super) fn room_for_maps(passes: &Passes) -> usize {
        Maps::bytes(passes) + LEAST_MAP_BUFFERS
    }

    /// Calls `work` with a worker and its maps.
    pub(super) fn with(
        job: &Job,
        passes: &'static Passes,
        space: &Space,
        plan: &GroupPlan,
        scratch: &mut Scratch,
        work: &mut dyn FnMut(&mut Worker, &mut Maps),
    ) {
        let needed = plan.bytes(passes) + Maps::bytes(passes);
        // A short call takes only what it needs, since its maps can still grow the scratch.
        let is_short = needed <= scratch.free_bytes() && space.elements() < fold::RUN;
        let wanted = if is_short {
            needed
        } else {
            needed + AMPLE_MAP_BUFFERS
        };
        let bytes = wanted.min(scratch.room()).max(needed);
        scratch.reserve(bytes, |scratch| {
            let elements = plan.groups * plan.stretch;
            let terms = scratch.collect(passes.terms.len(), |_| core::ptr::null_mut());
            let totals = scratch.collect(passes.totals.len(), |_| core::ptr::null_mut());
            for (term, &bytes) in terms.iter_mut().zip(passes.terms) {
                *term = scratch.take(elements * usize::from(bytes));
            }
            for (total, &bytes) in totals.iter_mut().zip(passes.totals) {
                *total = scratch.take(plan.levels * plan.groups * usize::from(bytes));
            }
            let positions = if plan.has_index { plan.stretch } else { 0 };
            let mut worker = Worker {
                job,
                passes,
                space,
                plan,
                terms,
                totals,
                partials: scratch.take(plan.groups * plan.partial_bytes(passes)),
                staged: [(); 2].map(|()| scratch.take(elements * plan.staged_bytes)),
                index: scratch.take(positions * size_of::<u32>()).cast(),
                indexed: 0..0,
            };
            work(&mut worker, &mut Maps::new(passes, scratch));
        });
    }

    /// The tile's values of each total, and the bytes of one.
    pub(super) fn totals(&self) -> impl Iterator<Item = (*mut u8, usize)> {
        let bytes = self.passes.totals.iter().map(|&bytes| usize::from(bytes));
        self.totals.iter().copied().zip(bytes)
    }

    fn total(&self, total: u16) -> *mut u8 {
        self.totals[usize::from(total)]
    }

    /// Runs the maps of a pass whose elements are the groups.
    ///
    /// # Safety
    /// The tile is within the space, and the totals of earlier passes are its own.
    pub(super) unsafe fn map_groups(&self, tile: &GroupTile, pass: &Pass, maps: &mut Maps) {
        let job = Job {
            streaming: false,
            ..*self.job
        };
        for map in pass.groups {
            // SAFETY: such a map has links only for what is the same all through a group.
            unsafe { self.run_map(&job, map, tile, &PositionBox::FIRST, 0, maps) };
        }
    }

    /// Visits `positions` of the tile's groups, and leaves the pass's totals of them.
    ///
    /// # Safety
    /// As for [`Self::map_groups`], which has run. The positions start at a multiple of a power of
    /// two of runs that holds them all, and if the plan keeps terms they are the whole group.
    pub(super) unsafe fn sweep(
        &mut self,
        tile: &GroupTile,
        pass: &Pass,
        positions: Range<usize>,
        maps: &mut Maps,
    ) {
        if !visits_elements(pass) {
            return;
        }
        let again = if self.plan.keeps_terms() {
            &[]
        } else {
            pass.again
        };
        // SAFETY: each stretch is within the group and fits the buffers. The maps write its terms
        // before any fold or search reads them.
        unsafe {
            self.start(tile, pass, positions.is_empty());
            for start in positions.clone().step_by(self.plan.stretch) {
                let stretch = start..positions.end.min(start + self.plan.stretch);
                self.fill_index(&stretch);
                for map in again {
                    self.map_elements(map, false, tile, &stretch, maps);
                }
                let stores_outputs = pass.folds.is_empty() && pass.searches.is_empty();
                for map in pass.elements {
                    self.map_elements(map, stores_outputs, tile, &stretch, maps);
                }
                self.fold(tile, pass, &stretch, &positions);
                let mut all_found = pass.folds.is_empty() && !pass.searches.is_empty();
                for search in pass.searches {
                    all_found &= self.search(search, tile, &stretch);
                }
                if all_found {
                    return;
                }
            }
        }
    }

    /// # Safety
    /// The tile is within the plan's limit.
    unsafe fn start(&self, tile: &GroupTile, pass: &Pass, is_empty: bool) {
        // SAFETY: each total has room for a value of each group, and a position is a `u64`.
        unsafe {
            for fold in pass.folds.iter().filter(|_| is_empty) {
                fold.folder
                    .start(self.job.isa, self.total(fold.total), tile.groups);
            }
            for search in pass.searches {
                searching::start(self.total(search.position), tile.groups);
            }
        }
    }

    /// # Safety
    /// The stretch is within the plan's limit.
    unsafe fn fill_index(&mut self, stretch: &Range<usize>) {
        if !self.plan.has_index || self.indexed == *stretch {
            return;
        }
        self.indexed = stretch.clone();
        for (place, position) in stretch.clone().enumerate() {
            // SAFETY: the buffer has room for a stretch.
            unsafe { self.index.add(place).write(position as u32) };
        }
    }

    /// The terms from one position to the next, and from one group to the next.
    fn term_strides(&self, tile: &GroupTile) -> (usize, usize) {
        match self.plan.arrangement {
            Arrangement::Lines => (1, self.plan.stretch),
            Arrangement::Lanes => (tile.groups, 1),
        }
    }

    /// Calls `visit` with each box of a stretch, and how many positions come before it.
    #[inline(always)]
    fn for_each_box(&self, stretch: &Range<usize>, mut visit: impl FnMut(&PositionBox, usize)) {
        let mut left = stretch.clone();
        while !left.is_empty() {
            let positions = self.plan.grouped.first_box(self.space, &left);
            visit(&positions, left.start - stretch.start);
            left.start += positions.count;
        }
    }

    /// # Safety
    /// As for [`Self::sweep`], and what the map reads of the stretch has been written.
    unsafe fn map_elements(
        &self,
        map: &'static Map,
        may_stream: bool,
        tile: &GroupTile,
        stretch: &Range<usize>,
        maps: &mut Maps,
    ) {
        let streaming = self.job.streaming && may_stream && !map.stores_terms();
        let is_first = self.passes.passes[0]
            .elements
            .iter()
            .any(|first| core::ptr::eq(first, map));
        let is_whole_lines = self.plan.arrangement == Arrangement::Lines && self.plan.keeps_terms();
        let job = Job {
            streaming,
            revisits: is_whole_lines && !is_first,
            ..*self.job
        };
        self.for_each_box(stretch, |positions, before| {
            // SAFETY: the box is within the stretch.
            unsafe { self.run_map(&job, map, tile, positions, before, maps) };
        });
    }

    /// A buffer with a value for each position of a stretch, from the one after `before`.
    fn along_positions(&self, base: *mut u8, bytes: u8, stride: usize, before: usize) -> Track {
        let mut track = Track::buffer(base, bytes);
        track.offset = (before * stride) as isize;
        let mut stride = stride;
        for dim in 0..self.plan.grouped.position_dims {
            track.strides[dim] = stride as isize;
            stride = stride.wrapping_mul(self.space.lens[dim]);
        }
        track
    }
}
