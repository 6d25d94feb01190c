//! Runs long rows from their first whole cache line, in the order that suits them.

use core::ops::Range;

use super::Runner;
use crate::abi::frame::{Frame, MAX_STEP};
use crate::abi::order::{Order, STRANDS};
use crate::exec::part::Part;
use crate::plan::streaming::stores_are_aligned;
use crate::simd::CACHE_LINE;

impl Runner<'_> {
    /// Runs the start of each row, and then the rest from the first cache line of the link that
    /// gains most by that. Only whole steps may be streamed or reordered, and those come last.
    ///
    /// # Safety
    /// As for [`Self::run`], with long rows, no hoisted values, and no output that is read.
    #[inline(never)]
    pub(super) unsafe fn run_aligned(&mut self, frame: &Frame, layer: usize, order: Order) {
        let len = frame.columns;
        let head = self.columns_before_a_line(frame, layer);
        // Rows that cannot be streamed would be visited twice for nothing.
        let can_align = || frame.rows == 1 || stores_are_aligned(frame, self.method.interface);
        let end = match (frame.streaming && can_align()) || order != Order::Forward {
            true => len - (len - head) % MAX_STEP,
            false => len,
        };
        let cached = Frame {
            streaming: false,
            ..*frame
        };
        let part = |columns: Range<usize>, order: Order| Part {
            columns,
            order,
            ..Part::whole(frame, layer)
        };
        // SAFETY: each part is at least a step wide, and writing twice changes nothing.
        unsafe {
            if head > 0 {
                self.run_part(&cached, part(0..MAX_STEP, Order::Forward));
            }
            if end < len {
                self.run_part(&cached, part(len - MAX_STEP..len, Order::Forward));
            }
            self.run_in_order(frame, part(head..end, order));
        }
    }

    /// Runs whole steps of some rows. What follows the strands of a woven one is taken forwards.
    ///
    /// # Safety
    /// As for [`Self::run_part`], except that a woven part has all of its strands, and any rows.
    #[inline(never)]
    pub(super) unsafe fn run_in_order(&mut self, frame: &Frame, part: Part) {
        let Order::Woven(strand) = part.order else {
            // SAFETY: such a part is as the other function needs.
            return unsafe { self.run_part(frame, part) };
        };
        let Range { start, end } = part.columns;
        let woven = (start..start + strand, part.order);
        let rest = (start + STRANDS * strand..end, Order::Forward);
        for row in part.rows {
            for (columns, order) in [woven.clone(), rest.clone()] {
                let piece = Part {
                    layer: part.layer,
                    rows: row..row + 1,
                    columns,
                    order,
                };
                if !piece.columns.is_empty() {
                    // SAFETY: it is whole steps of one row.
                    unsafe { self.run_part(frame, piece) };
                }
            }
        }
    }

    /// The columns before the heaviest link reaches a cache line in every row, or 0 if it never does.
    fn columns_before_a_line(&self, frame: &Frame, layer: usize) -> usize {
        let interface = self.method.interface;
        let strip = match frame.streaming {
            true => frame.strips[interface.first_store],
            false => frame.strips[interface.heaviest],
        };
        let strip = strip.at_layer(layer);
        // Memory limits large rows, and would be visited twice for their starts.
        let rows_agree = strip.row.unsigned_abs().is_multiple_of(CACHE_LINE) && frame.is_cached();
        if frame.rows > 1 && !rows_agree {
            return 0;
        }
        strip.columns_before_a_line()
    }
}
