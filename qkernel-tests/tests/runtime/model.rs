//! What a call means, worked out one index at a time in plain Rust.

use qkernel_runtime::{DType, Granularity, f16};
use qkernel_tests::data::{integer, read_code, write_code};

use crate::memory::Strided;
use crate::scenario::{Operand, Role, Scenario};

/// A loaded element. An integer has both fields, and a float only the second.
#[derive(Clone, Copy, Debug, Default)]
pub struct Value {
    pub integer: Option<i128>,
    pub real: f32,
}

impl Value {
    pub fn real(real: f32) -> Self {
        Self {
            integer: None,
            real,
        }
    }

    pub fn whole(integer: i128) -> Self {
        Self {
            integer: Some(integer),
            real: integer as i64 as f32,
        }
    }
}

fn load(values: &Strided, position: usize) -> Value {
    let code = read_code(values.dtype, &values.memory, position);
    match values.dtype {
        DType::F32 => Value::real(f32::from_bits(code as u32)),
        DType::F16 => Value::real(f16::from_bits(code as u16).to_f32()),
        dtype => Value::whole(integer(dtype, code)),
    }
}

/// Integer results wrap, as in the kernels that have them.
fn store(dtype: DType, value: Value, zero_point: i128) -> u64 {
    match (dtype.integer_range(), value.integer) {
        (Some(_), Some(integer)) => integer as u64,
        (Some((min, max)), None) => {
            (i128::from(value.real.round_ties_even() as i64) + zero_point).clamp(min, max) as u64
        }
        (None, _) if dtype == DType::F16 => f16::from_f32(value.real).to_bits().into(),
        (None, _) => value.real.to_bits().into(),
    }
}

/// Finds the element of some values that belongs to an index of the output.
struct Reader<'a> {
    values: &'a Strided,
    /// For each of the values' axes that is longer than 1: the output's axis, the block size and the stride.
    axes: Vec<(usize, usize, isize)>,
}

impl<'a> Reader<'a> {
    fn tensor(values: &'a Strided, output_rank: usize) -> Self {
        let rank = values.layout.shape.len();
        Self::param(
            values,
            Granularity::PerBlock { axis: 0, size: 1 },
            rank,
            output_rank,
        )
    }

    /// `rank` is that of the tensor which the values are laid out against.
    fn param(
        values: &'a Strided,
        granularity: Granularity,
        rank: usize,
        output_rank: usize,
    ) -> Self {
        let long_axes = (0..values.layout.shape.len()).filter(|&own| values.layout.shape[own] > 1);
        let axes = long_axes.map(|own| {
            let from_first = |axis: isize| axis.rem_euclid(rank as isize) as usize;
            let (axis, size) = match granularity {
                Granularity::PerAxis { axis } => (from_first(axis), 1),
                Granularity::PerBlock { axis, size } if from_first(axis) == own => (own, size),
                _ => (own, 1),
            };
            (output_rank - rank + axis, size, values.layout.strides[own])
        });
        Self {
            values,
            axes: axes.collect(),
        }
    }

    fn position(&self, index: &[usize]) -> usize {
        let steps = self
            .axes
            .iter()
            .map(|&(axis, size, stride)| (index[axis] / size) as isize * stride);
        self.values.layout.offset.wrapping_add_signed(steps.sum())
    }

    fn at(&self, index: &[usize]) -> Value {
        load(self.values, self.position(index))
    }
}

struct Readers<'a> {
    data: Reader<'a>,
    scale: Option<Reader<'a>>,
    zero_point: Option<Reader<'a>>,
}

impl<'a> Readers<'a> {
    fn new(operand: &'a Operand, output: &'a Strided) -> Self {
        let (data, rank) = (
            operand.data.as_ref().unwrap_or(output),
            output.layout.shape.len(),
        );
        let param =
            |values| Reader::param(values, operand.granularity, data.layout.shape.len(), rank);
        let data = match operand.role {
            Role::Param => Reader::param(data, operand.granularity, rank, rank),
            _ => Reader::tensor(data, rank),
        };
        Self {
            data,
            scale: operand.scale.as_ref().map(param),
            zero_point: operand.zero_point.as_ref().map(param),
        }
    }

    fn zero_point(&self, index: &[usize]) -> i128 {
        self.zero_point
            .as_ref()
            .map_or(0, |zero| zero.at(index).integer.unwrap())
    }

    fn load(&self, index: &[usize]) -> Value {
        let value = self.data.at(index);
        let Some(scale) = &self.scale else {
            return value;
        };
        Value::real(
            (value.integer.unwrap() - self.zero_point(index)) as i64 as f32 * scale.at(index).real,
        )
    }
}

/// The output's whole buffer after the call.
pub fn expected(scenario: &Scenario) -> Vec<u8> {
    let output = scenario.output();
    let readers: Vec<_> = scenario
        .operands
        .iter()
        .map(|operand| Readers::new(operand, output))
        .collect();
    let (target, inputs) = readers.split_last().unwrap();
    let shape = &output.layout.shape;
    let (mut bytes, mut index, mut values) =
        (output.memory.to_vec(), vec![0; shape.len()], Vec::new());
    for _ in 0..shape.iter().product() {
        values.clear();
        values.extend(inputs.iter().map(|input| input.load(&index)));
        let result = (scenario.kernel.model)(&values);
        let result = target.scale.as_ref().map_or(result, |scale| {
            Value::real(result.real / scale.at(&index).real)
        });
        let code = store(output.dtype, result, target.zero_point(&index));
        write_code(output.dtype, &mut bytes, target.data.position(&index), code);
        for axis in (0..shape.len()).rev() {
            index[axis] += 1;
            if index[axis] < shape[axis] {
                break;
            }
            index[axis] = 0;
        }
    }
    bytes
}
