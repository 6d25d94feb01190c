//! Quantisation params, with the scalar arithmetic that gives the expected results.

use qkernel_runtime::Element;
use qkernel_runtime::prelude::*;

use crate::array::{Array, limits, matrix, nearest};

/// The elements in a block.
pub const BLOCK: usize = 32;

/// The scale and zero point under which `u8` codes span a range that holds 0.
pub fn fit_u8((low, high): (f32, f32)) -> (f32, u8) {
    let scale = (high - low) / 255.0;
    (scale, (-low / scale).round_ties_even() as u8)
}

/// Which elements of a matrix share a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// All of them.
    Tensor,
    /// A row.
    Axis0,
    /// A column.
    Last,
    /// A block down a column.
    BlockAxis0,
    /// A block along a row.
    BlockLast,
}

impl Layout {
    /// The shape of a matrix of `elements` whose blocks are whole.
    pub fn shape(self, elements: usize) -> [usize; 2] {
        let [rows, columns] = matrix(elements);
        if self == Self::BlockAxis0 {
            [columns, rows]
        } else {
            [rows, columns]
        }
    }

    /// The shape of the params of a matrix.
    pub fn param_shape(self, [rows, columns]: [usize; 2]) -> Vec<usize> {
        match self {
            Self::Tensor => vec![],
            Self::Axis0 => vec![rows],
            Self::Last => vec![columns],
            Self::BlockAxis0 => vec![rows / BLOCK, columns],
            Self::BlockLast => vec![rows, columns / BLOCK],
        }
    }

    /// The flat index of the param for the element at a flat index.
    pub fn param_index(self, columns: usize, index: usize) -> usize {
        match self {
            Self::Tensor => 0,
            Self::Axis0 => index / columns,
            Self::Last => index % columns,
            Self::BlockAxis0 => index / columns / BLOCK * columns + index % columns,
            Self::BlockLast => index / BLOCK,
        }
    }

    /// The runtime's name for it.
    pub fn granularity(self) -> Granularity {
        match self {
            Self::Tensor => Granularity::PerTensor,
            Self::Axis0 => Granularity::PerAxis { axis: 0 },
            Self::Last => Granularity::PerAxis { axis: 1 },
            Self::BlockAxis0 => Granularity::PerBlock {
                axis: 0,
                size: BLOCK,
            },
            Self::BlockLast => Granularity::PerBlock {
                axis: 1,
                size: BLOCK,
            },
        }
    }
}

/// The scales and zero point of a quantised operand.
#[derive(Clone)]
pub struct Scales {
    values: Array,
    zero_point: Option<i32>,
    layout: Layout,
    columns: usize,
    scaling: Scaling,
}

impl Scales {
    /// One `f32` scale, and a zero point that is `offset` from the middle of the range of 8-bit `codes`.
    pub fn per_tensor(codes: DType, scale: f32, offset: i32) -> Self {
        let zero_point = Some(if codes == DType::U8 {
            offset + 128
        } else {
            offset
        });
        let values = Array::of(DType::F32, &[], &[scale]);
        Self {
            values,
            zero_point,
            layout: Layout::Tensor,
            columns: 1,
            scaling: Scaling::Divide,
        }
    }

    /// Random scales of `dtype` for a matrix of `codes`. Only `u8` has a zero point.
    pub fn random(codes: DType, dtype: DType, layout: Layout, shape: [usize; 2]) -> Self {
        let range = if codes == DType::I4 {
            0.32..0.64
        } else {
            0.02..0.04
        };
        let values = Array::uniform(dtype, &layout.param_shape(shape), range, 7);
        let zero_point = (codes == DType::U8).then_some(121);
        Self {
            values,
            zero_point,
            layout,
            columns: shape[1],
            scaling: Scaling::Divide,
        }
    }

    /// The same params, applied to an output as `scaling` says.
    #[must_use]
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling, ..self }
    }

    /// The size of the scales in memory.
    pub fn bytes(&self) -> usize {
        self.values.bytes()
    }

    fn at(&self, index: usize) -> (f32, f64) {
        (
            self.values
                .get(self.layout.param_index(self.columns, index)) as f32,
            self.zero_point.unwrap_or(0).into(),
        )
    }

    /// What the code at a flat index stands for.
    pub fn real(&self, codes: &Array, index: usize) -> f32 {
        let (scale, zero_point) = self.at(index);
        (codes.get(index) - zero_point) as f32 * scale
    }

    /// The code of `dtype` for `real` at a flat index. The quotient has the precision of the scale.
    pub(crate) fn code(&self, dtype: DType, index: usize, real: f32) -> f64 {
        let (scale, zero_point) = self.at(index);
        let quotient = if self.scaling == Scaling::Reciprocal {
            real * (1.0 / scale)
        } else {
            real / scale
        };
        let quotient = nearest(self.values.dtype(), quotient.into());
        nearest(
            dtype,
            if limits(dtype).is_some() {
                quotient.round_ties_even() + zero_point
            } else {
                quotient
            },
        )
    }

    /// The same params, for a typed call.
    pub fn typed<Q: Element, S: Element>(&self) -> TypedScales<Q, S> {
        let zero_point = self
            .zero_point
            .map(|code| Array::of(Q::DTYPE, &[], &[code as f32]).typed());
        TypedScales {
            values: self.values.typed(),
            zero_point,
            granularity: self.layout.granularity(),
        }
    }
}

/// Params for codes of `Q`, with scales of `S`.
pub struct TypedScales<Q: Element, S: Element> {
    values: Tensor<S>,
    zero_point: Option<Tensor<Q>>,
    granularity: Granularity,
}

impl<Q: Element, S: Element> TypedScales<Q, S> {
    /// The operand that `codes` make with these params.
    pub fn on<D>(&self, codes: D) -> Quantized<D, &Tensor<S>, &Tensor<Q>> {
        Quantized::from_parts(
            codes,
            &self.values,
            self.zero_point.as_ref(),
            self.granularity,
        )
    }

    /// A tensor that owns `codes` and these params.
    pub fn into_tensor(self, codes: Tensor<Q>) -> QuantizedTensor<Q, S> {
        Quantized::from_parts(codes, self.values, self.zero_point, self.granularity)
    }
}
