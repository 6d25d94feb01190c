//! Runs a frame of short or reversed rows by a program's [permuted loop](crate::abi::permuted).

use core::mem::MaybeUninit;

use crate::abi::code::Loops;
use crate::abi::frame::{Frame, Loop, Strip};
use crate::abi::interface::Interface;
use crate::abi::parts::MOST_PARTS;
use crate::abi::permuted::{PERMUTED_LOOP_LINKS, Permute, WORD, is_permuted};
use crate::plan::permuted::{Distances, Span};
use crate::simd::{BLOCK, WIDEST};

/// Runs the whole steps by the permuted loop of `loops`. One more ends each line, and overlaps the
/// step before it. If the frame `rereads` an output, the `scalar` loop does that.
///
/// # Safety
/// The frame is valid for the scalar loop, and the CPU has the instruction set of `loops`.
/// Unless `rereads`, no output is also read.
#[inline(never)]
pub(super) unsafe fn run(
    interface: &Interface,
    loops: &Loops,
    scalar: Loop,
    rereads: bool,
    frame: &Frame,
) {
    let mut lens = [frame.columns, frame.rows, frame.layers];
    let span = Span::new(interface, loops, lens, &|link| frame.strips[link].strides());
    let (Some(span), Some(permuted)) = (span, loops.permuted) else {
        // SAFETY: the frame is valid for this loop.
        return unsafe { scalar(frame) };
    };
    let mut permutes = [MaybeUninit::uninit(); PERMUTED_LOOP_LINKS];
    for (link, strip) in frame.strips.iter().enumerate() {
        if is_permuted(interface, link) {
            let distances = span.distances(strip.strides());
            let bytes = interface.links[link].bytes.into();
            permutes[link].write(permute(&distances, bytes, loops.step * interface.unit));
        }
    }

    let spare = &mut [frame.strips[0]; PERMUTED_LOOP_LINKS][..frame.strips.len()];
    let outer_len = |dim: usize| lens.get(span.dim + dim).copied().unwrap_or(1);
    let len = lens[span.dim];
    let steps = len >> span.indices.trailing_zeros();
    let left_over = len & (span.indices - 1);
    let to_last_step = if rereads { 0 } else { left_over };
    for outermost in 0..outer_len(2) {
        for (own, strip) in spare.iter_mut().zip(frame.strips) {
            let strides = strip.strides();
            *own = Strip {
                column: strides[span.dim].wrapping_mul(to_last_step as isize),
                row: strides[span.dim].wrapping_mul(span.indices as isize),
                layer: strides.get(span.dim + 1).copied().unwrap_or(0),
                ..strip.at_layer(outermost)
            };
        }
        let stepped = Frame {
            layers: outer_len(1),
            ..Frame::new(steps, loops.step, spare)
        };
        // SAFETY: each row is one step of the frame, in which each link was found to be adjacent
        // values, or windows of its values alone. Steps overlap only if no output is read.
        unsafe { permuted(&stepped, &permutes) };
    }

    if left_over == 0 || !rereads {
        return;
    }
    for (own, strip) in spare.iter_mut().zip(frame.strips) {
        let distance = strip.strides()[span.dim].wrapping_mul((len - left_over) as isize);
        let ptr = strip.ptr.wrapping_offset(distance);
        *own = Strip { ptr, ..*strip };
    }
    lens[span.dim] = left_over;
    let [columns, rows, layers] = lens;
    let rest = Frame {
        layers,
        ..Frame::new(rows, columns, spare)
    };
    // SAFETY: this is the part of the frame that no step took.
    unsafe { scalar(&rest) };
}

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
fn permute(distances: &Distances, bytes: usize, register_bytes: usize) -> Permute {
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
        words: [0; WIDEST],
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
        permute.words[byte] = among_blocks[byte] - in_word + in_block;
        permute.bytes[byte] = within_block[byte] + in_word;
    }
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

const fn all_ones_if(condition: bool) -> u8 {
    if condition { u8::MAX } else { 0 }
}
