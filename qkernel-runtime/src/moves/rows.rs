//! Copies any volume, a unit at a time. The other kernels are faster on the shapes that they take.

use core::mem::swap;

use super::axis::Axis;
use super::registers::{Compiled, Kernel, enter};
use super::volume::{Ends, Volume};
use crate::simd::{HAS_256, Simd, Vector256};

/// From this size the system's copy, which aligns its stores, repays its call.
const LONG_UNIT: usize = 1024;

/// Copies a volume with registers of at most `widest` bytes.
///
/// # Safety
/// The volume must be valid, and the CPU must have such registers.
pub(super) unsafe fn copy(volume: &Volume, widest: usize) {
    let mut part = *volume;
    // A loop of few turns spends them on starting and ending. Within 256 bytes, a strip of such
    // loops stays in L1 while it is visited once for each turn.
    if part.inner.len < 8 && part.inner.len * part.unit <= 256 {
        if part.layers.len > part.outer.len && part.outer.len < 8 {
            swap(&mut part.outer, &mut part.layers);
        }
        if part.outer.len > part.inner.len {
            swap(&mut part.inner, &mut part.outer);
        }
    }
    let kernel = for_unit(part.unit, widest);
    let whole = part.inner;
    let strip = strip_len(&part);
    let mut done = 0;
    while done < whole.len {
        part.inner.len = strip.min(whole.len - done);
        for layer in volume.start.along(whole, done).each(part.layers) {
            part.start = layer;
            // SAFETY: this is a part of the valid volume, and the kernel is its unit's.
            unsafe { kernel(&part) };
        }
        done += part.inner.len;
    }
}

/// How much of the inner axis to do at a time, so that the outer axis finds its lines in L1.
fn strip_len(volume: &Volume) -> usize {
    let Volume { inner, outer, .. } = *volume;
    let shares_lines = outer.to.abs() < inner.to.abs() || outer.from.abs() < inner.from.abs();
    if outer.len == 1 || !shares_lines {
        return inner.len;
    }
    // Lines at such a pitch compete for a few sets of eight ways.
    let collides = |stride: isize| stride != 0 && stride % 1024 == 0;
    if collides(inner.from) || collides(inner.to) {
        8
    } else {
        64
    }
}

/// The kernel that copies the first layer of a volume.
fn for_unit(unit: usize, widest: usize) -> Compiled<Volume> {
    let wide = HAS_256 && widest >= 32;
    match unit {
        1 => plane::<1, 1>,
        2 => plane::<2, 1>,
        3 => plane::<2, 2>,
        4 => plane::<4, 1>,
        5..8 => plane::<4, 2>,
        8 => plane::<8, 1>,
        9..16 => plane::<8, 2>,
        16 => plane::<16, 1>,
        32 if wide => enter::<Volume, Wide<1>, Vector256>,
        17..=32 => plane::<16, 2>,
        33..=64 if wide => enter::<Volume, Wide<2>, Vector256>,
        33..=64 => plane::<32, 2>,
        65..=128 if wide => enter::<Volume, Wide<4>, Vector256>,
        65..LONG_UNIT if wide => enter::<Volume, Wide<MANY>, Vector256>,
        65..LONG_UNIT => plane::<32, MANY>,
        _ => long_units,
    }
}

/// As a count of moves: as many as the unit needs, which is more than two.
const MANY: usize = 0;

/// Copies a unit in `MOVES` moves of `BYTES`, which cover it from both ends and may overlap.
///
/// # Safety
/// The unit must be valid, and over half as long as the moves together.
#[inline(always)]
unsafe fn copy_unit<const BYTES: usize, const MOVES: usize>(ends: Ends, unit: usize) {
    let copy_at = |offset: usize| {
        // SAFETY: each offset below leaves `BYTES` of the unit.
        unsafe {
            let from = ends.from.add(offset);
            from.copy_to_nonoverlapping(ends.to.add(offset), BYTES);
        }
    };
    if MOVES == MANY {
        let mut offset = 0;
        while offset + 2 * BYTES < unit {
            copy_at(offset);
            copy_at(offset + BYTES);
            offset += 2 * BYTES;
        }
        if offset + BYTES < unit {
            copy_at(offset);
        }
    } else {
        copy_at(0);
    }
    if MOVES == 4 {
        copy_at(BYTES);
        copy_at(unit - 2 * BYTES);
    }
    if MOVES != 1 {
        copy_at(unit - BYTES);
    }
}

/// # Safety
/// The first layer must be valid, with a unit that [`copy_unit`] takes.
#[inline(always)]
unsafe fn plane<const BYTES: usize, const MOVES: usize>(volume: &Volume) {
    let Volume { unit, inner, .. } = *volume;
    for line in volume.start.each(volume.outer) {
        for ends in line.each(inner) {
            // SAFETY: this is a unit of the first layer.
            unsafe { copy_unit::<BYTES, MOVES>(ends, unit) };
        }
    }
}

/// [`plane`] with 256-bit moves.
struct Wide<const MOVES: usize>;

impl<const MOVES: usize> Kernel<Volume> for Wide<MOVES> {
    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, volume: Volume) {
        // SAFETY: `for_unit` has matched the moves to the unit of a valid volume.
        unsafe { plane::<32, MOVES>(&volume) }
    }
}

/// # Safety
/// The first layer must be valid.
unsafe fn long_units(volume: &Volume) {
    for line in volume.start.each(volume.outer) {
        for ends in line.each(volume.inner) {
            // SAFETY: this is a unit of the first layer.
            unsafe { ends.from.copy_to_nonoverlapping(ends.to, volume.unit) };
        }
    }
}

/// Copies the units along one axis.
///
/// # Safety
/// As for [`copy`].
pub(super) unsafe fn copy_line(start: Ends, unit: usize, axis: Axis, widest: usize) {
    let line = Volume {
        start,
        unit,
        inner: axis,
        outer: Axis::SINGLE,
        layers: Axis::SINGLE,
    };
    // SAFETY: the caller's units make a valid volume, and the kernel is their size's.
    unsafe { for_unit(unit, widest)(&line) }
}
