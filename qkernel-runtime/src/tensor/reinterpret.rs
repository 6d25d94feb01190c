//! Seeing a window's bytes as another dtype.
//!
//! The new elements cover exactly the bits that the old ones did: each row keeps its start and its
//! size in bits. So the result stays inside the borrow, and has no overlap if the original had none.
//! Any bits are a valid element, since a `bool` is read as a byte and compared with zero.

use super::layout::{Layout, MAX_RANK};
use super::window::Window;
use crate::dtype::DType;
use crate::error::Error;

impl Window {
    #[inline]
    pub(super) fn reinterpret(&mut self, target: DType) -> Result<(), Error> {
        if target.bits() != self.dtype.bits() {
            self.layout = self.resized_layout(target)?;
        }
        self.dtype = target;
        Ok(())
    }

    /// As [`Self::reinterpret`], and checks that writing the new elements is sound.
    #[inline]
    pub(super) fn reinterpret_for_writing(&mut self, target: DType) -> Result<(), Error> {
        if self.dtype == DType::Bool {
            return Err(self.refusal(target, "a mutable `bool` must stay 0 or 1"));
        }
        // Packed bytes are initialised already, even those of a view that may not be read.
        if self.uninit && target.is_packed() && !self.dtype.is_packed() {
            let reason = "writing part of an uninitialised byte would read the rest";
            return Err(self.refusal(target, reason));
        }
        self.reinterpret(target)
    }

    /// The layout of the same rows, cut into elements of another size.
    fn resized_layout(&self, target: DType) -> Result<Layout, Error> {
        let refuse = |reason| self.refusal(target, reason);
        // Sizes are powers of two, so a shift divides. No count of bits overflows `i128`.
        let in_bits = |count: isize| count as i128 * self.dtype.bits() as i128;
        let in_target = |bits: i128, not_whole| {
            let shift = target.bits().ilog2();
            if bits.trailing_zeros() < shift {
                return Err(refuse(not_whole));
            }
            isize::try_from(bits >> shift).map_err(|_| refuse("the result would not fit isize"))
        };

        let mut outer_axes = self.layout.axes();
        let Some((row_len, row_stride)) = outer_axes.next_back() else {
            return Err(refuse("there is no last axis whose length could change"));
        };
        if row_stride != 1 && row_len != 1 && self.layout.len() != 0 {
            return Err(refuse("the last axis is not contiguous"));
        }
        let last = outer_axes.len();
        let mut shape = [0; MAX_RANK];
        let mut strides = [0; MAX_RANK];
        let row_bits = in_bits(row_len as isize);
        shape[last] = in_target(row_bits, "the last axis's length would not be whole")? as usize;
        strides[last] = 1;

        let inside_a_byte = "a row starts inside a byte";
        if self.phase != 0 {
            return Err(refuse(inside_a_byte));
        }
        for (axis, (len, stride)) in outer_axes.enumerate() {
            shape[axis] = len;
            // Nothing depends on the stride of an axis of length 1.
            let stride_bits = if len > 1 { in_bits(stride) } else { 0 };
            if stride_bits % 8 != 0 {
                return Err(refuse(inside_a_byte));
            }
            strides[axis] = in_target(stride_bits, "a stride would not be whole")?;
        }
        Layout::strided(&shape[..=last], &strides[..=last], target)
    }

    #[cold]
    fn refusal(&self, target: DType, reason: &'static str) -> Error {
        Error::CannotReinterpret {
            dtype: self.dtype,
            target,
            shape: self.layout.shape().into(),
            strides: self.layout.strides().into(),
            reason,
        }
    }
}
