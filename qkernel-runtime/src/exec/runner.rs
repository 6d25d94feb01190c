//! Makes the calls for one frame: to the plan's loop, or to what stands in for it.

use super::estimate::Trust;
use super::part::{Part, streamed_if_aligned};
use super::table::Table;
use crate::abi::frame::{CACHE_LINE, Frame, Loop, MAX_STEP, Strip};
use crate::abi::interface::{Access, Link};
use crate::plan::feed::Params;
use crate::plan::map::Plan;
use crate::plan::shortcut::Shortcut;

/// A row this long is worth two more calls to keep its accesses within cache lines.
const ALIGN_FROM_COLUMNS: usize = 2048;

pub(super) struct Runner<'a> {
    plan: &'a Plan,
    exact: Loop,
    /// Room for the strips of a part of a frame.
    spare: &'a mut [Strip],
    /// Made on first use, since most calls have none.
    table: Option<Table>,
    trust: Trust,
}

impl<'a> Runner<'a> {
    #[inline(always)]
    pub(super) fn new(plan: &'a Plan, spare: &'a mut [Strip]) -> Self {
        let varying = plan
            .loops
            .varying
            .filter(|_| plan.rows.params == Params::Varying);
        Self {
            plan,
            exact: varying.unwrap_or(plan.loops.uniform),
            spare,
            table: None,
            trust: Trust::default(),
        }
    }

    /// # Safety
    /// As for the plan's [`Loop`], except that `streaming` is only a wish.
    #[inline(always)]
    pub(super) unsafe fn run(&mut self, frame: &Frame) {
        let is_long = frame.rows == 1 && frame.columns >= ALIGN_FROM_COLUMNS;
        // SAFETY: the frame is valid, and each way streams it only where it is aligned.
        unsafe {
            if is_long && frame.hoisted.ptr.is_null() && !self.plan.rereads {
                self.run_aligned(frame);
            } else if self.plan.shortcut == Shortcut::None {
                (self.exact)(&streamed_if_aligned(*frame, self.plan.interface));
            } else {
                self.run_part(frame, Part::whole(frame));
            }
        }
    }

    /// Runs one step at each end of the row, and then the whole steps from the first cache line of
    /// the link that gains most by that. Only those may be streamed, so they come last.
    ///
    /// # Safety
    /// As for [`Self::run`], with one row, no hoisted values, and no output that is read.
    #[inline(never)]
    unsafe fn run_aligned(&mut self, frame: &Frame) {
        // A store that crosses lines costs about twice what a load does.
        let weight = |(strip, link): &(&Strip, &Link)| match link.access {
            Access::Store if frame.streaming => usize::MAX,
            Access::Store => 2 * strip.column.unsigned_abs(),
            _ => strip.column.unsigned_abs(),
        };
        let links = frame.strips.iter().zip(self.plan.interface.links);
        let head = links.max_by_key(weight).and_then(|(strip, _)| {
            let is_aligned =
                |&column: &usize| strip.at(0, column).ptr.addr().is_multiple_of(CACHE_LINE);
            (0..MAX_STEP).find(is_aligned)
        });
        let head = head.unwrap_or(0);
        let len = frame.columns;
        let tail = len - (len - head) % MAX_STEP;
        let ends = Frame {
            streaming: false,
            ..*frame
        };
        let parts = [
            (&ends, 0..MAX_STEP, head > 0),
            (&ends, len - MAX_STEP..len, tail < len),
            (frame, head..tail, true),
        ];
        for (frame, columns, _) in parts.into_iter().filter(|&(.., is_needed)| is_needed) {
            // SAFETY: the part is at least a step of the row, and writing twice changes nothing.
            unsafe {
                self.run_part(
                    frame,
                    Part {
                        rows: 0..1,
                        columns,
                    },
                )
            };
        }
    }

    /// # Safety
    /// As for [`Self::run`], with a part that is at least a step wide. Unless it starts the frame,
    /// that has no hoisted values.
    #[inline(never)]
    unsafe fn run_part(&mut self, frame: &Frame, part: Part) {
        let Plan {
            interface, loops, ..
        } = *self.plan;
        // A look-up takes a whole register of codes, which may be more than the loop's step.
        let fills_register = part.columns.len() * 8 >= loops.isa.vector_bits() as usize;
        // SAFETY: a part of a valid frame is valid, and the plan found that its shortcut applies.
        unsafe {
            match (self.plan.shortcut, loops.estimate) {
                (Shortcut::Table(lookup), _) if fills_register => {
                    let table = self.table.get_or_insert_with(Table::new);
                    table.run(self.plan, lookup, frame, part, self.spare);
                }
                (Shortcut::Estimate, Some(estimate)) => {
                    self.trust.run(self.plan, estimate, frame, part, self.spare);
                }
                _ => (self.exact)(&part.of(frame, interface, self.spare)),
            }
        }
    }

    /// Runs the last step of each row first, with link `output` stored to `aside`, and then the
    /// whole steps. No step then reads what another has written.
    ///
    /// # Safety
    /// As for [`Self::run`], with any number of columns. `aside` has room for a step of each row.
    pub(super) unsafe fn run_with_tail_aside(
        &mut self,
        frame: &Frame,
        output: usize,
        aside: Strip,
    ) {
        let step = self.plan.loops.step;
        let start = frame.columns - step;
        for (own, strip) in self.spare.iter_mut().zip(frame.strips) {
            *own = strip.at(0, start);
        }
        self.spare[output] = aside;
        let mut tail = Frame::new(frame.rows, step, self.spare);
        tail.hoisted = frame.hoisted;
        if self.plan.rows.params == Params::Varying {
            tail.hoisted.first = start;
        }
        let columns = frame.columns - frame.columns % step;
        // SAFETY: both are parts of the frame, and the one that stores in place is whole steps.
        unsafe {
            (self.exact)(&tail);
            self.run(&Frame { columns, ..*frame });
        }
    }

    /// Fills the frame's hoisted values. If `across_rows`, its columns are the strips' rows.
    ///
    /// # Safety
    /// The frame, so turned, is valid for a varying loop's params, and for storing hoisted values.
    pub(super) unsafe fn prepare(&mut self, frame: &Frame, across_rows: bool) {
        for (own, strip) in self.spare.iter_mut().zip(frame.strips) {
            let column = if across_rows { strip.row } else { strip.column };
            *own = Strip { column, ..*strip };
        }
        if let Some(prepare) = self.plan.loops.prepare {
            // SAFETY: the frame is valid with these strips.
            unsafe {
                prepare(&Frame {
                    strips: self.spare,
                    ..*frame
                })
            };
        }
    }
}
