//! Rows that are streamed although they start or end within a cache line.
//!
//! A loop streams each row's **middle**: whole steps from its first whole line. What is left on
//! either side is computed into a buffer and copied, so that no byte is stored twice.

use core::mem::MaybeUninit;
use core::ops::Range;

use crate::abi::frame::{Frame, Loop, MAX_STEP, Strip};
use crate::moves;
use crate::plan::shortcut::{Method, Shortcut};
use crate::simd::CACHE_LINE;

/// The ends of so many rows are written together, by when their lines have been fetched.
pub(super) const ROWS: usize = 4;

#[repr(C, align(64))]
struct Buffer([[u64; MAX_STEP]; ROWS]);

/// One layer of a frame that [streams middles](crate::plan::streaming::streams_middles).
pub(super) struct Ends<'a> {
    pub(super) method: &'a Method,
    pub(super) exact: Loop,
    pub(super) is_varying: bool,
    pub(super) frame: &'a Frame<'a>,
    pub(super) layer: usize,
}

impl Ends<'_> {
    #[inline(always)]
    fn results(&self, row: usize, column: usize) -> Strip {
        let all = self.frame.strips[self.method.interface.first_store];
        all.at_layer(self.layer).at(row, column)
    }

    /// The columns of a row that are whole lines, and whole steps of the method.
    #[inline(always)]
    pub(super) fn middle(&self, row: usize) -> Range<usize> {
        let Strip { ptr, column, .. } = self.results(row, 0);
        let columns_in = |bytes: usize| bytes >> column.trailing_zeros();
        let granule = match self.method.shortcut {
            Shortcut::None => self.method.loops.step.max(columns_in(CACHE_LINE)),
            _ => MAX_STEP,
        };
        let start = columns_in(ptr.addr().wrapping_neg() % CACHE_LINE);
        start..start + ((self.frame.columns - start) & !(granule - 1))
    }

    /// Fetches the lines that some rows share with other bytes.
    #[inline(always)]
    pub(super) fn fetch(&self, rows: &Range<usize>) {
        for column in [0, self.frame.columns - 1] {
            let results = self.results(rows.start, column);
            moves::prefetch(results.ptr, results.row, rows.len(), 1);
        }
    }

    /// Streams the middles of some rows by the exact loop. Each store between them queues behind
    /// the streamed ones, so only the strips' addresses are written anew.
    ///
    /// # Safety
    /// As for [`Self::write`], with any number of rows.
    #[inline(always)]
    pub(super) unsafe fn stream_middles(&self, rows: Range<usize>, spare: &mut [Strip]) {
        let frame = self.frame;
        spare.copy_from_slice(frame.strips);
        for row in rows {
            let columns = self.middle(row);
            for (own, strip) in spare.iter_mut().zip(frame.strips) {
                own.ptr = strip.at_layer(self.layer).at(row, columns.start).ptr;
            }
            let middle = Frame {
                hoisted: frame.hoisted.at(row, columns.start, self.is_varying),
                prefetching: frame.prefetching,
                streaming: true,
                ..Frame::new(1, columns.len(), spare)
            };
            // SAFETY: it is whole steps of the frame, whose results start a line.
            unsafe { (self.exact)(&middle) };
        }
    }

    /// Writes all but the middles of some rows, which are at most [`ROWS`].
    ///
    /// # Safety
    /// The frame is valid for the exact loop, with no output that is read. `spare` is as long as
    /// its strips, and the thread fences its stores before anything else touches them.
    #[inline(never)]
    pub(super) unsafe fn write(&self, rows: Range<usize>, spare: &mut [Strip]) {
        let mut memory = MaybeUninit::<Buffer>::uninit();
        let bytes = self.results(0, 0).column as usize;
        let buffer = Strip {
            row: (MAX_STEP * bytes) as isize,
            ..Strip::line(memory.as_mut_ptr().cast(), bytes)
        };
        let (len, loops) = (self.frame.columns, self.method.loops);
        for is_head in [true, false] {
            let end_of = |row: usize| match is_head {
                true => 0..self.middle(row).start,
                false => self.middle(row).end..len,
            };
            let longest = rows.clone().map(|row| end_of(row).len()).max();
            let Some(longest @ 1..) = longest else {
                continue;
            };
            let count = (longest + loops.step - 1) & !(loops.step - 1);
            let first = if is_head { 0 } else { len - count };
            // SAFETY: no end is longer than the greatest step, so those steps fit the rows and the
            // buffer. A head ends at a line and a tail starts at one.
            unsafe {
                self.compute(&rows, first..first + count, buffer, spare);
                for (place, row) in rows.clone().enumerate() {
                    let end = end_of(row);
                    let from = buffer.at(place, end.start - first).ptr;
                    let to = self.results(row, end.start).ptr;
                    moves::stream(loops.isa, from, to, end.len() * bytes);
                }
            }
        }
    }

    /// # Safety
    /// The rows and columns are a valid part of the frame, and `buffer` has room for their results.
    #[inline(always)]
    unsafe fn compute(
        &self,
        rows: &Range<usize>,
        columns: Range<usize>,
        buffer: Strip,
        spare: &mut [Strip],
    ) {
        let frame = self.frame;
        for (own, strip) in spare.iter_mut().zip(frame.strips) {
            *own = strip.at_layer(self.layer).at(rows.start, columns.start);
        }
        spare[self.method.interface.first_store] = buffer;
        let part = Frame {
            hoisted: frame.hoisted.at(rows.start, columns.start, self.is_varying),
            params_move: frame.params_move,
            ..Frame::new(rows.len(), columns.len(), spare)
        };
        // SAFETY: it is that part, with its results in the buffer.
        unsafe { (self.exact)(&part) };
    }
}
