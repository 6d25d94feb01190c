//! Rearranges short items, several to a step: it loads a window of the source, permutes it, and
//! stores a register.
//!
//! The outer axis counts the **items**. An item is the units of the inner axis, which is dense in
//! the destination, and in the source is dense, reversed or still. That covers repeats, flips and
//! swapped channels. With masked loads and stores there may also be gaps between items.

use super::axis::Axis;
use super::registers::{Compiled, Kernel, up_to_512};
use super::rows;
use super::volume::{Ends, Volume};
use crate::simd::{BLOCK, Simd, WIDEST};

/// A step with masks takes as long as five plain moves, and so must replace more.
const LEAST_MASKED_MOVES: usize = 6;

/// The longest pitch of items, on either side: two must fit the widest register.
const MAX_PITCH: usize = 32;

/// Stores with gaps between their items wait for their cache lines, unless those are fetched from
/// so many bytes before.
const STORES_AHEAD: usize = 768;

/// `QUOTIENTS[d][n]` is `n / d`. A division would take longer than the rest of the set-up.
static QUOTIENTS: [[u8; 65]; MAX_PITCH + 1] = {
    let mut table = [[0; 65]; MAX_PITCH + 1];
    let mut entry = 65;
    while entry < 65 * table.len() {
        table[entry / 65][entry % 65] = (entry % 65 / (entry / 65)) as u8;
        entry += 1;
    }
    table
};

/// The bytes that an item has in the source.
#[inline(always)]
fn source_bytes(unit: usize, inner: Axis) -> usize {
    unit + (inner.len - 1) * inner.from.unsigned_abs()
}

/// The items of a step, with a window and a register of these sizes.
#[inline(always)]
fn items_per_step(items: Axis, window: usize, register: usize) -> usize {
    let loaded = QUOTIENTS[items.from.unsigned_abs()][window];
    let stored = QUOTIENTS[items.to as usize][register];
    loaded.min(stored).into()
}

/// Whether one permute makes `count` copies each of several elements of so many `bytes`.
#[inline]
pub(crate) fn permutes_repeats(bytes: usize, count: usize) -> bool {
    let longest = if bytes >= 4 { MAX_PITCH } else { BLOCK };
    bytes * count <= longest
}

/// Whether a step with masks can store single elements that are `pitch` bytes apart.
#[inline]
pub(crate) fn scatters(pitch: usize) -> bool {
    pitch * LEAST_MASKED_MOVES <= WIDEST
}

/// The kernel for such items, if it is faster than copying their units one by one.
#[inline]
pub(super) fn kernel(
    unit: usize,
    inner: Axis,
    items: Axis,
    widest: usize,
) -> Option<Compiled<Volume>> {
    let from_pitch = items.from.unsigned_abs();
    let to_pitch = items.to as usize;
    // A layer of under 16 units would be mostly its end.
    if from_pitch.max(to_pitch) > MAX_PITCH || inner.len * items.len < 16 {
        return None;
    }
    let from_gap = from_pitch.checked_sub(source_bytes(unit, inner))?;
    let to_gap = to_pitch.checked_sub(inner.len * unit)?;
    let moves_per_item = inner.len * if unit.is_power_of_two() { 1 } else { 2 };
    let in_words = widest > BLOCK && (unit | from_pitch | to_pitch).is_multiple_of(4);
    let has_gaps = from_gap + to_gap > 0;
    // Only the widest registers have masks. A step without takes as long as two plain moves, but
    // then the end of each layer goes unit by unit.
    let is_short = items.len * to_pitch <= 256;
    // A window of one block fills over two only if its items grow that much.
    let fills_widest = in_words || to_pitch > 2 * from_pitch;
    let (register, least_moves) = if widest == 64 && (has_gaps || is_short || fills_widest) {
        (widest, LEAST_MASKED_MOVES)
    } else if has_gaps {
        return None;
    } else if in_words || to_pitch > from_pitch {
        (widest.min(32), 3)
    } else {
        (BLOCK, 3)
    };
    let pays = |window| items_per_step(items, window, register) * moves_per_item >= least_moves;
    if in_words {
        pays(register).then(|| up_to_512::<Volume, Windows<true>>(register))
    } else {
        (to_pitch <= BLOCK && pays(BLOCK)).then(|| up_to_512::<Volume, Windows<false>>(register))
    }
}

/// A window is a register if whole `WORDS` move, and else one block, loaded into every block.
struct Windows<const WORDS: bool>;

/// Each byte's position, divided by the pitch of some items.
#[derive(Clone, Copy)]
struct Places<R> {
    item: R,
    within_item: R,
}

#[inline(always)]
fn quotients<S: Simd>(s: S, divisor: usize) -> S::Reg {
    // SAFETY: a row of the table is longer than any register.
    unsafe { s.load(QUOTIENTS[divisor].as_ptr()) }
}

#[inline(always)]
fn times<S: Simd>(s: S, a: S::Reg, factor: isize) -> S::Reg {
    s.mul_8(a, s.splat_8(factor as u8))
}

#[inline(always)]
fn places<S: Simd>(s: S, pitch: usize) -> Places<S::Reg> {
    let item = quotients(s, pitch);
    // The products are under 64, so none carries into the next byte.
    let start = s.mul_16(item, s.splat_16(pitch as u16));
    Places {
        item,
        within_item: s.sub_8(quotients(s, 1), start),
    }
}

/// The mask of the first `bytes` of the first `count` items.
#[inline(always)]
fn mask<S: Simd>(s: S, places: Places<S::Reg>, bytes: usize, count: usize) -> S::Reg {
    let in_item = s.lt_i8(places.within_item, s.splat_8(bytes as u8));
    s.and(in_item, s.lt_i8(places.item, s.splat_8(count as u8)))
}

impl<const WORDS: bool> Windows<WORDS> {
    /// # Safety
    /// The window must be readable at `ptr`, or with masks the bytes of it that `mask` names.
    #[inline(always)]
    unsafe fn load<S: Simd>(s: S, ptr: *const u8, mask: S::Reg) -> S::Reg {
        // SAFETY: each arm reads the window that the caller lends.
        unsafe {
            if WORDS {
                s.load_masked(ptr, mask)
            } else {
                s.load_block_masked(ptr, mask)
            }
        }
    }

    /// # Safety
    /// The window must be readable and a register writable, or with masks the bytes that they name.
    #[inline(always)]
    unsafe fn step<S: Simd>(s: S, ends: Ends, indices: S::Reg, [load, store]: [S::Reg; 2]) {
        // SAFETY: these are the two accesses that the caller allows.
        unsafe {
            let window = Self::load(s, ends.from, load);
            s.store_masked(ends.to, Self::permute(s, window, indices), store);
        }
    }

    #[inline(always)]
    fn permute<S: Simd>(s: S, window: S::Reg, indices: S::Reg) -> S::Reg {
        if WORDS {
            s.permute_words(window, indices)
        } else {
            s.permute_bytes(window, indices)
        }
    }
}

impl<const WORDS: bool> Kernel<Volume> for Windows<WORDS> {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, volume: Volume) {
        let Volume { unit, inner, .. } = volume;
        let items = volume.outer;
        let window = if WORDS { S::BYTES } else { BLOCK };
        // `kernel` never asks for this, so it need not be compiled.
        assert!(!WORDS || S::BYTES > BLOCK);
        let from_pitch = items.from.unsigned_abs();
        let to_pitch = items.to as usize;
        let from_bytes = source_bytes(unit, inner);

        // A window has its first item at one end, so that the rest of it holds later items.
        let descends = items.from < 0;
        let first_item = if descends { window - from_bytes } else { 0 };
        let first_unit = first_item + if inner.from < 0 { from_bytes - unit } else { 0 };

        // A stored byte is found from its item, then its unit, then its place in the unit.
        let stored = places(s, to_pitch);
        // SAFETY: a row of the table is longer than any window.
        let unit_of = unsafe { Self::load(s, QUOTIENTS[unit].as_ptr(), s.splat_8(u8::MAX)) };
        let unit_index = Self::permute(s, unit_of, stored.within_item);
        let item_start = times(s, stored.item, items.from);
        let unit_shift = times(s, unit_index, inner.from - unit as isize);
        let in_item = s.add_8(stored.within_item, unit_shift);
        let indices = s.add_8(s.add_8(item_start, in_item), s.splat_8(first_unit as u8));

        // Without masks, a step needs enough items from its own on to fill its register and window.
        let step = items_per_step(items, window, S::BYTES);
        let fill_register = usize::from(QUOTIENTS[to_pitch][S::BYTES - 1]) + 1;
        let fill_window = usize::from(QUOTIENTS[from_pitch][window - 1]) + 1;
        let reach = if S::HAS_MASKS {
            step
        } else {
            fill_register.max(fill_window)
        };
        let loaded = places(s, from_pitch);
        let backward = s.sub_8(s.splat_8(window as u8 - 1), quotients(s, 1));
        macro_rules! masks {
            ($count:expr) => {{
                let mut load = mask(s, loaded, from_bytes, $count);
                if S::HAS_MASKS && descends {
                    load = Self::permute(s, load, backward);
                }
                [load, mask(s, stored, inner.len * unit, $count)]
            }};
        }
        let masks = masks!(step);

        let fetches = S::HAS_MASKS && to_pitch > inner.len * unit;
        let mut left = 0;
        for layer in volume.start.each(volume.layers) {
            let first = layer.offset(-(first_unit as isize), 0);
            let mut ends = first;
            left = items.len;
            while left >= reach + step {
                if fetches {
                    s.prefetch(ends.to.wrapping_add(STORES_AHEAD));
                    s.prefetch(ends.to.wrapping_add(STORES_AHEAD + S::BYTES));
                }
                // SAFETY: the masks name the units of `step` items. Without masks there are no
                // gaps, and what is stored past those items is written again later.
                unsafe {
                    Self::step(s, ends, indices, masks);
                    Self::step(s, ends.along(items, step), indices, masks);
                }
                ends = ends.along(items, 2 * step);
                left -= 2 * step;
            }
            while S::HAS_MASKS && left > 0 {
                let count = left.min(step);
                // SAFETY: the masks name the units of items that are left.
                unsafe { Self::step(s, ends, indices, masks!(count)) };
                ends = ends.along(items, count);
                left -= count;
            }
            while !S::HAS_MASKS && left > 0 && items.len >= reach {
                if left < fill_register {
                    if step < fill_register {
                        break;
                    }
                    // A step that fills its register may be moved back to end with the layer.
                    left = step;
                    ends = first.along(items, items.len - step);
                }
                // The window stops at the end of the source, and the indices move on instead.
                let excess = window.saturating_sub(left * from_pitch) as isize;
                let excess = excess * items.from.signum();
                let indices = s.add_8(indices, s.splat_8(excess as u8));
                // SAFETY: the layer has no gaps, and holds both the window and the register.
                unsafe { Self::step(s, ends.offset(-excess, 0), indices, masks) };
                ends = ends.along(items, step);
                left -= step;
            }
        }
        if !S::HAS_MASKS && left > 0 {
            let rest = Volume {
                start: volume.start.along(items, items.len - left),
                unit,
                inner,
                outer: items.with_len(left),
                layers: volume.layers,
            };
            // SAFETY: this is the end of each layer of the valid volume.
            unsafe { rows::copy(&rest, 0) };
        }
    }
}
