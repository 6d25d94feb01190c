//! Repeats units: volumes whose inner axis stands still in the source and is dense in the
//! destination.

use super::axis::Axis;
use super::registers::{Compiled, Kernel, Steps, up_to_256, up_to_512, widest};
use super::rows;
use super::volume::{Ends, Volume};
use crate::isa::Isa;
use crate::simd::{BLOCK, FIRST_LEVEL_BYTES, Simd, WIDEST, WORD};

/// A window does as well on pairs of words, and a splat on more copies than these.
const LEAST_COPIES: usize = 3;
const MOST_COPIES: usize = 8;
/// So few units are visited one after another, each in all layers.
const FEW_TURNS: usize = 4;
/// The number of each word of a register, in both of its halves.
static WORD_NUMBERS: [[u16; 2]; WIDEST / WORD] = {
    let mut numbers = [[0; 2]; WIDEST / WORD];
    let mut word = 0;
    while word < numbers.len() {
        numbers[word] = [word as u16; 2];
        word += 1;
    }
    numbers
};

/// Writes `count` copies of the element at `from`, of 1, 2, 4, 8 or 16 `bytes`.
///
/// Whole registers are stored whole, so that a loop's loads are forwarded from the stores.
///
/// # Safety
/// `from` must be readable for one element and `to` writable for `count`, with no overlap.
#[inline]
pub(crate) unsafe fn fill(isa: Isa, bytes: usize, from: *const u8, to: *mut u8, count: usize) {
    let len = bytes * count;
    let register = widest(isa).min(len);
    // SAFETY: the element and the `len` bytes are the caller's, and hold a register of the kernel.
    unsafe {
        let pattern = if bytes == 4 {
            u64::from(from.cast::<u32>().read_unaligned()) * 0x0000_0001_0000_0001
        } else if bytes == 1 {
            u64::from(from.read()) * 0x0101_0101_0101_0101
        } else if bytes == 2 {
            u64::from(from.cast::<u16>().read_unaligned()) * 0x0001_0001_0001_0001
        } else {
            from.cast::<u64>().read_unaligned()
        };
        if register >= BLOCK && bytes <= 8 {
            up_to_512::<Fill, Fill>(register)(&Fill { pattern, to, len });
        } else if (4..BLOCK).contains(&len) && bytes <= 4 {
            // Four words, of which some coincide, cover any such length.
            let middle = len / 8 * 4;
            for offset in [0, middle, len - 4 - middle, len - 4] {
                to.add(offset).cast::<u32>().write_unaligned(pattern as u32);
            }
        } else if count > 0 {
            let copies = Axis {
                len: count,
                from: 0,
                to: bytes as isize,
            };
            rows::copy_in_order(Ends { from, to }, bytes, [copies, Axis::SINGLE], 0);
        }
    }
}

/// At least a register of bytes to cover with a pattern.
#[derive(Clone, Copy)]
struct Fill {
    pattern: u64,
    to: *mut u8,
    len: usize,
}

impl Kernel<Fill> for Fill {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, fill: Fill) {
        // SAFETY: the job has at least a register of writable bytes.
        unsafe { cover(s, s.splat_64(fill.pattern), fill.to, fill.len) }
    }
}

/// Stores a register all over `len` bytes. The last store may overlap, by whole elements.
///
/// # Safety
/// The bytes must be writable, and at least a register.
#[inline(always)]
unsafe fn cover<S: Simd>(s: S, value: S::Reg, to: *mut u8, len: usize) {
    let mut offset = 0;
    // SAFETY: every store ends within `len`.
    unsafe {
        while offset + 2 * S::BYTES < len {
            s.store(to.add(offset), value);
            s.store(to.add(offset + S::BYTES), value);
            offset += 2 * S::BYTES;
        }
        if offset + S::BYTES < len {
            s.store(to.add(offset), value);
        }
        s.store(to.add(len - S::BYTES), value);
    }
}

/// The kernel for `count` copies of a unit of under 32 bytes, if one beats copying each.
#[inline]
pub(super) fn kernel(unit: usize, count: usize, widest: usize) -> Option<Compiled<Volume>> {
    let register = widest.min(unit * count);
    Some(match unit {
        _ if register < BLOCK => return None,
        1 => up_to_256::<Volume, Splat<1>>(register),
        2 => up_to_256::<Volume, Splat<2>>(register),
        4 => up_to_256::<Volume, Splat<4>>(register),
        8 => up_to_256::<Volume, Splat<8>>(register),
        // Fewer copies would not repay waiting for the seed's stores.
        _ if count < 16 + 2 * seed_len(unit) => return None,
        _ => up_to_256::<Volume, Seeds>(register),
    })
}

/// Broadcasts units of `UNIT` bytes. The copies of one fill at least a register.
struct Splat<const UNIT: usize>;

impl<const UNIT: usize> Splat<UNIT> {
    /// # Safety
    /// `from` must be readable for a unit.
    #[inline(always)]
    unsafe fn load<S: Simd>(s: S, from: *const u8) -> S::Reg {
        // SAFETY: each arm reads the unit that the caller lends.
        unsafe {
            match UNIT {
                1 => s.splat_8(from.read()),
                2 => s.splat_16(from.cast::<u16>().read_unaligned()),
                4 => s.splat_32(from.cast::<u32>().read_unaligned()),
                _ => s.splat_64(from.cast::<u64>().read_unaligned()),
            }
        }
    }
}

impl<const UNIT: usize> Kernel<Volume> for Splat<UNIT> {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, mut volume: Volume) {
        let len = volume.inner.len * UNIT;
        // A loop of few turns spends them on starting and ending.
        let is_cached = volume.layers.len * volume.layers.to.unsigned_abs() <= FIRST_LEVEL_BYTES;
        if volume.outer.len <= FEW_TURNS && volume.layers.len > FEW_TURNS && is_cached {
            core::mem::swap(&mut volume.outer, &mut volume.layers);
        }
        for layer in volume.start.each(volume.layers) {
            // SAFETY: each position has a unit to read, and a register or more to write.
            unsafe {
                if len == S::BYTES {
                    for ends in layer.each(volume.outer) {
                        s.store(ends.to, Self::load(s, ends.from));
                    }
                } else {
                    for ends in layer.each(volume.outer) {
                        cover(s, Self::load(s, ends.from), ends.to, len);
                    }
                }
            }
        }
    }
}

/// The kernel for a few copies each of adjacent words, if there is a register of those.
#[inline]
pub(super) fn of_words(
    unit: usize,
    inner: Axis,
    items: Axis,
    widest: usize,
) -> Option<Compiled<Volume>> {
    let are_adjacent = items.from == WORD as isize && items.to == (inner.len * WORD) as isize;
    let repeats_words =
        unit == WORD && inner.from == 0 && (LEAST_COPIES..=MOST_COPIES).contains(&inner.len);
    let fills_register = widest > BLOCK && items.len * WORD >= widest;
    (repeats_words && are_adjacent && fills_register).then(|| up_to_512::<Volume, Words>(widest))
}

/// Makes as many registers from each that it loads as there are copies. Its stores follow one
/// another, so they keep within cache lines if the first does.
struct Words;

impl Kernel<Volume> for Words {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, volume: Volume) {
        // `of_words` never asks for this, so it need not be compiled.
        assert!(S::BYTES > BLOCK);
        let lanes = S::BYTES / WORD;
        let copies = volume.inner.len;
        let reciprocal = s.splat_16(u16::MAX / copies as u16 + 1);
        // SAFETY: the array is as long as any register.
        let mut numbers = unsafe { s.load(WORD_NUMBERS.as_ptr().cast()) };
        let mut places = [numbers; MOST_COPIES];
        for place in &mut places[..copies] {
            let source = s.mul_high_u16(numbers, reciprocal);
            let first_byte = s.mul_16(source, s.splat_16(0x0404));
            *place = s.add_8(first_byte, s.splat_32(0x0302_0100));
            numbers = s.add_16(numbers, s.splat_16(lanes as u16));
        }
        for layer in volume.start.each(volume.layers) {
            for first in Steps::new(volume.outer.len, lanes) {
                let ends = layer.along(volume.outer, first);
                // SAFETY: the layer has a register of words from there, and room for their copies.
                unsafe {
                    let words = s.load(ends.from);
                    for (index, &place) in places[..copies].iter().enumerate() {
                        s.store(ends.to.add(index * S::BYTES), s.permute_words(words, place));
                    }
                }
            }
        }
    }
}

/// The fewest units, of under 32 bytes, that make a multiple of 32 bytes.
fn seed_len(unit: usize) -> usize {
    32 >> unit.trailing_zeros()
}

/// Writes the first few copies of a unit, and repeats those as one longer unit.
struct Seeds;

impl Kernel<Volume> for Seeds {
    #[inline(always)]
    unsafe fn run<S: Simd>(_: S, volume: Volume) {
        // SAFETY: `kernel` has counted the copies, and the back end has registers of this size.
        unsafe { repeat_seeds(&volume, S::BYTES) }
    }
}

/// # Safety
/// The volume must be valid, with more copies than a seed, and the CPU must have the registers.
#[inline(never)]
unsafe fn repeat_seeds(volume: &Volume, widest: usize) {
    let Volume { unit, inner, .. } = *volume;
    let seed_len = seed_len(unit);
    let seed_bytes = seed_len * unit;
    let seeds = Axis {
        len: (inner.len >> seed_len.trailing_zeros()) - 1,
        from: 0,
        to: seed_bytes as isize,
    };
    let rest_bytes = (inner.len & (seed_len - 1)) * unit;
    for layer in volume.start.each(volume.layers) {
        for ends in layer.each(volume.outer) {
            let after_seed = Ends {
                from: ends.to,
                to: ends.to.wrapping_add(seed_bytes),
            };
            let rest = after_seed.along(seeds, seeds.len);
            // SAFETY: the three parts tile the copies of one unit, and the first is written before
            // the others read it.
            unsafe {
                rows::copy_in_order(ends, unit, [inner.with_len(seed_len), Axis::SINGLE], widest);
                rows::copy_in_order(after_seed, seed_bytes, [seeds, Axis::SINGLE], widest);
                rows::copy_in_order(rest, rest_bytes, [Axis::SINGLE; 2], widest);
            }
        }
    }
}
