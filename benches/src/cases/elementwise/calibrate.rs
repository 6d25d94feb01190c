//! Finding params.

use qkernel_runtime::prelude::*;

use crate::array::{Array, blank, limits};
use crate::case::{Case, Expected};
use crate::scales::{Layout, fit_u8};

/// The least and greatest of 0 and the values that share each param.
fn ranges(values: &Array, layout: Layout, shape: [usize; 2]) -> Vec<(f32, f32)> {
    let mut ranges = vec![(0.0_f32, 0.0_f32); layout.param_shape(shape).iter().product()];
    for index in 0..shape[0] * shape[1] {
        let range = &mut ranges[layout.param_index(shape[1], index)];
        let value = values.get(index) as f32;
        *range = (range.0.min(value), range.1.max(value));
    }
    ranges
}

pub(super) fn min_max_u8(layout: Layout, elements: usize) -> Case {
    let shape = layout.shape(elements);
    let param_shape = layout.param_shape(shape);
    let values = Array::uniform(DType::F32, &shape, -3.0..5.0, 0);
    let ranges = ranges(&values, layout, shape);
    let (scales, zero_points): (Vec<_>, Vec<_>) = ranges.into_iter().map(fit_u8).unzip();
    let x = values.typed::<f32>();
    let outputs = (blank::<f32>(&param_shape), blank::<u8>(&param_shape));
    let expected = vec![Expected::listed(scales), Expected::listed(zero_points)];
    Case::several(
        elements,
        values.bytes(),
        outputs,
        expected,
        move |options, (scale, zero_point)| {
            let method = ops::Calibration::MinMax;
            ops::calibrate_with(
                options,
                &x,
                method,
                layout.granularity(),
                DType::U8,
                scale,
                zero_point,
            )
        },
    )
}

pub(super) fn symmetric(target: DType, layout: Layout, elements: usize) -> Case {
    let shape = layout.shape(elements);
    let values = Array::noise(DType::F32, &shape, 0);
    let ranges = ranges(&values, layout, shape);
    let highest_code = limits(target).expect("an integer").1 as f32;
    let x = values.typed::<f32>();
    let expected = Expected::new(move |at| ranges[at].1.max(-ranges[at].0) / highest_code);
    Case::new::<f32>(
        &layout.param_shape(shape),
        values.bytes(),
        expected,
        move |options, out| {
            ops::calibrate_symmetric_with(options, &x, layout.granularity(), target, out)
        },
    )
    .per(elements)
}
