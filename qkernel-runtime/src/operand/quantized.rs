//! Codes together with their scale and zero point.

use super::argument::Argument;
use super::checks::{Form, Matches};
use super::granularity::Granularity;
use super::{Input, Output, Unquantized, Values, ValuesMut, sealed};
use crate::tensor::Raw;
use crate::{Dyn, ElementType, Error, Tensor, View};

/// A quantised operand: each code `q` stands for `(q - zero_point) * scale`.
///
/// The codes are anything that a plain operand may be. The scale and zero point are any [`Values`]; the zero point
/// has the dtype of the codes, and the shape of the scale or one element.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let mut out = [0.0_f32; 4];
/// ops::dequantize_linear(Quantized::new(&[0_u8, 128, 130, 255], 0.5_f32, 128_u8), &mut out)?;
/// assert_eq!(out, [-64.0, 0.0, 1.0, 63.5]);
///
/// // One scale for each row, and no zero point.
/// let weights = Quantized::symmetric(View::new(&[1_i8, 2, 3, 4], &[2, 2])?, &[1.0_f32, 10.0]).per_axis(0);
/// ops::dequantize_linear(weights, ViewMut::new(&mut out, &[2, 2])?)?;
/// assert_eq!(out, [1.0, 2.0, 30.0, 40.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Quantized<D, S, Z> {
    codes: D,
    scale: S,
    zero_point: Option<Z>,
    granularity: Granularity,
}

/// An owned tensor that carries its quantisation params. Pass `&tensor` as an input, or `&mut tensor` as an output.
pub type QuantizedTensor<Q = Dyn, S = Dyn> = Quantized<Tensor<Q>, Tensor<S>, Tensor<Q>>;

impl<D, S: Values> Quantized<D, S, View<'static>> {
    /// Codes whose zero point is 0, with one scale for the tensor.
    pub const fn symmetric(codes: D, scale: S) -> Self {
        Self::from_parts(codes, scale, None, Granularity::PerTensor)
    }
}

impl<D, S: Values, Z: Values> Quantized<D, S, Z> {
    /// Codes with one scale and one zero point for the tensor.
    pub const fn new(codes: D, scale: S, zero_point: Z) -> Self {
        Self::from_parts(codes, scale, Some(zero_point), Granularity::PerTensor)
    }

    /// The general form, for params that are only known at run time. A missing zero point is 0.
    pub const fn from_parts(
        codes: D,
        scale: S,
        zero_point: Option<Z>,
        granularity: Granularity,
    ) -> Self {
        Self {
            codes,
            scale,
            zero_point,
            granularity,
        }
    }

    /// Says that there is a scale for each index along `axis` of the codes.
    pub fn per_axis(self, axis: isize) -> Self {
        Self {
            granularity: Granularity::PerAxis { axis },
            ..self
        }
    }

    /// Says that there is a scale for each run of `size` codes along `axis`.
    ///
    /// An operand has one layout, so this replaces an earlier one. For blocks along two axes, use
    /// [`per_tile`](Self::per_tile).
    pub fn per_block(self, axis: isize, size: usize) -> Self {
        Self {
            granularity: Granularity::PerBlock { axis, size },
            ..self
        }
    }

    /// Says that there is a scale for each line of codes along `axis`.
    pub fn per_line(self, axis: isize) -> Self {
        self.with_granularity(Granularity::PerLine { axis })
    }

    /// Says that there is a scale for each tile of `rows` by `columns` codes of the last two axes.
    pub fn per_tile(self, rows: usize, columns: usize) -> Self {
        self.with_granularity(Granularity::PerTile { rows, columns })
    }

    /// Says how the scale and zero point are laid out.
    pub fn with_granularity(self, granularity: Granularity) -> Self {
        Self {
            granularity,
            ..self
        }
    }

    /// The codes.
    pub const fn codes(&self) -> &D {
        &self.codes
    }

    /// The scale.
    pub const fn scale(&self) -> &S {
        &self.scale
    }

    /// The zero point, if there is one.
    pub const fn zero_point(&self) -> Option<&Z> {
        self.zero_point.as_ref()
    }

    /// How the scale and zero point are laid out.
    pub const fn granularity(&self) -> Granularity {
        self.granularity
    }

    /// The arguments of [`from_parts`](Self::from_parts).
    pub fn into_parts(self) -> (D, S, Option<Z>, Granularity) {
        (self.codes, self.scale, self.zero_point, self.granularity)
    }

    #[inline(always)]
    fn with_codes<'a>(
        &'a mut self,
        raw: fn(&'a mut D) -> Result<Raw<'a>, Error>,
    ) -> Result<Argument<'a>, Error> {
        Ok(argument(
            Some(raw(&mut self.codes)?),
            &self.scale,
            &self.zero_point,
            self.granularity,
        ))
    }
}

#[inline(always)]
fn argument<'a>(
    data: Option<Raw<'a>>,
    scale: &'a impl Values,
    zero_point: &'a Option<impl Values>,
    granularity: Granularity,
) -> Argument<'a> {
    let zero_point = zero_point.as_ref().map(Values::__raw);
    Argument {
        data,
        scale: Some(scale.__raw()),
        zero_point,
        granularity,
    }
}

impl<D, S, Z> sealed::Sealed for Quantized<D, S, Z> {}
impl<D, S, Z> sealed::Sealed for &Quantized<D, S, Z> {}
impl<D, S, Z> sealed::Written for Quantized<D, S, Z> {}
impl<D, S, Z> sealed::Written for &mut Quantized<D, S, Z> {}

impl<Out, D, S, Z> Input<Out> for Quantized<D, S, Z>
where
    D: Input<Out, Scale = Unquantized>,
    S: Values,
    Z: Values<Element: Matches<D::Element>>,
{
    type Element = D::Element;
    type Scale = S::Element;

    const __FORM: Form = D::__FORM
        .with_param(<S as Values>::__FORM)
        .with_param(<Z as Values>::__FORM);

    #[inline(always)]
    fn __argument(&self) -> Argument<'_> {
        argument(
            self.codes.__argument().data,
            &self.scale,
            &self.zero_point,
            self.granularity,
        )
    }
}

impl<Out, D, S, Z> Input<Out> for &Quantized<D, S, Z>
where
    Quantized<D, S, Z>: Input<Out>,
{
    type Element = <Quantized<D, S, Z> as Input<Out>>::Element;
    type Scale = <Quantized<D, S, Z> as Input<Out>>::Scale;

    const __FORM: Form = <Quantized<D, S, Z> as Input<Out>>::__FORM;

    #[inline(always)]
    fn __argument(&self) -> Argument<'_> {
        Input::__argument(*self)
    }
}

impl<D: ValuesMut, S: Values, Z: Values<Element: Matches<D::Element>>> Output
    for Quantized<D, S, Z>
{
    type Element = D::Element;
    type Scale = S::Element;

    const __FORM: Form = <D as ValuesMut>::__FORM
        .with_param(<S as Values>::__FORM)
        .with_param(<Z as Values>::__FORM);

    #[inline(always)]
    fn __argument(&mut self) -> Result<Argument<'_>, Error> {
        self.with_codes(D::__raw_mut)
    }
}

impl<Q: ElementType, S: Values, Z: Values<Element: Matches<Q>>> Output
    for &mut Quantized<Tensor<Q>, S, Z>
{
    type Element = Q;
    type Scale = S::Element;

    const __FORM: Form = Form::Shaped;

    #[inline(always)]
    fn __argument(&mut self) -> Result<Argument<'_>, Error> {
        self.with_codes(Tensor::raw_mut)
    }
}
