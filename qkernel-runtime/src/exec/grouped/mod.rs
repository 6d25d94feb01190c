//! Runs the passes of a kernel that reduces.
//!
//! Threads share whole groups where there are enough. Otherwise `shared` cuts each group's
//! positions. Either way a `worker` takes a tile through its passes, with `folding` for the folds
//! and `maps` for the maps.

mod folding;
mod maps;
mod shared;
mod worker;

use self::worker::Worker;
use super::job::Job;
use super::map;
use super::scratch::Scratch;
use crate::abi::routine::{Passes, Port};
use crate::plan::groups::{GroupPlan, GroupRequest, GroupTile, Grouped};
use crate::plan::pieces::Pieces;
use crate::plan::space::Space;

/// The passes of one region of a call.
#[derive(Clone, Copy)]
pub(super) struct Work<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) passes: &'static Passes,
    pub(super) ports: &'a [Port],
    pub(super) grouped: Grouped,
    /// The track that is read most.
    pub(super) lead: usize,
}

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

    fn request<'s>(&'s self, space: &'s Space<'s>, room: usize) -> GroupRequest<'s> {
        GroupRequest {
            passes: self.passes,
            ports: self.ports,
            space,
            grouped: self.grouped,
            lead: self.lead,
            room,
            forced: self.job.forced,
        }
    }

    /// A plan whose buffers leave room for its maps.
    fn plan(&self, space: &Space, scratch: &Scratch) -> GroupPlan {
        let room = scratch
            .room()
            .saturating_sub(Worker::room_for_maps(self.passes));
        GroupPlan::new(&self.request(space, room))
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_alone(&self, space: &Space, scratch: &mut Scratch) {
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
