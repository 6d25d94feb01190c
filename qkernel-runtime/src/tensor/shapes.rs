//! Functions on shapes and strides that belong to no view.

use alloc::format;
use alloc::vec::Vec;

use crate::error::Error;

/// The shape that `a` and `b` both broadcast to, by NumPy's rules.
///
/// ```
/// use qkernel_runtime::broadcast_shapes;
///
/// assert_eq!(broadcast_shapes(&[8, 1, 3], &[4, 1])?, [8, 4, 3]);
/// # Ok::<(), qkernel_runtime::Error>(())
/// ```
///
/// # Errors
/// If two lengths, matched from the last, differ and neither is 1.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Vec<usize>, Error> {
    let (longer, shorter) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = longer.to_vec();
    for (len, &other) in shape.iter_mut().rev().zip(shorter.iter().rev()) {
        if *len == 1 {
            *len = other;
        } else if other != 1 && other != *len {
            return Err(Error::IncompatibleShapes {
                a: a.into(),
                b: b.into(),
            });
        }
    }
    Ok(shape)
}

/// Strides of `usize`, as the `isize` that every constructor of a view takes. It copies nothing.
///
/// ```
/// use qkernel_runtime::{View, signed_strides};
///
/// let strides: Vec<usize> = vec![1, 2];
/// let view = View::strided(&[1, 2, 3, 4], &[2, 2], signed_strides(&strides)?, 0)?;
/// assert_eq!(view.to_vec()?, [1, 3, 2, 4]);
/// # Ok::<(), qkernel_runtime::Error>(())
/// ```
///
/// # Errors
/// If a stride does not fit `isize`.
#[inline]
pub fn signed_strides(strides: &[usize]) -> Result<&[isize], Error> {
    if strides.iter().any(|&stride| stride.cast_signed() < 0) {
        return Err(too_large(strides));
    }
    // SAFETY: `isize` has the size and alignment of `usize`, and any bits are a value of it.
    Ok(unsafe { core::slice::from_raw_parts(strides.as_ptr().cast(), strides.len()) })
}

#[cold]
fn too_large(strides: &[usize]) -> Error {
    Error::InvalidValue {
        operand: "strides",
        value: format!("{strides:?}"),
        expected: "numbers that fit isize".into(),
    }
}
