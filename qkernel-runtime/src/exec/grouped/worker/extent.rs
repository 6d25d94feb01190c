//! Where each link of a map lies over a box of a tile.

use super::Worker;
use crate::abi::routine::{Map, Source};
use crate::exec::grouped::maps::{Extent, Maps};
use crate::exec::job::Job;
use crate::plan::groups::{GroupTile, PositionBox};
use crate::plan::track::Track;

impl Worker<'_> {
    /// # Safety
    /// The box is within a stretch, after `before` of its positions, and what the map reads of it
    /// has been written.
    pub(super) unsafe fn run_map(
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
