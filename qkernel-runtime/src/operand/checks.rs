//! What generated functions know of their operands' types while compiling.

use super::scale::{ScaleType, Unquantized};
use crate::{DType, Dyn, Element, ElementType};

/// `Self` is `T`, or one of them is only known at run time.
#[diagnostic::on_unimplemented(
    message = "this operand holds `{Self}`, where the kernel needs `{T}`",
    label = "undeclared combination",
    note = "operands of one type variable have one dtype, and a zero point has the dtype of its codes"
)]
pub trait Matches<T> {}

impl<T: ElementType> Matches<T> for T {}
impl<T: Element> Matches<Dyn> for T {}
impl<T: Element> Matches<T> for Dyn {}

/// The scale type of a plain operand.
#[diagnostic::on_unimplemented(
    message = "this operand is quantised, but the kernel declares a plain tensor",
    note = "pass the codes alone, or declare the operand as `Quantized<..>`"
)]
pub trait IsPlain {}

impl IsPlain for Unquantized {}

/// The layouts that an operand's type allows.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// One value.
    Scalar,
    /// Adjacent values, with scalar params if it has any.
    Slice,
    /// The same, of arrays. Those are a second axis, unless the kernel declares them.
    Arrays,
    /// Any.
    Shaped,
}

impl Form {
    /// The form of an operand that has a `param` besides.
    pub(super) const fn with_param(self, param: Self) -> Self {
        match param {
            Self::Scalar => self,
            _ => Self::Shaped,
        }
    }
}

/// The dtypes and the form in an operand's type. `None` is `Dyn`.
#[derive(Clone, Copy, Debug)]
pub struct Known {
    pub(crate) element: Option<DType>,
    /// `None` if the operand is not quantised.
    pub(crate) scale: Option<Option<DType>>,
    pub(crate) form: Form,
}

impl Known {
    /// For an operand whose elements are `E` and whose scale is `S`.
    pub const fn of<E: ElementType, S: ScaleType>(form: Form) -> Self {
        Self {
            element: E::STATIC_DTYPE,
            scale: S::__DTYPE,
            form,
        }
    }

    /// The union of the bytes of each element and scale. `None` if one may be packed.
    pub(crate) const fn sizes(mut operands: &[Self]) -> Option<usize> {
        const fn joined(sizes: Option<usize>, dtype: Option<DType>) -> Option<usize> {
            match (sizes, dtype) {
                (Some(sizes), Some(dtype)) if dtype.bits() >= 8 => Some(sizes | (dtype.bits() / 8)),
                _ => None,
            }
        }
        let mut sizes = Some(0);
        while let [first, rest @ ..] = operands {
            sizes = joined(sizes, first.element);
            if let Some(scale) = first.scale {
                sizes = joined(sizes, scale);
            }
            operands = rest;
        }
        sizes
    }

    /// Whether no operand has a dtype that is only known at run time.
    pub(crate) const fn are_all_static(mut operands: &[Self]) -> bool {
        while let [first, rest @ ..] = operands {
            if first.element.is_none() || matches!(first.scale, Some(None)) {
                return false;
            }
            operands = rest;
        }
        true
    }
}
