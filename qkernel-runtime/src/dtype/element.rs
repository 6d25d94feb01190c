//! The traits that tie Rust types to dtypes.

use core::fmt::Debug;

use super::{
    DType, bf16, f4e2m1, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f8e8m0, f16, i2, i4, u2, u4,
};

/// The element type of a tensor or view whose dtype is known only at run time.
///
/// ```
/// use qkernel_runtime::{DType, Dyn, Tensor};
///
/// let tensor: Tensor<Dyn> = Tensor::zeros_dyn("f32".parse()?, &[2])?;
/// assert_eq!(tensor.dtype(), DType::F32);
/// assert_eq!(tensor.downcast::<f32>()?.as_slice(), [0.0, 0.0]);
/// # Ok::<(), qkernel_runtime::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dyn {}

mod sealed {
    pub trait Sealed {}
}

/// What a tensor or view is generic over: an [`Element`], or [`Dyn`]. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element type",
    note = "the element types are those that `DType` lists, and `Dyn`"
)]
pub trait ElementType: sealed::Sealed + Send + Sync + 'static {
    /// The dtype, or `None` for [`Dyn`].
    const STATIC_DTYPE: Option<DType>;

    /// `T`, unless `Self` is [`Dyn`]: one run-time dtype makes a whole call dynamic.
    #[doc(hidden)]
    type __OrDyn<T>;
}

/// The Rust type of a [`DType`]. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the Rust type of a dtype",
    note = "`DType` lists the element types; a `Dyn` tensor or view gets one from `downcast`"
)]
pub trait Element: ElementType + Copy + Debug + PartialEq {
    /// The dtype.
    const DTYPE: DType;
}

/// An [`Element`] of whole bytes, so that a slice of it is laid out as a tensor is. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a slice of `{Self}` is not laid out as a tensor",
    note = "packed elements share bytes: use `View::from_bytes` or `Tensor::from_slice`"
)]
pub trait Unpacked: Element {}

impl sealed::Sealed for Dyn {}

impl ElementType for Dyn {
    const STATIC_DTYPE: Option<DType> = None;
    type __OrDyn<T> = Dyn;
}

macro_rules! elements {
    ($($type:ty = $dtype:ident $(: $unpacked:ident)?,)*) => {$(
        impl sealed::Sealed for $type {}

        impl ElementType for $type {
            const STATIC_DTYPE: Option<DType> = Some(DType::$dtype);
            type __OrDyn<T> = T;
        }

        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }

        $(impl $unpacked for $type {})?

        // Tensors reinterpret bytes as elements on the strength of this.
        const _: () = assert!(size_of::<$type>() == DType::$dtype.bits().div_ceil(8));
    )*};
}

elements! {
    bool = Bool: Unpacked,
    u8 = U8: Unpacked,
    i8 = I8: Unpacked,
    u16 = U16: Unpacked,
    i16 = I16: Unpacked,
    u32 = U32: Unpacked,
    i32 = I32: Unpacked,
    u64 = U64: Unpacked,
    i64 = I64: Unpacked,
    f16 = F16: Unpacked,
    bf16 = Bf16: Unpacked,
    f32 = F32: Unpacked,
    f64 = F64: Unpacked,
    u4 = U4,
    i4 = I4,
    u2 = U2,
    i2 = I2,
    f8e4m3fn = F8E4M3Fn: Unpacked,
    f8e4m3fnuz = F8E4M3Fnuz: Unpacked,
    f8e5m2 = F8E5M2: Unpacked,
    f8e5m2fnuz = F8E5M2Fnuz: Unpacked,
    f4e2m1 = F4E2M1,
    f8e8m0 = F8E8M0: Unpacked,
}
