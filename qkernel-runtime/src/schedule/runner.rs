//! Makes the call for one frame: to the kernel's loop, or to a table that stands in for it.

use arrayvec::ArrayVec;

use super::table::{Table, table_threshold};
use super::{Job, MAX_INPUTS};
use crate::DType;
use crate::kernel::code::{Frame, Interface, Loops, Strip};

/// Rows this long are worth two more calls to keep their stores within cache lines.
const ALIGN_FROM_COLUMNS: usize = 2048;
const CACHE_LINE: usize = 64;

pub(super) struct Runner<'a> {
    interface: &'a Interface,
    loops: &'a Loops,
    in_place: bool,
    /// The dtype of the one input, if its codes are looked up.
    tabled: Option<DType>,
    /// Built on first use.
    table: core::mem::MaybeUninit<Table>,
    has_table: bool,
}

impl<'a> Runner<'a> {
    /// `sharing` elements in a row have the same params, and the first tensor is of `dtype`.
    #[inline]
    pub(super) fn new(job: &Job, loops: &'a Loops, dtype: DType, sharing: usize) -> Self {
        let interface = &job.stages.main.interface;
        let pays = sharing >= 256 && table_threshold(interface, loops.isa, dtype).is_some_and(|least| sharing >= least);
        let tabled = (pays && job.stages.before.is_none()).then_some(dtype);
        Self {
            interface,
            loops,
            in_place: job.in_place,
            tabled,
            table: core::mem::MaybeUninit::uninit(),
            has_table: false,
        }
    }

    /// # Safety
    /// As for a [`Loop`](crate::kernel::code::Loop), except that `streaming` is only a wish.
    #[inline]
    pub(super) unsafe fn run(&mut self, frame: &Frame) {
        // SAFETY: the caller's. The parts are rows of the frame, or overlapping stretches of a row not read in place.
        unsafe {
            if frame.rows == 1 && frame.columns >= ALIGN_FROM_COLUMNS && !frame.varying && !self.in_place {
                self.run_aligned(frame);
            } else {
                self.call(frame);
            }
        }
    }

    /// Runs the stretch of the row that is whole steps from a cache line, and one step for each end.
    ///
    /// # Safety
    /// As for [`Self::run`], with one row that is uniform and not read in place.
    unsafe fn run_aligned(&mut self, frame: &Frame) {
        let (step, bytes) = (self.loops.step.max(CACHE_LINE), self.interface.output);
        let head = frame.output.ptr.addr().wrapping_neg() % CACHE_LINE / bytes;
        let body = (frame.columns - head) / step * step;
        let ends = [(head > 0).then_some(0), (head + body < frame.columns).then_some(frame.columns - step)];
        for (start, columns) in ends.into_iter().flatten().map(|start| (start, step)).chain([(head, body)]) {
            let widths = frame.inputs.iter().zip(self.interface.inputs);
            let inputs: ArrayVec<Strip, MAX_INPUTS> =
                widths.map(|(input, &bytes)| input.skip_bytes(start * usize::from(bytes))).collect();
            let (output, streaming) = (frame.output.skip_bytes(start * bytes), frame.streaming && columns == body);
            // SAFETY: the caller's, for a stretch of at least a step within the row.
            unsafe { self.call(&Frame { columns, inputs: &inputs, output, streaming, ..*frame }) };
        }
    }

    /// # Safety
    /// As for [`Self::run`].
    #[inline]
    unsafe fn call(&mut self, frame: &Frame) {
        let ends = frame.output.ptr.addr() | frame.output.pitch as usize | (frame.columns * self.interface.output);
        let frame = &Frame { streaming: frame.streaming && ends.is_multiple_of(16), ..*frame };
        // SAFETY: the caller's, and only aligned rows are streamed.
        unsafe {
            match self.tabled {
                Some(dtype) if Table::can_run(frame, self.loops, self.in_place) => self.look_up(frame, dtype),
                _ if frame.varying => (self.loops.varying)(frame),
                _ => (self.loops.uniform)(frame),
            }
        }
    }

    /// # Safety
    /// As for a [`Loop`](crate::kernel::code::Loop).
    #[inline(never)]
    unsafe fn look_up(&mut self, frame: &Frame, dtype: DType) {
        if !core::mem::replace(&mut self.has_table, true) {
            self.table.write(Table::default());
        }
        // SAFETY: the table was written just now or by an earlier call, and the frame is the caller's.
        unsafe { self.table.assume_init_mut().run(frame, self.interface, self.loops, dtype) }
    }
}
