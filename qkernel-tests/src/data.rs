//! Tensors as plain bytes, read and written without the runtime's help.

use qkernel_runtime::{DType, Error, Granularity, View, ViewMut};

/// The bits of the element at `index`.
pub fn read_code(dtype: DType, bytes: &[u8], index: usize) -> u64 {
    match dtype.bits() {
        bits @ ..8 => u64::from(bytes[index * bits / 8] >> (index * bits % 8)) & ((1 << bits) - 1),
        bits => bytes[index * bits / 8..][..bits / 8]
            .iter()
            .rev()
            .fold(0, |code, &byte| code << 8 | u64::from(byte)),
    }
}

/// Stores the low bits of `code` as the element at `index`.
pub fn write_code(dtype: DType, bytes: &mut [u8], index: usize, code: u64) {
    let bits = dtype.bits();
    if bits < 8 {
        let (byte, shift, mask) = (
            &mut bytes[index * bits / 8],
            index * bits % 8,
            (1 << bits) - 1,
        );
        *byte = *byte & !(mask << shift) | (code as u8 & mask) << shift;
    } else {
        bytes[index * bits / 8..][..bits / 8].copy_from_slice(&code.to_le_bytes()[..bits / 8]);
    }
}

/// The value of an integer dtype's `code`.
pub fn integer(dtype: DType, code: u64) -> i128 {
    let is_negative = dtype
        .integer_range()
        .is_some_and(|(_, max)| i128::from(code) > max);
    i128::from(code) - if is_negative { 1 << dtype.bits() } else { 0 }
}

/// `code` without its sign bit.
pub fn magnitude(dtype: DType, code: u64) -> u64 {
    code & (u64::MAX >> (65 - dtype.bits()))
}

/// The code of positive infinity, if the dtype has one.
pub fn infinity(dtype: DType) -> Option<u64> {
    match dtype {
        DType::F8E5M2 => Some(0x7c),
        DType::F16 => Some(0x7c00),
        DType::Bf16 => Some(0x7f80),
        DType::F32 => Some(0x7f80_0000),
        DType::F64 => Some(0x7ff << 52),
        _ => None,
    }
}

/// Whether `code` is a NaN.
pub fn is_nan(dtype: DType, code: u64) -> bool {
    match dtype {
        DType::F8E4M3Fn => magnitude(dtype, code) == 0x7f,
        DType::F8E4M3Fnuz | DType::F8E5M2Fnuz => code == 0x80,
        DType::F8E8M0 => code == 0xff,
        _ => infinity(dtype).is_some_and(|infinity| magnitude(dtype, code) > infinity),
    }
}

/// Whether the codes are equal, or both NaN.
pub fn same(dtype: DType, a: u64, b: u64) -> bool {
    a == b || is_nan(dtype, a) && is_nan(dtype, b)
}

/// A row-major, little-endian tensor.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    /// The type of the elements.
    pub dtype: DType,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The elements.
    pub bytes: Vec<u8>,
    /// Present if the elements are quantised codes.
    pub quantization: Option<Box<Quantization>>,
}

/// The params of quantised [`Data`].
#[derive(Clone, Debug, PartialEq)]
pub struct Quantization {
    /// The scale.
    pub scale: Data,
    /// The zero point, or 0.
    pub zero_point: Option<Data>,
    /// The layout of both.
    pub granularity: Granularity,
}

impl Data {
    /// A plain tensor, with the low bits of `code(index)` at each row-major index.
    pub fn from_fn(dtype: DType, shape: &[usize], mut code: impl FnMut(usize) -> u64) -> Self {
        let len = shape.iter().product::<usize>();
        let mut bytes = vec![0; (len * dtype.bits()).div_ceil(8)];
        (0..len).for_each(|index| write_code(dtype, &mut bytes, index, code(index)));
        Self {
            dtype,
            shape: shape.to_vec(),
            bytes,
            quantization: None,
        }
    }

    /// The same elements as quantised codes.
    pub fn quantized(
        self,
        scale: Self,
        zero_point: Option<Self>,
        granularity: Granularity,
    ) -> Self {
        Self {
            quantization: Some(Box::new(Quantization {
                scale,
                zero_point,
                granularity,
            })),
            ..self
        }
    }

    /// The bits of every element.
    pub fn codes(&self) -> impl Iterator<Item = u64> {
        (0..self.shape.iter().product()).map(|index| read_code(self.dtype, &self.bytes, index))
    }

    /// The elements, without any params.
    pub fn view(&self) -> Result<View<'_>, Error> {
        View::from_bytes_dyn(self.dtype, &self.bytes, &self.shape)
    }

    /// The elements, without any params.
    pub fn view_mut(&mut self) -> Result<ViewMut<'_>, Error> {
        ViewMut::from_bytes_dyn(self.dtype, &mut self.bytes, &self.shape)
    }
}

/// A seeded generator (SplitMix64), so that every run sees the same values.
#[derive(Clone, Debug)]
pub struct Random(pub u64);

impl Random {
    /// The next 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number in `0..end`.
    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    /// True once in `times`.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    /// One of `choices`.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
