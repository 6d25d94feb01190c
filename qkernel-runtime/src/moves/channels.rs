//! Merges, splits and picks two to four interleaved channels.

use super::axis::Axis;
use super::registers::{BLOCK, Compiled, Kernel, Steps, up_to_256};
use super::volume::Volume;
use crate::simd::Simd;

/// The instance of a kernel for a count of channels and a unit, if there is one.
macro_rules! instance {
    ($kernel:ident, $channels:expr, $unit:expr, $register:expr) => {
        match $channels {
            2 => instance!(@ $kernel, 2, $unit, $register),
            3 => instance!(@ $kernel, 3, $unit, $register),
            4 => instance!(@ $kernel, 4, $unit, $register),
            _ => None,
        }
    };
    (@ $kernel:ident, $n:literal, $unit:expr, $register:expr) => {
        match $unit {
            1 => Some(up_to_256::<Volume, $kernel<$n, 1>>($register)),
            2 => Some(up_to_256::<Volume, $kernel<$n, 2>>($register)),
            4 => Some(up_to_256::<Volume, $kernel<$n, 4>>($register)),
            8 => Some(up_to_256::<Volume, $kernel<$n, 8>>($register)),
            _ => None,
        }
    };
}

/// The kernel for a transposition, as `transpose::kernel` describes it, if one of its sides is a
/// few interleaved channels.
#[inline]
pub(super) fn transposing(
    unit: usize,
    inner: Axis,
    outer: Axis,
    widest: usize,
) -> Option<Compiled<Volume>> {
    let merge_register = widest.min(outer.len * unit);
    let split_register = widest.min(inner.len * unit);
    if inner.len <= 4 && outer.to == (inner.len * unit) as isize && merge_register >= BLOCK {
        instance!(Merge, inner.len, unit, merge_register)
    } else if inner.from == (outer.len * unit) as isize && split_register >= BLOCK {
        instance!(Split, outer.len, unit, split_register)
    } else {
        None
    }
}

/// The kernel for an inner axis that is dense in the destination, if it is one channel of a few.
#[inline]
pub(super) fn picking(unit: usize, inner: Axis, widest: usize) -> Option<Compiled<Volume>> {
    // The optimiser's loop leaves up to 32 elements to scalar code.
    if widest < BLOCK || inner.len < 64 || !unit.is_power_of_two() {
        return None;
    }
    instance!(Pick, inner.from >> unit.trailing_zeros(), unit, widest)
        .filter(|_| inner.from & (unit as isize - 1) == 0)
}

/// The inner axis is the channels of the destination. The outer one fills at least a register.
struct Merge<const N: usize, const UNIT: usize>;

impl<const N: usize, const UNIT: usize> Kernel<Volume> for Merge<N, UNIT> {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, volume: Volume) {
        for layer in volume.start.each(volume.layers) {
            for offset in Steps::new(0, volume.outer.len * UNIT, S::BYTES) {
                // SAFETY: a register of each channel follows the offset, and so do their places.
                unsafe {
                    let mut channels = [s.splat_32(0); N];
                    for (index, channel) in channels.iter_mut().enumerate() {
                        *channel = s.load(layer.along(volume.inner, index).from.add(offset));
                    }
                    let merged = s.interleave::<N, UNIT>(channels);
                    let to = layer.to.add(N * offset);
                    to.cast::<[S::Reg; N]>().write_unaligned(merged);
                }
            }
        }
    }
}

/// The outer axis is the channels of the source. The inner one fills at least a register.
struct Split<const N: usize, const UNIT: usize>;

impl<const N: usize, const UNIT: usize> Kernel<Volume> for Split<N, UNIT> {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, volume: Volume) {
        for layer in volume.start.each(volume.layers) {
            for offset in Steps::new(0, volume.inner.len * UNIT, S::BYTES) {
                // SAFETY: a register of each channel follows the offset, and so do their places.
                unsafe {
                    let channels = s.load_interleaved::<N, UNIT>(layer.from.add(N * offset));
                    for (index, &channel) in channels.iter().enumerate() {
                        s.store(layer.along(volume.outer, index).to.add(offset), channel);
                    }
                }
            }
        }
    }
}

/// The inner axis takes every `N`th unit of the source.
///
/// It is a plain loop, since only the optimiser may load the gaps along with the units.
struct Pick<const N: usize, const UNIT: usize>;

impl<const N: usize, const UNIT: usize> Kernel<Volume> for Pick<N, UNIT> {
    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, volume: Volume) {
        for layer in volume.start.each(volume.layers) {
            for line in layer.each(volume.outer) {
                for index in 0..volume.inner.len {
                    // SAFETY: this is a unit of the valid volume.
                    unsafe {
                        let from = line.from.add(index * N * UNIT);
                        from.copy_to_nonoverlapping(line.to.add(index * UNIT), UNIT);
                    }
                }
            }
        }
    }
}
