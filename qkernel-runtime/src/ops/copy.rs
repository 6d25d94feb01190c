//! `copy`.

use alloc::string::{String, ToString};
use alloc::{format, vec};
use core::fmt::Display;

use crate::dtype::{DType, ElementType};
use crate::error::Error;
use crate::operand::parts::{Params, Source, Target, is_quantized, may_be};
use crate::operand::{Input, Output};
use crate::options::Options;
use crate::policy::{Clamp, Round, Scaling};

/// Copies `x` to an output of its dtype, between any two layouts.
///
/// The bits stay the same, except that a true `bool` is stored as 1. `x` broadcasts, so a scalar
/// fills the output.
///
/// ```
/// use qkernel_runtime::prelude::*;
///
/// let pixels = View::new(&[1_u8, 2, 3, 4, 5, 6], &[2, 3])?;
/// let mut planes = [0_u8; 6];
/// ops::copy(pixels.transpose(0, 1)?, ViewMut::new(&mut planes, &[3, 2])?)?;
/// assert_eq!(planes, [1, 4, 2, 5, 3, 6]);
///
/// ops::copy(9_u8, &mut planes[..2])?;
/// assert_eq!(planes, [9, 9, 2, 5, 3, 6]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the operands' dtypes or shapes do not fit. Nothing is written then.
#[inline]
pub fn copy<X: Input<O::Element>, O: Output>(x: X, output: O) -> Result<(), Error> {
    copy_with(const { &Options::new() }, x, output)
}

/// [`copy`] with [`Options`].
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn copy_with<X: Input<O::Element>, O: Output>(
    options: &Options<'_>,
    x: X,
    mut output: O,
) -> Result<(), Error> {
    const {
        let is_plain = !is_quantized::<X::Scale>() && !is_quantized::<O::Scale>();
        assert!(
            is_plain && may_match::<X::Element, O::Element>(),
            "`copy` is not declared for these operands; it takes two plain tensors of one dtype"
        );
    }
    refuse_policies("copy", options)?;
    let copier = options.copier()?;
    let mut target = Target::of(&mut output)?;
    let Some(source) = Source::unless_in_place(&x) else {
        return match target.is_uninit() {
            true => Err(Error::InPlaceUninitialized { operand: "x" }),
            false => Ok(()),
        };
    };
    if target.fill_from(&source, copier) {
        return Ok(());
    }
    Err(misfit(&source, &target))
}

#[cold]
fn misfit(source: &Source, target: &Target) -> Error {
    if source.dtype() != target.dtype() {
        return Error::UndeclaredCombination {
            kernel: "copy",
            given: format!("x: {}, output: {}", source.dtype(), target.dtype()),
            declared: vec![ANY_TO_SAME.into()],
        };
    }
    Error::ShapeMismatch {
        operand: "x",
        shape: source.shape().into(),
        output: target.shape().into(),
    }
}

pub(super) const ANY_TO_SAME: &str = "(any dtype) -> the same";

/// Whether two element types may have the same dtype.
pub(super) const fn may_match<A: ElementType, B: ElementType>() -> bool {
    match A::STATIC_DTYPE {
        Some(dtype) => may_be::<B>(dtype),
        None => true,
    }
}

/// An operand's type as a spec writes it.
pub(super) fn spell(dtype: DType, params: Option<&Params>) -> String {
    match params {
        Some(params) => format!("Quantized<{dtype}, {}>", params.scale.dtype()),
        None => dtype.to_string(),
    }
}

/// Refuses what a kernel that lists no policies would.
#[inline]
pub(super) fn refuse_policies(op: &'static str, options: &Options) -> Result<(), Error> {
    #[inline]
    fn only_default<T: Default + Display + PartialEq>(
        kernel: &'static str,
        key: &'static str,
        chosen: Option<T>,
    ) -> Result<(), Error> {
        match chosen {
            Some(policy) if policy != T::default() => Err(Error::UndeclaredPolicy {
                kernel,
                key,
                policy: policy.to_string(),
                declared: vec![T::default().to_string()],
            }),
            _ => Ok(()),
        }
    }
    only_default::<Round>(op, "round", options.round)?;
    only_default::<Clamp>(op, "clamp", options.clamp)?;
    only_default::<Scaling>(op, "scaling", options.scaling)
}
