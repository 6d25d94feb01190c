//! The permute for rows whose lengths are powers of two, which is the same at every step.

use crate::abi::parts::MOST_PARTS;
use crate::abi::permuted::{DISTINCT_PARTS, Permute};
use crate::plan::permuted::Distances;
use crate::simd::{BLOCK, WIDEST, WORD};

/// For each bit of a byte's position in a register, all ones in the bytes that have it set.
static HAS_BIT: [[u8; WIDEST]; WIDEST.ilog2() as usize] = {
    let mut table = [[0; WIDEST]; WIDEST.ilog2() as usize];
    let mut entry = 0;
    while entry < table.len() * WIDEST {
        let (bit, byte) = (entry / WIDEST, entry % WIDEST);
        table[bit][byte] = all_ones_if(byte >> bit & 1 == 1);
        entry += 1;
    }
    table
};

/// The permute for values of so many `bytes`.
///
/// A block's values come from all of one block of the window, or from at most half of one. So they
/// lie within the four words from that of the least, which a narrow value is then picked from.
#[inline(never)]
pub(super) fn permute(distances: &Distances, bytes: usize, register_bytes: usize) -> Permute {
    let value_bits = bytes.ilog2() as usize;
    let part_bits = (register_bytes.ilog2() as usize - value_bits).min(distances.len());
    let (within_part, among_parts) = distances.split_at(part_bits);

    let mut within_block = [0_u8; WIDEST];
    let mut among_blocks = [0_u8; WIDEST];
    let mut window_start = 0;
    let mut window_bytes = 1;
    for (bit, has_bit) in HAS_BIT.iter().enumerate() {
        let distance = match bit.checked_sub(value_bits) {
            Some(lane_bit) => within_part.get(lane_bit).copied().unwrap_or(0),
            None => 1 << bit,
        };
        window_start += distance.min(0);
        window_bytes += distance.unsigned_abs() as u8;
        // From the window's start, a backward distance counts where its bit is clear.
        let backward = all_ones_if(distance < 0);
        let places = match 1 << bit < BLOCK {
            true => &mut within_block,
            false => &mut among_blocks,
        };
        for (place, has_bit) in places.iter_mut().zip(has_bit) {
            *place += (has_bit ^ backward) & distance.unsigned_abs() as u8;
        }
    }

    let mut permute = Permute {
        mask: [0; WIDEST],
        words: [[0; WIDEST]; DISTINCT_PARTS],
        bytes: [0; WIDEST],
        first_window: window_start,
        windows: windows(among_parts),
    };
    for byte in 0..WIDEST {
        let in_word = among_blocks[byte] % WORD as u8;
        let in_block = match bytes < WORD {
            true => (byte % BLOCK) as u8,
            false => within_block[byte],
        };
        permute.mask[byte] = all_ones_if((byte as u8) < window_bytes);
        permute.words[0][byte] = among_blocks[byte] - in_word + in_block;
        permute.bytes[byte] = within_block[byte] + in_word;
    }
    permute.words = [permute.words[0]; DISTINCT_PARTS];
    permute
}

/// Each part's distance from the first, given that of each bit of its number.
fn windows(distances: &[isize]) -> [isize; MOST_PARTS] {
    let mut windows = [0; MOST_PARTS];
    for (bit, distance) in (0..MOST_PARTS.ilog2()).zip(distances) {
        for part in 0..1 << bit {
            windows[(1 << bit) + part] = windows[part] + distance;
        }
    }
    windows
}

pub(super) const fn all_ones_if(condition: bool) -> u8 {
    if condition { u8::MAX } else { 0 }
}
