//! What a kernel accepts as its operands. All of these traits are sealed.
//!
//! | In the spec | Trait | Pass |
//! |---|---|---|
//! | `T` or `[T; N]` | [`Input`] | any [`Values`], or [`InPlace`] |
//! | `Param<[T; N]>` | [`Parameter`] | any [`Values`] with `N` adjacent elements |
//! | `Param<T>` | [`Parameter`] | a scalar, or a [`Param`] |
//! | `Quantized<Q, S>` | [`Input`] | a [`Quantized`] of [`Values`] or of [`InPlace`], or a reference to one |
//! | `-> T`, `[T; N]` or `Reduced<..>` | [`Output`] | any [`ValuesMut`] |
//! | `-> Quantized<Q, S>` | [`Output`] | a [`Quantized`] of [`ValuesMut`], or a `&mut` [`QuantizedTensor`] |
//! | `-> (A, B, ..)` | [`Output`] | a tuple of those |

pub(crate) mod argument;
pub(crate) mod checks;
pub(crate) mod erased;
pub(crate) mod granularity;
pub(crate) mod in_place;
pub(crate) mod param;
pub(crate) mod parts;
pub(crate) mod quantized;
pub(crate) mod reduced;
mod scale;
mod sealed;
mod values;

use argument::Argument;
use checks::Form;
pub use scale::{ScaleType, Unquantized};
pub use values::{Values, ValuesMut};

use crate::{Dyn, ElementType, Error, Granularity};
#[cfg(doc)]
use crate::{InPlace, Param, Quantized, QuantizedTensor};

/// A tensor that a kernel reads, plain or quantised. `Out` is the output's element type, which [`InPlace`] takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input of a kernel",
    note = "pass a slice, `&Vec`, `&Tensor`, `View`, scalar or `InPlace`, or a `Quantized` of one"
)]
pub trait Input<Out = Dyn>: sealed::Sealed {
    /// The type of the elements, or of the codes if they are quantised.
    type Element: ElementType;
    /// The type of the scale, or [`Unquantized`].
    type Scale: ScaleType;

    #[doc(hidden)]
    const __FORM: Form;

    #[doc(hidden)]
    fn __argument(&self) -> Argument<'_>;
}

/// A tensor that a kernel writes, plain or quantised.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an output of a kernel",
    note = "pass a `&mut` slice, `&mut Vec`, `&mut Tensor` or `ViewMut`, or a `Quantized` of one"
)]
pub trait Output: sealed::Written {
    /// The type of the elements, or of the codes if they are quantised.
    type Element: ElementType;
    /// The type of the scale, or [`Unquantized`].
    type Scale: ScaleType;

    #[doc(hidden)]
    const __FORM: Form;

    #[doc(hidden)]
    fn __argument(&mut self) -> Result<Argument<'_>, Error>;
}

/// The value of a `Param<T>` operand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a param of a kernel",
    note = "pass a scalar, `Param::per_axis(values, axis)` or `Param::per_block(values, axis, size)`"
)]
pub trait Parameter: sealed::Sealed {
    /// The type of the values.
    type Element: ElementType;

    #[doc(hidden)]
    const __FORM: Form;

    #[doc(hidden)]
    fn __argument(&self) -> Argument<'_>;
}

impl<V: Values, Out> Input<Out> for V {
    type Element = V::Element;
    type Scale = Unquantized;

    const __FORM: Form = <V as Values>::__FORM;

    #[inline(always)]
    fn __argument(&self) -> Argument<'_> {
        Argument::plain(self.__raw())
    }
}

impl<V: ValuesMut> Output for V {
    type Element = V::Element;
    type Scale = Unquantized;

    const __FORM: Form = <V as ValuesMut>::__FORM;

    #[inline(always)]
    fn __argument(&mut self) -> Result<Argument<'_>, Error> {
        self.__raw_mut().map(Argument::plain)
    }
}

impl<V: Values> Parameter for V {
    type Element = V::Element;

    const __FORM: Form = <V as Values>::__FORM;

    #[inline(always)]
    fn __argument(&self) -> Argument<'_> {
        Argument::param(self.__raw(), Granularity::PerTensor)
    }
}
