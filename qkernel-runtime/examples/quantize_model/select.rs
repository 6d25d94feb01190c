//! Tells weights from the float tensors that only look like them.

use std::collections::HashSet;

use safetensors::Dtype;

use crate::Result;
use crate::checkpoint::Stored;
use crate::weights::Weights;

/// What quantisers call the tensors that they store beside a layer's codes.
const PARAM_WORDS: [&str; 9] = [
    "scale", "zero", "biases", "offset", "min", "max", "codebook", "lut", "quant",
];

/// The names of the tensors that could be the codes of a quantised layer, and of those layers.
pub struct QuantizedLayers<'a> {
    codes: HashSet<&'a str>,
    layers: HashSet<&'a str>,
}

impl<'a> QuantizedLayers<'a> {
    pub fn find(tensors: &'a [Stored]) -> Self {
        let holds_codes = |tensor: &&Stored| {
            use Dtype::{BF16, BOOL, C64, F16, F32, F64, I64, U64};
            let is_plain = [BOOL, I64, U64, F16, BF16, F32, F64, C64].contains(&tensor.info.dtype);
            !is_plain && !tensor.info.shape.is_empty()
        };
        let names = tensors.iter().filter(holds_codes).map(|codes| &*codes.name);
        Self {
            layers: names.clone().map(|name| split(name).0).collect(),
            codes: names.collect(),
        }
    }

    /// Whether `name` is a param of some codes. It then either extends their name, as
    /// `w.weight_scale_inv` does `w.weight`, or stands beside them, as `w.scales` by `w.qweight`.
    pub fn has_param(&self, name: &str) -> bool {
        let mut stems = name.match_indices(['.', '_']).map(|(end, _)| &name[..end]);
        let (layer, leaf) = split(name);
        let is_param_name = PARAM_WORDS.iter().any(|word| leaf.contains(word));
        stems.any(|stem| self.codes.contains(stem)) || is_param_name && self.layers.contains(layer)
    }
}

/// Why the values of `weights` must not be quantised, if they must not.
pub fn objection(weights: &Weights) -> Result<Option<&'static str>> {
    // A mask holds 0, and one other value: 1 to multiply by, or a negative one to add.
    let mut has_zero = false;
    let mut other = None;
    let mut has_third = false;
    for band in weights.bands() {
        let values = band?.values();
        if !values.iter().all(|value| value.is_finite()) {
            return Ok(Some("NaN or infinity"));
        }
        other = other.or_else(|| values.iter().copied().find(|&value| value != 0.0));
        has_third = has_third
            || values
                .iter()
                .any(|&value| value != 0.0 && Some(value) != other);
        has_zero = has_zero || values.contains(&0.0);
    }

    let (_, leaf) = split(&weights.stored.name);
    let has_mask_values = has_zero && other.is_some_and(|other| other == 1.0 || other < 0.0);
    let could_be_mask = weights.stored.info.shape.len() > 1 && !leaf.contains("weight");
    let is_mask = !has_third && could_be_mask && (has_mask_values || leaf.contains("mask"));
    Ok(is_mask.then_some("mask"))
}

/// The layer's part of a name, and the tensor's own.
fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}
