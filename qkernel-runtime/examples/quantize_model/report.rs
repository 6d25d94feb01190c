//! What is printed.

use std::io::Write;
use std::time::Duration;

use qkernel_runtime::Isa;

use crate::Result;
use crate::measure::Measurement;
use crate::model::Model;
use crate::scheme::{SCHEMES, Scheme};

const WORST_SHOWN: usize = 5;

pub fn size(bytes: usize) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

pub fn summary(out: &mut impl Write, source: &str, model: &Model) -> Result<()> {
    let tensors = model.weights.len();
    let all = tensors + model.kept.len();
    let count = model.weight_count();
    let size = size(model.weight_bytes());
    writeln!(
        out,
        "{source}: quantising {tensors} of {all} tensors, {count} weights, {size}"
    )?;
    if !model.kept.is_empty() {
        writeln!(out, "Kept as they are ({})", model.kept_by_reason())?;
    }
    Ok(())
}

/// A row for each scheme, over the whole model.
pub fn totals(
    out: &mut impl Write,
    model: &Model,
    measurements: &[[Measurement; SCHEMES.len()]],
) -> Result<()> {
    writeln!(
        out,
        "\nscheme             size   error    quantise  dequantise  ISA     speed-up"
    )?;
    let restored_bytes = model.weight_count() * size_of::<f32>();
    let step_bytes = [model.weight_bytes(), restored_bytes];
    for (index, scheme) in SCHEMES.iter().enumerate() {
        let each = measurements.iter().map(|tensor| &tensor[index]);
        let size = size(each.clone().map(|one| one.bytes).sum());
        let error = percent_error(each.clone());
        write!(out, "{:12} {size:>10} {error:6.2}%", scheme.name)?;

        let mut vector = Duration::ZERO;
        for (step, bytes) in step_bytes.into_iter().enumerate() {
            let time: Duration = each.clone().map(|one| one.vector[step]).sum();
            write!(out, " {:6.1} GB/s", bytes as f64 / time.as_secs_f64() / 1e9)?;
            vector += time;
        }
        let scalar: Duration = each.map(|one| one.scalar).sum();
        let speed_up = scalar.div_duration_f64(vector);
        writeln!(out, "  {:7} {speed_up:7.1}x", Isa::best()?.name())?;
    }
    writeln!(
        out,
        "\nSize includes scales. Error is RMS, relative to the weights. GB/s counts the float side,\nand quantising includes finding the scales."
    )?;
    let threads = rayon_core::current_num_threads();
    writeln!(
        out,
        "Speed-up is over the scalar reference, which gave the same bits. Threads for both: {threads}."
    )?;
    if cfg!(debug_assertions) {
        writeln!(
            out,
            "This is a debug build; add --release to see the real speed."
        )?;
    }
    Ok(())
}

/// The tensors with the greatest error under the scheme `chosen`.
pub fn worst(
    out: &mut impl Write,
    model: &Model,
    measurements: &[[Measurement; SCHEMES.len()]],
    chosen: &Scheme,
) -> Result<()> {
    let column = SCHEMES.iter().position(|scheme| scheme == chosen);
    let column = column.expect("it is one of the schemes");
    let errors = measurements
        .iter()
        .map(|tensor| tensor.each_ref().map(|one| percent_error([one])));
    let mut rows: Vec<_> = errors.zip(&model.weights).collect();
    rows.sort_by(|(a, _), (b, _)| b[column].total_cmp(&a[column]));

    writeln!(
        out,
        "\nThe tensors with the worst error as {}:",
        chosen.name
    )?;
    let width = |scheme: &Scheme| scheme.name.len().max("100.00%".len());
    for scheme in SCHEMES {
        write!(out, " {:>1$}", scheme.name, width(scheme))?;
    }
    writeln!(out, "  tensor")?;
    for (errors, weights) in rows.iter().take(WORST_SHOWN) {
        for (error, scheme) in errors.iter().zip(SCHEMES) {
            write!(out, "{error:0$.2}%", width(scheme))?;
        }
        writeln!(out, "  {}", weights.stored.name.escape_debug())?;
    }
    Ok(())
}

/// The RMS error, relative to the weights.
fn percent_error<'a>(measurements: impl IntoIterator<Item = &'a Measurement>) -> f64 {
    let mut error = 0.0;
    // Weights that are all zero have no error.
    let mut weights = f64::MIN_POSITIVE;
    for measurement in measurements {
        error += measurement.squared_error;
        weights += measurement.squared_weights;
    }
    100.0 * (error / weights).sqrt()
}
