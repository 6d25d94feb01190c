//! NF4, as bitsandbytes stores it: 4-bit indices into a codebook, and the greatest magnitude of
//! each block.

use qkernel_runtime::prelude::*;

pub const BLOCK: usize = 64;

const CODEBOOK: [f32; 16] = [
    -1.0,
    -0.696_192_8,
    -0.525_073_05,
    -0.394_917_5,
    -0.284_441_38,
    -0.184_773_43,
    -0.091_050_036,
    0.0,
    0.079_580_3,
    0.160_930_2,
    0.246_112_3,
    0.337_915_24,
    0.440_709_83,
    0.562_617,
    0.722_956_84,
    1.0,
];

/// The first index of each byte is in its high bits. With 16 entries, a look-up is a shuffle.
#[qkernel]
fn look_up(pair: u8, codebook: Param<[f32; 16]>, absmax: Param<f32>) -> [f32; 2] {
    [pair >> 4, pair & 15].map(|index| codebook[index] * absmax)
}

pub fn dequantize(packed: &[u8], absmax: &[f32]) -> Result<Tensor<f32>, Error> {
    let mut weights = Tensor::zeros(&[absmax.len() * BLOCK])?;
    let absmax = Param::per_block(absmax, 0, BLOCK / 2);
    look_up(packed, &CODEBOOK, absmax, &mut weights)?;
    Ok(weights)
}

/// One weight, in plain Rust.
pub fn weight(packed: &[u8], absmax: &[f32], index: usize) -> f32 {
    let shift = if index.is_multiple_of(2) { 4 } else { 0 };
    let code = packed[index / 2] >> shift & 15;
    CODEBOOK[usize::from(code)] * absmax[index / BLOCK]
}
