//! The random rows that the cases read.

use std::ops::Range;

use qkernel_runtime::prelude::*;

use crate::array::Array;

/// The length of a row, unless a case's name gives another.
pub(super) const WIDTH: usize = 4096;

/// As many whole rows as fit in some number of elements.
pub(super) struct Matrix {
    pub(super) array: Array,
    pub(super) shape: [usize; 2],
}

impl Matrix {
    pub(super) fn new(dtype: DType, width: usize, elements: usize, seed: u64) -> Self {
        let shape = [elements / width, width];
        let array = Array::noise(dtype, &shape, seed);
        Self { array, shape }
    }

    /// One random value for each column.
    pub(super) fn weights(&self, range: Range<f64>, seed: u64) -> Array {
        Array::uniform(self.array.dtype(), &self.shape[1..], range, seed)
    }

    /// What `formula` gives for each row, joined.
    pub(super) fn each_row(&self, formula: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
        let values = self.array.values();
        values.chunks(self.shape[1]).flat_map(formula).collect()
    }
}

/// The scale under which a row's greatest magnitude is the code 127.
pub(super) fn symmetric_scale(row: &[f64]) -> f64 {
    row.iter().map(|x| x.abs()).fold(0.0, f64::max) / 127.0
}
