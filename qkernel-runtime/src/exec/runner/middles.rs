//! Streams a frame row by row, or a few distant rows at a time, and then writes their ends.

use super::Runner;
use super::ends::{Band, Ends};
use crate::abi::frame::{Frame, MAX_STEP};
use crate::abi::order::{Order, STRANDS};
use crate::exec::part::Part;
use crate::plan::feed::Params;
use crate::plan::shortcut::Shortcut;
use crate::plan::weaving;
use crate::simd::CACHE_LINE;

impl Runner<'_> {
    /// # Safety
    /// As for [`Self::run`], with a frame that
    /// [streams middles](crate::plan::streaming::streams_middles). Unless the order is forward, it
    /// has no hoisted values.
    #[inline(never)]
    pub(super) unsafe fn run_middles_and_ends(&mut self, frame: &Frame, order: Order) {
        let is_varying = self.params == Params::Varying;
        let apart = weaving::rows_between_strands(self.method, frame);
        let is_plain = matches!(self.method.shortcut, Shortcut::None) && order == Order::Forward;
        let results = &frame.strips[self.method.interface.first_store];
        let granule = match is_plain && apart == 0 {
            true => self
                .method
                .loops
                .step
                .max(CACHE_LINE / results.column as usize),
            false => MAX_STEP,
        };
        for layer in 0..frame.layers {
            let ends = Ends {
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
                    ends.fetch(band);
                    ends.stream_woven_middles(band, self.spare);
                    ends.write(band, self.spare);
                }
                for first in (STRANDS * apart..frame.rows).step_by(STRANDS) {
                    let band = Band::adjacent(first, frame.rows);
                    ends.fetch(band);
                    match is_plain {
                        true => ends.stream_middles(band, self.spare),
                        false => self.run_middles(&ends, band, order),
                    }
                    ends.write(band, self.spare);
                }
            }
        }
    }

    /// # Safety
    /// As for [`Self::run_middles_and_ends`], with rows of that frame.
    #[inline(always)]
    unsafe fn run_middles(&mut self, ends: &Ends, band: Band, order: Order) {
        for row in band.rows() {
            let middle = Part {
                layer: ends.layer,
                rows: row..row + 1,
                columns: ends.middle(row),
                order,
            };
            // SAFETY: a middle is whole steps. A frame with a shortcut has no hoisted values here.
            unsafe { self.run_in_order(ends.frame, middle) };
        }
    }
}
