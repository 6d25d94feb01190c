//! Makes the calls for one frame: to the method's loop, or to what stands in for it.
//!
//! Long rows are run `aligned`. If they are streamed and start apart within their cache lines, their
//! `middles` and their `ends` are written separately.

mod aligned;
mod ends;
mod middles;

use core::mem::{MaybeUninit, replace};
use core::ops::Range;

use super::estimate::{Pair, Trust};
use super::part::Part;
use super::permuted;
use crate::abi::frame::{Frame, Loop, MAX_STEP, Strip};
use crate::abi::order::Order;
use crate::abi::stand_in::{TableMemory, TableRequest};
use crate::plan::feed::Params;
use crate::plan::shortcut::{Method, Shortcut};
use crate::plan::{order, streaming};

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

#[inline(always)]
fn may_reorder(frame: &Frame) -> bool {
    let is_long =
        frame.columns >= ALIGN_FROM_COLUMNS && frame.rows * frame.columns >= ALIGN_FROM_ELEMENTS;
    is_long && frame.hoisted.ptr.is_null()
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
        let method = self.method;
        let may_reorder = may_reorder(frame);
        let order = match may_reorder {
            true => order::of_steps(method, frame, false),
            false => Order::Forward,
        };
        let is_reordered = order != Order::Forward;
        let is_misaligned = frame.streaming || !frame.starts_lines(method.interface.heaviest);
        // Only whole steps may be reordered, and strands leave some of those over.
        let needs_cutting = match order {
            Order::Forward => false,
            Order::Backward(_) => !frame.columns.is_multiple_of(MAX_STEP),
            Order::Woven(_) => true,
        };
        let aligns = may_reorder && !method.rereads && (needs_cutting || is_misaligned);
        let is_exact = matches!(method.shortcut, Shortcut::None);
        let aligns_steps = || {
            is_exact
                && !method.rereads
                && order::aligns_steps(method.interface, method.loops, frame)
        };
        // SAFETY: the frame is valid, and each way streams it only where it is aligned.
        unsafe {
            if let Shortcut::Permuted(loops) = self.method.shortcut {
                let rereads = self.method.rereads;
                permuted::run(self.method.interface, loops, self.exact, rereads, frame);
            } else if let Shortcut::Slim(slim) = self.method.shortcut {
                (slim.run)(frame);
            } else if aligns_steps() {
                (self.exact)(&Frame {
                    aligns_steps: true,
                    ..*frame
                });
            } else if aligns || is_reordered || !is_exact {
                self.run_each_layer(frame, aligns, order);
            } else if frame.streaming && !streaming::can_stream(frame, self.method.interface) {
                (self.exact)(&Frame {
                    streaming: false,
                    ..*frame
                });
            } else {
                (self.exact)(frame);
            }
        }
    }

    /// # Safety
    /// As for [`Self::run`], and if it `aligns` as for [`Self::run_aligned`].
    #[inline(always)]
    unsafe fn run_each_layer(&mut self, frame: &Frame, aligns: bool, order: Order) {
        for layer in 0..frame.layers {
            let whole = Part {
                order,
                ..Part::whole(frame, layer)
            };
            // SAFETY: this is a layer of the frame. One that goes backwards without being aligned
            // is whole steps.
            unsafe {
                match aligns {
                    true => self.run_aligned(frame, layer, order),
                    false => self.run_part(frame, whole),
                }
            }
        }
    }

    /// # Safety
    /// As for [`Self::run`], with a part that is at least a step wide, and that its order suits.
    /// Unless it starts the frame, that has no hoisted values.
    #[inline(never)]
    unsafe fn run_part(&mut self, frame: &Frame, part: Part) {
        let Method {
            interface, loops, ..
        } = *self.method;
        // A look-up takes a whole register of codes, which may be more than the loop's step. In
        // place, its last step must not overlap the one before.
        let register = loops.isa.vector_bits() as usize / 8;
        let columns = part.columns.len();
        let overlaps = self.method.rereads && columns & (register - 1) != 0;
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
                        order,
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
                        order,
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
