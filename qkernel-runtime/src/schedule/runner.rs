//! Makes the calls for one frame: to the kernel's loop, or to a table or an estimate that stands in for it.

use core::mem::MaybeUninit;

use super::Job;
use super::estimate::{self, Trust};
use super::region::Region;
use super::table::{self, Table, TableInput};
use crate::DType;
use crate::kernel::code::{CACHE_LINE, Frame, Interface, Loops};
use crate::simd::{Simd, VectorTask, dispatch};

/// Rows this long are worth two more calls to keep their stores within cache lines.
const ALIGN_FROM_COLUMNS: usize = 2048;

pub(super) struct Runner<'a> {
    interface: &'a Interface,
    loops: &'a Loops,
    in_place: bool,
    streaming: bool,
    /// The one input, if its codes are looked up.
    tabled: Option<TableInput>,
    /// Made on first use, since most calls have none.
    table: MaybeUninit<Table>,
    has_table: bool,
    trust: Trust,
}

impl<'a> Runner<'a> {
    /// `sharing` elements in a row have the same params, and the first tensor is of `dtype`.
    #[inline]
    pub(super) fn new(job: &Job, loops: &'a Loops, dtype: DType, sharing: usize) -> Self {
        let (interface, in_place) = (&job.stages.main.interface, job.in_place);
        let pays = sharing >= table::ENTRIES
            && table::threshold(interface, loops.isa, dtype).is_some_and(|least| sharing >= least);
        let tabled = (pays && job.stages.before.is_none()).then_some(TableInput { dtype, sharing });
        Self {
            interface,
            loops,
            in_place,
            streaming: job.streaming,
            tabled,
            table: MaybeUninit::uninit(),
            has_table: false,
            trust: Trust::default(),
        }
    }

    /// # Safety
    /// As for a [`Loop`](crate::kernel::code::Loop), except that `streaming` is only a wish.
    #[inline]
    pub(super) unsafe fn run(&mut self, frame: &Frame) {
        // SAFETY: the caller's, and only aligned rows are streamed.
        unsafe {
            if frame.rows == 1
                && frame.columns >= ALIGN_FROM_COLUMNS
                && !frame.varying
                && !self.in_place
            {
                self.run_aligned(frame);
            } else {
                self.call(&frame.streamed_if_aligned(self.interface));
            }
        }
    }

    /// Runs the stretch of the row that is whole steps from a cache line, and one step for each end.
    ///
    /// # Safety
    /// As for [`Self::run`], with one row that is uniform and not read in place.
    #[inline(never)]
    unsafe fn run_aligned(&mut self, frame: &Frame) {
        let (step, len) = (self.loops.step.max(CACHE_LINE), frame.columns);
        let head = frame.output.ptr.addr().wrapping_neg() % CACHE_LINE / self.interface.output;
        let tail = len - (len - head) % step;
        let mut region = Region::new();
        for (columns, needed) in [
            (0..step, head > 0),
            (head..tail, true),
            (len - step..len, tail < len),
        ] {
            if needed {
                let frame = Frame {
                    streaming: frame.streaming && columns.len() > step,
                    ..*frame
                };
                // SAFETY: the caller's, for a stretch of at least a step within the row.
                unsafe { self.call(&region.of(&frame, self.interface, 0..1, columns)) };
            }
        }
    }

    /// # Safety
    /// As for a [`Loop`](crate::kernel::code::Loop).
    #[inline]
    unsafe fn call(&mut self, frame: &Frame) {
        // SAFETY: the caller's.
        unsafe {
            match (self.tabled, self.loops.estimate) {
                _ if frame.varying => (self.loops.varying)(frame),
                (Some(input), _) if Table::can_run(frame, self.loops, self.in_place) => {
                    self.look_up(frame, input)
                }
                (_, Some(estimate))
                    if frame.columns >= estimate::LEAST_COLUMNS && !self.in_place =>
                {
                    self.trust.run(frame, self.interface, self.loops, estimate);
                }
                _ => (self.loops.uniform)(frame),
            }
        }
    }

    /// # Safety
    /// As for a [`Loop`](crate::kernel::code::Loop).
    #[inline(never)]
    unsafe fn look_up(&mut self, frame: &Frame, input: TableInput) {
        if !core::mem::replace(&mut self.has_table, true) {
            self.table.write(Table::default());
        }
        // SAFETY: the table was written just now or by an earlier call, and the frame is the caller's.
        unsafe {
            self.table
                .assume_init_mut()
                .run(frame, self.interface, self.loops, input)
        }
    }
}

/// One fence after all the calls. One after each would wait for memory many times.
impl Drop for Runner<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.streaming {
            dispatch(self.loops.isa, Fence);
        }
    }
}

struct Fence;

impl VectorTask for Fence {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        simd.fence();
    }

    fn run_scalar(self) {}
}
