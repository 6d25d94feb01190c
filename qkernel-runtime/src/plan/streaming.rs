//! Which frames can be streamed as they lie, and which are best streamed from the first whole cache
//! line of each row.

use super::shortcut::{Method, Shortcut};
use crate::abi::frame::{Frame, MAX_STEP, Strip};
use crate::abi::interface::{Access, Interface, Link};
use crate::isa::cpu::{self, Family, Level};
use crate::simd::{CACHE_LINE, STREAMING_ALIGNMENT};

/// A row must load and store so much to repay its own call and its ends. That is on Ice Lake, whose
/// plain stores to memory take twice as long as streaming ones.
const LEAST_ROW_BYTES_ON_ICE_LAKE: usize = 2304;
/// The same, where all that it gains is to stream whole lines instead of their parts.
const LEAST_ROW_BYTES_FOR_WHOLE_LINES: usize = 6 << 10;
/// Zen 5 gains only from rows of about 4 KiB of results.
const LEAST_ROW_BYTES: usize = 16 << 10;
/// A shortcut takes so many times as long to start a row.
const SHORTCUT_START: usize = 3;

/// Whether a frame that is to be streamed gains by having its rows' ends written apart. That also
/// lets several rows be woven, if it `weaves_rows`.
#[inline(never)]
pub(crate) fn streams_middles(method: &Method, frame: &Frame, weaves_rows: bool) -> bool {
    let interface = method.interface;
    let can_stream = can_stream(frame, interface);
    let are_whole_lines = can_stream && rows_start_lines(frame, interface);
    if !interface.has_one_store() || (are_whole_lines && !weaves_rows) {
        return false;
    }
    let store = interface.links[interface.first_store];
    let results = &frame.strips[interface.first_store];
    let starts = results.ptr.addr() | (results.row | results.layer) as usize;
    let reaches_lines = store.channels == 1 && starts.is_multiple_of(store.bytes.into());

    let mut least_bytes = match cpu::family() {
        Family::IceLake if can_stream && !weaves_rows => LEAST_ROW_BYTES_FOR_WHOLE_LINES,
        Family::IceLake => LEAST_ROW_BYTES_ON_ICE_LAKE,
        _ if can_stream && !weaves_rows => return false,
        _ => LEAST_ROW_BYTES,
    };
    match method.shortcut {
        Shortcut::None => {}
        Shortcut::Permuted(_) | Shortcut::Slim(_) => return false,
        _ if frame.hoisted.ptr.is_null() => least_bytes *= SHORTCUT_START,
        _ => return false,
    }
    let is_long = frame.columns >= 2 * MAX_STEP
        && frame.columns.saturating_mul(interface.streamed_bytes) >= least_bytes;
    reaches_lines && is_long && method.loops.step > 1 && !method.rereads
}

/// Whether the frame's stores may be streamed.
#[inline]
pub(crate) fn can_stream(frame: &Frame, interface: &Interface) -> bool {
    are_whole_steps(frame.columns, interface) && stores_are_aligned(frame, interface)
}

/// Whether each row of the first output starts a cache line.
#[inline]
pub(super) fn rows_start_lines(frame: &Frame, interface: &Interface) -> bool {
    let pitch = frame.strips[interface.first_store].row.unsigned_abs();
    let rows_agree = frame.rows == 1 || pitch.is_multiple_of(CACHE_LINE);
    rows_agree && frame.starts_lines(interface.first_store)
}

/// Whether streaming in any order but forward could store a cache line in two parts. If `is_aligned`,
/// each row of the first output is run from the start of a line.
#[inline(never)]
pub(super) fn splits_lines(frame: &Frame, interface: &Interface, is_aligned: bool) -> bool {
    let store = interface.first_store;
    let plane = plane_pitch(&frame.strips[store], &interface.links[store]);
    let planes_agree = plane.is_none_or(|pitch| pitch.unsigned_abs().is_multiple_of(CACHE_LINE));
    let starts_lines = is_aligned || rows_start_lines(frame, interface);
    !(interface.has_one_store() && planes_agree && starts_lines)
}

/// The bytes from one channel's plane to the next, if a link's channels lie in planes.
#[inline]
fn plane_pitch(strip: &Strip, link: &Link) -> Option<isize> {
    let has_planes = link.channels > 1 && strip.column == isize::from(link.bytes);
    has_planes.then_some(strip.channel)
}

/// Whether no step of any loop overlaps another. Rust asks for a fence between a streaming store and
/// the next access to its bytes.
#[inline]
pub(crate) fn are_whole_steps(columns: usize, interface: &Interface) -> bool {
    (columns * interface.unit).is_multiple_of(MAX_STEP)
}

pub(crate) fn stores_are_aligned(frame: &Frame, interface: &Interface) -> bool {
    let links = frame.strips.iter().zip(interface.links);
    links
        .filter(|(_, link)| link.access == Access::Store)
        .all(|(strip, link)| {
            let planes = plane_pitch(strip, link);
            let plane = planes.unwrap_or(0);
            let row = if frame.rows > 1 { strip.row } else { 0 };
            // Planes that do not interleave are streamed only in whole lines.
            let has_many_planes = planes.is_some() && !link.interleaves();
            let alignment = if has_many_planes {
                CACHE_LINE
            } else {
                STREAMING_ALIGNMENT
            };
            let is_aligned = frame.has_aligned_layers(strip, alignment)
                && ((row | plane) as usize).is_multiple_of(alignment);
            // Registers that go to distant planes in turn must each fill a line. Parts of
            // lines that reach memory alone take three times as long.
            is_aligned && (plane.unsigned_abs() <= 2 * CACHE_LINE || cpu::has(Level::Avx512))
        })
}
