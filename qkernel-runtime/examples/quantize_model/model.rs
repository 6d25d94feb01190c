//! Sorts a checkpoint's tensors into those to quantise and those to keep.

use std::collections::BTreeMap;

use crate::Result;
use crate::checkpoint::{self, Stored};
use crate::select::{QuantizedLayers, objection};
use crate::shard::Shard;
use crate::weights::Weights;

/// The key of the metadata that marks a file saved by this program.
pub const VERSION_KEY: &str = "qkernel.format_version";

const QUANTIZED_PARAM: &str = "param of a quantised layer";

pub struct Model<'a> {
    pub weights: Vec<Weights<'a>>,
    pub kept: Vec<Kept<'a>>,
    pub metadata: BTreeMap<String, String>,
}

/// A tensor that is passed over.
pub struct Kept<'a> {
    pub stored: Stored<'a>,
    reason: &'static str,
}

impl<'a> Model<'a> {
    pub fn new(shards: &'a [Shard]) -> Result<Self> {
        let metadata = shards
            .iter()
            .filter_map(|shard| shard.header.metadata().clone());
        let mut model = Self {
            weights: Vec::new(),
            kept: Vec::new(),
            metadata: metadata.flatten().collect(),
        };
        if model.metadata.contains_key(VERSION_KEY) {
            return Err("this model is already quantised".into());
        }

        let tensors = checkpoint::tensors(shards)?;
        model.sort(&tensors, false)?;
        let is_quantized = model.kept.iter().any(|kept| kept.reason == QUANTIZED_PARAM);
        if model.weights.is_empty() && !is_quantized {
            model.sort(&tensors, true)?;
        }
        if model.weights.is_empty() {
            let found = if tensors.is_empty() {
                "no tensors".into()
            } else {
                model.kept_by_reason()
            };
            let problem = if is_quantized {
                "this model is already quantised"
            } else {
                "no f32, f16 or bf16 weights to quantise"
            };
            return Err(format!("{problem} (found {found})").into());
        }
        Ok(model)
    }

    /// Fills `weights`, which is empty, and replaces `kept`.
    fn sort(&mut self, tensors: &[Stored<'a>], take_vectors: bool) -> Result<()> {
        let quantized = QuantizedLayers::find(tensors);
        self.kept.clear();
        for stored in tensors {
            let verdict = match Weights::new(stored) {
                _ if quantized.has_param(&stored.name) => Err(QUANTIZED_PARAM),
                Ok(_) if stored.info.shape.len() == 1 && !take_vectors => Err("vector"),
                Ok(weights) => objection(&weights)?.map_or(Ok(weights), Err),
                Err(reason) => Err(reason),
            };
            match verdict {
                Ok(weights) => self.weights.push(weights),
                Err(reason) => self.kept.push(Kept {
                    stored: stored.clone(),
                    reason,
                }),
            }
        }
        Ok(())
    }

    pub fn weight_count(&self) -> usize {
        self.weights.iter().map(Weights::count).sum()
    }

    pub fn weight_bytes(&self) -> usize {
        let sizes = self.weights.iter().map(|weights| weights.stored.byte_len());
        sizes.sum()
    }

    /// Such as "empty: 1, vector: 12".
    pub fn kept_by_reason(&self) -> String {
        let mut counts = BTreeMap::new();
        for kept in &self.kept {
            *counts.entry(kept.reason).or_insert(0_usize) += 1;
        }
        let entries = counts
            .iter()
            .map(|(reason, count)| format!("{reason}: {count}"));
        entries.collect::<Vec<_>>().join(", ")
    }
}
