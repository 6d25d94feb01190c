//! Runs the passes of a kernel that reduces.
//!
//! Threads share whole groups where there are enough. Otherwise `shared` cuts each group's
//! positions. Either way a `worker` takes a tile through its passes, with `folding` and `searching`
//! for the reductions, and `maps` for the maps. Groups that are plain `lines` need no plans for those,
//! even where their results are `scattered`, the work on their totals is `prepared`, or a map does
//! the `summing` of its terms.

mod folding;
pub(super) mod lines;
mod maps;
mod prepared;
mod scattered;
mod searching;
mod shared;
mod summing;
mod work;
mod worker;

use arrayvec::ArrayVec;

pub(super) use self::work::Work;
use self::worker::Worker;
use super::map;
use super::scratch::Scratch;
use crate::abi::frame::Strip;
use crate::options::Strategy;
use crate::plan::direct::MOST_LINKS;
use crate::plan::groups::{GroupTile, Lines};
use crate::plan::pieces::Pieces;
use crate::plan::space::Space;

impl Work<'_> {
    /// # Safety
    /// The space has a valid track for each port, and is numbered as `grouped` says. Nothing else
    /// touches the bytes of its results.
    pub(super) unsafe fn run(&self, space: &Space, scratch: &mut Scratch) {
        let wanted = self.job.pieces;
        let group_dims = self.grouped.position_dims..space.rank;
        // SAFETY: each way covers every group once, and no two pieces share a byte of a result.
        unsafe {
            if wanted == 1 {
                self.run_alone(space, scratch);
            } else if let Some(size) = self.request(space, 0).shared_positions(wanted) {
                shared::run(self, space, size, scratch);
            } else if let Some(pieces) = Pieces::new(space, group_dims, wanted) {
                map::for_each_piece(self.job, space, &pieces, scratch, &|piece, scratch| {
                    self.run_alone(piece, scratch);
                });
            } else {
                self.run_alone(space, scratch);
            }
        }
    }

    /// Does nothing, and returns `None`, unless the groups are rows that suit [`lines`].
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[inline(never)]
    unsafe fn run_as_lines(&self, space: &Space, scratch: &mut Scratch) -> Option<()> {
        let is_free = matches!(
            self.job.forced,
            None | Some(Strategy::Streaming | Strategy::Pieces)
        );
        if !is_free || self.grouped.position_dims != 1 || space.rank != 2 || space.elements() == 0 {
            return None;
        }
        let mut strips = ArrayVec::<Strip, MOST_LINKS>::new();
        for track in &*space.tracks {
            if !track.is_native() || track.has_blocks() {
                return None;
            }
            let bytes = track.bytes() as isize;
            let strip = Strip {
                column: track.strides[0].wrapping_mul(bytes),
                row: track.strides[1].wrapping_mul(bytes),
                channel: track.channel.wrapping_mul(bytes),
                ..Strip::line(track.address(track.offset), 0)
            };
            let strip = strip.fetching(self.job.ahead(), space.lens[0]);
            strips.try_push(strip).ok()?;
        }
        let lines = Lines {
            passes: self.passes,
            ports: self.ports,
            strips: &strips,
            groups: space.lens[1],
            len: space.lens[0],
            rereads: space.tracks.iter().any(|track| track.is_reread),
            large: self.job.large,
            streaming: self.job.streaming,
        };
        // SAFETY: each strip is its port's track over the space.
        unsafe { lines::run(self.job, &lines, &|port| space.tracks[port].dtype, scratch) }
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_alone(&self, space: &Space, scratch: &mut Scratch) {
        // SAFETY: this function's preconditions are those of the other.
        if unsafe { self.run_as_lines(space, scratch) }.is_some() {
            return;
        }
        let plan = self.plan(space, scratch);
        let mut tile = GroupTile::first(space, &plan);
        Worker::with(
            self.job,
            self.passes,
            space,
            &plan,
            scratch,
            &mut |worker, maps| {
                loop {
                    for pass in self.passes.passes {
                        // SAFETY: the tile is within the space, and the passes run in their order.
                        unsafe {
                            worker.map_groups(&tile, pass, maps);
                            worker.sweep(&tile, pass, 0..plan.grouped.len, maps);
                        }
                    }
                    if !tile.advance(space, &plan) {
                        return;
                    }
                }
            },
        );
    }
}
