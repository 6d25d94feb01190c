//! ggml's Q8_0: blocks of an `f16` scale and 32 `i8` codes.
//!
//! The feature `gguf` has this format and eleven more. This shows how to read one that it lacks.

use qkernel_runtime::prelude::*;

pub const BLOCK: usize = 32;
const BLOCK_BYTES: usize = 2 + BLOCK;

/// Each field of the blocks gets a view of its own.
pub fn dequantize(bytes: &[u8]) -> Result<Tensor<f32>, Error> {
    let blocks = View::new(bytes, &[bytes.len() / BLOCK_BYTES, BLOCK_BYTES])?;
    let (scales, codes) = blocks.split_at(1, size_of::<f16>())?;
    let weights = Quantized::symmetric(codes.reinterpret::<i8>()?, scales.reinterpret::<f16>()?);
    ops::allocating::dequantize_linear(weights.per_line(1))
}

/// One weight, in plain Rust.
pub fn weight(bytes: &[u8], index: usize) -> f32 {
    let block = &bytes[index / BLOCK * BLOCK_BYTES..];
    f32::from(block[2 + index % BLOCK] as i8) * f16::from_le_bytes([block[0], block[1]]).to_f32()
}
