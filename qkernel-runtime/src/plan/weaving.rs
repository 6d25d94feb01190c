//! Chooses to take several distant places of a large map in turn.
//!
//! Ice Lake's memory delivers a quarter more to four such **strands** than to one. A load then also
//! follows the stores next to it too late to wait for them, wherever the operands lie in their pages.

use super::cost::is_within;
use super::shortcut::{Method, Shortcut};
use crate::abi::frame::{Frame, MAX_STEP};
use crate::abi::order::STRANDS;
use crate::isa::cpu::{self, Family};
use crate::options::Strategy;
use crate::simd::{CACHE_LINE, PAGE};

/// Strands that load and store less than this together end too soon to gain.
const LEAST_BYTES: usize = 1 << 20;
/// A table or an estimate takes longer to start each turn, which only memory itself hides.
const LEAST_BYTES_IN_A_SHORTCUT: usize = 12 << 20;
/// A row that is not streamed gains only if it leaves the shared cache.
const LEAST_BYTES_UNSTREAMED: usize = 20 << 20;
/// With more instructions for each register that it moves, a loop does not wait for memory.
const MOST_COST: usize = 20;

/// The columns in each strand of a row that is woven by itself, with room for its ends. Long ones
/// start a quarter of a page from each other within their pages, and so share no sets of the cache.
#[inline(always)]
pub(super) fn strand_of_row(method: &Method, frame: &Frame) -> Option<usize> {
    let waits_for_memory = frame.streaming || is_light_and_large(method, frame);
    if !waits_for_memory || method.rereads || !gains(method, frame.columns) {
        return None;
    }
    let most = (frame.columns - 2 * MAX_STEP) / STRANDS;
    let bytes = frame.strips[method.interface.first_store]
        .column
        .unsigned_abs();
    let skew = (PAGE / STRANDS / bytes).next_multiple_of(MAX_STEP);
    Some(match most.checked_sub(skew) {
        Some(rest) if rest >= PAGE => most - rest % PAGE,
        _ => most - most % MAX_STEP,
    })
}

/// The rows from each strand of a streamed frame to the next, which start alike within their cache
/// lines. It is 0 if its rows are not woven.
#[inline]
pub(crate) fn rows_between_strands(method: &Method, frame: &Frame) -> usize {
    let interface = method.interface;
    // The work on params would be done for each turn.
    let repeats_work = frame.params_move && interface.hoisted_cost > 0;
    let suits = matches!(method.shortcut, Shortcut::None) && frame.hoisted.ptr.is_null();
    if !suits || repeats_work || !gains(method, frame.rows * frame.columns) {
        return 0;
    }
    let pitch = frame.strips[interface.first_store].row.unsigned_abs();
    let period = CACHE_LINE >> (pitch | CACHE_LINE).trailing_zeros();
    frame.rows / STRANDS / period * period
}

/// Whether a row that is not streamed waits for memory all the same. An estimate would lose more by
/// redoing the work on its params for each turn.
#[inline(always)]
fn is_light_and_large(method: &Method, frame: &Frame) -> bool {
    let interface = method.interface;
    frame.prefetching
        && frame.columns.saturating_mul(interface.streamed_bytes) >= LEAST_BYTES_UNSTREAMED
        && is_within(interface, MOST_COST)
        && !matches!(method.shortcut, Shortcut::Estimate)
}

/// Whether so many elements gain by being woven. Stores alone gain nothing.
#[inline(never)]
fn gains(method: &Method, elements: usize) -> bool {
    let interface = method.interface;
    let stored_bytes = interface.links[interface.first_store].element_bytes();
    let loads_enough = 2 * (interface.streamed_bytes - stored_bytes) >= stored_bytes;
    let least_bytes = match method.shortcut {
        Shortcut::Table(_) | Shortcut::Estimate => LEAST_BYTES_IN_A_SHORTCUT,
        _ => LEAST_BYTES,
    };
    let is_long = elements.saturating_mul(interface.streamed_bytes) >= least_bytes;
    let pays = cpu::family() == Family::IceLake && loads_enough && is_long;
    pays || method.forced == Some(Strategy::Woven)
}
