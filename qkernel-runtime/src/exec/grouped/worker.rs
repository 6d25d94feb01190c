//! One thread's buffers, and the passes over a tile of groups.

use core::ops::Range;

use super::folding::Folding;
use super::maps::{Extent, Maps};
use crate::abi::routine::{Map, Pass, Passes, Search, Source, Values};
use crate::exec::job::Job;
use crate::exec::scratch::Scratch;
use crate::fold::{self, NOT_FOUND, Terms};
use crate::moves::{self, Axis, MAX_AXES};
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
                let positions = self.total(search.position).cast::<u64>();
                for group in 0..tile.groups {
                    positions.add(group).write(NOT_FOUND);
                }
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
        let job = Job {
            streaming,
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

    /// # Safety
    /// The box is within a stretch, after `before` of its positions, and what the map reads of it
    /// has been written.
    unsafe fn run_map(
        &self,
        job: &Job,
        map: &'static Map,
        tile: &GroupTile,
        positions: &PositionBox,
        before: usize,
        maps: &mut Maps,
    ) {
        let extent = MapExtent {
            worker: self,
            map,
            tile,
            positions,
            before,
        };
        // SAFETY: each track is its source's over the box, and the buffers are this thread's.
        unsafe { maps.run(job, map, &extent) };
    }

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
    unsafe fn fold(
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
    unsafe fn search(&self, search: &Search, tile: &GroupTile, stretch: &Range<usize>) -> bool {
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

/// A box of a tile, as one map sees it.
struct MapExtent<'a> {
    worker: &'a Worker<'a>,
    map: &'static Map,
    tile: &'a GroupTile,
    positions: &'a PositionBox,
    /// The positions of the stretch that come before the box.
    before: usize,
}

impl MapExtent<'_> {
    fn origin(&self, dim: usize) -> usize {
        // Each is 0 along the other's dimensions.
        self.tile.origin[dim] + self.positions.origin[dim]
    }
}

impl Extent for MapExtent<'_> {
    fn rank(&self) -> usize {
        self.worker.space.rank
    }

    fn len(&self, dim: usize) -> usize {
        if dim == self.worker.plan.dim {
            self.tile.groups
        } else {
            self.positions.lens[dim]
        }
    }

    fn track(&self, link: usize) -> Track {
        let worker = self.worker;
        let bytes = self.map.code.interface.links[link].bytes;
        let (position_stride, group_stride) = worker.term_strides(self.tile);
        let (mut track, across_groups) = match self.map.sources[link] {
            Source::Port(port) => {
                let mut track = worker.space.tracks[usize::from(port)];
                for dim in 0..self.rank() {
                    track.skip(dim, self.origin(dim));
                }
                return track;
            }
            Source::Length => return Track::single(worker.plan.grouped.len as u64, bytes),
            Source::Index => {
                return worker.along_positions(worker.index.cast(), bytes, 1, self.before);
            }
            Source::Total(total) => (Track::buffer(worker.total(total), bytes), 1),
            Source::Term(term) => {
                let base = worker.terms[usize::from(term)];
                (
                    worker.along_positions(base, bytes, position_stride, self.before),
                    group_stride,
                )
            }
        };
        if self.tile.groups > 1 {
            track.strides[worker.plan.dim] = across_groups as isize;
        }
        track
    }

    #[inline(always)]
    fn offset(&self, link: usize) -> isize {
        let worker = self.worker;
        match self.map.sources[link] {
            Source::Port(port) => {
                let track = &worker.space.tracks[usize::from(port)];
                track.offset_at((0..self.rank()).map(|dim| self.origin(dim)))
            }
            Source::Length | Source::Total(_) => 0,
            Source::Index => self.before as isize,
            Source::Term(_) => (self.before * worker.term_strides(self.tile).0) as isize,
        }
    }
}
