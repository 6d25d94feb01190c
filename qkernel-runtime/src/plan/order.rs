//! Chooses the order of a row's steps, and where they lie.
//!
//! An Intel CPU holds a load back while an earlier store to the same place in another page is under
//! way. Going forwards, that is every load of an input which lies just behind the output within
//! their pages, as it does when both are a power of two in size and were allocated in turn. Going
//! backwards, such a load comes before that store.

use super::cost::is_heavy;
use super::shortcut::{Method, Shortcut};
use super::streaming::{rows_start_lines, splits_lines};
use super::weaving;
use crate::abi::code::Loops;
use crate::abi::frame::{Frame, MAX_STEP, Strip};
use crate::abi::interface::{Access, Interface};
use crate::abi::kinds::{has_aligning_twin, is_light_operator};
use crate::abi::order::Order;
use crate::isa::cpu::{self, Family};
use crate::options::Strategy;
use crate::simd::{CACHE_LINE, FIRST_LEVEL_BYTES, PAGE};

/// A load that is up to this far behind a store, within their pages, may wait for it.
pub(super) const JUST_BEHIND: usize = 767;
/// Steps that stream take longer, so fewer are under way. Such a wait can double their time.
const JUST_BEHIND_A_STREAM: usize = 256;
/// In place, a row that loads and stores so much repays the narrow loops that start and end it.
const ALIGNED_IN_PLACE_FROM_BYTES: usize = 32 << 10;

/// The order for a frame that has no hoisted values, and rows of at least six of the greatest steps.
/// If it `streams_middles`, each is run alone from the start of a line.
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
        Shortcut::Table(_) => (true, is_one_row),
        Shortcut::Estimate => (true, false),
        Shortcut::Permuted(_) | Shortcut::Slim(_) => return Order::Forward,
    };
    // Each line would be streamed in two visits, which takes four times as long.
    if frame.streaming && splits_lines(frame, interface, is_one_row) {
        return Order::Forward;
    }
    if can_weave && let Some(strand) = weaving::strand_of_row(method, frame) {
        return Order::Woven(strand);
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
        && frame.columns.saturating_mul(interface.streamed_bytes) >= 2 * FIRST_LEVEL_BYTES;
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

/// The columns of a frame in place that are best run apart, so that the others start a cache line.
#[inline]
pub(crate) fn head_in_place(interface: &Interface, frame: &Frame) -> usize {
    let is_one_row = frame.rows == 1 && frame.layers == 1;
    let bytes = frame.columns.saturating_mul(interface.streamed_bytes);
    let gains = is_one_row && bytes >= ALIGNED_IN_PLACE_FROM_BYTES && !is_heavy(interface);
    match gains {
        true => frame.strips[interface.first_store].columns_before_a_line(),
        false => 0,
    }
}

/// Whether a loop gains by aligning its heaviest link within each row, where rows start within
/// registers. That may take a step more, which a few whole steps do not repay. No output may be read.
#[inline]
pub(crate) fn aligns_steps(interface: &Interface, loops: &Loops, frame: &Frame) -> bool {
    let Frame { rows, columns, .. } = *frame;
    let is_ragged = columns & (loops.step - 1) != 0;
    let is_long = columns >= 3 * loops.step && (is_ragged || columns > MAX_STEP);
    let is_cached_light_loop = || {
        let waits = has_aligning_twin(interface) && !is_heavy(interface);
        loops.step > 1 && frame.is_cached() && waits
    };
    rows > 1
        && is_long
        && cpu::family() == Family::IceLake
        && is_cached_light_loop()
        && rows_start_within(loops.step * interface.unit, interface, frame)
}

/// Whether the rows of the heaviest link start within registers, and no link like it would lose by
/// aligning those.
#[inline(never)]
fn rows_start_within(register_bytes: usize, interface: &Interface, frame: &Frame) -> bool {
    let offset = |address: usize| address & (register_bytes - 1);
    let heaviest = &frame.strips[interface.heaviest];
    if offset(heaviest.row as usize) != 0 {
        return true;
    }
    // Where narrower rows all start alike, the loop that can align them is not the one that runs.
    let start = offset(heaviest.ptr.addr());
    let mut alike = frame
        .strips
        .iter()
        .filter(|strip| strip.column == heaviest.column);
    start != 0
        && register_bytes == CACHE_LINE
        && alike.all(|strip| offset(strip.ptr.addr()) == start)
}
