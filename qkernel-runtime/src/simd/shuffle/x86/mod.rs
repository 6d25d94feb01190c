//! The shuffles of the x86 back ends.

#[cfg(target_arch = "x86")]
use core::arch::x86 as arch;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64 as arch;

/// Defines `zip_blocks` from the low and the high unpack for each size of lane.
macro_rules! zip_blocks {
    ($($bytes:pat => $low:ident $high:ident,)*) => {
        #[inline(always)]
        fn zip_blocks<const BYTES: usize>(self, a: Self::Reg, b: Self::Reg) -> [Self::Reg; 2] {
            // SAFETY: `self` proves that the CPU has the instructions.
            unsafe {
                match BYTES {
                    $($bytes => [$low(a, b), $high(a, b)],)*
                }
            }
        }
    };
}

/// Defines `unzip_blocks` with one instruction on the shuffle port for each result.
macro_rules! unzip_blocks {
    ($float:ty, $shuffle_floats:ident, $pack_16:ident, $pack_32:ident) => {
        #[inline(always)]
        fn unzip_blocks<const BYTES: usize>(self, a: Self::Reg, b: Self::Reg) -> [Self::Reg; 2] {
            // SAFETY: `self` proves that the CPU has the instructions, and any bits are a vector.
            unsafe {
                match BYTES {
                    1 => {
                        let low = self.splat_16(0xff);
                        let even = $pack_16(self.and(a, low), self.and(b, low));
                        [even, $pack_16(self.shr_u16(a, 8), self.shr_u16(b, 8))]
                    }
                    2 => {
                        let low = self.splat_32(0xffff);
                        let even = $pack_32(self.and(a, low), self.and(b, low));
                        [even, $pack_32(self.shr_u32(a, 16), self.shr_u32(b, 16))]
                    }
                    4 => {
                        let a = cast::<Self::Reg, $float>(a);
                        let b = cast::<Self::Reg, $float>(b);
                        let even = $shuffle_floats::<0b10_00_10_00>(a, b);
                        let odd = $shuffle_floats::<0b11_01_11_01>(a, b);
                        cast::<[$float; 2], [Self::Reg; 2]>([even, odd])
                    }
                    _ => self.zip_blocks::<8>(a, b),
                }
            }
        }
    };
}

mod avx2;
mod avx512;
mod sse4;
