//! Chooses to stream each row from its first whole cache line, where they start or end within lines.

use super::shortcut::{Method, Shortcut};
use crate::abi::frame::{Frame, MAX_STEP};
use crate::abi::interface::Access;
use crate::isa::cpu::{self, Family};

/// A row must load and store so much to repay its own call and its ends. That is on Ice Lake, whose
/// plain stores to memory take twice as long as streaming ones.
const LEAST_ROW_BYTES_ON_ICE_LAKE: usize = 2304;
/// The same, where all that it gains is to stream whole lines instead of their parts.
const LEAST_ROW_BYTES_FOR_WHOLE_LINES: usize = 6 << 10;
/// Zen 5 gains only from rows of about 4 KiB of results.
const LEAST_ROW_BYTES: usize = 16 << 10;
/// A shortcut takes so many times as long to start a row.
const SHORTCUT_START: usize = 3;

/// Whether a frame that is to be streamed, and whose rows are not whole lines, gains in that way.
/// If the exact loop `can_stream` it all the same, that stores parts of lines.
pub(crate) fn streams_middles(method: &Method, frame: &Frame, can_stream: bool) -> bool {
    let interface = method.interface;
    let links = interface.links.iter();
    let mut stores = links.filter(|link| link.access == Access::Store);
    let (Some(store), None) = (stores.next(), stores.next()) else {
        return false;
    };
    let results = &frame.strips[interface.first_store];
    let starts = results.ptr.addr() | (results.row | results.layer) as usize;
    let reaches_lines = store.channels == 1 && starts.is_multiple_of(store.bytes.into());

    let mut least_bytes = match cpu::family() {
        Family::IceLake if can_stream => LEAST_ROW_BYTES_FOR_WHOLE_LINES,
        Family::IceLake => LEAST_ROW_BYTES_ON_ICE_LAKE,
        _ if can_stream => return false,
        _ => LEAST_ROW_BYTES,
    };
    match method.shortcut {
        Shortcut::None => {}
        _ if frame.hoisted.ptr.is_null() => least_bytes *= SHORTCUT_START,
        _ => return false,
    }
    let is_long =
        frame.columns >= 2 * MAX_STEP && frame.columns * interface.streamed_bytes >= least_bytes;
    reaches_lines && is_long && method.loops.step > 1 && !method.rereads
}
