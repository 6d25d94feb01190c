//! Chooses the order of a row's steps, and where they lie.
//!
//! **Backwards.** An Intel CPU holds a load back while an earlier store to the same place in another
//! page is under way. Going forwards, that is every load of an input which lies just behind the
//! output within their pages, as it does when both are a power of two in size and were allocated in
//! turn. Going backwards, such a load comes before that store.
//!
//! **Woven.** Ice Lake's prefetcher keeps only so many lines of one page under way, so memory
//! delivers a quarter more to several distant places that are read in turn. A load then also
//! follows the stores next to it too late to wait for them.

use super::shortcut::{Method, Shortcut};
use super::streaming::{rows_start_lines, splits_lines};
use crate::abi::code::Loops;
use crate::abi::frame::{Frame, MAX_STEP, Strip};
use crate::abi::interface::{Access, Interface};
use crate::abi::kinds::{has_aligning_twin, is_light_operator};
use crate::abi::order::{Order, STRANDS};
use crate::isa::cpu::{self, Family};
use crate::options::Strategy;
use crate::simd::{CACHE_LINE, FIRST_LEVEL_BYTES};

const PAGE: usize = 4096;
/// A load that is up to this far behind a store, within their pages, may wait for it.
pub(super) const JUST_BEHIND: usize = 767;
/// Steps that stream take longer, so fewer are under way. Such a wait can double their time.
const JUST_BEHIND_A_STREAM: usize = 256;

/// Strands that load and store less than this together end too soon to gain.
const LEAST_WOVEN_BYTES: usize = 1 << 20;
/// A row that is not streamed gains only if it leaves the shared cache.
const LEAST_WOVEN_BYTES_UNSTREAMED: usize = 20 << 20;
/// With more instructions for each register that it moves, a loop does not wait for memory.
const MOST_WOVEN_COST: usize = 20;

/// The order for a frame that has no hoisted values, and rows of at least six of the greatest steps.
/// If it `streams_middles`, each
/// is run alone from the start of a line.
#[inline(always)]
pub(crate) fn of_steps(method: &Method, frame: &Frame, streams_middles: bool) -> Order {
    let Method {
        interface, loops, ..
    } = *method;
    let is_one_row = frame.rows == 1 || streams_middles;
    // Only the exact loop takes several rows backwards, since those become its layers.
    let (can_weave, can_reverse) = match method.shortcut {
        Shortcut::None => (loops.step > 1, loops.step > 1),
        Shortcut::Shuffle => (true, frame.streaming),
        Shortcut::Table(_) => (true, is_one_row && !frame.streaming),
        Shortcut::Estimate => (true, false),
        Shortcut::Permuted(_) => return Order::Forward,
    };
    // Each line would be streamed in two visits, which takes four times as long.
    if frame.streaming && splits_lines(frame, interface, is_one_row) {
        return Order::Forward;
    }
    let waits_for_memory = frame.streaming || is_light_and_large(method, frame);
    if waits_for_memory && can_weave && !method.rereads && gains_by_weaving(method, frame.columns) {
        return Order::Woven(strand(frame, interface));
    }
    // In place no step can be taken twice, to end the others or to align them.
    let is_ragged = method.rereads && frame.columns & (loops.step - 1) != 0;
    let straddles = method.rereads && !rows_start_lines(frame, interface);
    let is_table = matches!(method.shortcut, Shortcut::Table(_));
    let gains = || !straddles && gains_backward(interface, is_table, frame);
    match can_reverse && !is_ragged && (method.forced == Some(Strategy::Backward) || gains()) {
        true => Order::Backward(loops.step),
        false => Order::Forward,
    }
}

/// Whether a row that is not streamed waits for memory all the same. An estimate would lose more by
/// redoing the work on its params for each turn.
#[inline(always)]
fn is_light_and_large(method: &Method, frame: &Frame) -> bool {
    let Interface {
        cost,
        streamed_bytes,
        ..
    } = *method.interface;
    frame.prefetching
        && frame.columns * streamed_bytes >= LEAST_WOVEN_BYTES_UNSTREAMED
        && cost as usize <= MOST_WOVEN_COST * streamed_bytes
        && !matches!(method.shortcut, Shortcut::Estimate)
}

/// Whether so many elements gain by being woven. Stores alone gain nothing.
#[inline(never)]
fn gains_by_weaving(method: &Method, elements: usize) -> bool {
    let interface = method.interface;
    let stored_bytes = interface.links[interface.first_store].element_bytes();
    let loads_enough = 2 * (interface.streamed_bytes - stored_bytes) >= stored_bytes;
    let is_long = elements * interface.streamed_bytes >= LEAST_WOVEN_BYTES;
    let gains = cpu::family() == Family::IceLake && loads_enough && is_long;
    gains || method.forced == Some(Strategy::Woven)
}

/// The columns in each strand of a row, with room for its ends. Long ones start a quarter of a page
/// from each other within their pages, so that they share no sets of the cache.
fn strand(frame: &Frame, interface: &Interface) -> usize {
    let most = (frame.columns - 2 * MAX_STEP) / STRANDS;
    let bytes = frame.strips[interface.first_store].column.unsigned_abs();
    let skew = (PAGE / STRANDS / bytes).next_multiple_of(MAX_STEP);
    match most.checked_sub(skew) {
        Some(rest) if rest >= PAGE => most - rest % PAGE,
        _ => most - most % MAX_STEP,
    }
}

/// Whether a frame that is streamed has rows to take in turn.
#[inline(always)]
pub(crate) fn weaves_rows(method: &Method, frame: &Frame) -> bool {
    frame.rows >= STRANDS && rows_between_strands(method, frame) > 0
}

/// The rows from each strand of a streamed frame to the next, which start alike within their cache
/// lines. It is 0 if its rows are not woven.
#[inline(never)]
pub(crate) fn rows_between_strands(method: &Method, frame: &Frame) -> usize {
    let interface = method.interface;
    // The work on params would be done for each turn.
    let repeats_work = frame.params_move && interface.hoisted_cost > 0;
    let suits = matches!(method.shortcut, Shortcut::None) && frame.hoisted.ptr.is_null();
    if !suits || repeats_work || !gains_by_weaving(method, frame.rows * frame.columns) {
        return 0;
    }
    let pitch = frame.strips[interface.first_store].row.unsigned_abs();
    let period = CACHE_LINE >> (pitch | CACHE_LINE).trailing_zeros();
    frame.rows / STRANDS / period * period
}

/// Whether `address` is behind `other` within their pages, by no more than `reach`.
#[inline(always)]
pub(super) fn is_behind(address: usize, other: usize, reach: usize) -> bool {
    (1..=reach).contains(&(other.wrapping_sub(address) % PAGE))
}

/// Whether an exact loop or a table gains by going backwards along the rows of a frame.
#[inline]
pub(crate) fn gains_backward(interface: &Interface, is_table: bool, frame: &Frame) -> bool {
    // From the first-level cache, the longer loop costs as much as the wait. From the shared one, or
    // in a heavier step, the wait is hidden.
    let is_second_level_row = frame.is_cached()
        && frame.rows == 1
        && frame.columns * interface.streamed_bytes >= 2 * FIRST_LEVEL_BYTES;
    let is_light = is_table || is_light_operator(interface);
    let may_wait = frame.streaming || (is_second_level_row && is_light);
    may_wait && cpu::family() == Family::IceLake && waits(interface, is_table, frame)
}

/// Whether some input would wait going forwards, and none going backwards.
#[inline(never)]
fn waits(interface: &Interface, is_table: bool, frame: &Frame) -> bool {
    // From the second-level cache, an exact loop that loads one stream has time to spare.
    let (reach, least_inputs) = match (frame.streaming, is_table) {
        (true, _) => (JUST_BEHIND_A_STREAM, 1),
        (false, true) => (JUST_BEHIND, 1),
        (false, false) => (JUST_BEHIND, 2),
    };
    let store = &frame.strips[interface.first_store];
    let keeps_distance = |strip: &Strip| {
        let drift = store.row.wrapping_sub(strip.row) as usize;
        strip.column == store.column && (frame.rows == 1 || drift.is_multiple_of(PAGE))
    };
    let mut inputs = 0;
    let mut has_one_behind = false;
    for (link, strip) in interface.links.iter().zip(frame.strips) {
        if link.access != Access::Load || !keeps_distance(strip) {
            continue;
        }
        if is_behind(store.ptr.addr(), strip.ptr.addr(), reach) {
            return false;
        }
        inputs += 1;
        has_one_behind |= is_behind(strip.ptr.addr(), store.ptr.addr(), reach);
    }
    has_one_behind && inputs >= least_inputs
}

/// Whether a loop gains by aligning its stores within each row, where rows start within registers.
/// That may take a step more, which a few whole steps do not repay. No output may be read.
#[inline]
pub(crate) fn aligns_steps(interface: &Interface, loops: &Loops, frame: &Frame) -> bool {
    let Frame { rows, columns, .. } = *frame;
    let pitch = frame.strips[interface.first_store].row as usize;
    let register_bytes = loops.step * interface.unit;
    let rows_differ = rows > 1 && pitch & (register_bytes - 1) != 0;
    let is_ragged = columns & (loops.step - 1) != 0;
    let is_long = columns >= 3 * loops.step && (is_ragged || columns > MAX_STEP);
    let is_cached_light_loop =
        || loops.step > 1 && frame.is_cached() && has_aligning_twin(interface);
    rows_differ && is_long && cpu::family() == Family::IceLake && is_cached_light_loop()
}
