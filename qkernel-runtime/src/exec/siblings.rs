//! Finds inputs that are the interleaved channels of one tensor, so that one pass can split them.

use core::ptr::with_exposed_provenance_mut;

use arrayvec::ArrayVec;

use crate::abi::frame::Strip;
use crate::abi::interface::{Access, Link};
use crate::plan::feed::Feed;
use crate::plan::space::Space;
use crate::plan::track::Track;

/// The most channels that a move splits at once.
const MOST_CHANNELS: usize = 4;

/// Inputs that each take one value of every element of the same tensor, and together take all. The
/// first of them leads: it has the buffer, with a plane for each.
pub(super) struct Siblings {
    /// The index of each channel's link.
    members: ArrayVec<usize, MOST_CHANNELS>,
    /// All of them as one input.
    pub(super) track: Track,
    pub(super) link: Link,
}

impl Siblings {
    /// The first such inputs among those that go through buffers.
    #[inline(never)]
    pub(super) fn find(space: &Space, links: &[Link], feeds: &[Feed]) -> Option<Self> {
        let is_plain = |&index: &usize| {
            let (track, link) = (&space.tracks[index], links[index]);
            let is_buffered_input = link.access == Access::Load && feeds[index] == Feed::Columns;
            is_buffered_input && link.channels == 1 && track.is_native() && !track.has_blocks()
        };
        let inputs = (0..links.len()).filter(is_plain);
        let led_by = |lead: usize| {
            let first = &space.tracks[lead];
            let count = first.strides[0];
            // Rows of two elements or more overlap, and so lie in one allocation.
            let may_lead = (2..=MOST_CHANNELS as isize).contains(&count) && space.lens[0] > 1;
            may_lead.then_some(())?;
            let mut members = ArrayVec::new();
            for channel in 0..count {
                let is_channel = |&index: &usize| is_channel(&space.tracks[index], first, channel);
                members.push(inputs.clone().find(is_channel)?);
            }
            let track = Track {
                base: with_exposed_provenance_mut(first.base.addr()),
                channel: 1,
                ..*first
            };
            let link = Link {
                channels: count as _,
                ..links[lead]
            };
            Some(Self {
                members,
                track,
                link,
            })
        };
        inputs.clone().find_map(led_by)
    }

    #[inline(always)]
    pub(super) fn is_lead(&self, index: usize) -> bool {
        self.members[0] == index
    }

    /// Whether a link is one of the others.
    #[inline(always)]
    pub(super) fn is_led(&self, index: usize) -> bool {
        self.members[1..].contains(&index)
    }

    /// Points each one's strip at its plane, once the lead's is at the buffer.
    #[inline]
    pub(super) fn share(&self, strips: &mut [Strip]) {
        let lead = strips[self.members[0]];
        for (channel, &index) in self.members.iter().enumerate() {
            let ptr = lead.address(0, 0, channel);
            strips[index] = Strip { ptr, ..lead };
        }
    }
}

/// Whether `track` lies as `first` does, so many values on. Its memory is exposed, since that of
/// `first` need not have been borrowed so far.
fn is_channel(track: &Track, first: &Track, channel: isize) -> bool {
    let start = track.address(track.offset).expose_provenance();
    let is_alike = track.bits == first.bits && track.strides == first.strides;
    is_alike && start == first.address(first.offset + channel).addr()
}
