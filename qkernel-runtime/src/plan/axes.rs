//! An operand's shape and strides as a call sees them.

use crate::tensor::Raw;

/// The lengths and strides of an operand's axes, the outermost first.
#[derive(Clone, Copy)]
pub(super) struct Axes<'a> {
    pub(super) shape: &'a [usize],
    pub(super) strides: &'a [isize],
}

/// Room for two axes that an operand does not hold itself.
#[derive(Default)]
pub(super) struct TwoAxes {
    shape: [usize; 2],
    strides: [isize; 2],
}

impl TwoAxes {
    /// `len` elements that are `stride` apart, as rows of `width`.
    #[inline]
    fn rows_of(&mut self, len: usize, stride: isize, width: usize) -> Axes<'_> {
        self.shape = [len / width, width];
        // With a single row the product is never used, and may not fit.
        self.strides = [stride.wrapping_mul(width as isize), stride];
        Axes {
            shape: &self.shape,
            strides: &self.strides,
        }
    }
}

impl<'a> Axes<'a> {
    /// All of an operand's axes. A slice of arrays has two.
    #[inline(always)]
    pub(super) fn of(data: &'a Raw, room: &'a mut TwoAxes) -> Self {
        if data.nested != 0 {
            return room.rows_of(data.len, 1, data.nested as usize);
        }
        Self {
            shape: data.shape(),
            strides: data.strides(),
        }
    }

    /// The axes of an operand whose elements are arrays of `width`, and the stride of its channels.
    /// `None` if it does not hold such arrays.
    pub(super) fn of_arrays(
        data: &'a Raw,
        width: usize,
        room: &'a mut TwoAxes,
    ) -> Option<(Self, isize)> {
        let all = match data.strides() {
            &[stride] if data.nested == 0 && data.len.is_multiple_of(width) => {
                room.rows_of(data.len, stride, width)
            }
            _ => Self::of(data, room),
        };
        let (&last, shape) = all.shape.split_last()?;
        let (&channel, strides) = all.strides.split_last()?;
        (last == width).then_some((Self { shape, strides }, channel))
    }

    /// The length and stride of each axis, the innermost first.
    #[inline(always)]
    pub(super) fn outwards(self) -> impl Iterator<Item = (usize, isize)> + Clone {
        let lens = self.shape.iter().copied().rev();
        lens.zip(self.strides.iter().copied().rev())
    }
}
