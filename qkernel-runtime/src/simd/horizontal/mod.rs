//! The operations that work across the lanes of a register, which only folds need.
//!
//! Each back end includes its own file of this folder.

use super::lanes::Lanes;

/// Operations that join, move or count lanes. A `lane` or `piece` is a size in bytes, and should be
/// a constant, so that only its own instructions remain.
pub trait Horizontal: Lanes {
    /// Loads `bytes` bytes, at any alignment, and fills the rest of the register with zeros.
    ///
    /// # Safety
    /// `bytes` must be a multiple of `lane`, and less than the size of a register. `ptr` must be
    /// valid for reading that many.
    #[inline(always)]
    unsafe fn load_first(self, ptr: *const u8, bytes: usize, _lane: usize) -> Self::Reg {
        const { assert!(size_of::<Self::Reg>() == 16) };
        // SAFETY: the caller lends these bytes, fewer than 16, and any 16 bytes make a register.
        unsafe { core::mem::transmute_copy(&read_under_16(ptr, bytes)) }
    }

    required! {
        /// The even pieces of `a` and `b`, then the odd ones. A piece has from 4 bytes to half a
        /// register. Both results are in one order, whichever is cheapest.
        unzip_loose(a, b, piece: usize) -> (Self::Reg, Self::Reg);
        /// The sum of each eight `u8`, in a 64-bit lane.
        sum_eights_u8(a);
        /// The sum of each four `i8`, in a 32-bit lane.
        sum_fours_i8(a);
        /// The sum of the products of each two `i16`, in a 32-bit lane, wrapping.
        dot_pairs_i16(a, b);
        /// One bit for each lane of a mask, the first lane's lowest.
        mask_bits(mask, lane: usize) -> u64;
    }

    ops! { self;
        /// Restores memory order after `unzip_loose`, with the pieces of its `a` first.
        order_unzipped(a, _piece: usize) = a;
    }
}

/// Reads fewer than 16 bytes as two little-endian words, filled with zeros.
///
/// # Safety
/// `bytes` must be under 16, and `ptr` valid for reading that many.
#[inline(always)]
pub(super) unsafe fn read_under_16(ptr: *const u8, bytes: usize) -> [u64; 2] {
    let whole = bytes & 8;
    // SAFETY: `whole` and `bytes & 7` add up to the `bytes` that the caller lends.
    unsafe {
        let last = read_under_8(ptr.add(whole), bytes & 7);
        if whole == 0 {
            [last, 0]
        } else {
            [ptr.cast::<u64>().read_unaligned(), last]
        }
    }
}

/// Reads a piece of 4, 2 and 1 bytes for each of those bits that is set in `bytes`, last first.
///
/// # Safety
/// `bytes` must be under 8, and `ptr` valid for reading that many.
#[inline(always)]
unsafe fn read_under_8(ptr: *const u8, bytes: usize) -> u64 {
    let mut word = 0;
    // SAFETY: each piece starts after the larger ones, and together they have `bytes` bytes.
    unsafe {
        if bytes & 1 != 0 {
            word = u64::from(ptr.add(bytes & 6).read());
        }
        if bytes & 2 != 0 {
            word = word << 16 | u64::from(ptr.add(bytes & 4).cast::<u16>().read_unaligned());
        }
        if bytes & 4 != 0 {
            word = word << 32 | u64::from(ptr.cast::<u32>().read_unaligned());
        }
    }
    word
}
