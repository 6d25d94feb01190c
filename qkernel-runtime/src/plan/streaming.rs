//! Streams an output from a buffer, where its rows start at addresses that a loop cannot stream to.

use super::feed::{Feed, Rows};
use super::shortcut::Method;
use super::space::Space;
use super::tiling::Tiling;
use crate::isa::cpu::{self, Family};
use crate::simd::STREAMING_ALIGNMENT;

/// A shorter row has too few whole cache lines to repay the second pass.
const LEAST_ROW_BYTES: usize = 768;

/// Feeds the first output through a buffer and returns the tiling for that, if it pays and fits
/// `room`. It pays on Ice Lake, whose plain stores to memory take twice as long as streaming ones.
#[inline(never)]
pub(super) fn buffer_unaligned_rows(
    space: &Space,
    method: &Method,
    rows: &Rows,
    feeds: &mut [Feed],
    room: usize,
    is_forced: bool,
) -> Option<Tiling> {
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
    let is_wanted = cpu::family() == Family::IceLake || is_forced;
    let pays = is_wanted && !are_aligned && rows.len * track.bytes() >= LEAST_ROW_BYTES;
    if !has_plain_rows || !pays {
        return None;
    }
    feeds[store] = Feed::Columns;
    let tiling = Tiling::new(space, method, rows, feeds, room);
    if tiling.bytes > room {
        feeds[store] = Feed::Direct;
        return None;
    }
    Some(tiling)
}
