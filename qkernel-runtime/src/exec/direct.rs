//! Runs a uniform loop on strips as they lie, with no plan and no buffer.

use arrayvec::ArrayVec;

use super::part::Part;
use super::runner::{ALIGN_FROM_ELEMENTS, Runner};
use crate::abi::code::{Code, Loops};
use crate::abi::frame::{CACHE_LINE, Frame, Strip};
use crate::abi::interface::Access;
use crate::dtype::DType;
use crate::plan::direct::{MOST_LINKS, fitting_loops};
use crate::plan::feed::Params;
use crate::plan::shortcut::{self, Lookup, Method, Shortcut};

/// A map, and the loops that were chosen for a frame of it.
#[derive(Clone, Copy)]
pub(super) struct Direct {
    pub(super) code: &'static Code,
    pub(super) loops: &'static Loops,
    /// Whether an output is read too, so that no element may be computed twice.
    pub(super) rereads: bool,
}

impl Direct {
    /// The last columns of a row, if they are not a whole step of an output that is read.
    #[inline(always)]
    pub(super) fn left_over(&self, columns: usize) -> usize {
        if self.rereads {
            columns & (self.loops.step - 1)
        } else {
            0
        }
    }

    /// Whether the loop does best on the frame as it is, with no shortcut and no step to align it.
    #[inline(always)]
    fn is_plain(&self, frame: &Frame) -> bool {
        let interface = &self.code.interface;
        let elements = frame.rows * frame.columns;
        let is_aligned = || {
            frame.strips[interface.heaviest]
                .ptr
                .addr()
                .is_multiple_of(CACHE_LINE)
        };
        let needs_no_aligning = elements < ALIGN_FROM_ELEMENTS || self.rereads || is_aligned();
        needs_no_aligning && !frame.streaming && !shortcut::may_pay(interface, elements)
    }

    /// `dtype_of` gives the dtype of a link that is loaded.
    ///
    /// # Safety
    /// The frame is valid for the uniform loop, except that `streaming` is only a wish and that
    /// any number of columns may be read in place. It has no hoisted values, and at most
    /// [`MOST_LINKS`] strips.
    #[inline(always)]
    pub(super) unsafe fn run(&self, frame: &Frame, dtype_of: &dyn Fn(usize) -> DType) {
        let is_plain = self.is_plain(frame);
        // SAFETY: the loop gets whole steps of an output that is read.
        unsafe {
            if is_plain && self.left_over(frame.columns) == 0 {
                (self.loops.uniform)(frame);
            } else {
                self.run_in_parts(frame, is_plain, dtype_of);
            }
        }
    }

    /// # Safety
    /// As for [`Self::run`].
    #[inline(never)]
    unsafe fn run_in_parts(
        &self,
        frame: &Frame,
        is_plain: bool,
        dtype_of: &dyn Fn(usize) -> DType,
    ) {
        let mut spare: ArrayVec<Strip, MOST_LINKS> = frame.strips.iter().copied().collect();
        let mut done = frame.columns - self.left_over(frame.columns);
        let whole = Frame {
            columns: done,
            ..*frame
        };
        // SAFETY: each part is whole steps of its loop, which is no wider than the chosen one.
        unsafe {
            if is_plain {
                (self.loops.uniform)(&whole);
            } else {
                let method = self.method(&whole, dtype_of);
                Runner::new(&method, Params::Uniform, &mut spare).run(&whole);
            }
            while done < frame.columns {
                let left = frame.columns - done;
                let loops = fitting_loops(self.code, self.loops.isa, frame.rows, left);
                let part = Part {
                    rows: 0..frame.rows,
                    columns: done..done + (left & !(loops.step - 1)),
                };
                (loops.uniform)(&part.of(frame, &self.code.interface, &mut spare));
                done = part.columns.end;
            }
        }
    }

    fn method(&self, frame: &Frame, dtype_of: &dyn Fn(usize) -> DType) -> Method {
        let interface = &self.code.interface;
        let mut method = Method {
            interface,
            loops: self.loops,
            shortcut: Shortcut::None,
            rereads: self.rereads,
        };
        let mut links = frame.strips.iter().zip(interface.links);
        let differ_by_row =
            links.any(|(strip, link)| link.access == Access::Param && strip.row != 0);
        let sharing_rows = if differ_by_row { 1 } else { frame.rows };
        let moves = |lookup: &Lookup| frame.strips[usize::from(lookup.input)].column != 0;
        let lookup = || Lookup::new(interface, dtype_of).filter(moves);
        method.shortcut = method.best_shortcut(frame.columns, sharing_rows * frame.columns, lookup);
        method
    }
}
