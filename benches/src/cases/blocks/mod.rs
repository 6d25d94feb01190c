//! Block formats, timed per unpacked element.

mod formats;

use qkernel_runtime::gguf::{self, Format};
use qkernel_runtime::prelude::*;

use crate::array::{Array, blank, matrix, noise};
use crate::case::{Case, Expected, Named};

pub(super) const COMPARED: &[Named] = &[
    ("quantize_q8_0", |n| {
        quantize(Format::Q8_0, formats::to_q8_0, n)
    }),
    ("dequantize_q8_0", |n| {
        dequantize(Format::Q8_0, &[0], formats::from_q8_0, n)
    }),
    ("quantize_q4_0", |n| {
        quantize(Format::Q4_0, formats::to_q4_0, n)
    }),
    ("dequantize_q4_0", |n| {
        dequantize(Format::Q4_0, &[0], formats::from_q4_0, n)
    }),
    ("quantize_q4_1", |n| {
        quantize(Format::Q4_1, formats::to_q4_1, n)
    }),
    ("dequantize_q5_0", |n| {
        dequantize(Format::Q5_0, &[0], formats::from_q5_0, n)
    }),
    ("dequantize_q4_k", |n| {
        dequantize(Format::Q4K, &[0, 2], formats::from_q4_k, n)
    }),
    ("dequantize_q6_k", |n| {
        dequantize(Format::Q6K, &[208], formats::from_q6_k, n)
    }),
    ("quantize_mxfp4", |n| {
        quantize(Format::Mxfp4, formats::to_mxfp4, n)
    }),
    ("dequantize_mxfp4", |n| {
        dequantize(Format::Mxfp4, &[], formats::from_mxfp4, n)
    }),
    ("quantize_fp8_tiles", fp8_tiles),
];

/// `encode` gives the bytes of one block.
fn quantize(format: Format, encode: fn(&[f32]) -> Vec<u8>, elements: usize) -> Case {
    let x = Array::normal(&[elements], 0).typed::<f32>();
    let bytes: Vec<_> = x
        .as_slice()
        .chunks(format.block_len())
        .flat_map(encode)
        .collect();
    let case = Case::new::<u8>(
        &[bytes.len()],
        4 * elements,
        Expected::listed(bytes),
        move |options, out| gguf::quantize_with(options, format, x.as_slice(), out.as_mut_slice()?),
    );
    case.per(elements)
}

/// A block is random, but for the `f16` scales at `scale_offsets`. `decode` gives one of its elements.
fn dequantize(
    format: Format,
    scale_offsets: &[usize],
    decode: fn(&[u8], usize) -> f32,
    elements: usize,
) -> Case {
    let block_len = format.block_len();
    let block_bytes = format.block_bytes();
    let count = elements / block_len;
    let mut bytes = noise::<u8>(count * block_bytes, 0);
    let scales = Array::uniform(DType::F16, &[2 * count], 0.002..0.04, 1).typed::<f16>();
    let blocks = bytes
        .as_mut_slice()
        .expect("not shared")
        .chunks_mut(block_bytes);
    for (block, scales) in blocks.zip(scales.as_slice().chunks(2)) {
        for (&offset, scale) in scale_offsets.iter().zip(scales) {
            block[offset..offset + 2].copy_from_slice(&scale.to_le_bytes());
        }
        if format == Format::Mxfp4 {
            block[0] = 120 + block[0] % 8;
        }
    }
    let x = bytes.clone();
    let expected = Expected::new(move |index| {
        decode(
            &bytes.as_slice()[index / block_len * block_bytes..],
            index % block_len,
        )
    });
    Case::new::<f32>(&[elements], x.len(), expected, move |options, out| {
        gguf::dequantize_with(options, format, x.as_slice(), out.as_mut_slice()?)
    })
}

fn fp8_tiles(elements: usize) -> Case {
    const TILE: usize = 128;
    let shape = matrix(elements);
    let grid = shape.map(|len| len.div_ceil(TILE));
    let tile_of = move |index: usize| index / shape[1] / TILE * grid[1] + index % shape[1] / TILE;
    let values = Array::normal(&shape, 0);
    let mut scales = vec![0.0_f32; grid[0] * grid[1]];
    for index in 0..elements {
        let scale = &mut scales[tile_of(index)];
        *scale = scale.max(values.get(index).abs() as f32 / 448.0);
    }
    let x = values.typed::<f32>();
    let expected_scales = Expected::listed(scales.clone());
    let quotients = Expected::new(move |index| values.get(index) as f32 / scales[tile_of(index)]);
    let expected = vec![quotients, expected_scales, Expected::new(|_| 0)];
    let outputs = (
        blank::<f8e4m3fn>(&shape),
        blank::<f32>(&grid),
        blank::<f8e4m3fn>(&grid),
    );
    Case::several(
        elements,
        4 * elements,
        outputs,
        expected,
        move |options, (codes, scale, zero_point)| {
            let tiles = Granularity::PerTile {
                rows: TILE,
                columns: TILE,
            };
            let method = ops::Calibration::Symmetric;
            ops::quantize_with(options, &x, method, tiles, codes, scale, zero_point)
        },
    )
}
