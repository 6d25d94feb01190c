//! Copies between any two layouts: picks a kernel and the axes that it takes, and walks the rest.

use super::axis::{Axis, Offsets, bring_to_front, simplify, take, walk};
use super::kit::Kit;
use super::registers::{Compiled, widest};
use super::transpose::Tiles;
use super::volume::{Ends, Volume};
use super::{channels, flip, repeat, rows, windows};
use crate::isa::Isa;

/// So many units take no longer one by one than it takes to choose and start a better kernel.
const FEW_UNITS: usize = 40;

/// From this size a unit fills its registers as it is.
const LONG_UNIT: usize = 32;

/// Copies elements of so many `bytes`, at any alignment. The axes may be in any order, and are
/// overwritten.
///
/// # Safety
/// Each element that the axes reach must be readable from `from` and writable from `to`. No
/// written byte may belong to two elements, or to the source.
#[inline]
pub(crate) unsafe fn copy(isa: Isa, bytes: usize, from: *const u8, to: *mut u8, axes: &mut [Axis]) {
    // SAFETY: this function's preconditions are those of the other.
    unsafe { copy_with(&Kit::WHOLE, isa, bytes, Ends { from, to }, axes) }
}

/// As [`copy`], with only some of the kernels that shuffle.
///
/// # Safety
/// As for [`copy`].
pub(super) unsafe fn copy_with(kit: &Kit, isa: Isa, bytes: usize, ends: Ends, axes: &mut [Axis]) {
    let widest = widest(isa);
    let (origin, mut axes) = simplify(axes, bytes);
    let mut unit = bytes;
    if let Some(first) = axes.first()
        && first.from == bytes as isize
        && first.to == bytes as isize
    {
        unit *= take(&mut axes).len;
    }
    let start = ends.offset(origin.from, origin.to);
    let in_order = match axes {
        [] => Some([Axis::SINGLE; 2]),
        [only] if unit >= LONG_UNIT || only.len <= FEW_UNITS => Some([only.get(), Axis::SINGLE]),
        [first, second] if first.len * second.len > FEW_UNITS => None,
        [first, second] if first.len < second.len => Some([second.get(), first.get()]),
        [first, second] => Some([first.get(), second.get()]),
        _ => None,
    };
    // SAFETY: these are the caller's elements, and the CPU has registers of the `widest` size.
    unsafe {
        match in_order {
            Some(axes) => rows::copy_in_order(start, unit, axes, widest),
            None => copy_volumes(kit, start, unit, axes, widest),
        }
    }
}

/// # Safety
/// The units along the simplified axes must be valid, and the CPU must have the registers.
#[inline(never)]
unsafe fn copy_volumes(kit: &Kit, start: Ends, unit: usize, mut axes: &mut [Axis], widest: usize) {
    let is_dense = |axis: &Axis| axis.from.unsigned_abs() == unit;
    if axes[0].from != 0
        && let Some(index @ 2..) = axes.iter().position(is_dense)
    {
        // The source is dense along this axis, so it shares cache lines with the first.
        bring_to_front(&mut axes[1..], index - 1);
    }
    let mut volume = Volume {
        start,
        unit,
        inner: take(&mut axes),
        outer: take(&mut axes),
        layers: Axis::SINGLE,
    };
    let method = choose(kit, &mut volume, widest);
    if volume.layers.len == 1 {
        // A volume of few units would not repay its start, so it takes an axis that is long enough.
        let plane = volume.inner.len * volume.outer.len;
        let is_long = |axis: &Axis| plane * axis.len > FEW_UNITS;
        if let Some(index @ 1..) = axes.iter().position(is_long) {
            bring_to_front(axes, index);
        }
        volume.layers = take(&mut axes);
    }
    // SAFETY: the volume is the caller's elements at one position of the other axes, and the method
    // was chosen for its shape, among those whose registers the CPU has.
    unsafe {
        if axes.is_empty() {
            return method.run(&volume, widest);
        }
        let start = volume.start;
        walk(axes, Offsets::default(), &mut |offsets| {
            volume.start = start.offset(offsets.from, offsets.to);
            method.run(&volume, widest);
        });
    }
}

/// A way to copy a volume.
#[derive(Clone, Copy)]
enum Method {
    Kernel(Compiled<Volume>),
    Split(Compiled<Volume>),
    Tiles(&'static Tiles),
    Rows,
}

impl Method {
    /// # Safety
    /// The volume must be valid, and `widest` and its shape those that the method was chosen for.
    #[inline(always)]
    unsafe fn run(self, volume: &Volume, widest: usize) {
        // SAFETY: the volume is valid, and `choose` has checked what each method asks.
        unsafe {
            match self {
                Self::Kernel(kernel) => kernel(volume),
                Self::Split(kernel) => channels::split(kernel, volume),
                Self::Tiles(tiles) => tiles.copy(volume),
                Self::Rows => rows::copy(volume, widest),
            }
        }
    }
}

/// Picks the method for a volume of one layer, and arranges its axes for that.
#[inline(always)]
fn choose(kit: &Kit, volume: &mut Volume, widest: usize) -> Method {
    let unit = volume.unit;
    let inner = volume.inner;
    let outer = volume.outer;
    if unit >= LONG_UNIT || widest == 0 {
        return Method::Rows;
    }
    let is_dense = |stride: isize| stride.unsigned_abs() == unit;

    if is_dense(inner.to) && (inner.from == 0 || is_dense(inner.from)) {
        if let Some(kernel) = repeat::of_words(unit, inner, outer, widest) {
            return Method::Kernel(kernel);
        }
        if let Some(kernel) = windows::kernel(unit, inner, outer, widest) {
            return Method::Kernel(kernel);
        }
        if inner.from == 0
            && let Some(kernel) = repeat::kernel(unit, inner.len, widest)
        {
            return Method::Kernel(kernel);
        }
        if let Some(kernel) = flip::kernel(unit, inner, widest) {
            return Method::Kernel(kernel);
        }
    } else if is_dense(inner.to) {
        let shuffles = kit.channels(unit);
        if is_dense(outer.from) {
            if outer.from < 0 {
                let mut corner = Offsets::default();
                volume.outer.reverse(&mut corner);
                volume.start = volume.start.offset(corner.from, corner.to);
            }
            if let Some(kernel) = channels::merging(shuffles, unit, inner, volume.outer, widest) {
                return Method::Kernel(kernel);
            }
            if let Some(kernel) = channels::splitting(shuffles, unit, inner, volume.outer, widest) {
                return Method::Split(kernel);
            }
            if let Some(tiles) = Tiles::fitting(kit.narrow_tiles(unit), unit, inner, outer, widest)
            {
                return Method::Tiles(tiles);
            }
        }
        if let Some(kernel) = channels::picking(shuffles, unit, inner, widest) {
            return Method::Kernel(kernel);
        }
    }

    // Items of one unit: along the inner axis, or the outer if that is too short.
    let (items, layers) = if inner.len < 8 {
        (volume.outer, inner)
    } else {
        (inner, volume.outer)
    };
    let Some(kernel) = windows::kernel(unit, Axis::SINGLE, items, widest) else {
        return Method::Rows;
    };
    volume.inner = Axis::SINGLE;
    volume.outer = items;
    volume.layers = layers;
    Method::Kernel(kernel)
}
