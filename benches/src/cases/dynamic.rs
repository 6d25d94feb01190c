//! Quantising a whole tensor by its own range, which is a case of two families.

use qkernel_runtime::prelude::*;

use crate::array::{Array, matrix};
use crate::case::{Case, Expected};
use crate::scales::{Scales, fit_u8};

pub(super) fn dynamic_quantize(elements: usize) -> Case {
    let shape = matrix(elements);
    let array = Array::uniform(DType::F32, &shape, -3.0..5.0, 0);
    let x = array.typed::<f32>();
    let low = x.as_slice().iter().copied().fold(0.0, f32::min);
    let high = x.as_slice().iter().copied().fold(0.0, f32::max);
    let (scale, zero_point) = fit_u8((low, high));
    let scales = Scales::per_tensor(DType::U8, scale, i32::from(zero_point) - 128);
    let read = array.bytes();
    let expected = Expected::new(move |index| array.get(index)).quantized(&scales);
    Case::new::<u8>(&shape, read, expected, move |options, out| {
        ops::dynamic_quantize_linear_with(options, &x, out).map(drop)
    })
}
