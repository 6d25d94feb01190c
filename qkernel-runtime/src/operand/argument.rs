//! An operand without its types.

use super::granularity::Granularity;
use crate::dtype::{DType, Value};
use crate::error::Error;
use crate::tensor::Raw;

/// One operand of a call. The results come last, and their `data` may be written.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    /// `None` stands for the output's contents.
    pub(crate) data: Option<Raw<'a>>,
    /// Present exactly if the operand is quantised.
    pub(crate) scale: Option<Raw<'a>>,
    pub(crate) zero_point: Option<Raw<'a>>,
    /// Of the scale and zero point, or of a param's own values.
    pub(crate) granularity: Granularity,
}

impl<'a> Argument<'a> {
    pub(crate) const IN_PLACE: Self = Self {
        data: None,
        scale: None,
        zero_point: None,
        granularity: Granularity::PerTensor,
    };

    #[inline(always)]
    pub(crate) fn plain(data: Raw<'a>) -> Self {
        Self {
            data: Some(data),
            ..Self::IN_PLACE
        }
    }

    #[inline(always)]
    pub(crate) fn param(values: Raw<'a>, granularity: Granularity) -> Self {
        Self {
            granularity,
            ..Self::plain(values)
        }
    }

    #[inline(always)]
    pub(crate) fn is_in_place(&self) -> bool {
        self.data.is_none()
    }

    pub(crate) fn is_uninit(&self) -> bool {
        self.data.is_some_and(|data| data.uninit)
    }

    /// The operand's memory: for `InPlace`, that of the call's first result.
    #[inline(always)]
    pub(crate) fn data_or<'s>(&'s self, first_result: &'s Self) -> &'s Raw<'a> {
        let data = self.data.as_ref().or(first_result.data.as_ref());
        data.expect("a result has memory of its own")
    }

    /// The dtype of the elements, and of the scale if there is one.
    #[inline(always)]
    pub(crate) fn dtypes_or(&self, first_result: &Self) -> (DType, Option<DType>) {
        let scale = self.scale.as_ref().map(|scale| scale.dtype);
        (self.data_or(first_result).dtype, scale)
    }

    /// Checks the zero point, if there is one, against the scale and the dtype of the codes.
    #[inline]
    pub(crate) fn check_zero_point(
        &self,
        operand: &'static str,
        codes: DType,
    ) -> Result<(), Error> {
        match (&self.zero_point, &self.scale) {
            (Some(zero), _) if zero.dtype == codes && zero.len == 1 && codes.is_integer() => Ok(()),
            (Some(zero), Some(scale)) => check_zero_point(operand, zero, scale, codes),
            _ => Ok(()),
        }
    }
}

fn check_zero_point(
    operand: &'static str,
    zero: &Raw,
    scale: &Raw,
    codes: DType,
) -> Result<(), Error> {
    if zero.dtype != codes {
        return Err(Error::ZeroPointDType {
            operand,
            dtype: zero.dtype,
            expected: codes,
        });
    }
    // Binding checks the shape of a slice of arrays, whose two axes are not known here.
    let is_nested = zero.nested != 0 || scale.nested != 0;
    let has_same_shape =
        zero.shape().iter().eq(scale.shape()) || (is_nested && zero.len == scale.len);
    if zero.len != 1 && !has_same_shape {
        return Err(Error::ParamShape {
            operand,
            part: "zero point",
            shape: zero.shape().into(),
            expected: scale.shape().into(),
        });
    }
    let mut nonzero = None;
    if codes.is_float() {
        zero.for_each_stored_value(|value| match value {
            Value::F32(value) if value != 0.0 => nonzero = nonzero.or(Some(value.into())),
            Value::F64(value) if value != 0.0 => nonzero = nonzero.or(Some(value)),
            _ => {}
        });
    }
    match nonzero {
        Some(value) => Err(Error::FloatZeroPoint {
            operand,
            dtype: codes,
            value,
        }),
        None => Ok(()),
    }
}
