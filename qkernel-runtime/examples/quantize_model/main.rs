//! Quantises a model's weights in several ways, and reports the size, error and speed of each.
//!
//! ```text
//! cargo run --release --example quantize_model [-- MODEL.safetensors] [--output FILE]
//! ```
//!
//! A sharded model is given by its `model.safetensors.index.json`. Tensors are read a band of rows
//! at a time, so the model need not fit in memory.
//!
//! Start with `scheme.rs`, which calls the library. GGUF's formats need the feature `gguf`, which
//! this workspace turns on.

mod arguments;
mod check;
mod checkpoint;
mod generate;
mod measure;
mod model;
mod report;
mod save;
mod scheme;
mod select;
mod shard;
#[cfg(test)]
mod tests;
mod weights;

use std::io::Write;
use std::process::ExitCode;

use qkernel_runtime::{Options, Threads};

use crate::arguments::Arguments;
use crate::model::Model;
use crate::shard::{Shard, Source};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments = match Arguments::parse(std::env::args_os()) {
        Ok(arguments) => arguments,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            eprint!("{error}");
            return ExitCode::FAILURE;
        }
    };
    if let Err(error) = run(&arguments, &mut std::io::stdout().lock()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let (source, shards) = match &arguments.model {
        Some(path) => (path.display().to_string(), checkpoint::open(path)?),
        None => {
            let name = String::from("generated weights");
            let shard = Shard::new(name.clone(), Source::Memory(generate::model()?))?;
            (name, vec![shard])
        }
    };
    let inputs = shards
        .iter()
        .filter_map(Shard::path)
        .chain(arguments.model.as_deref());
    let output = arguments.output.as_deref();
    let destination = output
        .map(|path| save::destination(path, inputs))
        .transpose()?;
    let model = Model::new(&shards).map_err(|error| format!("{source}: {error}"))?;
    report::summary(out, &source, &model)?;

    let options = Options::new().threads(Threads::Rayon);
    let scheme = &arguments.scheme;
    let measurements = measure::measure_all(&model, &options)?;
    report::totals(out, &model, &measurements)?;
    report::worst(out, &model, &measurements, scheme)?;

    if let Some(path) = destination {
        let shown = path.display();
        let size = save::save(&path, &model, scheme, &options)
            .map_err(|error| format!("cannot write {shown}: {error}"))?;
        writeln!(
            out,
            "\nSaved {} to {shown} ({}).",
            scheme.name,
            report::size(size)
        )?;
    }
    Ok(())
}
