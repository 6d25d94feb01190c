//! Runs a kernel's cheap formula, and its exact one on the steps that the first puts in doubt.

use core::mem::MaybeUninit;

use super::region::Region;
use crate::kernel::code::{ESTIMATE_STEPS, Estimate, Frame, Interface, Loops};

/// Shorter rows do not repay the work on their params.
pub(super) const LEAST_COLUMNS: usize = 256;
/// Redoing a step costs several times what the exact loop spends on one, so only this share may be in doubt.
const DOUBT_SHARE: usize = 8;
/// A batch with more says that the params make ties common, as powers of two do. This many then go the exact way.
const DISTRUSTED_BATCHES: u32 = 32;
/// The first batch is short, so that little is lost on such params.
const FIRST_BATCH_STEPS: usize = 64;

/// How the estimate has fared so far.
#[derive(Default)]
pub(super) struct Trust {
    proven: bool,
    batches_to_skip: u32,
}

impl Trust {
    /// # Safety
    /// As for the uniform loop, with an output that is not read in place.
    pub(super) unsafe fn run(
        &mut self,
        frame: &Frame,
        interface: &Interface,
        loops: &Loops,
        estimate: Estimate,
    ) {
        let (step, mut region) = (loops.step, Region::new());
        let steps_per_row = frame.columns.div_ceil(step);
        let (mut row, mut column) = (0, 0);
        while row < frame.rows {
            let limit = if self.proven || self.batches_to_skip > 0 {
                ESTIMATE_STEPS
            } else {
                FIRST_BATCH_STEPS
            };
            // A batch is whole rows, or a stretch of one.
            let rows = if column == 0 {
                (limit / steps_per_row).clamp(1, frame.rows - row)
            } else {
                1
            };
            let end = frame.columns.min(column + limit * step);
            let batch = region.of(
                frame,
                interface,
                row..row + rows,
                column.min(end - step)..end,
            );
            // SAFETY: the batch is part of the frame, at least a step wide, and within the limit.
            unsafe { self.run_batch(&batch, interface, loops, estimate) };
            (row, column) = if end == frame.columns {
                (row + rows, 0)
            } else {
                (row, end)
            };
        }
    }

    /// # Safety
    /// As for [`Self::run`], with at most [`ESTIMATE_STEPS`] steps.
    unsafe fn run_batch(
        &mut self,
        batch: &Frame,
        interface: &Interface,
        loops: &Loops,
        estimate: Estimate,
    ) {
        if let Some(left) = self.batches_to_skip.checked_sub(1) {
            self.batches_to_skip = left;
            // SAFETY: the caller's.
            return unsafe { (loops.uniform)(batch) };
        }
        let (step, mut list) = (loops.step, [MaybeUninit::uninit(); ESTIMATE_STEPS]);
        let steps_per_row = batch.columns.div_ceil(step);
        // SAFETY: the caller's, and the estimate has listed as many steps as it says.
        let doubts = unsafe {
            let count = (estimate.run)(batch, &mut list);
            list[..count].assume_init_ref()
        };
        self.proven = doubts.len() <= 1 + batch.rows * steps_per_row / DOUBT_SHARE;
        if !self.proven {
            self.batches_to_skip = DISTRUSTED_BATCHES;
            // SAFETY: the caller's.
            return unsafe { (loops.uniform)(batch) };
        }
        let mut region = Region::new();
        for &index in doubts {
            let (row, index) = (
                u32::from(index) / steps_per_row as u32,
                u32::from(index) % steps_per_row as u32,
            );
            let (row, column) = (
                row as usize,
                (index as usize * step).min(batch.columns - step),
            );
            let redone = region.of(batch, interface, row..row + 1, column..column + step);
            // SAFETY: this is one step of the batch.
            unsafe { (loops.uniform)(&redone) };
        }
    }
}
