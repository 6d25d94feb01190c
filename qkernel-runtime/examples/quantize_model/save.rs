//! Writes the quantised model as a safetensors file whose metadata says how to read it.
//!
//! The header follows from the shapes alone, so each tensor goes to its place a band at a time.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use qkernel_runtime::{DType, Granularity, Options};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use crate::Result;
use crate::model::{Model, VERSION_KEY};
use crate::scheme::{Linear, Scheme};
use crate::shard::LENGTH_BYTES;
use crate::weights::BAND_WEIGHTS;

const LAYOUT: &str = "Each key qkernel.tensor.NAME gives the original dtype and shape of a quantised tensor. \
    NAME holds its codes in row-major order; i4 codes are two's complement, two to a byte of a flat U8 tensor, the \
    first in the low bits. The tensor NAME + scale_suffix holds its F32 scales, and weight = code * scale. Seen as a \
    matrix (the first axis by the rest; a vector is one row), it has a scale for each row if block_size is 0, and \
    else for each block_size weights of a row, where the last block may be short. Other tensors are unchanged.";

/// Where `output` leads. Mistakes are found here, before the work is done.
pub fn destination<'a>(
    output: &Path,
    mut inputs: impl Iterator<Item = &'a Path>,
) -> Result<PathBuf> {
    let refuse = |why: &str| Err(format!("cannot write {}: {why}", output.display()).into());
    let Ok(path) = output.canonicalize() else {
        let in_folder = Path::new(".")
            .join(output)
            .parent()
            .is_some_and(Path::is_dir);
        return if in_folder {
            Ok(output.into())
        } else {
            refuse("its directory does not exist")
        };
    };
    if !path.is_file() {
        return refuse("it is not a regular file");
    }
    // Comparing opens the files, which for a pipe could block.
    if inputs.any(|input| input.is_file() && same_file::is_same_file(input, &path).unwrap_or(false))
    {
        return refuse("it is the model itself, or one of its files");
    }
    Ok(path)
}

/// Returns the size of the file. It is renamed into place, so a failure leaves `path` as it was.
pub fn save(path: &Path, model: &Model, scheme: &Scheme, options: &Options) -> Result<usize> {
    let partial = path.with_file_name(format!(".quantize_model.{}.partial", std::process::id()));
    let file = File::create_new(&partial)?;
    let saved = write_model(file, model, scheme, options).and_then(|size| {
        fs::rename(&partial, path)?;
        Ok(size)
    });
    if saved.is_err() {
        // The first error is the one to report.
        let _ = fs::remove_file(&partial);
    }
    saved
}

fn write_model(mut file: File, model: &Model, scheme: &Scheme, options: &Options) -> Result<usize> {
    let linear = scheme.saved_as().ok_or("this scheme cannot be saved")?;
    let suffix = scale_suffix(model);
    let metadata = describe(model, scheme.name, linear, &suffix)
        .into_iter()
        .collect();
    let header = Metadata::new(Some(metadata), lay_out(model, linear, &suffix)?)?;
    let mut json = serde_json::to_vec(&header)?;
    // Padding aligns the tensors.
    json.resize(json.len().next_multiple_of(LENGTH_BYTES), b' ');
    file.write_all(&(json.len() as u64).to_le_bytes())?;
    file.write_all(&json)?;

    let data_start = LENGTH_BYTES + json.len();
    let start_of = |name: &str| {
        let info = header.info(name).expect("every tensor is laid out");
        (data_start + info.data_offsets.0) as u64
    };
    for kept in &model.kept {
        let mut position = start_of(&kept.stored.name);
        let len = kept.stored.byte_len();
        for offset in (0..len).step_by(BAND_WEIGHTS) {
            let bytes = kept.stored.read(offset, BAND_WEIGHTS.min(len - offset))?;
            write_at(&mut file, &mut position, &bytes)?;
        }
    }
    for weights in &model.weights {
        let name = &weights.stored.name;
        let mut codes_position = start_of(name);
        let mut scales_position = start_of(&format!("{name}{suffix}"));
        for band in weights.bands() {
            let band = band?;
            let mut out = scheme.allocate(&band.shape)?;
            scheme.quantize(options, band.matrix()?, &mut out)?;
            write_at(&mut file, &mut codes_position, out.codes.as_bytes())?;
            write_at(&mut file, &mut scales_position, out.scales.as_bytes())?;
        }
    }
    file.sync_all()?;
    Ok(data_start + header.data_len())
}

/// Writes at `position`, and moves it on.
fn write_at(file: &mut File, position: &mut u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(*position))?;
    *position += bytes.len() as u64;
    file.write_all(bytes)
}

/// The model's own metadata, and what a reader of the codes needs.
fn describe(model: &Model, name: &str, scheme: Linear, suffix: &str) -> BTreeMap<String, String> {
    let block_size = match scheme.granularity {
        Granularity::PerBlock { size, .. } => size,
        _ => 0,
    };
    let mut metadata = model.metadata.clone();
    let description = [
        (VERSION_KEY, "1"),
        ("qkernel.layout", LAYOUT),
        ("qkernel.scheme", name),
        ("qkernel.codes", scheme.codes.name()),
        ("qkernel.block_size", &block_size.to_string()),
        ("qkernel.scale_suffix", suffix),
    ];
    metadata.extend(description.map(|(key, value)| (key.into(), value.into())));
    for weights in &model.weights {
        let TensorInfo { dtype, shape, .. } = weights.stored.info;
        let original = format!(r#"{{"dtype": "{dtype}", "shape": {shape:?}}}"#);
        metadata.insert(format!("qkernel.tensor.{}", weights.stored.name), original);
    }
    metadata
}

/// Every tensor of the file, with its place.
fn lay_out(model: &Model, scheme: Linear, suffix: &str) -> Result<Vec<(String, TensorInfo)>> {
    let mut tensors = Vec::new();
    for kept in &model.kept {
        let info = kept.stored.info;
        tensors.push((kept.stored.name.clone(), info.dtype, info.shape.clone()));
    }
    for weights in &model.weights {
        let name = &weights.stored.name;
        let (dtype, shape) = match scheme.codes {
            // safetensors has no 4-bit integers.
            DType::I4 => (Dtype::U8, vec![weights.count().div_ceil(2)]),
            DType::I8 => (Dtype::I8, weights.stored.info.shape.clone()),
            _ => (Dtype::F8_E4M3, weights.stored.info.shape.clone()),
        };
        let scale_shape = scheme.granularity.param_shape(&weights.matrix_shape())?;
        tensors.push((name.clone(), dtype, shape));
        tensors.push((format!("{name}{suffix}"), Dtype::F32, scale_shape));
    }
    // Dtypes are ordered by size, and the widest first keeps every tensor aligned.
    tensors.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));

    let mut end = 0;
    let place = |(name, dtype, shape): (String, Dtype, Vec<usize>)| {
        let start = end;
        end += shape.iter().product::<usize>() * dtype.bitsize() / 8;
        let data_offsets = (start, end);
        (
            name,
            TensorInfo {
                dtype,
                shape,
                data_offsets,
            },
        )
    };
    Ok(tensors.into_iter().map(place).collect())
}

/// A suffix that gives no scale the name of one of the model's own tensors.
fn scale_suffix(model: &Model) -> String {
    let weights = || model.weights.iter().map(|weights| &weights.stored.name);
    let kept = model.kept.iter().map(|kept| &kept.stored.name);
    let taken: HashSet<&String> = weights().chain(kept).collect();
    let mut suffix = String::from("_scale");
    while weights().any(|name| taken.contains(&format!("{name}{suffix}"))) {
        suffix.push('_');
    }
    suffix
}
