//! The moves of a call, behind pointers, so that a program links only those that its dtypes need.

use super::axis::Axis;
use super::copy::{copy, copy_words};
use super::packed::{pack, unpack};
use crate::dtype::DType;
use crate::isa::Isa;

/// Each function is as unsafe as the one of its name.
#[derive(Debug)]
pub(crate) struct Mover {
    pub(crate) copy: unsafe fn(Isa, usize, *const u8, *mut u8, &mut [Axis]),
    pub(crate) unpack: unsafe fn(Isa, DType, *const u8, isize, *mut u8, &mut [Axis]),
    pub(crate) pack: unsafe fn(Isa, DType, *const u8, *mut u8, isize, &mut [Axis]),
}

impl Mover {
    pub(crate) const FOR_ANY_DTYPE: &Self = &Self { copy, unpack, pack };

    /// For operands whose elements all have 32 bits or more.
    pub(crate) const FOR_WORDS: &Self = &Self {
        copy: copy_words,
        unpack: |_, dtype, _, _, _, _| is_no_word(dtype),
        pack: |_, dtype, _, _, _, _| is_no_word(dtype),
    };
}

fn is_no_word(dtype: DType) {
    unreachable!("the call's types rule out {dtype}")
}
