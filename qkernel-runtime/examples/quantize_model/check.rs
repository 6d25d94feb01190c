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
    let restored_rows = out.restored.as_slice().chunks(columns);
    let pairs = values.chunks(columns).zip(restored_rows);
    for (weights, restored) in pairs.step_by(rows.div_ceil(CHECKED_ROWS)) {
        for (weights, restored) in weights.chunks(block).zip(restored.chunks(block)) {
            let largest = weights
                .iter()
                .map(|weight| weight.abs())
                .fold(0.0, f32::max);
            let mut scale = (largest / greatest).max(f32::MIN_POSITIVE);
            // Calibration keeps the greatest code finite.
            if (greatest * scale).is_infinite() {
                scale = scale.next_down();
            }
            for (weight, &restored) in weights.iter().zip(restored) {
                let expected = nearest_code(weight / scale) * scale;
                if restored != expected {
                    let difference = format!("{restored}; plain arithmetic gives {expected}");
                    return Err(format!("{weight} came back as {difference}").into());
                }
            }
        }
    }
    Ok(())
}
