//! Checks some rows of a result against plain arithmetic.

use qkernel_runtime::{DType, f8e4m3fn};

use crate::Result;
use crate::scheme::{Outputs, Scheme};

const CHECKED_ROWS: usize = 16;

pub fn check(
    scheme: &Scheme,
    values: &[f32],
    [rows, columns]: [usize; 2],
    out: &Outputs,
) -> Result<()> {
    let (greatest, nearest_code): (f32, fn(f32) -> f32) = match scheme.codes {
        DType::I8 => (127.0, |x| x.round_ties_even().clamp(-128.0, 127.0)),
        DType::I4 => (7.0, |x| x.round_ties_even().clamp(-8.0, 7.0)),
        _ => (448.0, |x| f8e4m3fn::from_f32(x).to_f32()),
    };
    let block = scheme.block.unwrap_or(columns);
    let pairs = values
        .chunks(columns)
        .zip(out.restored.as_slice().chunks(columns));
    for (row, (weights, restored)) in pairs.enumerate().step_by(rows.div_ceil(CHECKED_ROWS)) {
        for (weights, restored) in weights.chunks(block).zip(restored.chunks(block)) {
            let largest = weights
                .iter()
                .fold(0.0, |largest, weight| weight.abs().max(largest));
            let scale = (largest / greatest).max(f32::MIN_POSITIVE);
            if !weights
                .iter()
                .map(|weight| nearest_code(weight / scale) * scale)
                .eq(restored.iter().copied())
            {
                return Err(format!("row {row} differs from plain arithmetic").into());
            }
        }
    }
    Ok(())
}
