//! The runtime's own tensor type. qkernel only borrows its bytes.

use std::fmt;

use qkernel_runtime::{DType, Error, View, ViewMut};

use crate::Result;

pub struct Value {
    dtype: DType,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl Value {
    pub fn new(dtype: DType, shape: &[usize], bytes: &[u8]) -> Self {
        Self {
            dtype,
            shape: shape.into(),
            bytes: bytes.into(),
        }
    }

    /// A value whose memory is not initialised before `write` gets it.
    ///
    /// # Safety
    /// If `write` returns `Ok`, it has written every element.
    pub unsafe fn written_by(
        dtype: DType,
        shape: Vec<usize>,
        write: impl FnOnce(ViewMut) -> std::result::Result<(), Error>,
    ) -> Result<Self> {
        let elements = shape
            .iter()
            .try_fold(1_usize, |count, &len| count.checked_mul(len));
        let len = elements
            .and_then(|elements| dtype.byte_len(elements))
            .ok_or("the output is too large")?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len)?;
        write(ViewMut::from_uninit_bytes_dyn(
            dtype,
            &mut bytes.spare_capacity_mut()[..len],
            &shape,
        )?)?;
        // SAFETY: `write` has succeeded, and so has written every byte.
        unsafe { bytes.set_len(len) };
        Ok(Self {
            dtype,
            shape,
            bytes,
        })
    }

    pub fn view(&self) -> Result<View<'_>> {
        Ok(View::from_bytes_dyn(self.dtype, &self.bytes, &self.shape)?)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.dtype, self.shape)
    }
}
