//! Finding params.

use std::cell::RefCell;
use std::rc::Rc;

use qkernel_runtime::prelude::*;

use super::linear::unchanged;
use crate::array::{Array, limits, matrix};
use crate::case::{Case, Expected};
use crate::scales::{Layout, Scales};

/// The least and greatest of 0 and the values that share each param.
fn ranges(values: &Array, layout: Layout, shape: [usize; 2]) -> Vec<(f32, f32)> {
    let mut ranges = vec![(0.0_f32, 0.0_f32); layout.param_shape(shape).iter().product()];
    for index in 0..shape[0] * shape[1] {
        let (range, value) = (
            &mut ranges[layout.param_index(shape[1], index)],
            values.get(index) as f32,
        );
        *range = (range.0.min(value), range.1.max(value));
    }
    ranges
}

fn fit_u8((low, high): (f32, f32)) -> (f32, u8) {
    let scale = (high - low) / 255.0;
    (scale, (-low / scale).round_ties_even() as u8)
}

pub(super) fn dynamic_quantize(elements: usize) -> Case {
    let shape = matrix(elements);
    let values = Array::uniform(DType::F32, &shape, -3.0..5.0, 0);
    let (scale, zero_point) = fit_u8(ranges(&values, Layout::Tensor, shape)[0]);
    let scales = Scales::per_tensor(DType::U8, scale, i32::from(zero_point) - 128);
    let x = values.typed::<f32>();
    Case::new::<u8>(
        &shape,
        values.bytes(),
        unchanged(values).quantized(&scales),
        move |options, out| ops::dynamic_quantize_linear_with(options, &x, out).map(drop),
    )
}

pub(super) fn min_max_u8(layout: Layout, elements: usize) -> Case {
    let shape = layout.shape(elements);
    let (values, param_shape) = (
        Array::uniform(DType::F32, &shape, -3.0..5.0, 0),
        layout.param_shape(shape),
    );
    let (scales, zero_points): (Vec<_>, Vec<_>) = ranges(&values, layout, shape)
        .into_iter()
        .map(fit_u8)
        .unzip();
    let found = Rc::new(RefCell::new(
        Tensor::zeros(&param_shape).expect("memory for the zero points"),
    ));
    let (x, output) = (values.typed::<f32>(), Rc::clone(&found));
    let expected = Expected::new(move |index| scales[index]);
    let mut case = Case::new::<f32>(
        &param_shape,
        values.bytes(),
        expected,
        move |options, out| {
            let (method, granularity) = (ops::Calibration::MinMax, layout.granularity());
            ops::calibrate_with(
                options,
                &x,
                method,
                granularity,
                DType::U8,
                out,
                &mut *output.borrow_mut(),
            )
        },
    );
    case.elements = elements;
    case.and_output(found, Expected::new(move |index| zero_points[index]))
}

pub(super) fn symmetric(target: DType, layout: Layout, elements: usize) -> Case {
    let shape = layout.shape(elements);
    let values = Array::noise(DType::F32, &shape, 0);
    let (ranges, highest_code) = (
        ranges(&values, layout, shape),
        limits(target).expect("an integer").1 as f32,
    );
    let (x, expected) = (
        values.typed::<f32>(),
        Expected::new(move |at| ranges[at].1.max(-ranges[at].0) / highest_code),
    );
    let mut case = Case::new::<f32>(
        &layout.param_shape(shape),
        values.bytes(),
        expected,
        move |options, out| {
            ops::calibrate_symmetric_with(options, &x, layout.granularity(), target, out)
        },
    );
    case.elements = elements;
    case
}
