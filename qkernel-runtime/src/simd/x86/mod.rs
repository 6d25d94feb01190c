//! The x86 back ends, and what they share.

#[cfg(target_arch = "x86")]
use core::arch::x86 as arch;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64 as arch;

/// Defines the streaming store, with its fence and `prefetch`. It writes a whole register where the
/// address allows, which is about a fifth faster on Skylake, and else its 128-bit pieces.
///
/// `_mm_stream_si128` is assembly in the SSE encoding, which stalls some CPUs amid AVX code.
macro_rules! cache_control {
    ($feature:literal, $register:ty, $class:ident, $instruction:literal, $($piece:literal)*) => {
        #[inline(always)]
        unsafe fn store_streaming(self, ptr: *mut u8, a: Self::Reg) {
            #[inline]
            #[target_feature(enable = $feature)]
            unsafe fn store_whole(ptr: *mut u8, a: $register) {
                // SAFETY: the one call below passes an aligned address that may be written.
                unsafe {
                    core::arch::asm!(
                        concat!($instruction, " [{ptr}], {a}"),
                        ptr = in(reg) ptr,
                        a = in($class) a,
                        options(nostack, preserves_flags),
                    );
                }
            }

            // SAFETY: the bytes are writable, aligned to 16 and will be fenced, as this method
            // requires. `self` proves the instruction.
            unsafe {
                if Self::BYTES == 16 || ptr.addr().is_multiple_of(Self::BYTES) {
                    return store_whole(ptr, a);
                }
                $crate::simd::hint::rarely();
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

/// Defines `store_f16` as two conversions to memory, which take no shuffle. The optimiser would
/// convert to registers, to share that with a streaming store.
macro_rules! half_stores {
    ($feature:literal, $register:ty, $class:ident) => {
        #[inline(always)]
        unsafe fn store_f16(self, ptr: *mut u8, low: Self::Reg, high: Self::Reg) {
            #[inline]
            #[target_feature(enable = $feature)]
            unsafe fn convert(ptr: *mut u8, low: $register, high: $register) {
                // SAFETY: the one call below passes a register's bytes that may be written.
                unsafe {
                    core::arch::asm!(
                        "vcvtps2ph [{ptr}], {low}, {nearest}",
                        "vcvtps2ph [{ptr} + {half}], {high}, {nearest}",
                        ptr = in(reg) ptr,
                        half = const size_of::<$register>() / 2,
                        low = in($class) low,
                        high = in($class) high,
                        nearest = const _MM_FROUND_TO_NEAREST_INT,
                        options(nostack, preserves_flags),
                    );
                }
            }
            // SAFETY: the caller lends a register's bytes, and `self` proves the instruction.
            unsafe { convert(ptr, low, high) }
        }
    };
}

/// Defines `f32_to_i32_capped_by`. The minimum passes a NaN on, and it converts to `i32::MIN`.
macro_rules! capped_conversion {
    () => {
        ops! { self;
            f32_to_i32_capped_by(a, round: crate::policy::Round) = {
                let bound = self.splat_32(crate::simd::vector::BOUND.to_bits());
                self.f32_to_i32_by(self.lesser_f32(bound, a), round)
            };
        }
    };
}

/// Defines the methods whose intrinsics are written as widen, operate, narrow. With an operand that
/// is the same all through a loop, the optimiser hoists its widening and then no longer finds the
/// one instruction.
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
        unsafe {
            core::arch::asm!(
                $text,
                inout($class) $a => result,
                in($class) $b,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        result
    }};
    (preserving $text:expr, $class:ident, $a:ident, $b:ident) => {{
        let result;
        // SAFETY: the instruction touches only these registers.
        unsafe {
            core::arch::asm!(
                $text,
                lateout($class) result,
                in($class) $a,
                in($class) $b,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        result
    }};
}

mod avx2;
mod avx512;
#[path = "../horizontal/x86.rs"]
mod horizontal;
mod sse4;
mod tables;

pub use {avx2::Avx2 as Vector256, avx512::Avx512 as Vector512, sse4::Sse4 as Vector128};

const DOWN: i32 = arch::_MM_FROUND_TO_NEG_INF | arch::_MM_FROUND_NO_EXC;
const UP: i32 = arch::_MM_FROUND_TO_POS_INF | arch::_MM_FROUND_NO_EXC;
const TOWARD_ZERO: i32 = arch::_MM_FROUND_TO_ZERO | arch::_MM_FROUND_NO_EXC;
const NEAREST: i32 = arch::_MM_FROUND_TO_NEAREST_INT | arch::_MM_FROUND_NO_EXC;
