//! An operand without its types.

use super::param::Granularity;
use crate::DType;
use crate::tensor::Raw;

/// One operand of a call. The last of a call's arguments is the output, whose `data` may be written.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    /// `None` stands for the output's contents.
    pub(crate) data: Option<Raw<'a>>,
    /// Present exactly if the operand is quantised.
    pub(crate) scale: Option<Raw<'a>>,
    pub(crate) zero_point: Option<Raw<'a>>,
    /// Of the scale and zero point, or of a param's own values.
    pub(crate) granularity: Granularity,
    pub(crate) kind: Kind,
}

/// How an argument's `data` reaches the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Tensor,
    /// A param laid out by its granularity.
    Param,
    /// A param that broadcasts as a tensor does.
    BroadcastParam,
}

impl<'a> Argument<'a> {
    pub(crate) const IN_PLACE: Self = Self {
        data: None,
        scale: None,
        zero_point: None,
        granularity: Granularity::PerTensor,
        kind: Kind::Tensor,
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
            kind: Kind::Param,
            ..Self::plain(values)
        }
    }

    /// The dtype of the elements, and of the scale if there is one, in the call `all`.
    #[inline(always)]
    pub(crate) fn dtypes(&self, all: &[Self]) -> (DType, Option<DType>) {
        (
            self.data_in(all).dtype,
            self.scale.as_ref().map(|scale| scale.dtype),
        )
    }

    /// The memory of an argument of the call `all`: for `InPlace`, the output's.
    #[inline(always)]
    pub(crate) fn data_in<'s>(&'s self, all: &'s [Self]) -> &'s Raw<'a> {
        self.data.as_ref().unwrap_or_else(|| Self::output(all))
    }

    /// The output's memory.
    #[inline(always)]
    pub(crate) fn output(all: &[Self]) -> &Raw<'a> {
        all.last()
            .and_then(|output| output.data.as_ref())
            .expect("a call ends with its output")
    }
}
