//! Rows that are streamed although they start or end within a cache line.
//!
//! A loop streams each row's **middle**: whole steps from its first whole line. What is left on
//! either side is computed into a buffer and copied, so that no byte is stored twice.

use core::mem::MaybeUninit;
use core::ops::Range;

use crate::abi::frame::{Frame, Hoisted, Loop, MAX_STEP, Strip};
use crate::abi::order::STRANDS;
use crate::moves;
use crate::plan::shortcut::Method;
use crate::simd::CACHE_LINE;

#[repr(C, align(64))]
struct Buffer([[u64; MAX_STEP]; STRANDS]);

/// A few rows whose ends are written together, by when their lines have been fetched.
#[derive(Clone, Copy)]
pub(super) struct Band {
    first: usize,
    /// At most [`STRANDS`].
    count: usize,
    apart: usize,
}

impl Band {
    /// One row of each strand.
    pub(super) fn woven(first: usize, apart: usize) -> Self {
        Self {
            first,
            count: STRANDS,
            apart,
        }
    }

    /// Rows that follow one another, and stop short of `end`.
    pub(super) fn adjacent(first: usize, end: usize) -> Self {
        Self {
            first,
            count: STRANDS.min(end - first),
            apart: 1,
        }
    }

    #[inline(always)]
    pub(super) fn rows(self) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |place| self.first + place * self.apart)
    }
}

/// One layer of a frame that [streams middles](crate::plan::streaming::streams_middles).
pub(super) struct RaggedRows<'a> {
    pub(super) method: &'a Method,
    pub(super) exact: Loop,
    pub(super) is_varying: bool,
    pub(super) frame: &'a Frame<'a>,
    pub(super) layer: usize,
    /// The columns that each middle is a multiple of: a power of two, of whole lines and steps.
    pub(super) granule: usize,
}

impl RaggedRows<'_> {
    #[inline(always)]
    fn results(&self, row: usize, column: usize) -> Strip {
        let all = self.frame.strips[self.method.interface.first_store];
        all.at_layer(self.layer).at(row, column)
    }

    /// The columns of a row that a loop streams.
    #[inline(always)]
    pub(super) fn middle(&self, row: usize) -> Range<usize> {
        let Strip { ptr, column, .. } = self.results(row, 0);
        let start = (ptr.addr().wrapping_neg() % CACHE_LINE) >> column.trailing_zeros();
        start..start + ((self.frame.columns - start) & !(self.granule - 1))
    }

    /// Fetches the lines that some rows share with other bytes.
    #[inline(always)]
    pub(super) fn fetch(&self, band: Band) {
        let pitch = self.results(0, 0).row.wrapping_mul(band.apart as isize);
        let start_alike = pitch.unsigned_abs().is_multiple_of(CACHE_LINE);
        if start_alike && self.middle(band.first).len() == self.frame.columns {
            return;
        }
        for column in [0, self.frame.columns - 1] {
            let first = self.results(band.first, column).ptr;
            moves::prefetch(first, pitch, band.count, 1);
        }
    }

    /// Streams the middles of a band in turns, by the exact loop.
    ///
    /// # Safety
    /// As for [`Self::write`], with no hoisted values. The rows start alike within their lines, and
    /// the granule is the greatest step.
    #[inline(always)]
    pub(super) unsafe fn stream_woven_middles(&self, band: Band, spare: &mut [Strip]) {
        let columns = self.middle(band.first);
        self.place(band, columns.start, spare);
        for strip in &mut *spare {
            strip.layer = strip.column.wrapping_mul(MAX_STEP as isize);
        }
        let middles = Frame {
            layers: columns.len() / MAX_STEP,
            params_move: self.frame.params_move,
            prefetching: self.frame.prefetching,
            streaming: true,
            ..Frame::new(band.count, MAX_STEP, spare)
        };
        // SAFETY: each of its rows is whole steps of one of the band's, whose results start a line.
        unsafe { (self.exact)(&middles) };
    }

    /// Streams the middles of a band one by one. Each store between them queues behind the streamed
    /// ones, so only the strips' addresses are written anew.
    ///
    /// # Safety
    /// As for [`Self::write`].
    #[inline(always)]
    pub(super) unsafe fn stream_each_middle(&self, band: Band, spare: &mut [Strip]) {
        let frame = self.frame;
        spare.copy_from_slice(frame.strips);
        for row in band.rows() {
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

    /// Writes all but the middles of a band.
    ///
    /// # Safety
    /// The frame is valid for the exact loop, with no output that is read. `spare` is as long as
    /// its strips, and the thread fences its stores before anything else touches them.
    #[inline(never)]
    pub(super) unsafe fn write(&self, band: Band, spare: &mut [Strip]) {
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
            let longest = band.rows().map(|row| end_of(row).len()).max();
            let Some(longest @ 1..) = longest else {
                continue;
            };
            let count = (longest + loops.step - 1) & !(loops.step - 1);
            let first = if is_head { 0 } else { len - count };
            // SAFETY: no end is longer than the greatest step, so those steps fit the rows and the
            // buffer. A head ends at a line and a tail starts at one.
            unsafe {
                self.compute(band, first..first + count, buffer, spare);
                for (place, row) in band.rows().enumerate() {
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
        band: Band,
        columns: Range<usize>,
        buffer: Strip,
        spare: &mut [Strip],
    ) {
        self.place(band, columns.start, spare);
        spare[self.method.interface.first_store] = buffer;
        let whole = self.frame.hoisted;
        let hoisted = whole.at(band.first, columns.start, self.is_varying);
        let part = Frame {
            hoisted: Hoisted {
                pitch: hoisted.pitch * band.apart,
                ..hoisted
            },
            params_move: self.frame.params_move,
            prefetching: self.frame.prefetching,
            ..Frame::new(band.count, columns.len(), spare)
        };
        // SAFETY: it is that part, with its results in the buffer.
        unsafe { (self.exact)(&part) };
    }

    /// Makes `spare` the strips of a band, from this column on.
    #[inline(always)]
    fn place(&self, band: Band, column: usize, spare: &mut [Strip]) {
        for (own, strip) in spare.iter_mut().zip(self.frame.strips) {
            *own = Strip {
                row: strip.row.wrapping_mul(band.apart as isize),
                ..strip.at_layer(self.layer).at(band.first, column)
            };
        }
    }
}
