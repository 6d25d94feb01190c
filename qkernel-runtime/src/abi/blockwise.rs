//! Changes the width of lanes without moving any out of its block of 16 bytes.
//!
//! Wide lanes are then out of memory order, which saves a permute each way. Each narrowing here
//! undoes the order of the widenings, and so does a loose pack. So a step that loads and stores only
//! bytes may use these throughout, and so may work on params whose lanes are all equal. A varying
//! loop reads wide params in memory order, and gets the op layer's methods of the same names.

use super::step::{Mode, Step};
use crate::simd::{BLOCK, Halves, Quarters, Simd};

macro_rules! blockwise {
    ($simd:ident; $($(#[$doc:meta])* $name:ident($($arg:ident),*) -> $result:ty = $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(&self, $($arg: S::Reg),*) -> $result {
            let $simd = self.simd;
            if const { M::VARYING || S::BYTES == BLOCK } {
                $simd.$name($($arg),*)
            } else {
                $body
            }
        }
    )*};
}

impl<S: Simd, M: Mode> Step<'_, S, M> {
    blockwise! { simd;
        /// Extends with zeros.
        widen_u8(a) -> Halves<S> = simd.zip_blocks::<1>(a, simd.splat_32(0)).into();
        /// Extends with zeros.
        widen_u16(a) -> Halves<S> = simd.zip_blocks::<2>(a, simd.splat_32(0)).into();
        /// Extends with the sign.
        widen_i8(a) -> Halves<S> = simd.zip_blocks::<1>(a, simd.lt_i8(a, simd.splat_32(0))).into();
        /// Extends with the sign.
        widen_i16(a) -> Halves<S> = simd.zip_blocks::<2>(a, simd.shr_i16(a, 15)).into();
        /// Makes `a` the low half of each lane, and `b` the high one.
        zip_16(a, b) -> Halves<S> = simd.zip_blocks::<2>(a, b).into();
        /// Extends bytes with zeros to 32 bits.
        spread_u8(a) -> Quarters<S::Reg> = simd.spread_blocks_u8(a);
        /// As `zip_16`, of bytes that are extended with zeros.
        pair_u8(a, b) -> Quarters<S::Reg> = simd.pair_blocks_u8(a, b);
        /// Narrows, saturating.
        pack_i32_i16(a, b) -> S::Reg = simd.pack_loose_i32_i16(a, b);
        /// Narrows, saturating.
        pack_i32_u16(a, b) -> S::Reg = simd.pack_blocks_i32_u16(a, b);
        /// Narrows, saturating.
        pack_i16_u8(a, b) -> S::Reg = simd.pack_blocks_i16_u8(a, b);
        /// Narrows, saturating.
        pack_i16_i8(a, b) -> S::Reg = simd.pack_blocks_i16_i8(a, b);
        /// Narrows the results of loose packs, saturating.
        pack_loose_i16_i8(a, b) -> S::Reg = simd.pack_blocks_i16_i8(a, b);
        /// Narrows the results of loose packs, saturating.
        pack_loose_i16_u8(a, b) -> S::Reg = simd.pack_blocks_i16_u8(a, b);
        /// Keeps the low half of each lane.
        narrow_16(a, b) -> S::Reg = {
            let low_half = simd.splat_16(0xff);
            simd.pack_blocks_i16_u8(simd.and(a, low_half), simd.and(b, low_half))
        };
        /// Keeps the low half of each lane.
        narrow_32(a, b) -> S::Reg = {
            let low_half = simd.splat_32(0xffff);
            simd.pack_blocks_i32_u16(simd.and(a, low_half), simd.and(b, low_half))
        };
    }
}
