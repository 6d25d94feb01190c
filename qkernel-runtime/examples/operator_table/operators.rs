//! The table. One entry serves every dtype of its operator.

use qkernel_runtime::prelude::*;

use crate::Result;
use crate::value::Value;

struct Operator {
    name: &'static str,
    inputs: usize,
    /// The dtype and shape of the output.
    infer: fn(&[View]) -> (DType, Vec<usize>),
    /// Writes all of the output, if it returns `Ok`.
    compute: fn(&Options, &[View], ViewMut) -> std::result::Result<(), Error>,
}

// A call with run-time dtypes compiles every combination. `ops::dequantize_linear` has many more than this runtime
// needs, so it declares its own.
#[qkernel(input = [u8, i8], scale = [f32, f16])]
fn dequantize(x: Quantized<Input, Scale>) -> Scale {
    x
}

const OPERATORS: [Operator; 3] = [
    Operator {
        name: "DequantizeLinear",
        inputs: 3,
        infer: |inputs| (inputs[1].dtype(), inputs[0].shape().into()),
        compute: |options, x, output| {
            dequantize_with(
                options,
                Quantized::new(x[0], x[1], x[2]).per_axis(1),
                output,
            )
        },
    },
    Operator {
        name: "Sigmoid",
        inputs: 1,
        infer: |inputs| (inputs[0].dtype(), inputs[0].shape().into()),
        compute: |options, inputs, output| ops::sigmoid_with(options, inputs[0], output),
    },
    Operator {
        name: "Concat",
        inputs: 2,
        infer: |inputs| {
            let mut shape = inputs[0].shape().to_vec();
            if let Some(last) = shape.last_mut() {
                *last = inputs.iter().filter_map(|input| input.shape().last()).sum();
            }
            (inputs[0].dtype(), shape)
        },
        compute: |options, inputs, output| ops::concat_with(options, inputs, -1, output),
    },
];

/// Runs one node of a graph.
pub fn run(name: &str, options: &Options, inputs: &[&Value]) -> Result<Value> {
    let operator = OPERATORS
        .iter()
        .find(|operator| operator.name == name && operator.inputs == inputs.len());
    let operator = operator
        .ok_or_else(|| format!("there is no operator {name} of {} inputs", inputs.len()))?;
    let inputs = inputs
        .iter()
        .map(|input| input.view())
        .collect::<Result<Vec<_>>>()?;
    let (dtype, shape) = (operator.infer)(&inputs);
    // SAFETY: each operator ends in a qkernel call on its whole output, and such a call's `Ok` means that it wrote it.
    unsafe {
        Value::written_by(dtype, shape, |output| {
            (operator.compute)(options, &inputs, output)
        })
    }
}
