//! Calls a built-in op by name on [`Data`].

pub use qkernel_all_ops::{Failure, Op, Operand, Outcome, Params, Source};
use qkernel_runtime::{Error, Options, ViewMut};

use crate::data::{Data, Quantization};

/// Views of the params, if there are any.
pub fn view_params(quantization: Option<&Quantization>) -> Result<Option<Params<'_>>, Error> {
    let Some(quantization) = quantization else {
        return Ok(None);
    };
    let zero_point = quantization.zero_point.as_ref();
    Ok(Some(Params {
        zero_point: zero_point.map(Data::view).transpose()?,
        scale: quantization.scale.view()?,
        granularity: quantization.granularity,
    }))
}

/// [`Op::call`] on contiguous tensors.
pub fn call_on(op: &Op, options: Options, inputs: &[Data], output: &mut Data) -> Outcome {
    let mut sources = Vec::new();
    for input in inputs {
        sources.push(Source {
            view: Some(input.view()?),
            params: view_params(input.quantization.as_deref())?,
        });
    }
    let target = Operand {
        view: ViewMut::from_bytes_dyn(output.dtype, &mut output.bytes, &output.shape)?,
        params: view_params(output.quantization.as_deref())?,
    };
    op.call(options, &sources, target)
}
