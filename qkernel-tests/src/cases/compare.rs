//! Compares a result with the expected one.

use qkernel_runtime::DType;

use super::parse::Case;
use crate::data::{Data, infinity, is_nan, magnitude, same};

pub(super) fn elements(case: &Case, output: &Data, filling: u8) -> Result<(), String> {
    let dtype = output.dtype;
    let is_zero = |input: &Data, index| {
        input
            .codes()
            .nth(index)
            .is_some_and(|code| magnitude(input.dtype, code) == 0)
    };
    for (index, (got, expected)) in output.codes().zip(case.output.codes()).enumerate() {
        let must_be_exact = || magnitude(dtype, expected) == 0 && is_zero(&case.inputs[0], index);
        if !same(dtype, got, expected)
            && (!is_within(case.steps, dtype, got, expected) || must_be_exact())
        {
            return Err(format!(
                "element {index} is {got:#x}, but should be {expected:#x}"
            ));
        }
    }
    let used = output.shape.iter().product::<usize>() * dtype.bits() % 8;
    match output.bytes.last() {
        Some(last) if used > 0 && last >> used != filling >> used => {
            Err("the last byte's spare bits changed".into())
        }
        _ => Ok(()),
    }
}

fn is_within(steps: u64, dtype: DType, got: u64, expected: u64) -> bool {
    let position = |code: u64| {
        i128::from(magnitude(dtype, code))
            * if code == magnitude(dtype, code) {
                1
            } else {
                -1
            }
    };
    let is_finite = infinity(dtype).is_some_and(|infinity| magnitude(dtype, expected) < infinity);
    steps > 0
        && is_finite
        && !is_nan(dtype, got)
        && position(got).abs_diff(position(expected)) <= steps.into()
}

pub(super) fn params(expected: &Data, (scale, zero_point): (f32, u8)) -> Result<(), String> {
    let params = expected
        .quantization
        .as_ref()
        .ok_or("the expected output has no `quant`")?;
    let expected_scale: Vec<u64> = params.scale.codes().collect();
    let expected_zero: Vec<u64> = params
        .zero_point
        .as_ref()
        .map_or(vec![0], |zero| zero.codes().collect());
    let scale = u64::from(scale.to_bits());
    if matches!(expected_scale[..], [one] if same(DType::F32, one, scale))
        && expected_zero == [u64::from(zero_point)]
    {
        return Ok(());
    }
    Err(format!(
        "the params are {scale:#x} and {zero_point}, but should be {expected_scale:x?} and {expected_zero:?}"
    ))
}
