//! The moves of a call, behind pointers, so that a program links only those that its dtypes need.

use super::axis::Axis;
use super::copy::{copy, copy_rows, copy_words};
use super::packed::{pack, unpack};
use super::widen::widen;
use crate::dtype::DType;
use crate::isa::Isa;

/// Each function is as unsafe as the one of its name.
#[derive(Debug)]
pub(crate) struct Mover {
    pub(crate) copy: unsafe fn(Isa, usize, *const u8, *mut u8, &mut [Axis]),
    pub(crate) unpack: unsafe fn(Isa, DType, *const u8, isize, *mut u8, &mut [Axis]),
    pub(crate) pack: unsafe fn(Isa, DType, *const u8, *mut u8, isize, &mut [Axis]),
    pub(crate) widen: unsafe fn(Isa, DType, *const u8, *mut u8, usize),
}

impl Mover {
    pub(crate) const FOR_ANY_DTYPE: &Self = &Self {
        copy,
        unpack,
        pack,
        widen,
    };

    /// For operands that are not packed.
    const FOR_BYTES: &Self = &Self {
        copy,
        widen,
        ..*Self::FOR_WORDS
    };

    /// For operands whose elements all have 32 bits or more.
    pub(super) const FOR_WORDS: &Self = &Self {
        copy: copy_words,
        unpack: |_, dtype, _, _, _, _| is_ruled_out(dtype),
        pack: |_, dtype, _, _, _, _| is_ruled_out(dtype),
        widen: |_, dtype, _, _, _| is_ruled_out(dtype),
    };

    /// For slices and scalars that are neither packed nor widened. Only their ends are copied.
    pub(crate) const FOR_SLICES: &Self = &Self {
        copy: copy_rows,
        ..*Self::FOR_WORDS
    };

    /// For operands whose elements all have at least so many `bits`.
    #[inline]
    pub(crate) const fn for_least_bits(bits: usize) -> &'static Self {
        match bits {
            32.. => Self::FOR_WORDS,
            8.. => Self::FOR_BYTES,
            _ => Self::FOR_ANY_DTYPE,
        }
    }
}

fn is_ruled_out(dtype: DType) {
    unreachable!("the call's types rule out {dtype}")
}
