//! Cases that give a value for each row or column.

use qkernel_runtime::prelude::*;

use super::matrix::{Matrix, WIDTH, symmetric_scale};
use crate::array::blank;
use crate::case::{Case, Expected};

pub(super) fn quantize_rows(elements: usize) -> Case {
    let matrix = Matrix::new(DType::F32, WIDTH, elements, 0);
    let scales = matrix.each_row(|row| vec![symmetric_scale(row)]);
    let quotients = matrix.each_row(|row| {
        let scale = symmetric_scale(row) as f32;
        row.iter().map(|&x| f64::from(x as f32 / scale)).collect()
    });
    let expected = vec![
        Expected::listed(quotients),
        Expected::listed(scales),
        Expected::new(|_| 0),
    ];
    let x = matrix.array.typed::<f32>();
    let param_shape = [matrix.shape[0], 1];
    let outputs = (
        blank::<i8>(&matrix.shape),
        blank::<f32>(&param_shape),
        blank::<i8>(&param_shape),
    );
    let read = matrix.array.bytes();
    Case::several(
        elements,
        read,
        outputs,
        expected,
        move |options, (codes, scale, zero_point)| {
            let method = ops::Calibration::Symmetric;
            let rows = Granularity::PerLine { axis: 1 };
            ops::quantize_with(options, &x, method, rows, codes, scale, zero_point)
        },
    )
}

pub(super) fn argmax(elements: usize) -> Case {
    let matrix = Matrix::new(DType::F32, WIDTH, elements, 0);
    let positions = matrix.each_row(|row| {
        let first = (0..WIDTH).fold(0, |best, at| if row[at] > row[best] { at } else { best });
        vec![first as f64]
    });
    let expected = Expected::listed(positions);
    let x = matrix.array.typed::<f32>();
    let read = matrix.array.bytes();
    let case = Case::new::<i64>(&matrix.shape[..1], read, expected, move |options, out| {
        ops::argmax_with(options, &x, out)
    });
    case.per(elements)
}

/// Sums along `axis`.
pub(super) fn sum(axis: usize, elements: usize) -> Case {
    let matrix = Matrix::new(DType::F32, WIDTH, elements, 0);
    let count = matrix.shape[1 - axis];
    let mut sums = vec![0.0; count];
    for index in 0..elements {
        let place = [index / WIDTH, index % WIDTH];
        sums[place[1 - axis]] += matrix.array.get(index);
    }
    // The partial sums stay under about 2^10, where a step is 2^-13.
    let expected = Expected::listed(sums).within(1e-3);
    let x = matrix.array.typed::<f32>();
    let lines = Granularity::PerLine {
        axis: axis as isize,
    };
    let case = Case::new::<f32>(
        &[count],
        matrix.array.bytes(),
        expected,
        move |options, out| ops::reduce_sum_with(&options.group(lines), &x, out),
    );
    case.per(elements)
}
