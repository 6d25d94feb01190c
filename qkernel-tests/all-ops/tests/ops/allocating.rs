//! The ops that return new tensors.

use qkernel_runtime::ops::Calibration::{MinMax, Symmetric};
use qkernel_runtime::ops::allocating;
use qkernel_runtime::prelude::*;

use crate::support::assert_refused;

const ROWS: Granularity = Granularity::PerAxis { axis: 0 };

fn matrix() -> View<'static, f32> {
    View::new(&[-51.0, 204.0, 0.0, 510.0], &[2, 2]).unwrap()
}

#[test]
fn quantize_keeps_its_params_and_round_trips() -> Result<(), Error> {
    let quantized = allocating::quantize::<u8>(matrix(), MinMax, ROWS)?;
    assert_eq!(quantized.codes().as_slice(), [0, 255, 0, 255]);
    let (scale, zero_point) = allocating::calibrate::<u8, f32>(matrix(), MinMax, ROWS)?;
    assert_eq!(
        (scale.as_slice(), zero_point.as_slice()),
        (&[1.0, 2.0][..], &[51, 0][..])
    );
    assert_eq!(
        allocating::quantize_linear(matrix(), &scale, &zero_point, ROWS)?,
        quantized
    );
    assert_eq!(
        allocating::dequantize_linear::<f32>(&quantized)?,
        matrix().to_tensor()?
    );
    let halves = allocating::dequantize_linear_dyn(&Options::new(), &quantized, DType::F16)?
        .downcast::<f16>()?;
    assert_eq!(
        halves.as_slice(),
        [-51.0, 204.0, 0.0, 510.0].map(f16::from_f32)
    );
    Ok(())
}

#[test]
fn a_range_reaches_both_steps_and_a_rounding_the_second() -> Result<(), Error> {
    let options = Options::new()
        .clamp(Clamp::Range { min: 0, max: 102 })
        .round(Round::Up);
    let quantized =
        allocating::quantize_with::<u8>(&options, matrix(), Symmetric, Granularity::PerTensor)?;
    assert_eq!(
        (quantized.scale().as_slice(), quantized.zero_point()),
        (&[5.0][..], None)
    );
    assert_eq!(quantized.codes().as_slice(), [0, 41, 0, 102]);
    Ok(())
}

#[test]
fn calibrate_takes_run_time_dtypes() -> Result<(), Error> {
    let (scale, zero_point) = allocating::calibrate_dyn(
        &Options::new(),
        matrix(),
        MinMax,
        ROWS,
        DType::U2,
        DType::Bf16,
    )?;
    assert_eq!(
        scale.downcast::<bf16>()?.as_slice(),
        [85.0, 170.0].map(bf16::from_f32)
    );
    assert_eq!(
        (zero_point.dtype(), zero_point.as_bytes()),
        (DType::U2, &[0b0001][..])
    );
    Ok(())
}

#[test]
fn dynamic_quantize_and_cast_keep_the_shape() -> Result<(), Error> {
    let quantized = allocating::dynamic_quantize_linear(matrix().slice(0, ..1)?)?;
    assert_eq!(
        quantized,
        Quantized::new(
            Tensor::from_slice(&[0, 255], &[1, 2])?,
            Tensor::scalar(1.0)?,
            Tensor::scalar(51)?
        )
    );
    let bytes = allocating::cast::<u8>(matrix().transpose(0, 1)?, Round::Down, Clamp::Saturate)?;
    assert_eq!(bytes, Tensor::from_slice(&[0, 0, 204, 255], &[2, 2])?);
    Ok(())
}

#[test]
fn concat_finds_the_shape() -> Result<(), Error> {
    let joined = allocating::concat(&[matrix(), matrix().slice(1, 1..)?], -1)?;
    assert_eq!(
        joined,
        Tensor::from_slice(&[-51.0, 204.0, 204.0, 0.0, 510.0, 510.0], &[2, 3])?
    );
    let inputs = [1.0_f32, 4.0].map(|scale| Quantized::symmetric(&[2_i8, 6], scale));
    assert_eq!(
        allocating::concat_quantized(&inputs, 0, 2.0, 1_i8)?
            .codes()
            .as_slice(),
        [2, 4, 5, 13]
    );
    assert_refused(allocating::concat::<View<f32>>(&[], 0), "`inputs` is empty");
    assert_refused(
        allocating::concat(&[matrix(), matrix().reshape(&[4])?], 1),
        "input 1 has shape [4]",
    );
    Ok(())
}
