//! Calls in which every operand is a region of interest of a larger matrix.

use std::ops::Range;

use qkernel_runtime::prelude::*;

use crate::array::Array;
use crate::case::{Case, Expected};
use crate::scales::Scales;

/// Rows of a matrix, between margins.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    row: usize,
    left: usize,
    right: usize,
}

impl Region {
    /// Rows of `row` elements. The margins are odd, so that rows start at every alignment.
    pub const fn inside(row: usize) -> Self {
        Self {
            row,
            left: 13,
            right: 24,
        }
    }

    /// The contiguous twin of [`Self::inside`].
    pub const fn whole(row: usize) -> Self {
        Self {
            row,
            left: 0,
            right: 0,
        }
    }

    fn parent(self, elements: usize) -> [usize; 2] {
        [elements / self.row, self.left + self.row + self.right]
    }

    fn ranges(self, elements: usize) -> [Range<usize>; 2] {
        [0..elements / self.row, self.left..self.left + self.row]
    }

    fn contains(self, index: usize) -> bool {
        (self.left..self.left + self.row).contains(&(index % (self.left + self.row + self.right)))
    }

    /// Leaves the margins out of the case's counts.
    fn counted(self, mut case: Case, elements: usize) -> Case {
        let pitch = self.parent(elements)[1];
        for count in [&mut case.elements, &mut case.read, &mut case.written] {
            *count = *count / pitch * self.row;
        }
        case
    }

    /// Saturating `add` of `u8`.
    pub fn saturating_add(self, elements: usize) -> Case {
        let shape = self.parent(elements);
        let ranges = self.ranges(elements);
        let [left, right] = [0, 1].map(|seed| Array::noise(DType::U8, &shape, seed));
        let a = left.typed::<u8>();
        let b = right.typed::<u8>();
        let read = 2 * left.bytes();
        let expected = Expected::new(move |at| {
            if self.contains(at) {
                left.get(at) + right.get(at)
            } else {
                0.0
            }
        });
        let case = Case::new::<u8>(&shape, read, expected, move |options, out| {
            let a = a.view().region(&ranges)?;
            let b = b.view().region(&ranges)?;
            ops::add_with(options, a, b, out.view_mut()?.region(&ranges)?)
        });
        self.counted(case, elements)
    }

    /// `dequantize_linear` of `u8` to `f32`.
    pub fn dequantize(self, elements: usize) -> Case {
        let shape = self.parent(elements);
        let ranges = self.ranges(elements);
        let codes = Array::noise(DType::U8, &shape, 0);
        let scales = Scales::per_tensor(DType::U8, 0.031, -7);
        let x = codes.typed::<u8>();
        let params = scales.typed::<u8, f32>();
        let read = codes.bytes();
        let expected = Expected::new(move |at| {
            if self.contains(at) {
                scales.real(&codes, at)
            } else {
                0.0
            }
        });
        let case = Case::new::<f32>(&shape, read, expected, move |options, out| {
            ops::dequantize_linear_with(
                options,
                params.on(x.view().region(&ranges)?),
                out.view_mut()?.region(&ranges)?,
            )
        });
        self.counted(case, elements)
    }

    /// `quantize_linear` of `f32` to `u8`.
    pub fn quantize(self, elements: usize) -> Case {
        let shape = self.parent(elements);
        let ranges = self.ranges(elements);
        let values = Array::noise(DType::F32, &shape, 0);
        let scales = Scales::per_tensor(DType::U8, 0.031, -7);
        let x = values.typed::<f32>();
        let params = scales.typed::<u8, f32>();
        let read = values.bytes();
        // The margins keep the code 0, which is what the lowest real value gives.
        let expected = Expected::new(move |at| {
            if self.contains(at) {
                values.get(at)
            } else {
                -1e9
            }
        });
        let case = Case::new::<u8>(
            &shape,
            read,
            expected.quantized(&scales),
            move |options, out| {
                ops::quantize_linear_with(
                    options,
                    x.view().region(&ranges)?,
                    params.on(out.view_mut()?.region(&ranges)?),
                )
            },
        );
        self.counted(case, elements)
    }
}
