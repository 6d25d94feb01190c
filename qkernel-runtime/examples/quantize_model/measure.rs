//! Runs one scheme on one matrix, and adds up what the table shows.

use std::time::{Duration, Instant};

use qkernel_runtime::prelude::*;

use crate::check::check;
use crate::model::Weights;
use crate::scheme::{Outputs, Scheme};

/// Sums over all the matrices, for one scheme.
#[derive(Default)]
pub struct Totals {
    /// Of codes and scales.
    pub bytes: usize,
    pub squared_error: f64,
    pub squared_weights: f64,
    /// The times to calibrate, quantise and dequantise.
    pub vector: [Duration; 3],
    /// The same on the scalar reference, with the same threads.
    pub scalar: [Duration; 3],
}

/// Returns the codes and the scales.
pub fn measure(
    scheme: &Scheme,
    options: &Options,
    weights: &Weights,
    values: &[f32],
    totals: &mut Totals,
) -> crate::Result<(Tensor, Tensor<f32>)> {
    let fast = time(scheme, options, weights, &mut totals.vector)?;
    let reference = time(
        scheme,
        &options.isa(Isa::Scalar),
        weights,
        &mut totals.scalar,
    )?;
    let same = fast.scales.as_bytes() == reference.scales.as_bytes()
        && fast.codes.as_bytes() == reference.codes.as_bytes()
        && fast.restored.as_bytes() == reference.restored.as_bytes();
    if !same {
        return Err("the vector code and the scalar reference differ".into());
    }
    check(scheme, values, weights.matrix_shape(), &fast)?;

    totals.bytes += fast.codes.as_bytes().len() + fast.scales.as_bytes().len();
    for (&weight, &restored) in values.iter().zip(fast.restored.as_slice()) {
        totals.squared_error += (f64::from(weight) - f64::from(restored)).powi(2);
        totals.squared_weights += f64::from(weight).powi(2);
    }
    Ok((fast.codes, fast.scales))
}

fn time(
    scheme: &Scheme,
    options: &Options,
    weights: &Weights,
    times: &mut [Duration; 3],
) -> Result<Outputs, Error> {
    let (matrix, mut out) = (weights.matrix()?, scheme.allocate(weights.matrix_shape())?);
    // The first write to a page costs more than the kernel does, so it is kept out of the times.
    let warm_up = Options::new().threads(Threads::Rayon);
    scheme.calibrate(&warm_up, matrix, &mut out)?;
    scheme.quantize(&warm_up, matrix, &mut out)?;
    out.restored.as_mut_slice()?.fill(f32::NAN);

    let start = Instant::now();
    scheme.calibrate(options, matrix, &mut out)?;
    let calibrated = Instant::now();
    scheme.quantize(options, matrix, &mut out)?;
    let quantized = Instant::now();
    scheme.dequantize(options, &mut out)?;
    let steps = [
        calibrated - start,
        quantized - calibrated,
        quantized.elapsed(),
    ];
    times
        .iter_mut()
        .zip(steps)
        .for_each(|(total, step)| *total += step);
    Ok(out)
}
