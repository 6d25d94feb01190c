//! Moves a step's worth of one value between memory and its registers, which are its parts.
//!
//! A value so narrow that a step fills only `1 / SHARE` of a register has one part. The rest of its
//! lanes are unspecified.

use crate::simd::{CACHE_LINE, Simd, rarely, unaligned};

/// The parts of the widest value in the longest step.
pub(crate) const MOST_PARTS: usize = 8;

/// Runs `$body` with each `$part` below `$parts`, a constant of up to 8. It is no loop, since the
/// optimiser would have to unroll that again in every kernel.
macro_rules! each_part {
    ($part:ident in $parts:expr => $body:expr) => {
        each_part!($part, $parts, $body, 0 1 2 3 4 5 6 7)
    };
    ($part:ident, $parts:expr, $body:expr, $($index:literal)*) => {$(
        if const { $index < $parts } {
            let $part: usize = $index;
            $body;
        }
    )*};
}
pub(super) use each_part;

/// `[register; PARTS]`, which would be a loop that the optimiser must unroll before it can keep the
/// array in registers.
#[inline(always)]
pub(super) fn same<S: Simd, const PARTS: usize>(register: S::Reg) -> [S::Reg; PARTS] {
    const { assert!(PARTS <= MOST_PARTS) };
    // SAFETY: each array that is read has at least as many parts.
    unsafe {
        if const { PARTS <= 2 } {
            return unaligned::read(&[register, register] as *const _ as *const u8);
        }
        let four = [register, register, register, register];
        unaligned::read(&[four, four] as *const _ as *const u8)
    }
}

/// Reads the first `1 / SHARE` of some registers.
///
/// # Safety
/// `start` must be valid for reading that much.
#[inline(always)]
pub(super) unsafe fn read<S: Simd, const PARTS: usize, const SHARE: usize>(
    simd: S,
    start: *const u8,
) -> [S::Reg; PARTS] {
    // SAFETY: these bytes are readable and fit the registers, and any bytes make a register.
    unsafe {
        if const { SHARE == 1 } {
            return unaligned::read(start);
        }
        let mut parts = same::<S, PARTS>(simd.splat_32(0));
        let bytes = const { PARTS * S::BYTES / SHARE };
        start.copy_to_nonoverlapping((&raw mut parts).cast(), bytes);
        parts
    }
}

/// Writes the first `1 / SHARE` of some registers.
///
/// # Safety
/// `start` must be valid for writing that much.
#[inline(always)]
pub(super) unsafe fn write<S: Simd, const PARTS: usize, const SHARE: usize>(
    start: *mut u8,
    parts: [S::Reg; PARTS],
) {
    // SAFETY: these bytes are writable, and the registers have at least as many.
    unsafe {
        if const { SHARE == 1 } {
            return unaligned::write(start, parts);
        }
        let bytes = const { PARTS * S::BYTES / SHARE };
        start.copy_from_nonoverlapping((&raw const parts).cast(), bytes);
    }
}

/// Interleaves the parts of `N` channels whose lanes have `BYTES`, into the order of memory.
#[inline(always)]
pub(super) fn interleave<S: Simd, const N: usize, const BYTES: usize, const PARTS: usize>(
    simd: S,
    channels: [[S::Reg; PARTS]; N],
) -> [[S::Reg; PARTS]; N] {
    let mut memory = channels;
    each_part!(part in PARTS => {
        let mut registers = same::<S, N>(channels[0][0]);
        each_part!(channel in N => registers[channel] = channels[channel][part]);
        registers = simd.interleave::<N, BYTES>(registers);
        each_part!(index in N => {
            let place = part.wrapping_mul(N).wrapping_add(index);
            memory[place / PARTS][place % PARTS] = registers[index]
        });
    });
    memory
}

/// Fetches the lines of as many `bytes` as lie at `start`, from `ahead` of them.
#[inline(always)]
pub(crate) fn fetch<S: Simd>(simd: S, start: *const u8, ahead: isize, bytes: usize) {
    let first = start.wrapping_offset(ahead);
    let mut line = 0;
    while line < bytes {
        simd.prefetch(first.wrapping_add(line));
        line = line.wrapping_add(CACHE_LINE);
    }
}

/// Writes whole registers: past the caches if `streaming`, and else fetching from any `ahead` of them.
///
/// # Safety
/// `start` must be writable for all the parts. If `streaming`, it must be a multiple of 16, and the
/// thread must fence its stores before anything else touches those bytes.
#[inline(always)]
pub(crate) unsafe fn store_parts<S: Simd, const PARTS: usize>(
    simd: S,
    start: *mut u8,
    parts: [S::Reg; PARTS],
    streaming: bool,
    ahead: Option<isize>,
) {
    const { assert!(PARTS <= MOST_PARTS) };
    // SAFETY: each part lies within what `start` is writable for, and keeps its alignment.
    unsafe {
        if !streaming {
            unaligned::write(start, parts);
            if let Some(ahead) = ahead {
                fetch(simd, start, ahead, const { PARTS * S::BYTES });
            }
            return;
        }
        // Memory limits a loop that streams, so its stores may lie out of the way.
        rarely();
        each_part!(part in PARTS => {
            simd.store_streaming(start.wrapping_add(part * S::BYTES), parts[part])
        });
    }
}

/// One value of `BYTES` in every lane.
///
/// # Safety
/// `value` must be valid for reading `BYTES`, which is 1, 2, 4 or 8.
#[inline(always)]
pub(super) unsafe fn splat<S: Simd, const BYTES: usize>(simd: S, value: *const u8) -> S::Reg {
    // SAFETY: each arm reads as many bytes as are readable.
    unsafe {
        match BYTES {
            1 => simd.splat_8(unaligned::read(value)),
            2 => simd.splat_16(unaligned::read(value)),
            4 => simd.splat_32(unaligned::read(value)),
            _ => simd.splat_64(unaligned::read(value)),
        }
    }
}

/// The same for a width that is known only once the caller is inlined.
///
/// # Safety
/// As for [`splat`], with so many `bytes`.
#[inline(always)]
pub(super) unsafe fn splat_of<S: Simd>(simd: S, value: *const u8, bytes: usize) -> S::Reg {
    // SAFETY: each arm reads as many bytes as are readable.
    unsafe {
        match bytes {
            1 => splat::<S, 1>(simd, value),
            2 => splat::<S, 2>(simd, value),
            4 => splat::<S, 4>(simd, value),
            _ => splat::<S, 8>(simd, value),
        }
    }
}
