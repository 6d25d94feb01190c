//! Writes the quantised model as a safetensors file whose metadata says how to read it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use qkernel_runtime::{DType, Tensor};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::Result;
use crate::model::Model;
use crate::scheme::Scheme;

pub const VERSION_KEY: &str = "qkernel.format_version";

const LAYOUT: &str = "Each key qkernel.tensor.NAME gives the original dtype and shape of a quantised tensor. \
    NAME holds its codes in row-major order; i4 codes are two's complement, two to a byte of a flat U8 tensor, the \
    first in the low bits. The tensor NAME + scale_suffix holds its F32 scales, and weight = code * scale. Seen as a \
    matrix (the first axis by the rest; a vector is one row), it has a scale for each row if block_size is 0, and \
    else for each block_size weights of a row, where the last block may be short. Other tensors are unchanged.";

/// Where `output` leads. Mistakes are found here, before the work is done.
pub fn destination(output: &Path, model: Option<&Path>) -> Result<PathBuf> {
    let refuse = |why: &str| Err(format!("cannot write {}: {why}", output.display()).into());
    match output.canonicalize() {
        Ok(path) if !path.is_file() => refuse("it is not a regular file"),
        Ok(path)
            if model.is_some_and(|model| model.canonicalize().is_ok_and(|model| model == path)) =>
        {
            refuse("it is the model itself")
        }
        Ok(path) => Ok(path),
        Err(_)
            if Path::new(".")
                .join(output)
                .parent()
                .is_some_and(Path::is_dir) =>
        {
            Ok(output.into())
        }
        Err(_) => refuse("its directory does not exist"),
    }
}

/// `quantized` has the codes and scales of each of the model's weights. Returns the size of the file.
pub fn save(
    path: &Path,
    model: &Model,
    scheme: &Scheme,
    quantized: &[(Tensor, Tensor<f32>)],
) -> Result<usize> {
    let suffix = scale_suffix(model);
    let mut metadata = model.metadata.clone();
    let description = [
        (VERSION_KEY, "1"),
        ("qkernel.layout", LAYOUT),
        ("qkernel.scheme", scheme.name),
        ("qkernel.codes", scheme.codes.name()),
        ("qkernel.block_size", &scheme.block.unwrap_or(0).to_string()),
        ("qkernel.scale_suffix", &suffix),
    ];
    metadata.extend(description.map(|(key, value)| (key.into(), value.into())));

    let mut tensors: Vec<_> = model
        .kept
        .iter()
        .map(|kept| (kept.name.clone(), kept.tensor.clone()))
        .collect();
    for (weights, (codes, scales)) in model.weights.iter().zip(quantized) {
        let (name, shape) = (&weights.name, weights.tensor.shape());
        let original = format!(
            r#"{{"dtype": "{}", "shape": {shape:?}}}"#,
            weights.tensor.dtype()
        );
        metadata.insert(format!("qkernel.tensor.{name}"), original);
        // safetensors has no 4-bit integers.
        let (dtype, shape) = match scheme.codes {
            DType::I4 => (Dtype::U8, vec![codes.as_bytes().len()]),
            DType::I8 => (Dtype::I8, shape.to_vec()),
            _ => (Dtype::F8_E4M3, shape.to_vec()),
        };
        tensors.push((
            name.clone(),
            TensorView::new(dtype, shape, codes.as_bytes())?,
        ));
        tensors.push((
            format!("{name}{suffix}"),
            TensorView::new(Dtype::F32, scales.shape().into(), scales.as_bytes())?,
        ));
    }
    let bytes = safetensors::serialize(tensors, Some(metadata.into_iter().collect()))?;
    write_whole(path, &bytes)?;
    Ok(bytes.len())
}

/// A suffix that gives no scale the name of one of the model's own tensors.
fn scale_suffix(model: &Model) -> String {
    let weights = || model.weights.iter().map(|weights| &weights.name);
    let taken: HashSet<&String> = weights()
        .chain(model.kept.iter().map(|kept| &kept.name))
        .collect();
    let mut suffix = String::from("_scale");
    while weights().any(|name| taken.contains(&format!("{name}{suffix}"))) {
        suffix.push('_');
    }
    suffix
}

/// Renames a finished file into place, so that a failure leaves `path` as it was.
fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let partial = path.with_file_name(format!(".quantize_model.{}.partial", std::process::id()));
    let mut file = File::create_new(&partial)?;
    let written = file.write_all(bytes).and_then(|()| file.sync_all());
    drop(file);
    written
        .and_then(|()| fs::rename(&partial, path))
        .inspect_err(|_| {
            // The first error is the one to report.
            let _ = fs::remove_file(&partial);
        })
}
