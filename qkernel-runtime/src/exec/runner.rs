//! Makes the calls for one frame: to the method's loop, or to what stands in for it.

use core::mem::{MaybeUninit, replace};
use core::ops::Range;

use super::ends::{self, Ends};
use super::estimate::{Pair, Trust};
use super::part::{Part, can_stream, rows_start_lines};
use super::permuted;
use crate::abi::frame::{Frame, Loop, MAX_STEP, Strip};
use crate::abi::stand_in::{TableMemory, TableRequest};
use crate::plan::feed::Params;
use crate::plan::shortcut::{Method, Shortcut};
use crate::plan::{order, streaming};
use crate::simd::CACHE_LINE;

/// Rows this long are worth a step more to keep their accesses within cache lines, if there are
/// enough elements in all to repay the call for that step.
const ALIGN_FROM_COLUMNS: usize = 512;
pub(super) const ALIGN_FROM_ELEMENTS: usize = 2048;

/// Runs one frame. It is never inlined, since a runner takes much of the stack.
///
/// # Safety
/// As for [`Runner::run`], with room for the frame's strips in `spare`.
#[inline(never)]
pub(super) unsafe fn run_once(method: &Method, params: Params, frame: &Frame, spare: &mut [Strip]) {
    // SAFETY: the frame is valid for the method.
    unsafe { Runner::new(method, params, spare).run(frame) };
}

pub(super) struct Runner<'a> {
    method: &'a Method,
    params: Params,
    exact: Loop,
    /// Room for the strips of a part of a frame.
    spare: &'a mut [Strip],
    table: TableMemory,
    has_table: bool,
    trust: Trust,
}

impl<'a> Runner<'a> {
    #[inline(always)]
    pub(super) fn new(method: &'a Method, params: Params, spare: &'a mut [Strip]) -> Self {
        let varying = method.loops.varying.filter(|_| params == Params::Varying);
        Self {
            method,
            params,
            exact: varying.unwrap_or(method.loops.uniform),
            spare,
            table: TableMemory(MaybeUninit::uninit()),
            has_table: false,
            trust: Trust::default(),
        }
    }

    /// # Safety
    /// As for the method's [`Loop`], except that `streaming` is only a wish.
    #[inline(always)]
    pub(super) unsafe fn run(&mut self, frame: &Frame) {
        let is_long = frame.columns >= ALIGN_FROM_COLUMNS
            && frame.rows * frame.columns >= ALIGN_FROM_ELEMENTS;
        let may_reorder = is_long && frame.hoisted.ptr.is_null();
        let streams_middles = frame.streaming && self.streams_middles(frame);
        let is_backward = may_reorder && self.goes_backward(frame, streams_middles);
        let is_misaligned = frame.streaming || !frame.starts_lines(self.method.interface.heaviest);
        let aligns = may_reorder && !self.method.rereads && (is_backward || is_misaligned);
        // SAFETY: the frame is valid, and each way streams it only where it is aligned.
        unsafe {
            if let Shortcut::Permuted(loops) = self.method.shortcut {
                let rereads = self.method.rereads;
                permuted::run(self.method.interface, loops, self.exact, rereads, frame);
            } else if streams_middles {
                self.run_middles_and_ends(frame, is_backward);
            } else if self.aligns_steps(frame) {
                (self.exact)(&Frame {
                    aligns_steps: true,
                    ..*frame
                });
            } else if aligns || is_backward || !matches!(self.method.shortcut, Shortcut::None) {
                self.run_each_layer(frame, aligns, is_backward);
            } else if frame.streaming && !can_stream(frame, self.method.interface) {
                (self.exact)(&Frame {
                    streaming: false,
                    ..*frame
                });
            } else {
                (self.exact)(frame);
            }
        }
    }

    #[inline(always)]
    fn aligns_steps(&self, frame: &Frame) -> bool {
        let Method {
            interface,
            loops,
            shortcut,
            rereads,
            ..
        } = *self.method;
        matches!(shortcut, Shortcut::None)
            && !rereads
            && order::aligns_steps(interface, loops, frame)
    }

    #[inline(never)]
    fn streams_middles(&self, frame: &Frame) -> bool {
        let interface = self.method.interface;
        let can_stream = can_stream(frame, interface);
        let are_whole_lines = can_stream && rows_start_lines(frame, interface);
        !are_whole_lines && streaming::streams_middles(self.method, frame, can_stream)
    }

    /// Only the exact loop takes several rows backwards, since those become its layers.
    #[inline(always)]
    fn goes_backward(&self, frame: &Frame, streams_middles: bool) -> bool {
        let interface = self.method.interface;
        let is_one_row = frame.rows == 1 || streams_middles;
        // Each line would be streamed in two visits, which takes four times as long.
        let splits_lines = frame.streaming && !is_one_row && !rows_start_lines(frame, interface);
        let can = match self.method.shortcut {
            Shortcut::None => self.method.loops.step > 1,
            Shortcut::Shuffle => frame.streaming,
            Shortcut::Table(_) => is_one_row,
            Shortcut::Estimate | Shortcut::Permuted(_) => false,
        };
        let is_table = matches!(self.method.shortcut, Shortcut::Table(_));
        // In place no step can be taken twice, to end the others or to align them.
        let (rereads, step) = (self.method.rereads, self.method.loops.step);
        let is_ragged = rereads && frame.columns & (step - 1) != 0;
        let straddles = rereads && !rows_start_lines(frame, interface);
        let gains = || !straddles && order::gains_backward(interface, is_table, frame);
        can && !splits_lines && !is_ragged && (self.method.forces_backward || gains())
    }

    /// # Safety
    /// As for [`Self::run`], with a frame that [streams middles](Self::streams_middles). If it goes
    /// backwards it has no hoisted values.
    #[inline(never)]
    unsafe fn run_middles_and_ends(&mut self, frame: &Frame, is_backward: bool) {
        let is_plain = matches!(self.method.shortcut, Shortcut::None) && !is_backward;
        for layer in 0..frame.layers {
            let ends = Ends {
                method: self.method,
                exact: self.exact,
                is_varying: self.params == Params::Varying,
                frame,
                layer,
            };
            for first in (0..frame.rows).step_by(ends::ROWS) {
                let rows = first..frame.rows.min(first + ends::ROWS);
                ends.fetch(&rows);
                // SAFETY: these are rows of the frame. Only a plain one has hoisted values.
                unsafe {
                    match is_plain {
                        true => ends.stream_middles(rows.clone(), self.spare),
                        false => self.run_middles(&ends, rows.clone(), is_backward),
                    }
                    ends.write(rows, self.spare);
                }
            }
        }
    }

    /// # Safety
    /// As for [`Self::run_middles_and_ends`], with no hoisted values.
    #[inline(always)]
    unsafe fn run_middles(&mut self, ends: &Ends, rows: Range<usize>, is_backward: bool) {
        for row in rows {
            let middle = Part {
                layer: ends.layer,
                rows: row..row + 1,
                columns: ends.middle(row),
                backward_step: is_backward.then_some(self.method.loops.step),
            };
            // SAFETY: a middle is one or more whole steps.
            unsafe { self.run_part(ends.frame, middle) };
        }
    }

    /// # Safety
    /// As for [`Self::run`], and if it `aligns` as for [`Self::run_aligned`].
    #[inline(never)]
    unsafe fn run_each_layer(&mut self, frame: &Frame, aligns: bool, is_backward: bool) {
        for layer in 0..frame.layers {
            let whole = Part {
                backward_step: is_backward.then_some(self.method.loops.step),
                ..Part::whole(frame, layer)
            };
            // SAFETY: this is a layer of the frame. One that goes backwards unaligned is in place,
            // and so is whole steps.
            unsafe {
                match aligns {
                    true => self.run_aligned(frame, layer, is_backward),
                    false => self.run_part(frame, whole),
                }
            }
        }
    }

    /// Runs the start of each row, and then the rest from the first cache line of the link that
    /// gains most by that. Only whole steps may be streamed or go backwards, and those come last.
    ///
    /// # Safety
    /// As for [`Self::run`], with long rows, no hoisted values, and no output that is read.
    unsafe fn run_aligned(&mut self, frame: &Frame, layer: usize, is_backward: bool) {
        let len = frame.columns;
        let head = self.columns_before_a_line(frame, layer);
        let end = if frame.streaming || is_backward {
            len - (len - head) % MAX_STEP
        } else {
            len
        };
        let cached = Frame {
            streaming: false,
            ..*frame
        };
        let backward_step = is_backward.then_some(self.method.loops.step);
        let mut run = |frame: &Frame, columns, backward_step| {
            let part = Part {
                columns,
                backward_step,
                ..Part::whole(frame, layer)
            };
            // SAFETY: each part is at least a step wide, and writing twice changes nothing.
            unsafe { self.run_part(frame, part) };
        };
        if head > 0 {
            run(&cached, 0..MAX_STEP, None);
        }
        if end < len {
            run(&cached, len - MAX_STEP..len, None);
        }
        run(frame, head..end, backward_step);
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
        let is_aligned =
            |&column: &usize| strip.at(0, column).ptr.addr().is_multiple_of(CACHE_LINE);
        (0..MAX_STEP).find(is_aligned).unwrap_or(0)
    }

    /// # Safety
    /// As for [`Self::run`], with a part that is at least a step wide. Unless it starts the frame,
    /// that has no hoisted values.
    #[inline(never)]
    unsafe fn run_part(&mut self, frame: &Frame, part: Part) {
        let Method {
            interface, loops, ..
        } = *self.method;
        // A look-up takes a whole register of codes, which may be more than the loop's step. In
        // place, its last step must not overlap the one before.
        let register = loops.isa.vector_bits() as usize / 8;
        let columns = part.columns.len();
        let overlaps = self.method.rereads && !columns.is_multiple_of(register);
        let fills_registers = columns >= register && !overlaps;
        // SAFETY: a part of a valid frame is valid, and the method found that its shortcut applies.
        unsafe {
            match (self.method.shortcut, loops.estimate) {
                (Shortcut::Table(lookup), _) if fills_registers => {
                    let tabler = loops.stand_in.table.expect("only such a program has one");
                    let Part {
                        layer,
                        rows,
                        columns,
                        backward_step,
                    } = part;
                    let request = TableRequest {
                        interface,
                        isa: loops.isa,
                        exact: loops.uniform,
                        lookup,
                        is_first: !replace(&mut self.has_table, true),
                        frame,
                        layer,
                        rows,
                        columns,
                        is_backward: backward_step.is_some(),
                        spare: self.spare,
                    };
                    tabler(&mut self.table, request);
                }
                (Shortcut::Estimate, Some(estimate)) => {
                    let is_varying = self.params == Params::Varying;
                    let loops = Pair::new(self.method, estimate, self.exact, is_varying);
                    self.trust.run(&loops, frame, part, self.spare);
                }
                (Shortcut::Shuffle, _) if frame.is_cached() => self.shuffle(frame, part),
                _ => (self.exact)(&part.of(frame, interface, self.spare)),
            }
        }
    }

    /// Shuffles as much of a part as that can take, and leaves the rest to the loop.
    ///
    /// # Safety
    /// As for [`Self::run_part`].
    unsafe fn shuffle(&mut self, frame: &Frame, part: Part) {
        let Method {
            interface,
            loops,
            rereads,
            ..
        } = *self.method;
        let shuffler = loops.stand_in.shuffle.expect("only such a program has one");
        let whole = part.of(frame, interface, self.spare);
        // SAFETY: both are parts of the frame. An output that is read is shuffled whole or not at
        // all, so only others have columns that are written twice.
        unsafe {
            let done = shuffler(interface, &whole, loops.isa, rereads);
            let len = whole.columns;
            let before = (done.start > 0).then(|| 0..done.start.max(loops.step));
            let after = (done.end < len).then(|| done.end.min(len - loops.step)..len);
            for Range { start, end } in before.into_iter().chain(after) {
                let rest = Part {
                    rows: part.rows.clone(),
                    columns: part.columns.start + start..part.columns.start + end,
                    ..part
                };
                (self.exact)(&rest.of(frame, interface, self.spare));
            }
        }
    }

    /// Runs the last step of each row first, with link `output` stored to `aside`, and then the
    /// whole steps. No step then reads what another has written.
    ///
    /// # Safety
    /// As for [`Self::run`], with one layer and any number of columns. `aside` has room for a step
    /// of each row.
    pub(super) unsafe fn run_with_tail_aside(
        &mut self,
        frame: &Frame,
        output: usize,
        aside: Strip,
    ) {
        let step = self.method.loops.step;
        let start = frame.columns - step;
        for (own, strip) in self.spare.iter_mut().zip(frame.strips) {
            *own = strip.at(0, start);
        }
        self.spare[output] = aside;
        let mut tail = Frame::new(frame.rows, step, self.spare);
        tail.hoisted = frame.hoisted.at(0, start, self.params == Params::Varying);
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
        let Method {
            interface,
            loops,
            shortcut,
            ..
        } = *self.method;
        let frame = Frame {
            strips: self.spare,
            ..*frame
        };
        let estimate = loops
            .estimate
            .filter(|_| matches!(shortcut, Shortcut::Estimate));
        // SAFETY: the frame is valid with these strips, and has room for the estimate's values too.
        unsafe {
            if let Some(prepare) = loops.prepare {
                prepare(&frame);
            }
            if let Some((_, prepare)) = estimate.and_then(|estimate| estimate.varying) {
                let hoisted = frame.hoisted.after(interface.hoisted.len());
                prepare(&Frame { hoisted, ..frame });
            }
        }
    }
}
