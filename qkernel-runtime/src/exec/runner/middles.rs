//! Streams a frame row by row, or a few distant rows at a time, and then writes their ends.

use super::ends::{Band, RaggedRows};
use super::{Runner, may_reorder};
use crate::abi::frame::{Frame, MAX_STEP};
use crate::abi::order::{Order, STRANDS};
use crate::exec::part::Part;
use crate::plan::feed::Params;
use crate::plan::shortcut::Shortcut;
use crate::plan::{order, streaming, weaving};
use crate::simd::CACHE_LINE;

impl Runner<'_> {
    /// Runs a frame whose results are to be streamed, if its rows gain in this way. Otherwise does
    /// nothing, and returns false. It is apart from [`Self::run`] so that calls on slices do not
    /// link it.
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[inline(never)]
    pub(in crate::exec) unsafe fn stream_middles(&mut self, frame: &Frame) -> bool {
        let apart = weaving::rows_between_strands(self.method, frame);
        if !streaming::streams_middles(self.method, frame, apart > 0) {
            return false;
        }
        let order = match may_reorder(frame) {
            true => order::of_steps(self.method, frame, true),
            false => Order::Forward,
        };
        // SAFETY: the frame is valid, and the planner found that it suits.
        unsafe { self.run_bands(frame, apart, order) };
        true
    }

    /// The first rows make strands that are so many `apart`, and the others go in this `order`.
    ///
    /// # Safety
    /// As for [`Self::run`], with a frame that [streams middles](streaming::streams_middles). It
    /// has hoisted values only if it has no strands and the order is forward.
    #[inline(always)]
    unsafe fn run_bands(&mut self, frame: &Frame, apart: usize, order: Order) {
        let is_varying = self.params == Params::Varying;
        let is_plain = matches!(self.method.shortcut, Shortcut::None) && order == Order::Forward;
        let results = &frame.strips[self.method.interface.first_store];
        let line_columns = CACHE_LINE / results.column as usize;
        let granule = match is_plain && apart == 0 {
            true => line_columns.max(self.method.loops.step),
            false => MAX_STEP,
        };
        for layer in 0..frame.layers {
            let rows = RaggedRows {
                method: self.method,
                exact: self.exact,
                is_varying,
                frame,
                layer,
                granule,
            };
            // SAFETY: the bands take each row once, and the strands of one start alike.
            unsafe {
                for first in 0..apart {
                    let band = Band::woven(first, apart);
                    rows.fetch(band);
                    rows.stream_woven_middles(band, self.spare);
                    rows.write(band, self.spare);
                }
                for first in (STRANDS * apart..frame.rows).step_by(STRANDS) {
                    let band = Band::adjacent(first, frame.rows);
                    rows.fetch(band);
                    match is_plain {
                        true => rows.stream_each_middle(band, self.spare),
                        false => self.run_middles(&rows, band, order),
                    }
                    rows.write(band, self.spare);
                }
            }
        }
    }

    /// # Safety
    /// As for [`Self::run_bands`], with rows of that frame.
    #[inline(always)]
    unsafe fn run_middles(&mut self, rows: &RaggedRows, band: Band, order: Order) {
        for row in band.rows() {
            let middle = Part {
                layer: rows.layer,
                rows: row..row + 1,
                columns: rows.middle(row),
                order,
            };
            // SAFETY: a middle is whole steps. A frame with a shortcut has no hoisted values here.
            unsafe { self.run_in_order(rows.frame, middle) };
        }
    }
}
