//! Merges, splits and picks a few interleaved channels.

use core::mem::MaybeUninit;
use core::slice;

use super::axis::Axis;
use super::registers::{Compiled, Kernel, Steps, enter, misalignment};
use super::volume::Volume;
use crate::simd::{BLOCK, Simd, Vector128, Vector256};

/// The kernels for one size of unit, from 2 channels on.
#[derive(Debug)]
pub(super) struct Channels {
    merge: [Instances; 3],
    split: [Instances; 3],
    pick: &'static [Compiled<Volume>],
}

macro_rules! instances {
    ($kernel:ident, $unit:expr) => {
        [
            $kernel::<2, $unit>::INSTANCES,
            $kernel::<3, $unit>::INSTANCES,
            $kernel::<4, $unit>::INSTANCES,
        ]
    };
}

/// A pick is for a target's widest registers only, since the optimiser gains little with SSE4.
macro_rules! picks {
    ($unit:expr; $($channels:literal)*) => {
        &[$(enter::<Volume, Pick<$channels, $unit>, Vector256> as Compiled<Volume>),*]
    };
}

impl Channels {
    pub(super) const fn of<const UNIT: usize>() -> Self {
        Self {
            merge: instances!(Merge, UNIT),
            split: instances!(Split, UNIT),
            // A register holds enough bytes to be worth picking from more channels.
            pick: match UNIT {
                1 => picks!(UNIT; 2 3 4 5 6 7 8),
                _ => picks!(UNIT; 2 3 4),
            },
        }
    }
}

#[inline]
fn instance(all: &[Instances; 3], channels: usize, register: usize) -> Option<Compiled<Volume>> {
    let of_channels = all.get(channels.wrapping_sub(2))?;
    Some(of_channels[usize::from(register >= 2 * BLOCK)])
}

/// A kernel for registers of one block, and of two.
type Instances = [Compiled<Volume>; 2];

trait Instantiated: Kernel<Volume> + Sized {
    const INSTANCES: Instances = [
        enter::<Volume, Self, Vector128>,
        enter::<Volume, Self, Vector256>,
    ];
}

impl<const N: usize, const UNIT: usize> Instantiated for Merge<N, UNIT> {}

impl<const N: usize, const UNIT: usize> Instantiated for Split<N, UNIT> {}

/// The kernel for a transposition whose rows are a few interleaved channels of the destination.
#[inline]
pub(super) fn merging(
    kernels: Option<&Channels>,
    unit: usize,
    rows: Axis,
    columns: Axis,
    widest: usize,
) -> Option<Compiled<Volume>> {
    let register = widest.min(columns.len * unit);
    if columns.to != (rows.len * unit) as isize || register < BLOCK {
        return None;
    }
    instance(&kernels?.merge, rows.len, register)
}

/// The kernel for a transposition whose columns are a few interleaved channels of the source.
#[inline]
pub(super) fn splitting(
    kernels: Option<&Channels>,
    unit: usize,
    rows: Axis,
    columns: Axis,
    widest: usize,
) -> Option<Compiled<Volume>> {
    let register = widest.min(rows.len * unit);
    if rows.from != (columns.len * unit) as isize || register < BLOCK {
        return None;
    }
    instance(&kernels?.split, columns.len, register)
}

/// Runs a kernel from [`splitting`], with its stores aligned: those that straddle cache lines are
/// slow when they take turns between planes.
///
/// # Safety
/// The volume must be valid, and the kernel chosen for it.
#[inline]
pub(super) unsafe fn split(kernel: Compiled<Volume>, volume: &Volume) {
    let rows = volume.inner.get();
    let past = misalignment(volume.start.to, 2 * BLOCK, volume.unit);
    // A short plane would not repay the second call.
    if past == 0 || rows.len * volume.unit < 2048 {
        // SAFETY: the kernel was chosen for this valid volume.
        return unsafe { kernel(volume) };
    }
    let step = (2 * BLOCK) >> volume.unit.trailing_zeros();
    let first_step = Volume {
        inner: rows.with_len(step),
        ..*volume
    };
    let aligned = Volume {
        start: volume.start.along(rows, step - past),
        inner: rows.with_len(rows.len - (step - past)),
        ..*volume
    };
    // SAFETY: both are parts of the valid volume, and fill the kernel's widest register.
    unsafe {
        kernel(&first_step);
        kernel(&aligned);
    }
}

/// The kernel for an inner axis that is dense in the destination, if it is one channel of a few.
#[inline]
pub(super) fn picking(
    kernels: Option<&Channels>,
    unit: usize,
    inner: Axis,
    widest: usize,
) -> Option<Compiled<Volume>> {
    // The optimiser's loop leaves up to 32 elements to scalar code.
    if widest < Vector256::BYTES || inner.len < 64 {
        return None;
    }
    let channels = inner.from as usize >> unit.trailing_zeros();
    // Short rows of narrower elements often make whole words.
    let picks: &[Compiled<Volume>] = match unit {
        4 => picks!(4; 2 3 4),
        8 => picks!(8; 2 3 4),
        _ => kernels?.pick,
    };
    let pick = picks.get(channels.wrapping_sub(2)).copied();
    pick.filter(|_| channels * unit == inner.from as usize)
}

/// The inner axis is the channels of the destination. The outer one fills at least a register.
struct Merge<const N: usize, const UNIT: usize>;

impl<const N: usize, const UNIT: usize> Kernel<Volume> for Merge<N, UNIT> {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, volume: Volume) {
        for layer in volume.start.each(volume.layers) {
            for offset in Steps::new(volume.outer.len * UNIT, S::BYTES) {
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
            for offset in Steps::new(volume.inner.len * UNIT, S::BYTES) {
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

impl<const N: usize, const UNIT: usize> Pick<N, UNIT> {
    /// As a slice, the destination is known not to overlap the source.
    ///
    /// # Safety
    /// Every `N`th unit from `from` must be readable, as many as `to` has.
    #[inline(always)]
    unsafe fn line(from: *const u8, to: &mut [MaybeUninit<[u8; UNIT]>]) {
        for (index, to) in to.iter_mut().enumerate() {
            // SAFETY: this is one of the units that the caller lends.
            unsafe {
                let from = from.add(index * N * UNIT);
                from.copy_to_nonoverlapping(to.as_mut_ptr().cast(), UNIT);
            }
        }
    }
}

impl<const N: usize, const UNIT: usize> Kernel<Volume> for Pick<N, UNIT> {
    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, volume: Volume) {
        for layer in volume.start.each(volume.layers) {
            for line in layer.each(volume.outer) {
                // SAFETY: this is a line of the valid volume, which is dense in the destination.
                unsafe {
                    let to = slice::from_raw_parts_mut(line.to.cast(), volume.inner.len);
                    Self::line(line.from, to);
                }
            }
        }
    }
}
