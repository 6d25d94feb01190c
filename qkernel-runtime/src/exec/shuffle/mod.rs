//! Runs a map that only moves values within an element, as RGB to BGR does, by shuffling bytes.

mod blocks;
mod triples;

use core::ops::Range;

use self::blocks::Blocks;
use self::triples::Triples;
use crate::abi::frame::{Frame, Strip};
use crate::abi::interface::{Interface, Link};
use crate::abi::stand_in::StandIn;
use crate::isa::Isa;
use crate::simd::dispatch;

/// What a program that only moves bytes names.
pub const SHUFFLE: &StandIn = &StandIn {
    shuffle: Some(run),
    ..StandIn::NONE
};

/// # Safety
/// As for a [`Shuffler`](crate::abi::stand_in::Shuffler).
unsafe fn run(interface: &Interface, frame: &Frame, isa: Isa, rereads: bool) -> Range<usize> {
    let is_dense = |(strip, link): (&Strip, &Link)| {
        let is_interleaved = link.channels == 1 || strip.channel == isize::from(link.bytes);
        is_interleaved && strip.column == link.element_bytes() as isize
    };
    if frame.strips.len() != 2 || !frame.strips.iter().zip(interface.links).all(is_dense) {
        return 0..0;
    }
    // SAFETY: the frame is valid, and its input and its output are dense.
    unsafe {
        if !rereads && let Some(triples) = Triples::new(interface.moves, frame) {
            return dispatch(isa, triples);
        }
        match Blocks::new(interface.moves, frame, isa, rereads) {
            Some(blocks) => 0..dispatch(blocks.isa, blocks),
            None => 0..0,
        }
    }
}
