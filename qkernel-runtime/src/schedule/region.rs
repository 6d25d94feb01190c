//! Part of a uniform frame.

use core::ops::Range;

use arrayvec::ArrayVec;

use super::{MAX_INPUTS, MAX_PARAMS};
use crate::kernel::code::{Frame, Interface, Strip};

/// Room for the part's strips.
pub(super) struct Region {
    inputs: ArrayVec<Strip, MAX_INPUTS>,
    params: ArrayVec<Strip, MAX_PARAMS>,
}

impl Region {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            inputs: ArrayVec::new(),
            params: ArrayVec::new(),
        }
    }

    /// These rows and columns of `frame`. They are streamed only if they are still aligned for it.
    #[inline]
    pub(super) fn of<'a>(
        &'a mut self,
        frame: &Frame<'a>,
        interface: &Interface,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Frame<'a> {
        let corner = |strip: &Strip, bytes: usize| {
            strip.at_row(rows.start).skip_bytes(columns.start * bytes)
        };
        self.inputs.clear();
        for (input, &bytes) in frame.inputs.iter().zip(interface.inputs) {
            self.inputs.push(corner(input, bytes.into()));
        }
        let slots = if rows.start == 0 {
            frame.slots
        } else {
            self.params.clear();
            frame
                .slots
                .iter()
                .for_each(|param| self.params.push(corner(param, 0)));
            &self.params
        };
        let (rows, columns, output) = (
            rows.len(),
            columns.len(),
            corner(&frame.output, interface.output),
        );
        Frame {
            rows,
            columns,
            inputs: &self.inputs,
            slots,
            output,
            ..*frame
        }
        .streamed_if_aligned(interface)
    }
}
