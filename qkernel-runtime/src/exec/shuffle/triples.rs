//! Shuffles elements of three bytes, or of three pairs, with stores that do not overlap.
//!
//! No byte moves by as much as half a block. So a block of results comes from the input half a block
//! before it, or half a block after. Three registers are whole elements, and then the pattern repeats.
//! Only the later input is loaded, since a second load across two cache lines takes half as long again.

use core::ops::Range;

use crate::abi::frame::Frame;
use crate::abi::interface::Moved;
use crate::abi::parts::fetch;
use crate::simd::{BLOCK, Simd, VectorTask, WIDEST, unaligned};

const PERIOD: usize = 3;
const HALF: usize = BLOCK / 2;
/// Fewer elements do not repay making the pattern, and running the ends of each row apart.
const FROM_COLUMNS: usize = 2048;

pub(super) struct Triples<'a> {
    frame: &'a Frame<'a>,
    /// For the earlier and the later input, the source of each byte. One with its high bit set
    /// gives 0.
    sources: [[[u8; BLOCK]; PERIOD]; 2],
}

impl<'a> Triples<'a> {
    /// `None` unless the moves suit, and the rows are long.
    ///
    /// # Safety
    /// The frame is valid for a program of these moves, with a dense input and a dense output.
    pub(super) unsafe fn new(moves: &[Moved], frame: &'a Frame) -> Option<Self> {
        let keeps_size = frame.strips[0].column == frame.strips[1].column;
        if !keeps_size || !matches!(moves.len(), 3 | 6) || frame.columns < FROM_COLUMNS {
            return None;
        }
        let mut sources = [[[0x80; BLOCK]; PERIOD]; 2];
        let pattern = moves.iter().enumerate().cycle();
        for (place, (byte, moved)) in (0..PERIOD * BLOCK).zip(pattern) {
            let Moved::From(source) = *moved else {
                return None;
            };
            let within = HALF + place % BLOCK + usize::from(source) - byte;
            sources[within / BLOCK][place / BLOCK][place % BLOCK] = (within % BLOCK) as u8;
        }
        Some(Self { frame, sources })
    }
}

impl VectorTask for Triples<'_> {
    /// The columns that were run.
    type Output = Range<usize>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Range<usize> {
        let Self { frame, sources } = self;
        let [input, output] = [frame.strips[0], frame.strips[1]];
        let element = output.column as usize;
        let turn = PERIOD * S::BYTES;
        // The loads reach half a block beyond a turn, so a row's first and last are left out.
        let end = (frame.columns * element - HALF) / turn;
        let mut indices = [[simd.splat_32(0); PERIOD]; 2];
        for (registers, blocks) in indices.iter_mut().zip(sources) {
            let repeated = [blocks; WIDEST / BLOCK];
            // SAFETY: those are as many bytes as three of any register.
            *registers = unsafe { unaligned::read(repeated.as_ptr().cast()) };
        }
        let [from_earlier, from_later] = indices;
        for row in 0..frame.rows {
            let source = input.at(row, 0).ptr;
            // SAFETY: a row is far longer than a turn.
            let mut last = unsafe { simd.load(source.add(turn + HALF - S::BYTES)) };
            for start in (1..end).map(|index| index * turn) {
                let target = output.at(row, 0).ptr.wrapping_add(start);
                // SAFETY: the turn, and half a block after it, lie within the row.
                let loaded: [S::Reg; PERIOD] = unsafe { unaligned::read(source.add(start + HALF)) };
                let mut moved = loaded;
                for (part, later) in loaded.into_iter().enumerate() {
                    let earlier = simd.shift_in_block(last, later);
                    last = later;
                    let earlier = simd.permute_bytes(earlier, from_earlier[part]);
                    let later = simd.permute_bytes(later, from_later[part]);
                    moved[part] = simd.or(earlier, later);
                }
                // SAFETY: the turn lies within the row.
                unsafe { unaligned::write(target, moved) };
                if output.ahead != 0 {
                    fetch(simd, target, output.ahead, turn);
                }
            }
        }
        turn / element..end * turn / element
    }

    fn run_scalar(self) -> Range<usize> {
        0..0
    }
}
