//! Some rows and columns of a frame.

use core::ops::Range;

use crate::abi::frame::{Frame, MAX_STEP, Strip};
use crate::abi::interface::Interface;
use crate::abi::order::{Order, STRANDS};
use crate::plan::streaming::{are_whole_steps, stores_are_aligned};

/// A rectangle within one layer of a frame.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) layer: usize,
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
    /// In any order but forward, the part has no hoisted values.
    pub(super) order: Order,
}

impl Part {
    pub(super) fn whole(frame: &Frame, layer: usize) -> Self {
        Self {
            layer,
            rows: 0..frame.rows,
            columns: 0..frame.columns,
            order: Order::Forward,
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
        let [layers, rows, columns] =
            self.order
                .arrange(spare, self.rows.len(), self.columns.len());
        let mut part = Frame {
            layers,
            rows,
            columns,
            strips: spare,
            hoisted: frame.hoisted,
            params_move: frame.params_move && self.order == Order::Forward,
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

    /// The row and column of the frame, given those within the part's own, whose rows are counted
    /// through its layers. The part does not go backwards.
    #[inline(always)]
    pub(super) fn place_of(&self, row: usize, column: usize) -> (usize, usize) {
        let (down, along) = match self.order {
            Order::Woven(apart) => (0, row % STRANDS * apart + row / STRANDS * MAX_STEP),
            _ => (row, 0),
        };
        (self.rows.start + down, self.columns.start + along + column)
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
