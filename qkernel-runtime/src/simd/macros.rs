//! Shorthand that lets a back end read as a table, one operation to a line.
//!
//! In every macro here, an argument or result without a type is a register, and methods take `self`
//! first.

macro_rules! type_or_register {
    () => {
        Self::Reg
    };
    ($type:ty) => {
        $type
    };
}

/// Declares methods that each back end must define.
#[cfg(any(
    all(
        any(target_arch = "x86", target_arch = "x86_64"),
        target_feature = "sse2"
    ),
    all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    ),
    all(target_arch = "wasm32", target_feature = "simd128")
))]
macro_rules! required {
    ($($(#[$doc:meta])* $name:ident($($arg:ident $(: $type:ty)?),*) $(-> $result:ty)?;)*) => {$(
        $(#[$doc])*
        fn $name(self, $($arg: type_or_register!($($type)?)),*) -> type_or_register!($($result)?);
    )*};
}

/// Without a vector unit the only back end has no values, so its methods need a body but cannot be
/// called.
#[cfg(not(any(
    all(
        any(target_arch = "x86", target_arch = "x86_64"),
        target_feature = "sse2"
    ),
    all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    ),
    all(target_arch = "wasm32", target_feature = "simd128")
)))]
macro_rules! required {
    ($($(#[$doc:meta])* $name:ident($($arg:ident $(: $type:ty)?),*) $(-> $result:ty)?;)*) => {$(
        $(#[$doc])*
        fn $name(self, $(_: type_or_register!($($type)?)),*) -> type_or_register!($($result)?) {
            unreachable!()
        }
    )*};
}

/// Defines methods from safe expressions.
macro_rules! ops {
    ($self:ident; $($(#[$doc:meta])* $name:ident($($arg:ident $(: $type:ty)?),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        fn $name($self, $($arg: type_or_register!($($type)?)),*) -> type_or_register!($($result)?) {
            $body
        }
    )*};
}

/// Defines methods from expressions that call intrinsics and `cast` between vector types of one
/// size.
#[allow(unused_macros, reason = "some targets have no back end")]
macro_rules! native {
    ($self:ident; $($name:ident($($arg:ident $(: $type:ty)?),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute, unused_unsafe)]
        fn $name($self, $($arg: type_or_register!($($type)?)),*) -> type_or_register!($($result)?) {
            // SAFETY: `self` proves that the CPU has the back end's instructions, and every bit
            // pattern is a valid vector. A body that touches memory says why it may.
            unsafe { $body }
        }
    )*};
}

/// Defines methods that are one intrinsic each, whatever vector types it takes and returns.
#[allow(unused_macros, reason = "some targets have no back end")]
macro_rules! intrinsics {
    ($($name:ident($($arg:ident),*) = $intrinsic:expr;)*) => {
        native! { self; $($name($($arg),*) = core::mem::transmute($intrinsic($(core::mem::transmute($arg)),*));)* }
    };
}

/// Defines widening loads: each reads one `$source`, at any alignment, and converts it.
#[allow(unused_macros, reason = "some targets have no back end")]
macro_rules! widening_loads {
    ($self:ident; $($name:ident($bytes:ident: $source:ty) = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute)]
        unsafe fn $name($self, ptr: *const u8) -> Self::Reg {
            // SAFETY: the caller lends these bytes, and `self` proves that the CPU has the
            // instructions.
            unsafe {
                let $bytes = $crate::simd::unaligned::read::<$source>(ptr);
                $body
            }
        }
    )*};
}

/// Defines a method that applies a scalar function to each pair of lanes.
#[allow(unused_macros, reason = "some targets have no back end")]
macro_rules! lane_by_lane {
    ($name:ident, $lanes:ty, $lane:ty) => {
        #[inline(always)]
        fn $name(self, a: Self::Reg, b: Self::Reg, f: impl Fn($lane, $lane) -> $lane) -> Self::Reg {
            // SAFETY: registers and integer arrays of one size have the same valid bit patterns.
            let [mut a, b] = unsafe { core::mem::transmute::<[Self::Reg; 2], [$lanes; 2]>([a, b]) };
            for lane in 0..a.len() {
                a[lane] = f(a[lane], b[lane]);
            }
            // SAFETY: as above.
            unsafe { core::mem::transmute::<$lanes, Self::Reg>(a) }
        }
    };
}

/// Defines a back end's token, and its entry point with the target features that `Isa` detects.
/// The token may note a further feature, so that a loop need not ask for it at every step.
#[allow(unused_macros, reason = "some targets have no back end")]
macro_rules! backend {
    ($(#[$doc:meta])* $name:ident: $features:literal $(, $flag:ident: $value:expr)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            _proof: (),
            $($flag: bool,)?
        }

        impl $crate::simd::backend::Backend for $name {
            const ISA: $crate::isa::Isa = $crate::isa::Isa::$name;

            #[inline(always)]
            unsafe fn assume() -> Self {
                Self { _proof: (), $($flag: $value,)? }
            }

            #[inline(always)]
            #[allow(unused_unsafe, reason = "on wasm the call is safe")]
            fn vectorize_over<T, R>(self, shared: &T, f: impl FnOnce(&T) -> R) -> R {
                #[inline]
                #[target_feature(enable = $features)]
                fn enter<T, R>(shared: &T, f: impl FnOnce(&T) -> R) -> R {
                    f(shared)
                }
                // SAFETY: `self` proves that the CPU has the features.
                unsafe { enter(shared, f) }
            }
        }
    };
}
