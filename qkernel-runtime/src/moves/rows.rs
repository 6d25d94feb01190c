//! Copies any volume, a unit at a time. The other kernels are faster on the shapes that they take.

use core::mem::swap;

use super::axis::Axis;
use super::registers::{Compiled, Kernel, enter};
use super::volume::{Ends, Volume};
use crate::simd::{HAS_256, Simd, Vector256};

/// From this size the system's copy, which aligns its stores, repays its call.
const SYSTEM_COPY: usize = 1024;

/// Copies a volume with registers of at most `widest` bytes.
///
/// # Safety
/// The volume must be valid, and the CPU must have such registers.
pub(super) unsafe fn copy(volume: &Volume, widest: usize) {
    let unit = volume.unit;
    let mut inner = volume.inner.get();
    let mut outer = volume.outer.get();
    let mut layers = volume.layers.get();
    // A loop of few turns spends them on starting and ending. Within 256 bytes, a strip of such
    // loops stays in L1 while it is visited once for each turn.
    if inner.len < 8 && inner.len * unit <= 256 {
        if layers.len > outer.len && outer.len < 8 {
            swap(&mut outer, &mut layers);
        }
        if outer.len > inner.len {
            swap(&mut inner, &mut outer);
        }
    }
    let kernel = for_unit(unit, widest);
    let strip = strip_len(inner, outer);
    let mut plane = Plane {
        start: volume.start,
        unit,
        inner,
        outer,
    };
    let mut done = 0;
    while done < inner.len {
        plane.inner.len = strip.min(inner.len - done);
        for layer in volume.start.along(inner, done).each(layers) {
            plane.start = layer;
            // SAFETY: this is a part of the valid volume, and the kernel is its unit's.
            unsafe { kernel(&plane) };
        }
        done += strip;
    }
}

/// One layer of a volume.
#[derive(Clone, Copy)]
struct Plane {
    start: Ends,
    unit: usize,
    inner: Axis,
    outer: Axis,
}

/// How much of the inner axis to do at a time, so that the outer axis finds its lines in L1.
fn strip_len(inner: Axis, outer: Axis) -> usize {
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

/// The kernel for units of a size.
#[inline(never)]
fn for_unit(unit: usize, widest: usize) -> Compiled<Plane> {
    let wide = HAS_256 && widest >= 32;
    match unit {
        1 => copy_plane::<1, 1>,
        2 => copy_plane::<2, 1>,
        3 => copy_plane::<2, 2>,
        4 => copy_plane::<4, 1>,
        5..8 => copy_plane::<4, 2>,
        8 => copy_plane::<8, 1>,
        9..16 => copy_plane::<8, 2>,
        16 => copy_plane::<16, 1>,
        32 if wide => enter::<Plane, Wide<1>, Vector256>,
        17..=32 => copy_plane::<16, 2>,
        33..=64 if wide => enter::<Plane, Wide<2>, Vector256>,
        33..=64 => copy_plane::<32, 2>,
        65..=96 if wide => enter::<Plane, Wide<3>, Vector256>,
        97..=128 if wide => enter::<Plane, Wide<4>, Vector256>,
        65..SYSTEM_COPY if wide => enter::<Plane, Wide<MANY>, Vector256>,
        65..SYSTEM_COPY => copy_plane::<32, MANY>,
        _ => long_units,
    }
}

/// As a count of moves: as many as the unit needs, which is more than two.
const MANY: usize = 0;

/// Copies a unit in `MOVES` moves of `BYTES`, which cover it from both ends and may overlap.
///
/// # Safety
/// The unit must be valid, at least one move long, and longer than all but one of them together.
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
    if MOVES >= 3 {
        copy_at(BYTES);
    }
    if MOVES == 4 {
        copy_at(unit - 2 * BYTES);
    }
    if MOVES != 1 {
        copy_at(unit - BYTES);
    }
}

/// # Safety
/// The plane must be valid, with a unit that [`copy_unit`] takes.
#[inline(always)]
unsafe fn copy_plane<const BYTES: usize, const MOVES: usize>(plane: &Plane) {
    let Plane { unit, inner, .. } = *plane;
    for line in plane.start.each(plane.outer) {
        // SAFETY: each call takes a unit of this line of the plane.
        unsafe {
            if const { MOVES == MANY || MOVES > 2 } {
                for ends in line.each(inner) {
                    copy_unit::<BYTES, MOVES>(ends, unit);
                }
                continue;
            }
            // Two units to a turn keep the store port busy. Of an even count, the first goes twice.
            copy_unit::<BYTES, MOVES>(line, unit);
            let end = line.along(inner, inner.len).to;
            let mut ends = line.along(inner, inner.len % 2);
            while ends.to != end {
                copy_unit::<BYTES, MOVES>(ends, unit);
                copy_unit::<BYTES, MOVES>(ends.along(inner, 1), unit);
                ends = ends.along(inner, 2);
            }
        }
    }
}

/// [`copy_plane`] with 256-bit moves.
struct Wide<const MOVES: usize>;

impl<const MOVES: usize> Kernel<Plane> for Wide<MOVES> {
    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, plane: Plane) {
        // SAFETY: `for_unit` has matched the moves to the unit of a valid plane.
        unsafe { copy_plane::<32, MOVES>(&plane) }
    }
}

/// # Safety
/// The plane must be valid.
unsafe fn long_units(plane: &Plane) {
    for line in plane.start.each(plane.outer) {
        for ends in line.each(plane.inner) {
            // SAFETY: this is a unit of the plane.
            unsafe { ends.from.copy_to_nonoverlapping(ends.to, plane.unit) };
        }
    }
}

/// Copies the units along two axes, in that order.
///
/// # Safety
/// As for [`copy`].
#[inline(always)]
pub(super) unsafe fn copy_in_order(
    start: Ends,
    unit: usize,
    [inner, outer]: [Axis; 2],
    widest: usize,
) {
    let plane = Plane {
        start,
        unit,
        inner,
        outer,
    };
    // SAFETY: the caller's units make a valid plane, and the kernel is their size's.
    unsafe { for_unit(unit, widest)(&plane) }
}
