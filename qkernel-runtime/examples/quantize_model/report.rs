//! What is printed.

use std::io::Write;
use std::time::Duration;

use qkernel_runtime::Options;

use crate::Result;
use crate::measure::Totals;
use crate::model::Model;
use crate::scheme::SCHEMES;

pub fn size(bytes: usize) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

pub fn summary(out: &mut impl Write, source: &str, model: &Model) -> Result<()> {
    let (tensors, all) = (model.weights.len(), model.weights.len() + model.kept.len());
    let (count, size) = (model.weight_count(), size(model.weight_bytes()));
    writeln!(
        out,
        "{source}: quantising {tensors} of {all} tensors, {count} weights, {size}"
    )?;
    if !model.kept.is_empty() {
        writeln!(out, "Kept as they are ({})", model.kept_by_reason())?;
    }
    Ok(())
}

pub fn table(
    out: &mut impl Write,
    options: &Options,
    model: &Model,
    totals: &[Totals],
) -> Result<()> {
    writeln!(
        out,
        "\nscheme             size   error   calibrate    quantise  dequantise  ISA     speed-up"
    )?;
    let (count, bytes) = (model.weight_count(), model.weight_bytes());
    for (scheme, totals) in SCHEMES.iter().zip(totals) {
        let error =
            100.0 * (totals.squared_error / totals.squared_weights.max(f64::MIN_POSITIVE)).sqrt();
        write!(
            out,
            "{:12} {:>10} {error:6.2}%",
            scheme.name,
            size(totals.bytes)
        )?;
        for (bytes, time) in [bytes, bytes, count * size_of::<f32>()]
            .into_iter()
            .zip(totals.vector)
        {
            write!(out, " {:6.1} GB/s", bytes as f64 / time.as_secs_f64() / 1e9)?;
        }
        let speed_up = totals
            .scalar
            .iter()
            .sum::<Duration>()
            .div_duration_f64(totals.vector.iter().sum());
        writeln!(out, "  {:7} {speed_up:7.1}x", scheme.isa(options)?.name())?;
    }
    writeln!(
        out,
        "\nSize includes scales. Error is RMS, relative to the weights. GB/s counts the float side."
    )?;
    let threads = rayon::current_num_threads();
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
