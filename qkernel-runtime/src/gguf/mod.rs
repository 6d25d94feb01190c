//! The block formats of GGUF, the model files of ggml and llama.cpp. Needs the feature `gguf`.
//!
//! The bits are those of ggml's C reference, unfused and with `log2f` correctly rounded, wherever C
//! defines them. Blocks are little-endian, and need no alignment.
//!
//! ```
//! use qkernel_runtime::gguf::{self, Format};
//!
//! let weights: Vec<f32> = (0..64).map(|index| (index % 16 - 8) as f32 * 0.25).collect();
//! let format = Format::Q4_0;
//! let mut bytes = vec![0_u8; weights.len() / format.block_len() * format.block_bytes()];
//! gguf::quantize(format, &weights, &mut bytes)?;
//!
//! let mut restored = [0.0_f32; 64];
//! gguf::dequantize(format, &bytes, &mut restored)?;
//! assert_eq!(weights, restored);
//! # Ok::<(), qkernel_runtime::Error>(())
//! ```
//!
//! The values and the bytes may be slices, tensors or views, of any shape and also as
//! [`Dyn`](crate::Dyn). Blocks follow each other in row-major order. If a view has gaps between its
//! rows, each row must hold whole blocks. If both have, the longer rows must be whole shorter ones.

mod decode;
mod encode;
mod format;
mod grid;

use alloc::string::ToString;

pub use self::format::Format;
use self::grid::{Grid, Side};
use crate::dtype::ElementType;
use crate::error::Error;
use crate::operand::checks::Matches;
use crate::operand::erased::{view, view_mut};
use crate::operand::{Values, ValuesMut};
use crate::options::Options;
use crate::tensor::{View, ViewMut};

/// Reads blocks of `format` from `bytes`, which is `u8`, into `f32`, `f16` or `bf16`.
///
/// The values are computed in `f32`, and then rounded to the output's dtype.
///
/// # Errors
/// Unless `output` is whole blocks long, `bytes` holds exactly as many, and the dtypes fit. Nothing
/// is written then.
#[inline]
pub fn dequantize<B: Values<Element: Matches<u8>>, O: ValuesMut>(
    format: Format,
    bytes: B,
    output: O,
) -> Result<(), Error> {
    dequantize_with(const { &Options::new() }, format, bytes, output)
}

/// [`dequantize`] with [`Options`].
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn dequantize_with<B: Values<Element: Matches<u8>>, O: ValuesMut>(
    options: &Options<'_>,
    format: Format,
    bytes: B,
    mut output: O,
) -> Result<(), Error> {
    read(
        options,
        format,
        &mut view(&bytes)?,
        &mut view_mut(&mut output)?,
    )
}

/// Writes `x`, which is `f32`, `f16` or `bf16`, to `bytes`, which is `u8`, as blocks of `format`.
///
/// The format is `Q8_0`, `Q4_0`, `Q4_1`, `Q5_0`, `Q5_1` or `Mxfp4`.
///
/// # Errors
/// For another format, or unless `x` is whole blocks long, `bytes` holds exactly as many, and the
/// dtypes fit. Nothing is written then.
#[inline]
pub fn quantize<X: Values, B: ValuesMut<Element: Matches<u8>>>(
    format: Format,
    x: X,
    bytes: B,
) -> Result<(), Error> {
    quantize_with(const { &Options::new() }, format, x, bytes)
}

/// [`quantize`] with [`Options`]. A group is always a block, whatever they say.
///
/// # Errors
/// As for the plain form, or if the options ask for what the op or the CPU lacks.
#[inline]
pub fn quantize_with<X: Values, B: ValuesMut<Element: Matches<u8>>>(
    options: &Options<'_>,
    format: Format,
    x: X,
    mut bytes: B,
) -> Result<(), Error> {
    write(options, format, &mut view(&x)?, view_mut(&mut bytes)?)
}

macro_rules! side {
    ($view:ident) => {
        &Side {
            operand: stringify!($view),
            shape: $view.shape(),
            strides: $view.strides(),
            is_contiguous: $view.is_contiguous(),
        }
    };
}

fn read<B: ElementType, O: ElementType>(
    options: &Options,
    format: Format,
    bytes: &mut View<B>,
    output: &mut ViewMut<O>,
) -> Result<(), Error> {
    let mut grid = Grid::new(format, side!(output), side!(bytes))?;
    let codes = format.codes();
    let blocks = grid.of_blocks(format.block_bytes());
    // The rest of a block lies before its codes or after them, or both.
    let mut before = *bytes;
    let mut after = *bytes;
    // As lines of one byte, those are the same for every column.
    if codes.start > 0 {
        before.keep_lines(blocks, 0..codes.start, 1)?;
    }
    if codes.end < format.block_bytes() {
        after.keep_lines(blocks, codes.end..format.block_bytes(), 1)?;
    }
    bytes.keep_lines(blocks, codes, format.line_len())?;
    let blocks = grid.of_blocks(format.block_len());
    output.keep_lines(blocks, 0..format.block_len(), format.line_len())?;
    let (q, before, after) = (&*bytes, &before, &after);

    macro_rules! run {
        ($kernel:ident, $($input:expr),*) => {
            crate::dispatch_with!("gguf::dequantize", [decode::specs::$kernel()], options, $($input,)* output)
        };
    }
    match format {
        Format::Q8_0 => run!(q8_0_kernel, q.reinterpret::<i8>()?, before),
        Format::Q4_0 => run!(q4_0_kernel, q, before),
        Format::Q4_1 => run!(q4_1_kernel, q, before),
        Format::Q5_0 => run!(q5_0_kernel, q, &decode::COLUMN_BITS, before),
        Format::Q5_1 => run!(q5_1_kernel, q, &decode::COLUMN_BITS, before),
        Format::Q2K => run!(q2_k_kernel, q, before, after),
        Format::Q3K => run!(q3_k_kernel, q, after),
        Format::Q4K => run!(q4_k_kernel, q, before),
        Format::Q5K => run!(q5_k_kernel, q, before),
        Format::Q6K => run!(q6_k_kernel, q, after),
        Format::Iq4Nl => run!(iq4_nl_kernel, q, before),
        Format::Mxfp4 => run!(mxfp4_kernel, q, before),
    }
}

fn write<X: ElementType, B: ElementType>(
    options: &Options,
    format: Format,
    x: &mut View<X>,
    mut bytes: ViewMut<B>,
) -> Result<(), Error> {
    let mut grid = Grid::new(format, side!(x), side!(bytes))?;
    let blocks = grid.of_blocks(format.block_len());
    x.keep_lines(blocks, 0..format.block_len(), format.line_len())?;
    bytes.reshape_in_place(grid.of_blocks(format.block_bytes()))?;
    let codes = format.codes();
    let (mut shared, mut q) = bytes.split_at(-1, codes.start)?;
    q.keep_lines(
        grid.of_blocks(codes.len()),
        0..codes.len(),
        format.line_len(),
    )?;
    if codes.start > 0 {
        shared.keep_lines(grid.of_blocks(codes.start), 0..codes.start, 1)?;
    }
    let options = &Options {
        group: None,
        ..*options
    };

    macro_rules! run {
        ($kernel:ident, $q:expr) => {
            crate::dispatch_with!(
                "gguf::quantize",
                [encode::specs::$kernel()],
                options,
                &*x,
                ($q, &mut shared)
            )
        };
    }
    match format {
        Format::Q8_0 => run!(q8_0_kernel, q.reinterpret::<i8>()?),
        Format::Q4_0 => run!(q4_0_kernel, &mut q),
        Format::Q4_1 => run!(q4_1_kernel, &mut q),
        Format::Q5_0 => run!(q5_0_kernel, &mut q),
        Format::Q5_1 => run!(q5_1_kernel, &mut q),
        Format::Mxfp4 => run!(mxfp4_kernel, &mut q),
        _ => Err(Error::InvalidValue {
            operand: "format",
            value: format.to_string(),
            expected: "Q8_0, Q4_0, Q4_1, Q5_0, Q5_1 or MXFP4, which can be written".into(),
        }),
    }
}
