//! Some rows and columns of a frame.

use core::ops::Range;

use crate::abi::frame::{Frame, MAX_STEP, Strip};
use crate::abi::interface::{Access, Interface};
use crate::isa::cpu::{self, Level};
use crate::simd::{CACHE_LINE, STREAMING_ALIGNMENT};

/// A rectangle within one layer of a frame.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) layer: usize,
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
    /// The columns in a step, if steps are taken from last to first. The part is then whole steps,
    /// and has no hoisted values.
    pub(super) backward_step: Option<usize>,
}

impl Part {
    pub(super) fn whole(frame: &Frame, layer: usize) -> Self {
        Self {
            layer,
            rows: 0..frame.rows,
            columns: 0..frame.columns,
            backward_step: None,
        }
    }

    /// The part as a frame of its own, whose strips go in `spare`. Its hoisted values are those of
    /// the first row and column of `frame`.
    ///
    /// It is built where it is used, since a copy of fields that were just stored would wait for
    /// all earlier stores.
    #[inline(always)]
    pub(super) fn of<'a>(
        &self,
        frame: &Frame,
        interface: &Interface,
        spare: &'a mut [Strip],
    ) -> Frame<'a> {
        self.place(frame.strips, spare);
        let (mut layers, mut rows, mut columns) = (1, self.rows.len(), self.columns.len());
        if let Some(step) = self.backward_step {
            reverse_steps(spare, columns, step);
            (layers, rows, columns) = (rows, columns / step, step);
        }
        let mut part = Frame {
            layers,
            rows,
            columns,
            strips: spare,
            hoisted: frame.hoisted,
            params_move: frame.params_move && self.backward_step.is_none(),
            prefetching: frame.prefetching,
            streaming: false,
            aligns_steps: false,
        };
        // Lending a copy keeps the part itself in registers. Only large calls make it.
        part.streaming = frame.streaming
            && are_whole_steps(self.columns.len(), interface)
            && stores_are_aligned(&{ part }, interface);
        part
    }

    #[inline(never)]
    fn place(&self, strips: &[Strip], own: &mut [Strip]) {
        for (own, strip) in own.iter_mut().zip(strips) {
            *own = strip
                .at_layer(self.layer)
                .at(self.rows.start, self.columns.start);
        }
    }
}

/// Makes each row of so many `columns` a layer, whose rows are its steps from last to first.
#[inline(never)]
fn reverse_steps(strips: &mut [Strip], columns: usize, step: usize) {
    for strip in strips {
        let row_bytes = strip.column.unsigned_abs().wrapping_mul(columns);
        let fetches_along_row = strip.ahead.unsigned_abs() < row_bytes;
        *strip = Strip {
            row: strip.column.wrapping_mul(-(step as isize)),
            layer: strip.row,
            ahead: if fetches_along_row {
                -strip.ahead
            } else {
                strip.ahead
            },
            ..strip.at(0, columns - step)
        };
    }
}

/// Whether the frame's stores may be streamed.
#[inline]
pub(super) fn can_stream(frame: &Frame, interface: &Interface) -> bool {
    are_whole_steps(frame.columns, interface) && stores_are_aligned(frame, interface)
}

/// Whether each row of the first output starts a cache line.
#[inline]
pub(super) fn rows_start_lines(frame: &Frame, interface: &Interface) -> bool {
    let pitch = frame.strips[interface.first_store].row.unsigned_abs();
    let rows_agree = frame.rows == 1 || pitch.is_multiple_of(CACHE_LINE);
    rows_agree && frame.starts_lines(interface.first_store)
}

/// Whether no step of any loop overlaps another. Rust asks for a fence between a streaming store and
/// the next access to its bytes.
#[inline]
fn are_whole_steps(columns: usize, interface: &Interface) -> bool {
    (columns * interface.unit).is_multiple_of(MAX_STEP)
}

fn stores_are_aligned(frame: &Frame, interface: &Interface) -> bool {
    let links = frame.strips.iter().zip(interface.links);
    links
        .filter(|(_, link)| link.access == Access::Store)
        .all(|(strip, link)| {
            let has_planes = link.channels > 1 && strip.column == isize::from(link.bytes);
            let plane = if has_planes { strip.channel } else { 0 };
            let row = if frame.rows > 1 { strip.row } else { 0 };
            // Planes that do not interleave are streamed only in whole lines.
            let has_many_planes = has_planes && !link.interleaves();
            let alignment = if has_many_planes {
                CACHE_LINE
            } else {
                STREAMING_ALIGNMENT
            };
            let is_aligned = frame.has_aligned_layers(strip, alignment)
                && ((row | plane) as usize).is_multiple_of(alignment);
            // Registers that go to distant planes in turn must each fill a line. Parts of
            // lines that reach memory alone take three times as long.
            is_aligned && (plane.unsigned_abs() <= 2 * CACHE_LINE || cpu::has(Level::Avx512))
        })
}
