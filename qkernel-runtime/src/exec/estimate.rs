//! Runs a program's cheap formula, and its exact one on the steps that the first puts in doubt.

use arrayvec::ArrayVec;

use super::job::fence;
use super::part::Part;
use crate::abi::code::{Estimate, EstimateLoop};
use crate::abi::frame::{Doubts, ESTIMATE_STEPS, Frame, Loop, MAX_STEP, Strip};
use crate::abi::interface::Interface;
use crate::abi::order::{Order, STRANDS};
use crate::plan::order;
use crate::plan::shortcut::Method;

/// Redoing a step costs several times what the exact loop spends on one, so only this share may be
/// in doubt.
const DOUBT_SHARE: usize = 8;
/// A batch with more says that the params make ties common, as powers of two do. This many then go
/// the exact way.
const DISTRUSTED_BATCHES: u32 = 32;
/// The first batch is short, so that little is lost on such params.
const FIRST_BATCH_STEPS: usize = 64;

/// An estimate's loop and the exact one, which take their params alike.
pub(super) struct Pair<'a> {
    method: &'a Method,
    estimate: EstimateLoop,
    /// The estimate's.
    interface: &'static Interface,
    exact: Loop,
    is_varying: bool,
}

impl<'a> Pair<'a> {
    pub(super) fn new(
        method: &'a Method,
        estimate: Estimate,
        exact: Loop,
        is_varying: bool,
    ) -> Self {
        let interface = estimate.interface;
        let estimate = match estimate.varying {
            Some((varying, _)) if is_varying => varying,
            _ => estimate.uniform,
        };
        Self {
            method,
            estimate,
            interface,
            exact,
            is_varying,
        }
    }

    /// A part as a frame of its own, with the exact loop's hoisted values.
    #[inline(always)]
    fn frame_of<'s>(&self, part: &Part, frame: &Frame, spare: &'s mut [Strip]) -> Frame<'s> {
        let mut own = part.of(frame, self.method.interface, spare);
        own.hoisted = frame
            .hoisted
            .at(part.rows.start, part.columns.start, self.is_varying);
        own
    }
}

/// How the estimate has fared so far.
#[derive(Default)]
pub(super) struct Trust {
    proven: bool,
    batches_to_skip: u32,
}

impl Trust {
    /// # Safety
    /// The part is at least a step wide, of a frame that is valid for the exact loop, with no
    /// output that is read. If it has hoisted values, the estimate's follow them.
    pub(super) unsafe fn run(
        &mut self,
        pair: &Pair,
        frame: &Frame,
        part: Part,
        spare: &mut [Strip],
    ) {
        let step = pair.method.loops.step;
        let steps_per_row = part.columns.len().div_ceil(step);
        let strands = match part.order {
            Order::Woven(_) => STRANDS,
            _ => 1,
        };
        let mut row = part.rows.start;
        let mut column = part.columns.start;
        while row < part.rows.end {
            let is_known = self.proven || self.batches_to_skip > 0;
            let limit = if is_known {
                ESTIMATE_STEPS / strands
            } else {
                FIRST_BATCH_STEPS / strands
            };
            // A batch is whole rows, or a stretch of one.
            let rows = if column == part.columns.start {
                (limit / steps_per_row).clamp(1, part.rows.end - row)
            } else {
                1
            };
            let end = part.columns.end.min(column + MAX_STEP.max(limit * step));
            let batch = Part {
                rows: row..row + rows,
                columns: column.min(end - step)..end,
                ..part
            };
            if frame.streaming && batch.columns.start < column {
                fence(pair.method.loops.isa);
            }
            // SAFETY: the batch is part of the frame, at least a step wide, and within the limit.
            unsafe { self.run_batch(pair, frame, &batch, spare) };
            column = end;
            if end == part.columns.end {
                row += rows;
                column = part.columns.start;
            }
        }
    }

    /// # Safety
    /// As for [`Self::run`], with at most [`ESTIMATE_STEPS`] steps.
    unsafe fn run_batch(&mut self, pair: &Pair, frame: &Frame, batch: &Part, spare: &mut [Strip]) {
        let Method {
            interface, loops, ..
        } = *pair.method;
        let mut whole = pair.frame_of(batch, frame, spare);
        if let Some(left) = self.batches_to_skip.checked_sub(1) {
            self.batches_to_skip = left;
            // SAFETY: the batch is valid for the exact loop.
            return unsafe { (pair.exact)(&whole) };
        }
        let mut marks = [0; ESTIMATE_STEPS];
        // The frame is lent to the estimate with other hoisted values, since a copy would stall.
        whole.hoisted.ptr = frame.hoisted.after(interface.hoisted.len()).ptr;
        let aligns_steps = !pair.is_varying && order::aligns_steps(pair.interface, loops, &whole);
        whole.aligns_steps = aligns_steps;
        // SAFETY: the batch is valid for the estimate, and each of its steps has a mark.
        unsafe { (pair.estimate)(&whole, &mut marks) };
        whole.hoisted.ptr = frame.hoisted.ptr;
        let steps_per_row = whole.columns.div_ceil(loops.step);
        let last_step = whole.columns - loops.step;
        let steps = whole.layers * whole.rows * steps_per_row;
        let mut doubts = ArrayVec::new();
        list_marked(&marks, steps, &mut doubts);
        if whole.streaming && !doubts.is_empty() {
            fence(loops.isa);
        }
        self.proven = doubts.len() <= 1 + steps / DOUBT_SHARE;
        if !self.proven {
            self.batches_to_skip = DISTRUSTED_BATCHES;
            // SAFETY: the batch is valid for the exact loop, and the estimate's stores are fenced.
            return unsafe { (pair.exact)(&whole) };
        }
        let cached = Frame {
            streaming: false,
            ..*frame
        };
        for &index in &doubts {
            // A 32-bit division is much the quicker on some CPUs.
            let line = (u32::from(index) / steps_per_row as u32) as usize;
            let along = (u32::from(index) % steps_per_row as u32) as usize * loops.step;
            let own = along.min(last_step);
            // The steps that an aligned row's mark stands for reach into those on either side.
            let reach = if aligns_steps { loops.step } else { 0 };
            let start = own.saturating_sub(reach);
            let end = (own + reach).min(last_step) + loops.step;
            let (row, column) = batch.place_of(line, start);
            let redone = Part {
                layer: batch.layer,
                rows: row..row + 1,
                columns: column..column + (end - start),
                order: Order::Forward,
            };
            // SAFETY: this is a few steps of the batch, and the estimate's stores are fenced.
            unsafe { (pair.exact)(&pair.frame_of(&redone, &cached, spare)) };
        }
    }
}

/// Lists which of the first `steps` are in doubt. Few are, so it looks at a word of them at once.
fn list_marked(marks: &Doubts, steps: usize, list: &mut ArrayVec<u16, ESTIMATE_STEPS>) {
    const WORD: usize = size_of::<u128>();
    let words = marks.as_chunks::<WORD>().0;
    for (index, &word) in words[..steps.div_ceil(WORD)].iter().enumerate() {
        let mut left = u128::from_le_bytes(word);
        while left != 0 {
            let place = left.trailing_zeros() / u8::BITS;
            list.push((index * WORD) as u16 + place as u16);
            left &= left - 1;
        }
    }
}
