//! Quantises a model's weights in six ways, and reports the size, error and speed of each.
//!
//! ```text
//! cargo run --release --example quantize_model [-- MODEL.safetensors] [--output FILE]
//! ```
//!
//! Start with `scheme.rs`, which declares and calls the kernels.

mod arguments;
mod check;
mod generate;
mod measure;
mod model;
mod progress;
mod report;
mod save;
mod scheme;

use std::io::Write;
use std::process::ExitCode;

use qkernel_runtime::{Options, Threads};

use crate::arguments::{Arguments, HELP};
use crate::measure::{Totals, measure};
use crate::model::Model;
use crate::progress::Progress;
use crate::scheme::SCHEMES;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let mut out = std::io::stdout().lock();
    let Some(arguments) = Arguments::parse(std::env::args_os().skip(1))? else {
        return Ok(out.write_all(HELP.as_bytes())?);
    };
    let destination = arguments
        .output
        .as_ref()
        .map(|path| save::destination(path, arguments.model.as_deref()));
    let destination = destination.transpose()?;
    let (source, bytes) = match &arguments.model {
        Some(path) => {
            let bytes = std::fs::read(path)
                .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            (path.display().to_string(), bytes)
        }
        None => ("generated weights".into(), generate::model()?),
    };
    let model = Model::parse(&bytes).map_err(|error| format!("{source}: {error}"))?;
    report::summary(&mut out, &source, &model)?;

    let options = Options::new().threads(Threads::Rayon);
    let (mut totals, mut to_save) = (SCHEMES.map(|_| Totals::default()), Vec::new());
    let mut progress = Progress::new(model.weight_count() * SCHEMES.len());
    for weights in &model.weights {
        let values = weights.values();
        for (scheme, totals) in SCHEMES.iter().zip(&mut totals) {
            progress.start(&weights.name, values.len());
            let quantized = measure(scheme, &options, weights, &values, totals)
                .map_err(|error| format!("`{}` as {}: {error}", weights.name, scheme.name))?;
            if destination.is_some() && *scheme == arguments.scheme {
                to_save.push(quantized);
            }
        }
    }
    drop(progress);
    report::table(&mut out, &options, &model, &totals)?;

    if let Some(path) = destination {
        let size = save::save(&path, &model, &arguments.scheme, &to_save)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        writeln!(
            out,
            "Saved {} to {} ({}).",
            arguments.scheme.name,
            path.display(),
            report::size(size)
        )?;
    }
    Ok(())
}
