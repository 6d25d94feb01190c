//! Between real values and codes.

use qkernel_runtime::Element;
use qkernel_runtime::prelude::*;

use crate::array::Array;
use crate::case::{Case, Expected};
use crate::scales::{Layout, Scales};

/// `dequantize_linear` of `Q`, with scales of `S`, to `O`.
pub fn dequantize<Q: Element, S: Element, O: Element>(layout: Layout, elements: usize) -> Case {
    let shape = layout.shape(elements);
    let codes = codes(Q::DTYPE, &shape);
    let scales = Scales::random(Q::DTYPE, S::DTYPE, layout, shape);
    let x = codes.typed::<Q>();
    let params = scales.typed::<Q, S>();
    Case::new::<O>(
        &shape,
        codes.bytes() + scales.bytes(),
        dequantized(codes, scales),
        move |options, out| ops::dequantize_linear_with(options, params.on(&x), out),
    )
}

fn codes(dtype: DType, shape: &[usize]) -> Array {
    match dtype {
        DType::I32 => Array::uniform(dtype, shape, -1e6..1e6, 0),
        DType::F8E4M3Fn => Array::uniform(dtype, shape, -400.0..400.0, 0),
        _ => Array::noise(dtype, shape, 0),
    }
}

pub(super) fn dequantized(codes: Array, scales: Scales) -> Expected {
    Expected::new(move |index| scales.real(&codes, index))
}

pub(super) fn unchanged(values: Array) -> Expected {
    Expected::new(move |index| values.get(index))
}

/// `quantize_linear` of `X`, with scales of `X` too, to `Q`.
pub fn quantize<X: Element, Q: Element>(layout: Layout, scaling: Scaling, elements: usize) -> Case {
    let shape = layout.shape(elements);
    let values = Array::noise(X::DTYPE, &shape, 0);
    let scales = Scales::random(Q::DTYPE, X::DTYPE, layout, shape).scaling(scaling);
    let x = values.typed::<X>();
    let params = scales.typed::<Q, X>();
    Case::new::<Q>(
        &shape,
        values.bytes(),
        unchanged(values).quantized(&scales),
        move |options, out| {
            let options = if scaling == Scaling::Divide {
                options
            } else {
                &options.scaling(scaling)
            };
            ops::quantize_linear_with(options, &x, params.on(out))
        },
    )
}
