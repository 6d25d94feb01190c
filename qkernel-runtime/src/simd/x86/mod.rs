//! The x86 back ends, and what they share.

#[cfg(target_arch = "x86")]
use core::arch::x86 as arch;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64 as arch;

use super::vector::Simd;

/// Defines the streaming store from an instruction and the 128-bit pieces of a register, with its fence and `prefetch`.
///
/// `_mm_stream_si128` is assembly in the SSE encoding, which stalls some CPUs in the middle of AVX code.
macro_rules! cache_control {
    ($instruction:literal, $($piece:literal)*) => {
        #[inline(always)]
        unsafe fn store_streaming(self, ptr: *mut u8, a: Self::Reg) {
            // SAFETY: the caller lends these bytes, aligned to 16, and will fence. `self` proves the instruction.
            unsafe {
                let pieces = cast::<Self::Reg, [__m128i; Self::BYTES / 16]>(a);
                $(core::arch::asm!(
                    concat!($instruction, " [{ptr} + {offset}], {piece}"),
                    ptr = in(reg) ptr,
                    offset = const 16 * $piece,
                    piece = in(xmm_reg) pieces[$piece],
                    options(nostack, preserves_flags),
                );)*
            }
        }

        native! { self;
            fence() -> () = _mm_sfence();
            // A prefetch never faults.
            prefetch(ptr: *const u8) -> () = _mm_prefetch::<_MM_HINT_T0>(ptr.cast());
        }
    };
}

/// Defines the methods whose intrinsics are written as widen, operate, narrow. With an operand that is the same all
/// through a loop, the optimiser hoists its widening and then no longer finds the one instruction.
macro_rules! pinned_instructions {
    ($feature:literal, $register:ty, $class:ident, $prefix:literal, $operands:literal, $direction:ident) => {
        pinned_instructions! {
            $feature, $register, $class, $prefix, $operands, $direction;
            avg_u8 = "pavgb", avg_u16 = "pavgw", mul_high_i16 = "pmulhw", mul_high_u16 = "pmulhuw",
            mul_wide_i32 = "pmuldq", mul_wide_u32 = "pmuludq",
        }
    };
    (
        $feature:literal, $register:ty, $class:ident, $prefix:literal, $operands:literal, $direction:ident;
        $($name:ident = $instruction:literal,)*
    ) => {$(
        #[inline(always)]
        fn $name(self, a: $register, b: $register) -> $register {
            #[inline]
            #[target_feature(enable = $feature)]
            fn instruction(a: $register, b: $register) -> $register {
                pinned_instructions!($direction concat!($prefix, $instruction, $operands), $class, a, b)
            }
            // SAFETY: `self` proves that the CPU has the feature.
            unsafe { instruction(a, b) }
        }
    )*};
    (overwriting $text:expr, $class:ident, $a:ident, $b:ident) => {{
        let result;
        // SAFETY: the instruction touches only these registers.
        unsafe { core::arch::asm!($text, inout($class) $a => result, in($class) $b, options(pure, nomem, nostack, preserves_flags)) };
        result
    }};
    (preserving $text:expr, $class:ident, $a:ident, $b:ident) => {{
        let result;
        // SAFETY: the instruction touches only these registers.
        unsafe { core::arch::asm!($text, lateout($class) result, in($class) $a, in($class) $b, options(pure, nomem, nostack, preserves_flags)) };
        result
    }};
}

mod avx2;
mod avx512;
#[path = "../horizontal/x86.rs"]
mod horizontal;
mod sse4;

pub use {avx2::Avx2 as Vector256, avx512::Avx512 as Vector512, sse4::Sse4 as Vector128};

const DOWN: i32 = arch::_MM_FROUND_TO_NEG_INF | arch::_MM_FROUND_NO_EXC;
const UP: i32 = arch::_MM_FROUND_TO_POS_INF | arch::_MM_FROUND_NO_EXC;
const TOWARD_ZERO: i32 = arch::_MM_FROUND_TO_ZERO | arch::_MM_FROUND_NO_EXC;
const NEAREST: i32 = arch::_MM_FROUND_TO_NEAREST_INT | arch::_MM_FROUND_NO_EXC;

/// The highest index that a gather, whose indices are signed, may use.
#[inline(always)]
fn last_index(table: &[u32]) -> Option<u32> {
    Some(table.len().checked_sub(1)?.min(i32::MAX as usize) as u32)
}

/// Looks the low four bits up in all 16 rows of the table, and picks among the rows by the high four.
///
/// For SSE4 and AVX2 only: there `lookup16_8` gives 0 where an index has its top bit set and ignores the next three
/// bits, and `select_8` reads only the top bit of its mask.
#[inline(always)]
fn lookup256_by_rows<S: Simd>(s: S, table: &[u8; 256], index: S::Reg) -> S::Reg {
    let rows = table.as_chunks::<16>().0;
    let flipped = s.xor(index, s.splat_8(0x80));
    let (bit_4, bit_5, bit_6) = (s.shl_16(index, 3), s.shl_16(index, 2), s.shl_16(index, 1));
    macro_rules! pick {
        ($row:expr;) => {
            s.or(s.lookup16_8(&rows[$row], index), s.lookup16_8(&rows[$row + 8], flipped))
        };
        ($row:expr; $bit:ident $step:literal $($rest:tt)*) => {
            s.select_8($bit, pick!($row + $step; $($rest)*), pick!($row; $($rest)*))
        };
    }
    pick!(0; bit_6 4 bit_5 2 bit_4 1)
}
