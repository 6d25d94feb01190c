//! Dequantises three formats of LLM weights from the bytes that their files hold.
//!
//! ```text
//! cargo run --release --example llm_weights
//! ```

mod matmul_nbits;
mod nf4;
mod q8_0;

use qkernel_runtime::{Tensor, f16};

use crate::matmul_nbits::MatMulNBits;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROWS: usize = 256;
const COLUMNS: usize = 1024;

fn main() -> Result<()> {
    let mut random = Random(1);

    let packed = random.bytes(ROWS * COLUMNS / 2);
    let absmax = random.scales(ROWS * COLUMNS / nf4::BLOCK);
    let weights = nf4::dequantize(&packed, &absmax)?.reshape(&[ROWS, COLUMNS])?;
    compare("NF4", &weights, |index| {
        nf4::weight(&packed, &absmax, index)
    })?;

    let mut blocks = Vec::new();
    for scale in random.scales(ROWS * COLUMNS / q8_0::BLOCK) {
        blocks.extend(f16::from_f32(scale).to_le_bytes());
        blocks.extend(random.bytes(q8_0::BLOCK));
    }
    let weights = q8_0::dequantize(&blocks)?.reshape(&[ROWS, COLUMNS])?;
    compare("ggml Q8_0", &weights, |index| q8_0::weight(&blocks, index))?;

    // A row has 9 blocks, so its zero points end in half a byte of padding. Its last block is
    // short.
    let n = ROWS;
    let k = 1100;
    let block_size = 128;
    let blocks = 9;
    let b = random.bytes(n * blocks * block_size / 2);
    let scales = random.scales(n * blocks);
    let zero_points = random.bytes(n * blocks.div_ceil(2));
    for (name, zero_points) in [
        ("MatMulNBits", Some(&zero_points[..])),
        ("MatMulNBits without zero points", None),
    ] {
        let node = MatMulNBits {
            n,
            k,
            block_size,
            b: &b,
            scales: &scales,
            zero_points,
        };
        compare(name, &node.dequantize()?, |index| {
            node.weight(index / k, index % k)
        })?;
    }
    Ok(())
}

/// `plain` computes the weight at an index without qkernel.
fn compare(format: &str, weights: &Tensor<f32>, plain: impl Fn(usize) -> f32) -> Result<()> {
    for (index, &weight) in weights.as_slice().iter().enumerate() {
        if weight.to_bits() != plain(index).to_bits() {
            return Err(format!(
                "{format}: weight {index} is {weight}; plain arithmetic gives {}",
                plain(index)
            )
            .into());
        }
    }
    println!(
        "{format}: {:?} weights, equal to plain arithmetic bit for bit",
        weights.shape()
    );
    Ok(())
}

/// A linear congruential generator, which stands in for a model file.
struct Random(u64);

impl Random {
    fn byte(&mut self) -> u8 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 56) as u8
    }

    fn bytes(&mut self, len: usize) -> Vec<u8> {
        (0..len).map(|_| self.byte()).collect()
    }

    fn scales(&mut self, len: usize) -> Vec<f32> {
        (0..len)
            .map(|_| (f32::from(self.byte()) + 1.0) / 3000.0)
            .collect()
    }
}
