//! Data for the cases. Elements are coded and decoded here, apart from the conversions under test.

use std::ops::Range;

use qkernel_runtime::prelude::*;
use qkernel_runtime::{Element, Unpacked};

/// The shape of a nearly square matrix of `elements`.
pub fn matrix(elements: usize) -> [usize; 2] {
    let columns = (1 << elements.ilog2().div_ceil(2)).max(32);
    [elements / columns, columns]
}

/// A tensor of any dtype that starts on a cache line. Clones share their memory.
#[derive(Clone)]
pub struct Array(Tensor);

impl Array {
    /// Holds `value(index)`, rounded to `dtype`, at each flat index.
    pub fn from_fn(dtype: DType, shape: &[usize], value: &dyn Fn(usize) -> f64) -> Self {
        let len = shape.iter().product::<usize>();
        let bits = dtype.bits();
        let size = (len * bits).div_ceil(8);
        let mut bytes = vec![0_u8; size + 4];
        for index in 0..len {
            let code = encode(dtype, value(index));
            let at = index * bits / 8;
            match bits {
                4 => bytes[at] |= (code as u8 & 15) << (index % 2 * 4),
                // The next element overwrites the excess.
                _ => bytes[at..at + 4].copy_from_slice(&code.to_le_bytes()),
            }
        }
        Self(Tensor::from_bytes_dyn(dtype, &bytes[..size], shape).expect("memory for the data"))
    }

    /// Holds `values`, rounded to `dtype`.
    pub fn of(dtype: DType, shape: &[usize], values: &[f32]) -> Self {
        Self::from_fn(dtype, shape, &|index| values[index].into())
    }

    /// Uniform random values in `range`.
    pub fn uniform(dtype: DType, shape: &[usize], range: Range<f64>, seed: u64) -> Self {
        let is_integer = limits(dtype).is_some();
        Self::from_fn(dtype, shape, &|index| {
            let value = range.start + random(seed, index) * (range.end - range.start);
            if is_integer { value.floor() } else { value }
        })
    }

    /// Uniform random values: over the whole range of an integer, and in `-4..4` for a float.
    pub fn noise(dtype: DType, shape: &[usize], seed: u64) -> Self {
        Self::uniform(
            dtype,
            shape,
            limits(dtype).map_or(-4.0..4.0, |(low, high)| low..high + 1.0),
            seed,
        )
    }

    /// Standard normal values of `f32`, by the method of Box and Muller.
    pub fn normal(shape: &[usize], seed: u64) -> Self {
        Self::from_fn(DType::F32, shape, &|index| {
            let radius = (-2.0 * (1.0 - random(seed, 2 * index)).ln()).sqrt();
            radius * (std::f64::consts::TAU * random(seed, 2 * index + 1)).cos()
        })
    }

    /// Every element, in order.
    pub fn values(&self) -> Vec<f64> {
        (0..self.0.len()).map(|index| self.get(index)).collect()
    }

    /// The element at a flat index.
    pub fn get(&self, index: usize) -> f64 {
        decode(self.0.dtype(), self.0.as_bytes(), index)
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.0.dtype()
    }

    /// The size in memory.
    pub fn bytes(&self) -> usize {
        self.0.as_bytes().len()
    }

    /// The same memory, for a typed call.
    pub fn typed<T: Element>(&self) -> Tensor<T> {
        self.0
            .clone()
            .downcast()
            .expect("the dtype that the array was made with")
    }
}

/// An output that is yet to be written.
pub fn blank<T: Element>(shape: &[usize]) -> Tensor<T> {
    Tensor::zeros(shape).expect("memory for an output")
}

/// [`Array::noise`] of one axis, typed.
pub fn noise<T: Unpacked>(len: usize, seed: u64) -> Tensor<T> {
    Array::noise(T::DTYPE, &[len], seed).typed()
}

/// [`Array::uniform`] of one axis, typed.
pub fn uniform<T: Unpacked>(len: usize, range: Range<f64>, seed: u64) -> Tensor<T> {
    Array::uniform(T::DTYPE, &[len], range, seed).typed()
}

/// A value in `0..1` that depends only on the seed and the index. The mixer is SplitMix64's.
fn random(seed: u64, index: usize) -> f64 {
    let mut bits = ((seed << 40) + index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    f64::from((bits >> 32) as u32) / 4_294_967_296.0
}

/// The least and greatest value of an integer dtype.
pub fn limits(dtype: DType) -> Option<(f64, f64)> {
    match dtype {
        DType::Bool => Some((0.0, 1.0)),
        DType::I4 => Some((-8.0, 7.0)),
        DType::U4 => Some((0.0, 15.0)),
        DType::I8 => Some((-128.0, 127.0)),
        DType::U8 => Some((0.0, 255.0)),
        DType::I16 => Some((-32_768.0, 32_767.0)),
        DType::U16 => Some((0.0, 65_535.0)),
        DType::I32 => Some((i32::MIN.into(), i32::MAX.into())),
        DType::U32 => Some((0.0, u32::MAX.into())),
        _ => None,
    }
}

/// The nearest value that `dtype` holds, ties to even. Integers and fp8 saturate.
pub(crate) fn nearest(dtype: DType, value: f64) -> f64 {
    match dtype {
        DType::F64 => value,
        DType::I64 | DType::U64 => value.round_ties_even(),
        _ => decode(dtype, &encode(dtype, value).to_le_bytes(), 0),
    }
}

fn encode(dtype: DType, value: f64) -> u32 {
    match dtype {
        DType::F32 => (value as f32).to_bits(),
        DType::F16 => f16::from_f32(value as f32).to_bits().into(),
        DType::Bf16 => bf16::from_f32(value as f32).to_bits().into(),
        DType::F8E4M3Fn => {
            let size = (value as f32).abs().min(448.0);
            let exponent = (size.to_bits() >> 23).max(121) - 121;
            // The leading one is counted among the steps, and carries into the exponent.
            let steps = (size * 512.0 / (1 << exponent) as f32).round_ties_even() as u32;
            u32::from(value.is_sign_negative()) << 7 | ((exponent << 3) + steps)
        }
        _ => {
            let (low, high) = limits(dtype).expect("a dtype that the benchmarks use");
            value.clamp(low, high).round_ties_even() as i64 as u32
        }
    }
}

pub(crate) fn decode(dtype: DType, bytes: &[u8], index: usize) -> f64 {
    let nibble = || bytes[index / 2] >> (index % 2 * 4) & 15;
    let pair = || bytes.as_chunks::<2>().0[index];
    let quad = || bytes.as_chunks::<4>().0[index];
    let octet = || bytes.as_chunks::<8>().0[index];
    match dtype {
        DType::U4 => nibble().into(),
        DType::I4 => ((nibble() << 4) as i8 >> 4).into(),
        DType::Bool | DType::U8 => bytes[index].into(),
        DType::I8 => (bytes[index] as i8).into(),
        DType::U16 => u16::from_le_bytes(pair()).into(),
        DType::I16 => i16::from_le_bytes(pair()).into(),
        DType::I32 => i32::from_le_bytes(quad()).into(),
        DType::F16 => f16::from_le_bytes(pair()).to_f32().into(),
        DType::Bf16 => bf16::from_le_bytes(pair()).to_f32().into(),
        DType::F32 => f32::from_le_bytes(quad()).into(),
        DType::F64 => f64::from_le_bytes(octet()),
        // Every such result here is under 2^53, and so exact.
        DType::I64 => i64::from_le_bytes(octet()) as f64,
        DType::U64 => u64::from_le_bytes(octet()) as f64,
        DType::F8E4M3Fn => {
            let code = i32::from(bytes[index]);
            let size = match (code >> 3 & 15, code & 7) {
                (15, 7) => f64::NAN,
                (0, fraction) => f64::from(fraction),
                (exponent, fraction) => f64::from((8 + fraction) << (exponent - 1)),
            };
            size / if code < 128 { 512.0 } else { -512.0 }
        }
        _ => unreachable!("no benchmark uses {dtype}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matrices_have_the_peers_shapes() {
        assert_eq!(
            [1 << 15, 1 << 16, 1 << 24].map(matrix),
            [[128, 256], [256, 256], [4096, 4096]]
        );
    }

    #[test]
    fn fp8_rounds_ties_to_even_and_saturates() {
        let codes = [1.0, 1.0625, 1.1875, 1.97, -1e6, 1.0 / 512.0]
            .map(|value| encode(DType::F8E4M3Fn, value));
        assert_eq!(codes, [0x38, 0x38, 0x3a, 0x40, 0xfe, 0x01]);
        assert_eq!(nearest(DType::F8E4M3Fn, -1e6), -448.0);
    }

    #[test]
    fn nibbles_are_packed_lowest_first() {
        let array = Array::of(DType::I4, &[3], &[1.0, -2.0, 9.0]);
        assert_eq!(array.0.as_bytes(), [0xe1, 0x07]);
        assert_eq!(array.get(1), -2.0);
    }
}
