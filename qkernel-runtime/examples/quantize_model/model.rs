//! Reads a safetensors file, and picks the tensors to quantise.

use std::collections::BTreeMap;

use qkernel_runtime::{DType, Error, View, bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::Result;
use crate::save::VERSION_KEY;

pub struct Model<'a> {
    pub weights: Vec<Weights<'a>>,
    pub kept: Vec<Kept<'a>>,
    pub metadata: BTreeMap<String, String>,
}

/// A tensor to quantise. It has at least one axis and one element.
pub struct Weights<'a> {
    pub name: String,
    pub tensor: TensorView<'a>,
    dtype: DType,
}

/// A tensor that is passed over.
pub struct Kept<'a> {
    pub name: String,
    pub tensor: TensorView<'a>,
    reason: &'static str,
}

impl<'a> Model<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let (_, header) =
            SafeTensors::read_metadata(bytes).map_err(|error| diagnose(bytes, &error))?;
        let metadata: BTreeMap<_, _> = header.metadata().clone().into_iter().flatten().collect();
        if metadata.contains_key(VERSION_KEY) {
            return Err("this model is already quantised".into());
        }
        let mut tensors = SafeTensors::deserialize(bytes)?.tensors();
        tensors.sort_by(|a, b| a.0.cmp(&b.0));
        let has_matrix = tensors
            .iter()
            .any(|(_, tensor)| classify(tensor, false).is_ok());

        let mut model = Self {
            weights: Vec::new(),
            kept: Vec::new(),
            metadata,
        };
        for (name, tensor) in tensors {
            match classify(&tensor, !has_matrix) {
                Ok(dtype) => model.weights.push(Weights {
                    name,
                    tensor,
                    dtype,
                }),
                Err(reason) => model.kept.push(Kept {
                    name,
                    tensor,
                    reason,
                }),
            }
        }
        if model.weights.is_empty() {
            let found = if model.kept.is_empty() {
                "no tensors".into()
            } else {
                model.kept_by_reason()
            };
            return Err(format!("no f32, f16 or bf16 weights to quantise (found {found})").into());
        }
        Ok(model)
    }

    pub fn weight_count(&self) -> usize {
        self.weights
            .iter()
            .map(|weights| weights.matrix_shape().iter().product::<usize>())
            .sum()
    }

    pub fn weight_bytes(&self) -> usize {
        self.weights
            .iter()
            .map(|weights| weights.tensor.data().len())
            .sum()
    }

    /// Such as "empty: 1, vector: 12".
    pub fn kept_by_reason(&self) -> String {
        let mut counts = BTreeMap::new();
        self.kept
            .iter()
            .for_each(|kept| *counts.entry(kept.reason).or_insert(0_usize) += 1);
        counts
            .iter()
            .map(|(reason, count)| format!("{reason}: {count}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Weights<'_> {
    /// The first axis, and the rest joined. A vector is one row.
    pub fn matrix_shape(&self) -> [usize; 2] {
        match *self.tensor.shape() {
            [rows, ref rest @ ..] if !rest.is_empty() => [rows, rest.iter().product()],
            ref vector => [1, vector.iter().product()],
        }
    }

    /// The file's own bytes, whatever their alignment.
    pub fn matrix(&self) -> std::result::Result<View<'_>, Error> {
        View::from_bytes_dyn(self.dtype, self.tensor.data(), &self.matrix_shape())
    }

    /// The weights, read without qkernel, to check its results against.
    pub fn values(&self) -> Vec<f32> {
        decode(self.dtype, self.tensor.data()).collect()
    }
}

/// The dtype of a tensor to quantise, or the reason to pass it over.
fn classify(tensor: &TensorView, take_vectors: bool) -> std::result::Result<DType, &'static str> {
    let dtype = match tensor.dtype() {
        Dtype::F32 => DType::F32,
        Dtype::F16 => DType::F16,
        Dtype::BF16 => DType::Bf16,
        _ => return Err("other dtype"),
    };
    match tensor.shape().len() {
        _ if tensor.data().is_empty() => Err("empty"),
        0 => Err("scalar"),
        1 if !take_vectors => Err("vector"),
        _ if !decode(dtype, tensor.data()).all(f32::is_finite) => Err("NaN or infinity"),
        _ => Ok(dtype),
    }
}

fn decode(dtype: DType, bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes
        .chunks_exact(dtype.bits() / 8)
        .map(move |b| match dtype {
            DType::F16 => f16::from_le_bytes([b[0], b[1]]).to_f32(),
            DType::Bf16 => bf16::from_le_bytes([b[0], b[1]]).to_f32(),
            _ => f32::from_le_bytes([b[0], b[1], b[2], b[3]]),
        })
}

fn diagnose(bytes: &[u8], error: &SafeTensorError) -> String {
    let len = bytes.len();
    match error {
        _ if bytes.is_empty() => "the file is empty".into(),
        _ if bytes.starts_with(b"version https://git-lfs") => {
            "this is a Git LFS pointer; run `git lfs pull`".into()
        }
        // The header is a JSON object, after its length in eight bytes.
        _ if bytes.get(8) != Some(&b'{') => "this is not a safetensors file".into(),
        SafeTensorError::InvalidHeaderLength => {
            format!("the file is truncated: it ends in its header, at {len} bytes")
        }
        SafeTensorError::MetadataIncompleteBuffer => {
            format!(
                "the file is truncated or damaged: its length, {len} bytes, is not what its header says"
            )
        }
        _ => format!("the file is damaged: {error}"),
    }
}
