//! Safe access to the parts of a generic operand, for ops that check or copy it themselves.

use core::marker::PhantomData;

use super::argument::Argument;
use super::checks::Form;
use super::granularity::{Granularity, Grouping};
use super::sealed::Sealed;
use super::{Input, Output, ScaleType, Values};
use crate::dtype::{DType, Element, ElementType, Value};
use crate::error::Error;
use crate::isa::Isa;
use crate::moves::Axis;
use crate::tensor::{Raw, Transfer, View, ViewMut, check_downcast};
use crate::threads::Crew;

/// Up to this many bytes, a copy of adjacent elements is not worth planning or sharing.
const SHORT_BYTES: usize = 64 << 10;
/// Copying this many rows one by one takes about as long as planning a move.
const FEW_ROWS: usize = 12;

/// Whether elements of the type `E` may have this dtype.
pub(crate) const fn may_be<E: ElementType>(dtype: DType) -> bool {
    !matches!(E::STATIC_DTYPE, Some(own) if own as u8 != dtype as u8)
}

pub(crate) const fn is_quantized<S: ScaleType>() -> bool {
    S::__DTYPE.is_some()
}

/// Whether an operand whose scale has the type `S` may have a scale of this dtype.
pub(crate) const fn may_have_scale<S: ScaleType>(dtype: DType) -> bool {
    match S::__DTYPE {
        Some(Some(own)) => own as u8 == dtype as u8,
        Some(None) => true,
        None => false,
    }
}

/// Memory with its axes as a call sees them: a slice of arrays has two.
#[derive(Clone, Copy)]
struct Memory<'a> {
    raw: Raw<'a>,
    nested_shape: [usize; 2],
    nested_strides: [isize; 2],
}

impl<'a> Memory<'a> {
    #[inline(always)]
    fn new(raw: Raw<'a>) -> Self {
        let width = raw.nested as usize;
        Self {
            raw,
            nested_shape: [raw.len.checked_div(width).unwrap_or(0), width],
            nested_strides: [width as isize, 1],
        }
    }

    #[inline(always)]
    fn shape(&self) -> &[usize] {
        match self.raw.nested {
            0 => self.raw.shape(),
            _ => &self.nested_shape,
        }
    }

    #[inline(always)]
    fn strides(&self) -> &[isize] {
        match self.raw.nested {
            0 => self.raw.strides(),
            _ => &self.nested_strides,
        }
    }
}

/// Elements that can be read: an input's, or a param's.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a>(Memory<'a>);

impl<'a> Source<'a> {
    #[inline(always)]
    pub(crate) fn of_values(values: &'a impl Values) -> Self {
        Self(Memory::new(values.__raw()))
    }

    /// The elements or codes of an input, unless it is `InPlace`.
    #[inline(always)]
    pub(crate) fn unless_in_place<Out>(input: &'a impl Input<Out>) -> Option<Self> {
        input.__argument().data.map(|raw| Self(Memory::new(raw)))
    }

    /// The same, for an op that cannot work in place.
    #[inline(always)]
    pub(crate) fn of<Out>(input: &'a impl Input<Out>) -> Result<Self, Error> {
        Self::unless_in_place(input).ok_or_else(|| Error::InvalidValue {
            operand: "input",
            value: "`InPlace`".into(),
            expected: "a tensor of its own for this op".into(),
        })
    }

    #[inline(always)]
    pub(crate) fn dtype(&self) -> DType {
        self.0.raw.dtype
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.0.raw.len
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    #[inline]
    pub(crate) fn view(&self) -> Result<View<'a>, Error> {
        // SAFETY: inputs and params are initialised, and borrowed for `'a`.
        let view = unsafe { View::from_raw(self.0.raw) };
        match self.0.raw.nested {
            0 => Ok(view),
            _ => view.reshape(self.shape()),
        }
    }

    /// It as an operand, which is quicker to pass than a view.
    #[inline(always)]
    pub(crate) fn downcast<T: Element>(&self) -> Result<Typed<'a, T>, Error> {
        check_downcast::<T>(self.dtype())?;
        Ok(Typed(self.0.raw, PhantomData))
    }

    /// The value of the only element, if there is just one.
    pub(crate) fn only_value(&self) -> Option<Value> {
        self.0.raw.only_value()
    }

    /// Visits every element in row-major order.
    pub(crate) fn for_each_value(&self, visit: impl FnMut(Value)) {
        self.0.raw.for_each_value(visit);
    }

    /// The same, but a broadcast axis is visited once, however long it is.
    pub(crate) fn for_each_stored_value(&self, visit: impl FnMut(Value)) {
        self.0.raw.for_each_stored_value(visit);
    }
}

/// A [`Source`] whose elements are of type `T`.
pub(crate) struct Typed<'a, T>(Raw<'a>, PhantomData<T>);

impl<T> Sealed for Typed<'_, T> {}

impl<T: Element> Values for Typed<'_, T> {
    type Element = T;

    const __FORM: Form = Form::Shaped;

    #[inline(always)]
    fn __raw(&self) -> Raw<'_> {
        self.0
    }
}

/// The scale and zero point of a quantised operand.
#[derive(Clone, Copy)]
pub(crate) struct Params<'a> {
    pub(crate) scale: Source<'a>,
    pub(crate) zero_point: Option<Source<'a>>,
    pub(crate) granularity: Granularity,
}

impl<'a> Params<'a> {
    /// `None` if the input is not quantised.
    #[inline(always)]
    pub(crate) fn of<Out>(input: &'a impl Input<Out>) -> Option<Self> {
        Self::of_argument(input.__argument())
    }

    #[inline(always)]
    fn of_argument(argument: Argument<'a>) -> Option<Self> {
        let source = |raw| Source(Memory::new(raw));
        Some(Self {
            scale: source(argument.scale?),
            zero_point: argument.zero_point.map(source),
            granularity: argument.granularity,
        })
    }

    /// Checks them against the dtype and shape of the codes as a call does, and says which codes
    /// share a scale.
    pub(crate) fn check(
        &self,
        operand: &'static str,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Grouping, Error> {
        let grouping = |part, values: &Source| match values.len() {
            1 => Ok(Grouping::Tensor),
            _ => self.granularity.check(operand, part, values.shape(), shape),
        };
        let of_scale = grouping("scale", &self.scale)?;
        if let Some(zero_point) = &self.zero_point {
            let argument = Argument {
                scale: Some(self.scale.0.raw),
                zero_point: Some(zero_point.0.raw),
                ..Argument::IN_PLACE
            };
            argument.check_zero_point(operand, dtype)?;
            grouping("zero point", zero_point)?;
        }
        Ok(of_scale)
    }
}

/// An output, borrowed exclusively.
pub(crate) struct Target<'a> {
    memory: Memory<'a>,
    /// `None` if it is not quantised.
    pub(crate) params: Option<Params<'a>>,
}

/// The CPU's instruction set and the threads for a copy.
#[derive(Clone, Copy)]
pub(crate) struct Copier<'a> {
    pub(crate) isa: Isa,
    pub(crate) threads: &'a Crew<'a>,
}

impl<'a> Target<'a> {
    #[inline(always)]
    pub(crate) fn of(output: &'a mut impl Output) -> Result<Self, Error> {
        let argument = output.__argument()?;
        Ok(Self {
            memory: Memory::new(*argument.data_or(&argument)),
            params: Params::of_argument(argument),
        })
    }

    #[inline(always)]
    pub(crate) fn dtype(&self) -> DType {
        self.memory.raw.dtype
    }

    #[inline(always)]
    pub(crate) fn scale_dtype(&self) -> Option<DType> {
        self.params.as_ref().map(|params| params.scale.dtype())
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> &[usize] {
        self.memory.shape()
    }

    pub(crate) fn is_uninit(&self) -> bool {
        self.memory.raw.uninit
    }

    pub(crate) fn view_mut(&mut self) -> Result<ViewMut<'_>, Error> {
        // SAFETY: the output is borrowed exclusively, and this borrow is passed on.
        let view = unsafe { ViewMut::from_raw(self.memory.raw) };
        match self.memory.raw.nested {
            0 => Ok(view),
            _ => view.reshape(self.memory.shape()),
        }
    }

    /// Writes `source`, broadcast, to all the elements. Returns `false`, and writes nothing, if its
    /// dtype or shape does not fit.
    #[inline(always)]
    #[must_use]
    pub(crate) fn fill_from(&mut self, source: &Source, copier: Copier) -> bool {
        let is_one_element = source.shape().is_empty() && self.memory.raw.len == 1;
        let has_same_elements = is_one_element || source.shape().iter().eq(self.shape());
        if has_same_elements && self.write_rows(source, 1, 0) {
            return true;
        }
        self.write(source, None, copier)
    }

    /// Writes `source` from the index `start` along `axis`. Returns `false`, and writes nothing, if
    /// it does not fit there.
    #[inline(always)]
    #[must_use]
    pub(crate) fn write_at(
        &mut self,
        axis: usize,
        start: usize,
        source: &Source,
        copier: Copier,
    ) -> bool {
        let (outer, inner) = self.shape().split_at(axis);
        let product = |first: usize, lens: &[usize]| {
            lens.iter()
                .fold(first, |count, &len| count.saturating_mul(len))
        };
        let rows = product(1, outer);
        let column = product(start, &inner[1..]);
        self.write_rows(source, rows, column) || self.write(source, Some((axis, start)), copier)
    }

    /// Takes both sides as so many `rows`, and writes each from `column` on. Does nothing, and
    /// returns `false`, unless they fit, are few, short and contiguous, and are just bytes.
    #[inline(always)]
    fn write_rows(&mut self, source: &Source, rows: usize, column: usize) -> bool {
        let from = &source.0.raw;
        let to = &self.memory.raw;
        let bytes = to.dtype.bits() / 8;
        let is_simple = from.dtype == to.dtype
            && bytes > 0
            && to.dtype != DType::Bool
            && from.is_contiguous()
            && to.is_contiguous()
            && (1..=FEW_ROWS).contains(&rows)
            && from.len.saturating_mul(bytes) <= SHORT_BYTES;
        if !is_simple {
            return false;
        }
        let lens = [from.len, to.len];
        // One row is the usual case, and a division would take as long as copying it.
        let [len, pitch] = if rows == 1 {
            lens
        } else {
            lens.map(|all| all / rows)
        };
        if column.saturating_add(len) > pitch {
            return false;
        }
        for row in 0..rows {
            // SAFETY: both are adjacent elements of one dtype, this row and its place lie within
            // them, and the target is borrowed exclusively.
            unsafe {
                let place = to.ptr.add((row * pitch + column) * bytes);
                place.copy_from_nonoverlapping(from.ptr.add(row * len * bytes), len * bytes);
            }
        }
        true
    }

    fn write(&mut self, source: &Source, at: Option<(usize, usize)>, copier: Copier) -> bool {
        let shape = self.memory.shape();
        let strides = self.memory.strides();
        let Some(missing) = shape.len().checked_sub(source.shape().len()) else {
            return false;
        };
        let offset = at.map_or(0, |(axis, start)| {
            strides[axis].wrapping_mul(start as isize)
        });
        let mut transfer = Transfer::new(&source.0.raw, &self.memory.raw, offset);
        let mut fits = source.dtype() == self.dtype();
        let mut is_empty = false;
        for (axis, (&whole, &to)) in shape.iter().zip(strides).enumerate() {
            let own_axis = axis.checked_sub(missing);
            let own = own_axis.map_or(1, |axis| source.shape()[axis]);
            let from = own_axis
                .filter(|_| own != 1)
                .map_or(0, |axis| source.0.strides()[axis]);
            let len = match at {
                Some((along, start)) if along == axis => {
                    fits &= start.saturating_add(own) <= whole;
                    own
                }
                _ => {
                    fits &= own == whole || own == 1;
                    whole
                }
            };
            is_empty |= len == 0;
            if fits && !is_empty {
                transfer.add_axis(Axis { len, from, to });
            }
        }
        if fits && !is_empty {
            // SAFETY: the copier's instruction set is the CPU's. Each axis stays within the target,
            // which is borrowed exclusively, and within the source, or repeats its one index.
            unsafe { transfer.run(copier.isa, copier.threads) };
        }
        fits
    }
}
