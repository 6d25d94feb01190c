//! Runs rows whose length is no power of two, so that successive steps start at different columns.
//!
//! After a span of several steps the columns recur. The steps at one place in each span are a
//! **phase**. They share a permute, so each phase is one call to the loop.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::bits::all_ones_if;
use super::steps::Steps;
use crate::abi::frame::{Frame, Strip};
use crate::abi::parts::MOST_PARTS;
use crate::abi::permuted::{DISTINCT_PARTS, PERMUTED_LOOP_LINKS, Permute, is_permuted};
use crate::plan::permuted::MOST_PHASED_ROW_BYTES;
use crate::simd::{BLOCK, WIDEST, WORD};

/// Each phase skips over the others' values, so all take about this many bytes of the operands
/// before any goes on. Those stay in a core's own cache.
const BATCH_BYTES: usize = 1 << 20;

/// A row, and a register of the rows after it, with room for a last word.
const MOST_PLACES: usize = MOST_PHASED_ROW_BYTES + WIDEST + WORD;

/// # Safety
/// As for [`super::run`], with a span of rows that suits the frame, and room for its strips in `spare`.
#[inline(never)]
pub(super) unsafe fn run(steps: &Steps, frame: &Frame, spare: &mut [Strip]) {
    let mut permutes = [MaybeUninit::uninit(); PERMUTED_LOOP_LINKS];
    let mut patterns = [const { None }; PERMUTED_LOOP_LINKS];
    for link in (0..spare.len()).filter(|&link| is_permuted(steps.interface, link)) {
        let pattern = patterns[link].insert(Pattern::new(steps, frame, link));
        pattern.fill_places();
        permutes[link].write(pattern.permute());
    }
    let span_bytes = steps.span.indices * frame.columns * steps.interface.streamed_bytes;
    let most_spans = (BATCH_BYTES / span_bytes).max(1);
    let most_layers = (most_spans / steps.count).max(1);
    for layer in (0..frame.layers).step_by(most_layers) {
        for first in (0..steps.count).step_by(most_spans) {
            let spans = most_spans.min(steps.count - first);
            let ends_line = first + spans == steps.count;
            let to_last = if ends_line { steps.to_last } else { 0 };
            for phase in 0..steps.span.phases {
                let element = phase * steps.step;
                for (link, (own, strip)) in spare.iter_mut().zip(frame.strips).enumerate() {
                    let mut start = strip.at_layer(layer).at(first * steps.span.indices, 0);
                    if let Some(pattern) = &patterns[link] {
                        // SAFETY: each link that has a pattern was given a permute.
                        let permute = unsafe { permutes[link].assume_init_mut() };
                        pattern.aim(permute, element..element + steps.step);
                    } else {
                        start = start.at(0, element);
                    }
                    *own = steps.strip(start, to_last);
                }
                let stepped = Frame {
                    layers: most_layers.min(frame.layers - layer),
                    ..Frame::new(spans, steps.step, spare)
                };
                // SAFETY: each row is this phase's step of a span. A permuted link's windows lie
                // within its values of that span, and any other link's rows are adjacent.
                unsafe { (steps.permuted)(&stepped, &permutes) };
            }
        }
    }
}

/// Where a permuted link's values lie within a span, in bytes.
struct Pattern {
    columns: usize,
    /// From one column to the next, and from one row to the next.
    column: usize,
    row: usize,
    /// Those of one value.
    bytes: usize,
    /// The values in one part of a step.
    lanes: usize,
    window_bytes: usize,
    /// The start of the window that ends with the span.
    last_window: usize,
    /// For each byte of the span's first elements, its distance from the span's start, wrapped.
    places: [u8; MOST_PLACES],
}

impl Pattern {
    fn new(steps: &Steps, frame: &Frame, link: usize) -> Self {
        let Strip { column, row, .. } = frame.strips[link];
        let (column, row) = (column as usize, row as usize);
        let bytes = usize::from(steps.interface.links[link].bytes);
        let span_bytes = (steps.span.indices - 1) * row + (frame.columns - 1) * column + bytes;
        let window_bytes = span_bytes.min(steps.register_bytes());
        Self {
            columns: frame.columns,
            column,
            row,
            bytes,
            lanes: steps.step.min(steps.register_bytes() / bytes),
            window_bytes,
            last_window: span_bytes - window_bytes,
            places: [0; MOST_PLACES],
        }
    }

    fn fill_places(&mut self) {
        let piece = self.bytes.min(WORD);
        let (mut row_start, mut column, mut in_value) = (0, 0, 0);
        for start in (0..self.columns * self.bytes + WIDEST).step_by(piece) {
            let place = (row_start + column * self.column + in_value) as u8;
            // What a word has beyond a narrower piece, the next overwrites.
            let word = u32::from(place) * 0x0101_0101 + 0x0302_0100;
            self.places[start..][..WORD].copy_from_slice(&word.to_le_bytes());
            in_value = (in_value + piece) & (self.bytes - 1);
            column += usize::from(in_value == 0);
            if column == self.columns {
                (row_start, column) = (row_start + self.row, 0);
            }
        }
    }

    /// A permute that is yet to be [aimed](Self::aim).
    fn permute(&self) -> Permute {
        Permute {
            mask: core::array::from_fn(|byte| all_ones_if((byte as u8) < self.window_bytes as u8)),
            words: [[0; WIDEST]; DISTINCT_PARTS],
            bytes: [0; WIDEST],
            first_window: 0,
            windows: [0; MOST_PARTS],
        }
    }

    /// Makes it the permute for some `elements` of a span, with windows counted from its start.
    fn aim(&self, permute: &mut Permute, elements: Range<usize>) {
        let mut element = elements.start;
        let mut part = 0;
        while element < elements.end {
            let (row, column) = (element / self.columns, element % self.columns);
            let row_start = row * self.row;
            let window = (row_start + column * self.column).min(self.last_window);
            if part == 0 {
                permute.first_window = window as isize;
            }
            permute.windows[part] = window as isize - permute.first_window;
            let shift = row_start.wrapping_sub(window) as u8;
            let places = &self.places[column * self.bytes..][..WIDEST];
            for (byte, place) in permute.words[part].iter_mut().zip(places) {
                *byte = place.wrapping_add(shift) % WIDEST as u8;
            }
            element += self.lanes;
            part += 1;
        }
        if self.bytes < WORD {
            pick_within_blocks(permute);
        }
    }
}

/// Splits the places of one part into a move of words and a pick within each block. A block takes
/// adjacent bytes from the start of a word, or values that repeat and so span at most half a block.
/// Either way they are in the four words from that of its first.
fn pick_within_blocks(permute: &mut Permute) {
    let words = permute.words[0].as_chunks_mut::<BLOCK>().0;
    let picks = permute.bytes.as_chunks_mut::<BLOCK>().0;
    for (words, picks) in words.iter_mut().zip(picks) {
        let first_word = words[0] & !(WORD as u8 - 1);
        *picks = words.map(|place| place.wrapping_sub(first_word) % BLOCK as u8);
        *words = core::array::from_fn(|byte| (first_word + byte as u8) % WIDEST as u8);
    }
}
