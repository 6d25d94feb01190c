//! What one call of a copying kernel moves.

use super::axis::Axis;

/// An address on each side.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub(super) from: *const u8,
    pub(super) to: *mut u8,
}

impl Ends {
    /// The addresses at an index of an axis that starts here.
    #[inline(always)]
    pub(super) fn along(self, axis: Axis, index: usize) -> Self {
        let index = index as isize;
        self.offset(index.wrapping_mul(axis.from), index.wrapping_mul(axis.to))
    }

    #[inline(always)]
    pub(super) fn offset(self, from: isize, to: isize) -> Self {
        Self {
            from: self.from.wrapping_offset(from),
            to: self.to.wrapping_offset(to),
        }
    }

    /// The addresses at each index of an axis that starts here.
    #[inline(always)]
    pub(super) fn each(self, axis: Axis) -> Each {
        Each {
            next: Some(self),
            last: self.along(axis, axis.len - 1).to,
            axis,
        }
    }
}

/// See [`Ends::each`]. It ends at an address, since the optimiser unrolls a loop that counts, at a
/// cost in code and in time to start.
pub(super) struct Each {
    next: Option<Ends>,
    last: *mut u8,
    axis: Axis,
}

impl Iterator for Each {
    type Item = Ends;

    #[inline(always)]
    fn next(&mut self) -> Option<Ends> {
        let ends = self.next?;
        self.next = if ends.to == self.last {
            None
        } else {
            Some(ends.along(self.axis, 1))
        };
        Some(ends)
    }
}

/// Three axes of **units**: runs of bytes that are adjacent on both sides. Strides are in bytes.
///
/// A volume is **valid** if each unit may be read on one side and written on the other, and no
/// written byte belongs to a second unit or to the source.
#[derive(Clone, Copy)]
pub(super) struct Volume {
    pub(super) start: Ends,
    pub(super) unit: usize,
    pub(super) inner: Axis,
    pub(super) outer: Axis,
    pub(super) layers: Axis,
}
