//! Checks some rows of a result against plain arithmetic.

use qkernel_runtime::{DType, Granularity, f8e4m3fn};

use crate::Result;
use crate::scheme::Linear;

const CHECKED_ROWS: usize = 16;

pub fn check(scheme: Linear, values: &[f32], columns: usize, restored: &[f32]) -> Result<()> {
    let (greatest, nearest_code): (f32, fn(f32) -> f32) = match scheme.codes {
        DType::I8 => (127.0, |x| x.round_ties_even().clamp(-128.0, 127.0)),
        DType::I4 => (7.0, |x| x.round_ties_even().clamp(-8.0, 7.0)),
        _ => (448.0, |x| f8e4m3fn::from_f32(x).to_f32()),
    };
    let (height, width) = match scheme.granularity {
        Granularity::PerBlock { size, .. } => (1, size),
        Granularity::PerTile { rows, columns } => (rows, columns),
        _ => (1, columns),
    };
    let rows = values.len() / columns;
    for row in (0..rows).step_by(rows.div_ceil(CHECKED_ROWS)) {
        let sharing = values.chunks(columns).skip(row - row % height).take(height);
        for start in (0..columns).step_by(width) {
            let span = start..columns.min(start + width);
            let group = sharing.clone().flat_map(|weights| &weights[span.clone()]);
            let largest = group.map(|weight| weight.abs()).fold(0.0, f32::max);
            let mut scale = (largest / greatest).max(f32::MIN_POSITIVE);
            // Calibration keeps the greatest code finite.
            if (greatest * scale).is_infinite() {
                scale = scale.next_down();
            }
            for index in span.map(|column| row * columns + column) {
                let weight = values[index];
                let expected = nearest_code(weight / scale) * scale;
                if restored[index] != expected {
                    let difference =
                        format!("{}; plain arithmetic gives {expected}", restored[index]);
                    return Err(format!("{weight} came back as {difference}").into());
                }
            }
        }
    }
    Ok(())
}
