//! Streams an output from a buffer, where its rows start at addresses that a loop cannot stream to.

use super::feed::Feed;
use super::map::{Plan, Request};
use super::tiling::Tiling;
use crate::isa::cpu::{self, Family};
use crate::simd::STREAMING_ALIGNMENT;

/// A shorter row has too few whole cache lines to repay the second pass.
const LEAST_ROW_BYTES: usize = 768;

/// Changes a plan whose results are to be streamed, if that pays. It does on Ice Lake, whose plain
/// stores to memory take twice as long as streaming ones.
#[inline(never)]
pub(super) fn buffer_unaligned_rows(request: &Request, plan: &mut Plan, feeds: &mut [Feed]) {
    let Request { space, room, .. } = *request;
    let Plan { method, rows, .. } = *plan;
    let store = method.interface.first_store;
    let track = &space.tracks[store];
    let has_plain_rows = feeds[store] == Feed::Direct
        && method.interface.links[store].channels == 1
        && space.rank > 1
        && rows.joined == 1
        && rows.step > 1;
    let pitch = track.strides[rows.dim]
        .unsigned_abs()
        .wrapping_mul(track.bytes());
    let start = track.address(track.offset).addr();
    let are_aligned = (start | pitch).is_multiple_of(STREAMING_ALIGNMENT);
    let is_wanted = cpu::family() == Family::IceLake || request.forced.is_some();
    let pays = is_wanted && !are_aligned && rows.len * track.bytes() >= LEAST_ROW_BYTES;
    if !has_plain_rows || !pays {
        return;
    }
    feeds[store] = Feed::Columns;
    let tiling = Tiling::new(space, &method, &rows, feeds, room);
    if tiling.bytes > room {
        feeds[store] = Feed::Direct;
        return;
    }
    plan.tiling = tiling;
    plan.rows.streams_from_buffer = true;
}
