//! Reverses runs of units, a register at a time.

use super::axis::Axis;
use super::registers::{Compiled, Kernel, Steps, up_to_512};
use super::volume::Volume;
use crate::simd::{BLOCK, Simd, WIDEST};

/// For units of 1, 2, 4, 8 and 16 bytes, the source of each byte that reverses them in a block.
static WITHIN_BLOCKS: [[u8; WIDEST]; 5] = {
    let mut tables = [[0; WIDEST]; 5];
    let mut entry = 0;
    while entry < tables.len() * WIDEST {
        let unit = 1 << (entry / WIDEST);
        tables[entry / WIDEST][entry % WIDEST] = ((entry % BLOCK) ^ (BLOCK - unit)) as u8;
        entry += 1;
    }
    tables
};

/// The source of each byte that reverses the blocks of a register of so many `bytes`.
const fn among_blocks(bytes: usize) -> [u8; WIDEST] {
    let mut sources = [0; WIDEST];
    let mut byte = 0;
    while byte < bytes {
        sources[byte] = (byte ^ (bytes - BLOCK)) as u8;
        byte += 1;
    }
    sources
}

/// The kernel for an inner axis that is dense in the destination, if it goes backwards through a
/// dense source and fills a register.
#[inline]
pub(super) fn kernel(unit: usize, inner: Axis, widest: usize) -> Option<Compiled<Volume>> {
    let bytes = inner.len * unit;
    // A second register of 64 bytes would mostly repeat the first, across cache lines.
    let is_just_over = (WIDEST + 1..=WIDEST * 3 / 2).contains(&bytes);
    let register = widest.min(if is_just_over { WIDEST / 2 } else { bytes });
    let suits = unit.is_power_of_two() && unit <= BLOCK && inner.from == -(unit as isize);
    (suits && register >= BLOCK).then(|| up_to_512::<Volume, Flip>(register))
}

struct Flip;

impl Kernel<Volume> for Flip {
    #[inline(always)]
    unsafe fn run<S: Simd>(s: S, volume: Volume) {
        let bytes = volume.inner.len * volume.unit;
        let last = bytes - S::BYTES;
        // SAFETY: each set of offsets covers a line. On short ones a loop would take most of the time.
        unsafe {
            match bytes.div_ceil(S::BYTES) {
                2 => flip_lines(s, &volume, || [0, last]),
                3 => flip_lines(s, &volume, || [0, S::BYTES, last]),
                _ => flip_lines(s, &volume, || Steps::new(bytes, S::BYTES)),
            }
        }
    }
}

/// # Safety
/// The volume must be valid, and each line must have a register of whole units at each offset.
#[inline(always)]
unsafe fn flip_lines<S: Simd, I: IntoIterator<Item = usize>>(
    s: S,
    volume: &Volume,
    offsets: impl Fn() -> I,
) {
    let within_blocks = s.constant(&WITHIN_BLOCKS[volume.unit.ilog2() as usize]);
    for layer in volume.start.each(volume.layers) {
        for line in layer.each(volume.outer) {
            let last_register = line.from.wrapping_add(volume.unit).wrapping_sub(S::BYTES);
            for offset in offsets() {
                // SAFETY: the register is whole units of the line, as far from the source's end
                // as from the destination's start.
                unsafe {
                    let loaded = s.load(last_register.sub(offset));
                    let mut flipped = s.permute_bytes(loaded, within_blocks);
                    if const { S::BYTES > BLOCK } {
                        let sources = s.constant(const { &among_blocks(S::BYTES) });
                        flipped = s.permute_words(flipped, sources);
                    }
                    s.store(line.to.add(offset), flipped);
                }
            }
        }
    }
}
