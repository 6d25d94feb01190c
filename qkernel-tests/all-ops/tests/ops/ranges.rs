//! A fused activation, as a range of codes, and the layouts of `concat`'s params beyond ONNX's.

use qkernel_runtime::ops::{FixedRounding, Rescale};
use qkernel_runtime::prelude::*;

const RELU6: Options = Options::new().clamp(Clamp::Range { min: 10, max: 70 });

#[test]
fn requantize_fixed_takes_a_range() -> Result<(), Error> {
    let half = 1_i32 << 30;
    for rounding in [FixedRounding::Single, FixedRounding::Double] {
        let mut out = [0_u8; 3];
        let x = [-40_i32, 40, 400];
        ops::requantize_fixed_with(&RELU6, &x, half, 0_i32, 10_u8, rounding, &mut out)?;
        assert_eq!(out, [10, 30, 70]);
    }
    Ok(())
}

#[test]
fn concat_clamps_what_it_copies_and_what_it_rescales() -> Result<(), Error> {
    let codes = [0_u8, 30, 200];
    let inputs = [1.0_f32, 2.0].map(|scale| Quantized::new(&codes, scale, 10_u8));
    for rescale in [Rescale::Requantize, Rescale::LiteRt] {
        let mut out = [0_u8; 6];
        let output = Quantized::new(&mut out, 1.0_f32, 10_u8);
        ops::concat_with_rescale(&RELU6, &inputs, 0, rescale, output)?;
        assert_eq!(out, [10, 30, 70, 10, 50, 70]);
    }

    let mut floats = [0.0_f32; 2];
    ops::concat_with(&RELU6, &[&[-1.0_f32], &[99.0]], 0, &mut floats)?;
    assert_eq!(floats, [-1.0, 99.0]);

    let mut out = [5_u8; 3];
    let negative = Options::new().clamp(Clamp::Range { min: -9, max: -1 });
    let refused = ops::concat_with(&negative, &[&codes], 0, &mut out);
    assert!(matches!(
        refused,
        Err(Error::InvalidValue {
            operand: "clamp",
            ..
        })
    ));
    assert_eq!(out, [5; 3]);
    Ok(())
}

#[test]
fn concat_cuts_lines_and_tiles() -> Result<(), Error> {
    let input =
        |shape| View::new(&[24_u8; 8], shape).map(|view| Quantized::symmetric(view, 1.0_f32));
    let join = |inputs: &[_], axis, scales: View<f32>, granularity| {
        let mut out = [0_u8; 16];
        let output = Quantized::symmetric(ViewMut::new(&mut out, &[4, 4])?, scales);
        ops::concat(inputs, axis, output.with_granularity(granularity)).map(|()| out)
    };
    let halves = [[input(&[2, 4])?; 2], [input(&[4, 2])?; 2]];
    let scales = [1.0_f32, 2.0, 3.0, 4.0];
    let codes = [24, 12, 8, 6];
    let tiles = Granularity::PerTile {
        rows: 2,
        columns: 2,
    };
    for (axis, inputs) in (0..).zip(&halves) {
        let rows = join(
            inputs,
            axis,
            View::new(&scales, &[4, 1])?,
            Granularity::PerLine { axis: 1 },
        )?;
        assert_eq!(rows, std::array::from_fn(|at| codes[at / 4]));
        let tiled = join(inputs, axis, View::new(&scales, &[2, 2])?, tiles)?;
        assert_eq!(
            tiled,
            std::array::from_fn(|at| codes[at / 8 * 2 + at % 4 / 2])
        );
    }
    let uneven = Granularity::PerTile {
        rows: 3,
        columns: 2,
    };
    let refused = join(&halves[0], 0, View::new(&scales, &[2, 2])?, uneven);
    assert!(matches!(
        refused,
        Err(Error::InvalidValue {
            operand: "block size",
            ..
        })
    ));
    Ok(())
}
