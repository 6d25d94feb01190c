//! The ways to quantise a matrix.

use qkernel_runtime::Element;
#[cfg(feature = "gguf")]
use qkernel_runtime::gguf::{self, Format};
use qkernel_runtime::ops::Calibration;
use qkernel_runtime::prelude::*;

/// The side of a tile.
pub const TILE: usize = 128;

const CHANNELS: Granularity = Granularity::PerAxis { axis: 0 };
const BLOCKS: Granularity = Granularity::PerBlock { axis: 1, size: 32 };
const TILES: Granularity = Granularity::PerTile {
    rows: TILE,
    columns: TILE,
};

#[qkernel(input = [i8, i4, f8e4m3fn])]
fn dequantize(x: Quantized<Input>) -> f32 {
    x
}

#[qkernel]
fn keep_normal(scale: f32) -> f32 {
    scale.max(f32::MIN_POSITIVE)
}

#[derive(Clone, Copy, PartialEq)]
pub struct Scheme {
    pub name: &'static str,
    pub method: Method,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Linear(Linear),
    #[cfg(feature = "gguf")]
    Gguf(Format),
}

/// Symmetric quantisation with `f32` scales.
#[derive(Clone, Copy, PartialEq)]
pub struct Linear {
    pub codes: DType,
    pub granularity: Granularity,
}

pub const SCHEMES: &[Scheme] = &[
    Scheme::linear("int8-channel", DType::I8, CHANNELS),
    Scheme::linear("int8-block", DType::I8, BLOCKS),
    Scheme::linear("int4-channel", DType::I4, CHANNELS),
    Scheme::linear("int4-block", DType::I4, BLOCKS),
    Scheme::linear("fp8-channel", DType::F8E4M3Fn, CHANNELS),
    Scheme::linear("fp8-block", DType::F8E4M3Fn, BLOCKS),
    Scheme::linear("fp8-tile", DType::F8E4M3Fn, TILES),
    #[cfg(feature = "gguf")]
    Scheme::gguf(Format::Q8_0),
    #[cfg(feature = "gguf")]
    Scheme::gguf(Format::Q4_0),
    #[cfg(feature = "gguf")]
    Scheme::gguf(Format::Mxfp4),
];

/// What a scheme makes of one matrix. GGUF's blocks are all in `codes`.
pub struct Outputs {
    pub codes: Tensor,
    pub scales: Tensor<f32>,
    zero_points: Tensor,
    pub restored: Tensor<f32>,
}

impl Scheme {
    const fn linear(name: &'static str, codes: DType, granularity: Granularity) -> Self {
        let method = Method::Linear(Linear { codes, granularity });
        Self { name, method }
    }

    #[cfg(feature = "gguf")]
    const fn gguf(format: Format) -> Self {
        Self {
            name: format.name(),
            method: Method::Gguf(format),
        }
    }

    /// Its codes and granularity, if the saved file's layout has a place for them.
    pub fn saved_as(&self) -> Option<Linear> {
        match self.method {
            Method::Linear(linear) if linear.granularity != TILES => Some(linear),
            _ => None,
        }
    }

    /// A row must be padded to a multiple of this length.
    pub fn row_multiple(&self) -> usize {
        match self.method {
            Method::Linear(_) => 1,
            #[cfg(feature = "gguf")]
            Method::Gguf(format) => format.block_len(),
        }
    }

    pub fn allocate(&self, shape: &[usize]) -> Result<Outputs, Error> {
        let (codes, params) = match self.method {
            Method::Linear(Linear { codes, granularity }) => (
                Tensor::zeros_dyn(codes, shape)?,
                granularity.param_shape(shape)?,
            ),
            #[cfg(feature = "gguf")]
            Method::Gguf(format) => {
                let blocks = shape.iter().product::<usize>() / format.block_len();
                (
                    Tensor::zeros_dyn(DType::U8, &[blocks, format.block_bytes()])?,
                    vec![0],
                )
            }
        };
        Ok(Outputs {
            scales: Tensor::zeros(&params)?,
            zero_points: Tensor::zeros_dyn(codes.dtype(), &params)?,
            codes,
            restored: Tensor::zeros(shape)?,
        })
    }

    pub fn quantize(
        &self,
        options: &Options,
        matrix: View,
        out: &mut Outputs,
    ) -> Result<(), Error> {
        match self.method {
            // Naming the codes' type keeps the loops of all the other dtypes out of the build.
            Method::Linear(Linear { codes, granularity }) => match codes {
                DType::I8 => quantize_to::<i8>(options, matrix, granularity, out),
                DType::I4 => quantize_to::<i4>(options, matrix, granularity, out),
                _ => quantize_to::<f8e4m3fn>(options, matrix, granularity, out),
            },
            #[cfg(feature = "gguf")]
            Method::Gguf(format) => gguf::quantize_with(options, format, matrix, &mut out.codes),
        }
    }

    pub fn dequantize(&self, options: &Options, out: &mut Outputs) -> Result<(), Error> {
        match self.method {
            Method::Linear(Linear { granularity, .. }) => {
                let codes = Quantized::symmetric(&out.codes, &out.scales);
                dequantize_with(
                    options,
                    codes.with_granularity(granularity),
                    &mut out.restored,
                )
            }
            #[cfg(feature = "gguf")]
            Method::Gguf(format) => {
                gguf::dequantize_with(options, format, &out.codes, &mut out.restored)
            }
        }
    }
}

fn quantize_to<Q: Element>(
    options: &Options,
    matrix: View,
    granularity: Granularity,
    out: &mut Outputs,
) -> Result<(), Error> {
    let mut codes = out.codes.view_mut()?.downcast::<Q>()?;
    let scales = &mut out.scales;
    let method = Calibration::Symmetric;
    ops::quantize_with(
        options,
        matrix,
        method,
        granularity,
        &mut codes,
        &mut *scales,
        &mut out.zero_points,
    )?;

    // Tiny weights get a denormal scale, which a reader that flushes those would take for 0.
    let mut least = 0.0_f32;
    ops::reduce_min(scales.as_slice(), &mut least)?;
    if least < f32::MIN_POSITIVE {
        keep_normal(InPlace, &mut *scales)?;
        let output = Quantized::symmetric(codes, &*scales).with_granularity(granularity);
        ops::quantize_linear_with(options, matrix, output)?;
    }
    Ok(())
}
