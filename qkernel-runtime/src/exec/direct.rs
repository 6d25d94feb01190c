//! Runs a uniform loop on strips as they lie, with no plan and no buffer.

use core::ops::Range;

use arrayvec::ArrayVec;

use super::permuted;
use super::runner::{ALIGN_FROM_ELEMENTS, Runner, run_once};
use crate::abi::code::{Code, Loops};
use crate::abi::frame::{Frame, Strip, move_by, turn};
use crate::abi::slim::Slim;
use crate::dtype::DType;
use crate::plan::direct::{MOST_LINKS, fitting_loops};
use crate::plan::feed::Params;
use crate::plan::order;
use crate::plan::shortcut::{self, Lookup, Method, Shortcut};

/// Up to so many rows, redoing the work on params for each is quicker than asking if they differ.
const FEW_ROWS: usize = 4;

/// A map, the extent of its strips, and the loops that were chosen for that.
#[derive(Clone, Copy)]
pub(super) struct Direct {
    pub(super) code: &'static Code,
    pub(super) loops: &'static Loops,
    pub(super) layers: usize,
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// Whether an output is read too, so that no element may be computed twice.
    pub(super) rereads: bool,
    /// As for a [`Frame`], except that `streaming` is only a wish.
    pub(super) prefetching: bool,
    pub(super) streaming: bool,
}

impl Direct {
    /// `dtype_of` gives the dtype of a link that is loaded. The strips end as they began.
    ///
    /// # Safety
    /// The strips are valid for the uniform loop, except that any number of columns may be read in
    /// place. There are at most [`MOST_LINKS`].
    #[inline(always)]
    pub(super) unsafe fn run(&self, strips: &mut [Strip], dtype_of: &dyn Fn(usize) -> DType) {
        if self.rereads && self.columns >= ALIGN_FROM_ELEMENTS {
            // SAFETY: this function's preconditions are those of the other.
            return unsafe { self.run_long_in_place(strips, dtype_of) };
        }
        let left_over = match self.rereads {
            true => self.columns & (self.loops.step - 1),
            false => 0,
        };
        let frame = self.whole_frame(self.columns - left_over, strips);
        // SAFETY: the loop gets whole steps of an output that is read, and the rest follows.
        unsafe {
            if self.is_plain(&frame) {
                (self.loops.uniform)(&frame);
            } else {
                self.run_by_method(&frame, dtype_of);
            }
            if left_over > 0 {
                self.run_in_whole_steps(strips, self.columns - left_over..self.columns);
            }
        }
    }

    /// Runs a row's first columns apart too, if the others gain by starting a cache line.
    ///
    /// # Safety
    /// As for [`Self::run`], with rows of at least two of the greatest steps.
    #[inline(never)]
    unsafe fn run_long_in_place(&self, strips: &mut [Strip], dtype_of: &dyn Fn(usize) -> DType) {
        // Code for constant rows has no scalar loop, which a head may need.
        let head = match self.loops.step > 1 && self.code.reference().is_some() {
            true => order::head_in_place(
                &self.code.interface,
                &self.whole_frame(self.columns, strips),
            ),
            false => 0,
        };
        let middle = (self.columns - head) & !(self.loops.step - 1);
        // SAFETY: the three parts are apart, and the middle is whole steps.
        unsafe {
            self.run_in_whole_steps(strips, 0..head);
            move_along(strips, head as isize);
            self.run_by_method(&self.whole_frame(middle, strips), dtype_of);
            move_along(strips, -(head as isize));
            self.run_in_whole_steps(strips, head + middle..self.columns);
        }
    }

    /// As [`Runner::stream_middles`].
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[inline(never)]
    pub(super) unsafe fn stream_middles(
        &self,
        strips: &[Strip],
        dtype_of: &dyn Fn(usize) -> DType,
    ) -> bool {
        let frame = self.whole_frame(self.columns, strips);
        let method = self.method(&frame, dtype_of);
        let mut spare = Spare::new();
        let spare = room_for(strips, &mut spare);
        // SAFETY: the frame is valid for the method, unless an output is read. That is not streamed.
        unsafe { Runner::new(&method, Params::Uniform, spare).stream_middles(&frame) }
    }

    /// The frame of all the rows, with so many of their first `columns`.
    #[inline(always)]
    fn whole_frame<'a>(&self, columns: usize, strips: &'a [Strip]) -> Frame<'a> {
        Frame {
            prefetching: self.prefetching,
            streaming: self.streaming,
            params_move: self.rows <= FEW_ROWS || self.code.interface.params_move(strips),
            ..self.frame(self.rows, columns, strips)
        }
    }

    /// Whether the loop does best on the frame as it is, with no shortcut and no step to align it.
    #[inline(always)]
    fn is_plain(&self, frame: &Frame) -> bool {
        let interface = &self.code.interface;
        let elements = frame.rows * frame.columns;
        let is_aligned = || {
            frame.starts_lines(interface.heaviest)
                && !order::aligns_steps(interface, self.loops, frame)
        };
        let lies_well =
            || (self.rereads || is_aligned()) && !order::gains_backward(interface, false, frame);
        let needs_no_aligning = frame.layers * elements < ALIGN_FROM_ELEMENTS || lies_well();
        needs_no_aligning && !frame.streaming && !shortcut::may_pay(interface, elements)
    }

    /// # Safety
    /// The frame is valid for the uniform loop, except that `streaming` is only a wish.
    #[inline(never)]
    unsafe fn run_by_method(&self, frame: &Frame, dtype_of: &dyn Fn(usize) -> DType) {
        let method = self.method(frame, dtype_of);
        // SAFETY: the method is that loop, or what may stand in for it on this frame.
        unsafe { run_frame(&method, Params::Uniform, frame) };
    }

    /// Runs the varying loop, with its accesses kept within cache lines where that pays.
    ///
    /// # Safety
    /// The frame is valid for that loop.
    #[inline(never)]
    pub(super) unsafe fn run_varying(&self, frame: &Frame) {
        // SAFETY: the method is that loop.
        unsafe { run_frame(&self.exact_method(), Params::Varying, frame) };
    }

    /// Runs the permuted loop of `loops`, in place of the chosen one, which is scalar.
    ///
    /// # Safety
    /// The strips are valid for the scalar loop, and the CPU has the instruction set of `loops`.
    #[inline(always)]
    pub(super) unsafe fn run_permuted(&self, loops: &Loops, strips: &[Strip]) {
        let interface = &self.code.interface;
        let frame = self.frame(self.rows, self.columns, strips);
        // SAFETY: this function's preconditions are those of the other.
        unsafe { permuted::run(interface, loops, self.loops.uniform, self.rereads, &frame) };
    }

    /// Runs a slim loop in place of the chosen one, which is scalar.
    ///
    /// # Safety
    /// The strips are valid for the slim loop.
    #[inline(never)]
    pub(super) unsafe fn run_slim(&self, slim: &Slim, strips: &[Strip]) {
        // SAFETY: this is their whole frame.
        unsafe { (slim.run)(&self.whole_frame(self.columns, strips)) };
    }

    /// Runs a few columns in whole steps of ever narrower loops.
    ///
    /// # Safety
    /// As for [`Self::run`], and those columns have not been run.
    #[inline(never)]
    unsafe fn run_in_whole_steps(&self, strips: &mut [Strip], Range { start, end }: Range<usize>) {
        let mut first = 0;
        let mut left = end - start;
        while left > 0 {
            let next = end - left;
            move_along(strips, (next - first) as isize);
            first = next;
            let loops = fitting_loops(self.code, self.loops.isa, self.layers * self.rows, left);
            let columns = left & !(loops.step - 1);
            // SAFETY: these are whole steps of a loop that is no wider than the chosen one. The
            // scalar one takes any distances, and has whole steps however it is turned.
            unsafe {
                if loops.step == 1 && self.rows > columns {
                    turn(strips);
                    (loops.uniform)(&self.frame(columns, self.rows, strips));
                    turn(strips);
                } else {
                    (loops.uniform)(&self.frame(self.rows, columns, strips));
                }
            }
            left -= columns;
        }
        move_along(strips, -(first as isize));
    }

    #[inline(always)]
    fn frame<'a>(&self, rows: usize, columns: usize, strips: &'a [Strip]) -> Frame<'a> {
        Frame {
            layers: self.layers,
            ..Frame::new(rows, columns, strips)
        }
    }

    fn exact_method(&self) -> Method {
        Method {
            interface: &self.code.interface,
            loops: self.loops,
            shortcut: Shortcut::None,
            rereads: self.rereads,
            forced: None,
        }
    }

    fn method(&self, frame: &Frame, dtype_of: &dyn Fn(usize) -> DType) -> Method {
        let interface = &self.code.interface;
        let mut method = self.exact_method();
        let sharing_rows = if interface.params_move(frame.strips) {
            1
        } else {
            frame.rows
        };
        let moves = |lookup: &Lookup| frame.strips[usize::from(lookup.input)].column != 0;
        let lookup = || Lookup::new(interface, dtype_of).filter(moves);
        method.shortcut = method.best_shortcut(frame.columns, sharing_rows * frame.columns, lookup);
        method
    }
}

/// It is not inlined, since each copy would be unrolled.
#[inline(never)]
fn move_along(strips: &mut [Strip], columns: isize) {
    move_by(strips, [columns, 0, 0]);
}

/// Room for the strips of a part of a frame.
type Spare = ArrayVec<Strip, MOST_LINKS>;

/// Fills an empty `spare` with as many strips. Collecting them would copy the whole array.
#[inline(always)]
fn room_for<'a>(strips: &[Strip], spare: &'a mut Spare) -> &'a mut [Strip] {
    for &strip in strips {
        spare.push(strip);
    }
    spare
}

/// # Safety
/// As for [`run_once`], with at most [`MOST_LINKS`] strips.
#[inline(always)]
unsafe fn run_frame(method: &Method, params: Params, frame: &Frame) {
    let mut spare = Spare::new();
    // SAFETY: the frame is valid for the method.
    unsafe { run_once(method, params, frame, room_for(frame.strips, &mut spare)) };
}
