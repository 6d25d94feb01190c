//! The input that stands for the output.

use super::argument::Argument;
use super::checks::Form;
use super::{Input, Unquantized, sealed};
use crate::ElementType;

/// As an input, the output's contents before the call.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// #[qkernel]
/// fn brighten(x: u8, by: Param<u8>) -> u8 {
///     x + by
/// }
///
/// let mut pixels = [10_u8, 250];
/// brighten(InPlace, 20, &mut pixels)?;
/// assert_eq!(pixels, [30, 255]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InPlace;

impl sealed::Sealed for InPlace {}

impl<Out: ElementType> Input<Out> for InPlace {
    type Element = Out;
    type Scale = Unquantized;

    // The output has the form that counts.
    const __FORM: Form = Form::Scalar;

    #[inline]
    fn __argument(&self) -> Argument<'_> {
        Argument::IN_PLACE
    }
}
