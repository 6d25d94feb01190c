//! `concat`. Each input is copied, or rescaled, into its own slice of the output.

mod copy;
mod params;

use alloc::format;
use core::ops::Range;

use self::copy::Copier;
use super::forms::{Accepts, DTypes, Op, known};
use super::parts;
use super::requantize::Requantize;
use crate::kernel::call::Selection;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::operand::{Input, Output};
use crate::ops::shim::{self as schedule, Stages};
use crate::tensor::Raw;
use crate::{DType, Error, Options, qkernel};

/// How [`concat_with_rescale`] converts a quantised input whose scale or zero point is not the output's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rescale {
    /// As [`requantize`](super::requantize) does, and ONNX Runtime.
    #[default]
    Requantize,
    /// As LiteRT and Samsung ONE do: `round(q * k + bias) + zero_out`, with ties away from zero, where
    /// `k = scale_in * (1 / scale_out)` and `bias = -zero_in * k`. Each step is rounded to `f32`.
    LiteRt,
}

// The quantised input and output supply the four params, in this order.
#[qkernel(crate = crate, input = [u8, i8])]
fn litert(
    q: Input,
    scale_in: Param<f32>,
    zero_in: Param<Input>,
    scale_out: Param<f32>,
    zero_out: Param<Input>,
) -> Input {
    let k = scale_in * (1.0 / scale_out);
    let bias = (-zero_in) as f32 * k;
    // Anything past this saturates whatever the zero point.
    (q * k + bias).round().clamp(-512.0, 512.0) as i16 + zero_out
}

const OP: Op = Op {
    name: "concat",
    names: &["inputs", "output"],
    forms: &[
        &[Accepts::plain(DTypes::ALL), Accepts::SAME],
        &[
            Accepts::plain(DTypes::BYTES).scaled_by(DTypes::F32),
            Accepts::SAME.scaled_by(DTypes::F32),
        ],
    ],
};

/// Joins `inputs` along `axis`. They have the output's dtype, and its shape along every other axis.
///
/// Plain tensors of any dtype are copied bit for bit, except that a true `bool` is stored as 1.
///
/// Quantised `u8` or `i8` tensors, with `f32` scales, are copied where their params equal the output's, and else
/// requantised. Params may be per tensor, axis or block. If the output has blocks along `axis`, each input must start
/// where a block does.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let (left, right) = (View::new(&[1_i32, 2, 4, 5], &[2, 2])?, View::new(&[3_i32, 6], &[2, 1])?);
/// let mut out = Tensor::<i32>::zeros(&[2, 3])?;
/// ops::concat(&[left, right], 1, &mut out)?;
/// assert_eq!(out.as_slice(), [1, 2, 3, 4, 5, 6]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the axis, or the operands' dtypes, shapes or params, do not fit. Nothing is written then.
#[inline]
pub fn concat<X: Input, O: Output>(inputs: &[X], axis: isize, output: O) -> Result<(), Error> {
    concat_with(const { &Options::new() }, inputs, axis, output)
}

/// [`concat()`] with [`Options`].
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn concat_with<X: Input, O: Output>(
    options: &Options<'_>,
    inputs: &[X],
    axis: isize,
    output: O,
) -> Result<(), Error> {
    concat_with_rescale(options, inputs, axis, Rescale::default(), output)
}

/// [`concat_with`], and a choice of how quantised inputs are rescaled.
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn concat_with_rescale<X: Input, O: Output>(
    options: &Options<'_>,
    inputs: &[X],
    axis: isize,
    rescale: Rescale,
    mut output: O,
) -> Result<(), Error> {
    let input = |index: usize| inputs.get(index).map(X::__argument);
    const { &Concat::new(known![X, O]) }.run(options, &input, axis, rescale, &output.__argument()?)
}

/// The input with an index, or `None` past the last.
type Inputs<'f, 'a> = &'f dyn Fn(usize) -> Option<Argument<'a>>;

/// The code that one call can reach.
struct Concat {
    copier: Copier,
    /// For `u8` and for `i8`.
    requantize: [Option<Requantize>; 2],
    litert: Selection,
}

impl Concat {
    #[inline] // Otherwise this crate would compile it, and with it every loop that it names.
    const fn new([input, output]: [Known; 2]) -> Self {
        #[inline]
        const fn requantize(
            codes: DType,
            dtype: Option<DType>,
            quantized: bool,
        ) -> Option<Requantize> {
            let operand = Known {
                element: Some(codes),
                scale: Some(Some(DType::F32)),
            };
            let used = quantized && DTypes::of(&[codes]).may_contain(dtype);
            if used {
                Some(Requantize::new([operand; 2]))
            } else {
                None
            }
        }
        OP.require(&[input, output]);
        let dtype = if input.element.is_some() {
            input.element
        } else {
            output.element
        };
        let quantized = output.scale.is_some();
        Self {
            copier: Copier::new(if quantized { Some(DType::U8) } else { dtype }),
            requantize: [
                requantize(DType::U8, dtype, quantized),
                requantize(DType::I8, dtype, quantized),
            ],
            litert: Selection::by_variables::<__qkernel_litert>(&[dtype]).only_if(quantized),
        }
    }

    fn run(
        &self,
        options: &Options,
        inputs: Inputs,
        axis: isize,
        rescale: Rescale,
        output: &Argument,
    ) -> Result<(), Error> {
        let whole = Argument::output(core::slice::from_ref(output));
        let axis = check(inputs, axis, output, whole)?;
        self.copier.check(options, whole.dtype)?;
        let mut end = 0;
        for input in (0..).map_while(inputs) {
            let data = data_of(&input)?;
            let range = end..end + data.shape()[axis];
            end = range.end;
            if data.len != 0 {
                self.place(options, &input, (axis, range), rescale, output)?;
            }
        }
        Ok(())
    }

    /// Writes one input to the indices `range` along `axis` of the output.
    fn place(
        &self,
        options: &Options,
        input: &Argument,
        (axis, range): (usize, Range<usize>),
        rescale: Rescale,
        output: &Argument,
    ) -> Result<(), Error> {
        let whole = data_of(output)?;
        // SAFETY: the output is borrowed exclusively, and one part of it is in use at a time.
        let codes = unsafe { parts::slice_mut(whole, axis, range.clone()) }?;
        if output.scale.is_none() {
            return self.copier.run(options, data_of(input)?, &codes.raw());
        }
        let narrow = |param: &Option<_>| {
            let narrowed = param
                .as_ref()
                .map(|param| params::slice(param, output.granularity, whole, axis, &range));
            narrowed.transpose()
        };
        let (scale, zero_point) = (narrow(&output.scale)?, narrow(&output.zero_point)?);
        let part = Argument {
            data: Some(codes.raw()),
            scale: scale.as_ref().map(|scale| scale.raw()),
            zero_point: zero_point.as_ref().map(|zero_point| zero_point.raw()),
            ..*output
        };
        if params::are_equal(input, &part, whole.shape().len()) {
            return self.copier.run(options, data_of(input)?, &codes.raw());
        }
        match (
            rescale,
            &self.requantize[usize::from(whole.dtype == DType::I8)],
        ) {
            (Rescale::Requantize, requantize) => requantize
                .as_ref()
                .expect("the kernels cover the op's forms")
                .run(options, &[*input, part]),
            (Rescale::LiteRt, _) => {
                let code = OP.code(&self.litert, &[whole.dtype], options)?;
                schedule::run(&Stages::only(code), OP.names, options, &[*input, part])
            }
        }
    }
}

/// An operand's own elements. `InPlace` has none.
pub(super) fn data_of<'s, 'a>(operand: &'s Argument<'a>) -> Result<&'s Raw<'a>, Error> {
    operand.data.as_ref().ok_or_else(|| Error::InvalidValue {
        operand: "input",
        value: "`InPlace`".into(),
        expected: "a tensor of its own for this op".into(),
    })
}

/// Checks all the operands, and counts the axis from the first.
fn check(inputs: Inputs, axis: isize, output: &Argument, whole: &Raw) -> Result<usize, Error> {
    let shape = whole.shape();
    let axis = resolve_axis("output", axis, shape.len())?;
    OP.check(&[inputs(0).unwrap_or(*output), *output])?;
    params::check("output", output, whole)?;
    let block = params::block_along(output, axis, shape.len());
    let mut total = 0_usize;
    for (index, input) in (0..).map_while(inputs).enumerate() {
        let data = data_of(&input)?;
        OP.check(&[input, *output])?;
        let own = data.shape();
        if own.len() != shape.len()
            || (0..own.len()).any(|other| other != axis && own[other] != shape[other])
        {
            return Err(Error::ConcatShape {
                index,
                shape: own.into(),
                output: shape.into(),
                axis,
            });
        }
        params::check("inputs", &input, data)?;
        if data.len != 0 && !total.is_multiple_of(block) {
            let expected =
                format!("a divisor of {total}, where input {index} starts along axis {axis}");
            return Err(Error::InvalidValue {
                operand: "block size",
                value: format!("{block}"),
                expected,
            });
        }
        total = total.saturating_add(own[axis]);
    }
    if total == shape[axis] {
        Ok(axis)
    } else {
        Err(Error::ConcatLength {
            axis,
            total,
            output: shape[axis],
        })
    }
}

pub(super) fn resolve_axis(
    operand: &'static str,
    axis: isize,
    rank: usize,
) -> Result<usize, Error> {
    let from_first = if axis < 0 {
        rank.checked_add_signed(axis)
    } else {
        Some(axis as usize)
    };
    from_first
        .filter(|&axis| axis < rank)
        .ok_or(Error::OperandAxis {
            operand,
            axis,
            rank,
        })
}
