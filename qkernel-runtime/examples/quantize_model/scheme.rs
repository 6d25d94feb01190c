//! The kernels, and the ways to quantise a matrix with them.

use qkernel_runtime::prelude::*;

#[qkernel(input = [f32, f16, bf16], output = [i8, i4, f8e4m3fn])]
fn quantize(x: Input) -> Quantized<Output> {
    x
}

#[qkernel(input = [i8, i4, f8e4m3fn])]
fn dequantize(x: Quantized<Input>) -> f32 {
    x
}

/// Tiny weights get a denormal scale, which a reader that flushes those would take for 0.
#[qkernel]
fn keep_normal(scale: f32) -> f32 {
    scale.max(f32::MIN_POSITIVE)
}

/// Symmetric quantisation of a matrix, with `f32` scales.
#[derive(Clone, Copy, PartialEq)]
pub struct Scheme {
    pub name: &'static str,
    pub codes: DType,
    /// How many neighbours in a row share a scale. `None` is all of them: one output channel.
    pub block: Option<usize>,
}

pub const SCHEMES: [Scheme; 6] = [
    Scheme {
        name: "int8-channel",
        codes: DType::I8,
        block: None,
    },
    Scheme {
        name: "int8-block",
        codes: DType::I8,
        block: Some(32),
    },
    Scheme {
        name: "int4-channel",
        codes: DType::I4,
        block: None,
    },
    Scheme {
        name: "int4-block",
        codes: DType::I4,
        block: Some(32),
    },
    Scheme {
        name: "fp8-channel",
        codes: DType::F8E4M3Fn,
        block: None,
    },
    Scheme {
        name: "fp8-block",
        codes: DType::F8E4M3Fn,
        block: Some(32),
    },
];

/// What the three steps make of one matrix.
pub struct Outputs {
    pub scales: Tensor<f32>,
    pub codes: Tensor,
    pub restored: Tensor<f32>,
}

impl Scheme {
    fn granularity(&self) -> Granularity {
        self.block.map_or(Granularity::PerAxis { axis: 0 }, |size| {
            Granularity::PerBlock { axis: 1, size }
        })
    }

    pub fn scale_shape(&self, [rows, columns]: [usize; 2]) -> Vec<usize> {
        match self.block {
            Some(size) => vec![rows, columns.div_ceil(size)],
            None => vec![rows],
        }
    }

    pub fn allocate(&self, shape: [usize; 2]) -> Result<Outputs, Error> {
        Ok(Outputs {
            scales: Tensor::zeros(&self.scale_shape(shape))?,
            codes: Tensor::zeros_dyn(self.codes, &shape)?,
            restored: Tensor::zeros(&shape)?,
        })
    }

    pub fn calibrate(
        &self,
        options: &Options,
        matrix: View,
        out: &mut Outputs,
    ) -> Result<(), Error> {
        ops::calibrate_symmetric_with(
            options,
            matrix,
            self.granularity(),
            self.codes,
            &mut out.scales,
        )?;
        keep_normal_with(options, InPlace, &mut out.scales)
    }

    pub fn quantize(
        &self,
        options: &Options,
        matrix: View,
        out: &mut Outputs,
    ) -> Result<(), Error> {
        let codes =
            Quantized::symmetric(&mut out.codes, &out.scales).with_granularity(self.granularity());
        quantize_with(options, matrix, codes)
    }

    pub fn dequantize(&self, options: &Options, out: &mut Outputs) -> Result<(), Error> {
        let codes =
            Quantized::symmetric(&out.codes, &out.scales).with_granularity(self.granularity());
        dequantize_with(options, codes, &mut out.restored)
    }

    /// The instruction set that quantises with these options.
    pub fn isa(&self, options: &Options) -> Result<Isa, Error> {
        let combination = quantize_kernel()
            .combinations()
            .find(|each| each.dtype("Output") == Some(self.codes));
        combination
            .expect("the kernel is declared for every scheme")
            .isa(options)
    }
}
