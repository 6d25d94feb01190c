//! Blocks to read and values to write, for all of which ggml's C defines the result.

use qkernel_runtime::gguf::Format;

/// A linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005);
        self.0 = self.0.wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) as u32 % bound
    }

    fn sign(&mut self) -> f32 {
        [1.0, -1.0][self.below(2) as usize]
    }
}

/// Any bytes are a block. Some of these have denormal, infinite or NaN scales.
pub fn blocks(format: Format, count: usize) -> Vec<u8> {
    let mut random = Random(format.to_gguf().into());
    let bytes = 0..count * format.block_bytes();
    bytes.map(|_| random.below(256) as u8).collect()
}

/// `count` blocks of 32 values, of every size from 2^-118 to 2^125 and of several awkward kinds.
pub fn values(count: usize) -> Vec<f32> {
    let mut random = Random(1);
    let mut values = Vec::new();
    for block in 0..count {
        // Half of the blocks have a size whose scale `f16` holds.
        let exponent = match random.below(2) {
            0 => 9 + random.below(244),
            _ => 110 + random.below(34),
        };
        let power = f32::from_bits(exponent << 23);
        let just_below = f32::from_bits(power.to_bits() - random.below(50));
        for place in 0..32 {
            values.push(match block % 8 {
                0 => 0.0 * random.sign(),
                // The least value is a zero, of either sign.
                1 => power / 4.0 * random.below(4) as f32,
                // Both signs reach the extreme, and many codes are ties.
                2 => power / 2.0 * random.below(3) as f32 * random.sign(),
                3 => power / 32.0 * random.below(33) as f32 * random.sign(),
                4 if place == 7 => power / 128.0 * 127.0,
                4 => power / 256.0 * random.below(255) as f32 * random.sign(),
                // The logarithm of the extreme may round up to a whole number.
                5 if place == 20 => just_below * random.sign(),
                5 => power / 128.0 * random.below(64) as f32 * random.sign(),
                _ => power * (random.below(1 << 24) as f32 / (1 << 23) as f32 - 1.0),
            });
        }
        if block % 8 == 1 {
            let zeros = values
                .iter_mut()
                .rev()
                .take(32)
                .filter(|value| **value == 0.0);
            zeros.for_each(|zero| *zero *= random.sign());
        }
    }
    values
}

/// The 64-bit FNV-1a hash.
pub fn digest(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let add = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, add)
}

/// The bits of each value. All NaNs have the same.
pub fn bits(values: &[f32]) -> Vec<u32> {
    let canonical = |value: &f32| {
        if value.is_nan() {
            u32::MAX
        } else {
            value.to_bits()
        }
    };
    values.iter().map(canonical).collect()
}
