//! Runs every scheme on every matrix, and adds up what the report shows.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use qkernel_runtime::prelude::*;

use crate::check::check;
use crate::model::Model;
use crate::scheme::{Method, Outputs, SCHEMES, Scheme};
use crate::weights::Band;

/// What one scheme makes of one matrix.
#[derive(Default)]
pub struct Measurement {
    /// Of codes and scales.
    pub bytes: usize,
    pub squared_error: f64,
    pub squared_weights: f64,
    /// The times to quantise, with calibration, and to dequantise.
    pub vector: [Duration; 2],
    /// The time for both on the scalar reference, with the same threads.
    pub scalar: Duration,
}

/// For each of the model's weights, a measurement of each scheme.
pub fn measure_all(
    model: &Model,
    options: &Options,
) -> crate::Result<Vec<[Measurement; SCHEMES.len()]>> {
    // It is drawn only on a terminal.
    let progress = ProgressBar::new((model.weight_count() * SCHEMES.len()) as u64)
        .with_style(ProgressStyle::with_template(
            "{bar:24} {percent:>3}% {wide_msg}",
        )?)
        .with_finish(ProgressFinish::AndClear);
    let mut all = Vec::new();
    for weights in &model.weights {
        let name = weights.stored.name.escape_debug();
        progress.set_message(name.to_string());
        let mut measurements = [(); SCHEMES.len()].map(|()| Measurement::default());
        for band in weights.bands() {
            let band = band?;
            let values = band.values();
            for (scheme, measurement) in SCHEMES.iter().zip(&mut measurements) {
                measurement
                    .add(scheme, options, &band, &values)
                    .map_err(|error| format!("`{name}` as {}: {error}", scheme.name))?;
                progress.inc(values.len() as u64);
            }
        }
        all.push(measurements);
    }
    Ok(all)
}

impl Measurement {
    fn add(
        &mut self,
        scheme: &Scheme,
        options: &Options,
        band: &Band,
        values: &[f32],
    ) -> crate::Result<()> {
        let [_, columns] = band.shape;
        let pitch = columns.next_multiple_of(scheme.row_multiple());
        let padded = (pitch != columns).then(|| band.padded(pitch));
        let matrix = padded.as_ref().unwrap_or(band).matrix()?;
        let (fast, fast_times) = time(scheme, options, matrix)?;
        let (reference, scalar_times) = time(scheme, &options.isa(Isa::Scalar), matrix)?;
        if !are_same(&fast, &reference) {
            return Err("the vector code and the scalar reference differ".into());
        }
        let restored = fast.restored.as_slice();
        match scheme.method {
            Method::Linear(linear) => check(linear, values, columns, restored)?,
            #[cfg(feature = "gguf")]
            Method::Gguf(_) => {}
        }

        self.bytes += fast.codes.as_bytes().len() + fast.scales.as_bytes().len();
        for (weights, restored) in values.chunks(columns).zip(restored.chunks(pitch)) {
            for (&weight, &restored) in weights.iter().zip(restored) {
                // An `f16` scale that overflows gives NaN, which counts as an infinite error.
                let error = (f64::from(weight) - f64::from(restored)).powi(2);
                self.squared_error += error.min(f64::INFINITY);
                self.squared_weights += f64::from(weight).powi(2);
            }
        }
        for (total, time) in self.vector.iter_mut().zip(fast_times) {
            *total += time;
        }
        self.scalar += scalar_times.iter().sum();
        Ok(())
    }
}

/// Only the bits of a NaN may differ.
fn are_same(a: &Outputs, b: &Outputs) -> bool {
    let mut restored = a.restored.as_slice().iter().zip(b.restored.as_slice());
    a.scales.as_bytes() == b.scales.as_bytes()
        && a.codes.as_bytes() == b.codes.as_bytes()
        && restored.all(|(a, b)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan())
}

fn time(
    scheme: &Scheme,
    options: &Options,
    matrix: View,
) -> Result<(Outputs, [Duration; 2]), Error> {
    let mut out = scheme.allocate(matrix.shape())?;
    // The first write to a page costs more than the kernel does, so it is kept out of the times.
    scheme.quantize(&Options::new().threads(Threads::Rayon), matrix, &mut out)?;
    out.restored.as_mut_slice()?.fill(f32::NAN);

    let start = Instant::now();
    scheme.quantize(options, matrix, &mut out)?;
    let quantized = Instant::now();
    scheme.dequantize(options, &mut out)?;
    Ok((out, [quantized - start, quantized.elapsed()]))
}
