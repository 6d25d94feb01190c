//! A stand-in for a model: one transformer layer of random weights.

use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::Result;

const TENSORS: [(&str, &[usize]); 5] = [
    ("embeddings.weight", &[8192, 512]),
    ("attention.weight", &[1536, 512]),
    ("feed_forward.up.weight", &[2048, 512]),
    ("feed_forward.down.weight", &[512, 2048]),
    ("feed_forward.down.bias", &[512]),
];

/// The bytes of a safetensors file.
pub fn model() -> Result<Vec<u8>> {
    let mut state = 1_u64;
    // Roughly bell-shaped, with a rare outlier, as trained weights are.
    let mut weight = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        let sum: f32 = [16, 28, 40, 52]
            .iter()
            .map(|shift| (state >> shift & 0xfff) as f32 / 4095.0 - 0.5)
            .sum();
        sum * if (state >> 6).is_multiple_of(1024) {
            0.4
        } else {
            0.05
        }
    };
    let data: [Vec<u8>; 5] = TENSORS.map(|(_, shape)| {
        (0..shape.iter().product())
            .flat_map(|_: usize| weight().to_le_bytes())
            .collect()
    });
    let mut tensors = Vec::new();
    for ((name, shape), bytes) in TENSORS.into_iter().zip(&data) {
        tensors.push((name, TensorView::new(Dtype::F32, shape.to_vec(), bytes)?));
    }
    Ok(safetensors::serialize(tensors, None)?)
}
