//! NF4, as bitsandbytes stores it: 4-bit indices into a codebook, and the greatest magnitude of each block.

use qkernel_runtime::prelude::*;

pub const BLOCK: usize = 64;

/// The codebook has 16 entries, so looking it up is a shuffle.
#[qkernel]
fn look_up(index: u4, absmax: Param<f32>) -> f32 {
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
    CODEBOOK[index] * absmax
}

/// The first index of each byte is in its high bits, where a view of `u4` has the second. A flipped view would read
/// them in place, but one element at a time.
#[qkernel]
fn swap_halves(pair: u8) -> u8 {
    (pair >> 4) | ((pair & 15) << 4)
}

pub fn dequantize(packed: &[u8], absmax: &[f32]) -> Result<Tensor<f32>, Error> {
    let (shape, mut swapped) = ([absmax.len(), BLOCK], vec![0_u8; packed.len()]);
    swap_halves(packed, &mut swapped)?;
    let indices = View::<u4>::from_bytes(&swapped, &shape)?;
    let mut weights = Tensor::zeros(&shape)?;
    look_up(indices, Param::per_axis(absmax, 0), &mut weights)?;
    Ok(weights)
}

/// One weight, in plain Rust.
pub fn weight(packed: &[u8], absmax: &[f32], index: usize) -> f32 {
    const NEGATIVE: [f32; 7] = [
        1.0,
        0.696_192_8,
        0.525_073_05,
        0.394_917_5,
        0.284_441_38,
        0.184_773_43,
        0.091_050_036,
    ];
    const POSITIVE: [f32; 9] = [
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
    let code = usize::from(if index.is_multiple_of(2) {
        packed[index / 2] >> 4
    } else {
        packed[index / 2] & 15
    });
    (if code < 7 {
        -NEGATIVE[code]
    } else {
        POSITIVE[code - 7]
    }) * absmax[index / BLOCK]
}
