//! What every way to run a region's passes starts from.

use super::worker::Worker;
use crate::abi::routine::{Passes, Port};
use crate::exec::job::Job;
use crate::exec::scratch::Scratch;
use crate::plan::groups::{GroupPlan, GroupRequest, Grouped};
use crate::plan::space::Space;

/// The passes of one region of a call.
#[derive(Clone, Copy)]
pub(in crate::exec) struct Work<'a> {
    pub(in crate::exec) job: &'a Job<'a>,
    pub(in crate::exec) passes: &'static Passes,
    pub(in crate::exec) ports: &'a [Port],
    pub(in crate::exec) grouped: Grouped,
    /// The track that is read most.
    pub(in crate::exec) lead: usize,
}

impl Work<'_> {
    pub(super) fn request<'s>(&'s self, space: &'s Space<'s>, room: usize) -> GroupRequest<'s> {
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
    pub(super) fn plan(&self, space: &Space, scratch: &Scratch) -> GroupPlan {
        let room = scratch
            .room()
            .saturating_sub(Worker::room_for_maps(self.passes));
        GroupPlan::new(&self.request(space, room))
    }
}
