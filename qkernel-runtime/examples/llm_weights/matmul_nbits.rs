//! The 4-bit weights of ONNX Runtime's MatMulNBits.

use qkernel_runtime::prelude::*;

const DEFAULT_ZERO_POINT: u8 = 8;

/// The attributes and inputs of a node, whose weights are `n` rows of `k`.
pub struct MatMulNBits<'a> {
    pub n: usize,
    pub k: usize,
    pub block_size: usize,
    /// The codes. Each row is padded to whole blocks.
    pub b: &'a [u8],
    /// One for each block.
    pub scales: &'a [f32],
    /// Four bits for each block. Each row is padded to whole bytes.
    pub zero_points: Option<&'a [u8]>,
}

impl MatMulNBits<'_> {
    pub fn dequantize(&self) -> Result<Tensor<f32>, Error> {
        let n = self.n;
        let blocks = self.k.div_ceil(self.block_size);
        // Each view takes in the padding, and a slice then leaves it out.
        let codes =
            View::<u4>::from_bytes(self.b, &[n, blocks * self.block_size])?.slice(1, ..self.k)?;
        let zero_points = match self.zero_points {
            Some(bytes) => View::<u4>::from_bytes(bytes, &[n, blocks.next_multiple_of(2)])?
                .slice(1, ..blocks)?,
            None => View::from_bytes(&[DEFAULT_ZERO_POINT], &[])?,
        };
        let weights = Quantized::new(codes, View::new(self.scales, &[n, blocks])?, zero_points);
        ops::allocating::dequantize_linear(weights.per_block(1, self.block_size))
    }

    /// One weight, in plain Rust.
    pub fn weight(&self, row: usize, column: usize) -> f32 {
        let blocks = self.k.div_ceil(self.block_size);
        let block = column / self.block_size;
        let nibble = |bytes: &[u8], index: usize| bytes[index / 2] >> (index % 2 * 4) & 15;
        let code = nibble(&self.b[row * blocks * self.block_size / 2..], column);
        let zero_point = self.zero_points.map_or(DEFAULT_ZERO_POINT, |all| {
            nibble(&all[row * blocks.div_ceil(2)..], block)
        });
        (f32::from(code) - f32::from(zero_point)) * self.scales[row * blocks + block]
    }
}
