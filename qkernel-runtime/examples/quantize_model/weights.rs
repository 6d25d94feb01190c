//! A float tensor as a matrix, read a band of rows at a time.

use qkernel_runtime::{DType, Error, View, bf16, f16};
use safetensors::Dtype;

use crate::Result;
use crate::checkpoint::Stored;
use crate::scheme::TILE;

/// About how many weights are in memory at once. It is enough work for many threads.
pub const BAND_WEIGHTS: usize = if cfg!(test) { 1 << 8 } else { 1 << 22 };

/// It has at least one axis and one element.
pub struct Weights<'a> {
    pub stored: Stored<'a>,
    dtype: DType,
}

/// Some whole rows of a matrix.
pub struct Band {
    pub shape: [usize; 2],
    dtype: DType,
    bytes: Vec<u8>,
}

impl<'a> Weights<'a> {
    /// Fails with the reason why this is no matrix of floats.
    pub fn new(stored: &Stored<'a>) -> std::result::Result<Self, &'static str> {
        let dtype = match stored.info.dtype {
            Dtype::F32 => DType::F32,
            Dtype::F16 => DType::F16,
            Dtype::BF16 => DType::Bf16,
            _ => return Err("other dtype"),
        };
        if stored.byte_len() == 0 {
            return Err("empty");
        }
        if stored.info.shape.is_empty() {
            return Err("scalar");
        }
        let stored = stored.clone();
        Ok(Self { stored, dtype })
    }

    pub fn count(&self) -> usize {
        self.stored.info.shape.iter().product()
    }

    /// The first axis, and the rest joined. A vector is one row.
    pub fn matrix_shape(&self) -> [usize; 2] {
        match *self.stored.info.shape {
            [rows, _, ..] => [rows, self.count() / rows],
            _ => [1, self.count()],
        }
    }

    pub fn bands(&self) -> impl Iterator<Item = Result<Band>> {
        let [rows, columns] = self.matrix_shape();
        let row_bytes = self.stored.byte_len() / rows;
        // An even number of rows ends on a whole byte of 4-bit codes. A band also holds whole
        // tiles, unless its rows are so long that those would take several times the memory.
        let multiple = if columns <= 4 * BAND_WEIGHTS / TILE {
            TILE
        } else {
            2
        };
        let band_rows = BAND_WEIGHTS.div_ceil(columns).next_multiple_of(multiple);
        (0..rows).step_by(band_rows).map(move |first| {
            let rows = band_rows.min(rows - first);
            Ok(Band {
                shape: [rows, columns],
                dtype: self.dtype,
                bytes: self.stored.read(first * row_bytes, rows * row_bytes)?,
            })
        })
    }
}

impl Band {
    /// The file's own bytes, whatever their alignment.
    pub fn matrix(&self) -> std::result::Result<View<'_>, Error> {
        View::from_bytes_dyn(self.dtype, &self.bytes, &self.shape)
    }

    /// A copy whose rows are filled up with zeros, to `columns`.
    pub fn padded(&self, columns: usize) -> Self {
        let [rows, _] = self.shape;
        let mut bytes = Vec::new();
        for row in self.bytes.chunks(self.bytes.len() / rows) {
            let end = bytes.len() + columns * self.dtype.bits() / 8;
            bytes.extend(row);
            bytes.resize(end, 0);
        }
        Self {
            shape: [rows, columns],
            dtype: self.dtype,
            bytes,
        }
    }

    /// The weights, read without qkernel, to check its results against.
    pub fn values(&self) -> Vec<f32> {
        match self.dtype {
            DType::F16 => self.decode(|bytes| f16::from_le_bytes(bytes).to_f32()),
            DType::Bf16 => self.decode(|bytes| bf16::from_le_bytes(bytes).to_f32()),
            _ => self.decode(f32::from_le_bytes),
        }
    }

    fn decode<const N: usize>(&self, value: impl Fn([u8; N]) -> f32) -> Vec<f32> {
        let (elements, _) = self.bytes.as_chunks();
        elements.iter().copied().map(value).collect()
    }
}
