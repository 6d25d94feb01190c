//! The moves of a call, behind pointers, so that a program links only those that its dtypes need.

use super::axis::Axis;
use super::copy::copy_with;
use super::kit::Kit;
use super::packed::{pack, unpack};
use super::volume::Ends;
use super::widen::widen;
use crate::dtype::DType;
use crate::isa::Isa;

/// Each function is as unsafe as the one of its name.
#[derive(Debug)]
pub(crate) struct Mover {
    kit: Kit,
    copy: unsafe fn(&Kit, Isa, usize, Ends, &mut [Axis]),
    pub(crate) unpack: unsafe fn(Isa, DType, *const u8, isize, *mut u8, &mut [Axis]),
    pub(crate) pack: unsafe fn(Isa, DType, *const u8, *mut u8, isize, &mut [Axis]),
    pub(crate) widen: unsafe fn(Isa, DType, *const u8, *mut u8, usize),
}

impl Mover {
    pub(crate) const FOR_ANY_DTYPE: &Self = &Self {
        kit: Kit::WHOLE,
        copy: copy_with,
        unpack,
        pack,
        widen,
    };

    /// For a call that moves nothing.
    pub(crate) const NONE: &Self = &Self {
        kit: Kit::new(0),
        copy: |_, _, _, _, _| unreachable!("the call's types rule out buffers"),
        unpack: |_, dtype, _, _, _, _| is_ruled_out(dtype),
        pack: |_, dtype, _, _, _, _| is_ruled_out(dtype),
        widen: |_, dtype, _, _, _| is_ruled_out(dtype),
    };

    /// For operands that are not packed. `sizes` is the union of their elements' bytes.
    #[inline]
    pub(crate) const fn for_sizes(sizes: usize) -> &'static Self {
        // Each is an allocation of its own, so that naming one links no other.
        macro_rules! each {
            ($($sizes:literal)*) => {
                const { [$(&Self::new($sizes)),*] }
            };
        }
        each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)[sizes]
    }

    #[inline]
    const fn new(sizes: usize) -> Self {
        let has_narrow = sizes & (1 | 2) != 0;
        let widening = match has_narrow {
            true => Self::FOR_ANY_DTYPE,
            false => Self::NONE,
        };
        Self {
            kit: Kit::new(sizes),
            copy: copy_with,
            widen: widening.widen,
            ..*Self::NONE
        }
    }

    /// # Safety
    /// As for [`copy`](super::copy::copy).
    #[inline(always)]
    pub(crate) unsafe fn copy(
        &self,
        isa: Isa,
        bytes: usize,
        from: *const u8,
        to: *mut u8,
        axes: &mut [Axis],
    ) {
        // SAFETY: this function's preconditions are those of each that it may hold.
        unsafe { (self.copy)(&self.kit, isa, bytes, Ends { from, to }, axes) }
    }
}

fn is_ruled_out(dtype: DType) {
    unreachable!("the call's types rule out {dtype}")
}
