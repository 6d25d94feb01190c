//! Shuffles elements of any size up to a block, with one shuffle for each register.
//!
//! Bytes are shuffled within blocks of 16. So the loaded words are first spread, to give each block
//! the same few whole elements, and the results are closed up again. The bytes that a register
//! stores beyond those belong to later elements, whose own store comes after. Registers as wide as a
//! cache line are joined instead where they can be, since such stores would straddle two.

use crate::abi::frame::Frame;
use crate::abi::interface::Moved;
use crate::abi::parts::fetch;
use crate::isa::Isa;
use crate::simd::{BLOCK, Simd, VectorTask, WIDEST, WORD, unaligned};

/// A step is so few instructions that the loop's own would show.
const STEPS_A_TURN: usize = 4;
/// The registers that a turn's results fill, if each step's fill all of its blocks but one.
const JOINED: usize = STEPS_A_TURN - 1;

/// For blocks that use one to four words: the first byte of the word that each word is spread from,
/// and then of the word that each is closed up from.
static WORD_SOURCES: [[[u32; WIDEST / WORD]; 2]; BLOCK / WORD] = {
    const WORDS: usize = BLOCK / WORD;
    let mut tables = [[[0; WIDEST / WORD]; 2]; WORDS];
    let mut entry = 0;
    while entry < WORDS * WIDEST / WORD {
        let used = 1 + entry % WORDS;
        let word = entry / WORDS;
        let spread = word / WORDS * used + word % WORDS;
        let closed_up = word / used * WORDS + word % used;
        tables[used - 1][0][word] = (spread * WORD) as u32;
        tables[used - 1][1][word] = (closed_up * WORD % WIDEST) as u32;
        entry += 1;
    }
    tables
};

pub(super) struct Blocks<'a> {
    frame: &'a Frame<'a>,
    /// What it must be run with.
    pub(super) isa: Isa,
    /// The source of each byte of a block. One with its high bit set gives 0.
    sources: [u8; BLOCK],
    constants: [u8; BLOCK],
    /// In a block.
    elements: usize,
}

impl<'a> Blocks<'a> {
    /// `None` unless some elements make whole words. If the output is read too, they must fill whole
    /// turns of the loop.
    ///
    /// # Safety
    /// The frame is valid for a program of these moves, with a dense input and a dense output.
    pub(super) unsafe fn new(
        moves: &[Moved],
        frame: &'a Frame,
        isa: Isa,
        rereads: bool,
    ) -> Option<Self> {
        let from = frame.strips[0].column as usize;
        let to = frame.strips[1].column as usize;
        let make_words = |&count: &usize| ((count * from) | (count * to)).is_multiple_of(WORD);
        let most = BLOCK / from.max(to);
        let isa = match isa {
            // Its two permutes of words cost more than a second block gains.
            Isa::Avx2 if most * from.min(to) < BLOCK => Isa::Sse4,
            _ => isa,
        };
        let elements = match isa.vector_bits() {
            ..=128 => most,
            _ => (1..=most).rfind(make_words)?,
        };
        let fills =
            elements * to == BLOCK && (frame.columns * to).is_multiple_of(STEPS_A_TURN * WIDEST);
        if rereads && !fills {
            return None;
        }
        let mut shuffle = Self {
            frame,
            isa,
            sources: [0x80; BLOCK],
            constants: [0; BLOCK],
            elements,
        };
        for element in 0..elements {
            for (place, &moved) in (element * to..).zip(moves) {
                match moved {
                    Moved::From(byte) => shuffle.sources[place] = byte + (element * from) as u8,
                    Moved::Constant(value) => shuffle.constants[place] = value,
                }
            }
        }
        Some(shuffle)
    }
}

impl VectorTask for Blocks<'_> {
    /// How many columns were run.
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let Self {
            frame,
            sources,
            constants,
            elements,
            ..
        } = self;
        let from = frame.strips[0].column as usize;
        let to = frame.strips[1].column as usize;
        let step = elements * S::BYTES / BLOCK;
        let reach = S::BYTES.div_ceil(from.min(to));
        let steps = (frame.columns + step).saturating_sub(reach) / step;
        let steps = steps - steps % STEPS_A_TURN;
        let moves_words = S::BYTES > BLOCK && elements * from.min(to) < BLOCK;
        // SAFETY: each table is as long as any register, and each step's registers end within the
        // row, on both sides.
        unsafe {
            let sources = simd.load([sources; WIDEST / BLOCK].as_ptr().cast());
            let constants = simd.load([constants; WIDEST / BLOCK].as_ptr().cast());
            let spread = simd.load(
                WORD_SOURCES[(elements * from).div_ceil(WORD) - 1][0]
                    .as_ptr()
                    .cast(),
            );
            let close_up = simd.load(
                WORD_SOURCES[(elements * to).div_ceil(WORD) - 1][1]
                    .as_ptr()
                    .cast(),
            );
            let shuffle = Shuffle {
                simd,
                sources,
                constants,
                words: moves_words.then_some([spread, close_up]),
            };
            if step * from == S::BYTES && step * to == S::BYTES {
                // Constant distances take no registers.
                let whole = Shuffle {
                    words: None,
                    ..shuffle
                };
                whole.run::<false>(frame, steps, [S::BYTES; 2]);
            } else if const { S::BYTES == STEPS_A_TURN * BLOCK } && step * to == JOINED * BLOCK {
                shuffle.run::<true>(frame, steps, [step * from, JOINED * BLOCK]);
            } else {
                shuffle.run::<false>(frame, steps, [step * from, step * to]);
            }
        }
        steps * step
    }

    fn run_scalar(self) -> usize {
        0
    }
}

/// The tables of a shuffle, in registers.
#[derive(Clone, Copy)]
struct Shuffle<S: Simd> {
    simd: S,
    sources: S::Reg,
    constants: S::Reg,
    /// What spreads the words, and what closes them up.
    words: Option<[S::Reg; 2]>,
}

impl<S: Simd> Shuffle<S> {
    /// Takes whole turns of `steps` along each row, each `from` bytes on in the input and `to` in
    /// the output. If it `JOINS` them, a register has a block for each step of a turn.
    ///
    /// # Safety
    /// The frame is valid, and each step's registers end within the row, on both sides.
    #[inline(always)]
    unsafe fn run<const JOINS: bool>(self, frame: &Frame, steps: usize, [from, to]: [usize; 2]) {
        let simd = self.simd;
        let [input, output] = [frame.strips[0], frame.strips[1]];
        for row in 0..frame.rows {
            for first in (0..steps).step_by(STEPS_A_TURN) {
                let source = input.at(row, 0).ptr.wrapping_add(first * from);
                let target = output.at(row, 0).ptr.wrapping_add(first * to);
                if output.ahead != 0 {
                    fetch(simd, target, output.ahead, STEPS_A_TURN * S::BYTES);
                }
                // Loads that follow stores may wait for them.
                let mut registers = [self.constants; STEPS_A_TURN];
                for (index, register) in registers.iter_mut().enumerate() {
                    // SAFETY: the step's input lies within the row.
                    *register = unsafe { simd.load(source.add(index * from)) };
                }
                if JOINS {
                    // SAFETY: these are the turn's results, which lie within the row.
                    unsafe { unaligned::write(target, self.join(registers)) };
                    continue;
                }
                for (index, register) in registers.into_iter().enumerate() {
                    // SAFETY: the step's output lies within the row.
                    unsafe { simd.store(target.add(index * to), self.of(register)) };
                }
            }
        }
    }

    /// The results of a turn, without the gap after each step's.
    #[inline(always)]
    fn join(self, loaded: [S::Reg; STEPS_A_TURN]) -> [S::Reg; JOINED] {
        let simd = self.simd;
        let [spread, mut close_up] = self.words.expect("results with gaps are closed up");
        // Each step's results are rotated to where they lie in their registers. From the last step
        // back, that is a block further on each time.
        let mut placed = loaded;
        for register in placed.iter_mut().rev() {
            close_up = simd.shift_in_block(close_up, close_up);
            let words = Some([spread, close_up]);
            *register = Self { words, ..self }.of(*register);
        }
        let mut joined = [placed[0]; JOINED];
        let mut is_earlier = simd.splat_32(0);
        for (index, register) in joined.iter_mut().enumerate().rev() {
            is_earlier = simd.shift_in_block(simd.splat_32(u32::MAX), is_earlier);
            *register = simd.select_32(is_earlier, placed[index], placed[index + 1]);
        }
        joined
    }

    #[inline(always)]
    fn of(self, loaded: S::Reg) -> S::Reg {
        let Some([spread, close_up]) = self.words else {
            return self.within_blocks(loaded);
        };
        let moved = self.within_blocks(self.simd.permute_words(loaded, spread));
        self.simd.permute_words(moved, close_up)
    }

    #[inline(always)]
    fn within_blocks(self, elements: S::Reg) -> S::Reg {
        let moved = self.simd.permute_bytes(elements, self.sources);
        self.simd.or(moved, self.constants)
    }
}
