//! Tensors of random layouts whose elements a model reads and writes by index.

use qkernel_runtime::__private::{Strategy, forcing};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::{Random, read_code, write_code};

use crate::memory::{Layout, Memory, Placement, Strided};

/// Every index of a shape, in row-major order.
pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(move |mut flat: usize| {
        let mut index = vec![0; shape.len()];
        for axis in (0..shape.len()).rev() {
            index[axis] = flat % shape[axis];
            flat /= shape[axis];
        }
        index
    })
}

pub fn with_last(shape: &[usize], last: usize) -> Vec<usize> {
    [shape, &[last]].concat()
}

/// `shape`, perhaps with some axes of 1, as an input that broadcasts to it may have.
pub fn broadcasting_to(random: &mut Random, shape: &[usize]) -> Vec<usize> {
    let repeats = random.one_in(2);
    let own = |&len: &usize| if repeats && random.one_in(2) { 1 } else { len };
    shape.iter().map(own).collect()
}

/// The options of each way to run a call: the planner's choice on every instruction set, and a few
/// strategies on one that is picked.
pub fn ways(random: &mut Random) -> Vec<Options<'static>> {
    let isas = Isa::available().unwrap();
    let mut ways: Vec<Options> = isas.iter().map(|&isa| Options::new().isa(isa)).collect();
    for _ in 0..4 {
        let options = Options::new().isa(random.pick(&isas));
        ways.push(forcing(options, random.pick(&Strategy::ALL)));
    }
    ways
}

impl Strided {
    /// Random values in a random layout. A third of those with channels are planar.
    pub fn random(random: &mut Random, dtype: DType, shape: &[usize], is_input: bool) -> Self {
        let layout = match random.below(6) {
            0 | 1 => Layout::random(random, shape, is_input),
            2 => Layout::planar(shape),
            _ => Layout::contiguous(shape),
        };
        let skewed = Placement::Skewed(random.below(64));
        let placement = random.pick(&[Placement::AfterGuard, Placement::BeforeGuard, skewed]);
        Self::new(dtype, layout, placement, || {
            let bits = random.bits();
            // Magnitudes differ widely, so that the order of a sum shows in its bits.
            let real = ((bits >> 40) as f32 / (1 << 23) as f32 - 1.0) * (1 << (bits % 12)) as f32;
            match dtype {
                DType::F32 => real.to_bits().into(),
                _ => bits,
            }
        })
    }

    /// An axis of length 1 repeats.
    fn position(&self, index: &[usize]) -> usize {
        let axes = self.layout.shape.iter().zip(&self.layout.strides);
        let step =
            |((&len, &stride), &at): ((&usize, &isize), &usize)| stride * (at % len) as isize;
        self.layout
            .offset
            .wrapping_add_signed(axes.zip(index).map(step).sum())
    }

    pub fn code(&self, index: &[usize]) -> u64 {
        read_code(self.dtype, &self.memory, self.position(index))
    }

    pub fn real(&self, index: &[usize]) -> f32 {
        f32::from_bits(self.code(index) as u32)
    }
}

/// An output, with what its whole buffer should hold after a call.
pub struct Target {
    pub before: Strided,
    expected: Vec<u8>,
    actual: Memory,
}

impl Target {
    pub fn new(random: &mut Random, dtype: DType, shape: &[usize]) -> Self {
        let before = Strided::random(random, dtype, shape, false);
        Self {
            expected: before.memory.to_vec(),
            actual: before.copy_of_memory(),
            before,
        }
    }

    pub fn expect(&mut self, index: &[usize], code: u64) {
        let position = self.before.position(index);
        write_code(self.before.dtype, &mut self.expected, position, code);
    }

    /// The output as it was before any call.
    pub fn fresh(&mut self) -> ViewMut<'_> {
        self.actual.copy_from_slice(&self.before.memory);
        self.before.view_over(&mut self.actual)
    }

    pub fn is_right(&self) -> bool {
        *self.actual == *self.expected
    }
}
