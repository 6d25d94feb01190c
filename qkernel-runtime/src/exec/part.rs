//! Some rows and columns of a frame.

use core::ops::Range;

use crate::abi::frame::{Frame, MAX_STEP, Strip};
use crate::abi::interface::{Access, Interface};
use crate::isa::cpu::{self, Level};
use crate::simd::CACHE_LINE;

/// A rectangle within one layer of a frame.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) layer: usize,
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

impl Part {
    pub(super) fn whole(frame: &Frame, layer: usize) -> Self {
        Self {
            layer,
            rows: 0..frame.rows,
            columns: 0..frame.columns,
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
        let mut part = Frame {
            layers: 1,
            rows: self.rows.len(),
            columns: self.columns.len(),
            strips: spare,
            hoisted: frame.hoisted,
            params_move: frame.params_move,
            prefetching: frame.prefetching,
            streaming: false,
        };
        // Lending a copy keeps the part itself in registers. Only large calls make it.
        part.streaming = frame.streaming && can_stream(&{ part }, interface);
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

/// Whether the stores are aligned for streaming, and no step overlaps another: Rust asks
/// for a fence between a streaming store and the next access to its bytes.
#[inline]
pub(super) fn can_stream(frame: &Frame, interface: &Interface) -> bool {
    let are_aligned = || {
        let links = frame.strips.iter().zip(interface.links);
        links
            .filter(|(_, link)| link.access == Access::Store)
            .all(|(strip, link)| {
                let has_planes = link.channels > 1 && strip.column == isize::from(link.bytes);
                let plane = if has_planes { strip.channel } else { 0 };
                let row = if frame.rows > 1 { strip.row } else { 0 };
                // Planes that do not interleave are streamed only in whole lines.
                let has_many_planes = has_planes && !link.interleaves();
                let alignment = if has_many_planes { CACHE_LINE } else { 16 };
                let is_aligned = frame.has_aligned_layers(strip, alignment)
                    && ((row | plane) as usize).is_multiple_of(alignment);
                // Registers that go to distant planes in turn must each fill a line. Parts of
                // lines that reach memory alone take three times as long.
                is_aligned && (plane.unsigned_abs() <= 2 * CACHE_LINE || cpu::has(Level::Avx512))
            })
    };
    let are_whole_steps = (frame.columns * interface.unit).is_multiple_of(MAX_STEP);
    are_whole_steps && are_aligned()
}
