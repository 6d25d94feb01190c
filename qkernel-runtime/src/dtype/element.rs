//! The traits that tie Rust types to dtypes.

use core::fmt::Debug;

use half::{bf16, f16};

use super::narrow::*;
use super::runtime::DType;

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
///
/// This crate defines those of 8 bits or fewer that Rust lacks.
///
/// ```
/// use qkernel_runtime::{f8e4m3fn, i4};
///
/// assert_eq!(i4::new(-3).map(i4::to_bits), Some(0b1101));
/// assert_eq!(i4::new(8), None);
/// assert_eq!(f8e4m3fn::from_f32(0.3).to_f32(), 0.3125);
/// assert_eq!(f8e4m3fn::from_f32(1e9).to_f32(), 448.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the Rust type of a dtype",
    note = "`DType` lists the element types; a `Dyn` tensor or view gets one from `downcast`"
)]
pub trait Element: ElementType + Copy + Debug + PartialEq {
    /// The dtype.
    const DTYPE: DType;
}

/// An [`Element`] of whole bytes, so that a slice of it is laid out as a tensor is. This trait is
/// sealed.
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

macro_rules! unpacked_unless_packed {
    ($name:ident, 2) => {};
    ($name:ident, 4) => {};
    ($name:ident, $bits:tt) => {
        impl Unpacked for $name {}

        const _: () = assert!($bits % 8 == 0);
    };
}

macro_rules! elements {
    ($($section:ident {$(
        $(#[$doc:meta])* $variant:ident, $name:ident, $onnx:tt, $bits:tt, $kind:expr;
    )*})*) => {$($(
        impl sealed::Sealed for $name {}

        impl ElementType for $name {
            const STATIC_DTYPE: Option<DType> = Some(DType::$variant);
            type __OrDyn<T> = T;
        }

        impl Element for $name {
            const DTYPE: DType = DType::$variant;
        }

        unpacked_unless_packed!($name, $bits);

        // Tensors reinterpret bytes as elements on the strength of this.
        const _: () = assert!(size_of::<$name>() == DType::$variant.bits().div_ceil(8));
    )*)*};
}

dtype_table!(elements);
