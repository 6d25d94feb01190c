//! `concat`. Each input is copied, or converted, into its own slice of the output.

mod check;
mod convert;
mod params;

use super::copy::{may_match, refuse_policies};
use crate::dtype::DType;
use crate::error::Error;
use crate::operand::parts::{Params, Source, Target, is_quantized, may_be, may_have_scale};
use crate::operand::{Input, Output};
use crate::options::Options;
use crate::policy::Clamp;
pub use convert::Rescale;
use convert::Slot;

/// Joins `inputs` along `axis`. They have the output's dtype, and its shape along every other axis.
///
/// Plain tensors of any dtype are copied bit for bit, except that a true `bool` is stored as 1.
///
/// Quantised `u8` or `i8` tensors, with `f32` scales, are copied where their params equal the
/// output's, and else requantised. Params may have any layout. If the output has blocks or tiles
/// along `axis`, each input must start where one does.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let left = View::new(&[1_i32, 2, 4, 5], &[2, 2])?;
/// let right = View::new(&[3_i32, 6], &[2, 1])?;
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
    join::<X, O, false>(
        const { &Options::new() },
        inputs,
        axis,
        Rescale::default(),
        output,
    )
}

/// [`concat()`] with [`Options`], which may hold a [`Clamp::Range`] for integers and codes.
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
    output: O,
) -> Result<(), Error> {
    join::<X, O, true>(options, inputs, axis, rescale, output)
}

const fn is_declared<X: Input, O: Output>() -> bool {
    let is_plain = !is_quantized::<X::Scale>() && !is_quantized::<O::Scale>();
    let has_scales =
        may_have_scale::<X::Scale>(DType::F32) && may_have_scale::<O::Scale>(DType::F32);
    let has_bytes = (may_be::<X::Element>(DType::U8) && may_be::<O::Element>(DType::U8))
        || (may_be::<X::Element>(DType::I8) && may_be::<O::Element>(DType::I8));
    may_match::<X::Element, O::Element>() && (is_plain || (has_scales && has_bytes))
}

/// Without `HAS_OPTIONS`, no code for a range is compiled.
fn join<X: Input, O: Output, const HAS_OPTIONS: bool>(
    options: &Options,
    inputs: &[X],
    axis: isize,
    rescale: Rescale,
    mut output: O,
) -> Result<(), Error> {
    const {
        assert!(
            is_declared::<X, O>(),
            "`concat` is not declared for these operands; it takes plain tensors of one dtype, or \
             quantised `u8` or `i8` with `f32` scales"
        );
    }
    let mut target = Target::of(&mut output)?;
    let joint = check::all(inputs, axis, &target)?;
    let range = options
        .clamp
        .filter(|clamp| matches!(clamp, Clamp::Range { .. }));
    let clamp = options.clamp.filter(|_| range.is_none());
    refuse_policies("concat", &Options { clamp, ..*options })?;
    let copier = options.copier()?;
    let is_restricted = range.is_some() && target.dtype().is_integer();

    let mut start = 0;
    for input in inputs {
        let source = Source::of(input)?;
        let end = start + source.shape()[joint.axis];
        let slot = Slot {
            options,
            joint,
            range: start..end,
        };
        start = end;
        if source.len() == 0 {
            continue;
        }
        if const { is_quantized::<O::Scale>() }
            && let Some(params) = Params::of(input)
            && slot.rescale::<O::Element>(rescale, &source, &params, &mut target)?
        {
            continue;
        }
        if HAS_OPTIONS && is_restricted {
            slot.restrict::<O::Element>(&source, &mut target)?;
        } else {
            let fits = target.write_at(joint.axis, slot.range.start, &source, copier);
            debug_assert!(fits, "every input has been checked");
        }
    }
    Ok(())
}
