//! ggml's Q8_0: blocks of an `f16` scale and 32 `i8` codes.

use qkernel_runtime::prelude::*;

pub const BLOCK: usize = 32;
const BLOCK_BYTES: usize = 2 + BLOCK;

/// Two strided views of the same bytes pick out the scales and the codes.
pub fn dequantize(bytes: &[u8]) -> Result<Tensor<f32>, Error> {
    let blocks = bytes.len().div_ceil(BLOCK_BYTES);
    // Strides and offsets count elements, so a block is 17 of `f16` and 34 of `i8`.
    let scales = View::<f16>::from_bytes_strided(bytes, &[blocks], &[BLOCK_BYTES as isize / 2], 0)?;
    let codes =
        View::<i8>::from_bytes_strided(bytes, &[blocks, BLOCK], &[BLOCK_BYTES as isize, 1], 2)?;
    ops::allocating::dequantize_linear(Quantized::symmetric(codes, scales).per_axis(0))
}

/// One weight, in plain Rust.
pub fn weight(bytes: &[u8], index: usize) -> f32 {
    let block = &bytes[index / BLOCK * BLOCK_BYTES..];
    f32::from(block[2 + index % BLOCK] as i8) * f16::from_le_bytes([block[0], block[1]]).to_f32()
}
