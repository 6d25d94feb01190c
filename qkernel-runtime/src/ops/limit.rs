//! Any [`Clamp::Range`] for an op: it saturates to the dtype, and a second pass narrows that to the range.

use alloc::format;
use alloc::string::ToString;

use crate::kernel::call::Selection;
use crate::operand::Values;
use crate::operand::argument::Argument;
use crate::ops::shim::{self as schedule, Stages};
use crate::tensor::Raw;
use crate::{Clamp, DType, Error, Granularity, Options, qkernel};

#[qkernel(crate = crate, input = [u8, i8, u16, i16, u32, i32, u64, i64, u4, i4, u2, i2])]
fn limit(x: Input, min: Param<Input>, max: Param<Input>) -> Input {
    x.max(min).min(max)
}

/// The second pass, for outputs of one dtype or of any.
pub(super) struct Limit(Selection);

impl Limit {
    /// An op without a `clamp` policy is not `used` here, and leaves a range for its kernel to refuse.
    #[inline] // Otherwise this crate would compile it, and with it every loop that it names.
    pub(super) const fn new(output: Option<DType>, used: bool) -> Option<Self> {
        if used {
            Some(Self(Selection::by_variables::<__qkernel_limit>(&[output])))
        } else {
            None
        }
    }

    /// Calls `op` with options that hold no range, and then applies the range if there was one.
    #[inline]
    pub(super) fn around(
        limit: &Option<Self>,
        options: &Options,
        arguments: &[Argument],
        op: impl Fn(&Options) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match (limit, options.clamp) {
            (Some(limit), Some(Clamp::Range { min, max })) => {
                limit.apply(options, (min, max), Argument::output(arguments), &op)
            }
            _ => op(options),
        }
    }

    fn apply(
        &self,
        options: &Options,
        (min, max): (i128, i128),
        output: &Raw,
        op: &dyn Fn(&Options) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let saturating = options.clamp(Clamp::Saturate);
        let (Some((least, greatest)), Some(code)) = (
            output.dtype.integer_range(),
            self.0.for_dtypes(&[output.dtype]),
        ) else {
            return op(&saturating);
        };
        let (low, high) = (min.max(least), max.min(greatest));
        if low > high {
            let (value, expected) = (
                Clamp::Range { min, max }.to_string(),
                format!("a range that meets {least}..={greatest}"),
            );
            return Err(Error::InvalidValue {
                operand: "clamp",
                value,
                expected,
            });
        }
        op(&saturating)?;
        // A loop sees only a param's width and bits.
        let (narrow, wide) = ([low as u32, high as u32], [low as u64, high as u64]);
        let bound = |index: usize| {
            if output.dtype.bits() == 64 {
                wide[index].__raw()
            } else {
                narrow[index].__raw()
            }
        };
        let [min, max] = [0, 1].map(|index| Argument::param(bound(index), Granularity::PerTensor));
        let arguments = [
            Argument::IN_PLACE,
            min,
            max,
            Argument::plain(Raw {
                uninit: false,
                ..*output
            }),
        ];
        schedule::run(
            &Stages::only(code[0]),
            self.0.signature.names,
            options,
            &arguments,
        )
    }
}
