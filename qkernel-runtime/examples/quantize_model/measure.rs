//! Runs every scheme on every matrix, and adds up what the report shows.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use qkernel_runtime::prelude::*;

use crate::check::check;
use crate::model::Model;
use crate::scheme::{Outputs, SCHEMES, Scheme};
use crate::weights::Band;

/// What one scheme makes of one matrix.
#[derive(Default)]
pub struct Measurement {
    /// Of codes and scales.
    pub bytes: usize,
    pub squared_error: f64,
    pub squared_weights: f64,
    /// The times to calibrate, quantise and dequantise.
    pub vector: [Duration; 3],
    /// The time for all three on the scalar reference, with the same threads.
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
        let mut measurements = SCHEMES.map(|_| Measurement::default());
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
        let (fast, fast_times) = time(scheme, options, band)?;
        let (reference, scalar_times) = time(scheme, &options.isa(Isa::Scalar), band)?;
        let same = fast.scales.as_bytes() == reference.scales.as_bytes()
            && fast.codes.as_bytes() == reference.codes.as_bytes()
            && fast.restored.as_bytes() == reference.restored.as_bytes();
        if !same {
            return Err("the vector code and the scalar reference differ".into());
        }
        check(scheme, values, band.shape, &fast)?;

        self.bytes += fast.codes.as_bytes().len() + fast.scales.as_bytes().len();
        for (&weight, &restored) in values.iter().zip(fast.restored.as_slice()) {
            self.squared_error += (f64::from(weight) - f64::from(restored)).powi(2);
            self.squared_weights += f64::from(weight).powi(2);
        }
        for (total, time) in self.vector.iter_mut().zip(fast_times) {
            *total += time;
        }
        self.scalar += scalar_times.iter().sum();
        Ok(())
    }
}

fn time(
    scheme: &Scheme,
    options: &Options,
    band: &Band,
) -> Result<(Outputs, [Duration; 3]), Error> {
    let matrix = band.matrix()?;
    let mut out = scheme.allocate(band.shape)?;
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
    let times = [
        calibrated - start,
        quantized - calibrated,
        quantized.elapsed(),
    ];
    Ok((out, times))
}
